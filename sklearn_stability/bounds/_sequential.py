"""The sequential bound, for any model that is tested on rows later than those it has seen.

Proved in docs/proofs/sequential.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sklearn_stability._utils import (
    MOST_ROWS,
    FloatArray,
    IntArray,
    check_count,
    check_finite_array,
    check_number,
)
from sklearn_stability.bounds._betting import BETS, wealth_root
from sklearn_stability.bounds._budget import Budget
from sklearn_stability.bounds._phases import complete_rounds
from sklearn_stability.bounds._result import Bound
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.mixing import Mixing

# Stands in for the unknown ln(1/δ) and spread of the losses when the lag is chosen.
_PRICE_OF_A_LAG = 6.0


@dataclass(frozen=True, eq=False)
class HeldOutFold:
    """The losses of one model on its own test block.

    Parameters
    ----------
    losses : array-like of shape (n_rows,)
        The loss on each test row, in time order.
    lags : array-like of shape (n_rows,)
        For each test row, its distance in rows from the last row that the model used in any way.

    See Also
    --------
    sequential_bound : Bound the mean risk of the folds' models, each weighted by its share of the
        test rows.
    CertifiedRegressor : Give any regressor, pipeline or search the sequential certificate.
    """

    losses: FloatArray
    lags: IntArray

    def __post_init__(self) -> None:
        losses, lags = check_finite_array(self.losses, "losses", ndim=1), np.array(self.lags)
        if lags.shape != losses.shape or lags.dtype.kind not in "iu":
            raise ValueError(f"lags must hold {len(losses)} integers, one for each loss.")
        lags = lags.astype(np.int64)
        if np.any(np.diff(lags, prepend=0) < 1):
            raise ValueError("lags must be at least 1 and rising: test rows follow training rows.")
        object.__setattr__(self, "losses", losses)
        object.__setattr__(self, "lags", lags)

    @property
    def longest_lag(self) -> int:
        """The lag of the last test row."""
        return int(self.lags[-1])

    @property
    def size(self) -> float:
        """The number of test rows, which sets the fold's weight."""
        return float(self.count(1))

    def count(self, lag: int | IntArray) -> FloatArray:
        """Return how many rows lie at `lag` or further.

        Parameters
        ----------
        lag : int
            The least distance from the model's last training row at which a test row counts.
        """
        return np.asarray(len(self.lags) - np.searchsorted(self.lags, lag), dtype=np.float64)

    def total(self, values: FloatArray, lag: int) -> float:
        """Sum `values`, which has one entry a row, over the rows at `lag` or further.

        Parameters
        ----------
        values : ndarray of shape (n_rows,)
            One value for each test row.
        lag : int
            The least distance from the model's last training row at which a test row counts.
        """
        return float(values[np.searchsorted(self.lags, lag) :].sum())


@dataclass(frozen=True, eq=False)
class BalancedFold(HeldOutFold):
    """A fold whose rows count only in whole rounds of the phases of a period.

    Each row has the lag of the earliest row of its round, so that rounds count whole or not at all.
    """

    n_test_rows: int

    def __post_init__(self) -> None:
        pass  # `of` starts from a fold that is already checked

    @classmethod
    def of(cls, fold: HeldOutFold, phases: IntArray, period: int) -> "BalancedFold":
        """Keep the latest complete rounds, refusing a fold that has none."""
        rounds = complete_rounds(phases, period)
        if not len(rounds):
            raise CertificateError(
                f"A test fold of {len(phases):,} rows does not cover all {period:,} phases "
                "(positions) of the period, as it is too short or has holes. So it says nothing "
                "about a whole period. Use more rows, fewer folds or a shorter period."
            )
        lags = np.repeat(fold.lags[rounds].min(axis=1), period)
        return cls(fold.losses[rounds.ravel()], lags, len(phases))

    @property
    def size(self) -> float:
        return float(self.n_test_rows)


@dataclass(frozen=True, eq=False)
class ProjectedFold(HeldOutFold):
    """A fold extended by hypothetical rows with the same losses. It is for projections only."""

    extra_rows: int

    def __post_init__(self) -> None:
        pass  # it extends a fold that is already checked

    @property
    def longest_lag(self) -> int:
        return super().longest_lag + self.extra_rows

    def _count_extra(self, lag: int | IntArray) -> FloatArray:
        return np.asarray(np.clip(self.longest_lag - lag + 1.0, 0, self.extra_rows))

    def count(self, lag: int | IntArray) -> FloatArray:
        return super().count(lag) + self._count_extra(lag)

    def total(self, values: FloatArray, lag: int) -> float:
        return super().total(values, lag) + float(self._count_extra(lag) * values.mean())


