import dataclasses
import json
import pickle

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_discrete_lyapunov
from scipy.stats import norm

from sklearn_stability.mixing import (
    IID,
    AlgebraicMixing,
    EstimatedMixing,
    ExponentialMixing,
    GaussianARMixing,
    MarkovMixing,
    MDependent,
    TabulatedMixing,
)

LAGS = np.arange(1, 400)
RATES = [
    IID(),
    MDependent(7),
    ExponentialMixing(3, 0.2, 0.8),
    ExponentialMixing(1, 0.5, kind="phi"),
    AlgebraicMixing(2, 1.5, kind="phi"),
    TabulatedMixing([1, 0.4, 0.4, 0.0]),
    MarkovMixing([[0.9, 0.1, 0], [0.2, 0.5, 0.3], [0.05, 0.05, 0.9]]),
    GaussianARMixing([0.5, 0.3]),
    MDependent(3).windowed([1, 24], horizon=2),
    AlgebraicMixing(1, 2).slowed(2.5),
    EstimatedMixing(GaussianARMixing(0.7), "ar").windowed(2),
]


@pytest.mark.parametrize("rate", RATES, ids=repr)
class TestEveryRate:
    def test_coefficients_are_ordered_and_never_rise(self, rate):
        beta, phi = rate.beta(LAGS), rate.phi(LAGS)
        assert np.all((beta >= 0) & (beta <= phi + 1e-15) & (phi <= 1))
        assert np.all(np.diff(beta) <= 0)
        assert np.all(np.diff(phi) <= 0)
        assert rate.is_phi_mixing or np.all(phi == 1)

    def test_scalars_and_arrays_agree(self, rate):
        lags = np.array([[9, 1], [2, 9]])
        assert isinstance(rate.beta(2), float)
        np.testing.assert_allclose(rate.beta(lags), np.vectorize(rate.beta)(lags), rtol=1e-12)

    @pytest.mark.parametrize("tolerance", [0.5, 0.01, 1e-3])
    def test_gap_is_the_smallest_that_works(self, rate, tolerance):
        assert rate.gap(tolerance) == np.argmax(rate.beta(LAGS) <= tolerance)

    @pytest.mark.parametrize(("lags", "horizon", "shift"), [(4, 1, 4), ([1, 24], 3, 26), (0, 1, 0)])
    def test_windows_delay_the_rate(self, rate, lags, horizon, shift):
        windowed = rate.windowed(lags, horizon)
        for name in ("phi", "beta"):
            expected = np.concatenate([np.ones(shift), getattr(rate, name)(LAGS)])[: len(LAGS)]
            np.testing.assert_allclose(getattr(windowed, name)(LAGS), expected, 1e-12, 1e-50)
        assert windowed.estimated == rate.estimated

    def test_is_a_frozen_value(self, rate):
        copy = pickle.loads(pickle.dumps(rate))
        assert copy == rate
        assert hash(copy) == hash(rate)
        assert json.loads(json.dumps(rate.to_dict()))["type"] == type(rate).__name__
        with pytest.raises(dataclasses.FrozenInstanceError):
            rate.anything = 1


def test_formulas():
    k = np.array([1.0, 2, 30])
    np.testing.assert_allclose(
        ExponentialMixing(3, 0.2, 0.8).beta(k), np.minimum(1, 3 * np.exp(-0.2 * k**0.8))
    )
    np.testing.assert_allclose(AlgebraicMixing(2, 1.5).beta(k), np.minimum(1, 2 * k**-1.5))


def test_underflow_and_the_end_of_a_table_are_not_independence():
    for rate in (ExponentialMixing(1, 5), GaussianARMixing(0.1), TabulatedMixing([0.3, 0.1])):
        assert rate.beta(10**9) > 0


