"""The stability and leave-block-out methods, for minimisers of a convex cost plus λ‖h‖²."""

import numpy as np

from sklearn_stability.bounds import (
    Bound,
    leave_block_out_bound,
    leave_block_out_gap,
    solver_term,
    stability_bound,
)
from sklearn_stability.certificate import DECLARED, ENFORCED, Assumption, Certificate
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._evidence._kernel import KernelEvidence
from sklearn_stability.certification._evidence._kernel_fit import UNEQUAL_WEIGHTS, KernelFit
from sklearn_stability.certification._methods._base import (
    FORWARD,
    ROWS_OR_LAM,
    TIME_ORDER,
    Method,
    Question,
)
from sklearn_stability.certification._methods._derivation import Derivation
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.mixing import Mixing

_SOLVER = Assumption(
    "solver",
    ENFORCED,
    "Rows have equal weights, there is no free intercept, and the bound allows for the solver's "
    "duality gap.",
)
_WEIGHT_SIZE = Assumption(
    "weight_size",
    DECLARED,
    "The rows' common weight rescales λ, which the theorem needs to be fixed in advance.",
    proviso="the rows' common weight was not computed from these rows",
)


class Stability(Method):
    name = "stability"
    needs = ()
    leaves_out = False
    counts_some_rows = False
    statement = (
        "The stability theorem. Replacing one training row moves this model's loss at any point "
        "by at most β̂, so its expected loss cannot be far above its training loss. It corrects "
        "Theorem 2 of Mohri and Rostamizadeh, “Stability Bounds for Non-i.i.d. Processes”."
    )
    remedies = {  # noqa: RUF012
        "stability": f"{ROWS_OR_LAM} {FORWARD} is usually far tighter.",
        "solver": "Use a larger lam or, in a support vector model, lower tol or raise max_iter.",
    }

    def covers(self, evidence: Evidence) -> bool:
        return isinstance(evidence, KernelEvidence)

    def assumptions(self, evidence: KernelEvidence) -> tuple[Assumption, ...]:
        assumed = self.assumptions_in_advance(evidence)
        _refuse_if_unstable(evidence.fit)
        return assumed

    def assumptions_in_advance(self, evidence: KernelEvidence) -> tuple[Assumption, ...]:
        fit = evidence.fit
        of_kernel = fit.assumptions()
        if not fit.unstable.startswith(UNEQUAL_WEIGHTS):
            _refuse_if_unstable(fit)
        rescaled = fit.recipe is not None and not np.array_equal(fit.recipe.lam, fit.lam)
        return (*of_kernel, fit.kappa_assumption(), _SOLVER, *[_WEIGHT_SIZE] * rescaled)

    def bound(self, evidence: KernelEvidence, question: Question) -> Bound:
        fit, loss, output = evidence.fit, question.loss, question.output
        _refuse_if_unstable(fit)
        fit.check_kernel()
        slope = evidence.slope(loss)
        n_rows = round(evidence.n_rows * question.growth)
        constants = evidence.constants(loss, output, n_rows)
        algorithm = constants.beta_hat, constants.loss_bound, n_rows
        lam, error = float(fit.lam[output]), fit.output_error(output)
        duality_gap = evidence.true_gap(float(fit.duality_gap[output]), error)
        held_out, gap = None, 0
        if self.leaves_out:
            gap = leave_block_out_gap(*algorithm, question.mixing)
            if (self.name, output, gap) not in evidence.cache:
                evidence.cache[self.name, output, gap] = evidence.refit(output, gap)
            held_out = evidence.cache[self.name, output, gap]
            error = max(error, fit.refit_error(held_out.largest_mass))
            duality_gap = max(duality_gap, evidence.true_gap(held_out.duality_gap, error))

        inexact = solver_term(duality_gap, kappa=fit.limits.kappa, lam=lam, slope=slope)
        options = question.options
        options.update(solver_term=inexact + slope * error, cap=evidence.cap(loss))
        if held_out is None:
            bound = stability_bound(evidence.mean_loss(loss, output), *algorithm, **options)
        else:
            risk = evidence.mean_loss(loss, output, held_out.outputs)
            bound = leave_block_out_bound(risk, *algorithm, gap=gap, **options)
        return bound.with_parameters(
            kappa=fit.limits.kappa,
            lam=lam,
            duality_gap=duality_gap,
            output_error=error,
            slope=slope,
            **evidence.inputs(loss),
        )

    def derive(self, work: Derivation) -> None:
        _derive_constants(work)
        _derive_terms(work, held_out=self.leaves_out)

    def remedy(self, term: str, certificate: Certificate, mixing: Mixing) -> str:
        theorem = certificate.parameters.get("theorem")
        grows_with_beta_hat = term == "deviation" or (term, theorem) == ("dependence", "beta")
        return super().remedy("stability" if grows_with_beta_hat else term, certificate, mixing)


