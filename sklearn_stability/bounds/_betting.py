"""The delayed betting lemma, on which the sequential and PAC-Bayes bounds rest.

Proved in docs/proofs/betting.md.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from sklearn_stability._utils import FloatArray, check_count, check_delta, check_finite_array

BETS = np.array([1 - 2.0**-k for k in (10, 8, 6, 5, 4, 3, 2)] + [2.0**-k for k in range(1, 10)])
BETS.flags.writeable = False


def betting_upper_bound(losses: ArrayLike, delta: float, lag: int = 1) -> float:
    """Bound the mean of ``E[losses[t] | the past up to t - lag]`` with probability 1 − δ.

    Parameters
    ----------
    losses : array-like of shape (n_rows,)
        The loss of each row, scaled to [0, 1]. The set of rows must be fixed in advance.
    delta : float
        The probability that the bound may fail.
    lag : int, default=1
        The distance q: each expectation is given the rows at least this far back. It must be fixed
        in advance.

    See Also
    --------
    sequential_bound : Bound the mean risk of the folds' models, each weighted by its share of the
        test rows.
    long_run_bound : Bound the long-run mean of a series of losses.

    Examples
    --------
    >>> round(betting_upper_bound([0.0] * 1000, delta=0.05, lag=10), 6)
    0.039197
    """
    values = check_finite_array(losses, "losses", ndim=1)
    if values.min() < 0 or values.max() > 1:
        raise ValueError(
            f"losses must lie in [0, 1], but they span [{values.min():g}, {values.max():g}]. "
            "Divide them by the largest possible loss."
        )
    means = np.array([np.log1p(-bet * values).mean() for bet in BETS])
    return wealth_root(means, len(values) / check_count(lag, "lag"), check_delta(delta))


def wealth_root(mean_logs: FloatArray, effective_rows: float, delta: float) -> float:
    """Return the u at which the mean wealth over the bets is 1/δ, or 1 if it never is.

    `mean_logs` holds the mean of ln(1 − νℓ) for each bet ν, and `effective_rows` is n/q.
    """
    target = math.log(len(BETS)) - math.log(delta)
    low, high = 0.0, 1.0
    # Bisection, because its upper end is never below the root.
    for _ in range(64):
        middle = (low + high) / 2
        if np.logaddexp.reduce(effective_rows * (mean_logs - np.log1p(-BETS * middle))) < target:
            low = middle
        else:
            high = middle
    return high
