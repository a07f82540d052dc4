"""The evidence of a kernel ridge or support vector regressor."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray
from sklearn_stability.bounds import StabilityConstants, stability_constants
from sklearn_stability.certificate import Assumption
from sklearn_stability.certification._evidence._base import Measured
from sklearn_stability.certification._evidence._kernel import KernelEvidence
from sklearn_stability.losses import AbsoluteError, Loss, SquaredError
from sklearn_stability.solvers import HeldOut, leave_out_ridge, leave_out_svr
from sklearn_stability.target import TargetRange


@stored
@dataclass(frozen=True, eq=False)
class RegressorEvidence(KernelEvidence):
    """The model is ``centre + free_intercept + h(x)``, clipped to a declared range."""

    #: "svr" or "ridge".
    model: str
    #: The targets, with a column for each output.
    y: FloatArray
    target: TargetRange
    centre: float
    #: None unless the intercept was left out of the penalty.
    free_intercept: float | None
    #: The ε of the ε-insensitive loss.
    epsilon: float

    @property
    def default_loss(self) -> Loss:
        return SquaredError() if self.model == "ridge" else AbsoluteError()

    @property
    def shift(self) -> float:
        """What is added to h to get a prediction."""
        return self.centre + (self.free_intercept or 0.0)

    def cap(self, loss: Loss) -> float:
        return self.target.cap(loss)

    @property
    def premises(self) -> tuple[Assumption, ...]:
        return (self.target.assumption,)

    def measured(self) -> Measured:
        predictions = self.target.clip(self.fit.outputs + self.shift)
        rows, ends = np.arange(self.n_rows), np.array([self.n_rows])
        return Measured(rows, ends, predictions, self.y, self.target.width)

    def losses(self, loss: Loss, output: int) -> FloatArray:
        return self.target.losses(loss, self.shift + self.fit.outputs[:, output], self.y[:, output])

    def constants(self, loss: Loss, output: int, n_rows: int) -> StabilityConstants:
        if not self.fit.is_stable:
            return StabilityConstants(math.inf, loss.cap(self.target.width))
        return stability_constants(
            self.model,
            loss,
            kappa=self.fit.limits.kappa,
            lam=float(self.fit.lam[output]),
            n_rows=n_rows,
            width=self.target.width,
            reach=self.target.reach(self.centre),
        )

    def mean_loss(self, loss: Loss, output: int, values: FloatArray | None = None) -> float:
        values = self.fit.outputs[:, output] if values is None else values
        losses = self.target.losses(loss, self.shift + values, self.y[:, output])
        return float(losses.mean())

    def slope(self, loss: Loss) -> float:
        return loss.slope(self.target.width)

    def true_gap(self, duality_gap: float, output_error: float) -> float:
        if self.model == "svr":
            return duality_gap + 2 * output_error
        # Ridge's gap is the mean square of the linear system's residual.
        root = math.sqrt(duality_gap) + output_error
        return root * root

    def refit(self, output: int, gap: int) -> HeldOut:
        fit, y = self.fit, self.y[:, output] - self.centre
        alpha = float(fit.lam[output]) * self.n_rows
        if self.model == "ridge":
            return leave_out_ridge(fit.gram, y, alpha, gap, self.resources)
        coef = fit.coef[:, output]
        return leave_out_svr(fit.gram, y, 1 / (2 * alpha), self.epsilon, coef, gap, self.resources)

    def inputs(self, loss: Loss) -> dict[str, Any]:
        inputs = {"model": self.model, "centre": self.centre}
        return inputs | range_inputs(self.target, loss)


def range_inputs(target: TargetRange, loss: Loss) -> dict[str, Any]:
    """Return the range and the loss's own parameters, for a certificate's record."""
    return {"y_range": (target.low, target.high), **vars(loss)}
