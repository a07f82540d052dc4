"""Each formula of the RBF kernel, with and without the compiled loops, against mpmath."""

import pickle

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_stability import CertifiedKernelRidge, CertifiedSVR
from sklearn_stability.kernels import Gram, Kernel

ALL = slice(None)
CONTAINERS = [np.asarray, sparse.csr_matrix]
pytestmark = pytest.mark.usefixtures("each_path")


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def by_differences(X, Z, gamma):
    return np.exp(-gamma * np.square(X[:, None] - Z).sum(axis=2))


def largest_error(K, X, gamma):
    """Compare each row with itself, its neighbour and the first row."""
    with mpmath.workdps(50):
        rows = [[mpmath.mpf(value) for value in row] for row in X.tolist()]

        def exact(i, j):
            distance = sum((a - b) ** 2 for a, b in zip(rows[i], rows[j], strict=True))
            return mpmath.exp(-min(gamma * distance, 1e5))

        return max(abs(K[i, j] - exact(i, j)) for i in range(len(X)) for j in (i, i ^ 1, 0))


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("features", [1, 7, 30])
@pytest.mark.parametrize(
    ("unit", "spread"),
    [(1, 1e-9), (1, 1), (1, 12), (1, 1e7), (1e-140, 12), (1e140, 12), (1e-154, 1), (1e149, 1e7)],
)
def test_the_allowance_covers_every_scale(container, features, unit, spread):
    pairs = np.repeat(normal(6, features), 2, axis=0)
    X = unit * (spread * pairs + min(spread, 1) * normal(12, features, seed=1)) / features**0.5
    gram = Gram(Kernel("rbf", unit**-2.0), container(X))
    assert largest_error(gram.block(ALL, ALL), X, unit**-2.0) <= gram.entry_error < 1e-10


def test_the_allowance_covers_distances_that_overflow():
    X = np.array([[-1e154], [1e154]])
    gram = Gram(Kernel("rbf", 1e-308), X)
    assert largest_error(gram.block(ALL, ALL), X, 1e-308) <= gram.entry_error


@pytest.mark.parametrize("large", [1, 3, 110])
def test_sparse_rows_with_unscaled_columns(large):
    X = normal(20, 150) * (normal(20, 150, seed=1) > 1)
    X[:, 5 : 5 + large] += 1.7e9 * (np.arange(20) >= 6)[:, None]
    gram = Gram(Kernel("rbf", 0.02), sparse.csr_matrix(X))
    K = gram.block(ALL, ALL)
    assert largest_error(K, X, 0.02) < 1e-14
    assert K[8, 9] > 0.01
    new, coef = X[::3] + 0.5, normal(20)
    for rows in new, sparse.csr_array(new):
        assert_allclose(gram.cross_dot(rows, coef), by_differences(new, X, 0.02) @ coef, atol=1e-13)
    assert_array_equal(gram.X.toarray(), X)


@pytest.mark.parametrize("features", [3, 8, 30])
@pytest.mark.parametrize("n_columns", [1, 17, 256, 257, 600])
@pytest.mark.parametrize(("rough", "tolerance"), [(False, 1e-12), (True, 1e-4)])
def test_blocks_and_products_of_any_shape(features, n_columns, rough, tolerance):
    X, new = 1e6 + normal(n_columns, features), 1e6 + normal(9, features, seed=1)
    K = by_differences(new, X, 1 / features) + 1
    columns = Gram(Kernel("rbf", 1 / features, offset=1.0), X).columns(ALL, new, rough=rough)
    outs = [np.empty(K.shape), np.empty(K.shape, order="F"), np.empty((9, 2 * n_columns))[:, ::2]]
    for out in [*outs, np.empty(K.shape, np.float32)] if rough else outs:
        assert_allclose(columns.block(ALL, out=out), K, rtol=0, atol=tolerance)
    for shape in (), (1,), (3,):
        coef, row_coef = normal(2 * n_columns, *shape)[::2], normal(9, *shape, seed=2)
        product, mirrored = columns.dot_both_ways(ALL, coef, row_coef)
        assert_allclose(product, K @ coef, rtol=0, atol=tolerance)
        assert_allclose(mirrored, K.T @ row_coef, rtol=0, atol=tolerance)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("features", [3, 30])
def test_new_rows_that_are_far_or_undefined(container, features):
    X, new = normal(40, features), normal(5, features, seed=1)
    new[1:, 0] = 1e3, 1e200, -1.7e308, np.inf
    gram = Gram(Kernel("rbf", 0.1), container(X))
    values = gram.cross_dot(container(new), np.ones(40))
    assert_allclose(values, [by_differences(new[:1], X, 0.1).sum(), 0, 0, 0, 0])
    new[2, 1] = np.nan
    with pytest.raises(ValueError, match="NaN or infinite"):
        gram.cross_dot(container(new), np.ones(40))


@pytest.mark.parametrize("features", [3, 30])
@pytest.mark.parametrize("kind", [CertifiedKernelRidge, CertifiedSVR])
def test_predictions_do_not_depend_on_how_rows_are_held(kind, features):
    X, new = normal(60, features), normal(8, features, seed=1).astype(np.float32)
    model = kind(kernel="rbf", gamma=0.1).fit(X, np.sin(X[:, 0]))
    stored = pickle.dumps(model)
    exact = new.astype(np.float64)
    expected = model.predict(exact)
    frozen = exact.copy()
    frozen.setflags(write=False)
    strided = np.repeat(exact, 2, axis=1)[:, ::2]
    for rows in new, frozen, strided, np.asfortranarray(exact), exact.astype(">f8"), exact.tolist():
        assert_array_equal(model.predict(rows), expected)
    assert_allclose([model.predict(row[None])[0] for row in exact], expected, atol=1e-13)
    assert pickle.dumps(model) == stored
    assert_array_equal(pickle.loads(stored).predict(exact), expected)
    assert not np.allclose(model.fit(X, np.cos(X[:, 0])).predict(exact), expected)
    for bad, message in (exact[:, 1:], "features"), (exact * np.nan, "NaN"), (exact[:0], "sample"):
        with pytest.raises(ValueError, match=message):
            model.predict(bad)
