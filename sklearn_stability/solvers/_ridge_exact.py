"""Exact ridge regression, by the cheapest route that fits in memory.

With S = diag(√w), the coefficients are S·z where (S·K·S + alpha·I)·z = S·y. Each pair of a penalty
and an output is one column of that system. A route takes the columns that those before it left.
"""

import numpy as np

from sklearn_stability._utils import (
    FloatArray,
    IntArray,
    progress_bar,
    serial_blas,
    spans,
    use_compiled,
)
from sklearn_stability.kernels import Gram
from sklearn_stability.solvers._conjugate import (
    ROUGH_TOLERANCE,
    TOLERANCE,
    Preconditioner,
    conjugate_gradients,
    dwarfs_float32,
    expected_steps,
)
from sklearn_stability.solvers._dense import solve_by_least_squares, solve_by_tridiagonal
from sklearn_stability.solvers._repeats import Repeats
from sklearn_stability.solvers._resources import Resources
from sklearn_stability.solvers._solution import Solution
from sklearn_stability.solvers._triangle import Triangle, triangle_floats

_ROUTES = ("conjugate_gradients", "streamed", "cholesky", "tridiagonal", "least_squares")
_VECTORS = 14
#: A tridiagonal reduction costs about as much as this many Cholesky factorisations.
_MANY_PENALTIES = 8
#: Kernel entries that a streamed fit may evaluate in all: a quarter of an hour, or so.
_STREAMED_WORK = 4e11
#: Of alpha over the trace. Below it, rounding decides how repeated rows share their coefficient.
_LEAST_MERGED_PENALTY = 1e-12
_TINY = np.finfo(np.float64).tiny


def exact_ridge(
    gram: Gram,
    y: FloatArray,
    penalties: FloatArray,
    weights: FloatArray,
    resources: Resources,
    rough: bool = False,
) -> list[Solution]:
    """Return a solution for each row of `penalties`, which has a column for each output.

    If `rough`, an iteration stops early, and the fitted values and gaps are not to be relied on.
    """
    m = gram.n_rows
    resources.require(m * (_VECTORS * penalties.size + min(m, 32)), f"An exact fit of {m:,} rows")
    # Squares of tiny targets or weights would underflow, and pass for convergence.
    units, weight_unit = _unit(np.abs(y).max(axis=0)), _unit(weights.max())
    weights, penalties = weights / weight_unit, penalties / weight_unit
    system = _System(gram, y / units, penalties, weights, resources, rough)
    repeats = Repeats.of(gram)
    if repeats and penalties.min() > _LEAST_MERGED_PENALTY * (weights @ np.abs(gram.diagonal())):
        system.solve_merged(repeats)
    else:
        system.solve()
    gaps = np.square(system.residual(np.arange(penalties.size))).sum(axis=0) / weights.sum()
    return [
        Solution(
            coef=system.coef[:, span] * units,
            fitted=system.fitted[:, span] * units,
            duality_gap=np.maximum(gaps[span] * units * units, _TINY * (gaps[span] > 0)),
            n_iter=max(int(system.steps[span].max()), 1),
            converged=bool(system.converged[span].all()),
            route=max(system.routes[span], key=_ROUTES.index),
            singular=bool(system.singular[span].any()),
        )
        for span in spans(penalties.size, y.shape[1])
    ]


def _unit(sizes: FloatArray | float) -> FloatArray:
    """Return a power of two near each size that is tiny, and 1 for any other."""
    return np.where(sizes < 1e-30, np.ldexp(1.0, np.frexp(sizes)[1]), 1.0)


