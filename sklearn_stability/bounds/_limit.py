"""Limits on the next window's observed error.

Proved in docs/proofs/error-limit.md.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from sklearn_stability._utils import FloatArray, check_count, check_delta

_LEAST_DEBT, _MOST_DEBT = -2, 3


@dataclass(frozen=True, eq=False)
class WindowLimits:
    """The error limits of all past windows, followed by that of the next window.

    Attributes
    ----------
    limits : ndarray of shape (n_windows + 1,)
        A limit is NaN until there are enough earlier windows, and infinite while there have been
        too many breaches.
    order_statistics : ndarray of shape (n_windows + 1,)
        The limits before they are corrected for past breaches.

    See Also
    --------
    window_limits : Set a limit for each window's score from the scores before it.
    TrackRecord.error_limit : Give a limit for the error that will be observed in the next window.
    """

    limits: FloatArray
    order_statistics: FloatArray


def windows_needed(delta: float, dependence: int = 1, unscored: int = 0) -> int:
    """Return how many scored windows are needed before the first limit can be set.

    Parameters
    ----------
    delta : float
        The share of windows that may breach their limit.
    dependence : int, default=1
        τ: scores with this many windows between them are declared independent.
    unscored : int, default=0
        g: how many earlier windows are not yet scored when a limit is set.

    See Also
    --------
    window_limits : Set a limit for each window's score from the scores before it.
    TrackRecord.error_limit : Give a limit for the error that will be observed in the next window.

    Examples
    --------
    >>> windows_needed(0.1), windows_needed(0.1, dependence=0)
    (19, 9)
    """
    late = check_count(unscored, "unscored", at_least=0)
    spare = check_count(dependence, "dependence", at_least=0) + late
    return math.ceil((1 + spare) / _exact(delta)) - 1 - late


def window_limits(
    scores: ArrayLike, delta: float, *, dependence: int = 1, unscored: int = 0
) -> WindowLimits:
    """Set a limit for each window's score from the scores before it.

    If the scores are stationary, each limit is breached with probability at most δ. Whatever they
    do, any N consecutive limits have fewer than ``δ * N + 6 + unscored`` breaches.

    Parameters
    ----------
    scores : array-like of shape (n_windows,)
        The error of each window, at least 0 and in time order. NaN stands for an undefined score,
        which counts as infinite.
    delta : float
        The share of windows that may breach their limit.
    dependence : int, default=1
        τ: scores with this many windows between them are declared independent.
    unscored : int, default=0
        g: how many earlier windows are not yet scored when a limit is set.

    Returns
    -------
    WindowLimits

    See Also
    --------
    TrackRecord.error_limit : Give a limit for the error that will be observed in the next window.

    References
    ----------
    Barber and Pananjady, "Predictive inference for time series" (2025).

    Examples
    --------
    >>> window_limits(range(1, 23), delta=0.1).limits[19:].round(4)
    array([19.    , 20.    , 23.8606, 24.5016])
    """
    values = np.array(scores, dtype=np.float64)
    if values.ndim != 1 or np.any(values < 0):
        raise ValueError("scores must be a list of numbers that are at least 0.")
    values[np.isnan(values)] = math.inf
    share, late = _exact(delta), check_count(unscored, "unscored", at_least=0)
    spare = check_count(dependence, "dependence", at_least=0) + late
    longest = math.ceil((5 + spare) / share) - 1 - late
    limits, statistics = np.full((2, len(values) + 1), np.nan)
    debt = Fraction(0)
    for window in range(late + 1, len(values) + 1):
        newest = window - late - 1
        if not np.isnan(limits[newest]):
            debt = max(Fraction(_LEAST_DEBT), debt + int(values[newest] > limits[newest]) - share)
        past = values[max(newest + 1 - longest, 0) : newest + 1]
        rank = math.floor(share * (len(past) + late + 1)) - spare
        if rank >= 1:
            statistics[window] = np.partition(past, -rank)[-rank]
            limits[window] = math.inf
            if debt < _MOST_DEBT:
                limits[window] = (
                    statistics[window] * max(1.0, float(2 / (_MOST_DEBT - debt))) ** 0.25
                )
    return WindowLimits(limits, statistics)


def _exact(delta: float) -> Fraction:
    """Read δ as an exact decimal fraction, so that 0.1 × 30 is exactly 3."""
    return Fraction(repr(check_delta(delta)))
