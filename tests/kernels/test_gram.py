"""Kernel matrices against scikit-learn's, and their stated error against mpmath."""

import pickle
import tracemalloc

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel
from sklearn.metrics.pairwise import kernel_metrics, pairwise_kernels, rbf_kernel
from threadpoolctl import threadpool_info, threadpool_limits

from sklearn_stability.kernels import Gram, Kernel

ALL = slice(None)
pytestmark = pytest.mark.usefixtures("each_path")


def rows(n, features=3, seed=0):
    return np.random.default_rng(seed).random((n, features))


def shifted_product(a, b, shift):
    return a @ b.T + shift


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, sparse.csr_array])
@pytest.mark.parametrize("name", sorted(kernel_metrics()))
def test_named_kernels_match_scikit_learn(name, container):
    X, new = rows(40), rows(7, seed=1)
    X[X < 0.3] = 0
    options = {"metric": name, "filter_params": True, "gamma": 0.7, "degree": 3, "coef0": 0.5}
    K, cross = pairwise_kernels(X, **options) + 1, pairwise_kernels(new, X, **options) + 1
    X.setflags(write=False)
    gram = Gram(Kernel(name, 0.7, 3, 0.5, offset=1.0), container(X))
    coef, some = rows(40, 2) - 0.5, np.array([5, 2, 30])
    assert_allclose(gram.block(ALL, ALL), K, atol=1e-13)
    assert_allclose(gram.block(some, slice(3, 9)), K[some, 3:9], atol=1e-13)
    assert_allclose(gram.subset(some).block(ALL, ALL), K[np.ix_(some, some)], atol=1e-13)
    assert_allclose(gram.diagonal(), K.diagonal(), atol=1e-13)
    assert_allclose(gram.dot(coef), K @ coef, atol=1e-12)
    for X_new in (new, sparse.csr_matrix(new)):
        assert_allclose(gram.cross_dot(X_new, coef[:, 0]), cross @ coef[:, 0], atol=1e-12)


def test_user_kernels():
    X = rows(20)
    K = X @ X.T + 2
    for kernel, data, expected in [
        (Kernel(shifted_product, params={"shift": 2}, row_wise=True), X, K),
        (Kernel(shifted_product, params={"shift": 2}), X, K),
        (Kernel("precomputed", offset=1.0), K, K + 1),
        (Kernel("precomputed"), sparse.csr_matrix(K), K),
        (Kernel(Matern(), row_wise=True), X, Matern()(X)),
        (Kernel(RBF() + WhiteKernel()), X, RBF()(X)),
    ]:
        gram = pickle.loads(pickle.dumps(Gram(kernel, data)))
        coef = np.arange(20.0) % 3
        assert_allclose(gram.block(ALL, ALL), expected)
        assert_allclose(gram.diagonal(), expected.diagonal())
        assert_allclose(gram.cross_dot(data[:4], coef), expected[:4] @ coef)
        assert_allclose(gram.subset(np.array([3, 1])).dot(np.ones(2))[0], expected[3, [3, 1]].sum())


def test_empty_blocks():
    gram, none = Gram(Kernel("rbf", 1.0), rows(5)), np.array([], dtype=int)
    assert gram.block(ALL, none).shape == (5, 0)
    assert gram.block(none, ALL).shape == (0, 5)
    assert_array_equal(gram.dot(np.zeros(5)), 0)


def test_large_products_are_right_on_any_number_of_threads():
    X, coef = 3 * rows(2700), rows(2700, 2) - 0.5
    coef[::7] = 0
    gram, before = Gram(Kernel("rbf", 0.5, offset=1.0), X), threadpool_info()
    expected = (rbf_kernel(X, gamma=0.5) + 1) @ coef
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            results.append([gram.dot(coef), gram.cross_dot(X, coef)])
    assert_allclose(results[0], [expected, expected], atol=1e-11)
    assert_array_equal(*results)
    assert threadpool_info() == before


