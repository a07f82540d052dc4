"""The SVR and hinge solvers against a convex solver, and against weak duality."""

import cvxpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from threadpoolctl import threadpool_limits

from sklearn_stability.kernels import Gram, Kernel
from sklearn_stability.solvers import MemoryBudgetError, Resources, solve_hinge, solve_svr

RBF = Kernel("rbf", 0.2, offset=1.0)


def problem(n, features=4, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, features))
    return X, np.sin(X[:, 0]) + 0.3 * random.normal(size=n), random.integers(0, 4, n) / 2


def objective(K, coef, y, C, epsilon, weights):
    """The objective in the scaling of the gap; an epsilon of None is the hinge."""
    h = K @ coef
    cost = np.maximum(1 - y * h if epsilon is None else np.abs(y - h) - epsilon, 0)
    return (weights @ cost + coef @ h / (2 * C)) / weights.sum()


def minimum(K, span, y, C, epsilon, weights):
    values, vectors = np.linalg.eigh(K[np.ix_(span, span)])
    kept = values > 1e-12 * values[-1]
    w = cvxpy.Variable(kept.sum())
    h = K[:, span] @ (vectors[:, kept] / np.sqrt(values[kept])) @ w
    cost = cvxpy.pos(1 - cvxpy.multiply(y, h) if epsilon is None else cvxpy.abs(y - h) - epsilon)
    total = (weights @ cost + cvxpy.sum_squares(w) / (2 * C)) / weights.sum()
    return cvxpy.Problem(cvxpy.Minimize(total)).solve(solver="CLARABEL")


def solve(gram, y, C, epsilon, **options):
    if epsilon is None:
        return solve_hinge(gram, y, C, **options)
    return solve_svr(gram, y, C, epsilon, **options)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    name=st.sampled_from(["rbf", "linear", "poly", "laplacian"]),
    C=st.sampled_from([0.01, 1.0, 100.0]),
    epsilon=st.sampled_from([None, 0.0, 0.1]),
    n_components=st.sampled_from([None, 4]),
    max_iter=st.sampled_from([None, None, 1]),
    seed=st.integers(0, 5),
)
def test_the_gap_covers_the_distance_to_the_minimum(name, C, epsilon, n_components, max_iter, seed):
    X, y, weights = problem(60, seed=seed)
    y = np.sign(y) if epsilon is None else y
    K = pairwise_kernels(X, metric=name, filter_params=True, gamma=0.2) + 1
    gram = Gram(Kernel(name, 0.2, coef0=1.0, offset=1.0), X)
    options = {"weights": weights, "n_components": n_components}
    solution = solve(gram, y, C, epsilon, max_iter=max_iter, **options)
    span = np.flatnonzero(solve(gram, y, C, epsilon, **options).coef if n_components else X[:, 0])
    value = objective(K, solution.coef, y, C, epsilon, weights)
    assert value - minimum(K, span, y, C, epsilon, weights) <= solution.duality_gap[0] + 1e-7
    assert_allclose(solution.fitted, K @ solution.coef, atol=1e-9)
    assert_array_equal(solution.coef[weights == 0], 0)
    assert solution.converged == (solution.duality_gap[0] <= 1e-4 * value)
    assert solution.converged or max_iter
    assert not solution.singular


@pytest.mark.parametrize(
    ("kernel", "C", "epsilon", "options"),
    [
        (RBF, 1.0, 0.1, {}),
        (RBF, 1.0, 0.1, {"tol": 1e-10}),
        (RBF, 1.0, 0.1, {"shrinking": False}),
        (RBF, 1.0, 0.1, {"resources": Resources(0.7)}),
        (RBF, 300.0, 0.0, {}),
        (RBF, 10.0, None, {}),
        (Kernel("rbf", 30.0), 10.0, 0.1, {}),
        (Kernel("rbf", 1e-3, offset=1.0), 3e4, 0.1, {}),
        (Kernel("linear"), 10.0, 0.1, {}),
    ],
)
def test_working_sets_close_the_gap(kernel, C, epsilon, options):
    X, y, _ = problem(1200)
    y = np.sign(y) if epsilon is None else y
    solution = solve(Gram(kernel, X), y, C, epsilon, **options)
    K = pairwise_kernels(X, metric=kernel.name, filter_params=True, gamma=kernel.gamma)
    K += kernel.offset
    coef = solution.coef
    primal = objective(K, coef, y, C, epsilon, np.ones(1200))
    dual = (coef @ y - (epsilon or 0) * np.abs(coef).sum() - coef @ K @ coef / 2) / (C * 1200)
    assert np.abs(coef).max() <= C
    assert epsilon is not None or (coef * y >= 0).all()
    assert solution.converged
    assert_allclose(solution.duality_gap, primal - dual, atol=1e-11 * max(C / 100, 1))
    assert primal - dual <= options.get("tol", 1e-4) * primal + 1e-13


