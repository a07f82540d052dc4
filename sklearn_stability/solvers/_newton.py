"""An augmented Lagrangian method for the box-constrained dual, with semi-smooth Newton steps.

It takes proximal steps of growing size σ on the dual. Each is found by minimising a smoothed primal
over h, whose Hessian is I + σ·ΦᵀΦ on the free rows alone, so bad conditioning does not slow it.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.solvers._box import Box

_GROWTH = 4.0


class Space(Protocol):
    """A way to represent the primal function h."""

    def aim(self, dual: FloatArray) -> float:
        """Remember e = Σ dual_t·K(x_t, ·) − h, the negative gradient, and return ‖e‖²."""

    def direction(self, free: IntArray, sigma: float) -> tuple[FloatArray, float, float]:
        """Find the Newton direction d, and return its values at the rows, ⟨e, d⟩ and ‖d‖²."""

    def advance(self, length: float) -> None:
        """Add length·d to h."""


def newton_iterates(
    space: Space, box: Box, residual: FloatArray, centre: FloatArray, max_sigma: float
) -> Iterator[tuple[FloatArray, FloatArray, float]]:
    """Yield a feasible dual point, h's residuals and ‖e‖², before each Newton step, without end."""
    typical_residual = float(np.abs(residual).mean()) or 1.0
    sigma = min(float((box.high - box.low).mean()) / typical_residual, max_sigma)
    dual = box.step(centre, residual, sigma)
    descent = 1.0
    while True:
        distance = space.aim(dual)
        yield dual, residual, distance
        if descent <= 0 or 2 * sigma * distance <= np.square(dual - centre).sum():
            centre, sigma = dual, min(_GROWTH * sigma, max_sigma)
            dual = box.step(centre, residual, sigma)
            space.aim(dual)
        values, descent, curvature = space.direction(box.free(dual), sigma)
        if descent <= 0:
            continue
        # The slope along d rises with the length. Take the whole step or close in on its root.
        short, long = (0.0, -descent), None
        length = 1.0
        for attempts_left in range(40, -1, -1):
            moved = box.step(centre, residual - length * values, sigma)
            slope = length * curvature - descent + float((dual - moved) @ values)
            if slope > 0:
                long = (length, slope)
            else:
                short = (length, slope)
            if long is None or -0.1 * descent <= slope <= 0.01 * descent or not attempts_left:
                break
            share = min(max(short[1] / (short[1] - long[1]), 0.1), 0.9)
            length = short[0] + share * (long[0] - short[0])
        space.advance(length)
        dual, residual = moved, residual - length * values
