"""How far a declared rate lets dependence inflate the variance of a sum."""

import math

import numpy as np

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.bounds import integer_grid
from sklearn_stability.mixing import Mixing


def variance_inflation(
    betas: FloatArray, relative_variance: float, shifts: int | IntArray = 0
) -> FloatArray:
    """Return τ such that Var(Σ w·x) ≤ τ·Var(x)·Σ w², for any weights and any such process.

    A variable of range 1 has covariances of at most β/2. Splitting the rows by position modulo q
    leaves only the lags q, 2q, ... within each part, and costs a factor q. The best q is taken, so
    `MDependent(k)` gives k + 1, which a coin flip repeated k + 1 times attains.

    `betas` is the declared β at lags 1, 2, ..., and `relative_variance` is Var(x) over the square
    of its range. `shifts` is how many further rows x spans, as the product of two rows does.
    """
    correlations = np.minimum(betas / (2 * relative_variance), 1.0)
    # The first negligible lag is where an m-dependent rate is best split.
    strides = np.append(integer_grid(len(betas), bits=4), np.count_nonzero(correlations > 1e-9) + 1)
    sums = np.array([1 + 2 * correlations[stride - 1 :: stride].sum() for stride in strides])
    split = (np.add.outer(shifts, strides) * sums).min(axis=-1)
    return np.asarray(np.minimum(split, 2 * np.asarray(shifts) + sums[0]))


def standard_error(losses: FloatArray, mixing: Mixing, cap: float) -> float:
    """Return the largest standard error of the mean loss that the rate allows."""
    n, variance, width = len(losses), float(losses.var()), float(np.ptp(losses))
    betas = mixing.beta(np.arange(1, n + 1))
    inflation = float(
        variance_inflation(betas, variance / width**2 if variance * width**2 else 0.25)
    )
    # A window no longer than the dependence shows nothing of its own spread.
    if inflation >= n:
        return cap / 2
    return math.sqrt(variance * inflation / (n - inflation))