@pytest.mark.parametrize("n_components", [None, 30])
def test_the_result_does_not_depend_on_threads_or_units(n_components):
    X, y, _ = problem(1500)
    results = []
    for threads, unit in [(1, 1.0), (2, 1.0), (1, 2.0**-200), (1, 1e30)]:
        with threadpool_limits(threads):
            solution = solve_svr(Gram(RBF, X), unit * y, unit, unit / 10, n_components=n_components)
        results.append(solution.fitted / unit)
    assert_array_equal(results[0], results[1])
    assert_array_equal(results[0], results[2])
    assert_allclose(results[0], results[3], atol=0.02)


def test_streamed_nystrom_matches_stored():
    X, y, _ = problem(30_000)
    stored, streamed = (
        solve_svr(Gram(RBF, X), y, 0.1, 0.1, n_components=40, resources=Resources(budget))
        for budget in (None, 12)
    )
    assert stored.converged
    assert_allclose(streamed.fitted, stored.fitted, atol=1e-6)


def test_warm_starts():
    X, y, _ = problem(900)
    gram = Gram(RBF, X)
    cold = solve_svr(gram, y, 1.0, 0.1)
    before = cold.coef.copy()
    assert solve_svr(gram, y, 1.0, 0.1, warm_start=cold.coef).n_iter == 0
    smaller = solve_svr(gram, y, 0.5, 0.1, warm_start=cold.coef)
    assert smaller.converged
    assert np.abs(smaller.coef).max() <= 0.5
    assert solve_svr(gram, y, 1.0, 0.1, warm_start=cold.coef, n_components=20).converged
    assert_array_equal(cold.coef, before)


@pytest.mark.parametrize("n_components", [None, 50])
def test_an_indefinite_kernel_ends_and_is_flagged(n_components):
    X, y, _ = problem(200)
    solution = solve_svr(Gram(Kernel("sigmoid", 1.0), X), y, 1.0, 0.1, n_components=n_components)
    assert solution.singular
    assert np.isfinite(solution.fitted).all()


def test_a_badly_scaled_kernel_ends_with_its_gap():
    X, y, _ = problem(100)
    solution = solve_svr(Gram(Kernel("poly", 1.0), 1e3 + 100 * X), y, 1.0, 0.1)
    assert not solution.converged
    assert 0 < solution.duality_gap[0] <= np.abs(y).mean()


@pytest.mark.parametrize("n_components", [None, 3])
@pytest.mark.parametrize("tol", [0.0, 1e-4])
def test_degenerate_problems(n_components, tol):
    X, y, _ = problem(9)
    options = {"n_components": n_components, "tol": tol}
    assert solve_svr(Gram(RBF, X), 0 * y, 1.0, 0.0, **options).converged
    assert_array_equal(solve_svr(Gram(RBF, X), y, 1.0, 9.0, **options).coef, 0)
    assert_array_equal(solve_svr(Gram(Kernel("linear"), 0 * X), y, 1.0, 0.1, **options).fitted, 0)
    median = solve_svr(Gram(Kernel("rbf", 1.0), 0 * X), y, 100.0, 0.0, **options)
    assert_allclose(median.fitted, np.median(y), atol=1e-2)


def test_precomputed_matches_named():
    X, y, weights = problem(100)
    named, given = (
        solve_svr(gram, y, 1.0, 0.1, weights=weights, tol=1e-13)
        for gram in (
            Gram(RBF, X),
            Gram(Kernel("precomputed", offset=1.0), rbf_kernel(X, gamma=0.2)),
        )
    )
    assert_allclose(named.fitted, given.fitted, atol=1e-8)


def test_refusals():
    X, y, _ = problem(196_000)
    with pytest.raises(MemoryBudgetError, match="n_components"):
        solve_svr(Gram(RBF, X), y, 1.0, 0.1)
    with pytest.raises(ValueError, match="signs must"):
        solve_hinge(Gram(RBF, X), y, 1.0)
    with pytest.raises(ValueError, match="C must"):
        solve_svr(Gram(RBF, X), y, 0.0, 0.1)
