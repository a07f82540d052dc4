"""Every ridge route against scikit-learn or plain least squares."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import threadpool_limits

from sklearn_stability.kernels import Gram, Kernel
from sklearn_stability.solvers import (
    MemoryBudgetError,
    Resources,
    _ridge_exact,
    solve_ridge,
    solve_ridge_path,
)

pytestmark = pytest.mark.filterwarnings("ignore:Singular matrix")


def problem(n, features=4, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, features))
    return X, np.sin(X[:, 0]) + 0.1 * random.normal(size=n), random.integers(0, 4, n) / 2


def assert_matches(solution, X, y, alpha, weights=None, kernel="rbf", gamma=0.2):
    peer = KernelRidge(alpha=alpha, kernel=kernel, gamma=gamma).fit(X, y, weights)
    new = 1.1 * X[:50]
    predicted = Gram(Kernel(kernel, gamma, coef0=1.0), X).cross_dot(new, solution.coef)
    assert_allclose(predicted, peer.predict(new), atol=1e-6)
    assert_allclose(solution.fitted, peer.predict(X), atol=1e-6)
    assert solution.converged


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    n=st.sampled_from([1, 2, 30, 256, 257, 530]),
    kernel=st.sampled_from(["rbf", "linear", "poly", "laplacian", "cosine", "sigmoid"]),
    alpha=st.sampled_from([1e-3, 1.0, 1e4]),
    weighted=st.booleans(),
)
def test_matches_kernel_ridge(n, kernel, alpha, weighted):
    X, y, weights = problem(n)
    weights[0] = 1
    weights = weights if weighted else None
    solution = solve_ridge(Gram(Kernel(kernel, 0.2, coef0=1.0), X), y, alpha, weights=weights)
    assert_matches(solution, X, y, alpha, weights, kernel)
    assert solution.singular <= (kernel == "sigmoid")
    if weighted:
        assert_array_equal(solution.coef[weights == 0], 0)


def test_a_penalty_per_output():
    X, y, _ = problem(60)
    Y, alphas = np.c_[y, y**2, 0 * y], np.array([0.1, 3.0, 0.1])
    solution = solve_ridge(Gram(Kernel("rbf", 0.2), X), Y, alphas)
    assert_matches(solution, X, Y, alphas)
    assert solution.duality_gap.shape == (3,)


@pytest.mark.parametrize(
    ("n", "gamma", "alphas", "routes"),
    [
        (300, 0.2, np.logspace(1, -4, 12), {"tridiagonal"}),
        (1900, 0.5, np.logspace(1, -7, 9), {"conjugate_gradients", "cholesky"}),
    ],
)
def test_paths(n, gamma, alphas, routes):
    X, y, weights = problem(n)
    path = solve_ridge_path(Gram(Kernel("rbf", gamma), X), y, alphas, weights=weights + 0.5)
    assert {solution.route for solution in path} == routes
    for index in (0, 4):
        assert_matches(path[index], X, y, alphas[index], weights + 0.5, gamma=gamma)
    assert max(solution.duality_gap[0] for solution in path) < 1e-12


@pytest.mark.parametrize("alphas", [[0.0], [0.0, *range(1, 12)]])
def test_repeated_rows_without_a_penalty(alphas):
    X, y, _ = problem(20)
    gram = Gram(Kernel("rbf", 1.0), np.r_[X, X])
    first, *others = solve_ridge_path(gram, np.r_[y + 1, y - 1], alphas)
    assert first.singular
    assert not any(other.singular for other in others)
    assert_allclose(first.fitted, np.r_[y, y], atol=1e-9)
    assert np.abs(first.coef).max() < 100


def test_a_small_budget_is_kept():
    X, y, _ = problem(2500)
    with threadpool_limits(2):
        tracemalloc.start()
        solution = solve_ridge(Gram(Kernel("rbf", 0.2), X), y, 1.0, resources=Resources(10))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert solution.route == "streamed"
    assert peak < (10 + 8) * 2**20
    assert_matches(solution, X, y, 1.0)


def test_the_gap_of_an_unfinished_solve_is_primal_minus_dual(monkeypatch):
    monkeypatch.setattr(_ridge_exact, "_STREAMED_WORK", 600**2)
    X, y, weights = problem(600)
    weights += 0.5
    gram = Gram(Kernel("rbf", 0.2), X)
    solution = solve_ridge(gram, y, 0.1, weights=weights, resources=Resources(1))
    coef, K = solution.coef, rbf_kernel(X, gamma=0.2)
    primal = weights @ (y - K @ coef) ** 2 + 0.1 * coef @ K @ coef
    dual = 0.1 * (2 * coef @ y - 0.1 * coef @ (coef / weights) - coef @ K @ coef)
    assert not solution.converged
    assert_allclose(solution.duality_gap, (primal - dual) / weights.sum())


@pytest.mark.parametrize(
    ("n", "alpha", "options"),
    [
        (196_000, 1e-6, {}),
        (1_000_000, 1e4, {}),
        (50_000, 0.0, {}),
        (2000, 1.0, {"resources": Resources(0.01)}),
        (50_000, 1.0, {"n_components": 40_000}),
    ],
)
def test_too_large_a_fit_is_refused(n, alpha, options):
    X, y, _ = problem(n)
    with pytest.raises(MemoryBudgetError, match=r"memory_budget.*n_components"):
        solve_ridge(Gram(Kernel("rbf", 0.2), X), y, alpha, **options)


@pytest.mark.parametrize(("n", "alpha"), [(500, 1.0), (500, 1e-9), (40_000, 0.1)])
def test_nystrom_matches_ridge_on_its_centres(n, alpha):
    X, y, weights = problem(n)
    gram = Gram(Kernel("rbf", 0.2), X)
    solution = solve_ridge(gram, y, alpha, weights=weights, n_components=60)
    centres = X[solution.coef != 0]
    features = Nystroem(gamma=0.2, n_components=60).fit(centres).transform(X)
    peer = Ridge(alpha, fit_intercept=False, solver="svd").fit(features, y, weights)
    assert_allclose(solution.fitted, peer.predict(features), atol=1e-7)
    assert solution.converged
    assert 0 <= solution.duality_gap[0] < 1e-9
    kept = weights > 0
    alone = solve_ridge(gram.subset(kept), y[kept], alpha, weights=weights[kept], n_components=60)
    assert_array_equal(solution.coef[kept], alone.coef)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_nystrom_on_all_rows_is_exact(kernel):
    X, y, _ = problem(80)
    X[40:50] = X[:10]
    Y, alphas = np.c_[y, y**2], [0.1, 2.0]
    K = Gram(Kernel(kernel, 0.2), X).block(slice(None), slice(None))
    for gram in Gram(Kernel(kernel, 0.2), X), Gram(Kernel("precomputed"), K):
        path = solve_ridge_path(gram, Y, alphas, n_components=500)
        for alpha, solution in zip(alphas, path, strict=True):
            assert_matches(solution, X, Y, alpha, kernel=kernel)


@pytest.mark.parametrize("n_components", [None, 3])
@pytest.mark.parametrize("alpha", [0.0, 1.0])
def test_a_zero_kernel(alpha, n_components):
    gram = Gram(Kernel("linear"), np.zeros((9, 2)))
    assert_array_equal(solve_ridge(gram, np.ones(9), alpha, n_components=n_components).fitted, 0)


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": -1.0},
        {"alpha": np.ones(2)},
        {"y": np.full(5, np.nan)},
        {"weights": np.zeros(5)},
        {"weights": -np.ones(5)},
        {"n_components": 0},
    ],
)
def test_bad_arguments_are_named(options):
    X, y, _ = problem(5)
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must"):
        solve_ridge(Gram(Kernel("rbf", 1.0), X), **{"y": y, "alpha": 1.0, **options})
