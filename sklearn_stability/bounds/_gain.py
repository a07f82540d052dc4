"""A bound on the mean gain of one forecaster over another, which assumes nothing of the process.

Proved in docs/proofs/gain.md.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from sklearn_stability._utils import (
    MOST_ROWS,
    FloatArray,
    check_count,
    check_delta,
    check_finite_array,
    spans,
)

_EXPONENTS = np.arange(-30, 51)
_WEIGHTS = 1 / (1 + ((_EXPONENTS - 3) / 4) ** 2)
_LOG_WEIGHTS = np.log(_WEIGHTS / _WEIGHTS.sum())
_BLOCK_STEPS = 4096
# Up to this many times r, no sum of payoffs can overflow.
_WIDEST_RATIO = 1e250


def gain_bound(
    gains: ArrayLike, floors: ArrayLike, ceilings: ArrayLike, delta: float, lag: int
) -> float:
    """Return a lower bound on the mean expected gain of all the steps.

    With probability 1 − δ it holds after every step at once, so it may be looked at as often as
    one likes. Each expectation is given what was known when that step was issued.

    Parameters
    ----------
    gains : array-like of shape (n_steps,)
        Each step's mean of the baseline's loss minus the forecast's.
    floors, ceilings : array-like of shape (n_steps,)
        The least and the greatest that each gain could have been, known when its step was issued.
    delta : float
        The probability that the bound may ever fail.
    lag : int
        A step's gain is known by the time that the step this many places later is issued.

    Returns
    -------
    float

    See Also
    --------
    gain_path : The bound after each step.

    References
    ----------
    Choe and Ramdas, "Comparing Sequential Forecasters".

    Examples
    --------
    >>> gains = [0.3, -0.1, 0.2, 0.0] * 250
    >>> round(gain_bound(gains, [-0.5] * 1000, [0.5] * 1000, delta=0.05, lag=3), 6)
    0.065704
    """
    return float(_bounds(gains, floors, ceilings, delta, lag, every_step=False)[-1])


def gain_path(
    gains: ArrayLike, floors: ArrayLike, ceilings: ArrayLike, delta: float, lag: int
) -> FloatArray:
    """Return the lower bound on the mean expected gain after each step.

    Parameters
    ----------
    gains : array-like of shape (n_steps,)
        Each step's mean of the baseline's loss minus the forecast's.
    floors : array-like of shape (n_steps,)
        The least that each gain could have been, known when its step was issued.
    ceilings : array-like of shape (n_steps,)
        The most that each gain could have been, known when its step was issued.
    delta : float
        The probability that the bound may ever fail.
    lag : int
        A step's gain is known by the time that the step this many places later is issued.

    See Also
    --------
    gain_bound : Return a lower bound on the mean expected gain of all the steps.
    TrackRecord.gain : Prove how much better one forecast was than another, over the period
        observed.

    References
    ----------
    Choe and Ramdas, "Comparing Sequential Forecasters".
    """
    return _bounds(gains, floors, ceilings, delta, lag, every_step=True)


def _bounds(
    gains: ArrayLike,
    floors: ArrayLike,
    ceilings: ArrayLike,
    delta: float,
    lag: int,
    every_step: bool,
) -> FloatArray:
    gain, floor, ceiling = _check_steps(gains, floors, ceilings)
    lag, n_steps = check_count(lag, "lag", at_most=MOST_ROWS), len(gain)
    level = (1 - 1 / lag) * math.log(4) - math.log(check_delta(delta))
    bounds = np.zeros(n_steps)
    if not np.any(ceiling > floor):
        return bounds
    first = int(np.argmax(ceiling > floor))
    # Everything is measured in units of r, so that the bets neither overflow nor underflow.
    unit = ceiling[first] / 2 - floor[first] / 2
    if not unit or max(np.abs(gain).max(), -floor.min()) / _WIDEST_RATIO > unit:
        raise ValueError(
            f"The floor and the ceiling of step {first} set the scale of the test, but they are "
            "too close together compared with those of later steps. Start the record after that "
            "step."
        )
    gain, floor, bets = gain / unit, floor / unit, 2.0**-_EXPONENTS
    known = np.maximum(np.arange(1, n_steps + 1) - lag, 0)
    guess = np.append(0.0, np.cumsum(gain))[known] / (known + 1)

    totals = np.zeros((1, len(bets)))
    for steps in spans(n_steps, _BLOCK_STEPS, start=first):
        d, low, mean = gain[steps, None], floor[steps, None], guess[steps, None]
        # Written so that rounding cannot take the stake below −1/2.
        stake = np.minimum(np.maximum(bets * (d - mean), bets * (d - low) - 0.5), 1.0)
        payoffs = np.minimum(bets * mean, bets * low + 0.5) + np.log1p(stake)
        totals = totals[-1] + np.cumsum(payoffs, axis=0)
        counts = np.arange(steps.start + 1, steps.stop + 1)
        if every_step:
            bounds[steps] = _roots(totals / lag, np.outer(counts / lag, bets), level)
    bounds[-1:] = _roots(totals[-1:] / lag, n_steps / lag * bets[None], level)
    return np.asarray(bounds * unit)


def _check_steps(
    gains: ArrayLike, floors: ArrayLike, ceilings: ArrayLike
) -> tuple[FloatArray, FloatArray, FloatArray]:
    named = {"gains": gains, "floors": floors, "ceilings": ceilings}
    gain, floor, ceiling = (check_finite_array(v, name, ndim=1) for name, v in named.items())
    if not gain.shape == floor.shape == ceiling.shape:
        raise ValueError("gains, floors and ceilings must have one entry for each step.")
    if floor.max() > 0 or ceiling.min() < 0:
        raise ValueError("floors must be at most 0, and ceilings at least 0.")
    # The allowance for rounding must not grow with the ceiling, which may be as loose as one likes.
    below = gain < floor * (1 + 2e-9)
    if below.any():
        step = int(below.argmax())
        raise ValueError(
            f"The gain of step {step}, {gain[step]:.6g}, is below its floor of {floor[step]:.6g}. "
            "A floor must hold for every actual that was possible."
        )
    return np.maximum(gain, floor), floor, ceiling


def _roots(offsets: FloatArray, slopes: FloatArray, level: float) -> FloatArray:
    """Solve Σ weight·exp(offset − slope·u) = exp(level) for u, in each row."""
    # Where each term alone would reach the level. Differences from these cannot all underflow.
    alone = (offsets + (_LOG_WEIGHTS - level)) / slopes
    # The logarithm of the sum is convex and falls, so Newton's steps never pass the root.
    roots: FloatArray = alone.max(axis=1)
    for _ in range(100):
        terms = np.exp(slopes * (alone - roots[:, None]))
        total = terms.sum(axis=1)
        step = np.zeros(len(roots))
        np.divide(xlogy(total, total), (terms * slopes).sum(axis=1), out=step, where=total > 1)
        roots += step
        if np.all(step <= 1e-13 * (np.abs(roots) + 1e-3)):
            break
    return roots
