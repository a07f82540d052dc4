"""How each kernel is evaluated, and how large its rounding error can be."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.gaussian_process.kernels import Kernel as ProcessKernel
from sklearn.metrics import pairwise
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from sklearn_stability._utils import FloatArray, Matrix, check_option, spans
from sklearn_stability.kernels._kernel import Kernel
from sklearn_stability.kernels._tiling import TILE, Tiles, Tiling

EPS = 2.0**-52

_INNER_PRODUCT_KERNELS = ("linear", "poly", "polynomial", "sigmoid")


def dense(X: Matrix) -> FloatArray:
    """Return `X` as a float64 array, without a copy where it already is one."""
    return np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)


def check_finite(values: FloatArray) -> FloatArray:
    """Return kernel values, unless one overflowed or is undefined."""
    if not np.isfinite(values).all():
        raise ValueError(
            "The kernel gave NaN or infinite values. Scale the features of X, or change the "
            "kernel's parameters (gamma, degree, coef0)."
        )
    return values


class Formula:
    """A kernel on training rows `X`. This base class calls the kernel as the user gave it."""

    #: Whether the code is ours, so that the matrix is known to be symmetric.
    built_in = False

    def __init__(self, kernel: Kernel, X: Matrix) -> None:
        self.kernel = kernel
        self.X = X
        self.threaded = kernel.name is not None

    def against(self, Z: Matrix, rough: bool) -> Tiling:
        """Return K(·, Z) for training rows `Z`.

        If `rough`, the tiles may be in float32.
        """
        return Tiling(partial(self._tiles, Z=Z))

    def diagonal(self) -> FloatArray:
        """Return K(x, x) for every training row."""
        function = self.kernel.function
        by_rows = self.kernel.row_wise and not isinstance(function, str | ProcessKernel)
        blocks = (self.X[rows] for rows in spans(self.X.shape[0], 1 if by_rows else 128))
        return np.concatenate([self._checked(X, X).diagonal().copy() for X in blocks])

    def entry_error(self) -> float:
        """Return η, the error of an entry relative to √(K_ii·K_jj)."""
        return float(2 * self.X.shape[1] + 8) * EPS

    def _tiles(self, X: Matrix, Z: Matrix) -> Tiles:
        # Larger tiles, since scikit-learn's functions validate their input on each call.
        for rows in spans(X.shape[0], 4 * TILE // Z.shape[0]):
            yield rows, self._checked(X[rows], Z)

    def _checked(self, X: Matrix, Z: Matrix) -> FloatArray:
        with np.errstate(over="ignore", invalid="ignore"):
            return check_finite(self._evaluate(X, Z))

    def _evaluate(self, X: Matrix, Z: Matrix) -> FloatArray:
        function: Any = self.kernel.function
        params = self.kernel.params or {}
        if isinstance(function, ProcessKernel):
            values = function(dense(X), dense(Z))
        elif self.kernel.row_wise:
            values = pairwise.pairwise_kernels(X, Z, metric=function, **params)
        else:
            values = function(X, Z, **params)
        # A copy, since the callable may have returned an array that it keeps.
        block = np.array(dense(values), order="C")
        if block.shape != (X.shape[0], Z.shape[0]):
            raise ValueError(
                f"kernel must return one value per pair of rows, of shape "
                f"{(X.shape[0], Z.shape[0])}, got {block.shape}."
            )
        return block


class NamedFormula(Formula):
    """One of scikit-learn's named kernels."""

    built_in = True

    def __init__(self, kernel: Kernel, X: Matrix) -> None:
        super().__init__(kernel, X)
        self.name = check_option(kernel.function, "kernel", sorted(pairwise.kernel_metrics()))
        default = 1.0 if self.name == "chi2" else 1.0 / X.shape[1]
        self.gamma = float(default if kernel.gamma is None else kernel.gamma)

    def diagonal(self) -> FloatArray:
        if self.name in ("rbf", "laplacian", "chi2"):
            return np.ones(self.X.shape[0])
        if self.name not in _INNER_PRODUCT_KERNELS:
            return super().diagonal()
        with np.errstate(over="ignore", invalid="ignore"):
            return check_finite(self._of_products(row_norms(self.X, squared=True)))

    def entry_error(self) -> float:
        # A power multiplies the relative error of its base by the degree.
        power = max(self.kernel.degree, 1) if self.name.startswith("poly") else 1
        return power * super().entry_error()

    def _evaluate(self, X: Matrix, Z: Matrix) -> FloatArray:
        if self.name in _INNER_PRODUCT_KERNELS:
            return self._of_products(dense(safe_sparse_dot(X, Z.T, dense_output=True)))
        if self.name == "cosine":
            return dense(pairwise.cosine_similarity(X, Z))
        if self.name == "laplacian":
            if sparse.issparse(X) or sparse.issparse(Z):
                # scikit-learn sorts the indices in place.
                X, Z = sparse.csr_matrix(X, copy=True), sparse.csr_matrix(Z, copy=True)
            return dense(np.exp(-self.gamma * pairwise.manhattan_distances(X, Z)))
        # Copies, as scikit-learn's compiled loop rejects read-only arrays.
        values = dense(pairwise.additive_chi2_kernel(dense(X).copy(), dense(Z).copy()))
        return np.exp(self.gamma * values) if self.name == "chi2" else values

    def _of_products(self, products: FloatArray) -> FloatArray:
        if self.name == "linear":
            return products
        products *= self.gamma
        products += self.kernel.coef0
        if self.name == "sigmoid":
            return np.tanh(products, out=products)
        if self.kernel.degree == 3:
            # The default degree; pow() takes twenty times as long.
            products *= np.square(products)
        else:
            products **= self.kernel.degree
        return products
