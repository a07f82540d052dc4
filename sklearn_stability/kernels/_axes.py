"""The directions of a kernel's function space in which the training rows vary the most."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cholesky, eigh, lapack, solve_triangular

from sklearn_stability._utils import FloatArray, IntArray, spread_rows
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.kernels._gram import Gram

_EPS = 2.0**-52
_BLOCK_ROWS = 1024
_CHECKED_ROWS = 1024


class PrincipalAxes:
    """Axes from a pivoted Cholesky factor, with coordinates computed in bounded memory.

    Any orthonormal axes give a valid bound, so they are found on a sample of the rows. Rounding
    always errs towards axes that are too short, which can only raise the bound.
    """

    def __init__(self, gram: Gram) -> None:
        m = gram.n_rows
        self._gram = gram
        self._diagonal = np.maximum(gram.diagonal(), 0.0)
        self.trace = float(self._diagonal.sum())
        rank = min(max(m // 25, 96), 512)
        self._pivots, matrix = _pivot(gram, spread_rows(m, 3 * rank), rank)
        rounding = gram.entry_error + (len(self._pivots) + 1) * _EPS
        self._weights, self.energies = self._rotate(matrix, rounding)
        self._error = rounding * (np.sqrt(self._diagonal[self._pivots]) @ np.abs(self._weights))
        self._diagonal *= 1 + 2 * rounding

    def _rotate(self, matrix: FloatArray, rounding: float) -> tuple[FloatArray, FloatArray]:
        """Return each axis as weights on the pivot rows, and its energy."""
        rank, m = len(matrix), self._gram.n_rows
        if rank == 0:
            return np.zeros((0, 0)), np.zeros(0)
        # The jitter outweighs the errors of the entries and of the factorisation.
        factor = cholesky(matrix + 4 * rounding * np.trace(matrix) * np.eye(rank))
        sample = spread_rows(m, 8 * rank)
        columns = self._gram.block(sample, self._pivots).T
        coordinates = solve_triangular(factor, columns, trans="T", overwrite_b=True)
        energies, rotation = np.linalg.eigh(coordinates @ coordinates.T * (m / len(sample)))
        return solve_triangular(factor, rotation) * (1 - 1e-9), np.maximum(energies, 0.0)

    def blocks(self) -> Iterator[tuple[slice, FloatArray, FloatArray]]:
        """Yield all rows in blocks: K(x, x) rounded up, and squared coordinates rounded down."""
        tile = self._gram.columns(self._pivots) if len(self._pivots) else None
        for start in range(0, self._gram.n_rows, _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            diagonal = self._diagonal[rows]
            squares = np.abs(tile(rows) @ self._weights) if tile else np.zeros((len(diagonal), 0))
            squares -= np.outer(np.sqrt(diagonal), self._error)
            np.square(np.maximum(squares, 0.0, out=squares), out=squares)
            if np.any(squares.sum(axis=1) > diagonal * (1 + 1e-6)):
                raise _not_semidefinite("a row is longer along some axes than K(x, x) allows")
            yield rows, diagonal, squares


def check_semidefinite(gram: Gram) -> None:
    """Refuse a kernel if a sample of its matrix refutes that it is positive semi-definite."""
    diagonal = gram.diagonal() - gram.kernel.offset
    rows = spread_rows(gram.n_rows, _CHECKED_ROWS)
    matrix = gram.block(rows, rows)
    # Wide enough for distance formulas that cancel a little, and too narrow for float32.
    tolerance = 1e-11 * float(np.abs(matrix).max())
    if diagonal.min() < -tolerance:
        raise _not_semidefinite(f"K(x, x) is {diagonal.min():.3g} on row {diagonal.argmin()}")
    if np.abs(matrix - matrix.T).max() > tolerance:
        raise _not_semidefinite("its matrix is not symmetric")
    lowest = eigh(matrix, eigvals_only=True, subset_by_index=(0, 0))[0]
    if lowest < -tolerance * np.sqrt(len(rows)):
        raise _not_semidefinite(f"its matrix has the eigenvalue {lowest:.3g}")


def _pivot(gram: Gram, pool: IntArray, rank: int) -> tuple[IntArray, FloatArray]:
    """Return up to `rank` rows of the pool that span the most, and their kernel matrix."""
    matrix = gram.block(pool, pool)
    largest = matrix.diagonal().max()
    if not largest > 1e-150:
        return pool[:0], matrix[:0, :0]
    _, order, found, _ = lapack.dpstrf(matrix, tol=1e-7 * largest)
    kept = order[: min(found, rank)] - 1
    return pool[kept], matrix[np.ix_(kept, kept)]


def _not_semidefinite(evidence: str) -> CertificateError:
    return CertificateError(
        f"The kernel is not positive semi-definite: {evidence}. Compute it in float64, use "
        "another kernel, or wrap the model in CertifiedRegressor, which accepts any."
    )
