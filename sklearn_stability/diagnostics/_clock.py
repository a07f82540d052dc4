"""The times of some rows, and their places on a regular grid if they have one."""

from dataclasses import dataclass

import numpy as np

from sklearn_stability._time import (
    Times,
    as_times,
    check_time_order,
    format_time,
    nanoseconds_per_tick,
    time_index,
)
from sklearn_stability._typing import IntArray, Matrix
from sklearn_stability.model_selection._steps import number_steps

# Rows that fill less of their grid than this are better read as irregular.
_SPARSEST_GRID = 0.05
_SECONDS = {"years": 365.25 * 86_400, "days": 86_400, "hours": 3_600, "minutes": 60}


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
        sources = [times, *map(time_index, containers)]
        source = next((item for item in sources if item is not None), None)
        positions = np.arange(n_rows, dtype=np.int64)
        if source is None:
            return cls(None, positions)
        name = "the index" if times is None else "times"
        values = as_times(source, name, n_rows=n_rows)
        check_time_order(values)
        if np.any(values[1:] == values[:-1]):
            return cls(values, positions)
        try:
            steps, step = number_steps(values, as_times(source, name, local=True), None)
        except ValueError:  # irregular times
            return cls(values, positions)
        if n_rows < _SPARSEST_GRID * steps[-1]:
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
