"""Generalisation bounds for stable algorithms on mixing rows.

Proved in docs/proofs/stability.md. They correct Theorem 2 of Mohri and Rostamizadeh, "Stability
Bounds for Non-i.i.d. Processes". Every gap and block length is chosen without the data.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from sklearn_stability._utils import (
    MOST_ROWS,
    FloatArray,
    IntArray,
    check_count,
    check_number,
    check_option,
)
from sklearn_stability.bounds._budget import Budget
from sklearn_stability.bounds._grids import integer_grid, lag_grid
from sklearn_stability.bounds._result import Bound
from sklearn_stability.mixing import Mixing, check_mixing

_Slack = tuple[dict[str, float], dict[str, Any]]


@dataclass(frozen=True)
class _Setting:
    beta_hat: float
    loss_bound: float
    n_rows: int
    mixing: Mixing

    def __post_init__(self) -> None:
        check_number(self.beta_hat, "beta_hat", at_least=0, allow_infinite=True)
        check_number(self.loss_bound, "loss_bound", at_least=0)
        object.__setattr__(self, "n_rows", check_count(self.n_rows, "n_rows", at_most=MOST_ROWS))
        check_mixing(self.mixing)

    @cached_property
    def beta_steps(self) -> tuple[IntArray, FloatArray]:
        """The lags at which β changes, and its value from each on."""
        lags = lag_grid(self.n_rows)
        return _steps(lags, self.mixing.beta(lags))

    @property
    def lipschitz(self) -> float:
        """The most that risk minus training loss changes with one row."""
        return 2 * self.beta_hat + self.loss_bound / self.n_rows


_Theorem = Callable[[_Setting, float], _Slack]


def stability_bound(
    empirical_risk: float,
    beta_hat: float,
    loss_bound: float,
    n_rows: int,
    delta: float,
    mixing: Mixing,
    *,
    theorem: str = "best",
    solver_term: float = 0.0,
    horizon: int | None = None,
    n_candidates: int = 1,
    cap: float | None = None,
) -> Bound:
    """Bound the risk of any uniformly stable algorithm that is symmetric in its rows.

    Parameters
    ----------
    empirical_risk : float
        The mean training loss. Pass 0 to get only the slack, which is what the theorem adds to it.
    beta_hat : float
        The stability coefficient β̂. Replacing a row changes the loss at any point by at most β̂,
        and removing one by β̂/2.
    loss_bound : float
        M, the largest loss.
    n_rows : int
        The number of training rows, m.
    delta : float
        The probability that the bound may fail.
    mixing : Mixing
        The declared rate of the rows.
    theorem : {"best", "phi", "beta"}, default="best"
        Whether to use the theorem for φ-mixing or for β-mixing. What each adds to the training loss
        does not depend on the data, so "best" takes the smaller at no cost in δ.
    solver_term : float, default=0
        What to add to the bound for an inexact solver. The function `solver_term` computes it.
    horizon : int, optional
        Bound the expected mean loss over this many next rows, given the training rows, rather
        than the loss on a fresh row.
    n_candidates : int, default=1
        The size of the whole grid that this model was picked from on the same rows.
    cap : float, optional
        The largest loss of the deployed model, for the horizon term. By default `loss_bound`
        plus `solver_term`.

    Returns
    -------
    Bound

    See Also
    --------
    stability_constants : Return β̂ and M for the exact minimiser of ``mean(cost) + lam * ‖h‖²``.
    leave_block_out_bound : Bound the risk of the model fitted on all rows, from its leave-block-out
        loss.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".

    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".

    Examples
    --------
    >>> from sklearn_stability.mixing import MDependent
    >>> round(stability_bound(0.0, 1e-4, 1.0, 10_000, 0.05, MDependent(5)).value, 4)
    0.1653
    """
    theorems: dict[str, _Theorem] = {"phi": _phi_slack, "beta": _beta_slack}
    check_option(theorem, "theorem", ("best", *theorems))
    slacks = [slack for name, slack in theorems.items() if theorem in ("best", name)]
    setting = _Setting(beta_hat, loss_bound, n_rows, mixing)
    shared = (solver_term, delta, horizon, n_candidates, cap)
    bounds = [_assemble(slack, setting, empirical_risk, *shared) for slack in slacks]
    return min(bounds, key=lambda bound: bound.slack)


def phi_mixing_bound(
    empirical_risk: float,
    beta_hat: float,
    loss_bound: float,
    n_rows: int,
    delta: float,
    mixing: Mixing,
    **options: Any,
) -> Bound:
    """Return the φ-mixing stability bound, at its best gap and block length.

    Parameters
    ----------
    empirical_risk : float
        The mean training loss.
    beta_hat : float
        The stability coefficient β̂: the most that replacing one training row changes the loss at
        any point. Removing a row may change it by at most β̂/2.
    loss_bound : float
        The largest possible loss, M.
    n_rows : int
        The number of training rows, m.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The declared mixing rate of the rows.
    **options : dict
        Further arguments of `stability_bound`: `solver_term`, `horizon`, `n_candidates` and `cap`.

    See Also
    --------
    stability_bound : Bound the risk of any uniformly stable algorithm that is symmetric in its
        rows.
    beta_mixing_bound : Return the β-mixing stability bound, at its best blocks and gap.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".
    """
    return stability_bound(
        empirical_risk, beta_hat, loss_bound, n_rows, delta, mixing, theorem="phi", **options
    )


def beta_mixing_bound(
    empirical_risk: float,
    beta_hat: float,
    loss_bound: float,
    n_rows: int,
    delta: float,
    mixing: Mixing,
    **options: Any,
) -> Bound:
    """Return the β-mixing stability bound, at its best blocks and gap.

    Parameters
    ----------
    empirical_risk : float
        The mean training loss.
    beta_hat : float
        The stability coefficient β̂: the most that replacing one training row changes the loss at
        any point. Removing a row may change it by at most β̂/2.
    loss_bound : float
        The largest possible loss, M.
    n_rows : int
        The number of training rows, m.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The declared mixing rate of the rows.
    **options : dict
        Further arguments of `stability_bound`: `solver_term`, `horizon`, `n_candidates` and `cap`.

    See Also
    --------
    stability_bound : Bound the risk of any uniformly stable algorithm that is symmetric in its
        rows.
    phi_mixing_bound : Return the φ-mixing stability bound, at its best gap and block length.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".
    """
    return stability_bound(
        empirical_risk, beta_hat, loss_bound, n_rows, delta, mixing, theorem="beta", **options
    )


def leave_block_out_gap(beta_hat: float, loss_bound: float, n_rows: int, mixing: Mixing) -> int:
    """Return the gap b that makes the leave-block-out bound tightest, without using the data.

    Parameters
    ----------
    beta_hat : float
        The stability coefficient β̂: the most that replacing one training row changes the loss at
        any point. Removing a row may change it by at most β̂/2.
    loss_bound : float
        The largest possible loss, M.
    n_rows : int
        The number of training rows, m.
    mixing : Mixing
        The declared mixing rate of the rows.

    See Also
    --------
    leave_block_out_bound : Bound the risk of the model fitted on all rows, from its leave-block-out
        loss.
    stability_bound : Bound the risk of any uniformly stable algorithm that is symmetric in its
        rows.
    """
    setting = _Setting(beta_hat, loss_bound, n_rows, mixing)
    return _best_gap(setting, removal_cost=beta_hat / 2)


def leave_block_out_bound(
    held_out_risk: float,
    beta_hat: float,
    loss_bound: float,
    n_rows: int,
    delta: float,
    mixing: Mixing,
    *,
    gap: int,
    solver_term: float = 0.0,
    horizon: int | None = None,
    n_candidates: int = 1,
    cap: float | None = None,
) -> Bound:
    """Bound the risk of the model fitted on all rows, from its leave-block-out loss.

    This extends equation 7 of Razaq and Hamza, "An Application of Stability to Regularization in
    Hilbert Space", to φ-mixing rows.

    Parameters
    ----------
    held_out_risk : float
        The mean loss of each row under the model trained without it and the `gap` rows on each
        side of it, at the same ``alpha`` or ``C``.
    beta_hat : float
        The stability coefficient β̂: the most that replacing one training row changes the loss at
        any point. Removing a row may change it by at most β̂/2.
    loss_bound : float
        The largest possible loss, M.
    n_rows : int
        The number of training rows, m.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The declared mixing rate of the rows.
    gap : int
        The number of rows b that are left out on each side. It must be fixed before seeing the
        data, for instance by `leave_block_out_gap`.
    solver_term : float, default=0
        What to add to the bound for an inexact solver. The function `solver_term` computes it.
    horizon : int, optional
        Bound the expected mean loss over this many next rows, given the training rows. By default
        the bound is on the long-run expected loss.
    n_candidates : int, default=1
        The number of candidates that the model was picked from on the same rows.
    cap : float, optional
        The largest loss of the deployed model, for the horizon term. The default is `loss_bound`
        plus `solver_term`.

    See Also
    --------
    leave_block_out_gap : Return the gap b with the least leave-block-out slack.
    stability_bound : Bound the risk of any uniformly stable algorithm that is symmetric in its
        rows.

    References
    ----------
    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".

    Examples
    --------
    >>> from sklearn_stability.mixing import IID
    >>> round(leave_block_out_bound(0.0, 1e-4, 1.0, 10_000, 0.05, IID(), gap=0).value, 6)
    0.036766
    """
    slack = partial(_phi_slack, held_out_gap=check_count(gap, "gap", at_least=0))
    shared = (solver_term, delta, horizon, n_candidates, cap)
    return _assemble(slack, _Setting(beta_hat, loss_bound, n_rows, mixing), held_out_risk, *shared)


def _assemble(
    slack: _Theorem,
    setting: _Setting,
    empirical_risk: float,
    solver_term: float,
    delta: float,
    horizon: int | None,
    n_candidates: int,
    cap: float | None,
) -> Bound:
    check_number(empirical_risk, "empirical_risk", at_least=0)
    check_number(solver_term, "solver_term", at_least=0, allow_infinite=True)
    cap = setting.loss_bound + solver_term if cap is None else cap
    budget = Budget.open(delta, setting.mixing, cap, horizon, n_candidates)
    with np.errstate(over="ignore"):
        terms, choices = slack(setting, budget.delta)
    return budget.close(
        empirical_risk,
        terms | {"solver": solver_term},
        beta_hat=setting.beta_hat,
        loss_bound=setting.loss_bound,
        n_rows=setting.n_rows,
        **choices,
    )


def _best_gap(setting: _Setting, removal_cost: float) -> int:
    lags, coefficients = setting.beta_steps
    with np.errstate(over="ignore"):
        bias = (2 * lags - 1) * removal_cost + 3 * setting.loss_bound * coefficients
    return int(lags[np.argmin(bias)]) - 1


def _phi_slack(setting: _Setting, delta: float, held_out_gap: int | None = None) -> _Slack:
    if held_out_gap is None:
        removal_cost = setting.beta_hat
        gap = _best_gap(setting, removal_cost)
    else:
        gap, removal_cost = held_out_gap, setting.beta_hat / 2
    length, n_blocks, coupling = _best_phi_blocks(setting.n_rows, setting.mixing)
    spread = length * coupling * math.sqrt(-n_blocks * math.log(delta) / 2)
    coefficient = setting.mixing.beta(gap + 1)
    terms = {
        "stability": (2 * gap + 1) * removal_cost,
        "dependence": 3 * setting.loss_bound * coefficient,
        "deviation": setting.lipschitz * spread,
    }
    return terms, {
        "theorem": "phi",
        "gap": gap,
        "gap_coefficient": coefficient,
        "block_length": length,
        "n_blocks": n_blocks,
        "coupling_sum": coupling,
    }


def _best_phi_blocks(n_rows: int, mixing: Mixing) -> tuple[int, int, float]:
    """Return the block length a, the count n and Δ with the least a·Δ·√n."""
    lags = lag_grid(n_rows)
    starts, heights = _steps(lags, np.minimum(1.0, 2 * mixing.phi(lags)))
    rows_before = np.append(starts - 1, n_rows).astype(np.float64)
    least, best = math.inf, (n_rows, 1, 1.0)
    for length in integer_grid(n_rows, bits=7).tolist():
        n_blocks = -(-n_rows // length)
        if math.sqrt(length * n_rows) >= least:
            break  # Δ ≥ 1 and n ≥ m/a, so no longer block can do better
        # Later blocks begin at lags 1, a + 1, 2a + 1, ...: count those on each step of φ.
        blocks_before = np.minimum(np.ceil(rows_before / length), n_blocks - 1)
        coupling = 1 + float(np.diff(blocks_before) @ heights)
        cost = length * coupling * math.sqrt(n_blocks)
        if cost < least:
            least, best = cost, (length, n_blocks, coupling)
    return best


def _steps(lags: IntArray, coefficients: FloatArray) -> tuple[IntArray, FloatArray]:
    """Keep only the lags at which the coefficient changes."""
    changes = np.diff(coefficients, prepend=np.inf) != 0
    return lags[changes], coefficients[changes]


def _beta_slack(setting: _Setting, delta: float) -> _Slack:
    m, beta_hat = setting.n_rows, setting.beta_hat
    lags, coefficients = setting.beta_steps
    # A coarse set of gaps will do, with those added at which β drops the most.
    tried = np.searchsorted(lags, integer_grid(m, bits=6), side="right") - 1
    tried = np.union1d(tried, np.argsort(np.diff(coefficients, prepend=1.0), kind="stable")[:32])
    lags, coefficients = lags[tried], coefficients[tried]
    gaps = (lags - 1)[:, np.newaxis]
    # Either the count or the length of the blocks is below about √m. The other fills the rows.
    small = integer_grid(min(m, 2 * math.isqrt(m) + 1), bits=7)
    counts = np.hstack(
        [np.broadcast_to(small, (len(lags), len(small))), (m + gaps) // (small + gaps)]
    )
    lengths = (m - (counts - 1) * gaps) // counts
    delta_left = delta - (counts - 1) * coefficients[:, np.newaxis]
    feasible = np.nonzero((lengths >= 1) & (delta_left > 0))  # one block of all rows always is
    counts, lengths, delta_left = counts[feasible], lengths[feasible], delta_left[feasible]
    left_out = m - counts * lengths
    terms = {
        "stability": lengths * beta_hat,
        "dependence": np.where(left_out > 0, beta_hat + setting.loss_bound / m, 0.0) * left_out,
        "deviation": setting.lipschitz * lengths * np.sqrt(-counts * np.log(delta_left) / 2),
    }
    best = int(np.argmin(np.sum(list(terms.values()), axis=0)))
    return {name: float(amounts[best]) for name, amounts in terms.items()}, {
        "theorem": "beta",
        "gap": int(lags[feasible[0][best]]) - 1,
        "gap_coefficient": float(coefficients[feasible[0][best]]),
        "block_length": int(lengths[best]),
        "n_blocks": int(counts[best]),
        "rows_left_out": int(left_out[best]),
        "delta_after_blocking": float(delta_left[best]),
    }
