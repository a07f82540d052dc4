"""The stability and leave-block-out certificates, as regressors and classifiers share them."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sklearn_stability._typing import FloatArray
from sklearn_stability.bounds import (
    Bound,
    StabilityConstants,
    leave_block_out_bound,
    leave_block_out_gap,
    solver_term,
    stability_bound,
)
from sklearn_stability.certification._evidence import Evidence, Question
from sklearn_stability.certification._kernel_fit import KernelFit, Recomputable
from sklearn_stability.losses import Loss
from sklearn_stability.solvers import Resources
from sklearn_stability.solvers._leave_out import HeldOut


@dataclass(frozen=True, eq=False)
class StableEvidence(Recomputable, Evidence):
    """Evidence of a kernel model that minimises a convex cost plus λ‖h‖²."""

    fit: KernelFit
    #: What refits may use.
    resources: Resources

    @property
    def n_rows(self) -> int:
        return len(self.fit.coef)

    @property
    def n_outputs(self) -> int:
        return int(self.fit.coef.shape[1])

    @property
    def n_searched(self) -> int:
        return self.fit.n_searched

    @abstractmethod
    def constants(self, loss: Loss, output: int, n_rows: int) -> StabilityConstants:
        """Return β̂ and M."""

    @abstractmethod
    def mean_loss(self, loss: Loss, output: int, values: FloatArray | None = None) -> float:
        """Return the mean loss of `values` of h at the training rows; by default, the fit's."""

    @abstractmethod
    def _slope(self, loss: Loss) -> float:
        """Return the Lipschitz constant of the loss in h."""

    @abstractmethod
    def _true_gap(self, duality_gap: float, output_error: float) -> float:
        """Return the most that a duality gap can be, if h was off by `output_error`."""

    @abstractmethod
    def _refit(self, output: int, gap: int) -> HeldOut:
        """Predict each row from a fit without it and the `gap` rows on each side."""

    @abstractmethod
    def _inputs(self, loss: Loss) -> dict[str, Any]:
        """Return what β̂ and M were derived from, besides κ, λ and m."""

    @cached_property
    def _refits(self) -> dict[tuple[int, int], HeldOut]:
        return {}

    def _stability_bound(self, question: Question) -> Bound:
        fit, loss, output = self.fit, question.loss, question.output
        n_rows = round(self.n_rows * question.growth)
        constants = self.constants(loss, output, n_rows)
        algorithm = constants.beta_hat, constants.loss_bound, n_rows
        lam, error = float(fit.lam[output]), fit.output_error(output)
        duality_gap = self._true_gap(float(fit.duality_gap[output]), error)
        held_out, gap = None, 0
        if question.method == "leave_block_out":
            gap = leave_block_out_gap(*algorithm, question.mixing)
            if (output, gap) not in self._refits:
                self._refits[output, gap] = self._refit(output, gap)
            held_out = self._refits[output, gap]
            error = max(error, fit.refit_error(held_out.largest_mass))
            duality_gap = max(duality_gap, self._true_gap(held_out.duality_gap, error))

        slope = self._slope(loss)
        inexact = solver_term(duality_gap, kappa=fit.limits.kappa, lam=lam, slope=slope)
        options = question.options
        options.update(solver_term=inexact + slope * error, cap=self.cap(loss))
        if held_out is None:
            bound = stability_bound(self.mean_loss(loss, output), *algorithm, **options)
        else:
            risk = self.mean_loss(loss, output, held_out.outputs)
            bound = leave_block_out_bound(risk, *algorithm, gap=gap, **options)
        return bound.with_parameters(
            kappa=fit.limits.kappa,
            lam=lam,
            duality_gap=duality_gap,
            output_error=error,
            **self._inputs(loss),
        )
