"""Inputs that break other tools. Those about splitters, lags and reports are tested with them."""

import pickle
import warnings

import joblib
import mpmath
import numpy as np
import pytest
import skops.io
from kinds import KINDS, fit_kind
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from sklearn_stability import (
    CertificateError,
    CertifiedKernelRidge,
    CertifiedRegressor,
    CertifiedSVR,
    GapTimeSeriesSplit,
    MemoryBudgetError,
)
from sklearn_stability.mixing import IID

MODELS = [
    CertifiedKernelRidge(alpha=0.1, kernel="rbf"),
    CertifiedSVR(epsilon=0.02),
    CertifiedSVR(epsilon=0.02, intercept="free"),
]


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("precomputed", [False, True])
def test_rows_of_weight_zero_are_as_if_absent(model, precomputed):
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 2))
    y = np.sin(X[:, 0]) + 9 * (np.arange(600) < 100)
    X_all, X_kept, X_new = X, X[100:], X
    if precomputed:
        model, X_all = clone(model).set_params(kernel="precomputed"), rbf_kernel(X)
        X_kept, X_new = X_all[100:, 100:], X_all[:, 100:]
    weighted = clone(model).fit(X_all, y, sample_weight=np.arange(600) >= 100)
    without = clone(model).fit(X_kept, y[100:])
    np.testing.assert_allclose(weighted.predict(X_all), without.predict(X_new), atol=1e-8)
    if isinstance(model, CertifiedSVR):
        np.testing.assert_array_equal(weighted.support_, without.support_ + 100)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("weights", [np.zeros(300), np.linspace(-1, 9, 300), np.ones(3), np.nan])
def test_bad_weights_raise(rows, model, weights):
    with pytest.raises(ValueError, match="sample_weight"):
        clone(model).fit(*rows, sample_weight=weights)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("jump", [0, 1e8])
def test_unix_times_as_a_feature(model, container, jump):
    seconds, late = np.arange(200.0)[:, None], np.arange(200)[:, None] >= 100
    y = 0.5 + 0.4 * np.sin(seconds[:, 0] / 15)
    model = clone(model).set_params(gamma=0.01, y_range=(0, 1))
    X_near, X_far = seconds + min(jump, 500) * late, container(seconds + 1.7e9 + jump * late)
    near, far = clone(model).fit(X_near, y), clone(model).fit(X_far, y)
    tolerance = 1e-8 if isinstance(model, CertifiedKernelRidge) else 2e-3
    np.testing.assert_allclose(far.predict(X_far), near.predict(X_near), atol=tolerance)
    assert far.certificate(0.05, IID()).value == pytest.approx(
        near.certificate(0.05, IID()).value, abs=max(tolerance, 1e-6)
    )


@pytest.mark.parametrize("dtype", [np.float32, np.int16, object])
def test_everything_is_computed_in_float64(rows, dtype):
    X, y = np.round(20 * rows[0]), np.round(100 * rows[1])
    params = {"alpha": 1e-5, "kernel": "rbf", "gamma": 1e-3}
    model = CertifiedKernelRidge(**params).fit(X.astype(dtype), y.astype(dtype))
    expected = KernelRidge(**params).fit(X, y).predict(X)
    np.testing.assert_allclose(model.predict(X.astype(dtype)), expected, atol=1e-4)


@pytest.mark.parametrize("alpha", [1e-4, 1e-8, 1e-12])
def test_a_norm_that_cancels_is_never_understated(rows, alpha):
    X, y = rows
    model = CertifiedKernelRidge(alpha=alpha, y_range=(0, 1)).fit(X, y)
    with mpmath.workdps(60):
        exact = mpmath.fsum(mpmath.fdot(model.dual_coef_, column) ** 2 for column in X.T)
    certificate = model.certificate(0.05, IID(), method="pac_bayes")
    assert certificate.parameters["squared_norm"] >= exact


def test_sixteen_thousand_rows_on_two_threads():
    X = np.random.default_rng(0).uniform(size=(16_000, 4))
    y = np.sin(X.sum(axis=1))
    with threadpool_limits(2):
        coef = CertifiedKernelRidge(alpha=0.01, kernel="rbf").fit(X, y).dual_coef_
    np.testing.assert_allclose(
        rbf_kernel(X[::100], X) @ coef + 0.01 * coef[::100], y[::100], atol=1e-6
    )


