import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.stats import norm, rankdata
from sklearn.linear_model import Ridge

from sklearn_stability import CertifiedRegressor, estimate_mixing, make_lagged

METHODS = ["gaussian_ar", "markov", "histogram"]
LAGS = np.arange(1, 11)


def autoregression(*coefficients, n=20_000):
    return lfilter([1], [1, *-np.array(coefficients)], np.random.default_rng(0).normal(size=n))


def chain(n=20_000):
    """It stays with probability 0.9, so β(k) = 0.8ᵏ / 2."""
    return np.cumsum(np.random.default_rng(0).random(n) < 0.1) % 2


def test_the_order_and_coefficients_are_found_through_a_transform():
    rate = estimate_mixing(np.exp(autoregression(0.5, 0.3)))
    assert rate.base.coefficients == pytest.approx([0.5, 0.3], abs=0.02)


def test_a_fixed_order_agrees_with_least_squares():
    series = autoregression(0.7, n=2000)
    fit = Ridge(1e-9).fit(*make_lagged(norm.ppf((rankdata(series) - 0.5) / 2000), 4))
    assert estimate_mixing(series, order=4).base.coefficients == pytest.approx(fit.coef_, abs=2e-3)


@pytest.mark.parametrize("method", ["markov", "histogram"])
@pytest.mark.parametrize("labels", [np.array([0.0, 5.0]), np.array(["dry", "wet"])])
def test_a_known_chain(method, labels):
    assert estimate_mixing(labels[chain()], method).beta(LAGS) == pytest.approx(
        0.5 * 0.8**LAGS, abs=0.02
    )


def test_the_histogram_of_a_gaussian_pair_split_at_its_median():
    # Sheppard's formula gives each quadrant's probability.
    rate = estimate_mixing(autoregression(0.8), "histogram", n_bins=2)
    assert rate.beta(LAGS) == pytest.approx(np.arcsin(0.8**LAGS) / np.pi, abs=0.02)


def test_the_histogram_ends_in_zero_only_if_dependence_fades():
    random = np.random.default_rng(0)
    assert 9 <= estimate_mixing(random.normal(size=2000).repeat(10), "histogram").gap(0) <= 50
    assert estimate_mixing(np.arange(2000) % 7, "histogram").beta(10**6) > 0.5
    # At the last lag, 200, this square wave is a quarter turn on, and looks independent.
    assert estimate_mixing(np.arange(2000) // 16 % 2, "histogram").beta(10**6) > 0.49


@pytest.mark.parametrize("method", METHODS)
def test_holes_in_the_clock_count_like_missing_values(method):
    series = pd.Series(autoregression(0.8), pd.date_range("2024", periods=20_000, freq="h"))
    holed = series.mask(np.arange(20_000) % 3 == 1)
    betas = estimate_mixing(holed.dropna(), method).beta(LAGS)
    assert betas == pytest.approx(estimate_mixing(holed.to_numpy(), method).beta(LAGS))
    assert betas == pytest.approx(estimate_mixing(series, method).beta(LAGS), abs=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_certificates_become_indicative(method):
    series = norm.cdf(autoregression(0.5, n=2000))
    model = CertifiedRegressor(Ridge(), y_range=(0, 1)).fit(*make_lagged(series, 2))
    certificate = model.certificate(0.05, estimate_mixing(pl.Series(series), method).windowed(2))
    assert certificate.status == "indicative" and not certificate.vacuous


@pytest.mark.parametrize("method", METHODS)
def test_a_trend_looks_slow(method):
    assert estimate_mixing(np.arange(1000), method).beta(50) > 0.3


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(0, 5), min_size=20, max_size=60), st.sampled_from(METHODS))
def test_any_varying_series_gives_a_valid_rate(values, method):
    betas = estimate_mixing([*values, 6], method).beta(LAGS)
    assert np.all(np.diff(betas) <= 0) and 0 <= betas[-1] <= betas[0] <= 1


@pytest.mark.parametrize(
    ("series", "options", "message"),
    [
        (np.ones(50), {}, "constant"),
        (np.arange(5), {}, "at least 20"),
        ([], {}, "at least 20"),
        (np.ones((50, 2)), {}, "one column"),
        ([np.inf, *range(50)], {}, "infinity"),
        (["a", "b"] * 20, {}, "needs numbers"),
        (range(50), {"method": "guess"}, "method must"),
        (range(50), {"n_bins": 3}, "n_bins does not apply"),
        (range(50), {"order": 40}, "order=40"),
        (range(50), {"method": "markov", "n_bins": 1}, "n_bins must"),
        (range(50), {"method": "histogram", "max_lag": 40}, "max_lag=40"),
    ],
)
def test_bad_input(series, options, message):
    with pytest.raises(ValueError, match=message):
        estimate_mixing(series, **options)
