"""The box-constrained dual on all rows, by block coordinate descent.

The working sets are drawn at random, with a fixed seed, from the rows that are not yet optimal. The
worst violators would be the classic choice, but they share a sign and a neighbourhood, so a step on
them is soon undone. Running residuals steer the search; only recomputed ones can end it.
"""

from functools import cached_property

import numpy as np

from sklearn_stability._utils import FloatArray, IntArray, progress_bar, spans, use_compiled
from sklearn_stability.kernels import EPS, Gram, Kernel
from sklearn_stability.solvers._box import Box
from sklearn_stability.solvers._resources import Resources
from sklearn_stability.solvers._solution import Solution
from sklearn_stability.solvers._subproblem import Subproblem, is_indefinite, make_convex

_SMALL_SET, _LARGE_SET = 384, 2560
#: Steps on pairs need no factorisation, so they afford larger sets, and all rows if those are few.
_SMALL_SET_BY_PAIRS, _WHOLE_SET = 640, 1280
_VECTORS = 24
_ALWAYS_CONVEX = ("rbf", "laplacian", "linear", "cosine")
#: Failed working sets in a row, or verifications without gain, after which rounding has won.
_PATIENCE = 3
_MAX_FAILURES = 12


def exact_svm(
    gram: Gram,
    y: FloatArray,
    box: Box,
    tol: float,
    max_iter: int | None,
    start: FloatArray | None,
    shrinking: bool,
    resources: Resources,
) -> Solution:
    """Solve the dual to a relative gap of `tol`. The gap returned is the dual's own, unscaled."""
    m = gram.n_rows
    resources.require_exact(m)
    resources.require(_VECTORS * m + 4 * min(m, 64) ** 2, f"An exact fit of {m:,} rows")
    largest_set = int(min(np.sqrt((resources.floats - _VECTORS * m) / 4), _LARGE_SET))
    # Where rounding in K·coef can rival the tolerance, large sets would only fail more slowly.
    if EPS * np.abs(gram.diagonal()).max() * (box.high - box.low).max() > 1e-6:
        largest_set = min(largest_set, _SMALL_SET)
    limit = 100 + m // 5 * max(_SMALL_SET // largest_set, 1) if max_iter is None else max_iter
    whole_set = min(largest_set, _WHOLE_SET)
    descent = _Descent(gram, y, box, largest_set)
    if start is not None:
        descent.coef = np.clip(start, box.low, box.high)
    best: tuple[float, FloatArray, FloatArray] | None = None
    setbacks = 0
    with progress_bar("Working sets", verbose=resources.verbose) as bar:
        while True:
            fitted = gram.dot(descent.coef) if descent.coef.any() else np.zeros(m)
            descent.residual = y - fitted
            gap, objective = descent.measure()
            converged = gap <= tol * objective
            setbacks += best is not None and not gap < best[0] / 2
            descent.rough &= not setbacks
            descent.by_pairs &= not setbacks
            if best is None or gap < best[0] or converged or descent.steps == max_iter:
                best = gap, descent.coef.copy(), fitted
            if converged or setbacks >= _PATIENCE or not descent.can_go_on(limit):
                break
            if descent.by_pairs and m <= whole_set and descent.solve_whole(gap, objective, tol):
                bar.update()
                continue
            # Aim a little lower, to leave room for the rounding in the running residuals.
            while gap > 0.8 * tol * objective and descent.can_go_on(limit):
                descent.sweep(tol * objective, limit, shrinking)
                gap, objective = descent.measure()
                bar.set_postfix(gap=f"{gap / (objective or 1):.1e}", refresh=False)
                bar.update(descent.steps - bar.n)
    gap, coef, fitted = best
    return Solution(
        coef, fitted, np.array([gap]), descent.steps, converged, "working_sets", descent.indefinite
    )


def _is_convex(kernel: Kernel) -> bool:
    if kernel.name in ("poly", "polynomial"):
        return kernel.coef0 >= 0 and kernel.degree % 1 == 0
    return kernel.name in _ALWAYS_CONVEX


