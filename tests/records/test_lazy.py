"""Lazy frames give the answers of the same table in memory, without being collected."""

import dask
import dask.dataframe as dd
import duckdb
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sklearn_stability.losses import Capped, Pinball
from sklearn_stability.mixing import MDependent
from sklearn_stability.records import TrackRecord, _engines

DAY = pd.Timedelta("1D")


@pytest.fixture(params=["polars", "duckdb", "dask"])
def lazy(request):
    def to_arrow(table):
        """Keep NaN as NaN in the forecasts, and make it null in the actuals."""
        return pa.table({n: pa.array(c, from_pandas=n != "model") for n, c in table.items()})

    with duckdb.connect() as connection, dask.config.set(scheduler="synchronous"):
        yield {
            "polars": lambda table: pl.from_arrow(to_arrow(table)).lazy(),
            "duckdb": lambda table: connection.from_arrow(to_arrow(table)),
            "dask": lambda table: dd.from_pandas(table.reset_index(drop=True), npartitions=2),
        }[request.param]


@pytest.fixture
def log():
    random = np.random.default_rng(0)
    days = pd.date_range("2024-03-01", periods=60)
    table = pd.DataFrame(
        [(name, day + h * DAY, day) for name in "ab" for day in days for h in (1, 2)],
        columns=["unique_id", "ds", "cutoff"],
    )
    table["y"] = np.sin(table.ds.dt.day_of_year) + (table.unique_id == "a")
    table["model"] = table.y + random.normal(0, 0.1, len(table))
    table["old one"] = table.y + random.normal(0, 1, len(table))
    table.loc[(table.ds.dt.day == 9) & (table.unique_id == "a"), "y"] = np.nan
    table.loc[[7, 150], "model"] = np.nan
    return table.sample(frac=1, random_state=0)


def assert_same_rows(record, expected):
    pd.testing.assert_frame_equal(*(pd.DataFrame(r.to_columns()) for r in (record, expected)))


@pytest.mark.parametrize("by", [None, "series", "horizon"])
def test_answers_are_those_of_the_table_in_memory(lazy, log, by):
    def answers(record):
        capped = Capped("squared_error", 0.02)
        return [
            record.gain("model", "old one", by=by, loss=Pinball(0.9)),
            record.error_limit("model", "1D", 0.4, by=by),
            record.certificate("model", 0.1, MDependent(2), loss=capped, by=by),
            record.monitor("old one", 0.1, by=by),
        ]

    assert list(map(str, answers(TrackRecord(lazy(log))))) == list(
        map(str, answers(TrackRecord(log)))
    )


def test_the_rows_are_never_collected_whole(lazy, log, monkeypatch):
    sizes, collect = [], nw.LazyFrame.collect

    def counting(self):
        sizes.append(len(collected := collect(self)))
        return collected

    monkeypatch.setattr(nw.LazyFrame, "collect", counting)
    record = TrackRecord(lazy(log)).with_naive()
    expected = TrackRecord(log).with_naive().gain("model", "naive")
    np.testing.assert_allclose(record.gain("model", "naive").gains, expected.gains)
    record.monitor("model", 1.0)
    assert 0 < max(sizes) <= log.ds.nunique()


@pytest.mark.parametrize("season", ["7D", 1, None])
def test_the_engine_makes_the_same_naive_forecast(lazy, log, season):
    log = log[log.ds.dt.day != 20]
    assert_same_rows(*(TrackRecord(t, delay="1D").with_naive(season) for t in (lazy(log), log)))


def test_one_series_on_a_clock_of_numbers(lazy):
    table = pd.DataFrame({"ds": [3, 1, 2, 5], "y": [1, 2, 3, 4], "model": 0.5})
    assert_same_rows(*(TrackRecord(t, horizon=1).with_naive() for t in (lazy(table), table)))


