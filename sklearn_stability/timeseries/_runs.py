"""Lay out series one after another, which suits any clock, however sparse or staggered."""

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
    read_cells,
    small_range,
)
from sklearn_stability.timeseries._steps import Step
from sklearn_stability.timeseries._times import Times, as_times


@dataclass(frozen=True)
class Runs:
    """A `Layout` that lists the rows series by series. The arrays follow that list."""

    rows: IntArray
    times: Times
    #: Increasing numbers, which skip one for each hole and run on from one series to the next.
    cells: IntArray
    #: Where each series begins in the list.
    starts: IntArray
    source: Any = None
    step: Step | None = None
    stride: int = 1

    @property
    def firsts(self) -> IntArray:
        return self.cells[self.starts]

    @property
    def lasts(self) -> IntArray:
        return self.cells[self._stops - 1]

    def rows_at(self, cells: IntArray) -> IntArray:
        return self.rows[self._places(cells)]

    def has_row(self, cells: IntArray) -> NDArray[np.bool_]:
        return np.asarray(self.cells[self._places(cells)] == cells)

    def times_at(self, cells: IntArray) -> Times:
        return self.times[self._places(cells)]

    def walls_at(self, cells: IntArray) -> tuple[Times, Times]:
        walls = as_times(self.source, "times", local=True)
        longest = int(np.argmax(self._stops - self.starts))
        rows = self.rows[self.starts[longest] : self._stops[longest]]
        return walls[self.rows_at(cells)], walls[rows]

    def series_of_rows(self) -> IntArray:
        series = np.empty_like(self._series)
        series[self.rows] = self._series
        return series

    def lay_out(self, values: FloatArray) -> FloatArray:
        listed = values[self.rows]
        if not (self._has_holes and self._is_dense):
            return listed
        column = np.full(self.cells[-1] + 1, np.nan)
        column[self.cells] = listed
        return column

    def read(self, columns: Shifted, cells: IntArray) -> FloatArray:
        if self._is_dense:
            return read_cells(columns, cells, 1)
        wanted = [(column, shift) for column, shifts in columns for shift in shifts]
        found = np.empty((len(wanted), len(cells)))
        for out, (column, shift) in zip(found, wanted, strict=True):
            places = self._places(cells + shift)
            out[:] = np.where(self.cells[places] == cells + shift, column[places], np.nan)
        return found.T

    def last_complete(self, columns: list[FloatArray]) -> IntArray:
        seen = ~any_missing(columns)
        cells = np.append(-1, np.flatnonzero(seen) if self._is_dense else self.cells[seen])
        lasts = cells[np.searchsorted(cells, self.lasts, side="right") - 1]
        return np.where(lasts >= self.firsts, lasts, -1)

    def windows(self, needs: Shifted, before: int, after: int, lasts: IntArray) -> Windows:
        starts = np.searchsorted(self.cells, self.firsts + before)
        counts = np.maximum(np.searchsorted(self.cells, lasts - after, side="right") - starts, 0)
        places = np.repeat(starts - (np.cumsum(counts) - counts), counts)
        places += np.arange(len(places))
        cells, missing = self.cells[places], np.zeros(len(places), dtype=bool)
        for column, shifts in needs:
            for shift in shifts:
                missing |= np.isnan(self.read([(column, [shift])], cells)[:, 0])
        dropped, places = np.sort(self.times[places[missing]]), places[~missing]
        if len(counts) > 1:
            places = places[np.argsort(self.times[places], kind="stable")]
        kept = self.cells[places], self.times[places], self._series[places]
        return Windows(*kept, len(dropped), dropped[:1])

    def overlap(self, cells: IntArray, before: int, after: int) -> int:
        """Return how many of the table's distinct times apart two windows can still meet."""
        instants = np.unique(self.times, return_inverse=True)[1]
        first, own, last = (instants[self._places(cells + k)] for k in (-before, 0, after))
        return int(np.max(own - first) + np.max(last - own))

    def _places(self, cells: IntArray) -> IntArray:
        """Return the place in the list of each cell, or of a neighbour if it is empty."""
        found = np.searchsorted(self.cells, cells) if self._has_holes else cells
        return np.clip(found, 0, len(self.cells) - 1)

    @property
    def _stops(self) -> IntArray:
        return np.append(self.starts[1:], len(self.rows))

    @cached_property
    def _series(self) -> IntArray:
        return np.repeat(small_range(len(self.starts)), self._stops - self.starts)

    @property
    def _is_dense(self) -> bool:
        return bool(self.cells[-1] < CELLS_PER_ROW * len(self.cells))

    @property
    def _has_holes(self) -> bool:
        return bool(self.cells[-1] >= len(self.cells))
