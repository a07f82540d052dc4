"""Some columns of a kernel matrix, evaluated for any rows in bounded memory."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from sklearn_stability._utils import FloatArray, IntArray, Matrix, map_threads, spans
from sklearn_stability.kernels._formulas import Formula, check_finite, dense
from sklearn_stability.kernels._tiling import TILE, Tiles, Tiling

Index: TypeAlias = slice | IntArray
Result = TypeVar("Result")


def positions(index: Index, length: int) -> IntArray:
    """Return a slice, mask or index array as an index array."""
    if isinstance(index, slice):
        return np.arange(*index.indices(length))
    index = np.asarray(index)
    return np.flatnonzero(index) if index.dtype == bool else index.astype(np.int64, copy=False)


def entries(matrix: Matrix, rows: Index, columns: Index) -> Matrix:
    """Return a submatrix of a dense or sparse matrix."""
    if sparse.issparse(matrix) or isinstance(rows, slice) or isinstance(columns, slice):
        return matrix[rows][:, columns]
    return matrix[np.ix_(rows, columns)]


class Columns:
    """K(X, training rows `columns`). Work that depends only on the columns is done once."""

    def __init__(self, formula: Formula, X: Matrix, columns: IntArray, rough: bool) -> None:
        self._X = X
        self._columns = columns
        self._offset = formula.kernel.offset
        self._threaded = formula.threaded
        self._is_given = formula.kernel.name == "precomputed"
        if self._is_given:
            self._tiling = Tiling(partial(_given_tiles, columns=columns))
        else:
            self._tiling = formula.against(formula.X[columns], rough)
        is_copied = not (self._is_given or sparse.issparse(formula.X))
        self._copied_width = X.shape[1] if is_copied else 0

    def at(self, X: Matrix) -> "Columns":
        """Return the same columns for other rows."""
        other = object.__new__(Columns)
        vars(other).update(vars(self), _X=X)
        return other

    def block(self, rows: Index, out: FloatArray | None = None) -> FloatArray:
        """Return the entries of the given rows, in `out` if that is given."""
        rows = positions(rows, self._X.shape[0])
        block = np.empty((len(rows), len(self._columns))) if out is None else out

        def fill(task: slice) -> None:
            self._tiling.fill(self._take(rows[task]), self._offset, block[task])

        list(self._map(fill, len(rows)))
        return block

    __call__ = block

    def dot(self, rows: Index, coef: FloatArray) -> FloatArray:
        """Return K[rows] @ coef."""
        return self.dot_both_ways(rows, coef, None)[0]

    def dot_both_ways(
        self, rows: Index, coef: FloatArray, row_coef: FloatArray | None
    ) -> tuple[FloatArray, FloatArray]:
        """Return K[rows] @ coef and K[rows].T @ row_coef, evaluating each entry once."""
        rows = positions(rows, self._X.shape[0])
        product = np.zeros((len(rows), *coef.shape[1:]))

        def multiply(task: slice) -> FloatArray | float:
            weights = None if row_coef is None else row_coef[task]
            return self._tiling.multiply(self._take(rows[task]), coef, weights, product[task])

        mirrored = np.zeros(coef.shape)
        for part in self._map(multiply, len(rows)):
            if row_coef is not None:
                mirrored += part
        product += self._offset * coef.sum(axis=0)
        if row_coef is not None:
            mirrored += self._offset * row_coef.sum(axis=0)
        return product, mirrored

    def _map(self, work: Callable[[slice], Result], n_rows: int) -> Iterator[Result]:
        width = len(self._columns)
        # Two tasks or more if there is work for them, each copying at most 2 MiB of features.
        least = self._tiling.least_task // (width or 1)
        size = min(max(-(-n_rows // 2), least), 8 * least)
        size = min(size, max(4 * TILE // (self._copied_width or 1), 64))
        return map_threads(work, spans(n_rows if width else 0, size), threaded=self._threaded)

    def _take(self, rows: IntArray) -> Matrix:
        # The rows of a precomputed matrix are long, so they are only read a tile at a time.
        return (self._X, rows) if self._is_given else self._X[rows]


def _given_tiles(source: tuple[Matrix, IntArray], columns: IntArray) -> Tiles:
    matrix, rows = source
    for span in spans(len(rows), TILE // len(columns)):
        yield span, check_finite(dense(entries(matrix, rows[span], columns)))
