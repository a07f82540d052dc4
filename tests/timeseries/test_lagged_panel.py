"""make_lagged on an index that holds several series."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from sklearn_stability.model_selection import GapKFold, IncompleteWindowWarning, make_lagged

pytestmark = pytest.mark.filterwarnings("error")
CLOCKS = [
    pd.Index(range(1990, 2020)),
    pd.date_range("2021-03-15", periods=30, tz="Europe/Paris"),
    pd.period_range("2020-01", periods=30, freq="M"),
    pd.date_range("2021-03-15", periods=30).strftime("%d/%m/%Y"),
]


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    st.sampled_from(CLOCKS),
    st.sampled_from([["a", "b", "c"], [7, 3, 5]]),
    st.sets(st.tuples(st.integers(0, 2), st.integers(0, 29)), max_size=4),
    st.tuples(st.booleans(), st.booleans()),
    st.integers(1, 3),
)
def test_against_a_lookup_by_label(clock, ids, holes, layout, horizon):
    interleaved, time_first = layout
    cells = [(k, t) for k in range(3) for t in range(4 * k, 30 - k) if (k, t) not in holes]
    cells.sort(key=lambda cell: cell[::-1] if interleaved else cell)
    value = {(k, t): 100.0 * k + t for k, t in cells}
    index = pd.MultiIndex.from_arrays(
        [[ids[k] for k, _ in cells], clock[[t for _, t in cells]]], names=["store", "time"]
    )
    series = pd.Series(list(value.values()), index.swaplevel() if time_first else index)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", IncompleteWindowWarning)
        X, y = make_lagged(series, [1, 3], horizon=horizon, covariates=-series, covariate_lags=1)
    kept = [(k, t) for k, t in cells if {(k, t - horizon), (k, t - horizon - 2)} <= value.keys()]
    assert sorted(y) == sorted(value[cell] for cell in kept)
    assert_array_equal(X, np.column_stack([y - horizon, y - horizon - 2, horizon - y]))
    assert_array_equal(series.loc[X.index], y)
    assert (y % 100).is_monotonic_increasing
    for train, test in GapKFold(3).split(X, y):
        assert not set(y.iloc[train] % 100) & set(y.iloc[test] % 100)


def two_series(times, ids=("a", "b")):
    return pd.Series(np.r_[0:5, 100:105], pd.MultiIndex.from_product([ids, times]), dtype=float)


def assert_lags_stay_within(X, y):
    assert y.tolist() == [1, 101, 2, 102, 3, 103, 4, 104]
    assert_array_equal(X.iloc[:, 0], y - 1)


@pytest.mark.parametrize("step", [None, "rows", 1])
def test_unnamed_levels(step):
    assert_lags_stay_within(*make_lagged(two_series(range(2000, 2005)), 1, step=step))
    assert_lags_stay_within(*make_lagged(two_series(range(2000, 2005), (1, 2)), 1, step=step))
    assert_lags_stay_within(*make_lagged(two_series(range(5)), 1, step=step))


@pytest.mark.parametrize(
    "series",
    [
        two_series(range(5), (1, 2)),
        two_series(range(2000, 2005)).rename_axis(["season", "year"]),
        two_series(range(5), (2001, 2002)),
        two_series(range(2000, 2005), (1801, 1802)),
    ],
)
def test_an_unclear_index_is_refused_with_a_way_out(series):
    with pytest.raises(ValueError, match="not clear which is the time"):
        make_lagged(series, 1)
    assert_lags_stay_within(*make_lagged(series, 1, times=series.index.get_level_values(-1)))
    assert len(make_lagged(series.reset_index(drop=True), 1)[1]) == 9


def test_each_series_must_run_forward_without_repeats():
    with pytest.raises(ValueError, match="Each series must be in time order"):
        make_lagged(two_series(range(2005, 2000, -1)), 1)
    with pytest.raises(ValueError, match="2001 is repeated"):
        make_lagged(two_series([2000, 2001, 2001, 2002, 2003]), 1)


def test_series_that_follow_each_other():
    series = pd.Series(np.r_[0:5, 100:105], [list("aaaaabbbbb"), np.arange(2000, 2010)])
    with pytest.warns(UserWarning, match="ids of 2 series"):
        assert make_lagged(series, 1)[1].tolist() == [1, 2, 3, 4, 101, 102, 103, 104]
    assert len(make_lagged(series.droplevel(0), 1)[1]) == 9


def test_parts_of_the_date_are_not_ids():
    months = pd.date_range("2000", periods=36, freq="MS")
    for levels in (
        [months.year, months],
        [months.quarter, months],
        [range(36), months],
        [months.year.rename("year"), months.month.rename("month")],
        [months.year, months.strftime("%b")],
    ):
        X, _ = make_lagged(pd.Series(range(36), pd.MultiIndex.from_arrays(levels)), 1)
        assert_array_equal(X.iloc[:, 0], range(35))
