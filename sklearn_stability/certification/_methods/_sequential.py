"""The sequential method: any model, tested on forward folds."""

from collections.abc import Sequence

import numpy as np

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.bounds import Bound, HeldOutFold, ProjectedFold, sequential_bound
from sklearn_stability.certificate import DECLARED, ENFORCED, Assumption
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._evidence._sequential import SequentialEvidence
from sklearn_stability.certification._methods._base import TIME_ORDER, Method, Question
from sklearn_stability.certification._methods._derivation import Derivation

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
    needs = ("is_convex",)
    statement = (
        "The sequential theorem. Each fold's model is scored on later rows that it never saw. A "
        "gambler who bet on those losses being below C × U would have multiplied the stake by "
        "1/δ₁, which happens with probability at most δ₁ if they are expected to reach that."
    )
    measured_on = "the out-of-fold test rows"
    remedies = {  # noqa: RUF012
        "fold_imbalance": "Use test folds of equal size, each far longer than the dependence.",
        "majority_vote": "With one fold, cv=1, there is no vote and no such term.",
    }

    def covers(self, evidence: Evidence) -> bool:
        return isinstance(evidence, SequentialEvidence)

    def assumptions(self, evidence: SequentialEvidence) -> tuple[Assumption, ...]:
        # What the fit found out replaces the general statement of the same name.
        found = {item.name for item in evidence.side_channels}
        general = [item for item in (*_FOLD_ASSUMPTIONS, _NOT_RECHECKED) if item.name not in found]
        return (*general, *evidence.side_channels)

    def bound(self, evidence: SequentialEvidence, question: Question) -> Bound:
        loss = question.loss
        losses = np.split(evidence.losses(loss, question.output), evidence.fold_ends[:-1])
        folds = held_out_folds(losses, evidence.lags, question.growth)
        vote = loss.on_labels and len(folds) > 1
        bound = sequential_bound(folds, evidence.cap(loss), majority_vote=vote, **question.options)
        return bound.with_parameters(**evidence.inputs(loss))

    def derive(self, work: Derivation) -> None:
        work.given("q", "lag from a fold's last training row at which test rows count", "lag")
        work.given("n", "counted test rows", "n_counted")
        work.inputs.append(("t", "all test rows", sum(work.record["fold_test_rows"])))
        wealth = "mean over j of exp(n / q × (L_j − ln(1 − ν_j × u)))"
        work.step("U", f"the u in [0, 1] at which {wealth} equals 1 / δ₁, or else 1", "wealth_root")
        work.step("ρ", "largest over k of (t_k / t) / (n_k / n)", "imbalance")
        work.term("deviation", "max(0, C × U − R)")
        work.term("fold_imbalance", "(ρ − 1) × (C × U + dependence)")
        if "majority_vote" in work.terms:
            work.term("majority_vote", "ρ × (C × U + dependence)")
        record = work.record
        counts = zip(record["fold_test_rows"], record["fold_counted_rows"], strict=True)
        bets = zip(record["bets"], record["mean_log_payoffs"], strict=True)
        text = "For each bet ν_j, L_j is the mean of ln(1 − ν_j × loss / C) over the counted rows."
        work.tables += [
            ("Fold k has t_k test rows, of which n_k are counted.", ("k", "t_k", "n_k"), [*counts]),
            (text, ("j", "ν_j", "L_j"), [*bets]),
        ]


def held_out_folds(
    losses: Sequence[FloatArray], lags: Sequence[IntArray], growth: float
) -> list[HeldOutFold]:
    """Pair each fold's losses with their lags, and lengthen it by imagined rows if asked to."""
    return [
        HeldOutFold(values, own)
        if growth == 1
        else ProjectedFold(values, own, round(len(own) * (growth - 1)))
        for values, own in zip(losses, lags, strict=True)
    ]
