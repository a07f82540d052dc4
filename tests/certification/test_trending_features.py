"""A stationary target is not enough: a counter among the features makes later rows differ."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from sklearn_stability import (
    IID,
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedRegressor,
    CertifiedSVC,
    CertifiedSVR,
    EarlyFit,
    certify,
)

N = 800
STEPS = np.arange(N)
RANGE = {"y_range": (0, 1)}


def rows(trend, seed=0):
    x, noise = np.random.default_rng(seed).uniform(size=(2, N))
    return pd.DataFrame({"x": x, "t": trend}), 0.9 * x + 0.1 * noise


def ridge():
    return CertifiedKernelRidge(kernel="rbf", alpha=0.1, **RANGE)


def status_of(model, X, y):
    return certify(model.fit(X, y), 0.05, IID()).status


@pytest.mark.parametrize(
    "model",
    [make_pipeline(EarlyFit(StandardScaler()), ridge()), CertifiedRegressor(Ridge(), **RANGE)],
)
def test_a_counter_would_void_the_bound_and_the_remedy_works(model):
    (X, y), (later, targets) = rows(STEPS), rows(STEPS + 500 * N, seed=1)
    found = certify(model.fit(X, y), 0.05, IID(), loss="absolute_error")
    assert np.abs(model.predict(later) - targets).mean() > found.value
    assert found.status == "indicative"
    assert "Column 't' of the features only rises" in str(found)
    assert status_of(model, X.drop(columns="t"), y) == "certified"


@pytest.mark.parametrize(
    "model",
    [
        ridge(),
        CertifiedSVR(gamma=1, **RANGE),
        CertifiedSVC(gamma=1),
        CertifiedRegressor(Ridge(), **RANGE),
        CertifiedClassifier(LogisticRegression()),
        make_pipeline(EarlyFit(PCA()), ridge()),
    ],
)
@pytest.mark.parametrize(
    "trend", [STEPS // 70, -STEPS / N, np.cumsum(np.random.default_rng(2).poisson(0.1, N)) / 50]
)
def test_every_estimator_notices_a_trend(model, trend):
    X, y = rows(trend)
    assert status_of(model, X, (y > 0.5).astype(int)) == "indicative"


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.to_numpy(),
        lambda X: (100 * X).to_numpy(dtype=np.int16),
        lambda X: X.astype({"t": np.int8}),
        lambda X: X.astype({"t": "Int8"}),
        lambda X: X.set_axis([0, 1], axis=1),
        lambda X: pl.DataFrame({name: X[name].to_numpy() for name in X}),
        lambda X: pa.table({name: X[name].to_numpy() for name in X}),
    ],
)
def test_a_trend_is_found_in_any_table_only_if_the_model_reads_it(convert):
    X, y = rows(STEPS // 8)
    assert status_of(CertifiedRegressor(Ridge(), **RANGE), convert(X), y) == "indicative"
    blind = make_pipeline(FunctionTransformer(lambda X: np.asarray(X)[:, :1]), Ridge())
    assert status_of(CertifiedRegressor(blind, **RANGE), convert(X), y) == "certified"


def test_a_trend_that_a_step_drops_is_harmless():
    step = EarlyFit(make_column_transformer((StandardScaler(), ["x"])))
    assert status_of(make_pipeline(step, ridge()), *rows(STEPS)) == "certified"


def test_trees_treat_all_later_counts_alike_so_their_bound_holds():
    model = CertifiedRegressor(DecisionTreeRegressor(random_state=0), **RANGE).fit(*rows(STEPS))
    found, (later, targets) = certify(model, 0.05, IID()), rows(STEPS + 500 * N, seed=1)
    assert found.status == "certified"
    assert np.abs(model.predict(later) - targets).mean() < found.value


@pytest.mark.parametrize("model", [ridge(), CertifiedRegressor(Ridge(), **RANGE)])
@pytest.mark.parametrize("column", [np.ones(N), STEPS >= N - 10, STEPS < 8, STEPS % 400 / 400])
def test_a_constant_a_rare_event_or_a_cycle_is_no_trend(model, column):
    assert status_of(model, *rows(column.astype(float))) == "certified"


def test_the_claim_rules_out_the_trends_that_cannot_be_seen():
    model = ridge().fit(*rows(np.ones(N)))
    assert "stationary too, with no season, trend" in certify(model, 0.05, IID()).claim
    assert "periodic too, with no longer season" in certify(model, 0.05, IID().periodic(4)).claim
