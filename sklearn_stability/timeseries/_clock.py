"""The times of some rows, and their places on a regular grid if they have one."""

from dataclasses import dataclass

import numpy as np

from sklearn_stability._compat import stored
from sklearn_stability._utils import IntArray, Matrix, nanoseconds_per_tick
from sklearn_stability.timeseries._calendars import opening_steps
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
    steps: IntArray
    #: The grid's step as text, or None if there is no grid.
    step: str | None = None

    @classmethod
    def read(cls, n_rows: int, times: object, *containers: Matrix) -> "Clock":
        """Use `times`, or else the first pandas time index among `containers`."""
        source, values = find_clock(n_rows, times, "times", *containers)
        positions = np.arange(n_rows, dtype=np.int64)
        if values is None:
            warn_of_disorder(*containers, argument="times", stacklevel=3)
            return cls(None, positions)
        check_time_order(values)
        if np.any(values[1:] == values[:-1]):
            return cls(values, positions)
        local = as_times(source, "times", local=True)
        try:
            steps, step = number_steps(values, local, None)
        except ValueError:  # irregular times
            steps, step = positions, ""
        if values.dtype.kind == "M" and (not step or np.any(steps != positions)):
            # An index with a freq has no holes, whatever its calendar.
            if getattr(source, "freq", None) is not None and source.dtype.kind == "M":
                return cls(values, positions, source.freqstr)
            if step and (opening := opening_steps(local)) is not None:
                return cls(values, opening, step.strip("'") + " in opening hours")
        if not step or n_rows < _SPARSEST_GRID * steps[-1]:
            return cls(values, positions)
        return cls(values, steps, step.strip("'"))

    def take(self, rows: IntArray) -> "Clock":
        """Return the clock of some of the rows."""
        return Clock(None if self.times is None else self.times[rows], self.steps[rows], self.step)

    def label(self, row: int) -> str:
        """Name a row by its time, or else by its position."""
        if self.times is None:
            return f"row {self.steps[row]:,}"
        return format_time(self.times[row]).replace("T", " ")

    def duration(self, n_steps: float) -> str:
        """Write a number of steps in the unit that a person would use."""
        if self.times is None or self.step is None or self.times.dtype.kind not in "mM":
            return f"{round(n_steps, 1):,g} {'rows' if self.step is None else 'steps'}"
        first, last = self.times[[0, -1]].astype(np.int64).tolist()
        span = (last - first) * nanoseconds_per_tick(self.times) / 1e9
        seconds = n_steps * span / int(self.steps[-1] - self.steps[0])
        for unit, size in _SECONDS.items():
            if seconds >= 2 * size:
                return f"{seconds / size:.3g} {unit}"
        return f"{seconds:.3g} seconds"
