"""The transfer method: test earlier fits of a kernel model, and add how far it has moved since."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sklearn_stability._utils import IntArray
from sklearn_stability.bounds import NO_ROWS, Bound, Movement, posteriors_for_each, transfer_bound
from sklearn_stability.certificate import ENFORCED, FROM_DATA, Assumption
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._evidence._kernel import KernelEvidence
from sklearn_stability.certification._evidence._references import (
    References,
    fit_references,
    references_of,
)
from sklearn_stability.certification._evidence._regressor import RegressorEvidence
from sklearn_stability.certification._methods._base import (
    FORWARD,
    ROWS_OR_LAM,
    TIME_ORDER,
    Method,
    Question,
)
from sklearn_stability.certification._methods._derivation import Derivation
from sklearn_stability.certification._methods._held_out import derive_betting, held_out_folds
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.losses import AbsoluteError, Loss, SquaredError

_REFERENCES = Assumption(
    "references",
    ENFORCED,
    "Each reference model was fitted, without weights, only on the rows before its own test block.",
)


class Transfer(Method):
    name = "transfer"
    weight = 8.0
    shared_by_kernel = True
    needs = ()
    statement = (
        "The transfer theorem. Five reference models, each fitted like this one but on earlier "
        "rows only, are scored on later rows that they never saw. That bounds their expected "
        "loss. This model's expected loss can be higher only by as much as its predictions "
        "differ from theirs, which is bounded too."
    )
    measured_of = "earlier fits of this model"
    measured_on = "later rows that the fits never saw"
    remedies = {  # noqa: RUF012
        "transfer": f"{ROWS_OR_LAM} {FORWARD} has no such term.",
    }

    def covers(self, evidence: Evidence) -> bool:
        return isinstance(evidence, KernelEvidence) and evidence.fit.recipe is not None

    def assumptions(self, evidence: KernelEvidence) -> tuple[Assumption, ...]:
        fit = evidence.fit
        return (*fit.assumptions(), fit.kappa_assumption(), _REFERENCES, TIME_ORDER)

    def spares_range(self, evidence: KernelEvidence, loss: Loss) -> bool:
        # A percentage error takes its slope from the range. The references share the fit's centre,
        # through which they would see later rows if it had been read from them.
        return (
            isinstance(evidence, RegressorEvidence)
            and evidence.target.gives_way_to(loss)
            and not loss.is_relative
            and (evidence.has_fixed_centre or evidence.free_intercept is not None)
        )

    def bound(self, evidence: KernelEvidence, question: Question) -> Bound:
        fit, loss, output = evidence.fit, question.loss, question.output
        fit.check_kernel()
        if disorder := evidence.disorder:
            raise CertificateError(f"The transfer method needs rows in time order. {disorder}")
        slope = evidence.slope(loss)
        references = references_of(evidence, question.early_rows)
        lags = [np.arange(1, len(rows) + 1) for rows in references.blocks]
        losses = references.losses(evidence, loss, output)
        folds = held_out_folds(losses, lags, references.blocks, question)
        squared = loss.degree == 2

        def movements(lag: int) -> tuple[Sequence[Movement], int]:
            rows, counted = question.counted_rows(evidence.n_rows, lag)
            if (
                key := (self.name, squared, output, question.early_rows, *counted)
            ) not in evidence.cache:
                evidence.cache[key] = _measure(evidence, references, output, rows, squared)
            return evidence.cache[key], max(round(len(rows) * question.growth), 1)

        # A declared κ may differ between candidates of one kernel, which then share no event.
        own_kappa = 1 if fit.limits.kappa_source == "kernel" else question.n_candidates
        bound = transfer_bound(
            folds,
            movements,
            evidence.cap(loss),
            kappa=max(evidence.whole_kappa, 1e-100),
            slope=None if squared else slope,
            n_rows=round((evidence.n_rows - question.early_rows) * question.growth),
            n_kernels=question.n_kernels * own_kappa,
            **question.options,
        )
        return bound.with_parameters(lam=fit.lam[output], **evidence.inputs(loss))

    def derive(self, work: Derivation) -> None:
        record = work.record
        derive_betting(work)
        work.given("κ", "square root of the largest K(x, x)", "kappa")
        work.given("m", "rows on which the differences were measured", "movement_rows")
        work.given("p", "lag at which the bound allows for their dependence", "movement_lag")
        work.given("D", "their dependence term", "movement_dependence")
        work.given(
            "δ₂", "δ_s, pooled over one kernel's candidates, less D's part", "movement_delta"
        )
        work.given("G", "number of pairs of prior scale and bet that share δ", "grid_size")
        squared = record["slope"] is None
        work.step("A", "κ²" if squared else "κ")
        exponent = "ν_k × a_k + (−ln(1 − ν_k) − ν_k) × b_k + p × (KL_k + ln(G / δ₂)) / m"
        size = f"min(A, 2 × A / ν_k × (1 − exp(−({exponent}))) + D)"
        work.step("E", f"sum over k of n_k / n × N_k{'²' * squared} × {size}")
        if squared:
            work.term("transfer", "E + 2 × √(E × (R + deviation + dependence))")
        else:
            work.given("Λ", "most that the loss changes for each unit of the prediction", "slope")
            work.term("transfer", "Λ × E")
        columns = record["reference_rows"], record["norms"], record["movement_posteriors"]
        work.tables.append(
            (
                "Reference k has n_k counted test rows, and differs from this model by a function "
                "of norm at most N_k. For that function over N_k, with noise added, KL_k is the "
                "divergence from the prior, a_k and b_k are the mean and the mean square of its "
                "size over 2A, and ν_k is the bet.",
                ("k", "n_k", "N_k", "KL_k", "a_k", "b_k", "ν_k"),
                [(n, norm, *rest) for n, norm, rest in zip(*columns, strict=True)],
            )
        )


def _measure(
    evidence: KernelEvidence, references: References, output: int, rows: IntArray, squared: bool
) -> list[Movement]:
    differences, columns = references.differences, references.columns(output)
    norms, units = [], np.zeros((len(rows), len(columns)))
    for place, column in enumerate(columns):
        change = float(references.intercept_changes[column])
        norm = math.sqrt(differences.squared_norm(column) + change * change)
        norm = (norm + differences.coefficient_error(column)) * (1 + 2.0**-50)
        if norm > 0:
            sizes = np.abs(references.change(column)[rows]) + differences.output_error(column)
            units[:, place] = sizes / norm
        norms.append(norm)
    if not len(rows):
        return [Movement(norm, NO_ROWS) for norm in norms]
    cost, width = SquaredError() if squared else AbsoluteError(), max(evidence.whole_kappa, 1e-100)
    posteriors = posteriors_for_each(units, 1.0, evidence.axes(rows), cost, width)
    return [Movement(*pair) for pair in zip(norms, posteriors, strict=True)]


def share_references(models: Sequence[Any], request: Any) -> None:
    """Fit the references of unwrapped models that differ only in λ together, if they are needed."""
    first = models[0].evidence
    if request.method in ("best", Transfer.name) and Transfer().covers(first):
        with contextlib.suppress(CertificateError):  # each certificate will give its own reason
            assumed = Transfer().assumptions(first)
            usable = all(item.name != "kappa" or item.standing != FROM_DATA for item in assumed)
            if usable and not first.disorder:
                fit_references([item.evidence for item in models], models[0].deployment.early_rows)