class _Descent:
    """The running coefficients and residuals."""

    def __init__(self, gram: Gram, y: FloatArray, box: Box, largest_set: int) -> None:
        self.gram, self.y, self.box = gram, y, box
        self.largest_set = largest_set
        self.coef = np.zeros(len(y))
        self.residual = y.copy()
        self.steps = self.failures = self.failures_in_a_row = 0
        self.indefinite = False
        # float32 kernel values leave this much noise in the residuals, of targets of size one.
        noise = 1e-7 * np.sqrt(len(y)) * np.maximum(box.high, -box.low).max()
        self.by_pairs = use_compiled()
        is_worthwhile = self.by_pairs or len(y) > _SMALL_SET
        self.rough = bool(gram.kernel.name == "rbf" and is_worthwhile and noise < 1e-3)

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def measure(self) -> tuple[float, float]:
        """Return the duality gap and the primal objective."""
        norm = abs(float(self.coef @ (self.y - self.residual)))
        gap = float(self.box.gaps(self.coef, self.residual).sum())
        return gap, self.box.cost(self.residual) + norm / 2

    def can_go_on(self, limit: int) -> bool:
        is_stuck = self.failures_in_a_row >= _PATIENCE or self.failures >= _MAX_FAILURES
        return self.steps < limit and not is_stuck

    def solve_whole(self, gap: float, objective: float, tol: float) -> bool:
        """Work on all rows at once, and tell if that helped. If so, the residuals are outdated."""
        block = self._block(np.arange(len(self.y)), self.rough)
        problem = Subproblem(block, self.box, self.coef, self.residual)
        # The dual's value is below the final objective, so a gap relative to it is small enough.
        share = tol / 2
        enough = max(gap / 4, 0.9 * tol * objective)
        coef = problem.by_pairs(share * (objective - gap), enough, share)
        self.by_pairs = coef is not None
        if coef is not None:
            self.coef = coef
            self.steps += 1
        return self.by_pairs

    def sweep(self, allowed_gap: float, limit: int, shrinking: bool) -> None:
        """Work on the rows that are in play, then bring the others' residuals up to date."""
        m = len(self.y)
        violations = self.box.violations(self.coef, self.residual)
        in_play = 3 * int(np.count_nonzero(violations >= 0)) // 2 + _SMALL_SET
        in_play = in_play if shrinking and in_play < 0.8 * m else m
        order = np.argpartition(-violations, in_play - 1)
        active, resting = np.sort(order[:in_play]), np.sort(order[in_play:])
        box, before = self.box[active], self.coef.copy()
        gap = box.gaps(self.coef[active], self.residual[active]).sum()
        # Who is in play changes as the gap closes, so choose again before long.
        goal, visits = max(gap / 5, 0.7 * allowed_gap), 0
        while self.can_go_on(limit):
            rows = active[self._choose(box, self.coef[active], self.residual[active])]
            self._update(active, rows, self._step(rows, allowed_gap))
            visits += len(rows)
            gap = box.gaps(self.coef[active], self.residual[active]).sum()
            if gap <= goal or visits >= (2 if len(resting) else 0.25) * in_play:
                break
        self._update(resting, np.arange(m), self.coef - before)

    def _choose(self, box: Box, coef: FloatArray, residual: FloatArray) -> IntArray:
        """Return random violators, and if they are few, the rows that come nearest."""
        priority = box.violations(coef, residual)
        violating = priority >= 0
        n_violating, n_free = np.count_nonzero(violating), len(box.free(coef))
        priority[violating] = 1 + self.random.random(n_violating)
        # The free rows are strongly coupled. Once little else is left, move them all together.
        size = n_free * (1.1 if n_violating < 1.5 * n_free else 0.35)
        fewest = _SMALL_SET_BY_PAIRS if self.by_pairs else _SMALL_SET
        size = min(max(int(size), fewest), self.largest_set, len(coef))
        return np.sort(np.argpartition(-priority, size - 1)[:size])

    def _step(self, rows: IntArray, allowed_gap: float) -> FloatArray:
        """Improve the coefficients of a working set, and return their change."""
        self.steps += 1
        box, start, residual = self.box[rows], self.coef[rows], self.residual[rows]
        gap = float(box.gaps(start, residual).sum())
        is_whole = len(rows) == len(self.y)
        goal = 0.5 * min(allowed_gap, gap) if is_whole else gap / 5
        if self.by_pairs:
            problem = Subproblem(self._block(rows, self.rough), box, start, residual)
            if (coef := problem.by_pairs(goal, enough=gap / 2)) is not None:
                self.coef[rows], self.failures_in_a_row = coef, 0
                return coef - start
            self.by_pairs = False  # too badly conditioned for them
        rho = self._penalty()
        # A float32 factor is accurate enough while the shift stays well above its rounding.
        rough = self.rough and rho > 1e-3 * (1 + self.gram.kernel.offset)
        problem = Subproblem(self._block(rows, rough), box, start, residual)
        coef = problem.by_admm(rho, goal, enough=gap / 2)
        if coef is None:
            # At large C the gap magnifies any infeasibility, which a stiffer penalty removes.
            coef = problem.by_admm(30 * rho, goal, enough=gap / 2)
        failed = False
        if coef is None:
            if rough:
                problem = Subproblem(self._block(rows, False), box, start, residual)
            coef = problem.by_newton(goal)
            failed = problem.assess(coef)[0] > max(goal, gap / 2)
        self.failures += failed
        self.failures_in_a_row = self.failures_in_a_row + 1 if failed else 0
        self.coef[rows] = coef
        return coef - start

    def _penalty(self) -> float:
        """Return ADMM's ρ: a typical residual over a typical coefficient."""
        support = self.coef != 0
        if support.any():
            ratio = np.abs(self.residual[support]).sum() / np.abs(self.coef).sum()
        else:
            ratio = np.abs(self.residual).sum() / np.maximum(self.box.high, -self.box.low).sum()
        return max(1.5 * float(ratio), 1e-100)

    def _block(self, rows: IntArray, rough: bool) -> FloatArray:
        block = np.empty((len(rows), len(rows)), np.float32 if rough else np.float64)
        self.gram.columns(rows, rough=rough).block(rows, out=block)
        if not _is_convex(self.gram.kernel):
            # Steps on pairs descend whatever the curvature. The other methods need a convex block.
            self.indefinite |= is_indefinite(block) if self.by_pairs else make_convex(block)
        return block

    def _update(self, targets: IntArray, rows: IntArray, change: FloatArray) -> None:
        """Correct the residuals of `targets` for a change in the coefficients of `rows`."""
        moved = np.flatnonzero(change)
        for span in spans(len(moved), 2048):
            columns = self.gram.columns(rows[moved[span]], rough=self.rough)
            self.residual[targets] -= columns.dot(targets, change[moved[span]])
