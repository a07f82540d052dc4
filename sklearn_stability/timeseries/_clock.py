"""The times of some rows, and their places on a regular grid if they have one."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sklearn_stability._compat import stored
from sklearn_stability._utils import IntArray, Matrix, nanoseconds_per_tick
from sklearn_stability.timeseries._calendars import opening_steps
from sklearn_stability.timeseries._ids import ids_of_rows
from sklearn_stability.timeseries._labels import index_levels
from sklearn_stability.timeseries._order import check_time_order, find_clock, warn_of_disorder
from sklearn_stability.timeseries._steps import number_steps
from sklearn_stability.timeseries._times import Times, as_times, format_time

# Rows that fill less of their grid than this are better read as irregular.
_SPARSEST_GRID = 0.05
_SECONDS = {"years": 365.25 * 86_400, "days": 86_400, "hours": 3_600, "minutes": 60}


@stored
@dataclass(frozen=True, eq=False)
class Clock:
    """Where each row lies in time. Without a regular grid, one row is one step."""

    times: Times | None
    #: On the grid of a panel, each time step has one place for each series.
    steps: IntArray
    #: The grid's step as text, or None if there is no grid.
    step: str | None = None
    #: The number of each row's series, if the rows are a panel with known ids.
    ids: IntArray | None = None
    n_series: int = 1
    #: Whether the times have a zone whose offset changes, as it does for summer time.
    changes_offset: bool = False

    @classmethod
    def read(cls, n_rows: int, times: object, *containers: Matrix) -> "Clock":
        """Use `times`, or else the first pandas time index among `containers`."""
        source, values = find_clock(n_rows, times, "times", *containers)
        if values is None:
            warn_of_disorder(*containers, argument="times", stacklevel=3)
            return cls(None, np.arange(n_rows, dtype=np.int64))
        check_time_order(values)
        local = as_times(source, "times", local=True)
        # The times from make_lagged are in UTC, while the index keeps its zone.
        if times is not None and values.dtype.kind == "M":
            for level in (level for item in containers for level in index_levels(item)):
                is_zoned = getattr(level, "tz", None) is not None
                if is_zoned and np.array_equal(as_times(level, "the index"), values):
                    local = as_times(level, "the index", local=True)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # its doubts are about building lags
            ids = ids_of_rows(n_rows, times, *containers)
        clock = cls._of_times(values, local, source, ids)
        offsets = local - values if values.dtype.kind == "M" else values[:0]
        return replace(clock, changes_offset=bool(np.any(offsets != offsets[:1])))

    @classmethod
    def _of_times(cls, values: Times, local: Times, source: Any, ids: IntArray | None) -> "Clock":
        n_rows = len(values)
        positions = np.arange(n_rows, dtype=np.int64)
        is_new = np.append(True, values[1:] != values[:-1])
        if is_new.all():
            # Ids are numbered as they appear, so a fall means that the series take turns.
            if ids is not None and np.any(ids[1:] < ids[:-1]):
                return cls(values, positions, None, ids, int(ids.max()) + 1)
            return cls._of_one_series(values, local, source)
        instants = np.cumsum(is_new) - 1
        if ids is None:
            return cls(values, positions)
        n_series = int(ids.max()) + 1
        if len(np.unique(instants * n_series + ids)) < n_rows:  # a series has a time twice
            return cls(values, positions)
        grid = cls._of_one_series(values[is_new], local[is_new], None)
        places = grid.steps[instants] * n_series + ids
        if grid.step is None or n_rows < _SPARSEST_GRID * places.max():
            return cls(values, positions, None, ids, n_series)
        return cls(values, places, grid.step, ids, n_series)

    @classmethod
    def _of_one_series(cls, values: Times, local: Times, source: Any) -> "Clock":
        positions = np.arange(len(values), dtype=np.int64)
        try:
            steps, found = number_steps(values, local, None)
            step = "one row" if found is None else str(found).strip("'")
        except ValueError:  # irregular times
            steps, step = positions, ""
        if values.dtype.kind == "M" and (not step or np.any(steps != positions)):
            # An index with a freq has no holes, whatever its calendar.
            if getattr(source, "freq", None) is not None and source.dtype.kind == "M":
                return cls(values, positions, source.freqstr)
            if step and (opening := opening_steps(local)) is not None:
                return cls(values, opening, step + " in opening hours")
        if not step or len(values) < _SPARSEST_GRID * steps[-1]:
            return cls(values, positions)
        return cls(values, steps, step)

    @property
    def has_holes(self) -> bool:
        """Whether some place on the grid, between the first row and the last, has no row."""
        return bool(len(self.steps) and np.ptp(self.steps) >= len(self.steps))

    @property
    def shares_times(self) -> bool:
        """Whether some rows have the same time."""
        return self.times is not None and bool(np.any(self.times[1:] == self.times[:-1]))

    def take(self, rows: IntArray) -> "Clock":
        """Return the clock of some of the rows."""
        times, ids = (None if item is None else item[rows] for item in (self.times, self.ids))
        return replace(self, times=times, steps=self.steps[rows], ids=ids)

    def instants(self) -> "Clock":
        """Return the clock of a panel's distinct times. Any other clock is returned as it is."""
        if self.times is None or self.ids is None:
            return self
        times, first = np.unique(self.times, return_index=True)
        steps = np.arange(len(times)) if self.step is None else self.steps[first] // self.n_series
        return Clock(times, steps, self.step)

    def label(self, row: int) -> str:
        """Name a row by its time, or else by its position."""
        if self.times is None:
            return f"row {self.steps[row]:,}"
        return format_time(self.times[row]).replace("T", " ")

    def duration(self, n_steps: float) -> str:
        """Write a number of steps in the unit that a person would use."""
        if self.times is None or self.step is None or self.times.dtype.kind not in "mM":
            count = n_steps if self.step is None else n_steps / self.n_series
            return f"{round(count, 1):,g} {'rows' if self.step is None else 'steps'}"
        first, last = self.times[[0, -1]].astype(np.int64).tolist()
        span = (last - first) * nanoseconds_per_tick(self.times) / 1e9
        seconds = n_steps * span / max(int(np.ptp(self.steps)) - self.n_series + 1, 1)
        for unit, size in _SECONDS.items():
            if seconds >= 2 * size:
                return f"{seconds / size:.3g} {unit}"
        return f"{seconds:.3g} seconds"


def distinct_times(clock: Clock) -> Clock:
    """Return the clock of the rows' distinct times, which may have a grid where theirs has none."""
    if clock.step is not None or clock.times is None:
        return clock.instants()
    times = np.unique(clock.times)
    return Clock.read(len(times), times)
