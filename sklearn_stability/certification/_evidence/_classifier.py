"""The evidence of a support vector classifier."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray
from sklearn_stability.bounds import StabilityConstants, margin_stability_constants
from sklearn_stability.certification._evidence._base import Measured
from sklearn_stability.certification._evidence._kernel import KernelEvidence
from sklearn_stability.losses import Loss, ZeroOne
from sklearn_stability.solvers import HeldOut, leave_out_hinge, solve_hinge


@stored
@dataclass(frozen=True, eq=False)
class ClassifierEvidence(KernelEvidence):
    """The error rate is bounded through the ramp loss at a margin fixed in advance.

    Parameters
    ----------
    fit : KernelFit
        The fitted kernel expansion.
    resources : Resources
        The memory and the workers that refits may use.
    signs : ndarray of shape (n_rows,)
        The labels, as −1 or 1.
    margin : float
        The margin of the ramp loss.
    classes : ndarray of shape (2,)
        The original labels that −1 and 1 stand for.

    See Also
    --------
    Evidence : A frozen record of a fit.
    """

    #: The labels, as ±1.
    signs: FloatArray
    margin: float
    classes: NDArray[Any] = field(default_factory=lambda: np.array([-1.0, 1.0]))

    @property
    def default_loss(self) -> Loss:
        return ZeroOne()

    def cap(self, loss: Loss) -> float:
        return 1.0

    def measured(self) -> Measured:
        predictions = self.classes[(self.fit.outputs > 0).astype(np.intp)]
        return Measured(np.arange(self.n_rows), np.array([self.n_rows]), predictions)

    def losses(self, loss: Loss, output: int) -> FloatArray:
        return loss(self.signs > 0, self.fit.outputs[:, 0] > 0)

    def constants(self, loss: Loss, output: int, n_rows: int) -> StabilityConstants:
        if not self.fit.is_stable:
            return StabilityConstants(math.inf, 1.0)
        return margin_stability_constants(
            kappa=self.fit.limits.kappa,
            lam=float(self.fit.lam[0]),
            n_rows=n_rows,
            margin=self.margin,
        )

    @property
    def targets(self) -> FloatArray:
        return self.signs

    def losses_of(self, loss: Loss, output: int, values: FloatArray, rows: Any) -> FloatArray:
        return np.asarray(np.clip(1 - self.signs[rows] * values / self.margin, 0, 1))

    def fit_first_rows(self, stop: int, fits: Sequence[Any]) -> list[tuple[FloatArray, float]]:
        gram, signs = self.fit.gram.subset(np.arange(stop)), self.signs[:stop]
        return [(solve_hinge(gram, signs, **fit._svm_arguments(stop)).coef, 0.0) for fit in fits]

    def slope(self, loss: Loss) -> float:
        return 1 / self.margin

    def true_gap(self, duality_gap: float, output_error: float) -> float:
        return duality_gap + output_error

    def refit(self, output: int, gap: int) -> HeldOut:
        fit = self.fit
        C = 1 / (2 * float(fit.lam[0]) * self.n_rows)
        return leave_out_hinge(fit.gram, self.signs, C, fit.coef[:, 0], gap, self.resources)

    def inputs(self, loss: Loss) -> dict[str, Any]:
        return {"model": "svc", "margin": self.margin}