@pytest.mark.parametrize("as_text", [False, True])
def test_zoned_times_through_summer_time(lazy, log, as_text):
    log["ds"] = log.ds.dt.tz_localize("Europe/Berlin")
    log["cutoff"] = log.cutoff.dt.tz_localize("UTC")
    given = log.assign(ds=log.ds.map(pd.Timestamp.isoformat)) if as_text else log
    assert_same_rows(TrackRecord(lazy(given)), TrackRecord(log))
    with pytest.raises(ValueError, match="zone in column 'ds' but none in column 'cutoff'"):
        TrackRecord(lazy(given.assign(cutoff=log.cutoff.dt.tz_localize(None))))


def test_append_adds_rows_and_fills_pending_actuals(lazy, log):
    now = pd.Timestamp("2024-04-15")
    first = log[log.cutoff <= now].assign(y=lambda t: t.y.where(t.ds <= now))
    record = TrackRecord(lazy(first)).append(lazy(log.iloc[:0])).append(lazy(log[log.ds > now]))
    assert_same_rows(record, TrackRecord(log))


def test_append_keeps_a_late_actual_out_and_refuses_a_changed_row(lazy, log):
    record = TrackRecord(lazy(log))
    late = log[log.y.isna()].head(1).assign(y=1.0)
    with pytest.warns(UserWarning, match="1 rows came after"):
        assert_same_rows(record.append(lazy(late)), record)
    with pytest.raises(ValueError, match=r"same forecast \(unique_id='a'"):
        record.append(lazy(late.assign(model=9.0)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, r"same forecast \(unique_id='b', ds=2024-03-03, cutoff=2024-03-01"),
        ({"cutoff": pd.Timestamp("2024-03-03")}, r"ds=2024-03-03, cutoff=2024-03-03\) is no"),
        ({"y": np.inf}, r"'y' is infinite in a row \(unique_id='b', ds=2024-03-03"),
        ({"cutoff": pd.NaT}, r"'cutoff' is missing in a row \(unique_id='b'"),
        ({"unique_id": None}, r"'unique_id' is missing in a row .*ds=2024-03-03"),
    ],
)
def test_errors_name_the_keys(lazy, log, change, message):
    table = pd.concat([log.loc[[121]], log], ignore_index=True)
    table = table.iloc[np.argsort(table.index == 0)].reset_index(drop=True)
    for name, value in change.items():
        table.loc[len(log), name] = value
    with pytest.raises(ValueError, match=message):
        TrackRecord(lazy(table))


def test_duckdb_checks_the_keys_itself_when_they_are_too_many_to_fetch(log, monkeypatch):
    monkeypatch.setattr(_engines, "_MOST_FETCHED", 10)
    with duckdb.connect() as connection:
        assert TrackRecord(connection.from_df(log)).n_rows == len(log)
        with pytest.raises(ValueError, match="same forecast"):
            TrackRecord(connection.from_df(pd.concat([log, log.tail(1)])))


def test_a_collision_of_hashes_is_no_repeated_key(log, monkeypatch):
    monkeypatch.setattr(_engines._Polars, "may_repeat", lambda *_: True)
    assert TrackRecord(pl.from_pandas(log).lazy()).n_rows == len(log)


def test_a_source_that_has_grown_is_refused(log):
    with duckdb.connect() as connection:
        connection.from_df(log).create("log")
        record = TrackRecord(connection.table("log"))
        connection.execute("INSERT INTO log SELECT * FROM log LIMIT 1")
        with pytest.raises(ValueError, match="changed since they were checked"):
            record.gain("model", "old one")


@pytest.mark.parametrize("other", [pd.DataFrame, lambda table: pl.from_pandas(table).lazy()])
def test_append_takes_later_steps_from_another_kind_of_table(lazy, log, other):
    early = log.cutoff < "2024-04-20"
    assert_same_rows(TrackRecord(lazy(log[early])).append(other(log[~early])), TrackRecord(log))
