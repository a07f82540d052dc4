"""Turn a series into yes-or-no events, which inherit its mixing rate whatever its scale."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import correlate

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.diagnostics._cells import Cells

_QUANTILES = {
    "values above the median": 0.5,
    "values above the lower quartile": 0.25,
    "values above the upper quartile": 0.75,
    "values in the top tenth": 0.9,
}
_MOST_CLASSES = 8
# Rounding differs between blocks of a matrix product, so breaking ties by it would look like drift.
_ROUNDING = 1e-7


@dataclass(frozen=True, eq=False)
class Event:
    """Whether something happened on each row."""

    name: str
    happened: NDArray[np.bool_]
    #: `happened`, less its mean over the rows of the same cell.
    centred: FloatArray
    #: The largest share of the variance that went into the means of the phases.
    absorbed: float = 0.0

    @property
    def variance(self) -> float:
        """The variance about the true means, averaged over the rows."""
        return float(np.mean(self.centred**2)) / (1 - self.absorbed)


def find_events(
    values: NDArray[Any], cells: Cells, absorbed: float, *, labels: bool
) -> list[Event]:
    """Return the distinct, non-constant events of each column of `values`.

    Each cell is judged against itself. A fold's losses come from its own model, and a later model
    that has learnt more is no sign of drift. Nor is a difference between phases.
    """
    events: list[Event] = []
    for number, column in enumerate(values.T):
        suffix = f" in output {number}" if values.shape[1] > 1 else ""
        found = _classes(column) if labels else _levels(column, cells, bool(absorbed))
        for name, happened in found.items():
            centred = cells.centre(happened)
            known = any(np.ptp((happened ^ event.happened).view(np.int8)) == 0 for event in events)
            if centred.any() and not known:
                events.append(Event(name + suffix, happened, centred, absorbed))
    return events


def without_short_cycle(event: Event, steps: IntArray, fold_ends: IntArray, longest: int) -> Event:
    """Take out, fold by fold, the event's strongest cycle of at most `longest` whole steps."""
    grid = np.zeros(int(np.ptp(steps)) + 1)
    grid[steps - steps.min()] = event.centred
    sums = correlate(grid, grid)[len(grid) - 1 :]
    periods = range(1, max(min(longest, len(grid) // 8), 1) + 1)
    period = max(periods, key=lambda period: sums[period::period].sum() * period)
    return replace(event, centred=Cells.of(fold_ends, steps % period).centre(event.centred))


def _classes(column: NDArray[Any]) -> dict[str, NDArray[np.bool_]]:
    classes, counts = np.unique(column, return_counts=True)
    common = classes[np.argsort(-counts, kind="stable")[:_MOST_CLASSES]].tolist()
    return {f"rows of class {label!r}": column == label for label in common}


def _levels(column: FloatArray, cells: Cells, by_phase: bool) -> dict[str, NDArray[np.bool_]]:
    if np.all((column == column.min()) | (column == column.max())):
        return {f"values of {column.max():.4g}": column == column.max()}
    ranked = column[np.lexsort((column, cells.numbers))]
    starts = np.cumsum(cells.sizes) - cells.sizes
    # A phase may vary by rounding alone, so the scale of a tie is that of the whole fold.
    folds = np.split(column, np.flatnonzero(np.diff(cells.folds)) + 1)
    tie = np.concatenate([np.full(len(fold), _ROUNDING * np.ptp(fold)) for fold in folds])
    events = {}
    for name, level in _QUANTILES.items():
        threshold = ranked[starts + (level * (cells.sizes - 1)).astype(np.int64)][cells.numbers]
        above = column > threshold + tie
        some = cells.means(above)[cells.numbers] > 0
        events[name] = np.where(some, above, column >= threshold - tie)
    _, lower, upper, _ = events.values()
    events["values outside the middle half"] = upper | ~lower
    return {name + " of their phase" * by_phase: event for name, event in events.items()}
