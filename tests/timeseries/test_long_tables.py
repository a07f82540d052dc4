"""make_lagged on long tables, against a plain lookup by label."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal, assert_index_equal

from sklearn_stability import make_lagged

pytestmark = pytest.mark.filterwarnings(
    "error", "ignore::sklearn_stability.IncompleteWindowWarning"
)
N = 44
HOLIDAYS = pd.offsets.CustomBusinessDay(holidays=["2021-03-10", "2021-04-19", "2021-04-27"])


def dates(start, freq, **options):
    return pd.date_range(start, periods=N, freq=freq, **options)


# Each clock comes with its step, if that cannot be inferred. Summer time changes near some ends.
CLOCKS = {
    "hours": (dates("2021-03-01", "h"), None),
    "milliseconds": (dates("2021-03-01", "15min", unit="ms"), None),
    "hours in autumn": (dates("2021-10-29 12:00", "h", tz="Europe/Paris"), None),
    "days into summer": (dates("2021-02-19", "D", tz="Europe/Paris"), None),
    "days into winter": (dates("2021-10-01 09:00", "D", tz="America/New_York"), None),
    "weeks": (dates("2021-02-01", "W", tz="Europe/Paris"), None),
    "months": (dates("2019-01-01", "MS", tz="Europe/Paris"), None),
    "mid-months": (dates("2019-01-01", "MS") + pd.Timedelta(days=14), None),
    "month ends": (dates("2019-01-01", pd.offsets.MonthEnd()), None),
    "quarter ends": (dates("2010-01-01", pd.offsets.QuarterEnd()), None),
    "last business days": (dates("2019-01-01", pd.offsets.BMonthEnd()), "1mo"),
    "first business days": (dates("2019-01-01", pd.offsets.BMonthBegin()), "1mo"),
    "business days": (dates("2021-03-01", "B"), None),
    "business hours": (dates("2021-03-01", pd.offsets.BusinessHour()), pd.offsets.BusinessHour()),
    "holidays": (dates("2021-03-01", HOLIDAYS), HOLIDAYS),
    "periods": (pd.period_range("2019-01", periods=N, freq="M"), None),
    "weekly periods": (pd.period_range("2019-01-01", periods=N, freq="W"), None),
    "elapsed": (pd.timedelta_range("1h", periods=N, freq="30min"), None),
    "years": (pd.Index(np.arange(N) + 1980), None),
    "fives": (pd.Index(np.arange(N) * 5 - 20), None),
    "quarters of one": (pd.Index(np.arange(N) / 4), None),
}
LIBRARIES = {
    "pandas": lambda table: table,
    "polars": pl.from_pandas,
    "arrow": lambda table: pa.Table.from_pandas(table, preserve_index=False),
}
CASES = [
    (clock, library)
    for clock in CLOCKS
    for library in LIBRARIES
    if library == "pandas" or "periods" not in clock
]
IDS = [["b", "a", "c"], [7, 3, 5], pd.Categorical(["b", "a", "c"], ["c", "z", "a", "b"])]


def table_of(cells, clock, ids):
    """Each value spells out its own series and step."""
    k, t = np.array(cells).T
    return pd.DataFrame(
        {
            "shop": pd.Series(ids).array.take(k),
            "time": clock[t],
            "y": 100.0 * k + t,
            "x": -100 * k - t,
            "flag": (k + t) % 3 == 0,
            "count": (50 * k + t + 1).astype(np.int16),
            "word": [f"w{a}-{b}" for a, b in cells],
            "kind": pd.Categorical.from_codes(t % 3, ["low", "high", "mid"], ordered=True),
            "region": pd.Categorical.from_codes(k % 2, ["west", "east"]),
            "size": (k + 1).astype(np.uint8),
        }
    )


def draw_cells(rng):
    """Return the cells with values, in some stacking, and the last step of each series."""
    n_series, ragged = rng.integers(1, 4), rng.random() < 0.7
    firsts = rng.integers(0, 12, n_series) * ragged
    lasts = 37 - rng.integers(0, 8, n_series) * ragged
    cells = [
        (k, t)
        for k in range(n_series)
        for t in range(firsts[k], lasts[k] + 1)
        if not ragged or t > lasts[k] - 4 or rng.random() > 0.06
    ]
    orders = [cells, sorted(cells, key=lambda cell: cell[::-1]), cells[::-1]]
    orders.append([cells[i] for i in rng.permutation(len(cells))])
    return orders[rng.integers(4)], lasts


def in_pandas(table):
    return table if isinstance(table, pd.DataFrame | pd.Series) else table.to_pandas()


def types_of(table):
    if isinstance(table, pa.Table):
        return dict(zip(table.column_names, table.schema.types, strict=True))
    return dict(zip(table.columns, table.dtypes, strict=True))


def plain_times(times):
    times = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    return np.asarray(times.tz_convert(None) if getattr(times, "tz", None) else times)


@pytest.mark.parametrize(("name", "library"), CASES)
def test_past_and_next_rows_match_a_lookup_by_label(name, library):
    check_against_lookup(name, library, seed=0)


@pytest.mark.parametrize("name", CLOCKS)
def test_so_do_rows_that_are_laid_out_series_by_series(name, monkeypatch):
    monkeypatch.setattr("sklearn_stability.timeseries._panel.place_on_grid", lambda *_: None)
    check_against_lookup(name, "pandas", seed=1)


def check_against_lookup(name, library, seed):
    rng = np.random.default_rng([seed, CASES.index((name, library))])
    (clock, step), convert = CLOCKS[name], LIBRARIES[library]
    (cells, lasts), ids = draw_cells(rng), IDS[rng.integers(3)]
    horizon = [1, 3, [1, 2], [2, 5]][rng.integers(4)]
    horizons, listed = np.atleast_1d(horizon).tolist(), isinstance(horizon, list)
    known = ["flag", "count", "word", "kind"] if rng.random() < 0.5 else []
    future = [(k, last + h) for k, last in enumerate(lasts) for h in range(1, horizons[-1] + 1)]
    whole = table_of(cells + future, clock, ids)
    table = whole.copy() if known else whole.iloc[: len(cells)].copy()
    blank = [cell for cell in cells if cell[1] < 20 and rng.random() < 0.03]
    table.loc[table["y"].isin([100 * k + t for k, t in blank + future]), "y"] = np.nan
    options = {"target": "y", "times": "time", "ids": "shop", "step": step, "horizon": horizon}
    options |= {"covariates": "x", "covariate_lags": [2], "known": known}
    options |= {"static": ["shop", "region", "size"]}
    given = convert(table)
    rows = make_lagged(given, [1, 3], **options)

    valued, rank = set(cells) - set(blank), list(dict.fromkeys(k for k, _ in cells))
    origins = [
        (k, t)
        for t in range(N)
        for k in rank
        if (k, t - 1) in cells and {(k, t + s) for s in (0, -2, *horizons)} <= valued
    ]
    by_cell = dict(zip(cells + future, whole.to_dict("records"), strict=True))

    def expected(k, t):
        row = {"y_lag1": 100 * k + t, "y_lag3": 100 * k + t - 2, "x_lag2": -100 * k - t + 1}
        for column in known:
            for h in horizons:
                row[f"{column}_h{h}" if listed else column] = by_cell[k, t + h][column]
        return row | {column: by_cell[k, t][column] for column in options["static"]}

    nexts = [(k, lasts[k]) for k in rank]
    for X, times, labels, places in [
        (rows.X, rows.times, rows.ids, origins),
        (rows.next_X, rows.next_times, rows.next_ids, nexts),
    ]:
        assert type(X) is type(given)
        assert list(types_of(X)) == list(expected(*places[0]))
        assert in_pandas(X).to_dict("records") == [expected(*place) for place in places]
        for column, dtype in list(types_of(X).items())[3:]:
            assert dtype == types_of(given)[column.split("_h")[0]]
        targets = clock[[t + horizons[0] for _, t in places]]
        assert_array_equal(times, plain_times(targets))
        assert list(labels) == [ids[k] for k, _ in places]
        if library == "pandas":
            assert_index_equal(X.index.get_level_values(1), targets, check_names=False)
            assert list(X.index.get_level_values("shop")) == list(labels)
    answers = [[100 * k + t + h for h in horizons] for k, t in origins]
    assert_array_equal(np.asarray(in_pandas(rows.y)).reshape(len(origins), -1), answers)

    later = make_lagged(convert(whole), [1, 3], **options)
    labelled = list(zip(later.ids, later.times, strict=True))
    found = [labelled.index(label) for label in zip(rows.next_ids, rows.next_times, strict=True)]
    arrived = later.X.take(found) if library != "polars" else later.X[found]
    assert_frame_equal(in_pandas(arrived), in_pandas(rows.next_X))


@pytest.mark.parametrize("name", CLOCKS)
@pytest.mark.parametrize("form", ["index", "index with a hole", "column", "id first", "time first"])
def test_the_next_row_is_the_row_that_the_next_values_would_make(name, form):
    clock, step = CLOCKS[name]
    n_series = 2 if "first" in form else 1
    steps = [t for t in range(40) if t != 9 or form == "index"]
    table = table_of([(k, t) for t in steps for k in range(n_series)], clock, IDS[0])
    options = {"step": step, "horizon": 2, "target": "y", "static": "region"}
    if form == "column":
        options["times"] = "time"
    elif form == "index":
        table = table.set_axis(clock[:40])
        options["step"] = None
    elif form == "index with a hole":
        table = table.set_index("time")
        options["times"] = "time"
    else:
        table = table.set_index(["shop", "time"][:: 1 if form == "id first" else -1])
    if form == "index" and clock.dtype.kind == "f":
        options["times"] = clock[:40]
    elif form == "index" and getattr(clock, "freq", None) is None:
        options["step"] = step
    later = make_lagged(table, 2, **options).X.iloc[-n_series:]
    if not isinstance(options.get("times", ""), str):
        options["times"] = clock[:38]
    rows = make_lagged(table.iloc[: -2 * n_series], 2, **options)
    assert_frame_equal(rows.next_X, later, check_freq=False, check_index_type="equiv")


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("offset", [30, 60 * 10**5], ids=["staggered", "far apart"])
@pytest.mark.parametrize("hole", [0, 10**4], ids=["dense", "sparse"])
def test_series_need_not_share_their_times(library, offset, hole):
    steps = np.r_[0:5, 5 + hole : 10 + hole]
    minutes = np.r_[60 * steps, 60 * steps + offset]
    table = pd.DataFrame({"id": np.repeat([1, 2], 10), "t": minutes, "y": minutes / 60})
    rows = make_lagged(LIBRARIES[library](table), 2, times="t", ids="id")
    assert list(rows.times) == sorted(t for t in minutes if {t - 60, t - 120} <= set(minutes))
    assert_array_equal(in_pandas(rows.X), rows.times[:, None] / 60 - [1, 2])
    assert_array_equal(rows.next_times, minutes[[9, 19]] + 60)
    assert_array_equal(in_pandas(rows.next_X), rows.next_times[:, None] / 60 - [1, 2])


def test_each_series_keeps_its_own_day_of_the_month():
    starts = pd.date_range("2021-01-01", periods=6, freq="MS")
    table = pd.DataFrame({"id": np.repeat([1, 2], 6), "y": np.arange(12.0)})
    table["day"] = starts.append(starts + pd.Timedelta(days=14))
    rows = make_lagged(table, 1, times="day", ids="id")
    assert_array_equal(rows.next_times, np.array(["2021-07-01", "2021-07-15"], dtype="M8[D]"))
