"""The splitters against scikit-learn and against brute force."""

import re

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import KFold, TimeSeriesSplit

from sklearn_stability.mixing import IID
from sklearn_stability.model_selection import GapKFold, GapTimeSeriesSplit, make_lagged

quick = settings(derandomize=True, max_examples=150, deadline=None)
splitters = st.sampled_from([GapTimeSeriesSplit, GapKFold])
sizes = st.none() | st.integers(1, 12)
# Minutes with repeats and holes.
clocks = st.lists(st.sampled_from([0, 0, 1, 1, 2, 7]), min_size=20, max_size=50).map(np.cumsum)


@quick
@given(st.integers(1, 60), st.integers(2, 6), st.integers(0, 8), sizes, sizes)
def test_same_folds_and_refusals_as_time_series_split(n, n_splits, gap, max_train_size, test_size):
    arguments = {"gap": gap, "max_train_size": max_train_size, "test_size": test_size}
    X, cv = np.zeros(n), GapTimeSeriesSplit(n_splits, **arguments)
    try:
        expected = list(TimeSeriesSplit(n_splits, **arguments).split(X))
    except ValueError:
        with pytest.raises(ValueError, match=r"n_splits|gap"):
            cv.split(X)
    else:
        np.testing.assert_equal(list(cv.split(X)), expected)


@quick
@given(st.integers(20, 60), st.integers(2, 6), st.integers(0, 5))
def test_k_fold_drops_exactly_the_gap(n, n_splits, gap):
    X = np.zeros(n)
    pairs = zip(GapKFold(n_splits, gap=gap).split(X), KFold(n_splits).split(X), strict=True)
    for (train, test), (rest, block) in pairs:
        assert_array_equal(test, block)
        assert train.tolist() == [row for row in rest if np.abs(row - block).min() > gap]


@quick
@given(splitters, clocks, st.integers(2, 4), st.integers(0, 12), st.booleans())
@pytest.mark.filterwarnings("ignore:gap=.* drops no row")
def test_training_rows_are_all_those_beyond_the_gap(splitter, minutes, n_splits, gap, by_clock):
    assume(len(set(minutes)) > n_splits)
    times, rows = minutes.astype("M8[m]"), np.arange(len(minutes))
    place = minutes if by_clock else rows

    def allowed(test, gap, place):
        near = np.abs(place[:, None] - place[test]).min(axis=1) <= gap
        keep = ~np.isin(minutes, minutes[near])
        return rows[keep & (rows < test[0]) if splitter is GapTimeSeriesSplit else keep]

    def smallest_failing(place):
        return next(b for b in range(999) if any(len(allowed(t, b, place)) == 0 for t in tests))

    tests = [test for _, test in splitter(n_splits).split(rows, groups=times)]
    cv = splitter(n_splits, gap=f"{gap}min" if by_clock else gap)
    if gap >= smallest_failing(place):
        with pytest.raises(ValueError, match=f"is {smallest_failing(rows) - 1} rows") as error:
            cv.split(rows, groups=times)
        if by_clock:
            hours, rest = re.search(r"than '(?:(\d+)h)?(?:(\d+)min)?'", str(error.value)).groups(0)
            assert 60 * int(hours) + int(rest) == smallest_failing(minutes)
        return
    lags = cv.fold_table(rows, groups=times)["lag"]
    for (train, test), block, lag in zip(cv.split(rows, groups=times), tests, lags, strict=True):
        assert_array_equal(test, block)
        assert_array_equal(test, rows[np.isin(minutes, minutes[test])])
        assert_array_equal(train, allowed(test, gap, place))
        assert lag == np.abs(train[:, None] - test).min()


@quick
@given(clocks, st.integers(1, 4), st.integers(9, 15))
def test_sizes_keep_equal_times_together(minutes, test_size, max_train_size):
    assume(np.bincount(minutes).max() <= 5)
    cv = GapTimeSeriesSplit(2, test_size=test_size, max_train_size=max_train_size)
    for train, test in cv.split(minutes, groups=minutes):
        assert len(test) >= test_size
        assert 0 < len(train) <= max_train_size
        for part in (train, test):
            assert np.isin(minutes, minutes[part]).sum() == len(part)


@pytest.mark.filterwarnings("ignore:Dropped")
@quick
@given(
    splitters,
    st.sets(st.integers(1, 6), min_size=1),
    st.integers(1, 4),
    st.sets(st.integers(0, 119), max_size=4),
)
def test_windows_never_overlap(splitter, lags, horizon, holes):
    # Each value is its own time, so a shared value is a shared observation.
    series = np.array([t for t in range(120) if t not in holes])
    X, y = make_lagged(series, lags, horizon=horizon, times=series)
    windows, mixing = np.column_stack([X, y]), IID().windowed(lags, horizon)

    def overlaps(cv):
        return any(np.isin(windows[train], windows[test]).any() for train, test in cv.split(X))

    assert not overlaps(splitter(3, mixing=mixing))
    if not holes:
        assert overlaps(splitter(3, gap=mixing.gap() - 1))