class LeaveBlockOut(Stability):
    name = "leave_block_out"
    leaves_out = True
    stand_in = Stability.name
    statement = (
        "The leave-block-out theorem. Each row is predicted by a model fitted without it and its "
        "neighbours, and stability carries that loss over to the model fitted on all rows. It "
        "extends equation 7 of Razaq and Hamza, “An Application of Stability to Regularization in"
        " Hilbert Space”."
    )
    measured_on = "rows left out in turn"

    def assumptions_in_advance(self, evidence: KernelEvidence) -> tuple[Assumption, ...]:
        assumed = super().assumptions_in_advance(evidence)
        if evidence.fit.disorder:
            raise CertificateError(f"Leave-block-out does not apply. {evidence.fit.disorder}")
        return (*assumed, TIME_ORDER)


def _refuse_if_unstable(fit: KernelFit) -> None:
    if fit.unstable:
        raise CertificateError(f"The stability theorems do not apply: {fit.unstable}.")


def _derive_constants(work: Derivation) -> None:
    """Derive β̂, M and the solver's term from the kernel and λ."""
    record = work.record
    work.given("m", "training rows", "n_rows")
    work.given("κ", "square root of the largest K(x, x)", "kappa")
    work.given("λ", "regularisation", "lam")
    work.given("g", "solver's duality gap, with rounding allowed for", "duality_gap")
    work.given("η", "most that rounding can have moved an output", "output_error")
    if record["model"] == "svc":
        work.given("γ", "margin of the ramp loss", "margin")
        work.step("β̂", "κ² / (γ × λ × m)", "beta_hat")
        work.step("M", "1", "loss_bound")
        work.term("solver", "(2 × κ × √(g / λ) + η) / γ")
        return
    (low, high), centre = record["y_range"], record["centre"]
    reach = max(high - centre, centre - low)
    work.inputs.append(("B", f"width of the range [{low:.10g}, {high:.10g}]", high - low))
    work.inputs.append(("Y", f"distance from the centre, {centre:.10g}, to its far end", reach))
    if record["model"] == "ridge":
        work.step("H", "Y × min(κ / (2 × √(λ)), κ² / λ)")
        work.step("σ", "2 × (Y + H)")
    else:
        work.step("H", "κ × min(κ / (2 × λ), √(Y / λ))")
        work.step("σ", "1")
    work.step("E", "min(B, Y + H)")
    if "epsilon" in record:
        work.given("ε", "error that costs nothing", "epsilon")
    squared = record["loss_degree"] == 2
    largest = "E²" if squared else "max(0, E − ε)" if "epsilon" in record else "E"
    slope, steepest = ("2 × E × ", "2 × B × ") if squared else ("", "")
    if "quantile" in record or record["loss_degree"] == 0:
        if "quantile" in record:
            work.given("τ", "quantile", "quantile")
            work.step("Λ", "max(τ, 1 − τ)", "slope")
        else:
            work.inputs.append(("A", "distance from 0 to the range", min(abs(low), abs(high))))
            work.step("Λ", "1 / A", "slope")
        largest, slope, steepest = "Λ × E", "Λ × ", "Λ × "
    if "ceiling" in record:
        work.given("c", "cap on each forecast's loss", "ceiling")
        largest = f"min(c, {largest})"
        if squared:
            work.given("Λ", "most that the loss changes for each unit of the prediction", "slope")
            slope, steepest = "2 × min(E, √(c)) × ", "Λ × "
    work.step("M", largest, "loss_bound")
    work.step("β̂", f"{slope}σ × κ² / (λ × m)", "beta_hat")
    solver = "2 × κ × √(g / λ) + η"
    work.term("solver", f"{steepest}({solver})" if steepest else solver)


def _derive_terms(work: Derivation, *, held_out: bool) -> None:
    work.given("b", "gap", "gap")
    work.given("β_b", "declared β at lag b + 1", "gap_coefficient")
    work.given("a", "rows in a block", "block_length")
    work.given("n", "blocks", "n_blocks")
    if work.record["theorem"] == "phi":
        coupling = "1 plus the sum of min(1, 2φ) at the n − 1 lags 1, a + 1, 2a + 1, …"
        work.given("Δ", coupling, "coupling_sum")
        work.term("stability", f"(2 × b + 1) × β̂{' / 2' if held_out else ''}")
        work.term("dependence", "3 × M × β_b")
        work.term("deviation", "(2 × β̂ + M / m) × a × Δ × √(n × ln(1 / δ₁) / 2)")
    else:
        work.step("δ₂", "δ₁ − (n − 1) × β_b", "delta_after_blocking")
        work.term("stability", "a × β̂")
        work.term("dependence", "(m − n × a) × (β̂ + M / m)")
        work.term("deviation", "(2 × β̂ + M / m) × a × √(n × ln(1 / δ₂) / 2)")
