"""The evidence of a kernel ridge or support vector regressor."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sklearn_stability._typing import FloatArray
from sklearn_stability.bounds import (
    Bound,
    Posterior,
    StabilityConstants,
    gaussian_posteriors,
    pac_bayes_bound,
    stability_constants,
)
from sklearn_stability.certificate import Assumption
from sklearn_stability.certification._evidence import Question
from sklearn_stability.certification._stable import StableEvidence
from sklearn_stability.kernels import Gram
from sklearn_stability.kernels._axes import PrincipalAxes
from sklearn_stability.losses import AbsoluteError, Loss, SquaredError
from sklearn_stability.solvers._leave_out import HeldOut, leave_out_ridge, leave_out_svr
from sklearn_stability.target import TargetRange


@dataclass(frozen=True, eq=False)
class RegressorEvidence(StableEvidence):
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

    methods = ("stability", "pac_bayes", "leave_block_out")

    @property
    def default_loss(self) -> Loss:
        return SquaredError() if self.model == "ridge" else AbsoluteError()

    @property
    def shift(self) -> float:
        """What is added to h to get a prediction."""
        return self.centre + (self.free_intercept or 0.0)

    def cap(self, loss: Loss) -> float:
        return self.target.cap(loss)

    def assumptions(self, method: str) -> tuple[Assumption, ...]:
        return (self.target.assumption, *self.fit.assumptions(method))

    def bound(self, question: Question) -> Bound:
        self.fit.check_kernel()
        if question.method != "pac_bayes":
            return self._stability_bound(question)
        loss, output = question.loss, question.output
        if (loss, output) not in self._posteriors:
            self._posteriors[loss, output] = self._find_posteriors(loss, output)
        norm, rank, posteriors = self._posteriors[loss, output]
        bound = pac_bayes_bound(
            self.mean_loss(loss, output),
            posteriors,
            self.cap(loss),
            round(self.n_rows * question.growth),
            **question.options,
        )
        return bound.with_parameters(
            squared_norm=norm, rank=rank, lam=self.fit.lam[output], **self._inputs(loss)
        )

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

    @cached_property
    def _posteriors(self) -> dict[tuple[Loss, int], tuple[float, int, tuple[Posterior, ...]]]:
        return {}

    def _find_posteriors(self, loss: Loss, output: int) -> tuple[float, int, tuple[Posterior, ...]]:
        fit = self.fit
        norm, kernel = fit.squared_norm(output), fit.kernel
        if self.free_intercept is not None:
            norm += self.free_intercept * self.free_intercept
            kernel = replace(kernel, offset=1.0)
        errors = abs(fit.outputs[:, output] - (self.y[:, output] - self.shift))
        axes = PrincipalAxes(Gram(kernel, fit.X))
        posteriors = gaussian_posteriors(
            errors + fit.output_error(output), norm, axes, loss, self.target.width
        )
        return norm, len(axes.energies), posteriors

    def _slope(self, loss: Loss) -> float:
        return loss.slope(self.target.width)

    def _true_gap(self, duality_gap: float, output_error: float) -> float:
        if self.model == "svr":
            return duality_gap + 2 * output_error
        # Ridge's gap is the mean square of the linear system's residual.
        root = math.sqrt(duality_gap) + output_error
        return root * root

    def _refit(self, output: int, gap: int) -> HeldOut:
        fit, y = self.fit, self.y[:, output] - self.centre
        alpha = float(fit.lam[output]) * self.n_rows
        if self.model == "ridge":
            return leave_out_ridge(fit.gram, y, alpha, gap, self.resources)
        coef = fit.coef[:, output]
        return leave_out_svr(fit.gram, y, 1 / (2 * alpha), self.epsilon, coef, gap, self.resources)

    def _inputs(self, loss: Loss) -> dict[str, Any]:
        inputs = {"model": self.model, "centre": self.centre}
        return inputs | range_inputs(self.target, loss)


def range_inputs(target: TargetRange, loss: Loss) -> dict[str, Any]:
    """Return the range and the loss's own parameters, for a certificate's record."""
    return {"y_range": (target.low, target.high), **vars(loss)}
