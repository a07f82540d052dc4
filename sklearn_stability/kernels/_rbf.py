"""The RBF kernel: fast where that is accurate, and exact elsewhere."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from sklearn_stability._typing import FloatArray, Matrix
from sklearn_stability.kernels._formulas import EPS, Evaluator, NamedFormula, dense
from sklearn_stability.kernels._kernel import Kernel
from sklearn_stability.kernels._threads import spans

#: ‖x‖² − 2x·z + ‖z‖² loses about log₂(spread) bits, where spread = gamma·max‖x − centre‖².
_MAX_SPREAD = 1024.0


class RBFFormula(NamedFormula):
    """exp(−gamma·‖x − z‖²).

    Only the training rows decide between the two distance formulas. A new row far outside them
    has a large distance to each, which the fast formula gets to full relative accuracy.
    """

    def __init__(self, kernel: Kernel, X: Matrix) -> None:
        super().__init__(kernel, X)
        self.is_sparse = sparse.issparse(X)
        with np.errstate(over="ignore", invalid="ignore"):
            if self.is_sparse:
                radius = row_norms(X, squared=True).max()
            else:
                self.centre = X.mean(axis=0)
                chunks = spans(X.shape[0], 2**16 // X.shape[1])
                radius = max(row_norms(X[c] - self.centre, squared=True).max() for c in chunks)
            self.spread = float(self.gamma * radius)
        self.is_fast = 0 <= self.spread <= _MAX_SPREAD

    def against(self, Z: Matrix) -> Evaluator:
        if self.is_sparse or not self.is_fast:
            return super().against(Z)
        return partial(self._by_one_product, right=np.ascontiguousarray(self._lift(Z).T))

    def entry_error(self) -> float:
        if not self.is_fast:
            # The exponent t has a small relative error, and t·exp(−t) < 1.
            return super().entry_error()
        # With u = EPS/2 and d features, the exponent's terms add up to at most 4·spread in size.
        # Centring and scaling cost 6u of that, the two norms d·u, and the final sum (d + 2)·u.
        return (4 * self.spread + 1) * (self.X.shape[1] + 6) * EPS

    def _lift(self, X: Matrix) -> FloatArray:
        """Return rows (v, −‖v‖²/2, 1), where v = √(2·gamma)·(x − centre)."""
        lifted = np.empty((X.shape[0], X.shape[1] + 2))
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (dense(X) - self.centre) * np.sqrt(2 * self.gamma)
            lifted[:, :-2] = scaled
            lifted[:, -2] = -0.5 * np.einsum("ij,ij->i", scaled, scaled)
        lifted[:, -1] = 1.0
        return lifted

    def _by_one_product(self, X: Matrix, right: FloatArray) -> FloatArray:
        left = self._lift(X)
        if not np.isfinite(left[:, -2]).all():
            return self._checked(X, right[:-2].T / np.sqrt(2 * self.gamma) + self.centre)
        left[:, -1] = left[:, -2]
        left[:, -2] = 1.0
        exponents: FloatArray = left @ right
        return np.exp(exponents, out=exponents)

    def _evaluate(self, X: Matrix, Z: Matrix) -> FloatArray:
        if not self.is_sparse:
            distances = cdist(dense(X), Z, "sqeuclidean")
        elif self.is_fast:
            distances = -2 * safe_sparse_dot(X, Z.T, dense_output=True)
            distances += row_norms(X, squared=True)[:, None]
            distances += row_norms(Z, squared=True)
        else:
            distances = _sparse_distances(sparse.csr_matrix(X), Z)
        distances *= -self.gamma
        return dense(np.exp(distances, out=distances))


def _sparse_distances(X: Matrix, Z: Matrix) -> FloatArray:
    """Return squared distances by exact differences, on the columns that each tile uses."""
    distances = np.empty((X.shape[0], Z.shape[0]))
    size = 1024 if X.shape[1] <= 256 else 64
    for rows in spans(X.shape[0], size):
        left = X[rows]
        for columns in spans(Z.shape[0], size):
            right = Z[columns]
            used = np.union1d(left.indices, right.indices)
            pair = dense(left[:, used]), dense(right[:, used])
            distances[rows, columns] = cdist(*pair, "sqeuclidean")
    return distances
