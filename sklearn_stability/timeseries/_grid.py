"""Lay out series that share a clock step by step, which puts them in time order with no sorting."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.timeseries._layout import (
    CELLS_PER_ROW,
    Shifted,
    Windows,
    any_missing,
    blocks,
    read_cells,
    small_range,
)
from sklearn_stability.timeseries._steps import Step, number_steps
from sklearn_stability.timeseries._times import Times, as_times


@dataclass(frozen=True)
class Grid:
    """A `Layout` in which the row of series j at step t has the cell t * n_series + j."""

    #: The cell of each row of the user's table.
    cells: IntArray
    #: Of shape (n_steps, n_series): whether the cell holds a row.
    filled: NDArray[np.bool_]
    #: The time and the local time of each step that has a row.
    times: Times
    walls: Times
    longest: int
    source: Any
    step: Step | None

    @property
    def stride(self) -> int:
        return int(self.filled.shape[1])

    @cached_property
    def firsts(self) -> IntArray:
        return np.asarray(_first_true(self.filled) * self.stride + np.arange(self.stride))

    @cached_property
    def lasts(self) -> IntArray:
        return self._last_cells(self.filled)

    def rows_at(self, cells: IntArray) -> IntArray:
        return self._rows[cells]

    def has_row(self, cells: IntArray) -> NDArray[np.bool_]:
        return (cells < self.filled.size) & self.filled.take(cells, mode="clip")

    def times_at(self, cells: IntArray) -> Times:
        return self.times[cells // self.stride]

    def walls_at(self, cells: IntArray) -> tuple[Times, Times]:
        return self.walls[cells // self.stride], self.walls[self.filled[:, self.longest]]

    def series_of_rows(self) -> IntArray:
        return self.cells % self.stride

    def lay_out(self, values: FloatArray) -> FloatArray:
        size = self.filled.size
        column = np.empty(size) if len(values) == size else np.full(size, np.nan)
        column[self.cells] = values
        return column

    def read(self, columns: Shifted, cells: IntArray) -> FloatArray:
        return read_cells(columns, cells, self.stride)

    def last_complete(self, columns: list[FloatArray]) -> IntArray:
        if not any_missing([column[self.lasts] for column in columns]).any():
            return self.lasts
        return self._last_cells(~any_missing(columns).reshape(self.filled.shape))

    def windows(self, needs: Shifted, before: int, after: int, lasts: IntArray) -> Windows:
        stop = len(self.filled) - after
        steps = np.arange(before, stop)[:, None]
        wanted = self.filled[before:stop] & (steps >= self.firsts // self.stride + before)
        wanted &= steps <= lasts // self.stride - after
        complete = wanted.copy()
        for column, shifts in needs:
            present = (column == column).reshape(self.filled.shape)
            for shift in shifts:
                complete &= present[before + shift : stop + shift]
        cells, times = np.flatnonzero(complete), self.times[before:stop]
        counts = np.diff(np.searchsorted(cells, np.arange(len(times) + 1) * self.stride))
        cells += before * self.stride
        series = np.tile(small_range(self.stride), len(times))[complete.ravel()]
        wanted ^= complete
        dropped = int(np.count_nonzero(wanted)), times[wanted.any(axis=1)][:1]
        return Windows(cells, np.repeat(times, counts), series, *dropped)

    @cached_property
    def _rows(self) -> IntArray:
        rows = np.full(self.filled.size, -1)
        rows[self.cells] = np.arange(len(self.cells))
        return rows

    def _last_cells(self, marked: NDArray[np.bool_]) -> IntArray:
        steps, series = len(marked) - 1 - _first_true(marked[::-1]), np.arange(self.stride)
        return np.where(marked[steps, series], steps * self.stride + series, -1)


def place_on_grid(source: Any, times: Times, ids: IntArray, step: object) -> Grid | None:
    """Return the grid, or None if the series share no clock, repeat a time, or leave it sparse."""
    lengths, most_cells = np.bincount(ids), CELLS_PER_ROW * len(ids)
    if times.dtype.kind not in "mMi" or lengths.max() < 2:
        return None
    longest, ticks = int(lengths.argmax()), times.view(np.int64)
    own = np.unique(ticks[ids == longest])
    low, high = int(ticks.min()), int(ticks.max())
    if len(own) < lengths[longest] or high - low > np.iinfo(np.int64).max:
        return None
    # Every time has a slot on a fine even scale, and only the distinct ones need a calendar.
    unit = int(np.gcd.reduce(own - low))
    if (high - low) // unit >= most_cells:
        return None
    cells, used = np.empty(len(ids), dtype=np.int64), np.zeros((high - low) // unit + 1, dtype=bool)
    for block in blocks(len(ids)):
        elapsed = ticks[block] - low
        slots = np.floor_divide(elapsed, unit, out=cells[block])
        if not np.array_equal(slots * unit, elapsed):
            return None
        used[slots] = True
    slots, own_slots = np.flatnonzero(used), (own - low) // unit
    clock = walls = (np.arange(len(used)) * unit + low).view(times.dtype)
    if getattr(source, "dtype", None) != times.dtype:
        walls = clock.copy()
        walls[cells] = as_times(source, "times", local=True)
    try:
        found = number_steps(clock[own_slots], walls[own_slots], step)[1]
        steps = number_steps(clock[slots], walls[slots], found)[0]
    except ValueError:
        return None
    n_steps, n_series = int(steps[-1]) + 1, len(lengths)
    if n_steps * n_series > most_cells:
        return None
    first_cell, slot_of_step = np.zeros(len(used), dtype=np.int64), np.zeros(n_steps, np.int64)
    first_cell[slots], slot_of_step[steps] = steps * n_series, slots
    filled = np.zeros(n_steps * n_series, dtype=bool)
    for block in blocks(len(ids)):
        filled[np.add(first_cell.take(cells[block]), ids[block], out=cells[block])] = True
    if np.count_nonzero(filled) < len(ids):
        return None
    clock, walls = clock[slot_of_step], walls[slot_of_step]
    return Grid(cells, filled.reshape(n_steps, n_series), clock, walls, longest, source, found)


def _first_true(marked: NDArray[np.bool_]) -> IntArray:
    """Return the first marked row of each column. Only those unmarked at the top are searched."""
    firsts, later = np.zeros(marked.shape[1], dtype=np.int64), ~marked[0]
    firsts[later] = marked[:, later].argmax(axis=0)
    return firsts
