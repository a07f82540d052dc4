"""A kernel matrix that is evaluated in tiles and never stored."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from sklearn_stability._typing import FloatArray, IntArray, Matrix
from sklearn_stability.kernels._formulas import EPS, Formula, NamedFormula, check_finite, dense
from sklearn_stability.kernels._kernel import Kernel
from sklearn_stability.kernels._rbf import RBFFormula
from sklearn_stability.kernels._threads import map_threads, spans

Index: TypeAlias = slice | IntArray

#: Entries in a tile: 1 MiB, which stays in cache and hides the interpreter's overhead.
TILE = 2**17
_PANEL = 256


class Gram:
    """A kernel bound to training rows.

    Parameters
    ----------
    kernel : Kernel
    X : {ndarray, CSR matrix} of shape (m, features)
        In float64; the square kernel matrix if the kernel is "precomputed". It is neither copied
        nor changed.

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
        """η such that |computed K_ij − true K_ij| ≤ η·√(K_ii·K_jj), for named PSD kernels."""
        return self._formula.entry_error() + EPS

    @property
    def built_in(self) -> bool:
        """Whether the kernel is a named formula, hence symmetric and safe on threads."""
        return self._formula.built_in

    @property
    def threaded(self) -> bool:
        """Whether tiles may be evaluated on several threads. A user's callable never is."""
        return self.kernel.name is not None

    @cached_property
    def _formula(self) -> Formula:
        if self.kernel.name in (None, "precomputed"):
            return Formula(self.kernel, self.X)
        return (RBFFormula if self.kernel.name == "rbf" else NamedFormula)(self.kernel, self.X)

    def subset(self, rows: Index) -> "Gram":
        """Return the kernel bound to some of the rows."""
        if self.kernel.name == "precomputed":
            return Gram(self.kernel, _entries(self.X, rows, rows))
        return Gram(self.kernel, self.X[rows])

    def diagonal(self) -> FloatArray:
        """Return K(x_t, x_t), of shape (m,)."""
        if self.kernel.name == "precomputed":
            return check_finite(dense(self.X.diagonal())) + self.kernel.offset
        return self._formula.diagonal() + self.kernel.offset

    def block(self, rows: Index, columns: Index) -> FloatArray:
        """Return K[rows, columns] as a new dense array."""
        rows, columns = self._positions(rows), self._positions(columns)
        if not (len(rows) and len(columns)):
            return np.empty((len(rows), len(columns)))
        tile = self.columns(columns)
        if len(rows) * len(columns) <= TILE:
            return tile(rows)
        block = np.empty((len(rows), len(columns)))

        def fill(span: slice) -> None:
            block[span] = tile(rows[span])

        tiles = spans(len(rows), max(TILE // len(columns), 8))
        list(map_threads(fill, tiles, threaded=self.threaded))
        return block

    def columns(self, columns: Index, X_new: Matrix = None) -> Callable[[Index], FloatArray]:
        """Return a function from positions in `X_new` (default: X) to their K[:, columns].

        The work that depends only on the columns is done once, here.
        """
        X = self.X if X_new is None else X_new
        offset = self.kernel.offset
        if self.kernel.name == "precomputed":
            return lambda rows: check_finite(dense(_entries(X, rows, columns))) + offset
        evaluate = self._formula.against(self.X[columns])

        def tile(rows: Index) -> FloatArray:
            values = evaluate(X[rows])
            if offset:
                values += offset
            return values

        return tile

    def dot(self, coef: FloatArray) -> FloatArray:
        """Return K @ coef, for `coef` of shape (m,) or (m, k)."""
        support = self._support(coef)
        if not self.built_in or len(support) <= 2 * _PANEL:
            return self.cross_dot(self.X, coef)
        # Within the support, each tile below the diagonal serves its mirror image too.
        order = np.concatenate([support, np.setdiff1d(np.arange(self.n_rows), support, True)])
        product = np.zeros(coef.shape)
        share = partial(self._panel_share, order, coef[support])
        panels = spans(len(support), _PANEL)
        for panel, part in zip(panels, map_threads(share, panels), strict=True):
            product[panel.start :] += part
        product[order] = product.copy()
        return product

    def cross_dot(self, X_new: Matrix, coef: FloatArray) -> FloatArray:
        """Return K(X_new, X) @ coef, for `coef` of shape (m,) or (m, k).

        For a precomputed kernel, `X_new` has one column per training row.
        """
        if X_new.shape[1] != self.n_features:
            raise ValueError(f"X must have {self.n_features} columns, got {X_new.shape[1]}.")
        if sparse.issparse(X_new):
            X_new = X_new.tocsr()
        support = self._support(coef)
        product = np.zeros((X_new.shape[0], *coef.shape[1:]))
        for span in spans(len(support), 2048):
            columns = support[span]
            share = partial(_times, self.columns(columns, X_new), coef[columns])
            height = TILE // max(len(columns), min(self.n_features, 2048))
            tasks = [spans(s.stop, height, s.start) for s in spans(len(product), 8 * height)]
            parts = map_threads(share, tasks, threaded=self.threaded)
            for task, part in zip(tasks, parts, strict=True):
                product[task[0].start : task[-1].stop] += part
        return product

    def _panel_share(self, order: IntArray, coef: FloatArray, panel: slice) -> FloatArray:
        """Return what a panel of columns and its mirror image add to rows `panel.start` on."""
        tile = self.columns(order[panel])
        width = panel.stop - panel.start
        part = np.empty((len(order) - panel.start, *coef.shape[1:]))
        part[:width] = tile(order[panel]) @ coef[panel]
        for rows in spans(len(order), TILE // _PANEL, panel.stop):
            values = tile(order[rows])
            part[rows.start - panel.start : rows.stop - panel.start] = values @ coef[panel]
            mirrored = coef[rows]
            part[:width] += values[: len(mirrored)].T @ mirrored
        return part

    def _positions(self, index: Index) -> IntArray:
        if isinstance(index, slice):
            return np.arange(*index.indices(self.n_rows))
        index = np.asarray(index)
        return np.flatnonzero(index) if index.dtype == bool else index

    def _support(self, coef: FloatArray) -> IntArray:
        if coef.ndim not in (1, 2) or len(coef) != self.n_rows:
            raise ValueError(f"coef must have {self.n_rows} rows, got shape {coef.shape}.")
        return np.flatnonzero(coef if coef.ndim == 1 else coef.any(axis=1))


def _times(tile: Callable[[Index], FloatArray], coef: FloatArray, task: list[slice]) -> FloatArray:
    return np.concatenate([tile(rows) @ coef for rows in task])


def _entries(matrix: Matrix, rows: Index, columns: Index) -> Matrix:
    if sparse.issparse(matrix) or isinstance(rows, slice) or isinstance(columns, slice):
        return matrix[rows][:, columns]
    return matrix[np.ix_(rows, columns)]
