"""The RBF kernel on dense rows. docs/proofs/rounding.md derives the error of each formula."""

import math
from functools import cached_property, partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils.extmath import row_norms

from sklearn_stability._utils import FloatArray, Matrix, spans, use_compiled
from sklearn_stability.kernels._formulas import EPS, NamedFormula, check_finite, dense
from sklearn_stability.kernels._fused import FusedRBF
from sklearn_stability.kernels._loops import exp_in_place
from sklearn_stability.kernels._tiling import TILE, Tiles, Tiling

#: ‖x‖² − 2x·z + ‖z‖² loses about log₂(spread) bits, where spread = gamma·max‖x − centre‖².
MAX_SPREAD = 1024.0
#: With more features than this, a matrix product beats the fused loop.
FEW_FEATURES = 24
# A row this far away has only entries that are zero.
_FAR = 1e30


class RBFFormula(NamedFormula):
    """exp(−gamma·‖x − z‖²), from a matrix product where that is accurate, or exact differences.

    Only the training rows decide between the two. A new row far outside them has a large distance
    to each, which the product gets to full relative accuracy.
    """

    @cached_property
    def _centre(self) -> FloatArray:
        with np.errstate(over="ignore", invalid="ignore"):
            return dense(self.X.mean(axis=0))

    @cached_property
    def _squared_radius(self) -> float:
        X, chunks = self.X, spans(self.X.shape[0], TILE // self.X.shape[1])
        with np.errstate(over="ignore", invalid="ignore"):
            return float(np.max([row_norms(X[c] - self._centre, True).max() for c in chunks]))

    @property
    def _is_compact(self) -> bool:
        return 0 <= self.gamma < 1e300 and self.gamma * self._squared_radius <= MAX_SPREAD

    def against(self, Z: Matrix, rough: bool) -> Tiling:
        if (Z.shape[1] <= FEW_FEATURES or not self._is_compact) and self._can_fuse(Z):
            return FusedRBF(Z, self.gamma, self._centre if rough and self._is_compact else None)
        if not self._is_compact:
            return super().against(Z, rough)
        right = self._lift(Z, norm_at=-1).T.astype("float32" if rough else "float64", order="C")
        return Tiling(partial(self._tiles_by_one_product, right=right))

    def entry_error(self) -> float:
        # One allowance for every formula and subset, so that it holds wherever a model is opened.
        spread = 1.1 * MAX_SPREAD
        if self._is_compact:
            spread = min(4 * self.gamma * self._squared_radius, spread)
        features = int(self.X.shape[1])
        underflow = abs(self.gamma) * 2.0**-1000 * (features + 6) * 2.0**-70
        overflow = float(self.gamma < 1e-300 and not self._squared_radius < 1e307)
        return (4 * spread * (features + 6) + 10) * EPS + underflow + overflow

    def _can_fuse(self, Z: FloatArray) -> bool:
        return use_compiled() and 0 < self.gamma < math.inf and bool(np.isfinite(Z).all())

    def _lift(self, X: Matrix, norm_at: int) -> FloatArray:
        """Return rows v = √(2·gamma)·(x − centre), followed by 1 and −‖v‖²/2 in either order."""
        lifted = np.ones((X.shape[0], X.shape[1] + 2))
        scaled = lifted[:, :-2]
        with np.errstate(over="ignore", invalid="ignore"):
            np.subtract(dense(X), self._centre, out=scaled)
            scaled *= math.sqrt(2 * self.gamma)
            halves = 0.5 * np.einsum("ij,ij->i", scaled, scaled)
        if not halves.max(initial=0) < _FAR:
            scaled[halves >= _FAR] = 0
            halves = check_finite(np.minimum(halves, _FAR))
        lifted[:, norm_at] = -halves
        return lifted

    def _tiles_by_one_product(self, X: Matrix, right: FloatArray) -> Tiles:
        left = self._lift(X, norm_at=-2).astype(right.dtype, copy=False)
        # BLAS copies `right` on each call, which takes many rows to repay if it has many features.
        height = max(TILE * 8 // right.itemsize // right.shape[1], min(len(right), 128), 8)
        buffer = np.empty((min(height, len(left)), right.shape[1]), right.dtype)
        for rows in spans(len(left), height):
            tile = np.matmul(left[rows], right, out=buffer[: rows.stop - rows.start])
            if use_compiled():
                exp_in_place(tile.reshape(-1))
            else:
                np.exp(tile, out=tile)
            yield rows, tile

    def _evaluate(self, X: Matrix, Z: Matrix) -> FloatArray:
        distances = cdist(dense(X), Z, "sqeuclidean")
        distances *= -self.gamma
        return dense(np.exp(distances, out=distances))
