"""Reading timestamps and durations."""

import datetime as dt
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from sklearn_stability._utils._durations import format_duration, read_duration
from sklearn_stability.timeseries._order import check_time_order, read_times
from sklearn_stability.timeseries._times import as_times

# New York's clocks go back at 06:00 UTC, so the wall shows 01:00 twice.
UTC = np.datetime64("2021-11-07T04") + np.arange(4)
LOCAL = pd.DatetimeIndex(UTC, tz="UTC").tz_convert("America/New_York")
ROWS = np.zeros((4, 1))
ZONED = {
    **{f"pandas {unit}": LOCAL.as_unit(unit) for unit in ("s", "ms", "us", "ns")},
    "series": pd.Series(LOCAL),
    "categorical": pd.CategoricalIndex(LOCAL),
    "pandas on arrow": pd.Series(LOCAL).astype("timestamp[us, tz=America/New_York][pyarrow]"),
    "timestamps": list(LOCAL),
    "datetimes": list(LOCAL.to_pydatetime()),
    "polars": pl.Series(LOCAL),
    "arrow": pa.chunked_array([pa.array(LOCAL)]),
    "arrow array": pa.array(LOCAL),
    "pandas frame": pd.DataFrame({"time": LOCAL}),
    "polars frame": pl.DataFrame({"time": pl.Series(LOCAL)}),
}


@pytest.mark.parametrize("kind", ZONED)
def test_zoned_times_are_read_in_utc_or_from_the_wall(kind):
    times = read_times(ROWS, ZONED[kind])
    assert_array_equal(times, UTC)
    check_time_order(times)
    wall = np.datetime64("2021-11-07T00") + np.array([0, 1, 1, 2])
    assert_array_equal(as_times(ZONED[kind], "times", local=True), wall)


DAYS = np.datetime64("2020-02-27") + np.arange(4)


@pytest.mark.parametrize(
    "index",
    [
        pd.DatetimeIndex(DAYS),
        pd.DatetimeIndex(DAYS).to_period("D"),
        pd.Index(DAYS.tolist()),
        pd.Index(DAYS.tolist(), dtype="date32[pyarrow]"),
        pd.CategoricalIndex(pd.DatetimeIndex(DAYS).to_period("D")),
        pd.MultiIndex.from_arrays([list("abab"), DAYS]),
    ],
)
def test_time_indexes(index):
    assert_array_equal(read_times(pd.DataFrame(ROWS, index=index)), DAYS)


def test_other_clocks():
    elapsed = pd.to_timedelta([0, 1, 2, 5], unit="h")
    assert_array_equal(read_times(pd.Series(0, index=elapsed)), elapsed.to_numpy())
    assert_array_equal(read_times(ROWS, list(elapsed)), elapsed.to_numpy())
    assert_array_equal(read_times(ROWS, pl.Series(DAYS)), DAYS)
    large = [2**60 + k for k in range(4)]
    assert read_times(pd.Series(0, index=LOCAL), large).tolist() == large
    nanoseconds = [pd.Timestamp(k, tz="UTC") for k in large]
    assert read_times(ROWS, nanoseconds).astype(np.int64).tolist() == large


@pytest.mark.parametrize(
    "X", [ROWS, [1, 2], pd.DataFrame(ROWS), pd.Series(0, index=list("ab")), pl.DataFrame(ROWS)]
)
def test_no_clock(X):
    assert read_times(X) is None
    check_time_order(None)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (pd.to_datetime(["2020", None]), "Row 1 of groups has a missing time"),
        (pl.Series([dt.date(2020, 1, 1), None]), "Row 1 of groups has a missing time"),
        (pd.Series([1, None], dtype="Int64"), "Row 1 of groups has a missing time"),
        ([pd.Timestamp("2020"), pd.NaT], "Row 1 of groups has a missing time"),
        (np.ma.array([1, 2], mask=[0, 1]), "Row 1 of groups has a missing time"),
        ([0, np.inf], "Row 1 of groups has a missing time"),
        (["2020", "2021"], "Parse text"),
        (pd.Series(["EWR", "JFK"]), "'EWR' in row 0"),
        ([pd.Timestamp("2020"), pd.Timestamp("2021", tz="UTC")], "mixes"),
        ([1, 2, 3], r"one time per row \(2 rows\)"),
        (np.array([0, 2**60], dtype="M8[s]"), "check its unit"),
    ],
)
def test_bad_times(groups, message):
    with pytest.raises(ValueError, match=message):
        read_times([0, 0], groups)


def test_two_time_levels_are_ambiguous():
    with pytest.raises(ValueError, match="2 time levels"):
        read_times(pd.Series(0, index=pd.MultiIndex.from_arrays([DAYS, DAYS])))


@pytest.mark.parametrize(
    "value",
    [
        *["36h", "1.5D", "1d12h", " 1 day 12 hours ", "2160min", "35h60m", "129600s"],
        dt.timedelta(hours=36),
        np.timedelta64(36, "h"),
        np.timedelta64(3, "12h"),
        pd.Timedelta("36h"),
        pd.offsets.Hour(36),
        pd.offsets.Minute(2160),
    ],
)
def test_durations(value):
    assert read_duration(value, "gap") == pd.Timedelta(hours=36).value


@pytest.mark.parametrize(
    "value",
    [
        *["", "24", "1M", "1MS", "1y", "h", "1h-2s", "-1h", "1e3s"],
        np.timedelta64(1, "M"),
        np.timedelta64("NaT", "s"),
        dt.timedelta(hours=-1),
        pd.NaT,
        pd.offsets.MonthBegin(),
        pd.offsets.BDay(),
    ],
)
def test_bad_durations(value):
    with pytest.raises(ValueError, match="gap must"):
        read_duration(value, "gap")


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(0, 10**22))
def test_written_durations_read_back(nanoseconds):
    assert read_duration(format_duration(nanoseconds), "gap") == nanoseconds


def test_works_without_dataframe_libraries():
    script = """
import sys
sys.modules.update(pandas=None, polars=None, pyarrow=None)
import numpy as np
from sklearn_stability.model_selection import GapKFold, make_lagged
hours = (np.datetime64("2020-01-01T00") + np.arange(50)).tolist()
X, y, times = make_lagged(np.arange(50), 2, times=hours, step="1h", return_times=True)
assert "4h" in repr(GapKFold(gap="3h").fold_table(X, groups=times))
"""
    subprocess.run([sys.executable, "-c", script], check=True)
