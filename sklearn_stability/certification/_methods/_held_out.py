"""What the methods that test models on later rows share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.bounds import BalancedFold, HeldOutFold, ProjectedFold
from sklearn_stability.certification._methods._base import Question
from sklearn_stability.certification._methods._derivation import Derivation
from sklearn_stability.mixing import split_panel


def held_out_folds(
    losses: Sequence[FloatArray],
    lags: Sequence[IntArray],
    blocks: Sequence[IntArray],
    question: Question,
) -> list[HeldOutFold]:
    """Pair losses with their lags, balance their phases, and add hypothetical rows if asked."""
    folds = []
    for values, own_lags, rows in zip(losses, lags, blocks, strict=True):
        fold = HeldOutFold(values, own_lags)
        if question.phases is not None:
            fold = BalancedFold.of(fold, question.phases[rows], question.mixing.period)
        folds.append(_grown(fold, len(values), question.growth))
    return folds


def tested_series(
    losses: Sequence[FloatArray],
    lags: Sequence[IntArray],
    blocks: Sequence[IntArray],
    question: Question,
) -> tuple[list[HeldOutFold], float]:
    """Like `held_out_folds`, but leave out of each fold the series that it has few rows of.

    Also return the share of the series that is left out, averaged with the folds' weights.
    """
    n_series, period = split_panel(question.mixing)[1], question.mixing.period
    if n_series == 1 or question.phases is None:
        return held_out_folds(losses, lags, blocks, question), 0.0
    folds, untested = [], 0.0
    for values, own_lags, rows in zip(losses, lags, blocks, strict=True):
        in_period, series = np.divmod(question.phases[rows], n_series)
        rounds: IntArray = np.zeros(n_series, np.int64)
        if period <= n_series * len(rows):
            counts = np.bincount(question.phases[rows], minlength=period)
            rounds = counts.reshape(-1, n_series).min(axis=0)
        # Every series counts as often as the rarest, so a rare one would waste the others' rows.
        tested = 4 * rounds >= rounds.max()
        kept, n_tested = tested[series], int(tested.sum())
        phases = in_period * n_tested + np.cumsum(tested)[series] - 1
        whole = HeldOutFold(values[kept], own_lags[kept])
        balanced = BalancedFold.of(whole, phases[kept], period // n_series * n_tested)
        folds.append(_grown(replace(balanced, n_test_rows=len(rows)), len(rows), question.growth))
        untested += len(rows) * (1 - n_tested / n_series)
    return folds, untested / sum(map(len, blocks))


def _grown(fold: HeldOutFold, n_rows: int, growth: float) -> HeldOutFold:
    if growth == 1:
        return fold
    return ProjectedFold(fold.losses, fold.lags, round(n_rows * (growth - 1)))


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
