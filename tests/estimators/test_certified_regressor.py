import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from sklearn_stability import (
    CertificateError,
    CertifiedKernelRidge,
    CertifiedRegressor,
    GapKFold,
    GapTimeSeriesSplit,
    InSampleSplit,
)
from sklearn_stability.bounds import betting_upper_bound
from sklearn_stability.losses import EpsilonInsensitive
from sklearn_stability.mixing import IID, MDependent


def test_default_folds_follow_the_first_quarter_and_expose_their_predictions(rows):
    X, y = rows
    pipeline = make_pipeline(StandardScaler(), Ridge())
    model = CertifiedRegressor(pipeline, y_range=(0, 1)).fit(X, y)
    clones = [clone(pipeline).fit(X[:start], y[:start]) for start in range(75, 300, 45)]
    expected = [fit.predict(X[75 + 45 * k : 120 + 45 * k]) for k, fit in enumerate(clones)]
    np.testing.assert_array_equal(model.oof_indices_, np.arange(75, 300))
    np.testing.assert_allclose(model.oof_predictions_, np.concatenate(expected))
    far = 40 * X - 20  # so that clipping each clone differs from clipping their mean
    average = np.mean([np.clip(fit.predict(far), 0, 1) for fit in clones], axis=0)
    np.testing.assert_allclose(model.predict(far), average)


@pytest.mark.parametrize(
    ("loss", "cost", "cap"),
    [
        (None, np.abs, 2),
        ("squared_error", np.square, 4),
        ("epsilon_insensitive", lambda e: np.maximum(np.abs(e) - 0.05, 0), 1.95),
        (EpsilonInsensitive(0.02), lambda e: np.maximum(np.abs(e) - 0.02, 0), 1.98),
    ],
)
@pytest.mark.parametrize(("gap", "skipped"), [(0, 3), (2, 1), (3, 0)])
def test_only_rows_beyond_the_dependence_count(rows, loss, cost, cap, gap, skipped):
    X, y = rows
    cv = TimeSeriesSplit(2, gap=gap)
    model = CertifiedRegressor(SVR(epsilon=0.05), cv=cv, y_range=(-1, 1)).fit(X, y)
    losses = cost(model.oof_predictions_ - y[100:]).reshape(2, 100)[:, skipped:].ravel()
    certificate = model.certificate(0.05, MDependent(3), loss=loss)
    assert certificate.value == pytest.approx(cap * betting_upper_bound(losses / cap, 0.05, lag=4))
    assert (certificate.method, certificate.status) == ("sequential", "certified")


@pytest.mark.parametrize(
    "params", [{"max_train_size": 30}, {"cv": GapTimeSeriesSplit(5, max_train_size=30)}]
)
def test_fit_on_few_rows_and_certify_on_many(rows, params):
    model = CertifiedRegressor(CertifiedKernelRidge(), y_range=(0, 1), **params).fit(*rows)
    for fit, (_, test) in zip(model.estimators_, model.folds_, strict=True):
        np.testing.assert_array_equal(fit.X_fit_, rows[0][test[0] - 30 : test[0]])
    assert model.certificate(0.05, IID()).parameters["n_counted"] >= 225


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (KFold(3), "not forward"),
        (GapKFold(3, gap=5), "not forward"),
        (InSampleSplit(), "not forward"),
        ([([0, -1], [5, 6])], "not forward"),
        ([([0, 1], [5, 6]), ([0, 1, 2], [6, 7])], "row 6 more than once"),
        ([([0, 1], [5, 5])], "row 5 more than once"),
        ([([0, 1], [300])], "row positions"),
        ([], "no folds"),
        (0, "cv must"),
    ],
    ids=str,
)
def test_splitters_that_prove_nothing_are_refused(rows, cv, message):
    with pytest.raises(ValueError, match=message):
        CertifiedRegressor(Ridge(), cv=cv).fit(*rows)


def test_rows_out_of_time_order_are_refused(rows):
    frame = pd.DataFrame(rows[0], index=pd.date_range("2020", periods=300, freq="h")[::-1])
    with pytest.raises(ValueError, match="time order, but row 1"):
        CertifiedRegressor(Ridge()).fit(frame, rows[1])