def test_slowing_stretches_time():
    np.testing.assert_array_equal(MDependent(4).slowed(3).phi(LAGS), MDependent(14).phi(LAGS))


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_markov_matches_matrix_powers(seed, n_states):
    matrix = np.random.default_rng(seed).dirichlet(np.full(n_states, 0.7), size=n_states)
    law = np.linalg.matrix_power(matrix, 2**20)[0]
    rate = MarkovMixing(matrix)
    for lag in (1, 2, 7):
        distances = np.abs(np.linalg.matrix_power(matrix, lag) - law).sum(axis=1) / 2
        assert rate.phi(lag) == pytest.approx(distances.max(), abs=1e-8)
        assert rate.beta(lag) == pytest.approx(law @ distances, abs=1e-8)


def test_very_sticky_chain_at_long_lags():
    leave = 2.0**-20
    rate = MarkovMixing([[1 - leave, leave], [leave, 1 - leave]])
    for lag in (1, 10**6, 10**7):
        assert rate.phi(lag) == pytest.approx(float(mpmath.mpf(1 - 2 * leave) ** lag / 2), rel=1e-8)


def test_transient_states_do_not_count_and_periodic_chains_never_mix():
    assert MarkovMixing([[0.99, 0.01, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]]).phi(1) == 0
    with pytest.raises(ValueError, match="No gap"):
        MarkovMixing([[0, 1], [1, 0]]).gap(0.01)


@pytest.mark.parametrize("coefficients", [[0.9], [-0.6], [0.5, 0.3], [0.2, -0.4, 0.5, 0.1]])
def test_gaussian_matches_the_determinant_formula(coefficients):
    order = len(coefficients)
    companion = np.vstack([coefficients, np.eye(order)[:-1]])
    covariance = solve_discrete_lyapunov(companion, np.diag(np.eye(order)[0]))
    for lag in (1, 2, 5, 12):
        power = np.linalg.matrix_power(companion, lag + order - 1)
        explained = np.linalg.solve(covariance, power @ covariance @ power.T)
        information = -np.log(np.linalg.det(np.eye(order) - explained)) / 2
        expected = min(np.sqrt(information / 2), np.sqrt(1 - np.exp(-information)))
        assert GaussianARMixing(coefficients).beta(lag) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("lag", [1, 5, 30])
def test_gaussian_bounds_the_true_coefficient(lag):
    grid, step = np.linspace(-8, 8, 801, retstep=True)
    rho = 0.9**lag
    conditional = norm.pdf(grid, rho * grid[:, None], np.sqrt(1 - rho**2))
    true_beta = norm.pdf(grid) @ np.abs(conditional - norm.pdf(grid)).sum(axis=1) * step**2 / 2
    assert true_beta < GaussianARMixing([0.9]).beta(lag) < 1.6 * true_beta


@pytest.mark.parametrize(
    ("build", "argument"),
    [
        (lambda: MDependent(-1), "k must"),
        (lambda: MDependent(2.5), "k must"),
        (lambda: ExponentialMixing(1, 0), "rate"),
        (lambda: ExponentialMixing(np.nan, 1), "scale"),
        (lambda: AlgebraicMixing(1, 2, kind="alpha"), "kind"),
        (lambda: TabulatedMixing([0.2, 0.3]), "values must never rise"),
        (lambda: TabulatedMixing([1.2, 0.3]), "values"),
        (lambda: TabulatedMixing([]), "values"),
        (lambda: GaussianARMixing([1.0]), "coefficients.*unstable"),
        (lambda: GaussianARMixing([0.7, 0.4]), "coefficients.*unstable"),
        (lambda: GaussianARMixing([np.inf]), "coefficients"),
        (lambda: MarkovMixing([[0.5, 0.4], [0.5, 0.5]]), "transition_matrix must sum to 1"),
        (lambda: MarkovMixing([[1.5, -0.5], [0.5, 0.5]]), "transition_matrix"),
        (lambda: MarkovMixing(np.eye(2)), "transition_matrix.*stationary"),
        (lambda: IID().windowed(-1), "lags"),
        (lambda: IID().windowed([]), "lags"),
        (lambda: IID().windowed(2, horizon=0), "horizon"),
        (lambda: IID().gap(-0.1), "tolerance"),
        (lambda: IID().beta(1.5), "k must"),
    ],
)
def test_bad_arguments_are_named(build, argument):
    with pytest.raises(ValueError, match=argument):
        build()
