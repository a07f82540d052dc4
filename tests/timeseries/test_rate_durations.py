"""Durations in a rate become steps, on every kind of clock and wherever a rate is taken."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge

from sklearn_stability import (
    CertifiedKernelRidge,
    CertifiedKernelRidgeCV,
    CertifiedRegressor,
    GapKFold,
    GapTimeSeriesSplit,
    backtest,
    check_assumptions,
    check_series,
    model_report,
    rows_needed,
    slowest_mixing,
)
from sklearn_stability.mixing import IID, MDependent
from sklearn_stability.plots import MixingDisplay, SensitivityDisplay
from sklearn_stability.timeseries import Clock, count_steps, phases_of, rate_in_steps

DAYS = pd.date_range("2023-01-02", periods=600, freq="D", tz="Europe/Paris")
CALENDARS = {
    "hours": pd.date_range("2024-03-20", periods=600, freq="h", tz="Europe/Paris"),
    "local days": DAYS,
    "local days in UTC": DAYS.tz_convert("UTC"),
    "business days": pd.bdate_range("2023-01-02", periods=600),
    "business hours": pd.date_range("2024-03-04 09:00", periods=600, freq="bh", tz="Europe/Paris"),
    "months": pd.date_range("1970-01-01", periods=600, freq="MS"),
}
TIMED = MDependent("2h").periodic("6h").windowed("2h")
COUNTED = MDependent(2).periodic(6).windowed(2)


def clock_of(name, holes=False):
    kept = np.random.default_rng(0).random(600) > 0.1 * holes
    times = CALENDARS[name][kept] if holes else CALENDARS[name]
    return Clock.read(len(times), times)


@pytest.fixture(params=["pandas", "polars"])
def rows(request):
    """X, y, and the times that must be passed with them."""
    x = np.random.default_rng(0).uniform(size=600)
    hours = CALENDARS["hours"]
    if request.param == "pandas":
        return pd.DataFrame({"x": x}, hours), pd.Series(x**2, hours), None
    times = pl.Series(hours.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
    return pl.DataFrame({"x": x}), pl.Series(x**2), times


@pytest.mark.parametrize("holes", [False, True])
@pytest.mark.parametrize("name", CALENDARS)
def test_dependence_is_never_counted_as_too_few_steps(name, holes):
    clock = clock_of(name, holes)
    for minutes in [1, 60, 90, 23 * 60, 1440, 47 * 60, 7 * 1440, 28 * 1440, 59 * 1440, 10**6]:
        last = np.searchsorted(clock.times, clock.times + np.timedelta64(minutes, "m"), "right") - 1
        assert count_steps(f"{minutes}min", "k", clock) >= (clock.steps[last] - clock.steps).max()


def test_remainders_of_a_rate_and_its_window_add_up():
    # Daily rows from an hourly series: 23 + 24 + 24 - 1 hours reach two rows back.
    rate = rate_in_steps(MDependent("23h").windowed("24h", "24h"), clock_of("local days"))
    assert rate.gap(0) == 2


@pytest.mark.parametrize("holes", [False, True])
@pytest.mark.parametrize(
    ("name", "duration", "steps"),
    [
        ("hours", "1D", 24),
        ("hours", "364D", 8736),
        ("local days", "7D", 7),
        ("local days", "700D", 700),
        ("local days in UTC", "7D", 7),
        ("business days", "7D", 5),
        ("business hours", "1D", 8),
        ("business hours", "7D", 40),
    ],
)
def test_a_period_is_counted_exactly(name, duration, steps, holes):
    assert count_steps(duration, "period", clock_of(name, holes)) == steps


@pytest.mark.parametrize(
    ("name", "duration"),
    [
        ("hours", "90min"),
        ("hours", "30min"),
        ("hours", "1h1ns"),
        ("business days", "4D"),
        ("business days", "7000D"),
        ("months", "31D"),
        ("months", "365D"),
    ],
)
def test_a_period_that_is_no_fixed_number_of_steps_is_refused(name, duration):
    remedy = "or whole weeks" if name == "business days" else "Give period as a number of steps"
    with pytest.raises(ValueError, match=remedy):
        count_steps(duration, "period", clock_of(name))


def test_phases_follow_the_calendar_across_holes():
    times = CALENDARS["business days"].delete([7, 100, 101])
    phases = phases_of(5, Clock.read(len(times), times), len(times))
    assert phases.tolist() == times.day_of_week.tolist()


@pytest.mark.parametrize("splitter", [GapKFold, GapTimeSeriesSplit])
def test_splitters_count_durations(splitter, rows):
    X, _, times = rows
    timed, counted = (splitter(mixing=rate) for rate in (TIMED, COUNTED))
    assert repr(timed.fold_table(X, groups=times)) == repr(counted.fold_table(X, groups=times))
    assert timed.residual_dependence(X, groups=times) == 0
    assert timed.residual_dependence(X, groups=times, mixing=MDependent("5h")) == 1
    with pytest.raises(ValueError, match="the 1000 rows that mixing needs"):
        splitter(mixing=MDependent("1000h")).split(X, groups=times)
    with pytest.raises(ValueError, match="no timestamps"):
        timed.split(np.asarray(X))
    with pytest.raises(ValueError, match="times repeat"):
        timed.split(np.asarray(X), groups=CALENDARS["hours"][:300].repeat(2))


def test_the_default_folds_of_a_search_count_durations(rows):
    X, y, times = rows
    timed, counted = (
        CertifiedKernelRidgeCV(lams=[0.01, 0.1], mixing=rate).fit(X, y, groups=times)
        for rate in (TIMED, COUNTED)
    )
    assert timed.best_score_ == counted.best_score_


def test_questions_about_a_fit_count_durations(rows):
    X, y, times = rows
    model = CertifiedRegressor(Ridge(), y_range=(0, 1)).fit(X, y, groups=times)

    def answers(rate):
        return (
            rows_needed(model, 0.1, 0.05, rate),
            slowest_mixing(model, 0.5, 0.05, rate),
            SensitivityDisplay.from_estimator(model, 0.05, rate, slowdowns=[1, 2]).certificates,
            MixingDisplay.from_series(y, rate, times=times).declared.tolist(),
            str(check_series(y, rate, times=times)),
        )

    assert answers(TIMED) == answers(COUNTED)


def test_times_count_durations_for_a_model_that_saw_none(rows):
    X, y, times = rows
    model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)).fit(X, y)

    def answers(rate, window):
        arguments, options = (model, X, y, 0.05, rate), {"times": times, "window": window}
        return (
            str(check_assumptions(*arguments, **options)),
            model_report(*arguments, **options).certificate,
            backtest(*arguments, cv=2, **options).origins,
        )

    assert answers(TIMED, "1D") == answers(COUNTED, 24)


@pytest.mark.parametrize("function", [check_assumptions, model_report, backtest])
def test_times_that_move_the_phases_of_a_fit_are_refused(function):
    X = np.random.default_rng(0).uniform(size=(599, 1))
    y, times = X[:, 0], CALENDARS["hours"].delete(50)
    model, rate = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)), IID().periodic("6h")
    options = {"cv": 2} if function is backtest else {}
    with pytest.raises(ValueError, match="no timestamps"):
        function(model.fit(X, y), X, y, 0.05, rate, **options)
    with pytest.raises(ValueError, match="these times as its pandas index"):
        function(model, X, y, 0.05, rate, times=times, **options)
    X = pd.DataFrame(X, times)
    assert function(model.fit(X, y), X, y, 0.05, rate, times=times, **options) is not None