@pytest.mark.parametrize("routing", [False, True])
def test_weights_and_times_reach_a_search_inside(rows, routing):
    X, y = rows
    times, weights = np.arange(300).astype("datetime64[h]"), np.linspace(0.1, 5, 300)
    with config_context(enable_metadata_routing=routing):
        ridge = Ridge()
        if routing:
            ridge.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        search = GridSearchCV(ridge, {"alpha": [0.1, 1]}, cv=GapTimeSeriesSplit(2, gap="3h"))
        model = CertifiedRegressor(search, cv=GapTimeSeriesSplit(1, gap="10h"), y_range=(0, 1))
        model.fit(X, y, groups=times, sample_weight=weights)
        alone = clone(search).fit(X[:140], y[:140], groups=times[:140], sample_weight=weights[:140])
    np.testing.assert_allclose(model.predict(X), alone.predict(X))


def test_precomputed_kernels_are_cut_to_each_fold(rows):
    X, y = rows
    direct = CertifiedRegressor(CertifiedKernelRidge(kernel="rbf")).fit(X, y)
    precomputed = CertifiedRegressor(CertifiedKernelRidge(kernel="precomputed")).fit(
        rbf_kernel(X), y
    )
    np.testing.assert_allclose(precomputed.predict(rbf_kernel(1 - X, X)), direct.predict(1 - X))


def test_outputs_share_delta(rows):
    X, y = rows[0], np.column_stack([rows[1], 1 - rows[0][:, 0] ** 2])
    model = CertifiedRegressor(LinearRegression(), y_range=(0, 1))
    singles = [clone(model).fit(X, column).generalization_bound(0.025, IID()) for column in y.T]
    assert model.fit(X, y).generalization_bound(0.05, IID()) == pytest.approx(np.mean(singles))


class Constant(RegressorMixin, BaseEstimator):
    def __init__(self, value=0.0):
        self.value = value

    def fit(self, X, y, **params):
        return self

    def predict(self, X):
        return np.full((len(X), 1), self.value)


def test_odd_predictions(rows):
    X, y = rows
    assert CertifiedRegressor(Constant(np.inf), y_range=(0, 1)).fit(X, y).empirical_risk_ == (
        pytest.approx(np.mean(1 - y[75:]))
    )
    with pytest.raises(ValueError, match="predicted NaN"):
        CertifiedRegressor(Constant(np.nan), y_range=(0, 1)).fit(X, y)


def test_no_range_is_indicative_and_other_methods_are_refused(rows):
    model = CertifiedRegressor(Ridge()).fit(*rows)
    assert model.certificate(0.05, IID()).status == "indicative"
    with pytest.raises(CertificateError, match="which has 'sequential'"):
        model.certificate(0.05, IID(), method="stability")


def test_a_shuffle_is_noticed_from_either_index(rows):
    X, y = rows
    order, model = np.random.default_rng(0).permutation(300), CertifiedRegressor(Ridge())
    with pytest.raises(ValueError, match="time order"):
        model.fit(X, pd.Series(y, pd.date_range("2020", periods=300)[order]))
    with pytest.warns(UserWarning, match="train_test_split"):
        model.fit(pd.DataFrame(X, order), y)
    assert "in time order" in model.certificate(0.05, IID()).claim


def test_default_folds_keep_equal_times_together(rows):
    times = np.arange(300) // 7
    for train, test in CertifiedRegressor(Ridge()).fit(*rows, groups=times).folds_:
        assert times[train].max() < times[test].min()


def test_routing_follows_the_inner_request(rows):
    X, y = rows
    with config_context(enable_metadata_routing=True):
        model = CertifiedRegressor(Ridge().set_fit_request(sample_weight="w"), cv=1).fit(X, y, w=y)
    np.testing.assert_allclose(model.predict(X), Ridge().fit(X[:75], y[:75], y[:75]).predict(X))


def test_ways_around_the_folds_are_named(rows):
    X, y = rows
    model = CertifiedRegressor(Constant(), y_range=(0, 1))
    assert model.fit(X, y, cat_features=[0, 1]).certificate(0.05, IID()).status == "certified"
    for params in ({"X_val": X[-50:]}, {"eval_set": [(X, y)]}):
        assert "may hold test rows" in str(model.fit(X, y, **params).certificate(0.05, IID()))
    with pytest.warns(UserWarning, match="no fold refits it"):
        model.set_params(estimator=FrozenEstimator(Ridge().fit(X, y))).fit(X, y)
    assert "no frozen part" in model.certificate(0.05, IID()).claim
