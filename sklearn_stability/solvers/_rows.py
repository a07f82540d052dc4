"""The rows that a solver works on."""

from dataclasses import dataclass

import numpy as np

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.kernels import Gram


@dataclass(frozen=True)
class WeightedRows:
    """The rows of positive weight, and the way back to all rows."""

    gram: Gram
    weights: FloatArray
    kept: IntArray | slice
    whole: Gram

    @classmethod
    def of(cls, gram: Gram, weights: FloatArray | None) -> "WeightedRows":
        """Drop the rows of weight zero."""
        if weights is None:
            return cls(gram, np.ones(gram.n_rows), slice(None), gram)
        weights = np.asarray(weights, dtype=np.float64)
        valid = np.isfinite(weights).all() and (weights >= 0).all() and weights.any()
        if weights.shape != (gram.n_rows,) or not valid:
            raise ValueError(
                f"weights must be {gram.n_rows} finite, non-negative numbers, not all zero."
            )
        if weights.all():
            return cls(gram, weights, slice(None), gram)
        kept = np.flatnonzero(weights)
        return cls(gram.subset(kept), weights[kept], kept, gram)

    def select(self, values: FloatArray, name: str) -> FloatArray:
        """Return the kept rows of an argument that has one finite entry per row."""
        values = np.asarray(values, dtype=np.float64)
        if values.shape[:1] != (self.whole.n_rows,) or not np.isfinite(values).all():
            raise ValueError(f"{name} must have {self.whole.n_rows} rows of finite numbers.")
        return values[self.kept]

    def restore(self, coef: FloatArray, fitted: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return `coef` and `fitted` for all rows."""
        if isinstance(self.kept, slice):
            return coef, fitted
        all_coef = np.zeros((self.whole.n_rows, *coef.shape[1:]))
        all_fitted = np.empty_like(all_coef)
        all_coef[self.kept], all_fitted[self.kept] = coef, fitted
        dropped = np.setdiff1d(np.arange(self.whole.n_rows), self.kept)
        all_fitted[dropped] = self.whole.cross_dot(self.whole.X[dropped], all_coef)
        return all_coef, all_fitted
