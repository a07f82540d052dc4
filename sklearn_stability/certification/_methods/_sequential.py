"""The sequential method: any model, tested on forward folds."""

from dataclasses import replace

import numpy as np

from sklearn_stability._utils import IntArray
from sklearn_stability.bounds import Bound, sequential_bound
from sklearn_stability.certificate import DECLARED, ENFORCED, Assumption
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._evidence._sequential import (
    SequentialEvidence,
    SequentialRegressorEvidence,
)
from sklearn_stability.certification._methods._base import TIME_ORDER, Method, Question
from sklearn_stability.certification._methods._derivation import Derivation
from sklearn_stability.certification._methods._held_out import derive_betting, tested_series
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.losses import Loss

_FOLD_ASSUMPTIONS = (
    Assumption(
        "forward_folds",
        ENFORCED,
        "Each fold's model, with all its scaling and tuning, was given only the rows before its "
        "own test block, and the deployed model combines exactly these models.",
    ),
    TIME_ORDER,
    Assumption("fixed_folds", DECLARED, "The folds were chosen without looking at the values."),
)
_NOT_RECHECKED = Assumption(
    "no_look_ahead",
    DECLARED,
    "Each prediction uses only its own row, and no fold's model was handed later rows in another "
    "way. The release that fitted this model did not test that. Fit it again to have it tested.",
    proviso="no prediction uses later rows (this fit was not tested for that)",
)


class Sequential(Method):
    name = "sequential"
    needs = ()  # only an average of several folds needs a convex loss
    statement = (
        "The sequential theorem. Each fold's model is scored on later rows that it never saw. A "
        "betting test on those losses rules out an expected loss above C × U. The chance that it "
        "does so wrongly is at most δ₁."
    )
    measured_on = "the out-of-fold test rows"
    remedies = {  # noqa: RUF012
        "untested_series": (
            "Some series have too few rows in some test folds, and count there at the worst "
            "possible loss. Drop them, or pass a cv whose test folds hold all the series."
        ),
        "fold_imbalance": "Use test folds of equal size, each far longer than the dependence.",
        "majority_vote": "With a single fold (cv=1) there is no vote and no such term.",
    }

    def covers(self, evidence: Evidence) -> bool:
        return isinstance(evidence, SequentialEvidence)

    def assumptions(self, evidence: SequentialEvidence) -> tuple[Assumption, ...]:
        # What the fit found out replaces the general statement of the same name.
        found = {item.name for item in evidence.side_channels}
        general = [item for item in (*_FOLD_ASSUMPTIONS, _NOT_RECHECKED) if item.name not in found]
        return (*general, *evidence.side_channels)

    def spares_range(self, evidence: SequentialEvidence, loss: Loss) -> bool:
        return isinstance(evidence, SequentialRegressorEvidence) and evidence.target.gives_way_to(
            loss
        )

    def bound(self, evidence: SequentialEvidence, question: Question) -> Bound:
        loss = question.loss
        if len(evidence.lags) > 1 and not loss.is_convex:
            raise CertificateError(
                f"This model averages the models of {len(evidence.lags)} folds. A capped loss is "
                "not convex, so the average can do worse on it than any of them. Fit with cv=1, "
                "which deploys a single model, or certify the loss without its cap."
            )
        losses = np.split(evidence.losses(loss, question.output), evidence.fold_ends[:-1])
        blocks = np.split(evidence.test_rows, evidence.fold_ends[:-1])
        lags = [
            _lags_after(question.early_rows, *fold)
            for fold in zip(blocks, evidence.lags, strict=True)
        ]
        folds, untested = tested_series(losses, lags, blocks, question)
        vote = loss.on_labels and len(folds) > 1
        bound = sequential_bound(folds, evidence.cap(loss), majority_vote=vote, **question.options)
        if untested:
            charge = untested * evidence.cap(loss) * (2 if vote else 1)
            bound = replace(bound, terms={**bound.terms, "untested_series": charge})
            bound = bound.with_parameters(untested_share=untested)
        return bound.with_parameters(**evidence.inputs(loss))

    def derive(self, work: Derivation) -> None:
        record = work.record
        derive_betting(work)
        work.inputs.append(("t", "all test rows", sum(record["fold_test_rows"])))
        work.step("ρ", "largest over k of (t_k / t) / (n_k / n)", "imbalance")
        work.term("fold_imbalance", "(ρ − 1) × (C × U + dependence)")
        if "majority_vote" in work.terms:
            work.term("majority_vote", "ρ × (C × U + dependence)")
        if "untested_series" in work.terms:
            work.given("a", "share of the series that a fold leaves untested", "untested_share")
            work.term("untested_series", "2 × a × C" if "majority_vote" in work.terms else "a × C")
        counts = list(zip(record["fold_test_rows"], record["fold_counted_rows"], strict=True))
        text = "Fold k has t_k test rows, of which n_k are counted."
        work.tables.append((text, ("k", "t_k", "n_k"), counts))


def _lags_after(early_rows: int, rows: IntArray, lags: IntArray) -> IntArray:
    """Count the rows of an EarlyFit before the model among those that each fold has used."""
    if not early_rows:
        return lags
    if rows[0] < early_rows:
        raise CertificateError(
            f"EarlyFit has seen {early_rows:,} rows, but a test fold starts at row {rows[0]:,}. "
            "Put the transformer inside the wrapper instead, where each fold fits its own."
        )
    return np.minimum(lags, rows - (early_rows - 1))
