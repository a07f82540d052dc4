"""The result of make_lagged, its errors on long tables, and a whole forecast from a file."""

import copy
import io
import pickle
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from sklearn_stability import IncompleteWindowWarning, LaggedRows, make_lagged
from sklearn_stability.mixing import IID

pytestmark = pytest.mark.filterwarnings("error")
NAMES = {"target": "y", "times": "day", "ids": "shop"}
libraries = pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])


def shops():
    return pd.DataFrame(
        {
            "shop": np.repeat(["a", "b"], 6),
            "day": np.tile(pd.date_range("2024-01-01", periods=6), 2),
            "y": np.arange(12.0),
            "price": np.arange(12.0) % 5,
        }
    )


def changed(column, row, value):
    table = shops()
    table.loc[row, column] = value
    return table


@libraries
@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (shops().iloc[:0], {}, "has no rows"),
        (changed("shop", 4, None), {}, "Row 4 of ids is missing"),
        (changed("shop", 4, " "), {}, "Row 4 of ids is missing"),
        (shops().assign(shop=[1.0] * 11 + [np.nan]), {}, "Row 11 of ids is missing"),
        (shops(), {"ids": [1] * 11 + [pd.NA]}, "Row 11 of ids is missing"),
        (changed("day", 4, pd.NaT), {}, "Row 4 of times has a missing time"),
        (changed("day", 8, pd.Timestamp("2024-01-01")), {}, "repeated, in rows 6 and 8"),
        (changed("day", 8, pd.Timestamp("2024-01-03 07:00")), {}, "not a whole number of steps"),
        (shops(), {"ids": None}, "name their id column as ids"),
        (shops().sort_values("day"), {"ids": None}, "name its id column as ids"),
        (shops().iloc[5::-1], {"ids": None}, "Sort the rows by time"),
        (shops(), {"times": None}, "ids needs times"),
        (shops(), {"ids": "Shop"}, "'Shop', which is not a column"),
        (shops(), {"ids": ["shop", "price"]}, "join them into one"),
        (shops(), {"ids": "y"}, "target and ids both name 'y'"),
        (shops(), {"ids": "day"}, "times and ids both name 'day'"),
        (shops().assign(note="x"), {"target": None}, "as target"),
        (shops(), {"known": "y"}, "its own answer"),
        (shops(), {"known": np.arange(12)}, "its own answer"),
        (shops().assign(copy=np.arange(12)), {"known": "copy"}, "its own answer"),
        (shops(), {"known": ["price", "price"]}, "'price' twice"),
        (shops(), {"known": [1, 2]}, "known has 2 rows"),
        (shops(), {"static": "price"}, "from 0.0 to 1.0 in row 1"),
        (shops().assign(area=["x"] * 11 + [None]), {"static": "area"}, "in row 11"),
        (shops(), {"horizon": [2, 1]}, "rising list"),
        (shops(), {"horizon": 6}, "spans only 6"),
        (shops().assign(y=np.nan), {"known": "price"}, "No window is complete"),
        (pd.read_csv(io.StringIO(shops().to_csv(sep=";"))), {}, "right separator"),
    ],
)
def test_mistakes_are_named(convert, table, options, message):
    with pytest.raises(ValueError, match=message):
        make_lagged(convert(table), 1, **NAMES | options)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_the_target_is_recognised_among_known_values(convert):
    table = convert(shops())
    with pytest.raises(ValueError, match="its own answer"):
        make_lagged(table, 1, **NAMES, known=table[["price", "y"]])


@libraries
@pytest.mark.parametrize("order", [[5, 4, 3, 2, 1, 0], [0, 1, 2, 3, 4, 5, 6, 8, 7, 9, 11, 10]])
def test_with_ids_a_series_out_of_order_is_sorted(convert, order):
    table = shops().iloc[order].reset_index(drop=True)
    X, y = make_lagged(convert(table), 1, **NAMES)
    assert sorted(np.asarray(y)) == sorted(row for row in order if row % 6)
    assert_array_equal(np.asarray(X["y_lag1"]), np.asarray(y) - 1)
    assert np.all(np.diff(np.asarray(y) % 6) >= 0)


def test_ids_that_differ_in_spaces_give_a_warning():
    table = shops().assign(shop=np.repeat(["a", "a "], 6))
    with pytest.warns(UserWarning, match="'a' and 'a ' are read as two series"):
        make_lagged(table, 1, **NAMES)


@libraries
def test_a_missing_known_value_drops_its_row_and_a_static_one_stays(convert):
    table = changed("price", 3, np.nan).assign(area=["x"] * 6 + [None] * 6)
    with pytest.warns(IncompleteWindowWarning, match="Dropped 1 of 10 rows.*2024-01-04"):
        rows = make_lagged(convert(table), 1, **NAMES, known="price", static="area")
    assert_array_equal(pd.isna(np.asarray(rows.X["area"])), rows.ids == "b")
    with pytest.raises(ValueError, match="Append 1 future step"):
        _ = rows.next_X


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "string", "Float32", "int64[pyarrow]", "O"])
def test_nullable_pandas_columns_keep_their_types(dtype):
    table = shops().assign(k=pd.Series([1, 0] * 6).astype(dtype))
    table["s"] = pd.Series([1] * 6 + [None] * 6, dtype="Int64").astype(dtype)
    X, _ = make_lagged(table, 1, **NAMES, known="k", static="s")
    assert (X["k"].dtype, X["s"].dtype) == (table["k"].dtype, table["s"].dtype)
    assert list(X["s"].isna()) == [False, True] * 5


