"""Each way out that a certificate or a refusal names is followed, and ends in a guarantee."""

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from sklearn_stability import (
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedRegressor,
    CertifiedSVC,
    CertifiedSVR,
    certify,
)
from sklearn_stability.mixing import IID

RIDGE = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))
SVR = CertifiedSVR(gamma=1.0, y_range=(0, 1))
STABILITY = {"method": "stability"}


class Adaptive(GridSearchCV):
    pass


def changed(model, **params):
    return clone(model).set_params(**params)


def wrapped(model):
    if is_classifier(model):
        return CertifiedClassifier(model)
    return CertifiedRegressor(model, y_range=(0, 1))


def outcome(model, rows, options):
    X, y = rows
    try:
        return str(
            certify(model.fit(X, y > 0.6 if is_classifier(model) else y), 0.05, IID(), **options)
        )
    except ValueError as error:
        return str(error)


@pytest.mark.parametrize(
    ("model", "options", "advice", "change"),
    [
        (changed(RIDGE, y_range=None), {}, "Declare y_range", {"y_range": (0, 1)}),
        (changed(RIDGE, y_range=(0, 0.5)), {}, "Widen y_range", {"y_range": (0, 1)}),
        (changed(SVR, gamma="scale"), {}, "gamma", {"gamma": 1.0}),
        (changed(RIDGE, kernel="linear"), STABILITY, "x_norm_max", {"x_norm_max": 2}),
        (changed(RIDGE, kernel="linear"), STABILITY, "or kappa", {"kappa": 2}),
        (changed(RIDGE, kernel="linear", kappa=0.1), STABILITY, "Raise kappa", {"kappa": 2}),
        (changed(RIDGE, kernel="sigmoid"), {}, "such as 'rbf'", {"kernel": "rbf"}),
        (changed(RIDGE, alpha=0), {}, "above 0", {"alpha": 0.1}),
        (changed(SVR, intercept="free"), STABILITY, "'penalized'", {"intercept": "penalized"}),
        (changed(SVR, n_components=9), STABILITY, "Unset n_components", {"n_components": None}),
        (changed(SVR, epsilon=2), {"loss": "epsilon_insensitive"}, "Lower", {"epsilon": 0.1}),
        (
            CertifiedSVC(gamma=1.0, class_weight="balanced"),
            STABILITY,
            "Unset it",
            {"class_weight": None},
        ),
        (GridSearchCV(RIDGE, {"lam": [1]}, refit=False), {}, "refit=True", {"refit": True}),
        (changed(wrapped(Ridge()), cv=KFold()), {}, "TimeSeriesSplit", {"cv": TimeSeriesSplit()}),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_changing_the_named_parameter(rows, model, options, advice, change):
    assert advice in outcome(clone(model), rows, options)
    outcome(mended := changed(model, **change), rows, options)
    assert certify(mended, 0.05, IID(), **options).status == "certified"


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (Ridge(), {}),
        (changed(RIDGE, kernel="sigmoid"), {}),
        (changed(RIDGE, alpha=0), {}),
        (changed(SVR, intercept="free"), STABILITY),
        (CertifiedSVC(gamma=1.0, class_weight="balanced"), STABILITY),
        (Adaptive(RIDGE, {"lam": [0.1, 1]}), {}),
        (TransformedTargetRegressor(RIDGE, func=np.log1p, inverse_func=np.expm1), {}),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_wrapping_the_model(rows, model, options):
    assert type(wrapped(model)).__name__ in outcome(clone(model), rows, options)
    outcome(mended := wrapped(model), rows, {})
    assert certify(mended, 0.05, IID()).status == "certified"


def test_freezing_the_whole_and_paying_for_an_adaptive_search(rows):
    whole = FrozenEstimator(make_pipeline(Normalizer(), clone(RIDGE)).fit(*rows))
    assert certify(whole, 0.05, IID()).status == "certified"
    winner = Adaptive(RIDGE, {"gamma": [0.1, 1]}).fit(*rows).best_estimator_
    assert certify(winner, 0.05, IID(), n_candidates=2).parameters["n_candidates"] == 2
