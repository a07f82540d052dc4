import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_stability.bounds import (
    beta_mixing_bound,
    leave_block_out_bound,
    leave_block_out_gap,
    phi_mixing_bound,
    stability_bound,
)
from sklearn_stability.mixing import (
    IID,
    AlgebraicMixing,
    ExponentialMixing,
    MDependent,
    TabulatedMixing,
)

WORKED = [
    (IID(), 0.036816, 0.036816),
    (MDependent(5), 0.165300, 0.432110),
    (ExponentialMixing(1, 0.5, kind="phi"), 0.144377, 0.645111),
    (AlgebraicMixing(1, 2, kind="phi"), 0.130006, 0.868259),
]
tables = st.lists(st.floats(0, 1).map(lambda u: u**6), min_size=1, max_size=8).map(
    lambda values: TabulatedMixing(sorted(values, reverse=True), kind="phi")
)


@pytest.mark.parametrize(("rate", "phi", "beta"), WORKED)
def test_worked_slacks(rate, phi, beta):
    arguments = (0.0, 1e-4, 1.0, 10_000, 0.05, rate)
    assert phi_mixing_bound(*arguments).value == pytest.approx(phi, abs=5e-7)
    assert beta_mixing_bound(*arguments).value == pytest.approx(beta, abs=5e-7)
    assert float(stability_bound(*arguments)) == pytest.approx(min(phi, beta), abs=5e-7)


def phi_by_brute_force(beta_hat, M, m, delta, rate):
    lipschitz, phi = 2 * beta_hat + M / m, rate.phi(np.arange(m + 2))
    bias = min((2 * b + 1) * beta_hat + 3 * M * rate.beta(b + 1) for b in range(m))
    spreads = []
    for a in range(1, m + 1):
        n = math.ceil(m / a)
        coupling = 1 + sum(min(1, 2 * phi[(j - 1) * a + 1]) for j in range(1, n))
        spreads.append(lipschitz * a * coupling * math.sqrt(n * math.log(1 / delta) / 2))
    return bias + min(spreads)


def beta_by_brute_force(beta_hat, M, m, delta, rate):
    lipschitz, beta, best = 2 * beta_hat + M / m, rate.beta(np.arange(m + 2)), math.inf
    for a, b in itertools.product(range(1, m + 1), range(m)):
        for n in range(1, (m + b) // (a + b) + 1):
            left = delta - (n - 1) * beta[b + 1]
            if left > 0:
                deviation = lipschitz * a * math.sqrt(n * math.log(1 / left) / 2)
                best = min(best, a * beta_hat + (m - n * a) * (beta_hat + M / m) + deviation)
    return best


@given(tables, st.integers(1, 45), st.floats(1e-4, 0.1), st.floats(0.001, 0.5))
def test_searches_match_brute_force(rate, m, beta_hat, delta):
    arguments = (beta_hat, 1.0, m, delta, rate)
    assert phi_mixing_bound(0, *arguments).value == pytest.approx(phi_by_brute_force(*arguments))
    # The β search fills the sample with blocks. Leaving more rows out pays only above M.
    found, exact = beta_mixing_bound(0, *arguments).value, beta_by_brute_force(*arguments)
    assert found >= exact * (1 - 1e-12)
    assert found <= exact * (1 + 1e-12) or exact > 1


@pytest.mark.parametrize("rate", [AlgebraicMixing(1, 1.1, kind="phi"), MDependent(5003)])
def test_thinned_lags_only_ever_raise_the_coupling_sum(rate):
    chosen = phi_mixing_bound(0, 1e-7, 1, 10**6, 0.05, rate).parameters
    lags = np.arange(chosen["n_blocks"] - 1) * chosen["block_length"] + 1
    exact = 1 + np.minimum(1, 2 * rate.phi(lags)).sum()
    assert exact <= chosen["coupling_sum"] <= 1.001 * exact


@pytest.mark.parametrize("m", [1000, 12_345, 10**6])
def test_beta_blocks_fit_in_the_sample(m):
    chosen = beta_mixing_bound(0, 1 / m, 1, m, 0.05, ExponentialMixing(1, 0.3)).parameters
    n, a, b = chosen["n_blocks"], chosen["block_length"], chosen["gap"]
    assert n * a + (n - 1) * b <= m
    assert chosen["delta_after_blocking"] == pytest.approx(
        0.05 - (n - 1) * math.exp(-0.3 * (b + 1))
    )


def test_independent_rows_give_the_classical_bounds():
    deviation = (2 * 500 * 0.002 + 3) * math.sqrt(math.log(10) / 1000)
    arguments = (0.2, 0.002, 3, 500, 0.1, IID())
    assert stability_bound(*arguments).value == pytest.approx(0.2 + 0.002 + deviation)
    assert leave_block_out_bound(*arguments, gap=0).value == pytest.approx(0.2 + 0.001 + deviation)


def test_leave_block_out_halves_only_the_stability_term():
    arguments = (1e-4, 1.0, 10_000, 0.05, MDependent(5))
    assert leave_block_out_gap(*arguments[:3], MDependent(5)) == 5
    assert leave_block_out_bound(0, *arguments, gap=5).value == pytest.approx(
        0.1653 - 11e-4 / 2, 1e-5
    )
    assert leave_block_out_bound(0, *arguments, gap=4).terms["dependence"] == 3


def test_selection_solver_and_horizon_are_charged():
    def bound(delta, rate, **options):
        return stability_bound(0.1, 1e-4, 2.0, 10_000, delta, rate, **options).value

    phi, beta = MDependent(5), TabulatedMixing([0.01, 0.001, 0])
    assert bound(0.05, phi, n_candidates=10) == pytest.approx(bound(0.005, phi))
    assert bound(0.05, phi, solver_term=0.3) == pytest.approx(bound(0.05, phi) + 0.3)
    assert bound(0.05, phi, horizon=20) == pytest.approx(bound(0.05, phi) + 2 * 5 / 20)
    assert bound(0.05, beta, horizon=20) == pytest.approx(
        bound(0.025, beta) + 2 * 0.011 / 20 / 0.025
    )
    assert bound(0.05, IID(), horizon=1) == bound(0.05, IID())


@pytest.mark.parametrize(
    "bad",
    [
        {"delta": 0},
        {"delta": 1},
        {"delta": math.nan},
        {"mixing": None},
        {"beta_hat": -1},
        {"loss_bound": math.inf},
        {"n_rows": 0},
        {"horizon": 0},
        {"n_candidates": 0.5},
        {"solver_term": math.nan},
        {"empirical_risk": -0.1},
    ],
    ids=str,
)
def test_bad_arguments_are_named(bad):
    good = {"empirical_risk": 0, "beta_hat": 0.1, "loss_bound": 1, "n_rows": 9, "delta": 0.1}
    with pytest.raises(ValueError, match=next(iter(bad))):
        stability_bound(**good | {"mixing": IID()} | bad)
