"""Which columns of a table hold what, and when forecasts are issued and actuals are known."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, read_duration
from sklearn_stability.timeseries import Times, as_times, format_time


@stored
@dataclass(frozen=True)
class Layout:
    """The arguments of `TrackRecord`, checked against its first table.

    Times are held as ticks: microseconds in UTC for timestamps, and otherwise the numbers given.
    """

    actual: str
    forecasts: tuple[str, ...]
    time: str
    issued: str | None
    series: str | None
    horizon: int | str | None
    delay: int | str
    #: The least lag, if one was declared.
    lag: int
    has_dates: bool

    def ticks(self, span: int | str, name: str) -> float:
        """Return a duration in ticks. On a clock of numbers, a number is that many of its units."""
        if isinstance(span, str) and self.has_dates:
            return read_duration(span, name) / 1000
        if isinstance(span, str):
            raise ValueError(f"The times are numbers, so {name} must be a number, got {span!r}.")
        if span and self.has_dates:
            raise ValueError(f"The times are dates, so {name} must be a duration such as '2D'.")
        return float(span)

    def times(self, ticks: Any) -> Times:
        """Return ticks as timestamps, or as the numbers that they are."""
        return from_ticks(ticks, self.has_dates)

    def label(self, tick: float) -> str:
        """Write one time."""
        return format_time(self.times([tick])[0]).replace("T", " ")

    def known_at_issue(self, steps: FloatArray) -> FloatArray:
        """Return the latest time whose actual is known when each step is issued.

        A step is named by its time of issue, or with `horizon` by the time that it forecasts.
        """
        counted, length = 0, 0.0
        for name, span in (("horizon", self.horizon or 0), ("delay", self.delay)):
            if isinstance(span, int) and isinstance(self.horizon, int):
                counted += span
            else:
                length += self.ticks(span, name)
        earlier = np.concatenate([np.full(min(counted, len(steps)), -np.inf), steps])
        return np.asarray(earlier[: len(steps)] - length)

    def read_lag(self, steps: FloatArray, last_targets: FloatArray) -> int:
        """Return the fewest further steps by whose issue all actuals of any step are known."""
        waits = np.searchsorted(self.known_at_issue(steps), last_targets) - np.arange(len(steps))
        counts = [span for span in (self.horizon, self.delay) if isinstance(span, int)]
        least = sum(counts) if isinstance(self.horizon, int) else 1
        return max(int(waits.max(initial=1)), least, self.lag)


def to_ticks(values: Any, name: str, has_dates: bool | None = None) -> tuple[FloatArray, bool]:
    """Return a column of times as ticks, and whether they are timestamps."""
    times = as_times(values, name)
    is_dated = times.dtype.kind == "M"
    if times.dtype.kind == "m" or has_dates not in (None, is_dated):
        expected = {None: "timestamps or numbers", True: "timestamps", False: "numbers"}[has_dates]
        raise ValueError(f"{name} must hold {expected}, like the record's other times.")
    ticks = times.astype("M8[us]").view(np.int64) if is_dated else times
    return ticks.astype(np.float64), is_dated


def from_ticks(ticks: Any, has_dates: bool) -> Times:
    """Undo `to_ticks`."""
    values = np.asarray(ticks, dtype=np.float64)
    if has_dates:
        return values.astype(np.int64).astype("M8[us]")
    return values.astype(np.int64) if np.all(values == np.round(values)) else values
