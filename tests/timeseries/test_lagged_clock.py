"""make_lagged on clocks with holes, repeats, time zones and calendars."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from sklearn_stability.model_selection import IncompleteWindowWarning, make_lagged

pytestmark = pytest.mark.filterwarnings("error")
KEPT = np.delete(np.arange(300), [17, 40, 41])
FREQUENCIES = ["15min", "h", "D", "2D", "W", "B", "MS", "2MS", "QS"]
FREQUENCIES += [pd.offsets.MonthEnd(), pd.offsets.QuarterEnd()]


def assert_lags_follow_the_grid(times, step=None):
    """`times` are a grid at the places KEPT, and each value is its place on that grid."""
    with pytest.warns(IncompleteWindowWarning, match="Dropped 5 of 294"):
        X, y = make_lagged(KEPT, [1, 3], times=times, step=step)
    assert_array_equal(X, y[:, None] - [1, 3])


@pytest.mark.parametrize("zone", [None, "America/New_York", "Australia/Sydney"])
@pytest.mark.parametrize("freq", FREQUENCIES)
def test_steps_are_inferred_or_given(freq, zone):
    grid = pd.date_range(end="2021-11-08", periods=300, freq=freq, tz=zone)
    for step in (None, freq, grid.freq):
        assert_lags_follow_the_grid(grid[KEPT], step)
    assert_lags_follow_the_grid(pl.Series(grid[KEPT]))


@pytest.mark.parametrize(
    "grid",
    [
        pd.period_range("2000", periods=300, freq="M"),
        pd.period_range("1700", periods=300, freq="Y"),
        pd.timedelta_range(0, periods=300, freq="250ms"),
        pd.date_range("2021", periods=300, tz="UTC").tz_convert("Europe/London"),
        pd.date_range("2021-03", periods=300, freq="6h").tz_localize("Europe/Paris"),
        pd.DatetimeIndex(
            [pd.Timestamp("2000-01-30") + pd.DateOffset(months=k) for k in range(300)]
        ),
        np.datetime64("2000-01") + np.arange(300),
        2**60 + 5 * np.arange(300),
        np.arange(300, dtype=np.uint16),
        1.7e9 + 0.1 * np.arange(300),
        2000 + np.arange(300) / 12,
    ],
)
def test_other_grids(grid):
    assert_lags_follow_the_grid(grid[KEPT])


def test_narrow_integer_times_do_not_overflow():
    X, _ = make_lagged([1, 2], 1, times=np.array([-100, 100], dtype=np.int8))
    assert X.tolist() == [[1]]


@pytest.mark.parametrize("step", ["1mo", "BME", np.timedelta64(1, "M")])
def test_last_business_days_need_a_step(step):
    times = pd.date_range("2000", periods=300, freq=pd.offsets.BMonthEnd())[KEPT]
    assert_lags_follow_the_grid(times, step)
    with pytest.raises(ValueError, match="Pass the right step"):
        make_lagged(KEPT, 1, times=times)


def test_trading_days_by_their_freq_or_by_rows():
    days = pd.bdate_range("2021-12-20", periods=20, freq="C", holidays=["2021-12-24"])
    assert len(make_lagged(pd.Series(1.0, days), 2)[1]) == 18
    assert len(make_lagged(np.ones(20), 2, times=days.to_numpy(), step="rows")[1]) == 18
    with pytest.warns(IncompleteWindowWarning, match="Dropped 2 of 18 .* step of '1B'"):
        make_lagged(np.ones(20), 2, times=days.to_numpy())


def test_hourly_data_with_holes_and_repeats():
    hours = pd.date_range("2020", periods=300, freq="h")
    series = pd.Series(KEPT, hours[KEPT], name="traffic")
    with pytest.raises(ValueError, match="2020-01-01T05:00 is repeated, in rows 5 and 6"):
        make_lagged(pd.concat([series, series.iloc[[5, 99]]]).sort_index(), [1, 24])
    expected = pd.DataFrame({f"traffic_lag{k}": series.shift(k, freq="h") for k in (1, 24)})
    expected = expected.reindex(series.index).dropna()
    with pytest.warns(IncompleteWindowWarning, match="Dropped 3 of 274"):
        X, _ = make_lagged(series, [1, 24])
    pd.testing.assert_frame_equal(X, expected, check_freq=False)


def test_a_stray_time_is_named():
    times = np.array([0, 60, 120, 150, 180, 240, 300], dtype="M8[m]")
    with pytest.raises(ValueError, match=r"Row 3 \(1970-01-01T02:30\).*inferred step='1h'"):
        make_lagged(np.ones(7), 1, times=times)
