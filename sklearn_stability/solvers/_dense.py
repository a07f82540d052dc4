"""Ridge systems solved through the whole square matrix, which is overwritten."""

from contextlib import AbstractContextManager, nullcontext

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from sklearn_stability._utils import FloatArray, IntArray, serial_blas
from sklearn_stability.kernels import EPS


def solve_by_tridiagonal(
    matrix: FloatArray, targets: FloatArray, alphas: FloatArray
) -> tuple[FloatArray, IntArray]:
    """Solve (matrix + alpha·I)·z = target for each column, with one reduction for all.

    Return z, and the columns whose system is not safely positive definite.
    """
    m = len(matrix)
    rounding = m * EPS * matrix.diagonal().max()
    with _safe_threads(m):
        work, _ = lapack.dsytrd_lwork(m, lower=1)
        packed, diagonal, beside, tau, _ = lapack.dsytrd(
            matrix.T, lower=1, lwork=int(work), overwrite_a=1
        )
    # Below the first row, the reflectors are laid out as those of a QR factorisation.
    reflectors = np.asfortranarray(packed[1:, :-1])
    z = targets.copy()
    z[1:] = lapack.dormqr("L", "T", reflectors, tau, z[1:], 64 * (m + len(alphas)))[0]
    lowest = linalg.eigvalsh_tridiagonal(diagonal, beside, select="i", select_range=(0, 0))[0]
    is_definite = lowest + alphas > rounding
    for column in np.flatnonzero(is_definite):
        z[:, column], failed = lapack.dptsv(diagonal + alphas[column], beside, z[:, column])[2:]
        is_definite[column] = not failed
    z[1:] = lapack.dormqr("L", "N", reflectors, tau, z[1:], 64 * (m + len(alphas)))[0]
    return z, np.flatnonzero(~is_definite)


def solve_by_least_squares(
    matrix: FloatArray, targets: FloatArray, alphas: FloatArray
) -> FloatArray:
    """Return the shortest least-squares solutions, ignoring eigenvalues lost in rounding."""
    with _safe_threads(len(matrix)):
        values, vectors = linalg.eigh(matrix.T, overwrite_a=True, check_finite=False)
    shifted = values[:, None] + alphas
    is_resolved = np.abs(shifted) > 4 * np.sqrt(len(values)) * EPS * np.abs(values).max()
    inverse = np.divide(1, shifted, out=np.zeros_like(shifted), where=is_resolved)
    solved: FloatArray = vectors @ (inverse * (vectors.T @ targets))
    return solved


def _safe_threads(n_rows: int) -> AbstractContextManager[None]:
    # OpenBLAS's threaded symmetric updates are known to crash from about 16,000 rows.
    return serial_blas() if n_rows > 10_000 else nullcontext()
