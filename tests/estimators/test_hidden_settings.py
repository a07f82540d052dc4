"""Settings that change what a part does, though the model's own parameters look harmless."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, minmax_scale

from sklearn_stability import IID, CertifiedRegressor

X = pd.DataFrame(np.random.default_rng(0).uniform(size=(900, 2)), columns=["a", "b"])
Y = X.mean(axis=1)


def certificate_of(estimator):
    return CertifiedRegressor(estimator, y_range=(0, 1)).fit(X, Y).certificate(0.05, IID())


@pytest.mark.parametrize(
    ("function", "status"), [(minmax_scale, "indicative"), (np.sqrt, "certified")]
)
def test_a_function_in_a_grid_is_judged_like_any_other(function, status):
    steps = Pipeline([("scale", FunctionTransformer()), ("ridge", Ridge())])
    found = certificate_of(GridSearchCV(steps, {"scale__func": [function]}, cv=2))
    assert found.status == status


@pytest.mark.parametrize(("copy", "status"), [(False, "indicative"), (True, "certified")])
def test_a_grid_cannot_hide_a_step_that_overwrites_another_branch(copy, status):
    union = FeatureUnion([("scaled", StandardScaler()), ("raw", FunctionTransformer())])
    steps = Pipeline([("union", union), ("ridge", Ridge())])
    found = certificate_of(GridSearchCV(steps, {"union__scaled__copy": [copy]}, cv=2))
    assert found.status == status


@pytest.mark.parametrize(("copy", "status"), [(False, "indicative"), (True, "certified")])
def test_named_columns_may_be_a_view_that_a_branch_overwrites(copy, status):
    columns = make_column_transformer((StandardScaler(copy=copy), ["a"]), ("passthrough", ["a"]))
    assert certificate_of(make_pipeline(columns, Ridge())).status == status
