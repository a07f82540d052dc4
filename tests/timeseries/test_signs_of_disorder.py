"""No sign that the rows are out of time order is passed over in silence."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.dummy import DummyRegressor

from sklearn_stability import CertifiedRegressor
from sklearn_stability.diagnostics import check_series, estimate_mixing
from sklearn_stability.mixing import MDependent
from sklearn_stability.model_selection import GapKFold, GapTimeSeriesSplit, make_lagged
from sklearn_stability.timeseries._clock import Clock
from sklearn_stability.timeseries._order import ordered_times, read_times

pytestmark = pytest.mark.filterwarnings("error")
DAYS = pd.date_range("2021-01-01", periods=200)
VALUES = np.random.default_rng(0).uniform(size=200)
STORES = np.repeat(range(4), 50)


def fit(X, y=VALUES, groups=None):
    return CertifiedRegressor(DummyRegressor(), y_range=(0, 1)).fit(X, y, groups=groups)


READERS = {
    "make_lagged": lambda X, times=None: make_lagged(X, 2, times=times),
    "forward": lambda X, times=None: GapTimeSeriesSplit().split(X, groups=times),
    "k-fold": lambda X, times=None: GapKFold().split(X, groups=times),
    "wrapper": lambda X, times=None: fit(X, groups=times),
    "check_series": lambda X, times=None: check_series(X["v"], MDependent(1), times=times),
    "estimate_mixing": lambda X, times=None: estimate_mixing(X["v"], times=times),
}
each_reader = pytest.mark.parametrize("read", READERS.values(), ids=READERS)
not_lagging = pytest.mark.parametrize("read", list(READERS.values())[1:], ids=list(READERS)[1:])


def table(index):
    return pd.DataFrame({"v": VALUES}, index=index)


@each_reader
def test_a_file_with_the_newest_row_first(read):
    X = pd.read_csv(io.StringIO(table(DAYS[::-1]).to_csv()), index_col=0)
    with pytest.raises(ValueError, match="time order"):
        read(X)
    read(X.sort_index())


@each_reader
@pytest.mark.parametrize("dtype", [int, float, str])
def test_years_that_descend(read, dtype):
    X = table(pd.Index(np.arange(2020, 1820, -1).astype(dtype)))
    with pytest.raises(ValueError, match="runs backwards"):
        read(X)
    read(X.sort_index())
    read(X.reset_index(drop=True))


@pytest.mark.parametrize(
    "index",
    [
        pd.interval_range(DAYS[0], periods=200),
        pd.CategoricalIndex(pd.interval_range(DAYS[0], periods=200)),
        pd.Index(list(DAYS.to_numpy()), dtype=object),
        pd.Index(list((DAYS - DAYS[0]).to_pytimedelta()), dtype=object),
        pd.MultiIndex.from_product([["a"], range(1820, 2020)]),
    ],
)
def test_rarer_indexes_that_run_backwards(index):
    assert len(make_lagged(table(index), 1)[1]) == 199
    with pytest.raises(ValueError, match="time order"):
        make_lagged(table(index[::-1]), 1)


@each_reader
def test_row_numbers_that_descend(read):
    X = table(range(200)).iloc[::-1]
    with pytest.warns(UserWarning, match="index is out of order"):
        read(X)
    read(X, DAYS)


@each_reader
def test_ids_do_not_override_a_time_index(read):
    with pytest.raises(ValueError, match="index runs backwards"):
        read(table(np.tile(DAYS[:50], 4)), STORES)
    with pytest.raises(ValueError, match="and the index disagree"):
        read(table(np.repeat(DAYS[:50], 4)), np.tile(range(4), 50))


@not_lagging
@pytest.mark.parametrize("ids", [list("abcd"), range(4), ["H1", "H2", "H3", "H4"]])
@pytest.mark.parametrize("names", [None, ["store", "year"]])
def test_stacked_years(read, ids, names):
    X = table(pd.MultiIndex.from_product([ids, range(1970, 2020)], names=names))
    with pytest.raises(ValueError, match="time order"):
        read(X)
    with pytest.raises(ValueError, match="index runs backwards"):
        read(X, STORES)
    read(X.sort_index(level=1))


@not_lagging
def test_two_levels_of_numbers_may_be_stacked(read):
    with pytest.warns(UserWarning, match="several series stacked"):
        read(table(pd.MultiIndex.from_product([range(4), range(50)])))


def test_groups_do_not_silently_replace_a_finer_clock():
    with pytest.warns(UserWarning, match="one value in every row"):
        assert_array_equal(read_times(table(DAYS), np.zeros(200)), DAYS)
    with pytest.warns(UserWarning, match="4 distinct values where the index has 200"):
        read_times(table(DAYS), STORES)


def test_the_clock_agrees_with_itself_in_utc():
    X = table(pd.date_range("2021-10-30", periods=200, freq="15min", tz="Europe/Paris"))
    times = ordered_times(X, X["v"])
    assert_array_equal(ordered_times(X[50:], X["v"][50:], times[50:]), times[50:])


def test_the_indexes_of_features_and_targets_must_agree():
    X = table(DAYS)
    for index in (DAYS[::-1], DAYS.shift(-1)):
        y = pd.Series(VALUES, index)
        for read in (fit, GapKFold().split, lambda X, y: Clock.read(200, None, X, y)):
            with pytest.raises(ValueError, match="indexes of X and y disagree"):
                read(X, y)
        fit(X, y.to_numpy())
    fit(X, pd.Series(VALUES, DAYS[::-1]).loc[X.index])
    fit(X, pd.Series(VALUES, DAYS.shift(1)))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("form", [np.asarray, lambda days: list(days.strftime("%Y-%m-%d"))])
def test_date_columns(frame, form):
    born = DAYS[np.random.default_rng(0).permutation(200)]
    with pytest.warns(UserWarning, match="column 'day' run backwards"):
        GapKFold().split(frame({"day": form(DAYS[::-1]), "v": VALUES}))
    with pytest.warns(UserWarning, match="column 'day' are out of order.*not the id"):
        GapKFold(2).split(frame({"day": form(DAYS[np.tile(range(50), 4)])}), groups=STORES)
    GapKFold().split(frame({"day": form(DAYS), "born": form(born)}))
    GapKFold().split(frame({"born": form(born)}), groups=DAYS)


def test_the_wrapper_warns_of_a_date_column_that_runs_backwards():
    with pytest.warns(UserWarning, match="column 'day' run backwards"):
        fit(pd.DataFrame({"day": DAYS[::-1], "v": VALUES}))


@pytest.mark.parametrize("name", ["gap", "test_size", "max_train_size"])
@pytest.mark.parametrize("value", ["3m", " 1.5 m"])
def test_minutes_or_months(name, value):
    with pytest.raises(ValueError, match=f"{name}=.* is ambiguous"):
        GapTimeSeriesSplit(**{name: value})


@pytest.mark.parametrize("splitter", [GapKFold, GapTimeSeriesSplit])
def test_a_gap_that_drops_no_row(splitter):
    X = table(pd.date_range("2000", periods=200, freq="MS"))
    for gap in ("3min", "3ms", np.timedelta64(3, "m")):
        with pytest.warns(UserWarning, match="drops no row"):
            splitter(gap=gap).split(X)
    assert set(splitter(gap="31D").fold_table(X)["lag"]) == {2}
