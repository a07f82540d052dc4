"""Find the earlier actual that a naive forecast repeats."""

from dataclasses import dataclass

import numpy as np

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.records._layout import Layout
from sklearn_stability.timeseries import Clock


@dataclass(frozen=True, eq=False)
class Lookback:
    """The latest known time of each step, on a scale where all seasons are equally long."""

    #: The distinct times, and their positions on that scale.
    times: FloatArray
    positions: FloatArray
    #: The distinct steps, and the position of the latest time that each knows, or NaN.
    steps: FloatArray
    latest: FloatArray
    season: float | None

    @classmethod
    def of(
        cls,
        layout: Layout,
        times: FloatArray,
        steps: FloatArray,
        known: FloatArray,
        season: int | str | None,
    ) -> "Lookback":
        """Lay out the scale, given the latest time that is `known` at each of the `steps`."""
        positions = times
        if isinstance(season, int):
            positions = Clock.read(len(times), layout.times(times)).steps.astype(np.float64)
        length = layout.ticks(season, "season") if isinstance(season, str) else season
        latest = np.append(np.nan, positions)[np.searchsorted(times, known, side="right")]
        return cls(times, positions, steps, latest, length)

    def actuals(
        self, step: FloatArray, time: FloatArray, series: IntArray, actual: FloatArray
    ) -> FloatArray:
        """Return the naive forecast of each row, given all the rows of its series."""
        place, start = np.searchsorted(self.times, time), series * len(self.times)
        seen = ~np.isnan(actual)
        codes, group = np.unique((start + place)[seen], return_inverse=True)
        # Rows of one target may disagree. The lowest is a choice that no row order changes.
        lowest = np.full(len(codes), np.inf)
        np.minimum.at(lowest, group, actual[seen])
        wanted = self.latest[np.searchsorted(self.steps, step)]
        if self.season is not None:
            own = self.positions[place]
            wanted = own - np.maximum(np.ceil((own - wanted) / self.season), 1) * self.season
        at = np.minimum(np.searchsorted(self.positions, wanted), len(self.times) - 1)
        found = np.searchsorted(codes, start + at, side="right") - 1
        earliest = start if self.season is None else start + at
        usable = (self.positions[at] == wanted) & (np.append(codes, -1)[found] >= earliest)
        return np.where(usable, np.append(lowest, np.nan)[found], np.nan)
