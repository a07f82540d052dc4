"""The splitters, on the inputs that people have and inside scikit-learn."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score

from sklearn_stability.mixing import ExponentialMixing, MDependent
from sklearn_stability.model_selection import GapKFold, GapTimeSeriesSplit, InSampleSplit

HOURS = pd.date_range("2021-03-26", periods=120, freq="h", tz="Europe/Paris")
X = np.random.default_rng(0).normal(size=(120, 2))
Y = X[:, 0] + np.random.default_rng(1).normal(size=120)
both = pytest.mark.parametrize("splitter", [GapTimeSeriesSplit, GapKFold])


def folds(cv, X=X, groups=None):
    return [(train.tolist(), test.tolist()) for train, test in cv.split(X, groups=groups)]


@both
@pytest.mark.parametrize(
    "gap", ["6h", dt.timedelta(hours=6), np.timedelta64(6, "h"), pd.Timedelta("6h"), "419min"]
)
def test_six_hours_are_six_hourly_rows_across_daylight_saving(splitter, gap):
    expected = folds(splitter(gap=6))
    assert folds(splitter(gap=gap), pd.DataFrame(X, index=HOURS)) == expected
    assert folds(splitter(gap=gap), pl.DataFrame(X), pl.Series(HOURS)) == expected
    assert folds(splitter(gap=gap), sparse.csr_array(X), HOURS.as_unit("ns")) == expected


def test_sizes_may_be_durations():
    by_clock = GapTimeSeriesSplit(3, gap="2h", test_size=pd.offsets.Day(), max_train_size="30h")
    by_rows = GapTimeSeriesSplit(3, gap=2, test_size=24, max_train_size=30)
    assert folds(by_clock, groups=HOURS) == folds(by_rows)


@both
@pytest.mark.parametrize(("gap", "rows"), [(0, 5), (3, 5), (8, 8), ("3h", 5), ("8h", 8)])
def test_the_larger_of_gap_and_mixing_holds(splitter, gap, rows):
    cv = splitter(gap=gap, mixing=MDependent(5))
    assert folds(cv, groups=HOURS) == folds(splitter(gap=rows))


@both
def test_residual_dependence(splitter):
    mixing = ExponentialMixing(1, 0.5)
    # exp(-0.5 * 9) is above 0.01 and exp(-0.5 * 10) is below.
    assert splitter(mixing=mixing).residual_dependence(X) == pytest.approx(np.exp(-5))
    two_hourly = pd.date_range("2020", periods=120, freq="2h")
    left = splitter(gap="6h").residual_dependence(X, groups=two_hourly, mixing=mixing)
    assert left == pytest.approx(np.exp(-2))
    with pytest.raises(ValueError, match="mixing must be"):
        splitter().residual_dependence(X)


@both
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_fold_table_describes_the_folds(splitter, frame):
    cv, times = splitter(3, gap="4h", mixing=MDependent(2)), HOURS.tz_convert(None).to_numpy()
    table = cv.fold_table(X, groups=HOURS)
    converted = frame(table)
    for number, (train, test) in enumerate(cv.split(X, groups=HOURS)):
        assert {name: converted[name].to_numpy()[number] for name in table} == {
            "fold": number,
            "n_train": len(train),
            "n_test": len(test),
            "test_first": test[0],
            "test_last": test[-1],
            "lag": 5,
            "beta": 0,
            "test_first_time": times[test[0]],
            "test_last_time": times[test[-1]],
            "time_lag": np.timedelta64(5, "h"),
        }
    assert len(str(table).splitlines()) == 4


@both
@pytest.mark.parametrize(
    "bad",
    [
        *({"gap": gap} for gap in (-5, "-5h", 1.5, True, None, "5", "1M")),
        {"n_splits": 0},
        {"tolerance": -1},
        {"tolerance": np.nan},
        {"mixing": 24},
    ],
)
def test_bad_arguments_are_named_at_once(splitter, bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must"):
        splitter(**bad)


@pytest.mark.parametrize("name", ["test_size", "max_train_size"])
@pytest.mark.parametrize("size", [0, "0h", 0.2])
def test_bad_sizes(name, size):
    with pytest.raises(ValueError, match=f"{name} must"):
        GapTimeSeriesSplit(**{name: size})


@pytest.mark.parametrize(
    ("cv", "groups", "message"),
    [
        (GapTimeSeriesSplit(gap=20), None, "largest gap that would work is 19 rows"),
        (GapTimeSeriesSplit(gap="999999D"), HOURS.as_unit("ns"), "shorter than '20h'"),
        (GapKFold(gap=10**30), None, "largest gap that would work is 47 rows"),
        (GapKFold(mixing=MDependent(60)), None, "60 rows that mixing needs"),
        (GapKFold(gap="1h"), None, "gap is a duration, but the rows have no timestamps"),
        (GapKFold(gap="1h"), np.arange(120), "no timestamps"),
        (GapTimeSeriesSplit(test_size="1h"), None, "test_size is a duration"),
        (GapTimeSeriesSplit(max_train_size="1h"), None, "max_train_size is a duration"),
        (GapTimeSeriesSplit(test_size=24), None, "leave none of the 120 rows"),
        (GapTimeSeriesSplit(max_train_size=2), np.arange(120) // 3, "3 rows share one time"),
        (GapTimeSeriesSplit(120), None, "at least 121 rows"),
        (GapKFold(), np.arange(120) // 60, "at least 5 distinct times, got 2"),
    ],
)
def test_impossible_folds(cv, groups, message):
    with pytest.raises(ValueError, match=message):
        cv.split(X, groups=groups)


@both
@pytest.mark.parametrize(
    ("index", "row"),
    [(HOURS[::-1], 1), (pd.MultiIndex.from_product([["EWR", "JFK", "LGA"], HOURS[:40]]), 40)],
)
def test_reversed_or_stacked_rows_name_the_first_row_out_of_order(splitter, index, row):
    with pytest.raises(ValueError, match=rf"row {row} \(2021-03-.*earlier than row {row - 1} "):
        splitter().split(pd.DataFrame(X, index=index))


@both
def test_repeated_labels_give_positions_and_stay_together(splitter):
    frame = pd.DataFrame(X, index=HOURS[:40].repeat(3))
    for train, test in splitter(7, gap=1).split(frame):
        assert train.dtype == test.dtype == np.int64
        assert set(frame.index[train]).isdisjoint(frame.index[test])
        assert len(train) % 3 == len(test) % 3 == 0
    assert folds(splitter(), pd.DataFrame(X, index=[7] * 120)) == folds(splitter())


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("cv", [GapTimeSeriesSplit(gap="5h"), GapKFold(gap="5h"), InSampleSplit()])
def test_searches_pass_the_times_as_groups(cv, routing):
    times = pl.Series(HOURS)
    expected = [
        Ridge().fit(X[train], Y[train]).score(X[test], Y[test])
        for train, test in cv.split(X, groups=times)
    ]
    passed = {"params": {"groups": times}} if routing else {"groups": times}
    with sklearn.config_context(enable_metadata_routing=routing):
        assert_allclose(cross_val_score(Ridge(), pl.DataFrame(X), Y, cv=cv, **passed), expected)
        search = GridSearchCV(Ridge(), {"alpha": [1.0]}, cv=cv)
        assert search.fit(X, Y, groups=times).best_score_ == pytest.approx(np.mean(expected))
        indexed = pd.DataFrame(X, index=HOURS)
        assert search.fit(indexed, Y).best_score_ == pytest.approx(np.mean(expected))


def test_parallel_scores_are_the_same():
    arguments = {"cv": GapKFold(gap="5h"), "groups": HOURS}
    serial = cross_val_score(Ridge(), X, Y, **arguments)
    assert_array_equal(cross_val_score(Ridge(), X, Y, n_jobs=2, **arguments), serial)


def test_k_fold_gives_out_of_fold_predictions():
    assert cross_val_predict(Ridge(), X, Y, cv=GapKFold(gap=5)).shape == Y.shape


@pytest.mark.parametrize(
    "cv",
    [GapTimeSeriesSplit(gap="5h", test_size=9), GapKFold(mixing=MDependent(3)), InSampleSplit()],
)
def test_saved_splitters_are_the_same(cv):
    saved = skops.io.dumps(cv)
    loaded = skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved))
    for copy in (loaded, pickle.loads(pickle.dumps(cv))):
        assert repr(copy) == repr(cv)
        assert folds(copy, groups=HOURS) == folds(cv, groups=HOURS)


def test_in_sample_split_yields_every_row_once():
    assert folds(InSampleSplit()) == [(list(range(120)), list(range(120)))]
    assert InSampleSplit().get_n_splits() == 1
