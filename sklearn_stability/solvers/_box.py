"""The dual that SVR and the hinge loss share.

Minimise ½·βᵀKβ − yᵀβ + ε·‖β‖₁ over low ≤ β ≤ high. Its primal is ½‖h‖² plus, for each residual r,
high·max(r − ε, 0) + |low|·max(−r − ε, 0).
"""

from dataclasses import dataclass

import numpy as np

from sklearn_stability._utils import FloatArray, IntArray


@dataclass(frozen=True)
class Box:
    """The separable part of the dual."""

    low: FloatArray
    high: FloatArray
    epsilon: float

    def __getitem__(self, rows: IntArray) -> "Box":
        return Box(self.low[rows], self.high[rows], self.epsilon)

    def cost(self, residual: FloatArray) -> float:
        """Return the primal's loss term."""
        above = np.maximum(residual - self.epsilon, 0)
        below = np.maximum(-residual - self.epsilon, 0)
        return float(self.high @ above - self.low @ below)

    def gaps(self, coef: FloatArray, residual: FloatArray) -> FloatArray:
        """Return each row's share of the duality gap, as a sum of non-negative products."""
        up, down = np.maximum(coef, 0), np.maximum(-coef, 0)
        above, below = residual - self.epsilon, -residual - self.epsilon
        gaps: FloatArray = np.maximum((self.high - up) * above, -up * above)
        gaps += np.maximum((-self.low - down) * below, -down * below)
        return gaps

    def step(self, coef: FloatArray, residual: FloatArray, size: float | FloatArray) -> FloatArray:
        """Return the proximal gradient step of the given size from `coef`."""
        moved = coef + size * residual
        threshold = size * self.epsilon
        moved -= np.minimum(np.maximum(moved, -threshold), threshold)
        return np.minimum(np.maximum(moved, self.low, out=moved), self.high, out=moved)

    def free(self, coef: FloatArray) -> IntArray:
        """Return the rows that are at neither a bound nor the kink at zero."""
        return np.flatnonzero((coef != 0) & (coef > self.low) & (coef < self.high))

    def optimal_residuals(self, coef: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the ends of the interval of residuals for which each coefficient is optimal."""
        lowest = np.where(coef > 0, self.epsilon, -self.epsilon)
        highest = np.where(coef < 0, -self.epsilon, self.epsilon)
        lowest[coef <= self.low] = -np.inf
        highest[coef >= self.high] = np.inf
        return lowest, highest

    def violations(self, coef: FloatArray, residual: FloatArray) -> FloatArray:
        """Return how far each residual is outside that interval; negative inside it."""
        lowest, highest = self.optimal_residuals(coef)
        return np.maximum(lowest - residual, residual - highest)
