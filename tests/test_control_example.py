"""The mathematics of examples/control_system.py."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.stats import ks_2samp

from examples import control_system
from examples.control_system import CHARACTERISTICS, PLANT, Loop

SEEDS = st.integers(0, 10**6)


def random_loop(seed):
    """Return a stable plant whose p just passes the test, and the Q that it passes with."""
    random = np.random.default_rng(seed)
    A, root = random.normal(size=(2, 3, 3))
    A -= (np.linalg.eigvals(A).real.max() + 0.3) * np.eye(3)
    loop, Q = Loop(A, *random.normal(size=(2, 3)), p=0.0), root @ root.T + np.eye(3)
    return replace(loop, p=1.01 * loop.sufficient_p(Q)), Q


def jacobian(loop, gain):
    return np.block([[loop.A, -loop.b[:, None]], [gain * loop.c, -gain * loop.p]])


def energy_rate(loop, Q, states, f):
    """Differentiate V = yᵀPy + ∫f along the motion, by the chain rule."""
    velocity = loop.velocity(states, f)
    y, speed = velocity[:, :-1], velocity[:, -1]
    acceleration = y @ loop.A.T - np.outer(speed, loop.b)
    quadratic = 2 * np.sum(y @ loop.lyapunov_matrix(Q) * acceleration, axis=1)
    return quadratic + speed * loop.signal(velocity)


@given(SEEDS)
def test_the_printed_equality_is_the_singular_case(seed):
    loop, _ = random_loop(seed)
    assert np.linalg.matrix_rank(jacobian(loop, 1)) == 4
    singular = replace(loop, p=loop.singular_p())
    resting = np.append(np.linalg.solve(loop.A, loop.b), 1.0)
    np.testing.assert_allclose(singular.velocity(resting, np.tanh), 0, atol=1e-9)


@given(SEEDS, st.sampled_from(sorted(CHARACTERISTICS)))
def test_the_condition_makes_the_energy_fall(seed, name):
    loop, Q = random_loop(seed)
    P = loop.lyapunov_matrix(Q)
    np.testing.assert_allclose(loop.A.T @ P + P @ loop.A, -Q, atol=1e-8)
    states = np.random.default_rng(seed).normal(size=(200, 4)) / [1, 1, 1, loop.p]
    assert energy_rate(loop, Q, states, CHARACTERISTICS[name]).max() < 0


@given(SEEDS)
def test_the_threshold_is_sharp_for_this_energy(seed):
    loop, Q = random_loop(seed)
    g = loop.lyapunov_matrix(Q) @ loop.b - loop.c / 2
    for factor in (0.99, 1.01):
        near = replace(loop, p=factor * loop.sufficient_p(Q))
        worst = np.linalg.solve(jacobian(near, 1), np.append(-np.linalg.solve(Q, g), 1))
        assert (energy_rate(near, Q, worst[None], lambda z: z)[0] < 0) == (factor > 1)


@given(SEEDS)
def test_every_linear_characteristic_is_then_stable(seed):
    loop, _ = random_loop(seed)
    for gain in np.geomspace(1e-3, 1e3, 13):
        assert np.linalg.eigvals(jacobian(loop, gain)).real.max() < 0


def test_the_examples_plant_passes_and_comes_to_rest():
    assert PLANT.sufficient_p(np.eye(2)) < PLANT.p
    path = solve_ivp(lambda _, state: PLANT.velocity(state, np.tanh), (0, 100), [5, -5, 5])
    assert np.linalg.norm(path.y[:, -1]) < 1e-3


def test_an_unstable_plant_is_refused():
    with pytest.raises(ValueError, match="A must be stable"):
        replace(PLANT, A=np.eye(2)).sufficient_p(np.eye(2))


def test_the_path_follows_the_equations_until_a_shock(monkeypatch):
    monkeypatch.setattr(control_system, "NOISE", 0.0)
    states = control_system.simulate(PLANT, 20_000, np.random.default_rng(0))
    flow = solve_ivp(
        lambda _, flat: PLANT.velocity(flat.reshape(-1, 3), np.tanh).ravel(),
        (0, control_system.STEP),
        states[:-1].ravel(),
    )
    jumps = np.linalg.norm(flow.y[:, -1].reshape(-1, 3) - states[1:], axis=1) > 0.25
    assert jumps.mean() == pytest.approx(control_system.SHOCK_CHANCE, abs=0.007)
    # A row spans two states, so rows at lag k are k − 1 chances of a shock apart.
    unshocked = np.convolve(jumps, np.ones(9), "valid") == 0
    assert control_system.mixing_of_rows().phi(10) == pytest.approx(unshocked.mean(), abs=0.02)


def test_the_path_is_stationary_from_its_first_step():
    random = np.random.default_rng(0)
    first = [control_system.simulate(PLANT, 1, random)[0] for _ in range(200)]
    later = control_system.simulate(PLANT, 40_000, random)[100::50]
    assert ks_2samp(np.linalg.norm(first, axis=1), np.linalg.norm(later, axis=1)).pvalue > 0.01
