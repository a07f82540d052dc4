"""Tests of "stationary or periodic, and no more dependent than declared" on yes-or-no events.

Each allows for the largest variance that the declared rate permits. The p-values are conservative
large-sample ones, already corrected for the events, lags or frequencies that were tried.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.diagnostics._events import Event
from sklearn_stability.diagnostics._variance import variance_inflation

# With fewer independent occurrences than this, the tails of the statistics are not to be trusted.
_FEWEST_OCCURRENCES = 4
_FEWEST_CYCLES = 4
_BACKGROUND_BINS = 61
_CLEAR_PEAK = -math.log(1e-4)


@dataclass(frozen=True, eq=False)
class Dependence:
    """What the covariances of events show of β at each lag."""

    p_value: float
    #: Twice the largest covariance, and a lower confidence limit for it at all lags at once.
    observed: FloatArray
    at_least: FloatArray


@dataclass(frozen=True, eq=False)
class Shift:
    """The split at which an event's frequency differs most."""

    p_value: float
    event: Event
    row: int


@dataclass(frozen=True)
class Cycle:
    """The strongest cycle, with its period in steps."""

    p_value: float
    period: float
    #: The event that shows it best.
    event: Event


def find_dependence(
    events: list[Event], betas: FloatArray, lags: IntArray, level: float
) -> Dependence | None:
    """Test |cov| ≤ β/2 at each lag, by Bernstein's inequality. None if nothing could refute it."""
    if not events or not len(lags):
        return None
    n_tests = 2 * len(events) * len(lags)
    allowed, log_odds = betas[lags - 1] / 2, math.log(n_tests / level)
    observed, at_least = np.zeros(len(lags)), np.zeros(len(lags))
    evidence, testable = 0.0, False
    for event in events:
        x, floor = event.centred, event.variance**2
        reach = np.abs(x).max()
        size, variance, bunching = np.array([_moments(x[:-lag] * x[lag:]) for lag in lags]).T
        variance = np.maximum(variance / (1 - event.absorbed), floor)
        # Rows that were centred by the same estimated means are correlated through them.
        seen, size = size, np.maximum(size - event.absorbed * event.variance, 0)
        # Where the two rows of a product are independent, products are uncorrelated at every lag
        # at which rows are. Elsewhere, a product must count as one row that spans its lag.
        spans = np.where(allowed * lags < 1e-3 * floor, 0, lags)
        inflation = variance_inflation(betas, floor / reach**2, spans)
        # The lower limit is quoted when the rate is false, so it cannot lean on the rate alone.
        independent = (len(x) - lags) / np.maximum(inflation, bunching / variance)
        # The largest product, less the smallest mean that it can have.
        jump = (reach**2 + allowed) / 3
        excess = np.maximum(size - allowed, 0)
        exponents = independent * excess**2 / (2 * (variance + jump * excess))
        price = log_odds / independent
        radius = jump * price + np.sqrt((jump * price) ** 2 + 2 * variance * price)
        evidence = max(evidence, float(exponents.max()))
        testable |= bool(np.any(allowed + radius < np.maximum(event.variance, size)))
        observed = np.maximum(observed, 2 * seen)
        at_least = np.maximum(at_least, 2 * (size - radius))
    return Dependence(n_tests * math.exp(-evidence), observed, at_least) if testable else None


def find_shift(events: list[Event], betas: FloatArray) -> Shift | None:
    """Compare each event's cumulative sum with a Brownian bridge. None if rows are too few."""
    usable = _with_variance_of_sum(events, betas)
    shifts = []
    for event, variance in usable:
        path = np.abs(np.cumsum(event.centred)[:-1])
        shifts.append((float(path.max() ** 2 / variance), int(path.argmax()) + 1, event))
    if not shifts:
        return None
    statistic, row, event = max(shifts, key=lambda shift: shift[0])
    return Shift(2 * len(usable) * math.exp(-2 * statistic), event, row)


def find_cycle(
    events: list[Event], betas: FloatArray, steps: IntArray, shortest: int, period: int
) -> Cycle | None:
    """Look for a periodogram peak above what the rate allows, at periods of `shortest` or more."""
    usable = _with_variance_of_sum(events, betas)
    grid = np.zeros(int(np.ptp(steps)) + 1)
    band = slice(_FEWEST_CYCLES, int(len(grid) / shortest) + 1)
    if not usable or band.stop < 2 * band.start:
        return None
    # Ordinates at the multiples of half the declared frequency can be real, which makes their
    # tails twice as long. For a stationary process, that is only the last one.
    halves = np.arange(len(grid) // 2 + 1) * (2 * period / len(grid))
    distances = np.abs(halves - np.round(halves)) * len(grid) / (2 * period)
    real = (distances < (0.25 if period == 1 else 0.75)) & (halves > 0.5)
    peaks = []
    for event, variance in usable:
        grid[steps - steps.min()] = event.centred
        power = np.abs(np.fft.rfft(grid)) ** 2
        power[real] /= 2
        # Drift and long memory raise whole bands. A cycle must also stand out of its neighbours.
        background = median_filter(power, _BACKGROUND_BINS, mode="mirror") / math.log(2)
        peaks.append((power[band], (power / np.maximum(variance, background))[band]))
    powers, ratios = np.moveaxis(np.array(peaks), 1, 0)
    # Half of the chance of a false alarm is spread evenly over the frequencies, and half evenly
    # over their octaves, so that the few slow cycles are not swamped by the many fast ones.
    counts = np.arange(powers.shape[1]) + _FEWEST_CYCLES
    shares = (1 / len(counts) + 1 / counts / np.sum(1 / counts)) / 2 / len(usable)
    evidence = ratios + np.log(shares)
    # Of the clear peaks, the most powerful is the cycle itself rather than a harmonic.
    clear = evidence >= min(evidence.max(), _CLEAR_PEAK)
    best, place = np.unravel_index(np.where(clear, powers, -1.0).argmax(), powers.shape)
    return Cycle(math.exp(-evidence.max()), float(len(grid) / counts[place]), usable[best][0])


def _moments(products: FloatArray) -> tuple[float, float, float]:
    """Return the mean's size, the variance, and the long-run variance by batch means."""
    length = math.isqrt(len(products))
    batches = products[: len(products) // length * length].reshape(-1, length).mean(axis=1)
    return abs(float(products.mean())), float(products.var()), length * float(batches.var())


def _with_variance_of_sum(events: list[Event], betas: FloatArray) -> list[tuple[Event, float]]:
    """Keep the events that occur often enough, each with the largest variance of its sum."""
    usable = []
    for event in events:
        total = len(event.centred) * event.variance
        inflation = float(variance_inflation(betas, min(event.variance, 0.25)))
        if total / inflation >= _FEWEST_OCCURRENCES:
            usable.append((event, total * inflation))
    return usable
