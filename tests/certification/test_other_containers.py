"""Arrow tables and NumPy scalars get the same treatment as their pandas and Python kin."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from sklearn_stability import IID, CertifiedRegressor, certify

X = np.random.default_rng(0).uniform(size=(300, 2))


class ByPosition(Ridge):
    def fit(self, X, y, verbose=False):
        return super().fit(np.asarray(X), y)

    def predict(self, X):
        return super().predict(np.asarray(X))


@pytest.mark.parametrize(("library", "table"), [("pyarrow", "table"), ("polars", "DataFrame")])
def test_columns_are_put_back_in_the_order_of_the_fit(library, table):
    rows = getattr(pytest.importorskip(library), table)({"a": X[:, 0], "b": X[:, 1]})
    model = CertifiedRegressor(ByPosition(alpha=1e-9), y_range=(0, 1)).fit(rows, X[:, 0])
    np.testing.assert_allclose(model.predict(rows.select(["b", "a"])), X[:, 0], atol=1e-6)


def test_a_numpy_boolean_is_a_harmless_fit_parameter():
    model = CertifiedRegressor(ByPosition(), y_range=(0, 1)).fit(X, X[:, 0], verbose=np.True_)
    assert certify(model, 0.05, IID()).status == "certified"
