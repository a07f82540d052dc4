"""Conjugate gradients for many shifts of one kernel matrix, with a shared preconditioner."""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from sklearn_stability._utils import (
    FloatArray,
    IntArray,
    map_threads,
    progress_bar,
    spans,
    spread_rows,
)
from sklearn_stability.kernels import Gram
from sklearn_stability.solvers._triangle import Triangle, times

#: Of the residual, relative to the targets.
TOLERANCE, ROUGH_TOLERANCE = 1e-9, 1e-4
_PIVOTS_PER_ROUND = 128
_TRIAL_STEPS = 8
#: A float32 factor resolves the diagonal down to this share of its largest entry.
_ROUGH_FLOOR = 3e-6


def dwarfs_float32(diagonal: FloatArray, alphas: FloatArray) -> bool:
    """Tell whether the penalties are far above the float32 rounding of a matrix."""
    largest = diagonal.max()
    return bool(
        1e-9 < largest < 1e9 and _ROUGH_FLOOR * largest * len(diagonal) < alphas.min() < 1e18
    )


class Preconditioner:
    """F·Fᵀ + shift·I, where F is a partial pivoted Cholesky factor of S·K·S.

    If `rough`, F is in float32 where the penalties dwarf its rounding. That halves its cost, and
    may add a step or two. It only steers the solver, so the solution is as accurate either way.
    """

    def __init__(
        self, gram: Gram, scale: FloatArray, rank: int, alphas: FloatArray, *, rough: bool
    ) -> None:
        m = gram.n_rows
        self._chunks = spans(m, -(-m // (2 * -(-m // 8192))))
        self._left_over = np.maximum(gram.diagonal(), 0) * scale**2
        largest = self._left_over.max()
        rough = rough and dwarfs_float32(self._left_over, alphas)
        self._factor = np.empty((m, rank), np.float32 if rough else np.float64)
        floor = (_ROUGH_FLOOR if rough else 1e-12) * largest
        done = 0
        while done < rank and self._left_over.max() > 2 * floor:
            added = self._extend(gram, scale, done, min(_PIVOTS_PER_ROUND, rank - done), floor)
            if not added:
                break
            done += added
            # Rounds grow dear, and with so little left over, two or three steps are enough.
            if done >= 512 and self._left_over.sum() < 1e-3 * alphas.min():
                break
        factor = self._factor = self._factor[:, :done]
        inner = np.zeros((done, done))
        for part in map_threads(lambda rows: factor[rows].T @ factor[rows], self._chunks):
            inner += part
        # What F misses acts like an extra penalty. The floor keeps Woodbury's formula accurate.
        self._shift = max(self._left_over.mean(), 1e-11 * np.linalg.norm(inner))
        self._solve = _shifted_solver(inner, alphas + self._shift)

    def __call__(self, residual: FloatArray, alphas: FloatArray) -> FloatArray:
        """Return a multiple of the inverse times each column, for that column's alpha."""
        factor, rounded = self._factor, residual.astype(self._factor.dtype, copy=False)
        sums = map_threads(lambda rows: times(factor[rows].T, rounded[rows]), self._chunks)
        inner = self._solve(sum(sums, np.zeros(len(alphas))), alphas + self._shift)
        inner = inner.astype(factor.dtype, copy=False)
        parts = map_threads(lambda rows: residual[rows] - times(factor[rows], inner), self._chunks)
        return np.concatenate(list(parts))

    def _extend(self, gram: Gram, scale: FloatArray, done: int, count: int, floor: float) -> int:
        """Add up to `count` columns, with pivots sampled by the diagonal that is left over."""
        totals = np.cumsum(self._left_over)
        pivots = np.unique(np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1]))
        known, dtype = self._factor[pivots, :done].astype(np.float64), self._factor.dtype
        corner = scale[pivots, None] * gram.block(pivots, pivots) * scale[pivots] - known @ known.T
        lower, order, added, _ = lapack.dpstrf(corner, tol=floor, lower=1)
        if not added:
            return 0
        order = order[:added] - 1
        pivots, known = pivots[order], known[order].astype(dtype)
        whitener = linalg.solve_triangular(lower[:added, :added], np.eye(added), lower=True).T
        whitener, columns = whitener.astype(dtype), gram.columns(pivots)
        is_weighted = (scale != 1).any()

        def extend(rows: slice) -> None:
            block = columns.block(rows)
            if is_weighted:
                block *= scale[pivots]
                block *= scale[rows, None]
            block = block.astype(dtype, copy=False)
            block -= self._factor[rows, :done] @ known.T
            self._factor[rows, done : done + added] = block = block @ whitener
            explained = np.einsum("ij,ij->i", block, block)
            self._left_over[rows] = np.maximum(self._left_over[rows] - explained, 0)

        list(map_threads(extend, self._chunks, threaded=gram.threaded))
        return int(added)


