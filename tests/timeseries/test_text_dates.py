"""Dates that are still text are a clock."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from sklearn_stability.model_selection import GapKFold, make_lagged
from sklearn_stability.timeseries._order import read_times
from sklearn_stability.timeseries._times import as_times

pytestmark = pytest.mark.filterwarnings("error")
DAYS = pd.date_range("2021-03-01", periods=60)
HOURS = pd.date_range("2021-10-30", periods=60, freq="h")
MONTHS = pd.date_range("2019", periods=60, freq="MS")
VALUES = np.arange(60.0)
CONTAINERS = {
    "list": list,
    "numpy": np.array,
    "bytes": lambda texts: np.array(texts, dtype="S"),
    **{
        f"pandas {dtype}": lambda texts, dtype=dtype: pd.Index(texts, dtype=dtype)
        for dtype in (object, "string", "string[pyarrow]", "category", pd.ArrowDtype(pa.string()))
    },
    "polars": pl.Series,
    "polars categorical": lambda texts: pl.Series(texts, dtype=pl.Categorical),
    "arrow": pa.array,
    "arrow chunks": lambda texts: pa.chunked_array([texts[:7], texts[7:]]),
    "arrow dictionary": lambda texts: pa.array(texts).dictionary_encode(),
}
DAY_FORMATS = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y"]
DAY_FORMATS += ["%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%A, %d %B %Y", "%d%b%Y", " %Y-%m-%d "]
HOUR_FORMATS = ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y%m%dT%H%M%S"]
HOUR_FORMATS += ["%m/%d/%Y %I:%M %p", "%a, %d %b %Y %H:%M:%S GMT", "%d.%m.%Y %H.%M"]


@pytest.mark.parametrize("kind", CONTAINERS)
def test_iso_text_in_any_container(kind):
    texts = list(DAYS.strftime("%Y-%m-%d"))
    column = CONTAINERS[kind](texts)
    assert_array_equal(read_times(VALUES, column), DAYS)
    assert_array_equal(make_lagged(VALUES, 1, times=column, return_times=True)[2], DAYS[1:])
    with pytest.raises(ValueError, match="time order"):
        GapKFold().split(VALUES, groups=CONTAINERS[kind](texts[::-1]))
    if isinstance(column, pd.Index):
        assert_array_equal(read_times(pd.Series(VALUES, column)), DAYS)
        assert_array_equal(read_times(pd.Series(VALUES, [["a"] * 60, column])), DAYS)


@pytest.mark.parametrize(
    ("times", "layout"),
    [(DAYS, layout) for layout in DAY_FORMATS]
    + [(HOURS, layout) for layout in HOUR_FORMATS]
    + [
        (MONTHS, layout)
        for layout in ("%Y-%m", "%Y%m", "%YM%m", "%m/%Y", "%b %Y", "%B-%Y", "%Y %b")
    ]
    + [(pd.date_range("2020-11-02", periods=60, freq="7D"), "%G-W%V")],
)
def test_unambiguous_spellings(times, layout):
    series = pd.Series(VALUES, times.strftime(layout))
    assert_array_equal(read_times(series), times)
    with pytest.raises(ValueError, match="time order"):
        make_lagged(series.iloc[::-1], 2)


def test_a_file_read_with_the_wrong_separator():
    with pytest.raises(ValueError, match=r"'2021-03-01;900'.*separator"):
        make_lagged(pd.Series(VALUES, DAYS.strftime("%Y-%m-%d;900")), 1)


def test_quarters_and_nanoseconds():
    quarters = pd.period_range("2000", periods=9, freq="Q")
    assert_array_equal(as_times(quarters.astype(str), "times"), quarters.to_timestamp())
    fine = pd.date_range("2021", periods=9, freq="1001ns")
    assert_array_equal(as_times([time.isoformat() for time in fine], "times"), fine)


@pytest.mark.parametrize("zone", ["Europe/Paris", "America/St_Johns"])
def test_offsets_are_read_across_daylight_saving(zone):
    times = pd.date_range("2021-10-30", periods=240, freq="h", tz=zone)
    assert_array_equal(as_times(times.astype(str), "times"), times.tz_convert(None))
    assert_array_equal(as_times(times.astype(str), "times", local=True), times.tz_localize(None))


def test_ambiguous_dates_name_the_cause_and_the_remedy_works():
    series = pd.Series(VALUES, MONTHS.strftime("%d/%m/%Y"))
    with pytest.raises(ValueError, match=r"ambiguous: row 1, '01/02/2019'.*day first.*month first"):
        make_lagged(series, 1)
    parsed = pd.to_datetime(series.index, format="%d/%m/%Y")
    assert len(make_lagged(series.set_axis(parsed), 1)[1]) == 59
    assert len(make_lagged(series, 1, times=parsed)[1]) == 59
    with pytest.raises(ValueError, match="ambiguous"):
        GapKFold().split(series, groups=np.arange(60) // 10)


@pytest.mark.parametrize(
    ("stray", "message"),
    [
        ("Total", "row 59, 'Total', is not a date"),
        ("2021-02-30", "row 59, '2021-02-30', is not a date"),
        (None, "Row 59 of the index has a missing time"),
        ("2021-05-01 10:00 EST", "Row 59 .* cannot be read"),
        ("2021-05-01T10:00Z", "mixes times with and without"),
    ],
)
def test_one_bad_date_does_not_hide_the_clock(stray, message):
    with pytest.raises(ValueError, match=message):
        make_lagged(pd.Series(VALUES, [*DAYS.strftime("%Y-%m-%d")[:-1], stray]), 1)


@pytest.mark.parametrize("label", ["row {}", "{}", "1.2.{}", "SKU-2021-{}", "{}-99", "may{}x"])
def test_other_labels_are_no_clock(label):
    series = pd.Series(VALUES, [label.format(k) for k in range(60, 0, -1)])
    assert read_times(series) is None
    assert_array_equal(make_lagged(series, 1)[0].iloc[:, 0], VALUES[:-1])