def sequential_bound(
    folds: Sequence[HeldOutFold],
    cap: float,
    delta: float,
    mixing: Mixing,
    *,
    horizon: int | None = None,
    n_candidates: int = 1,
    lag: int | None = None,
    majority_vote: bool = False,
) -> Bound:
    """Bound the mean risk of the folds' models, each weighted by its share of the test rows.

    For a convex loss, that also bounds the risk of their weighted average.

    Parameters
    ----------
    folds : sequence of HeldOutFold
        Disjoint test blocks, fixed in advance.
    cap : float
        The largest possible loss.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The declared mixing rate of the rows.
    horizon : int, optional
        Bound the expected mean loss over this many next rows, given the training rows. By default
        the bound is on the long-run expected loss.
    n_candidates : int, default=1
        The number of candidates that the model was picked from on the same rows.
    lag : int, optional
        The distance q, in rows, at which the bound allows for dependence. It must be fixed in
        advance. By default it is chosen from the row counts and the rate.
    majority_vote : bool, default=False
        Bound the error rate of the weighted vote of classifiers, which doubles the bound.

    Returns
    -------
    Bound

    See Also
    --------
    CertifiedRegressor : Give any regressor, pipeline or search the sequential certificate.

    Examples
    --------
    >>> from sklearn_stability.mixing import MDependent
    >>> fold = HeldOutFold(losses=[0.0] * 1000, lags=range(10, 1010))
    >>> round(sequential_bound([fold], 1.0, 0.05, MDependent(9)).value, 6)
    0.039197
    """
    cap = check_number(cap, "cap", above=0)
    if not folds or any(fold.losses.min() < 0 or fold.losses.max() > cap for fold in folds):
        raise ValueError(f"folds must hold at least one fold, with losses in [0, cap={cap:g}].")
    budget = Budget.open(delta, mixing, cap, horizon, n_candidates)
    # Beyond this lag some fold has no counted row, and nothing below the cap can be certified.
    last = min(fold.longest_lag for fold in folds)
    if lag is None:
        lag = budget.choose_lag(
            lambda lags: np.sum([fold.count(lags) for fold in folds], axis=0), last, _PRICE_OF_A_LAG
        )
    elif check_count(lag, "lag") > last:
        raise ValueError(f"lag={lag} leaves a fold with no counted row. Use at most {last}.")
    budget.charge_dependence(lag)

    sizes = np.array([fold.size for fold in folds])
    counted = np.array([fold.count(lag) for fold in folds])
    n_counted = float(counted.sum())
    imbalance = max(float(np.max((sizes / sizes.sum()) / (counted / n_counted))), 1.0)
    risk = sum(fold.total(fold.losses, lag) for fold in folds) / n_counted
    mean_logs = [
        sum(fold.total(np.log1p(-bet * (fold.losses / cap)), lag) for fold in folds) / n_counted
        for bet in BETS
    ]
    root = wealth_root(np.array(mean_logs), n_counted / lag, budget.delta)
    balanced = cap * root + budget.terms["dependence"]
    terms = {"deviation": max(cap * root - risk, 0.0), "fold_imbalance": (imbalance - 1) * balanced}
    if majority_vote:
        terms["majority_vote"] = imbalance * balanced
    return budget.close(
        risk,
        terms,
        fold_test_rows=sizes.astype(np.int64),
        fold_counted_rows=counted.astype(np.int64),
        n_counted=int(n_counted),
        imbalance=imbalance,
        bets=BETS,
        mean_log_payoffs=mean_logs,
        wealth_root=root,
    )


def perfect_share(n_rows: int, delta: float, mixing: Mixing) -> float:
    """Return a perfect forecaster's bound on the default folds, as a share of the cap."""
    size = 3 * min(n_rows, MOST_ROWS) // 20
    if size < mixing.period:
        return 1.0
    budget = Budget.open(delta, mixing, 1.0, None, 1)

    def counted(lags: IntArray) -> FloatArray:
        return np.asarray(5.0 * ((size - lags + 1) // mixing.period * mixing.period))

    lag = budget.choose_lag(counted, size - mixing.period + 1, _PRICE_OF_A_LAG)
    budget.charge_dependence(lag)
    root = wealth_root(np.zeros(len(BETS)), float(counted(np.array(lag))) / lag, budget.delta)
    return min(root + budget.terms["dependence"], 1.0)
