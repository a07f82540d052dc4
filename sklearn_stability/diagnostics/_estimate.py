"""Read a mixing rate from one path of a series."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import correlate
from scipy.special import ndtri
from scipy.stats import rankdata

from sklearn_stability._utils import FloatArray, IntArray, Matrix, check_count, check_option
from sklearn_stability.mixing import (
    EstimatedMixing,
    GaussianARMixing,
    MarkovMixing,
    Mixing,
    TabulatedMixing,
)
from sklearn_stability.timeseries import Clock

ESTIMATE_METHODS = ("gaussian_ar", "markov", "histogram")
_FEWEST_VALUES = 20
_MOST_STATES = 64
_HIGHEST_ORDER = 50
# Well inside what GaussianARMixing can compute with.
_LEAST_NOISE = 1e-8
# Noise alone seldom reaches this many standard errors.
_CLEAR = 3.5
# An estimate this large is never put down to noise, however uncertain it is.
_NEVER_NOISE = 0.2


def estimate_mixing(
    series: Matrix,
    method: str = "gaussian_ar",
    *,
    order: int | None = None,
    n_bins: int | None = None,
    max_lag: int | None = None,
    times: Matrix = None,
) -> EstimatedMixing:
    """Estimate a series' mixing rate, as a guide to the one that you declare.

    No estimate is an upper bound: each method misses some kinds of dependence, and none can see a
    regime that has not yet occurred. Certificates that use the result are therefore indicative.

    Parameters
    ----------
    series : array-like of shape (n,)
        Numbers in time order, with NaN for missing ones. "markov" and "histogram" also take labels.
    method : {"gaussian_ar", "markov", "histogram"}, default="gaussian_ar"
        Fit an autoregression to the normal scores; fit a Markov chain to the binned values; or
        measure, at each lag, how far pairs of binned values are from being independent.
    order : int, optional
        The order of the autoregression, for "gaussian_ar". By default BIC chooses it, up to 50.
    n_bins : int, optional
        For "markov" and "histogram", the number of bins of equal counts, from 2 to 64. The default
        grows from 2 to 8 with the length of the series. Labels, and series with no more values than
        bins, are not binned.
    max_lag : int, optional
        The longest lag to measure, for "histogram". The default is a tenth of the series, up to
        1,000.
    times : array-like of shape (n,), optional
        The time of each value. The default is a pandas time index. With regular times, lags count
        time steps.

    Returns
    -------
    EstimatedMixing
        The rate of the series. Call its `windowed` to get that of lagged rows.

    See Also
    --------
    check_series : Run the tests of `check_assumptions` on a series alone, before any model is
        fitted.

    Examples
    --------
    >>> import numpy as np
    >>> from scipy.signal import lfilter
    >>> series = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=20_000))
    >>> rate = estimate_mixing(np.exp(series))
    >>> round(rate.base.coefficients[0], 1), rate.estimated
    (0.8, True)
    """
    check_option(method, "method", ESTIMATE_METHODS)
    for name, value, methods in [
        ("order", order, ESTIMATE_METHODS[:1]),
        ("n_bins", n_bins, ESTIMATE_METHODS[1:]),
        ("max_lag", max_lag, ESTIMATE_METHODS[2:]),
    ]:
        if value is not None and method not in methods:
            raise ValueError(f"{name} does not apply to method={method!r}. Leave it out.")
    values, steps = _read_series(series, times)
    if method == "gaussian_ar":
        return EstimatedMixing(_autoregression(values, steps, order), method)
    states = np.full(steps[-1] + 1, -1)
    states[steps] = _bin(values, n_bins)
    rate = _chain(states) if method == "markov" else _histogram(states, max_lag)
    return EstimatedMixing(rate, method)


def _read_series(series: Matrix, times: Matrix) -> tuple[NDArray[Any], IntArray]:
    """Return the values that are present, and the step at which each lies."""
    values = np.asarray(series)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"series must be one column, got shape {values.shape}. Pass each in turn.")
    steps = Clock.read(len(values), times, series).steps
    present = np.array([isinstance(value, str) for value in values], dtype=bool)
    if not present.any():
        try:
            values = np.ma.filled(np.ma.asarray(series, dtype=np.float64), np.nan).ravel()
        except (TypeError, ValueError) as error:
            raise ValueError(f"series must hold numbers or text labels: {error}") from error
        if np.isinf(values).any():
            raise ValueError("series holds infinity. Use NaN for a value that is missing.")
        present = ~np.isnan(values)
    values, steps = values[present], steps[present]
    if np.count_nonzero(np.diff(steps) == 1) < _FEWEST_VALUES - 1:
        raise ValueError(f"series needs at least {_FEWEST_VALUES} values that follow one another.")
    if np.all(values == values[0]):
        raise ValueError(
            "series is constant, so no rate can be estimated from it. Declare one instead."
        )
    return values, steps - steps[0]


def _autoregression(values: NDArray[Any], steps: IntArray, order: int | None) -> Mixing:
    """Fit order by order with Burg's method, which stays stable and can skip holes."""
    if values.dtype.kind != "f":
        raise ValueError("method='gaussian_ar' needs numbers. For labels, use method='markov'.")
    n = len(values)
    last = min(_HIGHEST_ORDER, n // 10) if order is None else check_count(order, "order")
    if last > n // 2:
        raise ValueError(f"order={order} is too high for {n} values. Use at most {n // 2}.")
    scores = ndtri((rankdata(values) - 0.5) / n)
    forward = np.full(steps[-1] + 1, np.nan)
    forward[steps] = scores - scores.mean()
    backward = forward

    coefficients, noise, criterion, fits = np.zeros(0), 1.0, 0.0, []
    for _ in range(last):
        forward, backward = forward[1:], backward[:-1]
        whole = ~np.isnan(forward + backward)  # the windows with no hole
        ahead, behind = forward[whole], backward[whole]
        if len(ahead) < _FEWEST_VALUES // 2 or not ahead.any():
            break
        partial = 2 * (ahead @ behind) / (ahead @ ahead + behind @ behind)
        noise *= 1 - partial**2
        if noise < _LEAST_NOISE:
            break
        forward, backward = forward - partial * backward, backward - partial * forward
        coefficients = np.append(coefficients - partial * coefficients[::-1], partial)
        criterion += len(ahead) * math.log1p(-(partial**2)) + math.log(n)
        fits.append((criterion, coefficients.tolist()))
    if not fits or (order is not None and len(fits) < order):
        raise ValueError(
            "No stable autoregression fits series. Lower order, or use method='histogram'."
        )
    return GaussianARMixing((min(fits) if order is None else fits[-1])[1])


def _bin(values: NDArray[Any], n_bins: int | None) -> IntArray:
    """Number the states from 0, leaving none empty."""
    if n_bins is None:
        n_bins = int(np.clip(round(len(values) ** 0.2), 2, 8))
    elif check_count(n_bins, "n_bins", at_least=2) > _MOST_STATES:
        raise ValueError(f"n_bins must be at most {_MOST_STATES}, got {n_bins}.")
    distinct, states = np.unique(values, return_inverse=True)
    if values.dtype.kind == "f" and len(distinct) > n_bins:
        edges = np.quantile(values, np.arange(1, n_bins) / n_bins, method="lower")
        # An edge on the largest value would split nothing off.
        bins = np.searchsorted(np.minimum(edges, distinct[-2]), values)
        distinct, states = np.unique(bins, return_inverse=True)
    if len(distinct) > _MOST_STATES:
        raise ValueError(f"series has {len(distinct)} labels. Merge them into {_MOST_STATES}.")
    return states.astype(np.int64)


def _pair_counts(states: IntArray, lag: int) -> FloatArray:
    """Count the pairs of states `lag` steps apart. A state of −1 is missing."""
    size = int(states.max()) + 2
    counts = np.bincount((states[:-lag] + 1) * size + states[lag:] + 1, minlength=size * size)
    return counts.reshape(size, size)[1:, 1:].astype(np.float64)


def _chain(states: IntArray) -> Mixing:
    # A state that the path never came back to would otherwise drop out, and take its memory along.
    counts = _pair_counts(states, 1)
    unseen = counts == 0
    counts += unseen / np.maximum(unseen.sum(axis=1, keepdims=True), 1)
    return MarkovMixing((counts / counts.sum(axis=1, keepdims=True)).tolist())


def _histogram(states: IntArray, max_lag: int | None) -> Mixing:
    """Measure the total variation of each lag's pairs from the product of their margins."""
    longest = len(states) // 2
    last = min(len(states) // 10, 1000) if max_lag is None else check_count(max_lag, "max_lag")
    if last > longest:
        raise ValueError(f"max_lag={max_lag} is over half of series. Use at most {longest}.")
    betas = np.zeros(last)
    for lag in range(1, last + 1):
        counts = _pair_counts(states, lag)
        joint = counts / max(counts.sum(), 1)
        betas[lag - 1] = np.abs(joint - np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum() / 2
    # Noise keeps the estimates above 0 for ever, and a rate that never fades certifies nothing. So
    # the table ends in 0 at twice the lag where they sink into it, if it reaches that far.
    noise, lags = _noise_level(states), np.arange(1, last + 1)
    last_clear = lags[betas > min(_CLEAR * noise, _NEVER_NOISE)].max(initial=0)
    end = 2 * int(lags[(lags > last_clear) & (betas <= noise)].min(initial=last))
    if end < last:
        betas = np.append(betas[:end], 0.0)
    else:
        betas[-1] = betas[last // 2 :].max()  # it is held for ever, so not in a cycle's trough
    return TabulatedMixing(np.maximum.accumulate(betas[::-1])[::-1].tolist())


def _noise_level(states: IntArray) -> float:
    """Return the estimate that sampling error alone would give, by Bartlett's formula."""
    present = states >= 0
    n, rows = int(present.sum()), []
    for state in range(int(states.max()) + 1):
        inside = states == state
        centred = inside - present * inside.sum() / n
        rows.append(correlate(centred, centred)[len(states) - 1 :][: math.isqrt(n) + 1] / n)
    covariances = np.array(rows)
    at_zero = np.outer(covariances[:, 0], covariances[:, 0])
    variances = np.maximum(2 * covariances @ covariances.T - at_zero, at_zero) / n
    return float(np.sqrt(variances).sum() / 2)
