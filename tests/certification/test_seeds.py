"""A random step is independent of the rows only if they were not generated with its seed."""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.random_projection import GaussianRandomProjection

from sklearn_stability import IID, CertifiedKernelRidge, CertifiedRegressor, certify


def test_the_claim_rules_out_a_seed_that_draws_the_rows_again():
    X = np.random.RandomState(0).randn(100, 120)
    y = (X[:, 0] > 0).astype(float)
    step = GaussianRandomProjection(100, random_state=0)
    np.testing.assert_allclose(step.fit(X).components_, X / 10)
    for model in (
        CertifiedRegressor(make_pipeline(step, Ridge()), y_range=(0, 1)),
        make_pipeline(step, CertifiedKernelRidge(kernel="rbf", gamma=1, y_range=(0, 1))),
    ):
        claim = certify(model.fit(X, y), 0.05, IID()).claim
        assert "no seed of the model was also used to generate the rows" in claim
