"""Turn a series into yes-or-no events, which inherit its mixing rate whatever its scale."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import correlate

from sklearn_stability._utils import FloatArray, IntArray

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
    #: `happened`, less its mean over the rows of the same fold.
    centred: FloatArray

    @property
    def variance(self) -> float:
        """At most 1/4."""
        return float(np.mean(self.centred**2))


def find_events(values: NDArray[Any], fold_ends: IntArray, *, labels: bool) -> list[Event]:
    """Return the distinct, non-constant events of each column of `values`.

    Each fold is judged against itself: its losses come from its own model, and a later model that
    has learnt more is no sign of drift.
    """
    events: list[Event] = []
    for number, column in enumerate(values.T):
        suffix = f" in output {number}" if values.shape[1] > 1 else ""
        found = _classes(column) if labels else _levels(np.split(column, fold_ends[:-1]))
        for name, happened in found.items():
            folds = np.split(happened, fold_ends[:-1])
            centred = np.concatenate([fold - fold.mean() for fold in folds])
            known = any(np.ptp((happened ^ event.happened).view(np.int8)) == 0 for event in events)
            if centred.any() and not known:
                events.append(Event(name + suffix, happened, centred))
    return events


def without_short_cycle(event: Event, steps: IntArray, fold_ends: IntArray, longest: int) -> Event:
    """Take out, fold by fold, the event's strongest cycle of at most `longest` whole steps."""
    grid = np.zeros(int(steps[-1] - steps[0]) + 1)
    grid[steps - steps[0]] = event.centred
    sums = correlate(grid, grid)[len(grid) - 1 :]
    periods = range(1, max(min(longest, len(grid) // 8), 1) + 1)
    period = max(periods, key=lambda period: sums[period::period].sum() * period)
    folds = np.searchsorted(fold_ends, np.arange(len(steps)), side="right")
    _, cells = np.unique(folds * period + steps % period, return_inverse=True)
    means = np.bincount(cells, event.centred) / np.bincount(cells)
    return replace(event, centred=event.centred - means[cells])


def _classes(column: NDArray[Any]) -> dict[str, NDArray[np.bool_]]:
    classes, counts = np.unique(column, return_counts=True)
    common = classes[np.argsort(-counts, kind="stable")[:_MOST_CLASSES]].tolist()
    return {f"rows of class {label!r}": column == label for label in common}


def _levels(folds: list[FloatArray]) -> dict[str, NDArray[np.bool_]]:
    column = np.concatenate(folds)
    if np.all((column == column.min()) | (column == column.max())):
        return {f"values of {column.max():.4g}": column == column.max()}
    events = {
        name: np.concatenate([_above(fold, level) for fold in folds])
        for name, level in _QUANTILES.items()
    }
    _, lower, upper, _ = events.values()
    return events | {"values outside the middle half": upper | ~lower}


def _above(values: FloatArray, level: float) -> NDArray[np.bool_]:
    threshold = np.quantile(values, level, method="lower")
    tie = _ROUNDING * np.ptp(values)
    above = values > threshold + tie
    return np.asarray(above if above.any() else values >= threshold - tie)
