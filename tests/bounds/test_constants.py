import itertools

import cvxpy as cp
import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from sklearn_stability.bounds import margin_stability_constants, solver_term, stability_constants
from sklearn_stability.losses import AbsoluteError, EpsilonInsensitive, SquaredError


@pytest.mark.parametrize(
    ("model", "loss", "lam", "expected"),
    [
        ("svr", AbsoluteError(), 0.1, (0.001, 1)),
        ("svr", AbsoluteError(), 10, (1e-5, 0.55)),
        ("ridge", SquaredError(), 0.01, (0.12, 1)),
    ],
)
def test_worked_values(model, loss, lam, expected):
    found = stability_constants(model, loss, kappa=1, lam=lam, n_rows=10_000, width=1)
    assert (found.beta_hat, found.loss_bound) == pytest.approx(expected)


# Three inputs, as features whose inner products are an RBF kernel's.
FEATURES = np.linalg.cholesky(rbf_kernel([[0.0], [0.5], [3.0]]))
POINTS = list(itertools.product(range(3), (-0.5, 0.5)))
M_ROWS = 12


def minimisers(model, lam):
    """Return a function from the count of each point to the exact h at the three inputs."""
    inputs, targets = FEATURES[[x for x, _ in POINTS]], np.array([y for _, y in POINTS])
    counts, h = cp.Parameter(len(POINTS), nonneg=True), cp.Variable(3)
    costs = {
        "svr": cp.abs(inputs @ h - targets),
        "ridge": cp.square(inputs @ h - targets),
        "svc": cp.pos(1 - cp.multiply(2 * targets, inputs @ h)),
    }
    problem = cp.Problem(cp.Minimize(counts @ costs[model] / M_ROWS + lam * cp.sum_squares(h)))

    def solve(values):
        counts.value = values
        problem.solve(solver=cp.CLARABEL)
        return FEATURES @ h.value

    return solve


def replacements(model, lam):
    """Yield h before and after every replacement of a row, in extreme and random samples."""
    solve, random = minimisers(model, lam), np.random.default_rng(0)
    one = np.eye(len(POINTS))
    for others in (11 * one[0], 11 * one[5], *random.multinomial(11, np.full(6, 1 / 6), size=2)):
        yield from itertools.combinations([solve(others + row) for row in one], 2)


@pytest.mark.parametrize("model", ["svr", "ridge"])
@pytest.mark.parametrize("lam", [0.02, 0.5, 5.0])
def test_no_replaced_row_moves_the_loss_by_more_than_beta_hat(model, lam):
    pairs = list(replacements(model, lam))
    for loss in (AbsoluteError(), SquaredError(), EpsilonInsensitive(0.1)):
        constants = stability_constants(model, loss, kappa=1, lam=lam, n_rows=M_ROWS, width=1)
        losses = loss(np.clip(pairs, -0.5, 0.5)[..., None] - np.array([-0.5, 0.5]))
        change = np.abs(losses[:, 0] - losses[:, 1]).max()
        assert change <= constants.beta_hat + 1e-6
        assert losses.max() <= constants.loss_bound + 1e-6
        if lam == 5:
            assert change > constants.beta_hat / 2
            assert losses.max() > 0.9 * constants.loss_bound


def test_no_replaced_row_moves_the_ramp_loss_by_more_than_beta_hat():
    constants = margin_stability_constants(kappa=1, lam=1, n_rows=M_ROWS, margin=0.6)
    margins = np.array(list(replacements("svc", 1)))[..., None] * np.array([-1, 1])
    ramps = np.clip(1 - margins / 0.6, 0, 1)
    change = np.abs(ramps[:, 0] - ramps[:, 1]).max()
    assert constants.beta_hat / 2 < change <= constants.beta_hat + 1e-6


def test_solver_term():
    assert solver_term(4e-6, kappa=2, lam=0.01, slope=3) == pytest.approx(2 * 3 * 2 * 0.02)
    assert solver_term(0, kappa=np.inf, lam=1, slope=1) == 0
