"""What the methods that test models on later rows share."""

from collections.abc import Sequence

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.bounds import BalancedFold, HeldOutFold, ProjectedFold
from sklearn_stability.certification._methods._base import Question
from sklearn_stability.certification._methods._derivation import Derivation


def held_out_folds(
    losses: Sequence[FloatArray],
    lags: Sequence[IntArray],
    blocks: Sequence[IntArray],
    question: Question,
) -> list[HeldOutFold]:
    """Pair losses with their lags, balance their phases, and add imagined rows if asked to."""
    folds = []
    for values, own_lags, rows in zip(losses, lags, blocks, strict=True):
        fold = HeldOutFold(values, own_lags)
        if question.phases is not None:
            fold = BalancedFold.of(fold, question.phases[rows], question.mixing.period)
        if question.growth != 1:
            fold = ProjectedFold(fold.losses, fold.lags, round(len(values) * (question.growth - 1)))
        folds.append(fold)
    return folds


def derive_betting(work: Derivation) -> None:
    """Add the step from the counted test losses to U."""
    work.given("q", "lag from a fold's last training row at which test rows count", "lag")
    work.given("n", "counted test rows", "n_counted")
    wealth = "mean over j of exp(n / q × (L_j − ln(1 − ν_j × u)))"
    work.step("U", f"the u in [0, 1] at which {wealth} equals 1 / δ₁, or else 1", "wealth_root")
    work.term("deviation", "max(0, C × U − R)")
    bets = list(zip(work.record["bets"], work.record["mean_log_payoffs"], strict=True))
    text = "For each bet ν_j, L_j is the mean of ln(1 − ν_j × loss / C) over the counted rows."
    work.tables.append((text, ("j", "ν_j", "L_j"), bets))
