"""The evidence of a kernel ridge or support vector regressor."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray
from sklearn_stability.bounds import StabilityConstants, stability_constants
from sklearn_stability.certificate import Assumption
from sklearn_stability.certification._evidence._base import Measured
from sklearn_stability.certification._evidence._kernel import KernelEvidence
from sklearn_stability.kernels import Gram, Kernel
from sklearn_stability.losses import AbsoluteError, Capped, Loss, SquaredError
from sklearn_stability.solvers import (
    HeldOut,
    leave_out_ridge,
    leave_out_svr,
    rough_ridge_path,
    solve_free_svr,
    solve_svr,
)
from sklearn_stability.target import TargetRange


@stored
@dataclass(frozen=True, eq=False)
class RegressorEvidence(KernelEvidence):
    """The model is ``centre + free_intercept + h(x)``, clipped to a declared range.

    Parameters
    ----------
    fit : KernelFit
        The fitted kernel expansion.
    resources : Resources
        The memory and the workers that refits may use.
    model : {"svr", "ridge"}
        Which cost the model was trained on.
    y : ndarray
        The targets, with a column for each output.
    target : TargetRange
        The declared or observed range of the target.
    centre : float
        The constant that is added to h in every prediction.
    free_intercept : float or None
        The intercept, if it was left out of the penalty.
    epsilon : float
        The tolerance of the ε-insensitive loss.
    has_fixed_centre : bool
        Whether the centre was settled without looking at the rows.

    See Also
    --------
    Evidence : A frozen record of a fit.
    """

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
    #: Whether `centre` was settled without looking at the rows.
    has_fixed_centre: bool = False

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
        return self.losses_of(loss, output, self.fit.outputs[:, output], slice(None))

    def constants(self, loss: Loss, output: int, n_rows: int) -> StabilityConstants:
        if not self.fit.is_stable:
            return StabilityConstants(math.inf, self.target.largest(loss))
        return stability_constants(
            self.model,
            loss,
            kappa=self.fit.limits.kappa,
            lam=float(self.fit.lam[output]),
            n_rows=n_rows,
            width=self.target.width,
            reach=self.target.reach(self.centre),
            y_range=self.target.ends,
        )

    @property
    def targets(self) -> FloatArray:
        return self.y

    @property
    def whole_kernel(self) -> Kernel:
        kernel = self.fit.kernel
        return kernel if self.free_intercept is None else replace(kernel, offset=1.0)

    def losses_of(self, loss: Loss, output: int, values: FloatArray, rows: Any) -> FloatArray:
        return self.target.losses(loss, self.shift + values, self.y[rows, output])

    def fit_first_rows(self, stop: int, fits: Sequence[Any]) -> list[tuple[FloatArray, float]]:
        gram = self.fit.gram.subset(np.arange(stop))
        if self.model == "svr":
            return [fit._fit_first_svr(gram) for fit in fits]
        coefs: dict[Any, FloatArray] = {}
        # All λ are solved at each centre. Which of them chose it depends on later rows.
        alphas = [fit.fit.recipe.lam * stop for fit in fits]
        for centre in {fit.centre for fit in fits}:
            # Any function of these rows is a valid reference, so it need not be an exact minimiser.
            y, n_components = self.y[:stop] - centre, fits[0].fit.recipe.n_components
            path = rough_ridge_path(gram, y, alphas, n_components, self.resources)
            coefs |= {
                fit: coef for fit, coef in zip(fits, path, strict=True) if fit.centre == centre
            }
        return [(coefs[fit], 0.0) for fit in fits]

    def _fit_first_svr(self, gram: Gram) -> tuple[FloatArray, float]:
        y, arguments = self.y[: gram.n_rows, 0], self._svm_arguments(gram.n_rows)
        if self.free_intercept is None:
            return solve_svr(gram, y - self.centre, epsilon=self.epsilon, **arguments).coef, 0.0
        limit, tol = arguments["max_iter"] or -1, 10 * arguments["tol"]
        options = {"weights": None, "max_iter": limit, "tol": tol, "resources": self.resources}
        solution = solve_free_svr(gram, y, arguments["C"], self.epsilon, **options)
        return solution.coef, self.shift - solution.intercept

    def slope(self, loss: Loss) -> float:
        return self.target.slope(loss)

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
    if isinstance(loss, Capped):
        return range_inputs(target, loss.loss) | {"ceiling": loss.ceiling}
    return {"y_range": target.ends, **vars(loss)}
