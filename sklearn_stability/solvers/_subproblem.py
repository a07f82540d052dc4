"""The box-constrained dual on one working set, with every other coefficient held fixed."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.kernels import EPS
from sklearn_stability.solvers._box import Box
from sklearn_stability.solvers._newton import newton_iterates
from sklearn_stability.solvers._pairs import descend_by_pairs

#: This many steps on pairs, for each row, take about as long as ADMM does.
_PAIR_STEPS = 60
_RELAXATION = 1.7
_ADMM_STEPS = 200
_NEWTON_STEPS = 150
_CLEARLY_NEGATIVE = 1e-7


def is_indefinite(block: FloatArray) -> bool:
    """Tell whether `block` is clearly not positive semi-definite."""
    size = len(block) * np.abs(block).max()
    shifted = _shifted(block, _CLEARLY_NEGATIVE * size)
    return bool(size and lapack.dpotrf(shifted, lower=1, overwrite_a=1, clean=0)[1])


def make_convex(block: FloatArray) -> bool:
    """Lift the diagonal until `block` is positive semi-definite; tell if it clearly was not.

    The lifted problem lies above the true one and touches it at the start, so steps still descend.
    """
    size = len(block) * np.abs(block).max()
    if lapack.dpotrf(_shifted(block, 4 * EPS * size), lower=1, overwrite_a=1)[1] == 0:
        return False
    lowest = linalg.eigvalsh(block, subset_by_index=(0, 0))[0]
    block.flat[:: len(block) + 1] -= min(lowest, 0)
    return bool(lowest < -_CLEARLY_NEGATIVE * size)


@dataclass(frozen=True)
class Subproblem:
    """A block of the kernel matrix, with its rows' current coefficients and residuals."""

    block: FloatArray
    box: Box
    start: FloatArray
    residual: FloatArray

    def assess(self, coef: FloatArray) -> tuple[float, bool]:
        """Return the duality gap at `coef`, and whether the objective has fallen."""
        change = coef - self.start
        moved = self.block @ change.astype(self.block.dtype)
        penalty = self.box.epsilon * (np.abs(coef) - np.abs(self.start))
        gain = (change * (self.residual - moved / 2) - penalty).sum()
        return float(self.box.gaps(coef, self.residual - moved).sum()), bool(gain > 0)

    def by_pairs(self, goal: float, enough: float, share: float = 0.0) -> FloatArray | None:
        """Aim for a gap of `goal` plus `share` of the gain. Return None if it is over `enough`."""
        box, coef, residual = self.box, self.start.copy(), self.residual.astype(self.block.dtype)
        most_steps = _PAIR_STEPS * len(coef)
        descend_by_pairs(
            self.block, box.low, box.high, box.epsilon, coef, residual, goal, share, most_steps
        )
        gap, descends = self.assess(coef)
        return coef if descends and gap <= enough else None

    def by_admm(self, rho: float, goal: float, enough: float) -> FloatArray | None:
        """Aim for a gap of `goal` with one factorisation. Return None if it is over `enough`."""
        (potrf,) = linalg.get_lapack_funcs(("potrf",), (self.block,))
        (trsv,) = linalg.get_blas_funcs(("trsv",), (self.block,))
        factor, failed = potrf(_shifted(self.block, rho), lower=1, overwrite_a=1, clean=0)
        if failed:
            return None
        coef = self.start
        multiplier = np.clip(self.residual, *self.box.optimal_residuals(coef))
        for step in range(1, _ADMM_STEPS + 1):
            pull = self.residual - multiplier + rho * (coef - self.start)
            smooth = self.start + trsv(factor, trsv(factor, pull, lower=1), lower=1, trans=1)
            smooth = coef + _RELAXATION * (smooth - coef)
            coef = self.box.step(smooth, multiplier, 1 / rho)
            multiplier += rho * (smooth - coef)
            if step % 5 == 0 and step >= 15:
                gap, descends = self.assess(coef)
                if descends and gap <= (goal if step < _ADMM_STEPS // 2 else enough):
                    return coef
        return None

    def by_newton(self, goal: float) -> FloatArray:
        """Aim for a gap of `goal`, whatever the conditioning, and return the best point found."""
        space = _KernelSpace(self.block, self.start)
        rounding = 16 * EPS * max(float(self.block.trace()), 1e-200)
        iterates = newton_iterates(space, self.box, self.residual, self.start, 1 / rounding)
        best, best_gap = self.start, np.inf
        for coef, _, _ in islice(iterates, _NEWTON_STEPS):
            gap, descends = self.assess(coef)
            if gap <= goal:
                return coef
            if descends and gap < best_gap:
                best, best_gap = coef, gap
        return best


class _KernelSpace:
    """h as a combination of the working set's rows."""

    def __init__(self, block: FloatArray, coef: FloatArray) -> None:
        self.block = block
        self.coef = coef

    def aim(self, dual: FloatArray) -> float:
        self.error = dual - self.coef
        self.error_values = self.block @ self.error
        return float(self.error @ self.error_values)

    def direction(self, free: IntArray, sigma: float) -> tuple[FloatArray, float, float]:
        self.step = self.error.copy()
        if len(free):
            system = _shifted(self.block[free].take(free, axis=1), 1 / sigma)
            _, solved, failed = lapack.dposv(system, self.error_values[free], overwrite_a=1)
            if not failed:
                self.step[free] -= solved
        values = self.block @ self.step
        return values, float(self.error @ values), float(self.step @ values)

    def advance(self, length: float) -> None:
        self.coef = self.coef + length * self.step


def _shifted(block: FloatArray, shift: float) -> FloatArray:
    """Return block + shift·I in Fortran order, for a symmetric block."""
    shifted = block.copy()
    shifted.flat[:: len(block) + 1] += shift
    return shifted.T
