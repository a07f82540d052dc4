"""A record reads the same rows from any table in memory."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_stability.records import TrackRecord

DAY, START = pd.Timedelta("1D"), pd.Timestamp("2024-03-20")
TIMES = ["ds", "cutoff"]


def make_log(seed=0):
    """Two series and two horizons, in the order in which a record sorts them."""
    random = np.random.default_rng(seed)
    keys = [
        (s, START + (d + h) * DAY, START + d * DAY) for d in range(20) for s in "ab" for h in (1, 2)
    ]
    table = pd.DataFrame(keys, columns=["unique_id", *TIMES])
    actuals = np.where(random.random((2, 32)) < 0.15, np.nan, random.integers(99, size=(2, 32)))
    table["y"] = actuals[(table.unique_id == "b").astype(int), table.ds.dt.day]
    return table.assign(model=random.normal(size=len(table)))


def assert_holds(record, table):
    columns = record.to_columns()
    assert list(columns) == list(table)
    for name, column in columns.items():
        np.testing.assert_array_equal(column, table[name].to_numpy())


def times_as(convert):
    return lambda table: table.assign(**{name: convert(table[name]) for name in TIMES})


in_tokyo = times_as(lambda c: c.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
FORMS = {
    "plain": lambda t: t,
    "index": lambda t: t.set_index(["unique_id", "ds"]),
    "unnamed index": lambda t: t.set_index("ds").rename_axis(None),
    "nullable": lambda t: t.convert_dtypes(),
    "arrow dtypes": lambda t: pa.table(in_tokyo(t)).to_pandas(types_mapper=pd.ArrowDtype),
    "categories": lambda t: t.astype("category"),
    "objects": lambda t: t.astype(object),
    "periods": times_as(lambda c: c.dt.to_period("D")),
    "dates": times_as(lambda c: c.dt.date),
    "text": times_as(lambda c: c.dt.strftime("%d/%m/%Y")),
    "zoned": in_tokyo,
    "polars": pl.from_pandas,
    "polars zoned": lambda t: pl.from_pandas(in_tokyo(t)),
    "polars text": lambda t: pl.from_pandas(times_as(lambda c: c.astype(str))(t)),
    "polars categories": lambda t: pl.from_pandas(t.astype({"unique_id": "category"})),
    "arrow": lambda t: pa.table(in_tokyo(t).reset_index(drop=True)),
    "arrow categories": lambda t: pa.table(
        t.astype({"unique_id": "category"}).reset_index(drop=True)
    ),
    "lists": lambda t: t.astype(object).where(t.notna(), None).to_dict("list"),
    "arrays": lambda t: {name: column.to_numpy() for name, column in t.items()},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows_in_any_order(form):
    assert_holds(TrackRecord(FORMS[form](make_log().sample(frac=1, random_state=0))), make_log())


def test_the_record_and_the_caller_s_table_share_nothing():
    table = {name: column.to_numpy(copy=True) for name, column in make_log().items()}
    record = TrackRecord(table)
    record.append(make_log().tail(1).assign(unique_id="c")).with_naive().gain("model", "naive")
    assert_holds(record, pd.DataFrame(table))
    table["model"][:] = 0
    assert_holds(record, make_log())


@pytest.mark.parametrize("form", ["timestamps", "text", "objects"])
def test_the_hour_that_summer_time_repeats_is_two_times(form):
    utc = pd.date_range("2024-10-26 22:00", periods=6, freq=DAY / 24, tz="UTC")
    local = [time.astimezone(ZoneInfo("Europe/Berlin")) for time in utc.to_pydatetime()]
    times = {"timestamps": utc.tz_convert("Europe/Berlin"), "objects": local}
    times["text"] = list(map(dt.datetime.isoformat, local))
    table = {"ds": times[form], "y": np.arange(6), "model": np.ones(6)}
    record = TrackRecord(table, horizon="1h")
    np.testing.assert_array_equal(record.to_columns()["ds"], utc.tz_localize(None))
    naive = table | {"ds": [time.replace(tzinfo=None) for time in local]}
    with pytest.raises(ValueError, match=r"Rows 2 and 3 .* with their zone"):
        TrackRecord(naive, horizon="1h")


@pytest.mark.parametrize(
    "convert", [lambda t: t, pl.from_pandas, times_as(lambda c: c.astype(str))]
)
def test_zoned_times_beside_naive_ones_are_refused(convert):
    log = make_log()
    with pytest.raises(ValueError, match="zone in column 'ds' but none in column 'cutoff'"):
        TrackRecord(convert(log.assign(ds=in_tokyo(log).ds)))
    record = TrackRecord(convert(in_tokyo(log[:40])))
    with pytest.raises(ValueError, match="zone in the record but none in the new table"):
        record.append(convert(log[40:]))
    assert_holds(record.append(times_as(lambda c: c.dt.tz_localize("UTC"))(log[40:])), log)


@pytest.mark.parametrize("convert", [lambda t: t, pl.from_pandas, pa.table, FORMS["lists"]])
@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("ds", "2024-03-24", "Rows 12 and 13 are|Rows 13 and 12 are"),
        ("ds", "2024-03-23", "Row 13 .* is not a forecast"),
        ("ds", "soon", "row 13, 'soon'"),
        ("ds", None, "Row 13 of Column 'ds' has a missing time"),
        ("unique_id", None, "Row 13 of column 'unique_id' has no id"),
        ("y", np.inf, "infinite in row 13"),
    ],
)
def test_errors_name_the_row(convert, name, value, message):
    table = make_log().astype({"ds": str})
    table.loc[13, name] = value
    with pytest.raises(ValueError, match=message):
        TrackRecord(convert(table))


def test_tables_of_the_wrong_shape_are_refused():
    log = make_log()
    for table, message in [
        (log[:0], "no rows"),
        (pd.concat([log, log.y], axis=1), "several columns called 'y'"),
        (dict(log) | {"cutoff": log.cutoff[:1]}, "'cutoff' has 1 rows"),
        (log.assign(model="rain"), "no numeric column of forecasts"),
        (log.assign(unique_id=["a", "a", 1, 1] * 20), "mixes kinds of id"),
    ]:
        with pytest.raises(ValueError, match=message):
            TrackRecord(table)


@given(
    st.integers(0, 99),
    st.lists(st.integers(3, 18), min_size=1, max_size=3),
    st.sampled_from(["plain", "polars", "nullable", "lists"]),
)
def test_append_equals_building_whole(seed, days, form):
    log, record, before = make_log(seed), None, START - DAY
    for now in [START + day * DAY for day in (*sorted(days), 30)]:
        # New forecasts, and earlier ones whose actuals have just come.
        batch = log[
            (log.cutoff <= now) & ((log.cutoff > before) | log.ds.between(before + DAY, now))
        ]
        batch = FORMS[form](
            batch.assign(y=batch.y.where(batch.ds <= now)).sample(frac=1, random_state=seed)
        )
        record, before = (
            TrackRecord(batch).with_naive(3) if record is None else record.append(batch),
            now,
        )
    assert_holds(record, pd.DataFrame(TrackRecord(log).with_naive(3).to_columns()))


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_empty_tables_and_actuals_of_any_type_are_appended(convert):
    pending = {"ds": [1, 2], "y": [None, None], "model": [1.5, 2.5]}
    record = TrackRecord(convert(pending), horizon=2)
    record = record.append(convert({name: [] for name in pending}))
    record = record.append(convert(pending | {"y": [3, 4]}))
    assert_holds(record, pd.DataFrame(pending | {"y": [3, 4]}))


@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize(("season", "days"), [(None, None), ("7D", 7), (1, 1), (3, 3)])
def test_the_naive_forecast_is_a_lookup_by_label(season, days, delay):
    log = make_log().query("ds.dt.day != 27", engine="python")
    actuals = log.dropna().groupby(["unique_id", "ds"]).y.first()

    def look_up(row):
        known = actuals[row.unique_id].loc[: row.cutoff - delay * DAY]
        if season is None:
            return known.iloc[-1] if len(known) else np.nan
        latest = log.ds[log.ds <= row.cutoff - delay * DAY].max()
        time = row.ds - days * DAY
        while time > latest:
            time -= days * DAY
        return known.get(time, np.nan)

    record = TrackRecord(log, delay=f"{delay}D" if delay else 0).with_naive(season)
    assert_holds(record, log.assign(naive=[look_up(row) for row in log.itertuples()]))