def test_products_need_little_memory():
    gram = Gram(Kernel("rbf", 1.0), rows(6000))
    with threadpool_limits(2):
        tracemalloc.start()
        gram.cross_dot(gram.X, np.ones(6000))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 16 * 2**20


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("jump", [0, 1e9])
def test_rbf_on_unix_times(container, jump):
    times = np.arange(200.0)[:, None] + jump * (np.arange(200) >= 100)[:, None]
    gram = Gram(Kernel("rbf", 0.01), container(times + 1.7e9))
    assert_allclose(gram.block(ALL, ALL), np.exp(-0.01 * (times - times.T) ** 2), atol=1e-12)
    assert gram.entry_error < 1e-11


@pytest.mark.parametrize("far", [1e3, 1e200])
def test_rbf_vanishes_far_from_the_training_rows(far):
    gram, new = Gram(Kernel("rbf", 1.0), rows(300)), rows(300)
    new[0] = far
    product = gram.cross_dot(new, np.ones(300))
    assert product[0] == 0
    assert_allclose(product[1:], rbf_kernel(new[1:], gram.X, gamma=1).sum(axis=1))


def exact_entry(name, gamma, a, b):
    a, b = mpmath.matrix(a.tolist()), mpmath.matrix(b.tolist())
    product = mpmath.fdot(a, b)
    return {
        "rbf": lambda: mpmath.exp(-gamma * mpmath.norm(a - b) ** 2),
        "laplacian": lambda: mpmath.exp(-gamma * mpmath.norm(a - b, 1)),
        "linear": lambda: product,
        "poly": lambda: (gamma * product + 1) ** 5,
        "cosine": lambda: product / mpmath.norm(a) / mpmath.norm(b),
        "chi2": lambda: mpmath.exp(
            -gamma * sum((u - v) ** 2 / (u + v) for u, v in zip(a, b, strict=True))
        ),
    }[name]()


@settings(max_examples=80, derandomize=True, deadline=None)
@given(
    name=st.sampled_from(["rbf", "rbf", "rbf", "laplacian", "linear", "poly", "cosine", "chi2"]),
    gamma=st.sampled_from([1e-3, 0.3, 7.0]),
    spread=st.sampled_from([1.0, 10.0, 50.0, 1e6]),
    shift=st.sampled_from([0.0, 1.7e9]),
    features=st.integers(1, 9),
    container=st.sampled_from([np.asarray, sparse.csr_matrix]),
)
def test_entry_error_is_a_bound(name, gamma, spread, shift, features, container):
    # Close pairs far from the centre are the worst case of the fast distance formula.
    X = shift + rows(256, features) + spread * np.repeat(rows(128, features, seed=1), 2, axis=0)
    gram = Gram(Kernel(name, gamma, 5, 1.0), container(X))
    K, diagonal = gram.block(ALL, ALL), gram.diagonal()
    with mpmath.workdps(60):
        for i, j in [(0, 0), (0, 1), (2, 3), (4, 5), (6, 7), (0, 9), (255, 254)]:
            error = abs(K[i, j] - exact_entry(name, mpmath.mpf(gamma), X[i], X[j]))
            assert error <= gram.entry_error * np.sqrt(diagonal[i] * diagonal[j])


def test_entry_error_covers_subsets():
    X = np.r_[30 + rows(50, 1), -30 - rows(50, 1), [[1e9]]]
    gram = Gram(Kernel("rbf", 1.0), X)
    error = gram.subset(slice(100)).block(ALL, ALL) - np.exp(-((X - X.T)[:100, :100] ** 2))
    assert np.abs(error).max() <= gram.entry_error


@pytest.mark.parametrize(
    ("kernel", "X", "message"),
    [
        (Kernel("poly", 1.0, 300), 1e3 * rows(5), "NaN or infinite"),
        (Kernel("poly", 1.0, 0.5, -9.0), rows(5), "NaN or infinite"),
        (Kernel("precomputed"), np.full((2, 2), np.nan), "NaN or infinite"),
        (Kernel("precomputed"), rows(5), "must be square"),
        (Kernel("gauss"), rows(5), "kernel must be one of"),
        (Kernel(np.add), rows(5), "one value per pair"),
    ],
)
def test_bad_kernels_are_named(kernel, X, message):
    with pytest.raises(ValueError, match=message):
        Gram(kernel, X).block(ALL, ALL)
    with pytest.raises(ValueError, match=message):
        Gram(kernel, X).diagonal()
