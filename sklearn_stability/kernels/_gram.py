"""A kernel matrix that is evaluated in tiles and never stored."""

from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from sklearn_stability._utils import FloatArray, IntArray, Matrix, map_threads, spans
from sklearn_stability.kernels._columns import Columns, Index, entries, positions
from sklearn_stability.kernels._expansion import Expansion
from sklearn_stability.kernels._formulas import EPS, Formula, NamedFormula, check_finite, dense
from sklearn_stability.kernels._kernel import Kernel
from sklearn_stability.kernels._rbf import RBFFormula
from sklearn_stability.kernels._sparse_rbf import SparseRBFFormula

_PANEL = 512


class Gram:
    """A kernel bound to training rows.

    Parameters
    ----------
    kernel : Kernel
        The kernel function, with its parameters.
    X : {ndarray, CSR matrix} of shape (m, features)
        In float64; the square kernel matrix if the kernel is "precomputed". It is neither copied
        nor changed.

    See Also
    --------
    Kernel : A kernel function with its parameters.

    Examples
    --------
    >>> gram = Gram(Kernel("linear", offset=1.0), np.array([[1.0], [2.0]]))
    >>> gram.block(slice(None), slice(None))
    array([[2., 3.],
           [3., 5.]])
    >>> gram.cross_dot(np.array([[3.0]]), np.array([1.0, -1.0]))
    array([-3.])
    """

    def __init__(self, kernel: Kernel, X: Matrix) -> None:
        if kernel.name == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel X must be square, got shape {X.shape}.")
        self.kernel = kernel
        self.X = X

    def __getstate__(self) -> dict[str, Any]:
        return {"kernel": self.kernel, "X": self.X}

    @property
    def n_rows(self) -> int:
        """The number of training rows, m."""
        return int(self.X.shape[0])

    @property
    def n_features(self) -> int:
        """The number of columns of X."""
        return int(self.X.shape[1])

    @property
    def entry_error(self) -> float:
        """η such that |computed K_ij − true K_ij| ≤ η·√(K_ii·K_jj), for named PSD kernels.

        It also holds for entries computed through any `subset`.
        """
        return self._formula.entry_error() + EPS

    @property
    def built_in(self) -> bool:
        """Whether the kernel is a named formula, hence symmetric and safe on threads."""
        return self._formula.built_in

    @property
    def threaded(self) -> bool:
        """Whether tiles may be evaluated on several threads. A user's callable never is."""
        return self._formula.threaded

    @cached_property
    def _formula(self) -> Formula:
        if self.kernel.name in (None, "precomputed"):
            return Formula(self.kernel, self.X)
        if self.kernel.name != "rbf":
            return NamedFormula(self.kernel, self.X)
        return (SparseRBFFormula if sparse.issparse(self.X) else RBFFormula)(self.kernel, self.X)

    def subset(self, rows: Index) -> "Gram":
        """Return the kernel bound to some of the rows.

        Parameters
        ----------
        rows : slice or ndarray of int
            The positions of some training rows.
        """
        if self.kernel.name == "precomputed":
            return Gram(self.kernel, entries(self.X, rows, rows))
        return Gram(self.kernel, self.X[rows])

    def diagonal(self) -> FloatArray:
        """Return K(x_t, x_t), of shape (m,)."""
        if self.kernel.name == "precomputed":
            return check_finite(dense(self.X.diagonal())) + self.kernel.offset
        return self._formula.diagonal() + self.kernel.offset

    def block(self, rows: Index, columns: Index) -> FloatArray:
        """Return K[rows, columns] as a new dense array.

        Parameters
        ----------
        rows : slice or ndarray of int
            The positions of some training rows.
        columns : slice or ndarray of int
            The positions of the training rows that form the columns.
        """
        return self.columns(columns).block(rows)

    def columns(self, columns: Index, X_new: Matrix = None, *, rough: bool = False) -> Columns:
        """Return K(X_new, X[columns]), unevaluated; `X_new` defaults to X.

        If `rough`, entries may have float32 accuracy: enough to steer a solver, never to verify it.

        Parameters
        ----------
        columns : slice or ndarray of int
            The positions of the training rows that form the columns.
        X_new : {ndarray, CSR matrix}
            The rows at which to evaluate the kernel.
        rough : bool, default=False
            Whether float32 accuracy is enough.
        """
        X = self.X if X_new is None else X_new
        return Columns(self._formula, X, positions(columns, self.n_rows), rough)

    def dot(self, coef: FloatArray) -> FloatArray:
        """Return K @ coef, for `coef` of shape (m,) or (m, k).

        Parameters
        ----------
        coef : ndarray of shape (m,) or (m, k)
            The coefficient of each training row.
        """
        support = self._support(coef)
        if not self.built_in or len(support) <= 2 * _PANEL:
            return self.cross_dot(self.X, coef)
        # Within the support, each tile below the diagonal serves its mirror image too.
        order = np.concatenate([support, np.setdiff1d(np.arange(self.n_rows), support, True)])
        product = np.zeros(coef.shape)
        share = partial(self._panel_share, order, coef[order])
        panels = spans(len(support), _PANEL)
        for panel, part in zip(panels, map_threads(share, panels), strict=True):
            product[order[panel.start :]] += part
        return product

    def cross_dot(self, X_new: Matrix, coef: FloatArray) -> FloatArray:
        """Return K(X_new, X) @ coef, for `coef` of shape (m,) or (m, k).

        For a precomputed kernel, `X_new` has one column per training row.

        Parameters
        ----------
        X_new : {ndarray, CSR matrix}
            The rows at which to evaluate the kernel.
        coef : ndarray of shape (m,) or (m, k)
            The coefficient of each training row.
        """
        return Expansion(self._formula, coef, self._support(coef), keep=False)(X_new)

    def expansion(self, coef: FloatArray) -> Expansion:
        """Return `cross_dot` as a function of `X_new`, with the work on X done once.

        Parameters
        ----------
        coef : ndarray of shape (m,) or (m, k)
            The coefficient of each training row.
        """
        return Expansion(self._formula, coef, self._support(coef), keep=True)

    def _panel_share(self, order: IntArray, coef: FloatArray, panel: slice) -> FloatArray:
        """Return what a panel of columns and its mirror image add to rows `panel.start` on."""
        columns = self.columns(order[panel])
        below = slice(panel.stop, None)
        product, mirrored = columns.dot_both_ways(order[below], coef[panel], coef[below])
        return np.concatenate([columns.dot(order[panel], coef[panel]) + mirrored, product])

    def _support(self, coef: FloatArray) -> IntArray:
        if coef.ndim not in (1, 2) or len(coef) != self.n_rows:
            raise ValueError(f"coef must have {self.n_rows} rows, got shape {coef.shape}.")
        return np.flatnonzero(coef if coef.ndim == 1 else coef.any(axis=1))
