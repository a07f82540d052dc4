"""The PAC-Bayes bound, for any function in the space of a kernel that was fixed in advance.

Proved in docs/proofs/pac-bayes.md.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from sklearn_stability._utils import MOST_ROWS, check_count, check_number
from sklearn_stability.bounds._betting import BETS
from sklearn_stability.bounds._budget import Budget
from sklearn_stability.bounds._result import Bound
from sklearn_stability.mixing import Mixing

#: The prior scales that the union bound pays for, as multiples of the range's width.
PRIOR_SCALES = 2.0 ** (np.arange(-32, 16) / 2)
PRIOR_SCALES.flags.writeable = False
_GRID_SIZE = len(PRIOR_SCALES) * len(BETS)
# Stands in for the unknown divergence when the lag is chosen.
_PRICE_OF_A_LAG = 50.0


@dataclass(frozen=True)
class Posterior:
    """A Gaussian process centred on the fitted model, reduced to what the bound needs.

    Attributes
    ----------
    prior_scale : float
        The prior's standard deviation s, divided by the width of the target range. It must be one
        of ``2 ** (j / 2)`` for j in −32..15.
    shrinkage : float
        The parameter τ that shrinks the posterior's variance. It is recorded, but does not enter
        the bound.
    kl : float
        The Kullback–Leibler divergence of the posterior from the prior.
    first_moment, second_moment : float
        The means over the training rows of E[c/(2C)] and E[(c/(2C))²], where c is the loss under
        the posterior and C the largest possible loss.

    See Also
    --------
    pac_bayes_bound : Bound the risk of a kernel model by the best of some posteriors around it.
    gaussian_posteriors : Return Gaussian posteriors around a model, with a range of noise levels.
    """

    prior_scale: float
    shrinkage: float
    kl: float
    first_moment: float
    second_moment: float

    def __post_init__(self) -> None:
        if not np.any(np.abs(PRIOR_SCALES - self.prior_scale) <= 1e-15 * PRIOR_SCALES):
            raise ValueError(
                f"prior_scale must be 2 ** (j / 2) for a j in -32..15, got {self.prior_scale!r}."
            )
        for name in ("kl", "first_moment", "second_moment"):
            check_number(getattr(self, name), name, at_least=0, allow_infinite=True)


#: What stands in for the posteriors when no row can be counted. It gives a vacuous bound.
NO_ROWS = (Posterior(1.0, 0.0, 1e6, 1.0, 1.0),)


def pac_bayes_lag(
    n_rows: int, delta: float, mixing: Mixing, horizon: int | None = None, n_candidates: int = 1
) -> int:
    """Return the lag that `pac_bayes_bound` chooses for these arguments."""
    budget = Budget.open(delta, mixing, 1.0, horizon, n_candidates)
    return budget.choose_lag(lambda _: np.array(max(n_rows, 1.0)), max(n_rows, 1), _PRICE_OF_A_LAG)


def pac_bayes_bound(
    empirical_risk: float,
    posteriors: Sequence[Posterior],
    cap: float,
    n_rows: int,
    delta: float,
    mixing: Mixing,
    *,
    horizon: int | None = None,
    n_candidates: int = 1,
    lag: int | None = None,
) -> Bound:
    """Bound the risk of a kernel model by the best of some posteriors around it.

    Parameters
    ----------
    empirical_risk : float
        The mean training loss. It only sets how the bound is split into terms.
    posteriors : sequence of Posterior
        The candidate posteriors, such as those of `gaussian_posteriors`. They may depend on the
        data in any way.
    cap : float
        The largest possible loss.
    n_rows : int
        The number of training rows, m.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The declared mixing rate of the rows.
    horizon : int, optional
        Bound the expected mean loss over this many next rows, given the training rows. By default
        the bound is on the long-run expected loss.
    n_candidates : int, default=1
        How many kernels, feature sets and costs were tried. Models that differ only in λ count as
        one.
    lag : int, optional
        The distance q, in rows, at which the bound allows for dependence. It must be fixed in
        advance. By default it is chosen from the row count and the rate.

    Returns
    -------
    Bound

    See Also
    --------
    gaussian_posteriors : Return Gaussian posteriors around a model, with a range of noise levels.

    Examples
    --------
    >>> from sklearn_stability.mixing import IID
    >>> posterior = Posterior(0.25, 1.0, kl=20.0, first_moment=0.05, second_moment=0.004)
    >>> round(pac_bayes_bound(0.09, [posterior], 1.0, 10_000, 0.05, IID()).value, 4)
    0.1123
    """
    check_number(empirical_risk, "empirical_risk", at_least=0)
    cap = check_number(cap, "cap", above=0)
    n_rows = check_count(n_rows, "n_rows", at_most=MOST_ROWS)
    if not posteriors:
        raise ValueError("posteriors is empty. Pass at least one Posterior.")
    budget = Budget.open(delta, mixing, cap, horizon, n_candidates)
    if lag is None:
        lag = pac_bayes_lag(n_rows, budget.delta, mixing)
    budget.charge_dependence(lag)

    table = np.array([(p.kl, p.first_moment, p.second_moment) for p in posteriors])
    kl, first, second = table.T[:, :, np.newaxis]
    with np.errstate(over="ignore"):
        penalty = lag / n_rows * (kl + math.log(_GRID_SIZE) - math.log(budget.delta))
        exponents = BETS * first + (-np.log1p(-BETS) - BETS) * second + penalty
    values = -2 * cap / BETS * np.expm1(-exponents)
    best, bet = divmod(int(np.argmin(values)), len(BETS))
    value = max(float(values[best, bet]), empirical_risk)
    smoothed = min(max(2 * cap * posteriors[best].first_moment, empirical_risk), value)
    return budget.close(
        empirical_risk,
        {"posterior_noise": smoothed - empirical_risk, "complexity": value - smoothed},
        **asdict(posteriors[best]),
        bet=BETS[bet],
        grid_size=_GRID_SIZE,
        n_rows=n_rows,
    )
