"""Under a periodic rate, the checks compare rows within their phases."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

from sklearn_stability import (
    CertifiedRegressor,
    backtest,
    check_assumptions,
    check_series,
    model_report,
)
from sklearn_stability.mixing import IID, MDependent
from sklearn_stability.plots import MixingDisplay

DAILY = IID().periodic(24)


def wave(n, period):
    return np.sin(2 * np.pi * np.arange(n) / period)


def seasonal(n, seed=0, period=24, held=1):
    """The mean and the spread follow the period, and each draw is held for some rows."""
    random = np.random.default_rng(seed)
    noise = random.uniform(-1, 1, n // held + 2).repeat(held)[random.integers(held) :][:n]
    return 0.5 + 0.3 * wave(n, period) + (0.1 + 0.05 * wave(n, period)) * noise


def hourly(values, holes=0.0):
    series = pd.Series(values, pd.date_range("2024-01-01", periods=len(values), freq="h"))
    return series[np.random.default_rng(1).random(len(values)) >= holes]


def constant_model():
    return CertifiedRegressor(DummyRegressor(strategy="constant", constant=0), y_range=(0, 1))


@pytest.mark.parametrize(
    ("n", "period", "held"), [(1200, 24, 1), (1200, 24, 4), (3000, 1000, 1), (1500, 3, 8)]
)
def test_false_alarms_stay_within_the_level(n, period, held):
    rate = MDependent(held - 1).periodic(period)
    runs = [check_series(seasonal(n, seed, period, held), rate) for seed in range(60)]
    assert not any(checks.untested for checks in runs)
    assert sum(checks.refuted for checks in runs) <= 3


def test_phases_are_taken_from_the_times_across_holes():
    series = hourly(seasonal(3000), holes=0.01)
    assert not check_series(series, IID().periodic("1D")).refuted
    assert check_series(series.to_numpy(), DAILY).refuted


def test_rows_without_times_keep_the_phases_of_the_fit():
    y = hourly(seasonal(3000), holes=0.01)
    X = y.to_frame() * 0
    model = constant_model().fit(X, y)
    assert not check_assumptions(model, X.to_numpy(), y.to_numpy(), 0.05, DAILY).refuted


@pytest.mark.parametrize(
    ("check", "series"),
    [
        ("drift", seasonal(3000) + 0.03 * (np.arange(3000) > 1800)),
        ("dependence", seasonal(3000, held=2)),
        ("seasonality", seasonal(3000) + 0.03 * wave(3000, 168)),
    ],
)
def test_what_is_small_beside_the_cycle_is_still_found(check, series):
    assert check_series(series, DAILY)[check, "series"].refuted


@pytest.mark.parametrize(
    ("periods", "declared", "expected"),
    [
        ([24], 1, 24),
        ([7], 1, 7),
        ([50], 1, 50),
        ([168], 1, 168),
        ([2.5], 1, 5),
        ([24, 168], 1, 168),
        ([24, 168], 24, 168),
        ([24, 10], 24, 120),
    ],
)
def test_the_remedy_for_a_cycle_can_be_followed(periods, declared, expected):
    noise = np.random.default_rng(0).normal(size=4000)
    cycles = sum(wave(4000, period) / rank for rank, period in enumerate(periods, start=1))
    series, rate = hourly(noise + cycles, holes=0.05), MDependent(1).periodic(declared)
    message = check_series(series, rate)["seasonality", "series"].message
    period = int(re.search(r"mixing\.periodic\((\d+)\)", message)[1])
    assert period == expected
    checks = check_series(series, rate.periodic(period))
    assert not checks.refuted
    assert not checks.untested


def test_too_few_periods_and_exact_repetition_are_not_tested():
    for period in (60, 100, 10**30):
        assert "rows are too few" in str(check_series(seasonal(100), IID().periodic(period)))
    assert "do not vary within a phase." in str(check_series(wave(2400, 24), DAILY))


def test_a_report_on_a_periodic_claim_never_says_stationary():
    y = seasonal(3000)
    X = np.zeros((3000, 1))
    model = constant_model().fit(X, y)
    report = model_report(model, X, y, 0.05, DAILY, limit=0.9)
    assert report.verdict == "pass"
    for item in (report, model_report(model, X, y, 0.05, MDependent(150).periodic(24))):
        assert "stationar" not in item.to_markdown().lower()


def test_the_cycle_is_no_noise_in_a_standard_error():
    X, y = np.zeros((9600, 1)), seasonal(9600)
    (origin,) = backtest(constant_model(), X, y, 0.05, DAILY, cv=1).origins
    variance = (0.1**2 + 0.05**2 / 2) / 3
    assert origin.standard_error == pytest.approx(np.sqrt(variance / 7200), rel=0.03)


def test_peak_hours_alone_are_no_breach_but_a_rise_is():
    X, y = np.zeros((4812, 1)), seasonal(4812)
    folds = [(np.arange(4800), np.arange(4802, 4811))]
    (origin,) = backtest(constant_model(), X, y, 0.05, DAILY, cv=folds).origins
    assert origin.breached
    assert not origin.clearly_breached
    model = constant_model().fit(X, y)
    assert not check_assumptions(model, X[2:11], y[2:11], 0.05, DAILY).conflicts
    risen = np.minimum(y[:96] + 0.08, 1)
    assert "standard errors" in check_assumptions(model, X[:96], risen, 0.05, DAILY).conflicts[0]


def test_the_display_estimates_the_rate_around_the_cycle():
    series = hourly(0.1 * np.random.default_rng(0).normal(size=3000) + wave(3000, 24), holes=0.05)
    around, raw = (
        MixingDisplay.from_series(series, rate, methods="markov").estimates["markov"][0]
        for rate in (DAILY, IID())
    )
    assert around < 0.1 < raw
