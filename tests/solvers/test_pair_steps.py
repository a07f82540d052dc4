"""The compiled steps on pairs, against a convex solver and against the NumPy path."""

import cvxpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel

from sklearn_stability._utils import use_compiled
from sklearn_stability.kernels import Gram, Kernel
from sklearn_stability.solvers import _pairs, _subproblem, _svm_exact, solve_svr
from sklearn_stability.solvers._box import Box
from sklearn_stability.solvers._subproblem import Subproblem, is_indefinite

pytestmark = pytest.mark.skipif(not use_compiled(), reason="needs the fast extra")
RBF = Kernel("rbf", 0.2, offset=1.0)


def problem(n, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 4))
    return X, np.sin(X[:, 0]) + 0.3 * random.normal(size=n)


def true_gap(K, coef, y, C, epsilon):
    """The primal's value minus the dual's, in the scaling of `duality_gap`."""
    h = K @ coef
    primal = C * np.maximum(np.abs(y - h) - epsilon, 0).sum() + coef @ h / 2
    return (primal - coef @ y + epsilon * np.abs(coef).sum() + coef @ h / 2) / (C * len(y))


@given(
    size=st.sampled_from([1, 2, 7, 33]),
    dtype=st.sampled_from([np.float32, np.float64]),
    epsilon=st.sampled_from([0.0, 0.2]),
    offset=st.sampled_from([0.0, 1.0]),
    seed=st.integers(0, 20),
)
def test_any_box_and_start_lead_to_the_minimum(size, dtype, epsilon, offset, seed):
    X, y = problem(size, seed)
    X[-1] = X[0]  # a pair without curvature
    random = np.random.default_rng(seed)
    low, high = -random.integers(0, 3, size) / 2, random.integers(0, 3, size) / 2
    K, coef = rbf_kernel(X, gamma=0.3) + offset, random.uniform(low, high)
    residual = (y - K @ coef).astype(dtype)
    _pairs.descend_by_pairs(K.astype(dtype), low, high, epsilon, coef, residual, 1e-9, 0.0, 5000)

    beta = cvxpy.Variable(size)
    cost = cvxpy.quad_form(beta, K, assume_PSD=True) / 2 - y @ beta + epsilon * cvxpy.norm1(beta)
    minimum = cvxpy.Problem(cvxpy.Minimize(cost), [beta >= low, beta <= high]).solve("CLARABEL")
    assert ((low <= coef) & (coef <= high)).all()
    assert_allclose(residual, y - K @ coef, atol=1e-4 if dtype == np.float32 else 1e-12)
    value = coef @ K @ coef / 2 - y @ coef + epsilon * np.abs(coef).sum()
    assert value == pytest.approx(minimum, abs=1e-6)


def test_the_last_row_of_the_largest_working_set_can_be_chosen():
    size = _svm_exact._LARGE_SET
    residual = np.zeros(size)
    residual[-1] = 0.5
    box = Box(-np.ones(size), np.ones(size), 0.0)
    subproblem = Subproblem(np.eye(size, dtype=np.float32), box, np.zeros(size), residual)
    assert_array_equal(subproblem.by_pairs(0.0, enough=0.0), residual)


@pytest.mark.parametrize("n_rows", [200, 1500])
@pytest.mark.parametrize("kernel", [RBF, Kernel("poly", 0.2, coef0=1.0), Kernel("linear")])
def test_both_paths_agree_within_their_gaps(n_rows, kernel, monkeypatch):
    X, y = problem(n_rows)
    K = pairwise_kernels(X, metric=kernel.name, filter_params=True, gamma=0.2) + kernel.offset
    with monkeypatch.context() as patch:
        patch.delattr(Subproblem, "by_admm")
        compiled = solve_svr(Gram(kernel, X), y, 0.2, 0.1)
    monkeypatch.setenv("SKLEARN_STABILITY_COMPILED", "0")
    monkeypatch.delattr(Subproblem, "by_pairs")
    plain = solve_svr(Gram(kernel, X), y, 0.2, 0.1)
    radius = 0.0
    for solution in compiled, plain:
        assert solution.converged
        assert_allclose(solution.duality_gap, true_gap(K, solution.coef, y, 0.2, 0.1), atol=1e-12)
        radius += np.sqrt(2 * 0.2 * n_rows * solution.duality_gap[0])  # by strong convexity
    difference = compiled.coef - plain.coef
    assert difference @ K @ difference <= radius**2


@pytest.mark.parametrize("n_rows", [200, 1500])
@pytest.mark.parametrize("fault", [0.0, 0.2, np.nan])
def test_steps_that_fail_cannot_spoil_the_fit_or_its_gap(n_rows, fault, monkeypatch):
    def fail(block, low, high, epsilon, coef, residual, *limits):
        coef[:], residual[:] = fault, 0

    monkeypatch.setattr(_subproblem, "descend_by_pairs", fail)
    X, y = problem(n_rows)
    solution = solve_svr(Gram(RBF, X), y, 0.2, 0.1)
    assert solution.converged
    gap = true_gap(rbf_kernel(X, gamma=0.2) + 1, solution.coef, y, 0.2, 0.1)
    assert_allclose(solution.duality_gap, gap, atol=1e-12)


def test_an_indefinite_kernel_reaches_a_stationary_point():
    X, y = problem(300)
    solution = solve_svr(Gram(Kernel("sigmoid", 0.25), X), y, 1.0, 0.1)
    assert solution.singular
    assert solution.converged
    assert_allclose(solution.duality_gap, true_gap(np.tanh(X @ X.T / 4), solution.coef, y, 1, 0.1))


@pytest.mark.parametrize(("lowest", "expected"), [(-1e-4, True), (-1e-12, False), (0.0, False)])
def test_only_a_clearly_negative_eigenvalue_makes_a_block_indefinite(lowest, expected):
    axes = np.linalg.qr(problem(4)[0])[0]
    assert is_indefinite(axes * [1, 0.5, 0, lowest] @ axes.T) == expected
    assert not is_indefinite(np.zeros((3, 3)))
