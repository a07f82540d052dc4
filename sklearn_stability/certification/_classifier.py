"""The evidence of a support vector classifier."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_stability._typing import FloatArray
from sklearn_stability.bounds import Bound, StabilityConstants, margin_stability_constants
from sklearn_stability.certificate import Assumption
from sklearn_stability.certification._evidence import Question
from sklearn_stability.certification._stable import StableEvidence
from sklearn_stability.losses import Loss, ZeroOne
from sklearn_stability.solvers._leave_out import HeldOut, leave_out_hinge


@dataclass(frozen=True, eq=False)
class ClassifierEvidence(StableEvidence):
    """The error rate is bounded through the ramp loss at a margin fixed in advance."""

    #: The labels, as ±1.
    signs: FloatArray
    margin: float

    methods = ("stability", "leave_block_out")

    @property
    def default_loss(self) -> Loss:
        return ZeroOne()

    def cap(self, loss: Loss) -> float:
        return 1.0

    def assumptions(self, method: str) -> tuple[Assumption, ...]:
        return self.fit.assumptions(method)

    def bound(self, question: Question) -> Bound:
        self.fit.check_kernel()
        return self._stability_bound(question)

    def constants(self, loss: Loss, output: int, n_rows: int) -> StabilityConstants:
        if not self.fit.is_stable:
            return StabilityConstants(math.inf, 1.0)
        return margin_stability_constants(
            kappa=self.fit.limits.kappa,
            lam=float(self.fit.lam[0]),
            n_rows=n_rows,
            margin=self.margin,
        )

    def mean_loss(self, loss: Loss, output: int, values: FloatArray | None = None) -> float:
        values = self.fit.outputs[:, 0] if values is None else values
        return float(np.clip(1 - self.signs * values / self.margin, 0, 1).mean())

    def _slope(self, loss: Loss) -> float:
        return 1 / self.margin

    def _true_gap(self, duality_gap: float, output_error: float) -> float:
        return duality_gap + output_error

    def _refit(self, output: int, gap: int) -> HeldOut:
        fit = self.fit
        C = 1 / (2 * float(fit.lam[0]) * self.n_rows)
        return leave_out_hinge(fit.gram, self.signs, C, fit.coef[:, 0], gap, self.resources)

    def _inputs(self, loss: Loss) -> dict[str, Any]:
        return {"model": "svc", "margin": self.margin}
