"""What is asked of rows that are laid out in time, so that a lag is a fixed number of cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.timeseries._steps import Step
from sklearn_stability.timeseries._times import Times

Lags = Sequence[int]
#: Columns that are laid out, each with the steps from a cell at which it is read.
Shifted = list[tuple[FloatArray, Lags]]
#: Rows are not spread over more cells than this for each.
CELLS_PER_ROW = 4
# Long arrays are worked in blocks, so that intermediate results stay in the cache.
_BLOCK = 32_768


@dataclass(frozen=True)
class Windows:
    """The rows that have every value they need, in time order, and a note of the others."""

    cells: IntArray
    times: Times
    series: IntArray
    n_dropped: int
    #: The time of the first row that was dropped, or nothing.
    first_dropped: Times


class Layout(Protocol):
    """Gives each row a cell. Within a series, the next step lies `stride` cells further."""

    @property
    def stride(self) -> int:
        """The cells from one step to the next."""

    @property
    def firsts(self) -> IntArray:
        """The cell of each series' first row."""

    @property
    def lasts(self) -> IntArray:
        """The cell of each series' last row."""

    @property
    def source(self) -> Any:
        """The times as the user holds them, or None if there is no clock."""

    @property
    def step(self) -> Step | None:
        """The step, or None if one row is one step."""

    def rows_at(self, cells: IntArray) -> IntArray:
        """Return the position in the user's table of the row in each cell."""

    def has_row(self, cells: IntArray) -> NDArray[np.bool_]:
        """Return whether each cell holds a row."""

    def times_at(self, cells: IntArray) -> Times:
        """Return the times of cells that hold rows."""

    def walls_at(self, cells: IntArray) -> tuple[Times, Times]:
        """Return the local times of cells that hold rows, and those of the longest series."""

    def series_of_rows(self) -> IntArray:
        """Return the series of each row of the user's table."""

    def lay_out(self, values: FloatArray) -> FloatArray:
        """Arrange one column of the user's table for reading."""

    def read(self, columns: Shifted, cells: IntArray) -> FloatArray:
        """Return each column at each of its shifts from `cells`, or NaN in a hole."""

    def last_complete(self, columns: list[FloatArray]) -> IntArray:
        """Return the cell of each series' last row with a value in every column, or -1."""

    def windows(self, needs: Shifted, before: int, after: int, lasts: IntArray) -> Windows:
        """Find the rows with `before` steps of their series behind them and `after` to `lasts`."""


def blocks(n_rows: int) -> list[slice]:
    """Cut some rows into runs that fit in the cache."""
    return [slice(start, start + _BLOCK) for start in range(0, n_rows, _BLOCK)]


def read_cells(columns: Shifted, cells: IntArray, stride: int) -> FloatArray:
    """Read columns that have an entry for every cell. Beyond their ends the result is arbitrary."""
    wanted = [(column, shift * stride) for column, shifts in columns for shift in shifts]
    found = np.empty((len(wanted), len(cells)))
    for block in blocks(len(cells)):
        for out, (column, shift) in zip(found[:, block], wanted, strict=True):
            column.take(cells[block] + shift, out=out, mode="clip")
    return found.T


def any_missing(columns: Any) -> NDArray[np.bool_]:
    """Return where any of some columns is NaN."""
    missing = np.zeros(len(columns[0]), dtype=bool)
    for column in columns:
        missing |= np.isnan(column)
    return missing


def small_range(count: int) -> IntArray:
    """Return the numbers below `count` in the smallest signed type."""
    return np.arange(count, dtype=np.min_scalar_type(-count - 1))
