"""The RBF kernel of a few features, with distance, exponential and sum in one compiled loop."""

import math
from typing import Any

import numpy as np

from sklearn_stability._utils import FloatArray, Matrix, spans
from sklearn_stability.kernels._formulas import check_finite, dense
from sklearn_stability.kernels._loops import GROUP, fill_rbf, multiply_rbf
from sklearn_stability.kernels._tiling import TILE, Tiles, Tiling

_CACHE_LINE = 64
# A panel of columns stays in the first-level cache while all the rows pass it.
_PANEL_BYTES = 2048


class FusedRBF(Tiling):
    """exp(−gamma·‖x − z‖²) by exact differences, for finite rows Z and a positive gamma.

    Given `rough_centre`, it works in float32, on rows that are first centred there and scaled.
    """

    least_task = 12 * TILE

    def __init__(self, Z: FloatArray, gamma: float, rough_centre: FloatArray | None) -> None:
        self._gamma, self._centre, self._n_columns = gamma, rough_centre, len(Z)
        self._type: Any = np.float64 if rough_centre is None else np.float32
        self._scale = self._type(-gamma if rough_centre is None else -1)
        Z = self._rows(Z)
        count = max(-(-len(Z) * Z.itemsize // _PANEL_BYTES), 1)
        step = 2 * _CACHE_LINE // Z.itemsize
        width = max(-(-len(Z) // (count * step)), 1) * step
        self._panels = _aligned_zeros((count, Z.shape[1], width), Z.dtype)
        whole, rest = divmod(len(Z), width)
        by_column = self._panels.transpose(0, 2, 1)
        by_column[:whole] = Z[: whole * width].reshape(whole, width, Z.shape[1])
        by_column[whole : whole + 1, :rest] = Z[whole * width :]

    def tiles(self, X: Matrix) -> Tiles:
        X = self._rows(X)
        height = max(TILE // self._n_columns, 16)
        buffer = np.empty((min(height, len(X)), self._n_columns), self._type)
        for rows in spans(len(X), height):
            tile = buffer[: rows.stop - rows.start]
            fill_rbf(X[rows], self._panels, self._scale, self._type(0), tile)
            yield rows, tile

    def fill(self, X: Matrix, offset: float, out: FloatArray) -> None:
        # The loop does not check its indices, and each new layout would be compiled anew.
        fits = out.shape == (X.shape[0], self._n_columns) and out.dtype == self._type
        if fits and out.flags.carray:
            fill_rbf(self._rows(X), self._panels, self._scale, self._type(offset), out)
        else:
            super().fill(X, offset, out)

    def multiply(
        self, X: Matrix, coef: FloatArray, row_coef: FloatArray | None, out: FloatArray
    ) -> FloatArray | float:
        if coef.size != self._n_columns:
            return super().multiply(X, coef, row_coef, out)
        X, (count, _, width) = self._rows(X), self._panels.shape
        padded, mirrored = np.zeros((count, width), self._type), np.zeros((count, width))
        padded.reshape(-1)[: coef.size] = coef.reshape(-1)
        weights = np.empty(0) if row_coef is None else row_coef.astype(np.float64).reshape(len(X))
        multiply_rbf(X, self._panels, self._scale, padded, weights, out.reshape(len(X)), mirrored)
        return 0.0 if row_coef is None else mirrored.reshape(-1)[: coef.size].reshape(coef.shape)

    def _rows(self, X: Matrix) -> FloatArray:
        """Return a copy for the loops, padded with features that are zero."""
        X = dense(X)
        if np.isnan(X).any():
            check_finite(X)
        padded = np.zeros((len(X), X.shape[1] + -X.shape[1] % GROUP), self._type)
        if self._centre is None:
            padded[:, : X.shape[1]] = X
        else:
            with np.errstate(over="ignore"):
                padded[:, : X.shape[1]] = (X - self._centre) * math.sqrt(self._gamma)
        return padded


def _aligned_zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> FloatArray:
    size = math.prod(shape)
    space = np.zeros(size + _CACHE_LINE, dtype)
    start = -space.ctypes.data % _CACHE_LINE // dtype.itemsize
    return space[start : start + size].reshape(shape)
