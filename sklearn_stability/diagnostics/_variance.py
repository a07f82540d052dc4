"""How far a declared rate lets dependence inflate the variance of a sum."""

import math

import numpy as np

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.bounds import integer_grid
from sklearn_stability.diagnostics._cells import Cells
from sklearn_stability.mixing import Mixing
from sklearn_stability.timeseries import Clock, phases_of

#: With fewer than three independent rows to a phase, too little is left once it is centred.
MOST_ABSORBED = 1 / 3
# The variance of the rarest event that is tested, a value in the top tenth.
_RARE = 0.09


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


def absorbed_share(cells: Cells, betas: FloatArray, period: int) -> float:
    """Return the largest share of the variance that removing each phase's mean can remove.

    The mean of r rows, a period apart, has at most τ/r times the variance of one row.
    """
    apart = betas[period - 1 :: period]
    inflation = float(variance_inflation(apart, _RARE)) if len(apart) else 1.0
    return float(np.minimum(cells.sizes, inflation).sum() / len(cells.numbers))


def standard_error(losses: FloatArray, mixing: Mixing, cap: float, clock: Clock) -> float:
    """Return the largest standard error of the mean loss that the rate allows.

    Under a periodic rate the mean stands for that over a whole period. The cycle itself is then no
    noise, but the effect of counting some phases more often than others is added.
    """
    n, variance, width = len(losses), float(losses.var()), float(np.ptp(losses))
    betas, period = mixing.beta(np.arange(1, n + 1)), mixing.period
    imbalance, unevenness = 0.0, 1.0
    if period > 1:
        cells = Cells.of(np.array([n]), phases_of(period, clock, n))
        # A phase with no row may have no loss at all.
        imbalance = abs(float(losses.mean()) - float(cells.means(losses).sum()) / period)
        unevenness = n * float(np.sum(1 / cells.sizes)) / len(cells.sizes) ** 2
        if (absorbed := absorbed_share(cells, betas, period)) <= MOST_ABSORBED:
            variance = float(np.mean(cells.centre(losses) ** 2)) / (1 - absorbed)
    relative = min(variance / width**2, 0.25) if variance * width**2 else 0.25
    inflation = float(variance_inflation(betas, relative))
    # A window no longer than the dependence shows nothing of its own spread.
    if inflation >= n:
        return cap / 2
    return math.sqrt(unevenness * variance * inflation / (n - inflation)) + imbalance
