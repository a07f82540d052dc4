"""Calendars, containers and sizes that ordinary users bring."""

import itertools

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from sklearn_stability.model_selection import (
    GapKFold,
    GapTimeSeriesSplit,
    IncompleteWindowWarning,
    make_lagged,
)
from sklearn_stability.timeseries._clock import Clock

pytestmark = pytest.mark.filterwarnings("error")
PLACES = np.arange(300)
KEPT = np.delete(PLACES, [17, 40, 41])
HOURS = pd.date_range("2021-10-30", periods=300, freq="h", tz="Europe/Paris")


@pytest.mark.parametrize(
    "times", [HOURS, HOURS.tz_convert(None), HOURS - HOURS[0], pd.Index(PLACES)]
)
@pytest.mark.parametrize(
    "arrow", [pa.array, lambda times: pa.chunked_array([pa.array(times[:9]), pa.array(times[9:])])]
)
def test_arrow_times_are_as_pandas(times, arrow):
    cv = GapKFold(gap=2 if times.dtype.kind == "i" else "2h")
    assert repr(cv.fold_table(PLACES, groups=arrow(times))) == repr(
        cv.fold_table(PLACES, groups=times)
    )
    X, y = make_lagged(arrow(PLACES), 1, times=arrow(times))
    assert_array_equal(np.asarray(X).ravel() + 1, y)
    assert_array_equal(Clock.read(300, arrow(times)).steps, PLACES)


def test_a_range_is_a_clock():
    assert len(make_lagged(PLACES, 1, times=range(0, 600, 2))[1]) == 299
    assert set(GapKFold(gap=2).fold_table(PLACES, groups=range(300))["time_lag"]) == {3}


@pytest.mark.parametrize("zone", [None, "America/New_York"])
@pytest.mark.parametrize(
    "step",
    [
        pd.DateOffset(months=1),
        pd.DateOffset(days=2),
        pd.DateOffset(n=2, weeks=1),
        pd.DateOffset(days=1, hour=0),
        pd.offsets.CustomBusinessDay(holidays=["2001-01-15", "2001-07-04"]),
        pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu"),
        pd.offsets.BusinessHour(start="08:00", end="12:00"),
        pd.offsets.SemiMonthEnd(),
        "bh",
    ],
)
def test_offsets_as_steps(step, zone):
    grid = pd.date_range("2001-01-02", periods=300, freq=step).tz_localize(zone)
    with pytest.warns(IncompleteWindowWarning, match="Dropped 5 of 294"):
        X, y = make_lagged(KEPT, [1, 3], times=grid[KEPT], step=step)
    assert_array_equal(X, y[:, None] - [1, 3])


@pytest.mark.parametrize("freq", ["bh", pd.offsets.CustomBusinessDay(holidays=["2021-01-18"])])
def test_an_index_with_a_freq_has_no_holes(freq):
    X, y = make_lagged(pd.Series(PLACES, pd.date_range("2021", periods=300, freq=freq)), 2)
    clock = Clock.read(298, None, X, y)
    assert clock.step is not None
    assert_array_equal(clock.steps, range(298))


def test_nights_are_no_holes_but_missing_hours_are():
    hours = pd.date_range("2021", periods=300, freq="bh").to_numpy()
    assert_array_equal(Clock.read(len(KEPT), hours[KEPT]).steps, KEPT)


@pytest.mark.parametrize("freq", ["D", "B", "W", "MS", pd.offsets.MonthEnd()])
@pytest.mark.parametrize(
    "zone", ["Europe/Paris", "Europe/London", "America/New_York", "Asia/Tokyo", "Australia/Sydney"]
)
def test_zoned_days_survive_return_times(zone, freq):
    days = pd.date_range("1998-02-01", periods=300, freq=freq, tz=zone)
    _, y, times = make_lagged(PLACES, 1, times=days, return_times=True)
    assert len(make_lagged(y, 1, times=times)[1]) == 298
    clock = Clock.read(len(KEPT) - 1, times[KEPT[:-1]])
    assert clock.step is not None
    assert_array_equal(clock.steps, KEPT[:-1])


def test_one_late_day_is_not_daylight_saving():
    days = pd.date_range("2021", periods=300) + pd.to_timedelta(1 * (PLACES == 50), unit="h")
    with pytest.raises(ValueError, match="Row 50"):
        make_lagged(PLACES, 1, times=days)


def test_times_a_second_off_suggest_rounding():
    jitter = pd.to_timedelta(np.random.default_rng(0).integers(-1, 2, 300), unit="s")
    minutes = pd.date_range("2021", periods=300, freq="min") + jitter
    with pytest.raises(ValueError, match=r"rounding them, as with index.round\('1min'\)"):
        make_lagged(PLACES, 1, times=minutes)
    assert len(make_lagged(PLACES, 1, times=minutes.round("1min"))[1]) == 299


def test_a_step_in_m_is_minutes_only_where_months_are_impossible():
    assert len(make_lagged(PLACES, 1, times=HOURS, step="60m")[1]) == 299
    with pytest.raises(ValueError, match="ambiguous"):
        make_lagged(PLACES, 1, times=pd.date_range("2000", periods=300, freq="MS"), step="1m")


@pytest.mark.parametrize(
    "arguments",
    [
        {"lags": range(1, 10**9)},
        {"lags": range(10**30, 0, -1)},
        {"lags": itertools.count(1)},
        {"lags": 10**9, "times": np.append(PLACES[:-1], 10**12)},
        {"lags": 1, "horizon": 10**30},
        {"lags": 1, "covariates": PLACES, "covariate_lags": range(1, 10**9)},
    ],
)
def test_huge_windows_are_refused_before_allocating(arguments):
    with pytest.raises(ValueError, match="Shorten lags"):
        make_lagged(PLACES, **arguments)


@pytest.mark.parametrize("splitter", [GapKFold, GapTimeSeriesSplit])
def test_huge_fold_counts_are_refused_before_allocating(splitter):
    with pytest.raises(ValueError, match="n_splits=1000000000 needs at least"):
        splitter(10**9).split(PLACES)


def test_centuries_of_nanoseconds_do_not_overflow():
    years = np.array(["1700", "2000", "2200"], dtype="M8[ns]")
    lags = GapKFold(3).fold_table(range(3), groups=years)["time_lag"]
    assert lags[0] == np.datetime64("2000-01-01") - np.datetime64("1700-01-01")
    assert len(make_lagged([1, 2, 3], 1, times=years, step="rows")[1]) == 2
    with pytest.raises(ValueError, match="mixes units"):
        make_lagged([1, 2], 1, times=[np.datetime64(1, "ns"), np.datetime64("9999-01-01")])
