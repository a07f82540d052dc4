"""Look up the values that a row of lags needs, by their steps in time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.timeseries._panel import Placement, stable_order

Lags = Sequence[int]
# A grid with more steps than this for each row is searched instead of being laid out.
_STEPS_PER_ROW = 4
# Rows are filled in blocks, so that each lag finds its values in the cache.
_BLOCK = 32_768


@dataclass(frozen=True)
class Lookup:
    """Finds the row at a step. Steps run on from one series to the next, as in `Placement`."""

    placed: Placement

    @cached_property
    def _is_dense(self) -> bool:
        return bool(self.placed.steps[-1] < _STEPS_PER_ROW * len(self.placed.steps))

    @cached_property
    def _has_holes(self) -> bool:
        return bool(self.placed.steps[-1] >= len(self.placed.steps))

    def steps_at(self, places: IntArray) -> IntArray:
        """Return the steps of some places in the list of rows."""
        return self.placed.steps[places] if self._has_holes else places

    def places(self, steps: IntArray) -> IntArray:
        """Return the place in the list of the row at each step, or -1 where there is none."""
        known = self.placed.steps
        found = np.searchsorted(known, steps) if self._has_holes else steps
        found = np.clip(found, 0, len(known) - 1)
        return np.where(known[found] == steps, found, -1)

    def lay_out(self, values: FloatArray) -> FloatArray:
        """Put one column in the order of the list, with NaN in the holes if they are few."""
        rows = self.placed.rows
        listed = values if self._is_listed else values[rows]
        if not (self._has_holes and self._is_dense):
            return listed
        grid = np.full(self.placed.steps[-1] + 1, np.nan)
        grid[self.placed.steps] = listed
        return grid

    def read(self, columns: list[tuple[FloatArray, Lags]], steps: IntArray) -> FloatArray:
        """Return each laid-out column at each of its shifts from `steps`, or NaN in a hole."""
        wanted = [(column, shift) for column, shifts in columns for shift in shifts]
        found = np.empty((len(wanted), len(steps)))
        for start in range(0, len(steps), _BLOCK):
            block = slice(start, start + _BLOCK)
            for out, (column, shift) in zip(found[:, block], wanted, strict=True):
                if self._is_dense:
                    column.take(steps[block] + shift, out=out, mode="clip")
                else:
                    places = self.places(steps[block] + shift)
                    out[:] = np.where(places < 0, np.nan, column[places])
        return found.T

    @cached_property
    def _is_listed(self) -> bool:
        rows = self.placed.rows
        return bool(np.all(rows[1:] > rows[:-1]))


def places_in_time_order(placed: Placement, before: int, after: int, stops: IntArray) -> IntArray:
    """List the rows with `before` steps of their series before them and `after` steps after."""
    firsts = np.searchsorted(placed.steps, placed.steps[placed.starts] + before)
    lasts = np.searchsorted(placed.steps, placed.steps[stops - 1] - after, side="right")
    counts = np.maximum(np.minimum(lasts, stops) - firsts, 0)
    if len(counts) == 1:
        return np.arange(firsts[0], firsts[0] + counts[0])
    ticks = placed.times.view(np.int64) if placed.times.dtype.kind in "mM" else placed.times
    if np.all(counts == counts[0]) and _is_balanced(placed, ticks):
        return np.add.outer(np.arange(counts[0]), firsts).ravel()
    places = np.repeat(firsts - (np.cumsum(counts) - counts), counts)
    places += np.arange(len(places))
    return np.asarray(places[_time_order(ticks[places])])


def _is_balanced(placed: Placement, ticks: NDArray[Any]) -> bool:
    """Whether every series has the same times."""
    if np.ptp(placed.stops - placed.starts):
        return False
    table = ticks.reshape(len(placed.starts), -1)
    return bool(np.all(table == table[0]))


def _time_order(ticks: NDArray[Any]) -> IntArray:
    if ticks.dtype.kind == "i" and len(ticks):
        ticks = ticks - ticks.min()
        # Times on one grid become small numbers, which sort much faster.
        unit = max(int(np.gcd.reduce(ticks[:: len(ticks) // 1000 + 1])), 1)
        steps = ticks // unit
        return stable_order(steps if np.array_equal(steps * unit, ticks) else ticks)
    return np.argsort(ticks, kind="stable")
