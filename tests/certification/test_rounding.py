"""Steps that magnify rounding errors, so that a single row is predicted unlike a batch."""

import itertools

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA, FastICA, SparseCoder, TruncatedSVD
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_approximation import RBFSampler
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    SplineTransformer,
    StandardScaler,
    minmax_scale,
)
from sklearn.random_projection import GaussianRandomProjection

from sklearn_stability import (
    IID,
    CertificateError,
    CertifiedKernelRidge,
    CertifiedRegressor,
    CertifiedSVR,
    EarlyFit,
    certify,
)

LEVELS = np.array(list(itertools.product(range(3), repeat=3)), dtype=float)
#: Every possible row. The last feature is the sum of the others.
GRID = np.c_[LEVELS, LEVELS.sum(axis=1)]
X, EARLIER = GRID[np.random.default_rng(0).integers(0, len(GRID), size=(2, 1200))]


def ridge():
    return CertifiedKernelRidge(kernel="rbf", gamma=1.0, y_range=(0, 1))


def wrapped(step):
    return CertifiedRegressor(make_pipeline(step, KNeighborsRegressor()), y_range=(0, 1))


LAYOUTS = {
    "early": lambda n: make_pipeline(EarlyFit(PCA(n, whiten=True)), ridge()),
    "scaled later": lambda n: make_pipeline(
        EarlyFit(TruncatedSVD(n, random_state=0)), EarlyFit(StandardScaler()), ridge()
    ),
    "frozen": lambda n: make_pipeline(FrozenEstimator(PCA(n, whiten=True).fit(EARLIER)), ridge()),
    "method": lambda n: make_pipeline(
        FunctionTransformer(PCA(n, whiten=True).fit(EARLIER).transform), ridge()
    ),
    "wrapped": lambda n: wrapped(PCA(n, whiten=True)),
    "searched": lambda n: wrapped(PCA(2)).set_params(
        estimator=GridSearchCV(wrapped(PCA()).estimator, {"pca__n_components": [n]}, cv=2)
    ),
    "independent": lambda n: wrapped(FastICA(n, random_state=0, tol=1)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_component_of_rounding_errors_is_indicative_and_the_remedy_works(layout):
    spoiled, sound = (LAYOUTS[layout](n).fit(X, X[:, 0] / 2) for n in (4, 3))
    certificate = certify(spoiled, 0.05, IID())
    assert certificate.status == "indicative"
    assert "Lower n_components" in str(certificate)
    certificate = certify(sound, 0.05, IID(), loss="absolute_error")
    assert certificate.status == "certified"
    assert certificate.claim.count("the same prediction alone as in a batch") == 1
    risk = np.mean([abs(sound.predict(row[None])[0] - row[0] / 2) for row in GRID])
    assert risk <= certificate.value


class Noisy(TransformerMixin, BaseEstimator):
    """Appends a tiny column that depends on the size of the batch, as rounding errors do."""

    def fit(self, X, y=None):
        self.scale_ = 1e-17
        return self

    def transform(self, X):
        return np.c_[X, self.scale_ * np.sin(len(X) * X[:, 0])]


def test_an_early_fit_tries_real_rows_singly():
    model = make_pipeline(EarlyFit(Noisy()), EarlyFit(StandardScaler()), ridge())
    certificate = certify(model.fit(X, X[:, 0] / 2), 0.05, IID())
    assert certificate.status == "indicative"
    assert "Noisy gives a row another output alone" in str(certificate)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ordinary_rounding_raises_no_alarm(dtype):
    features = (np.random.default_rng(0).normal(size=(500, 6)) + 100).astype(dtype)
    model = make_pipeline(EarlyFit(make_pipeline(StandardScaler(), PCA(whiten=True))), ridge())
    assert certify(model.fit(features, X[:500, 0] / 2), 0.05, IID()).status == "certified"


@pytest.mark.parametrize(
    "step",
    [
        RBFSampler(random_state=0),
        FunctionTransformer(np.square),
        SplineTransformer(knots=np.tile([[0], [3], [6]], 4)),
        GaussianRandomProjection(2, random_state=0),
        SparseCoder(np.eye(4), transform_algorithm="threshold"),
    ],
)
def test_a_step_that_learns_nothing_is_still_not_taken_to_round_alike(step):
    certificate = certify(make_pipeline(step, ridge()).fit(X, X[:, 0] / 2), 0.05, IID())
    assert certificate.status == "certified"
    assert "alone as in a batch, and in any numeric type" in certificate.claim


def test_a_function_that_truncates_integers_is_indicative_and_the_remedy_works():
    def as_floats(X):
        return np.reciprocal(np.asarray(X, dtype=float))

    for function, status in (np.reciprocal, "indicative"), (as_floats, "certified"):
        model = make_pipeline(FunctionTransformer(function), ridge()).fit(X + 1, X[:, 0] / 2)
        as_float, as_integer = (model.predict(np.full((1, 4), two)) for two in (2.0, 2))
        assert (as_float == as_integer) == (status == "certified")
        assert certify(model, 0.05, IID()).status == status


@pytest.mark.parametrize("seed", range(5))
def test_a_kernel_that_scales_by_its_batch_is_refused_even_on_few_distinct_values(seed):
    def kernel(A, B):
        return rbf_kernel(minmax_scale(A), minmax_scale(B))

    switches = np.random.default_rng(seed).integers(2, size=(300, 2)).astype(float)
    model = CertifiedSVR(kernel=kernel, kappa=1, y_range=(0, 1))
    with pytest.raises(CertificateError, match="changes with the other rows"):
        certify(model.fit(switches, switches[:, 0]), 0.05, IID())
