"""Plain NumPy arrays skip scikit-learn's conversions, and must fare as lists do, which do not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sklearn_stability import CertifiedSVC, CertifiedSVR

X = np.random.default_rng(0).normal(size=(8, 2))


def outcome(model, X, y):
    try:
        return model.fit(X, y).predict(np.eye(2)).tolist()
    except ValueError as error:
        return str(error)[:25]


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@pytest.mark.parametrize("kind", [CertifiedSVR, CertifiedSVC])
@pytest.mark.parametrize("repeats", [3, 4])
@pytest.mark.parametrize(
    "pair",
    [(0, 1), (-1.0, 1.0), (False, True), (0.5, 1.0), (1, 1), (0, np.nan), (0, np.inf), (0, 1e30)],
)
def test_targets(kind, repeats, pair):
    y = np.tile(pair, repeats)
    assert outcome(kind(), X, y) == outcome(kind(), X.tolist(), y.tolist())


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_features_must_be_finite(value):
    spoilt = X.copy()
    spoilt[3, 1] = value
    with pytest.raises(ValueError, match="Input X contains"):
        CertifiedSVR().fit(spoilt, X[:, 0])


def test_a_refit_forgets_the_columns_and_keeps_its_own_copy():
    model = CertifiedSVR().fit(pd.DataFrame(np.eye(3), columns=list("abc")), [0, 1, 2])
    features, y = X.copy(), X[:, 0].copy()
    model.fit(features, y)
    features[:] = y[:] = 0
    assert model.n_features_in_ == 2
    assert not hasattr(model, "feature_names_in_")
    assert_array_equal(model.evidence_.fit.X, X)
    assert_array_equal(model.evidence_.y.ravel(), X[:, 0])
