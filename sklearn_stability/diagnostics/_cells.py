"""Groups of rows that share one law: a fold, or under a periodic rate one phase of a fold."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils import FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Cells:
    """Each row's fold and cell, both numbered from 0 with no number left out."""

    folds: IntArray
    numbers: IntArray

    @classmethod
    def of(cls, fold_ends: IntArray, phases: IntArray) -> "Cells":
        """Cross the folds with the phases."""
        folds = np.searchsorted(fold_ends, np.arange(len(phases)), side="right")
        keys = folds * (int(phases.max()) + 1) + phases
        return cls(folds, np.unique(keys, return_inverse=True)[1])

    @cached_property
    def sizes(self) -> IntArray:
        """How many rows each cell has."""
        return np.bincount(self.numbers)

    def means(self, values: NDArray[Any]) -> FloatArray:
        """Return the mean of each cell."""
        return np.asarray(np.bincount(self.numbers, values) / self.sizes)

    def centre(self, values: NDArray[Any]) -> FloatArray:
        """Return the values, each less the mean of its cell."""
        return np.asarray(values - self.means(values)[self.numbers])
