"""The papers' definitions and lemmas, each checked on the object that embodies it."""

from itertools import product

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from sklearn_stability import CertifiedKernelRidge, CertifiedRegressor, CertifiedSVR
from sklearn_stability.bounds import published
from sklearn_stability.diagnostics import check_series
from sklearn_stability.kernels import Gram, Kernel
from sklearn_stability.losses import AbsoluteError, EpsilonInsensitive, SquaredError
from sklearn_stability.mixing import IID, MarkovMixing


def test_a_shift_in_level_refutes_stationarity():
    noise = np.random.default_rng(0).uniform(size=2000)
    assert not check_series(noise, IID()).refuted
    assert check_series(noise + (np.arange(2000) > 1000), IID()).refuted


def test_kernel_reproduces_its_functions():
    # The kernel (x + 1)² has the features (x², √2·x, 1).
    X, coef = np.array([[-1.0], [0.5], [2.0]]), np.array([1.0, -2.0, 0.5])
    gram = Gram(Kernel("poly", gamma=1.0, degree=2, coef0=1.0), X)
    features = np.hstack([X**2, np.sqrt(2) * X, X**0])
    function, values = coef @ features, gram.dot(coef)
    np.testing.assert_allclose(values, features @ function)
    assert coef @ values == pytest.approx(function @ function)
    assert np.all(np.abs(values) <= np.linalg.norm(function) * np.sqrt(gram.diagonal()))


@pytest.mark.parametrize("loss", [AbsoluteError(), SquaredError(), EpsilonInsensitive(0.2)])
def test_losses_are_sigma_admissible(loss):
    first, second = np.random.default_rng(0).uniform(-1.5, 1.5, size=(2, 2000))
    assert np.all(loss((first + second) / 2) <= (loss(first) + loss(second)) / 2 + 1e-15)
    change = np.abs(loss(first) - loss(second))
    assert np.all(change <= loss.slope(1.5) * np.abs(first - second) + 1e-15)


def test_the_deployed_model_is_a_convex_combination(rows):
    X, y = rows
    model = CertifiedRegressor(DecisionTreeRegressor(random_state=0), y_range=(0, 1)).fit(X, y)
    parts = np.array([fold.predict(X) for fold in model.estimators_])
    assert model.weights_.min() > 0
    np.testing.assert_allclose(model.predict(X), np.average(parts, axis=0, weights=model.weights_))


def test_the_empirical_risk_is_the_mean_training_loss(rows):
    X, y = rows
    model = CertifiedKernelRidge(lam=0.01, kernel="rbf", y_range=(0, 1)).fit(X, y)
    assert model.empirical_risk_ == pytest.approx(np.mean((model.predict(X) - y) ** 2))


def test_rh_theorems_1_and_2_hold_for_svr():
    # The centre is 0, so that h is the prediction. Removing a row keeps C.
    model = CertifiedSVR(
        C=0.01, epsilon=0, gamma=1.0, intercept="none", y_range=(-1, 1), center=0, tol=1e-9
    )
    h = [model.fit(np.zeros((m, 1)), np.ones(m)).predict([[0.0]])[0] for m in (50, 49)]
    assert h[0] - h[1] == pytest.approx(published.rh_theorem_1(sigma=1, kappa=1, lam=1, n_rows=50))
    limits = published.rh_theorem_2(lambda y: y + 1, lambda y: 1, kappa=1, lam=1)
    assert h[0] ** 2 <= limits.squared_norm
    assert h[0] + 1 <= limits.loss_bound


@pytest.mark.parametrize("gap", [1, 2, 5])
def test_mr_lemmas_2_and_4_hold_in_the_mean(gap):
    # Every path of a chain, learnt by the mean of its rows under the absolute error.
    m, stay = 10, 0.7
    paths = np.array(list(product([0, 1], repeat=m + 1)))
    chances = np.where(np.diff(paths) == 0, stay, 1 - stay).prod(axis=1) / 2
    h = paths[:, :m].mean(axis=1)
    next_risk = chances @ np.abs(h - paths[:, m])
    training_loss = chances @ np.abs(h[:, None] - paths[:, :m]).mean(axis=1)
    fresh_risk = 0.5  # of any prediction in [0, 1]
    coefficient = MarkovMixing([[stay, 1 - stay], [1 - stay, stay]]).beta(gap)
    setting = {"beta_hat": 1 / m, "loss_bound": 1, "gap": gap, "coefficient": coefficient}
    assert 0 < fresh_risk - next_risk <= published.mr_lemma_2(**setting)
    assert abs(next_risk - training_loss) <= published.mr_lemma_4(**setting)
