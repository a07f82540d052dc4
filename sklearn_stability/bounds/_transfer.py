"""The transfer bound: carry the tested risk of earlier fits over to the fit on all rows.

Proved in docs/proofs/transfer.md.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sklearn_stability._utils import check_count, check_number
from sklearn_stability.bounds._budget import Budget
from sklearn_stability.bounds._pac_bayes import Posterior, pac_bayes_bound, pac_bayes_lag
from sklearn_stability.bounds._result import Bound
from sklearn_stability.bounds._sequential import HeldOutFold, sequential_bound
from sklearn_stability.mixing import Mixing

#: The share of δ that covers how far the model lies from its references.
_MOVEMENT_SHARE = 0.1


@dataclass(frozen=True)
class Movement:
    """How a model h differs from one of its references.

    Attributes
    ----------
    norm : float
        An upper bound on the norm of the difference, in the kernel's function space.
    posteriors : sequence of Posterior
        From `gaussian_posteriors`, for the difference divided by `norm`: its values at the counted
        rows are the residuals, its squared norm is 1, and the width is κ. The loss is the squared
        error if that is certified, and otherwise the absolute error.

    See Also
    --------
    transfer_bound : Bound the risk of a kernel model by that of references which were fitted on
        earlier rows.
    sequential_bound : Bound the mean risk of the folds' models, each weighted by its share of the
        test rows.
    """

    norm: float
    posteriors: Sequence[Posterior]


def transfer_bound(
    folds: Sequence[HeldOutFold],
    movements: Callable[[int], tuple[Sequence[Movement], int]],
    cap: float,
    delta: float,
    mixing: Mixing,
    *,
    kappa: float,
    slope: float | None,
    n_rows: int,
    horizon: int | None = None,
    n_candidates: int = 1,
    n_kernels: int | None = None,
) -> Bound:
    """Bound the risk of a kernel model by that of references which were fitted on earlier rows.

    Parameters
    ----------
    folds : sequence of HeldOutFold
        Each reference's losses on its own test block.
    movements : callable
        Given a lag, it returns a Movement for each fold, and the number of rows that their
        posteriors count. The lag matters only if the kernel was fitted on early rows.
    cap : float
        The largest possible loss.
    delta : float
        The probability that the bound may fail.
    mixing : Mixing
        The declared rate of the rows.
    kappa : float
        κ, with K(x, x) ≤ κ² at every x.
    slope : float or None
        The most that the loss changes for each unit of h, or None for the squared error.
    n_rows : int
        About how many rows `movements` will count. It only guides the choice of the lag.
    horizon : int, optional
        Bound the expected mean loss over this many next rows.
    n_candidates : int, default=1
        How many models were tried.
    n_kernels : int, optional
        How many of those differ in kernel or κ. The default is all.

    Returns
    -------
    Bound

    See Also
    --------
    sequential_bound : Bound the mean risk of the folds' models, each weighted by its share of the
        test rows.
    """
    budget = Budget.open(delta, mixing, cap, horizon, n_candidates)
    reserved = _MOVEMENT_SHARE * budget.delta
    tested = sequential_bound(folds, cap, budget.delta - reserved, mixing)
    shares = np.array(tested.parameters["fold_counted_rows"]) / tested.parameters["n_counted"]

    # All the candidates of one kernel share this event, so they pool what they set aside.
    pooled = reserved * n_candidates / check_count(n_kernels or n_candidates, "n_kernels")
    largest = check_number(kappa, "kappa", above=0) ** (2 if slope is None else 1)
    lag = pac_bayes_lag(n_rows, pooled, mixing)
    moved, n_counted = movements(lag)
    sizes = [
        pac_bayes_bound(0.0, item.posteriors, largest, n_counted, pooled, mixing, lag=lag)
        for item in moved
    ]
    means = np.minimum([size.value for size in sizes], largest)
    norms = np.array([item.norm for item in moved])

    terms = {name: tested.terms[name] for name in ("deviation", "dependence")}
    if slope is None:
        reference_risk = tested.empirical_risk + sum(terms.values())
        extra = float(shares @ (norms * norms * means))
        terms["transfer"] = extra + 2 * math.sqrt(reference_risk * extra)
    else:
        terms["transfer"] = slope * float(shares @ (norms * means))
    kept = ("lag", "dependence_coefficient", "delta_dependence", "delta_theorem", "n_counted")
    parameters = {name: tested.parameters[name] for name in (*kept, "bets", "mean_log_payoffs")}
    recorded = ("kl", "first_moment", "second_moment", "bet")
    parameters |= {
        "wealth_root": tested.parameters["wealth_root"],
        "reference_rows": tested.parameters["fold_counted_rows"],
        "norms": norms,
        "movement_means": means,
        "movement_posteriors": [[size.parameters[name] for name in recorded] for size in sizes],
        "movement_lag": lag,
        "movement_rows": n_counted,
        "movement_delta": sizes[0].parameters["delta_theorem"],
        "movement_dependence": sizes[0].terms["dependence"],
        "grid_size": sizes[0].parameters["grid_size"],
        "delta_set_aside": reserved,
        "kappa": kappa,
        "slope": slope,
    }
    return Bound(tested.empirical_risk, terms | budget.terms, budget.parameters | parameters)
