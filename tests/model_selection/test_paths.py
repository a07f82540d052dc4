import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_stability import (
    CertificateError,
    CertifiedKernelRidge,
    CertifiedKernelRidgeCV,
    CertifiedRegressor,
    CertifiedSVR,
    GapKFold,
    GapTimeSeriesSplit,
    InSampleSplit,
    bound_path,
    certify,
    make_bound_scorer,
)
from sklearn_stability.mixing import IID, MDependent

KERNEL = {"kernel": "rbf", "gamma": 2.0, "y_range": (0, 1)}
LAMS = [1e-2, 1e-5, 1.0]
RIDGE = CertifiedKernelRidge(**KERNEL)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (RIDGE, "lam"),
        (CertifiedKernelRidge(n_components=20, **KERNEL), "lam"),
        (CertifiedSVR(epsilon=0.02, tol=1e-8, **KERNEL), "lam"),
        (make_pipeline(RIDGE), "certifiedkernelridge__lam"),
        (make_pipeline(StandardScaler(), RIDGE), "certifiedkernelridge__lam"),
        (CertifiedRegressor(RIDGE, y_range=(0, 1)), "estimator__lam"),
    ],
    ids=repr,
)
def test_a_path_equals_separate_fits_that_pay_for_the_choice(rows, model, name):
    X, y, later = rows[0][:200], rows[1][:200], (rows[0][200:], rows[1][200:])
    path = bound_path(model, X, y, LAMS, 0.05, MDependent(1), loss="absolute_error", test=later)
    for index, lam in enumerate(LAMS):
        fit = clone(model).set_params(**{name: lam}).fit(X, y)
        for method, bounds in path.bounds.items():
            count = 1 if method == "pac_bayes" else 3
            options = {"loss": "absolute_error", "method": method, "n_candidates": count}
            alone = certify(fit, 0.05, MDependent(1), **options)
            if method == "transfer":  # the values of λ share the event of its second step
                unpaid = certify(fit, 0.05, MDependent(1), **options | {"n_candidates": 1})
                assert unpaid.value < bounds[index] < alone.value * (1 + 1e-3)
            else:
                assert bounds[index] == pytest.approx(alone.value, rel=1e-3)
        if "sequential" not in path.bounds:
            alone = certify(fit, 0.05, MDependent(1), loss="absolute_error", method="pac_bayes")
            assert path.training_error[index] == pytest.approx(alone.empirical_risk, rel=1e-3)
        error = np.abs(fit.predict(later[0]) - later[1]).mean()
        assert path.test_error[index] == pytest.approx(error, rel=1e-3)
        assert path.certificates[index].status == alone.status
    assert not hasattr(model, "evidence_")


def test_a_wrapper_that_is_refitted_pays_for_each_fit(rows):
    path = bound_path(
        TransformedTargetRegressor(RIDGE), *rows, LAMS, 0.05, IID(), method="pac_bayes"
    )
    assert path.best_certificate.parameters["n_candidates"] == 3


def test_bad_paths(rows):
    with pytest.raises(ValueError, match="lams must"):
        bound_path(RIDGE, *rows, [0, 1], 0.05, IID())
    with pytest.raises(ValueError, match="exactly one lam"):
        bound_path(Ridge(), *rows, LAMS, 0.05, IID())
    with pytest.raises(CertificateError, match="sigmoid"):
        bound_path(CertifiedKernelRidge(kernel="sigmoid"), *rows, LAMS, 0.05, IID())


@pytest.mark.parametrize(
    ("params", "cv", "scoring"),
    [
        ({}, GapTimeSeriesSplit(5), "neg_mean_squared_error"),
        (
            {"cv": 3, "mixing": MDependent(9)},
            GapTimeSeriesSplit(3, gap=9),
            "neg_mean_squared_error",
        ),
        ({"cv": GapKFold(gap="5h"), "scoring": "r2", "n_jobs": 2}, GapKFold(gap=5), "r2"),
        ({"loss": "absolute_error"}, GapTimeSeriesSplit(5), "neg_mean_absolute_error"),
        ({"criterion": "bound", "mixing": IID()}, InSampleSplit(), None),
    ],
)
def test_ridge_cv_equals_a_grid_search(rows, params, cv, scoring):
    X = pd.DataFrame(rows[0], pd.date_range("2020", periods=300, freq="h"), list("abc"))
    y = rows[1]
    model = CertifiedKernelRidgeCV(LAMS, **KERNEL, **params).fit(X, y)
    scoring = scoring or make_bound_scorer(0.05, IID())
    search = GridSearchCV(RIDGE, {"lam": LAMS}, cv=cv, scoring=scoring).fit(X, y)
    assert model.lam_ == search.best_params_["lam"]
    assert model.alpha_ == pytest.approx(300 * model.lam_)
    assert list(model.feature_names_in_) == list("abc")
    scores = model.cv_results_["mean_test_score"], search.cv_results_["mean_test_score"]
    if params.get("criterion") == "bound":  # unlike a scorer, it knows what the choice costs
        assert np.all(scores[0] <= scores[1] + 1e-9)
        assert model.best_score_ == pytest.approx(-certify(search, 0.05, IID()).value)
    else:
        np.testing.assert_allclose(*scores, rtol=1e-5)
    np.testing.assert_allclose(model.predict(X), search.predict(X), atol=1e-6)
    expected = certify(search, 0.05, IID()).methods
    assert model.certificate(0.05, IID()).methods == pytest.approx(expected, rel=1e-5)


def test_ridge_cv_with_a_precomputed_kernel_weights_and_two_outputs(rows):
    X, y, weights = rows[0], np.column_stack([rows[1], rows[0][:, 0]]), np.linspace(0, 2, 300)
    direct = CertifiedKernelRidgeCV(LAMS, **KERNEL).fit(X, y, weights)
    given = clone(direct).set_params(kernel="precomputed", scoring="neg_mean_squared_error")
    given.fit(rbf_kernel(X, gamma=2.0), y, weights)
    assert given.best_score_ == pytest.approx(direct.best_score_, rel=1e-5)


def test_ridge_cv_needs_a_rate_to_choose_by_the_bound(rows):
    with pytest.raises(ValueError, match="mixing must"):
        CertifiedKernelRidgeCV(criterion="bound").fit(*rows)
