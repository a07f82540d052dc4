"""Premises that a wrapped model can break with nothing but scikit-learn's own parts."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import NMF, PCA, MiniBatchNMF
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.impute import IterativeImputer, SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from sklearn_stability import (
    IID,
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedKernelRidgeCV,
    CertifiedRegressor,
    EarlyFit,
    certify,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X = 5 + np.random.default_rng(0).uniform(size=(600, 4))
y = X[:, 0] - 5


def ridge():
    return CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))


def certificate_of(model, target=y):
    return certify(model.fit(X, target), 0.05, IID())


LAYOUTS = {
    "early": lambda step: make_pipeline(EarlyFit(step), ridge()),
    "frozen": lambda step: make_pipeline(FrozenEstimator(step.fit(X[:100] + 0.01)), ridge()),
    "wrapped": lambda step: CertifiedRegressor(make_pipeline(step, Ridge()), y_range=(0, 1)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_factorisation_that_depends_on_its_batch_is_indicative(layout):
    model = LAYOUTS[layout](make_pipeline(NMF(solver="mu", random_state=0), StandardScaler()))
    assert certificate_of(model).status == "indicative"
    singly = [model.predict(row[None])[0] for row in X[:10]]
    assert np.abs(singly - model.predict(X)[:10]).max() > 1e-3

    plain = certificate_of(LAYOUTS[layout](make_pipeline(PCA(), StandardScaler())))
    assert (plain.status, "unverified" in plain.claim) == ("certified", False)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("step", [NMF(2), MiniBatchNMF(2), IterativeImputer()])
def test_a_part_that_may_depend_on_its_batch_is_caught_or_named(layout, step):
    found = certificate_of(LAYOUTS[layout](step))
    is_tested_on_real_rows = layout == "wrapped" and type(step).__name__ in found.claim
    assert found.status == "indicative" or is_tested_on_real_rows


def test_an_imputer_that_treats_a_lone_outage_differently_is_indicative():
    rows, target = X + 3 * X[:, :1], y.copy()
    rows[np.random.default_rng(1).random(rows.shape) < 0.1] = np.nan
    rows[::7], target[::7] = np.nan, 0

    def fitted(imputer):
        steps = make_pipeline(imputer, DecisionTreeRegressor(random_state=0))
        return CertifiedRegressor(steps, y_range=(0, 1)).fit(rows, target)

    model = fitted(IterativeImputer())
    assert abs(model.predict(rows[:1])[0] - model.predict(rows)[0]) > 0.05
    assert certify(model, 0.05, IID()).status == "indicative"
    assert certify(fitted(SimpleImputer()), 0.05, IID()).status == "certified"


@pytest.mark.parametrize("layout", ["early", "wrapped"])
def test_the_claim_rules_out_a_trend_that_a_step_reads_from_the_index(layout):
    table = pd.DataFrame(X, pd.date_range("2020-01-01", periods=len(X)), list("abcd"))
    step = FunctionTransformer(lambda rows: rows.assign(year=rows.index.year - 2020))
    claim = certify(LAYOUTS[layout](step).fit(table, y), 0.05, IID()).claim
    assert "reads nothing from the date, row number or index" in claim


@pytest.mark.parametrize(("strategy", "is_named"), [("uniform", True), ("prior", False)])
def test_a_dummy_is_unverified_only_if_it_draws(strategy, is_named):
    found = certificate_of(CertifiedClassifier(DummyClassifier(strategy=strategy)), y > 0.5)
    assert any(item.name == "custom_code" for item in found.assumptions) == is_named


def test_the_claim_rules_out_a_shuffled_split_and_a_related_series():
    frozen = FrozenEstimator(StandardScaler().fit(X + 0.01))
    claim = certificate_of(LAYOUTS["wrapped"](frozen)).claim
    assert "the first of these rows or later, in this or any related series" in claim
    assert claim.count("earlier records of the same items") == 2
    assert "by looking at these rows, or at related data from their time or later" in claim
    step = FunctionTransformer(lambda rows: rows - 5)
    assert "from rows that depend on them" in certificate_of(make_pipeline(step, ridge())).claim


def test_a_grid_is_searched_when_it_is_an_array_of_objects():
    steps = np.empty(1, dtype=object)
    steps[0] = FrozenEstimator(StandardScaler().fit(X + 0.01))
    search = GridSearchCV(Pipeline([("s", "passthrough"), ("m", Ridge())]), {"s": steps}, cv=2)
    assert "no frozen part" in certificate_of(CertifiedRegressor(search, y_range=(0, 1))).claim


@pytest.mark.parametrize("inner", [ridge(), CertifiedRegressor(Ridge(), y_range=(0, 1))])
def test_the_claim_gives_the_range_that_the_user_s_own_target_must_keep_to(inner):
    small = 0.02 * np.round(y)
    model = TransformedTargetRegressor(inner, transformer=EarlyFit(MinMaxScaler()))
    assert "the target always stays within [0, 0.02]" in certificate_of(model, small).claim


def test_a_transform_that_flips_the_target_keeps_the_range_s_ends_in_order():
    model = TransformedTargetRegressor(ridge(), func=np.negative, inverse_func=np.negative)
    assert re.search(r"always stays within \[-1, 0\]", certificate_of(model, -y).claim)


@pytest.mark.parametrize(
    "step", [EarlyFit(StandardScaler()), make_column_transformer(("passthrough", [0]))]
)
def test_an_unfitted_step_before_a_fitted_model_is_named(step):
    with pytest.raises(NotFittedError, match=f"{type(step).__name__} .* Fit the whole pipeline"):
        certify(make_pipeline(step, ridge().fit(X, y)), 0.05, IID())


@pytest.mark.parametrize("inner", [CertifiedKernelRidge(kernel="rbf"), CertifiedRegressor(Ridge())])
@pytest.mark.parametrize(
    ("dtype", "level", "status"),
    [
        (np.float16, 1013, "indicative"),
        (np.float32, 5.4e6, "indicative"),
        (np.float32, 3, "certified"),
    ],
)
def test_a_target_that_is_transformed_in_a_narrow_type(inner, dtype, level, status):
    model = TransformedTargetRegressor(
        inner.set_params(y_range=(-3, 3)),
        transformer=EarlyFit(StandardScaler()),
        check_inverse=False,
    )
    target = (level + 3 * y).astype(dtype)
    found = certificate_of(model, target)
    assert found.status == status
    assert ("y.astype(float)" if status == "indicative" else "from rounding") in str(found)
    assert "rounding the target" not in certificate_of(model, target.astype(float)).claim
    assert certificate_of(model, target.astype(float)).status == "certified"


@pytest.mark.parametrize(
    "model",
    [
        CertifiedRegressor(Ridge(), y_range=(0, 1)),
        CertifiedKernelRidgeCV(kernel="rbf", y_range=(0, 1)),
    ],
)
def test_the_claim_rules_out_a_refit_of_an_estimator_s_own_parts(model):
    assert "replaced or refitted since" in certificate_of(model).claim
    assert "replaced or refitted since" in model.certificate(0.05, IID()).claim


def test_pandas_output_reaches_the_steps_inside_an_early_fit():
    by_name = make_column_transformer((StandardScaler(), ["a", "c"]))
    model = make_pipeline(EarlyFit(make_pipeline(SimpleImputer(), by_name)), ridge())
    model.set_output(transform="pandas").fit(pd.DataFrame(X, columns=list("abcd")), y)
    assert list(model[-1].feature_names_in_) == ["standardscaler__a", "standardscaler__c"]