def _shifted_solver(
    inner: FloatArray, shifts: FloatArray
) -> Callable[[FloatArray, FloatArray], FloatArray]:
    """Return a function that solves (inner + shift·I)·x = b, for columns b and their shifts."""
    if len(inner) and np.ptp(shifts) == 0:
        lower, failed = lapack.dpotrf(inner + shifts[0] * np.eye(len(inner)), lower=1)
        if not failed:
            return lambda b, _: lapack.dpotrs(lower, b, lower=1)[0]
    values, axes = np.linalg.eigh(inner)
    return lambda b, own: axes @ (axes.T @ b / (values[:, None] + own))


def expected_steps(gram: Gram, scale: FloatArray, alphas: FloatArray, rank: int) -> FloatArray:
    """Guess, from a small sample of rows, how many steps each positive alpha will take."""
    sample = spread_rows(gram.n_rows, min(rank, 512))
    # Shuffled, so that the last rows are as near to the earlier ones as any row is to the pivots.
    sample = np.random.default_rng(0).permutation(sample)
    block = gram.block(sample, sample)
    block.flat[:: len(sample) + 1] += 1e-11 * block.diagonal().max()
    factor, failed = lapack.dpotrf(block.T, lower=1, overwrite_a=1, clean=0)
    if failed:
        return np.full(len(alphas), np.inf)
    left_over = np.square(factor.diagonal()[len(sample) // 2 :]).mean() * (scale @ scale)
    # That trace is spread over about as many directions as the preconditioner has.
    steps: FloatArray = 3 + 8 * np.sqrt(left_over / rank / alphas)
    return steps


def conjugate_gradients(
    matrix: Triangle,
    precondition: Preconditioner,
    targets: FloatArray,
    alphas: FloatArray,
    max_steps: int,
    *,
    give_up_early: bool,
    verbose: bool,
    tolerance: float = TOLERANCE,
) -> tuple[FloatArray, IntArray, IntArray]:
    """Solve (matrix + alpha·I)·z = target for each column.

    Return z, the steps that each column took, and the columns that met negative curvature. With
    `give_up_early`, a column stops once its rate shows that `max_steps` will not do.
    """
    sizes = np.linalg.norm(targets, axis=0)
    solved = np.zeros(targets.shape)
    steps, indefinite = np.zeros(len(alphas), np.int64), np.zeros(len(alphas), bool)
    live = np.flatnonzero(sizes)
    residual = targets[:, live] / sizes[live]
    direction, previous = np.zeros(residual.shape), np.ones(len(live))
    history = np.ones((max_steps + 1, len(alphas)))
    with progress_bar("Conjugate gradients", verbose=verbose) as bar:
        for step in range(1, max_steps + 1):
            if not len(live):
                break
            smoothed = precondition(residual, alphas[live])
            current = np.einsum("ij,ij->j", residual, smoothed)
            direction = smoothed + current / previous * direction
            image = matrix.dot(direction) + alphas[live] * direction
            curvature = np.einsum("ij,ij->j", direction, image)
            length = np.divide(current, curvature, out=np.zeros(len(live)), where=curvature > 0)
            solved[:, live] += length * direction
            residual -= length * image
            errors = history[step, live] = np.linalg.norm(residual, axis=0)
            steps[live], indefinite[live] = step, curvature <= 0
            # Half the tolerance leaves room for the drift of the running residual.
            goes_on = (errors > tolerance / 2) & (length > 0)
            if give_up_early and step >= _TRIAL_STEPS:
                rate = np.minimum(errors / history[step // 2, live], 1) ** (2 / step)
                goes_on &= errors * rate ** (max_steps - step) <= tolerance
            live, previous = live[goes_on], current[goes_on]
            residual, direction = residual[:, goes_on], direction[:, goes_on]
            bar.set_postfix(residual=f"{errors.max():.1e}", refresh=False)
            bar.update()
    return solved * sizes, steps, np.flatnonzero(indefinite)
