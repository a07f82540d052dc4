"""A search over what comes before a declared limit also chooses that limit."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

from sklearn_stability import IID, CertifiedKernelRidge, CertifiedRegressor, EarlyFit, certify

X = np.random.default_rng(0).uniform(size=(200, 2))
y = X.mean(axis=1)
RIDGE = CertifiedKernelRidge(kernel="rbf", gamma=1.0, y_range=(0, 1))
WIDE = clone(RIDGE).set_params(y_range=(0, 99))
LINEAR = CertifiedKernelRidge(kernel="linear", x_norm_max=2, y_range=(0, 1))
UNLIMITED = clone(LINEAR).set_params(x_norm_max=None)
UNRANGED = clone(RIDGE).set_params(y_range=None)
WRAPPER = CertifiedRegressor(RIDGE, y_range=(0, 1))
TUNED = GridSearchCV(RIDGE, {"alpha": [1]}, cv=2)
WIDER_INSIDE = {"model__estimator__y_range": [(0, 9)]}
EARLY = Pipeline([("step", EarlyFit(StandardScaler())), ("model", RIDGE)])
SCALES = [FunctionTransformer(), FunctionTransformer(lambda v: v / 100, lambda v: v * 100)]


def scaled(model, transformer=SCALES[0]):
    return TransformedTargetRegressor(model, transformer=transformer)


def tuned(y_range):
    return GridSearchCV(RIDGE, {"y_range": [y_range]}, cv=2)


def piped(model):
    return Pipeline([("step", SCALES[0]), ("model", model)])


def doubted(search):
    names = [item.name for item in certify(search.fit(X, y), 0.05, IID()).assumptions]
    return [name.removeprefix("searched:") for name in names if name.startswith("searched:")]


@pytest.mark.parametrize(
    ("model", "grid", "expected"),
    [
        (scaled(RIDGE), {"transformer": SCALES}, ["y_range"]),
        (scaled(LINEAR), {"transformer": SCALES}, ["y_range"]),
        (piped(scaled(RIDGE)), {"model__transformer": SCALES}, ["y_range"]),
        (piped(RIDGE), {"model": [RIDGE, scaled(RIDGE, SCALES[1])]}, ["y_range"]),
        (piped(LINEAR), {"step": SCALES}, ["x_norm_max"]),
        (scaled(piped(LINEAR)), {"regressor__step": SCALES}, ["x_norm_max"]),
        (piped(RIDGE), {"steps": [piped(RIDGE).steps, piped(WIDE).steps]}, ["y_range"]),
        (piped(RIDGE), {"model": [tuned((0, 1)), tuned((0, 99))]}, ["y_range"]),
        (tuned((0, 1)), {"param_grid": [{"y_range": [r]} for r in [(0, 1), (0, 9)]]}, ["y_range"]),
        (piped(RIDGE), {"model": [scaled(RIDGE)], "model__transformer": SCALES}, ["y_range"]),
        (RIDGE, {"y_range": [(0, 1), None]}, ["y_range"]),
        (clone(RIDGE).set_params(kernel="poly", kappa=9), {"degree": [1, 2]}, ["kappa"]),
        (CertifiedRegressor(RIDGE, y_range=(0, 1)), {"estimator__y_range": [(0, 1), (0, 9)]}, []),
        (LINEAR, {"x_norm_max": [2, None]}, ["x_norm_max"]),
        (UNLIMITED, [{"x_norm_max": [2]}, {"kappa": [99]}], ["x_norm_max"]),
        (UNLIMITED, [{"kappa": [2]}, {"x_norm_max": [99]}], ["kappa"]),
        (UNLIMITED, [{"x_norm_max": [2]}, {"kernel": ["rbf"]}], []),
        (piped(RIDGE), [{"model": [WRAPPER]}, {"model": [TUNED], **WIDER_INSIDE}], ["y_range"]),
        (piped(TUNED), [{"model": [WRAPPER]}, WIDER_INSIDE], ["y_range"]),
        (piped(WRAPPER), {"model__estimator": [RIDGE, WIDE, UNRANGED]}, []),
        (WRAPPER, {"estimator": [RIDGE, UNRANGED]}, []),
        (scaled(EARLY), {"regressor__step__transformer": [StandardScaler(), MinMaxScaler()]}, []),
        (scaled(RIDGE), {"check_inverse": [True, False]}, []),
        (piped(RIDGE), {"step": SCALES}, []),
        (piped(LINEAR), {"model__alpha": [1, 2], "step": SCALES[:1]}, []),
        (scaled(RIDGE), {"regressor__alpha": [1, 2]}, []),
    ],
)
def test_only_the_limit_behind_the_searched_transform_is_doubted(model, grid, expected):
    assert doubted(GridSearchCV(model, grid, cv=2, refit=lambda results: 0)) == expected


def test_both_ways_out_can_be_followed():
    search = GridSearchCV(scaled(RIDGE), {"transformer": SCALES}, cv=2)
    assert certify(search.fit(X, y), 0.05, IID()).status == "indicative"
    assert certify(search.best_estimator_, 0.05, IID(), n_candidates=2).status == "certified"
    wrapped = CertifiedRegressor(search, y_range=(0, 1)).fit(X, y)
    assert certify(wrapped, 0.05, IID()).status == "certified"


def test_the_claim_puts_the_kernel_limit_after_the_steps():
    certificate = certify(piped(LINEAR).fit(X, y), 0.05, IID(), method="stability")
    assert "after any earlier steps" in certificate.claim