@pytest.mark.parametrize("model", MODELS[:2], ids=repr)
def test_too_many_rows_fail_at_once(model):
    X = np.linspace(0, 1, 1_000_000)[:, None]
    with pytest.raises(MemoryBudgetError, match="n_components"):
        clone(model).fit(X, X[:, 0])


@pytest.mark.parametrize("intercept", ["penalized", "free"])
def test_an_unscaled_cubic_kernel_ends(intercept):
    random = np.random.default_rng(0)
    X, y = random.normal(100, 50, size=(200, 5)), random.uniform(size=200)
    model = CertifiedSVR(kernel="poly", gamma=1.0, y_range=(0, 1), intercept=intercept)
    with pytest.warns(ConvergenceWarning, match="scaling"):
        model.fit(X, y)
    assert model.fit_status_ == 1
    assert model.duality_gap_ > 0
    if intercept == "penalized":
        solver = model.certificate(0.05, IID(), method="stability").terms["solver"]
        assert solver >= 2 * model.kappa_ * np.sqrt(model.duality_gap_ / model.lam_)


def test_ill_posed_problems_fit_and_are_refused(rows):
    X, y = np.ones((50, 2)), rows[1][:50]
    model = CertifiedKernelRidge(alpha=0, kernel="rbf", y_range=(0, 1)).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y.mean())
    with pytest.raises(CertificateError, match="alpha=0"):
        model.certificate(0.05, IID())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = CertifiedSVR(kernel="sigmoid", y_range=(0, 1)).fit(*rows)
    assert np.isfinite(SVR(kernel="sigmoid").fit(*rows).predict(rows[0])).all()
    assert np.isfinite(model.predict(rows[0])).all()
    with pytest.raises(CertificateError, match="sigmoid kernel is not positive semi-definite"):
        model.certificate(0.05, IID())


@pytest.mark.parametrize("model", [*MODELS, CertifiedRegressor(Ridge())], ids=repr)
def test_a_target_just_outside_the_range(rows, model):
    y = np.concatenate([rows[1][2:], [1.002, 1.001]])
    with pytest.raises(ValueError, match=r"2 of 300 values.*1\.002\. Widen y_range.*or clip y"):
        clone(model).set_params(y_range=(0, 1)).fit(rows[0], y)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("argument", ["X", "y"])
def test_a_failed_fit_leaves_the_earlier_one_whole(rows, kind, bad, argument):
    model = fit_kind(kind, *rows)
    before = model.predict(rows[0]), model.certificate(0.05, IID())
    data = {"X": rows[0][:, :2].copy(), "y": np.round(rows[1])}
    data[argument][-1] = bad
    fresh = clone(model)
    for estimator in (model, fresh):
        with pytest.raises(ValueError, match=f"Input {argument} contains"):
            estimator.fit(**data)
    np.testing.assert_array_equal(model.predict(rows[0]), before[0])
    assert model.certificate(0.05, IID()) == before[1]
    with pytest.raises(NotFittedError):
        fresh.predict(rows[0])


def test_out_of_fold_predictions_from_a_forward_splitter(rows):
    X, y = rows
    cv = GapTimeSeriesSplit(3, gap=4)
    model = CertifiedRegressor(Ridge(), cv=cv, n_jobs=2).fit(X, y)
    expected = np.full(300, np.nan)
    for train, test in cv.split(X):
        expected[test] = Ridge().fit(X[train], y[train]).predict(X[test])
    np.testing.assert_array_equal(model.oof_indices_, np.flatnonzero(~np.isnan(expected)))
    np.testing.assert_allclose(model.oof_predictions_, expected[model.oof_indices_])


def through_skops(model, path):
    data = skops.io.dumps(model)
    return skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))


def through_joblib(model, path):
    joblib.dump(model, path)
    return joblib.load(path, mmap_mode="r")


def through_pickle(model, path):
    return pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("store", [through_pickle, through_joblib, through_skops])
def test_saving_and_loading_changes_nothing(rows, kind, store, tmp_path):
    model = fit_kind(kind, *rows)
    certificate = model.certificate(0.05, IID())
    loaded = store(model, tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict(rows[0]), model.predict(rows[0]))
    assert loaded.certificate(0.05, IID()) == certificate