def test_a_series_with_no_next_row_is_named():
    with pytest.warns(IncompleteWindowWarning):
        rows = make_lagged(changed("y", 10, np.nan), 2, **NAMES)
    with pytest.warns(IncompleteWindowWarning, match="1 of 2 series .* 'b'"):
        assert rows.next_X.to_numpy().tolist() == [[5, 4]]
    assert list(rows.next_ids) == ["a"]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, 0, 2, pickle.HIGHEST_PROTOCOL])
def test_the_result_pickles_and_copies(duplicate):
    rows = make_lagged(shops(), 2, **NAMES, static="shop", return_times=True)
    twin = duplicate(rows) if callable(duplicate) else pickle.loads(pickle.dumps(rows, duplicate))
    assert (type(twin), len(twin)) == (LaggedRows, 3)
    assert_frame_equal(twin.X, rows.X)
    assert_frame_equal(twin.next_X, rows.next_X)
    assert_array_equal(twin.groups, rows.groups)
    assert twin.rate(IID()) == rows.rate(IID())


def test_the_rows_share_nothing_with_the_table():
    table = shops()
    rows = make_lagged(table, 1, **NAMES, known="price")
    rows.X.iloc[:, :], rows.y.iloc[:] = -1.0, -1.0
    assert_frame_equal(table, shops())


LAST_DAYS = pd.DatetimeIndex(np.arange("2262-04-07", "2262-04-12", dtype="M8[D]").astype("M8[ns]"))


@pytest.mark.parametrize(
    "times",
    [
        np.iinfo(np.int64).max - np.arange(5)[::-1],
        np.iinfo(np.uint64).max - np.arange(5, dtype=np.uint64)[::-1],
        pd.DatetimeIndex(LAST_DAYS, freq="infer"),
        pd.DatetimeIndex(LAST_DAYS.to_numpy()),
        pd.DatetimeIndex(LAST_DAYS.to_numpy()).tz_localize("America/New_York"),
        np.arange("2261-12", "2262-05", dtype="M8[M]").astype("M8[ns]"),
        pd.to_timedelta(np.iinfo(np.int64).max - np.arange(5)[::-1]),
    ],
)
@pytest.mark.parametrize("in_pandas", [False, True])
def test_a_next_time_beyond_the_range_of_its_type_is_unknown(times, in_pandas):
    values = pd.Series(np.arange(5.0), times) if in_pandas else np.arange(5.0)
    rows = make_lagged(values, 1, times=times)
    assert_array_equal(rows.y, [1, 2, 3, 4])
    assert_array_equal(rows.next_X, [[4]])
    assert rows.next_times is None


def test_a_zone_that_is_a_fixed_offset_has_a_next_day():
    days = np.arange("2024-01-01", "2024-01-06", dtype="M8[D]").astype("M8[us]")
    table = pa.table({"day": pa.array(days, pa.timestamp("us", "+02:00")), "y": np.arange(5.0)})
    assert make_lagged(table, 1, times="day").next_times == np.datetime64("2024-01-06")


@pytest.mark.parametrize("horizon", [1, 2, [1, 3]])
def test_the_rate_covers_windows_of_rows_that_skip_the_times_of_other_series(horizon):
    times = np.r_[0:60, 0:60:7]
    table = pd.DataFrame({"id": [0] * 60 + [1] * 9, "t": times, "y": times})
    rows = make_lagged(table, 2, times="t", ids="id", step="rows", horizon=horizon)
    oldest, latest = rows.X["y_lag2"].to_numpy(), pd.DataFrame(rows.y).max(axis=1).to_numpy()
    earlier, later = np.nonzero(latest[:, None] >= oldest)
    needed = np.max(later - earlier)
    assert needed <= rows.rate(IID()).gap(0) <= 2 * needed


def test_the_script_goes_from_a_file_to_gains_and_a_forecast(tmp_path, monkeypatch, capsys):
    rng = np.random.default_rng(0)
    hours = pd.date_range("2013-03-01", "2013-07-31 23:00", freq="h")
    cycle, levels = 10 * np.sin(hours.hour * np.pi / 12), {"EWR": 40, "JFK": 60, "LGA": 50}
    parts = [
        pd.DataFrame({"time": hours.strftime("%Y-%m-%dT%H:%M:%SZ"), "origin": name})
        .assign(humid=level + cycle + rng.normal(0, 3, len(hours)), pressure=np.nan)
        .assign(temp=rng.normal(size=len(hours)), dewp=rng.normal(size=len(hours)))
        .drop(index=[100, 1000])
        for name, level in levels.items()
    ]
    pd.concat(parts).to_csv(tmp_path / "weather.csv", index=False)
    script = Path(__file__).parents[2] / "benchmarks" / "panel_forecast.py"
    monkeypatch.setattr(sys, "argv", [script.name, str(tmp_path / "weather.csv")])
    with pytest.warns(IncompleteWindowWarning):
        names = runpy.run_path(str(script))
    gains = names["gains"]
    assert {name: gains[name].proved for name in gains} == dict.fromkeys(levels, True)
    tomorrow = names["tomorrow"]
    assert list(tomorrow.index) == [(name, pd.Timestamp("2013-08-01", tz="UTC")) for name in levels]
    truth = np.add.outer(list(levels.values()), np.asarray(cycle[:24]))
    assert np.abs(tomorrow.to_numpy() - truth).mean() < 2
    assert "JFK" in capsys.readouterr().out
