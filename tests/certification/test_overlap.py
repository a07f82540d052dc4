"""Rows that share a value are dependent, whatever rate is declared and however ids get lost."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_stability import (
    CertifiedKernelRidge,
    CertifiedKernelRidgeCV,
    CertifiedRegressor,
    EarlyFit,
    certify,
    make_lagged,
)
from sklearn_stability.certification import longest_overlap
from sklearn_stability.mixing import IID, ExponentialMixing, MDependent

RANGE = {"y_range": (0, 1)}
N_SERIES, N_STEPS = 7, 200


def noise(size, seed=0):
    return np.random.default_rng(seed).uniform(size=size)


def panel(lags=2):
    table = pd.DataFrame(
        {
            "time": pd.date_range("2024", periods=N_STEPS, freq="D").repeat(N_SERIES),
            "shop": np.tile(list("abcdefg"), N_STEPS),
            "y": noise(N_SERIES * N_STEPS),
        }
    )
    return make_lagged(table, lags, times="time", ids="shop")


def faults(certificate):
    return [item.name for item in certificate.assumptions if item.remedy]


@pytest.mark.parametrize("convert", [np.asarray, pd.Series, pl.Series])
@pytest.mark.parametrize(("lags", "horizon"), [([1], 1), ([1, 24], 3), ([2, 168], 1)])
def test_the_overlap_is_the_reach_of_the_furthest_lag(convert, lags, horizon):
    X, y = make_lagged(convert(noise(600)), lags, horizon=horizon)
    assert longest_overlap(X, np.asarray(y)) == max(lags) + horizon - 1
    assert longest_overlap(3 - 40 * np.asarray(X), np.asarray(y)) == max(lags) + horizon - 1


@pytest.mark.parametrize("seed", range(20))
def test_no_overlap_is_found_where_there_is_none(seed):
    X, y = noise((3000, 30), seed), noise(3000, seed + 100)
    assert longest_overlap(X, y) == 0
    assert longest_overlap(X.cumsum(axis=0), y.cumsum()) == 0
    assert longest_overlap(np.floor(3 * X), np.floor(3 * y)) == 0


def test_a_target_that_is_fixed_by_the_clock_shows_no_overlap():
    # Such rows are independent, with a periodic law.
    assert longest_overlap(*make_lagged(np.sin(np.arange(500) * np.pi / 12), 3)) == 0


@pytest.mark.parametrize(
    "model", [CertifiedRegressor(Ridge(), **RANGE), CertifiedKernelRidge(kernel="rbf", **RANGE)]
)
@pytest.mark.parametrize("rate", [IID(), MDependent(3), ExponentialMixing(1.0, 2.0)])
def test_a_rate_that_forgets_the_lags_is_refuted_and_the_remedy_works(model, rate):
    rows = make_lagged(noise(1500), [1, 12])
    found = certify(model.fit(*rows), 0.05, rate)
    assert faults(found) == ["overlap"]
    assert "repeats the target of 12 rows before" in str(found)
    for mended in (rows.rate(rate), rate.windowed(12, 1)):
        assert certify(model, 0.05, mended).status == "certified"


def test_a_panel_whose_ids_are_lost_cannot_pass_as_one_series():
    rows = panel()
    steps = make_pipeline(EarlyFit(StandardScaler()), CertifiedKernelRidge(kernel="rbf", **RANGE))
    model = TransformedTargetRegressor(steps).fit(np.asarray(rows.X), rows.y)
    assert faults(certify(model, 0.05, IID().windowed(2))) == ["overlap"]
    found = certify(model, 0.05, rows.rate(IID()))
    assert found.status == "certified"
    assert "sorted by time, not by series, with all 7 series" in found.claim


def test_series_that_were_stacked_after_their_lags_were_built_are_caught():
    rows = panel()
    stacked = np.argsort(rows.ids, kind="stable")
    X, y = np.asarray(rows.X), np.asarray(rows.y)
    model = CertifiedRegressor(Ridge(), **RANGE)
    found = model.fit(X[stacked], y[stacked]).certificate(0.05, rows.rate(IID()))
    assert faults(found) == ["overlap"]
    assert model.fit(X, y).certificate(0.05, rows.rate(IID())).status == "certified"


def test_rows_with_no_times_are_said_to_be_one_series():
    model = CertifiedRegressor(Ridge(), **RANGE).fit(noise((500, 2)), noise(500, 1))
    assert "the rows are a single series" in model.certificate(0.05, IID().windowed(2)).claim
    assert "have the same distribution" in model.certificate(0.05, IID()).claim


@pytest.mark.parametrize("cv", [3, KFold(3), TimeSeriesSplit(3)])
def test_a_search_keeps_the_clock_whatever_its_splitter(cv):
    rows = panel()
    model = CertifiedKernelRidgeCV(lams=[0.1, 1.0], cv=cv, kernel="rbf", **RANGE)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        model.fit(np.asarray(rows.X), np.asarray(rows.y), groups=rows.groups)
    by_steps = model.certificate(0.05, IID().windowed(2))
    assert by_steps.status == "certified"
    assert by_steps.value == model.certificate(0.05, rows.rate(IID())).value


def shuffled_lags():
    X, y = make_lagged(pd.Series(noise(800)), 2)
    order = np.random.default_rng(0).permutation(len(y))
    return X.iloc[order], y.iloc[order]


def test_shuffled_rows_are_indicative_and_sorting_them_works():
    X, y = shuffled_lags()
    model, rate = CertifiedRegressor(Ridge(), **RANGE), IID().windowed(2)
    with pytest.warns(UserWarning, match="out of order"):
        model.fit(X, y)
    assert faults(model.certificate(0.05, rate)) == ["time_order"]
    model.fit(X.sort_index(), y.sort_index(), groups=X.index.sort_values())
    assert model.certificate(0.05, rate).status == "certified"


def test_sorted_rows_may_keep_a_shuffled_index():
    X, y = shuffled_lags()
    X, y = X.sort_index().set_axis(X.index), y.sort_index().set_axis(y.index)
    with pytest.warns(UserWarning, match="out of order"):
        model = CertifiedRegressor(Ridge(), **RANGE).fit(X, y)
    assert model.certificate(0.05, IID().windowed(2)).status == "certified"