class _System:
    """The columns, and what is known of their solutions."""

    def __init__(
        self,
        gram: Gram,
        y: FloatArray,
        penalties: FloatArray,
        weights: FloatArray,
        resources: Resources,
        rough: bool,
    ) -> None:
        self.rough = rough
        self.gram, self.resources, self.weights = gram, resources, weights[:, None]
        self.scale = np.sqrt(weights)[:, None]
        self.y = np.tile(y, len(penalties))
        self.alphas = penalties.ravel()
        self.room = resources.floats - _VECTORS * self.y.size
        self.coef, self.fitted = np.zeros(self.y.shape), np.zeros(self.y.shape)
        self.steps = np.zeros(penalties.size, np.int64)
        self.converged = np.ones(penalties.size, bool)
        self.singular = np.zeros(penalties.size, bool)
        self.routes = np.full(penalties.size, "", object)

    def residual(self, columns: IntArray) -> FloatArray:
        """Return S·y − (S·K·S + alpha·I)·z. Its squared norm is Σw times the duality gap."""
        errors = self.scale * (self.y[:, columns] - self.fitted[:, columns])
        return errors - self.alphas[columns] * self.coef[:, columns] / self.scale

    def solve_merged(self, repeats: Repeats) -> None:
        """Fill in every column from a fit to each group's mean target, at its total weight."""
        totals, groups = repeats.sums(self.weights), repeats.groups
        means = repeats.sums(self.weights * self.y) / totals
        merged = _System(
            repeats.distinct, means, self.alphas[None], totals[:, 0], self.resources, self.rough
        )
        merged.room = self.room
        merged.solve()
        # The second term sums to zero in a group. With it, each row meets its own equation.
        self.coef = self.weights * (
            (merged.coef / totals)[groups] + (self.y - means[groups]) / self.alphas
        )
        self.fitted = repeats.dot(self.coef)
        self.steps, self.routes = merged.steps, merged.routes
        self.converged, self.singular = merged.converged, merged.singular

    def solve(self) -> None:
        """Fill in every column."""
        m, everything = self.gram.n_rows, np.arange(len(self.alphas))
        if triangle_floats(m) > self.room:
            self._stream(everything)
            return
        rank = self._rank(self.room - triangle_floats(m))
        easy, limit = self._worth_iterating(rank)
        left, in_float32 = np.setdiff1d(everything, easy), self._may_round(easy)
        triangle = Triangle(self.gram, self.scale[:, 0], self.room, in_float32)
        if len(easy):
            left = np.union1d(left, self._iterate(triangle, easy, rank, limit))
        if in_float32:
            if not len(left):
                return
            del triangle
            triangle = Triangle(self.gram, self.scale[:, 0], self.room)
        direct = left
        if self._count_penalties(left) > _MANY_PENALTIES and 2 < m <= np.sqrt(self.room / 2):
            del triangle
            z, failed = solve_by_tridiagonal(self._square(), self._targets(left), self.alphas[left])
            self._record(left, z, "tridiagonal")
            left = left[failed]
        else:
            left = self._factorise(triangle, left)
            del triangle
        if len(left):
            job = (
                f"The kernel matrix is singular or indefinite at alpha={self.alphas[left].max():g}"
            )
            self.resources.require(2 * m * m, f"{job}, so an exact fit of {m:,} rows")
            z = solve_by_least_squares(self._square(), self._targets(left), self.alphas[left])
            self._record(left, z, "least_squares")
            self.singular[left] = True
        if len(direct):
            self.fitted[:, direct] = self.gram.dot(self.coef[:, direct])

    def _may_round(self, columns: IntArray) -> bool:
        """Tell whether to iterate in float32. Only the compiled product reads it quickly."""
        if not (self.rough and 0 < len(columns) <= 2 and self.gram.built_in and use_compiled()):
            return False
        diagonal = self.gram.diagonal()
        return all(
            dwarfs_float32(values, self.alphas[columns])
            for values in (diagonal, diagonal * self.weights[:, 0])
        )

    def _worth_iterating(self, rank: int) -> tuple[IntArray, int]:
        """Return the columns that should iterate faster than they factorise, and a step limit."""
        m, columns = self.gram.n_rows, np.flatnonzero(self.alphas)
        # Costs are counted in steps: a factorisation takes m/80, and the preconditioner about 18.
        n_penalties = self._count_penalties(columns)
        affordable = min(n_penalties, 3) * m // 80 - 18
        if affordable < 10 or rank < 32:
            return columns[:0], 0
        with serial_blas():
            steps = expected_steps(self.gram, self.scale[:, 0], self.alphas[columns], rank)
        hard = columns[steps > affordable]
        if self._count_penalties(hard) > _MANY_PENALTIES and 2 * m * m <= self.room:
            return columns[:0], 0
        return np.setdiff1d(columns, hard), 2 * affordable

    def _stream(self, columns: IntArray) -> None:
        """Iterate on a triangle that is partly recomputed. No other route fits in memory."""
        m = self.gram.n_rows
        # Storing a sliver of the triangle saves next to nothing; a higher rank saves whole steps.
        stores = m * m < 16 * self.room
        rank = max(self._rank(self.room / 2 if stores else self.room), 1)
        if not self._needs_few_passes(rank):
            self.resources.require_exact(m)
        if self.alphas.min() == 0:
            self.resources.require(
                triangle_floats(m) + _VECTORS * self.y.size, "An exact fit at alpha=0"
            )
        floats = self.room - _preconditioner_floats(m, rank) if stores else 0
        triangle = Triangle(self.gram, self.scale[:, 0], floats)
        unsolved = self._iterate(triangle, columns, rank, int(min(2 * _STREAMED_WORK / m**2, 2000)))
        if self.singular.any():
            job = f"The kernel matrix is indefinite, so an exact fit of {m:,} rows"
            self.resources.require(2 * m * m + _VECTORS * self.y.size, job)
        self.converged[unsolved] = False

    def _needs_few_passes(self, rank: int) -> bool:
        """Tell whether a sample of the rows predicts that streaming ends within its work limit."""
        gram = self.gram
        # The time that a user's kernel takes is unknown.
        if not gram.built_in or self.alphas.min() == 0 or rank < 32:
            return False
        with serial_blas():
            passes = expected_steps(gram, self.scale[:, 0], self.alphas, rank).max() + 1
        cost = 1 + (gram.n_features + len(self.alphas)) / 100
        return bool(passes * cost * gram.n_rows**2 / 2 <= _STREAMED_WORK)

    def _iterate(self, triangle: Triangle, columns: IntArray, rank: int, limit: int) -> IntArray:
        """Try conjugate gradients, and return the columns that miss the tolerance."""
        targets, tolerance = self._targets(columns), ROUGH_TOLERANCE if self.rough else TOLERANCE
        with serial_blas():
            z, steps, indefinite = conjugate_gradients(
                triangle,
                Preconditioner(
                    self.gram, self.scale[:, 0], rank, self.alphas[columns], rough=triangle.is_whole
                ),
                targets,
                self.alphas[columns],
                limit,
                give_up_early=triangle.is_whole,
                verbose=self.resources.verbose,
                tolerance=tolerance,
            )
        self._record(columns, z, "conjugate_gradients" if triangle.is_whole else "streamed")
        self.steps[columns] = steps
        self.singular[columns[indefinite]] = True
        # Only a user's matrix can differ from the mirror image of its triangle.
        dot = triangle.kernel_dot if self.gram.built_in else self.gram.dot
        self.fitted[:, columns] = dot(self.coef[:, columns])
        errors = np.linalg.norm(self.residual(columns), axis=0)
        return np.extract(~(errors <= tolerance * np.linalg.norm(targets, axis=0)), columns)

    def _factorise(self, triangle: Triangle, columns: IntArray) -> IntArray:
        """Factorise once per penalty, and return the columns for which that fails."""
        alphas = self.alphas[columns]
        total = self._count_penalties(columns)
        with progress_bar(
            "Cholesky", total=total, verbose=self.resources.verbose and total > 0
        ) as bar:
            for alpha in np.unique(alphas)[::-1]:
                group = columns[alphas == alpha]
                z = triangle.solve(alpha, self._targets(group))
                if z is None:
                    return np.extract(alphas <= alpha, columns)
                self._record(group, z, "cholesky")
                bar.update()
        return columns[:0]

    def _rank(self, floats: float) -> int:
        m = self.gram.n_rows
        rank = min(max(m // 20, 512 if self.alphas.size <= 2 else 640), 1536, m)
        while rank and _preconditioner_floats(m, rank) > floats:
            rank = rank * 3 // 4
        return rank

    def _count_penalties(self, columns: IntArray) -> int:
        return len(np.unique(self.alphas[columns]))

    def _targets(self, columns: IntArray) -> FloatArray:
        return self.scale * self.y[:, columns]

    def _square(self) -> FloatArray:
        matrix = self.gram.block(slice(None), slice(None))
        matrix *= self.scale
        matrix *= self.scale.T
        return matrix

    def _record(self, columns: IntArray, z: FloatArray, route: str) -> None:
        self.coef[:, columns] = self.scale * z
        self.steps[columns], self.routes[columns], self.singular[columns] = 1, route, False


def _preconditioner_floats(n_rows: int, rank: int) -> int:
    return n_rows * (rank + 2 * min(rank, 128)) + 5 * rank**2
