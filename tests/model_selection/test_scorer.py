import warnings

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from sklearn_stability import (
    CertificateWarning,
    CertifiedKernelRidge,
    CertifiedRegressor,
    GapKFold,
    InSampleSplit,
    VacuousBoundWarning,
    make_bound_scorer,
)
from sklearn_stability.mixing import IID, MDependent

RIDGE = CertifiedKernelRidge(kernel="rbf", gamma=2.0, y_range=(0, 1))
LAMS = [1e-2, 10.0, 1e-7]


def search(model, grid, scoring=None, **params):
    scoring = scoring or make_bound_scorer(0.05, IID())
    return GridSearchCV(model, grid, scoring=scoring, cv=InSampleSplit(), **params)


@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.parametrize("routing", [False, True])
def test_scores_are_minus_the_bounds(rows, n_jobs, routing):
    X, y = rows
    features = Normalizer().transform(X)
    bounds = [
        clone(RIDGE).set_params(lam=lam).fit(features, y).generalization_bound(0.05, IID())
        for lam in LAMS
    ]
    with config_context(enable_metadata_routing=routing):
        grid = {"certifiedkernelridge__lam": LAMS}
        fitted = search(make_pipeline(Normalizer(), RIDGE), grid, n_jobs=n_jobs).fit(X, y)
    np.testing.assert_allclose(fitted.cv_results_["mean_test_score"], np.negative(bounds))
    assert fitted.best_index_ == np.argmin(bounds)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("several", [False, True])
def test_weights_and_several_metrics(rows, routing, several):
    weights, scorer = np.linspace(1, 2, 300), make_bound_scorer(0.05, IID())
    fits = [clone(RIDGE).set_params(lam=lam).fit(*rows, weights) for lam in LAMS]
    expected = min(fit.generalization_bound(0.05, IID()) for fit in fits)
    with config_context(enable_metadata_routing=routing), warnings.catch_warnings():
        warnings.simplefilter("error")
        ridge, other = clone(RIDGE), get_scorer("r2")
        if routing:
            ridge.set_fit_request(sample_weight=True)
            other.set_score_request(sample_weight=True)
        params = {"scoring": {"bound": scorer, "r2": other}, "refit": "bound"} if several else {}
        fitted = search(ridge, {"lam": LAMS}, **params).fit(*rows, sample_weight=weights)
    assert fitted.best_score_ == pytest.approx(-expected)


def test_each_training_fold_gets_its_own_bound(rows):
    X, y = rows
    scorer = make_bound_scorer(0.05, IID())
    result = cross_validate(RIDGE, X, y, cv=GapKFold(2), scoring=scorer, return_estimator=True)
    expected = [-fit.generalization_bound(0.05, IID()) for fit in result["estimator"]]
    np.testing.assert_allclose(result["test_score"], expected)


@pytest.mark.parametrize("method", ["stability", "best"])
def test_a_vacuous_grid_still_ranks_and_warns_once(rows, method):
    scorer = make_bound_scorer(0.05, MDependent(200), method=method)
    with pytest.warns(VacuousBoundWarning) as caught:
        fitted = search(RIDGE, {"lam": [1e-7, 1e-4, 1e-1]}, scorer).fit(*rows)
    assert len(caught) == 1
    assert fitted.best_score_ <= -1
    assert list(fitted.cv_results_["rank_test_score"]) == [3, 2, 1]


def test_saturated_bounds_do_not_tie(rows):
    model, scorer = (
        CertifiedRegressor(RIDGE, y_range=(0, 1)),
        make_bound_scorer(0.05, MDependent(43)),
    )
    with pytest.warns(VacuousBoundWarning):
        fitted = search(model, {"estimator__lam": [1e3, 1e-4]}, scorer).fit(*rows)
    np.testing.assert_allclose(fitted.cv_results_["mean_test_score"], -1)
    assert fitted.best_index_ == 1


def test_a_refused_candidate_ranks_below_the_worst_bound(rows):
    grid = [{"kernel": ["sigmoid"]}, {"lam": [1e-12]}]
    with pytest.warns(CertificateWarning) as caught:
        fitted = search(RIDGE, grid, make_bound_scorer(0.05, IID(), method="stability")).fit(*rows)
    assert "sigmoid kernel is not positive semi-definite" in str(caught[0].message)
    assert fitted.best_params_ == {"lam": 1e-12}


def test_when_all_are_refused_the_first_does_not_win_by_default(rows):
    model = clone(RIDGE).set_params(kernel="sigmoid", gamma=0.1)
    with pytest.warns(CertificateWarning, match="no certificate"):
        fitted = search(model, {"lam": [100, 1e-2]}).fit(*rows)
    assert np.isfinite(fitted.cv_results_["mean_test_score"]).all()
    assert fitted.best_index_ == 1


@pytest.mark.parametrize("bad", [{"delta": 5}, {"mixing": None}, {"loss": "mae"}, {"method": "x"}])
def test_bad_arguments_fail_before_any_search(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must"):
        make_bound_scorer(**{"delta": 0.05, "mixing": IID()} | bad)
