"""The long-run mean of losses that are themselves stationary or periodic.

Proved in docs/proofs/long-run.md.
"""

import numpy as np
from numpy.typing import ArrayLike

from sklearn_stability._utils import check_finite_array, check_number
from sklearn_stability.bounds._result import Bound
from sklearn_stability.bounds._sequential import BalancedFold, HeldOutFold, sequential_bound
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.mixing import Mixing, check_mixing


def long_run_bound(
    losses: ArrayLike,
    cap: float,
    delta: float,
    mixing: Mixing,
    *,
    phases: ArrayLike | None = None,
    n_candidates: int = 1,
) -> Bound:
    """Bound the long-run mean of a series of losses.

    Parameters
    ----------
    losses : array-like of shape (n_steps,)
        The loss of each step, between 0 and `cap` and in time order. Their number must be fixed in
        advance.
    cap : float
        The largest possible loss.
    delta : float
        The probability that the bound may fail.
    mixing : Mixing
        The declared rate of the losses themselves.
    phases : array-like of int, optional
        For a periodic rate, each step's place in the period. By default no step is missing.
    n_candidates : int, default=1
        How many such bounds share `delta`.

    Returns
    -------
    Bound

    See Also
    --------
    TrackRecord.certificate : Bound the long-run error of the procedure that made a forecast.
    betting_upper_bound : Bound the mean of ``E[losses[t] | the past up to t - lag]`` with
        probability 1 − δ.

    Examples
    --------
    >>> from sklearn_stability.mixing import MDependent
    >>> round(long_run_bound([0.0] * 1000, 1.0, 0.05, MDependent(9)).value, 6)
    0.039197
    """
    values = check_finite_array(losses, "losses", ndim=1)
    if values.min() < 0 or values.max() > check_number(cap, "cap", above=0):
        raise ValueError(
            f"losses must lie between 0 and cap={cap:g}, but they span [{values.min():g}, "
            f"{values.max():g}]. To bound the mean capped loss, clip them to that range."
        )
    n_steps, period = len(values), check_mixing(mixing).period
    # No model was fitted on the steps before, so every step counts at any lag up to n_steps.
    fold = HeldOutFold(values, np.arange(n_steps, 2 * n_steps, dtype=np.int64))
    if period > 1:
        places = np.arange(n_steps) if phases is None else np.asarray(phases)
        if places.shape != values.shape or places.dtype.kind not in "iu":
            raise ValueError(f"phases must hold {n_steps} integers, one for each loss.")
        if len(np.unique(places % period)) < period:
            raise CertificateError(
                f"The {n_steps:,} steps do not cover all {period:,} phases (positions) of the "
                "period, so they say nothing about a whole period. Use a longer record or a "
                "shorter period."
            )
        fold = BalancedFold.of(fold, places % period, period)
    bound = sequential_bound([fold], cap, delta, mixing, n_candidates=n_candidates)
    terms = {name: bound.terms[name] for name in ("deviation", "dependence")}
    of_folds = ("fold_test_rows", "fold_counted_rows", "imbalance")
    kept = {name: value for name, value in bound.parameters.items() if name not in of_folds}
    return Bound(bound.empirical_risk, terms, kept)
