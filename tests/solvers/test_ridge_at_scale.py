"""What makes large exact ridge fits quick, against scikit-learn and dense algebra."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from sklearn_stability import CertifiedKernelRidge
from sklearn_stability.kernels import Gram, Kernel
from sklearn_stability.mixing import IID
from sklearn_stability.solvers import (
    MemoryBudgetError,
    Resources,
    _repeats,
    _resources,
    _ridge_exact,
    solve_ridge,
    solve_ridge_path,
)
from sklearn_stability.solvers._conjugate import Preconditioner, conjugate_gradients
from sklearn_stability.solvers._repeats import Repeats
from sklearn_stability.solvers._triangle import Triangle

RBF = Kernel("rbf", 0.2)


def problem(n, levels=None):
    random = np.random.default_rng(0)
    X = random.normal(size=(n, 3)) if levels is None else random.integers(levels, size=(n, 3)) / 2
    return X, np.sin(X[:, 0]) + 0.1 * random.normal(size=n), random.integers(1, 5, n) / 2


@pytest.mark.parametrize("kernel", ["rbf", "linear", "laplacian"])
def test_merged_rows_give_each_row_its_own_coefficient(kernel):
    X, y, weights = problem(1200, levels=6)
    weights[::20] = 0
    gram, Y, alphas = Gram(Kernel(kernel, 0.2), X), np.c_[y, y**2], [np.array([0.01, 3.0]), 50.0]
    assert Repeats.of(gram).distinct.n_rows == len(np.unique(X, axis=0))
    path = solve_ridge_path(gram, Y, alphas, weights=weights)
    for alpha, solution in zip(alphas, path, strict=True):
        peer = KernelRidge(alpha=alpha, kernel=kernel, gamma=0.2).fit(X, Y, weights)
        assert_allclose(solution.coef, peer.dual_coef_, atol=1e-6)
        assert_allclose(solution.fitted, peer.predict(X), atol=1e-7)
        assert solution.converged


def test_rows_that_differ_by_less_than_rounding_are_not_merged():
    X = np.tile([[1e20, 0.0], [1e20, 1.0], [0.0, 1.0], [0.0, 2.0]], (300, 1))
    repeats = Repeats.of(Gram(RBF, X))
    assert_array_equal(repeats.distinct.X[repeats.groups], X)


def test_the_gap_of_an_unfinished_merged_fit_is_that_of_all_the_rows(monkeypatch):
    monkeypatch.setattr(_ridge_exact, "_STREAMED_WORK", 600**2)
    X, y, weights = problem(1200, levels=9)
    solution = solve_ridge(Gram(RBF, X), y, 0.1, weights=weights, resources=Resources(1))
    coef, K = solution.coef, rbf_kernel(X, gamma=0.2)
    primal = weights @ (y - K @ coef) ** 2 + 0.1 * coef @ K @ coef
    dual = 0.1 * (2 * coef @ y - 0.1 * coef @ (coef / weights) - coef @ K @ coef)
    assert not solution.converged
    assert_allclose(solution.duality_gap, (primal - dual) / weights.sum(), rtol=1e-5)


@pytest.mark.parametrize("lam", [1e-3, 1e-11])
def test_merged_outputs_stay_within_the_allowance_for_rounding(lam):
    X, y, _ = problem(1200, levels=4)
    fit = CertifiedKernelRidge(lam=lam, kernel="rbf", gamma=0.2).fit(X, y).evidence_.fit
    wide = X.astype(np.longdouble)
    K = np.exp(-0.2 * np.square(wide[:100, None] - wide).sum(axis=2))
    assert np.abs(K @ fit.coef - fit.outputs[:100]).max() <= fit.output_error(0)


def test_merging_leaves_the_certificate_as_it_is(monkeypatch):
    X, y, _ = problem(2000, levels=5)
    model = CertifiedKernelRidge(lam=1e-3, kernel="rbf", gamma=0.2, y_range=(-1, 2))
    merged = model.fit(X, y).certificate(0.05, IID()).methods
    monkeypatch.setattr(_repeats, "_FEWEST_ROWS", np.inf)
    assert merged == pytest.approx(model.fit(X, y).certificate(0.05, IID()).methods, rel=1e-5)


def test_repeats_without_a_penalty_are_still_found_singular():
    X, y, _ = problem(1000, levels=2)
    assert solve_ridge(Gram(RBF, X), y, 0.0).singular


def test_very_many_repeats_are_fitted_exactly():
    X, y, _ = problem(300_000, levels=6)
    solution = solve_ridge(Gram(RBF, X), y, 30.0)
    rows = slice(None, None, 15_000)
    fitted = rbf_kernel(X[rows], X, gamma=0.2) @ solution.coef
    assert_allclose(fitted + 30 * solution.coef[rows], y[rows], atol=1e-8)


def test_a_fit_far_beyond_the_budget_runs_only_if_it_needs_few_passes(monkeypatch):
    monkeypatch.setattr(_resources, "_MAX_RECOMPUTED", 0)
    monkeypatch.setattr(_ridge_exact, "_STREAMED_WORK", 10 * 2000**2)
    X, y, _ = problem(2000)
    solution = solve_ridge(Gram(RBF, X), y, 20.0, resources=Resources(10))
    assert solution.route == "streamed"
    assert solution.n_iter <= 7
    peer = KernelRidge(alpha=20.0, kernel="rbf", gamma=0.2).fit(X, y)
    assert_allclose(solution.coef, peer.dual_coef_, atol=1e-7)
    with pytest.raises(MemoryBudgetError, match="timely"):
        solve_ridge(Gram(Kernel("rbf", 20.0), X), y, 1e-4, resources=Resources(10))


@pytest.mark.parametrize("switch", ["0", "1"])
@pytest.mark.parametrize("n_vectors", [1, 2, 3])
@pytest.mark.parametrize(("n", "floats"), [(3, 1e6), (771, 1e6), (1301, 2e5)])
def test_products_with_a_triangle(n, floats, n_vectors, switch, monkeypatch):
    monkeypatch.setenv("SKLEARN_STABILITY_COMPILED", switch)
    X, _, scale = problem(n)
    vectors = np.random.default_rng(1).normal(size=(n, n_vectors))
    expected = (scale[:, None] * rbf_kernel(X, gamma=0.2) * scale) @ vectors
    assert_allclose(Triangle(Gram(RBF, X), scale, floats).dot(vectors), expected, atol=1e-11)


@pytest.mark.parametrize("size", [1e-40, 1e-8, 1.0, 1e8, 1e40])
@pytest.mark.parametrize("alphas", [[0.02], [0.02, 5.0], [1e-5]])
def test_a_rough_preconditioner_costs_no_accuracy(alphas, size):
    X, y, weights = problem(600)
    gram, scale, alphas = Gram(RBF, X), np.sqrt(size * weights), size * np.array(alphas)
    z, steps, _ = conjugate_gradients(
        Triangle(gram, scale, 1e6),
        Preconditioner(gram, scale, 300, alphas, rough=True),
        np.tile(y[:, None], len(alphas)),
        alphas,
        50,
        give_up_early=False,
        verbose=False,
    )
    residual = (scale[:, None] * rbf_kernel(X, gamma=0.2) * scale) @ z + alphas * z - y[:, None]
    assert np.linalg.norm(residual, axis=0).max() < 1e-8 * np.linalg.norm(y)
    assert steps.max() <= 8


@pytest.mark.parametrize(("scale", "weight"), [(1e-170, 1.0), (1e-20, 1e-290)])
def test_tiny_targets_and_weights_do_not_pass_for_a_solved_problem(scale, weight):
    X = np.random.default_rng(0).normal(size=(3000, 2))
    y, gram = np.sin(X[:, 0]), Gram(Kernel("rbf", 0.5), X)
    tiny = solve_ridge(gram, y * scale, weight, weights=np.full(3000, weight))
    np.testing.assert_allclose(tiny.fitted / scale, solve_ridge(gram, y, 1.0).fitted, atol=1e-7)
    assert np.all(tiny.duality_gap > 0)
