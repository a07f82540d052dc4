"""The RBF kernel: fast where that is accurate, and exact elsewhere."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from sklearn_stability._utils import FloatArray, Matrix, spans
from sklearn_stability.kernels import _exp
from sklearn_stability.kernels._formulas import EPS, TILE, NamedFormula, Tiles, dense
from sklearn_stability.kernels._kernel import Kernel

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

    def against(self, Z: Matrix, rough: bool) -> Callable[[Matrix], Tiles]:
        if self.is_sparse or not self.is_fast:
            return super().against(Z, rough)
        right = self._lift(Z, norm_at=-1).T.astype("float32" if rough else "float64", order="C")
        return partial(self._tiles_by_one_product, Z=Z, right=right)

    def entry_error(self) -> float:
        # Solvers evaluate on subsets of the rows, so this covers them too. A subset's own centre
        # is at most twice as far from any row, and it may take the fast formula where the whole
        # does not. Rows beyond its radius gain less from that than exp() takes away.
        spread = min(4 * self.spread, 1.1 * _MAX_SPREAD) if self.is_fast else 1.1 * _MAX_SPREAD
        # With u = EPS/2 and d features, the exponent's terms add up to at most 4·spread in size.
        # Centring and scaling cost 6u of that, the two norms d·u, and the final sum (d + 2)·u.
        # exp() itself adds less than 16u. Exact differences do better than all this.
        return (4 * spread * (int(self.X.shape[1]) + 6) + 10) * EPS

    def _lift(self, X: Matrix, norm_at: int) -> FloatArray:
        """Return rows v = √(2·gamma)·(x − centre), followed by 1 and −‖v‖²/2 in either order."""
        lifted = np.ones((X.shape[0], X.shape[1] + 2))
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = dense(X) - self.centre
            scaled *= np.sqrt(2 * self.gamma)
            lifted[:, :-2] = scaled
            lifted[:, norm_at] = -0.5 * np.einsum("ij,ij->i", scaled, scaled)
        return lifted

    def _tiles_by_one_product(self, X: Matrix, Z: Matrix, right: FloatArray) -> Tiles:
        left = self._lift(X, norm_at=-2)
        largest_exponent = (np.sqrt(-left[:, -2].min()) + np.sqrt(self.spread)) ** 2
        if not largest_exponent < 1e30:
            yield from self._tiles(X, Z)
            return
        left = left.astype(right.dtype, copy=False)
        height = min(max(TILE * 8 // right.itemsize // right.shape[1], 8), len(left))
        by_table = (
            right.dtype == np.float64
            and largest_exponent <= _exp.LIMIT
            and height * right.shape[1] >= TILE // 2
            and _exp.is_worthwhile()
        )
        buffers = np.empty((3 if by_table else 1, height, right.shape[1]), right.dtype)
        for rows in spans(len(left), height):
            tile, *scratch = buffers[:, : rows.stop - rows.start]
            np.matmul(left[rows], right, out=tile)
            if by_table:
                _exp.exp_in_place(tile, *scratch)
            else:
                np.exp(tile, out=tile)
            yield rows, tile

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
