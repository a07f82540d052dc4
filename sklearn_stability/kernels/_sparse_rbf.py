"""The RBF kernel on sparse rows, which cannot be centred."""

from functools import cached_property, partial

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from sklearn_stability._utils import FloatArray, IntArray, Matrix, spans, use_compiled
from sklearn_stability.kernels._formulas import check_finite, dense
from sklearn_stability.kernels._fused import FusedRBF
from sklearn_stability.kernels._loops import add_sparse_products, exp_in_place
from sklearn_stability.kernels._rbf import FEW_FEATURES, MAX_SPREAD, RBFFormula
from sklearn_stability.kernels._tiling import TILE, Tiles, Tiling


class SparseRBFFormula(RBFFormula):
    """Exact differences on the few columns whose values are large, and products on the rest."""

    @cached_property
    def _squared_radius(self) -> float:
        return float(_squared_norms(self.X).max())

    @cached_property
    def _large(self) -> IntArray:
        """The columns without which the rows are compact, to within twice the fewest."""
        if self._is_compact:
            return np.zeros(0, np.int64)
        X = self.X
        peaks = np.zeros(X.shape[1])
        with np.errstate(invalid="ignore"):
            np.maximum.at(peaks, X.indices, np.abs(X.data))
        order, count = np.argsort(-peaks, kind="stable"), 1
        while count < len(order) and 0 < self.gamma < 1e300:
            rest = _split(X, order[:count])[1]
            if self.gamma * float(_squared_norms(rest).max()) <= MAX_SPREAD:
                return np.sort(order[:count])
            count *= 2
        return np.arange(X.shape[1])

    def against(self, Z: Matrix, rough: bool) -> Tiling:
        if Z.shape[1] <= FEW_FEATURES and self._can_fuse(Z.data):
            return FusedRBF(dense(Z), self.gamma, None)
        large, rest = _split(Z, self._large)
        right = large, rest.T.tocsr(), _squared_norms(rest)
        return Tiling(partial(self._tiles_in_two_parts, right=right))

    def _tiles_in_two_parts(self, X: Matrix, right: tuple[Matrix, Matrix, FloatArray]) -> Tiles:
        their_large, by_feature, their_norms = right
        large, rest = _split(X, self._large)
        norms = _squared_norms(rest)
        is_compiled = use_compiled() and self.gamma > 0
        for rows in spans(X.shape[0], max(2 * TILE // len(their_norms), 8)):
            with np.errstate(over="ignore", invalid="ignore"):
                tile = np.add.outer(norms[rows], their_norms)
                if is_compiled:
                    left = rest.indptr[rows.start : rows.stop + 1], rest.indices, rest.data
                    columns = by_feature.indptr, by_feature.indices, by_feature.data
                    add_sparse_products(left, columns, -2.0, tile)
                else:
                    tile += (-2 * rest[rows] @ by_feature).toarray()
                tile[np.isinf(norms[rows])] = np.inf
                if len(self._large):
                    tile += _distances(large[rows], their_large)
                tile *= -self.gamma
                if is_compiled:
                    exp_in_place(tile.reshape(-1))
                else:
                    np.exp(tile, out=tile)
            yield rows, check_finite(tile)


def _squared_norms(X: Matrix) -> FloatArray:
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    with np.errstate(over="ignore"):
        return dense(np.bincount(rows, np.square(X.data), X.shape[0]))


def _split(X: Matrix, columns: IntArray) -> tuple[Matrix, Matrix]:
    """Return the given columns, dense if they are few, and a copy of X in which they are zero."""
    rest = sparse.csr_matrix(X, dtype=np.float64, copy=True)
    if not len(columns):
        return None, rest
    large = rest[:, columns]
    rest.data[np.isin(rest.indices, columns)] = 0
    rest.eliminate_zeros()
    return dense(large) if len(columns) <= 4 * FEW_FEATURES else large, rest


def _distances(X: Matrix, Z: Matrix) -> FloatArray:
    """Return squared distances by exact differences, on the columns that each tile uses."""
    if not sparse.issparse(X):
        if X.shape[1] > 1:
            return dense(cdist(X, Z, "sqeuclidean"))
        differences = dense(X - Z.T)
        return np.square(differences, out=differences)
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
