"""A sum of kernel functions, made ready to be evaluated many times."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from sklearn_stability._utils import FloatArray, IntArray, Matrix, spans
from sklearn_stability.kernels._columns import Columns
from sklearn_stability.kernels._formulas import Formula

#: The most feature values of which a copy is kept between calls: 256 MiB.
_MOST_KEPT = 2**25


class Expansion:
    """x ↦ Σ coef_t·K(x_t, x), where `support` lists the rows whose coefficients are not zero."""

    def __init__(self, formula: Formula, coef: FloatArray, support: IntArray, keep: bool) -> None:
        self._formula, self._coef, self._support = formula, coef, support
        X = formula.X
        is_small = (X.nnz if sparse.issparse(X) else len(support) * X.shape[1]) <= _MOST_KEPT
        # A user's callable gets fresh rows each time, since it might write to them.
        self._kept = list(self._parts()) if keep and is_small and formula.built_in else None

    def __call__(self, X: Matrix) -> FloatArray:
        """Return the values at the rows X."""
        if X.shape[1] != self._formula.X.shape[1]:
            raise ValueError(f"X must have {self._formula.X.shape[1]} columns, got {X.shape[1]}.")
        if sparse.issparse(X):
            X = X.tocsr()
        values = np.zeros((X.shape[0], *self._coef.shape[1:]))
        for columns, coef in self._kept or self._parts():
            values += columns.at(X).dot(slice(None), coef)
        return values

    def _parts(self) -> Iterator[tuple[Columns, FloatArray]]:
        X = self._formula.X
        for span in spans(len(self._support), 8192 if X.shape[1] <= 32 else 2048):
            rows = self._support[span]
            yield Columns(self._formula, X, rows, rough=False), self._coef[rows]
