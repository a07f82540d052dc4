"""A table of forecasts, reduced to sums over groups of its rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils import Column, FloatArray

#: Makes named columns from a function that gives the record's columns by name.
Formulas = Callable[[Callable[[str], Column]], dict[str, Column]]


@dataclass(frozen=True, eq=False)
class Sums:
    """One entry for each group, sorted by its keys."""

    #: "step", "time" and "lead" are in ticks, and "series" holds the ids.
    keys: dict[str, NDArray[Any]]
    #: The number of rows, and the latest time that they forecast.
    n_rows: FloatArray
    last_target: FloatArray
    #: For each formula, the sum and the number of its values that are not missing.
    totals: dict[str, FloatArray]
    counts: dict[str, FloatArray]

    def merged(self, key: str, chosen: Any = slice(None)) -> "Sums":
        """Return the sums of some of the groups, by one key alone."""
        values, group = np.unique(self.keys[key][chosen], return_inverse=True)
        last = np.full(len(values), -np.inf)
        np.maximum.at(last, group, self.last_target[chosen])

        def added(column: FloatArray) -> FloatArray:
            return np.asarray(np.bincount(group, column[chosen], len(values)), dtype=np.float64)

        totals, counts = (
            {n: added(c) for n, c in part.items()} for part in (self.totals, self.counts)
        )
        return Sums({key: values}, added(self.n_rows), last, totals, counts)


class Forecasts(Protocol):
    """The rows of a record, wherever they are kept."""

    def sums(self, keys: Sequence[str], formulas: Formulas) -> Sums:
        """Group the rows by some of "step", "time", "series" and "lead", and sum the formulas."""

    def from_step(self, first_step: float) -> Any:
        """Return the rows from a step on, in memory."""

    def joined(self, later: Any, overdue_before: float) -> "Forecasts":
        """Add the rows of another table of the same kind."""

    def with_earlier_actuals(
        self, name: str, steps: FloatArray, known: FloatArray, season: int | str | None
    ) -> "Forecasts":
        """Add the naive forecast, given the latest time that is `known` at each of the `steps`."""
