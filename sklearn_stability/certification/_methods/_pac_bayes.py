"""The PAC-Bayes method: any regressor in the space of a kernel that was fixed in advance."""

from dataclasses import replace

from sklearn_stability._utils import IntArray
from sklearn_stability.bounds import (
    NO_ROWS,
    Bound,
    Posterior,
    gaussian_posteriors,
    pac_bayes_bound,
    pac_bayes_lag,
)
from sklearn_stability.certificate import Assumption
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._evidence._regressor import RegressorEvidence
from sklearn_stability.certification._methods._base import ROWS_OR_LAM, Method, Question
from sklearn_stability.certification._methods._derivation import Derivation
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.losses import Loss


class PacBayes(Method):
    name = "pac_bayes"
    shared_by_kernel = True
    statement = (
        "The PAC-Bayes theorem. If the model still fits the training rows with noise added to it,"
        " and the noisy model is close to a prior fixed in advance, it cannot have fitted them by"
        " chance."
    )
    selection_note = "With this method, candidates that differ only in λ count as one."
    remedies = {  # noqa: RUF012
        "complexity": f"{ROWS_OR_LAM} Or try CertifiedRegressor.",
        "posterior_noise": f"{ROWS_OR_LAM} CertifiedRegressor has no such term.",
    }

    def covers(self, evidence: Evidence) -> bool:
        return isinstance(evidence, RegressorEvidence)

    def check_loss(self, loss: Loss) -> None:
        # The proof takes a convex cost of the error and cuts it at C, so it covers a cap too.
        if loss.is_relative:
            raise CertificateError(
                "The pac_bayes method needs a loss that depends on the error alone, and a "
                "percentage error also depends on the actual. Use method='transfer'."
            )

    def assumptions(self, evidence: RegressorEvidence) -> tuple[Assumption, ...]:
        return evidence.fit.assumptions()

    def bound(self, evidence: RegressorEvidence, question: Question) -> Bound:
        evidence.fit.check_kernel()
        loss, output = question.loss, question.output
        options = replace(question, n_candidates=question.n_kernels).options
        lag = pac_bayes_lag(
            round((evidence.n_rows - question.early_rows) * question.growth), **options
        )
        rows, counted = question.counted_rows(evidence.n_rows, lag)
        if (key := (self.name, loss, output, *counted)) not in evidence.cache:
            evidence.cache[key] = _find_posteriors(evidence, loss, output, rows)
        norm, rank, posteriors = evidence.cache[key]
        risk = evidence.losses(loss, output)[rows if len(rows) else slice(None)].mean()
        n_counted = max(round(len(rows) * question.growth), 1)
        bound = pac_bayes_bound(risk, posteriors, evidence.cap(loss), n_counted, lag=lag, **options)
        if len(rows) < evidence.n_rows:
            counts = {"n_rows": evidence.n_rows, "n_counted": n_counted}
            bound = replace(bound, parameters={**bound.parameters, **counts})
        lam = evidence.fit.lam[output]
        return bound.with_parameters(squared_norm=norm, rank=rank, lam=lam, **evidence.inputs(loss))

    def derive(self, work: Derivation) -> None:
        work.given("m", "counted rows", "n_counted" if "n_counted" in work.record else "n_rows")
        work.given("q", "lag at which the bound allows for dependence", "lag")
        work.given("KL", "divergence of the noisy model from the prior", "kl")
        work.given("m₁", "mean of the noisy model's training loss over 2C", "first_moment")
        work.given("m₂", "mean of the square of that ratio", "second_moment")
        work.given("ν", "bet", "bet")
        work.given("G", "number of pairs of prior scale and bet that share δ", "grid_size")
        work.step("x", "ν × m₁ + (−ln(1 − ν) − ν) × m₂ + q × (KL + ln(G / δ₁)) / m")
        work.step("V", "max(R, 2 × C / ν × (1 − exp(−x)))")
        work.term("posterior_noise", "min(V, max(R, 2 × C × m₁)) − R")
        work.term("complexity", "V − R − posterior_noise")


def _find_posteriors(
    evidence: RegressorEvidence, loss: Loss, output: int, rows: IntArray
) -> tuple[float, int, tuple[Posterior, ...]]:
    fit, intercept = evidence.fit, evidence.free_intercept or 0.0
    norm = fit.squared_norm(output) + intercept * intercept
    if not len(rows):
        return norm, 0, NO_ROWS
    errors = fit.outputs[rows, output] - (evidence.y[rows, output] - evidence.shift)
    axes, width, cap = evidence.axes(rows), evidence.target.width, evidence.cap(loss)
    if not loss.is_convex and not (width > 0 and 1e-60 < cap / width**loss.degree < 1e60):
        raise CertificateError(
            f"The cap is out of all proportion to the range, which is {width:g} wide. Declare "
            "y_range=(low, high), and choose a cap of the size of a large loss."
        )
    posteriors = gaussian_posteriors(
        errors, norm, axes, loss, width, cap=cap, rounding=fit.output_error(output)
    )
    return norm, len(axes.energies), posteriors
