"""Each counterexample of docs/errata.md breaks the printed value, and not this library's."""

import math

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.linear_model import Ridge
from sklearn.svm import SVR

from sklearn_stability import CertificateError, CertifiedKernelRidge, CertifiedSVR
from sklearn_stability.bounds import published, stability_bound, stability_constants
from sklearn_stability.losses import AbsoluteError, SquaredError
from sklearn_stability.mixing import IID, AlgebraicMixing, MarkovMixing

CONSTANT_KERNEL_SVR = {"gamma": 1.0, "lam": 1, "epsilon": 0, "tol": 1e-9}


def printed(model, lam, n_rows, kappa=1):
    return published.mr_corollary_1_constants(model, kappa=kappa, lam=lam, n_rows=n_rows, width=1)


def uncentred(model, loss, lam, n_rows):
    return stability_constants(model, loss, kappa=1, lam=lam, n_rows=n_rows, width=1, reach=1)


def at_zero(model, y):
    """Fit on rows that all have x = 0, where the rbf kernel is the constant 1."""
    return model.fit(np.zeros((len(y), 1)), y).predict([[0.0]])[0]


def test_1_svr_constant_is_for_removal():
    ones, changed = np.ones(100), np.r_[0, np.ones(99)]
    grid = np.linspace(0, 1, 1001)
    h = [grid[np.argmin(np.abs(grid[:, None] - y).mean(axis=1) + grid**2)] for y in (ones, changed)]
    assert h[0] - h[1] == pytest.approx(0.01)
    assert printed("svr", 1, 100).beta_hat == 0.005
    assert uncentred("svr", AbsoluteError(), 1, 100).beta_hat == 0.01

    # With the centre at 0, the estimator solves the same problem.
    model = CertifiedSVR(intercept="none", center=0, y_range=(-1, 1), **CONSTANT_KERNEL_SVR)
    assert [at_zero(model, y) for y in (ones, changed)] == pytest.approx(h)
    assert model.beta_hat_ == 0.01


def test_2_ridge_predictions_leave_the_range():
    m, lam = 100_000, 0.01
    X, y = np.full((m, 1), 0.1), np.ones(m)
    samples = (X, y), (np.r_[[[1.0]], X[1:]], np.r_[0, y[1:]])
    h = np.array([Ridge(lam * m, fit_intercept=False).fit(*rows).coef_[0] for rows in samples])
    change = h[0] ** 2 - h[1] ** 2  # the loss at (1, 0)
    assert change == pytest.approx(0.0252, abs=1e-4)
    assert printed("ridge", lam, m).beta_hat == pytest.approx(0.002)

    # Ours bounds how far h moves. The squared loss has slope 2B only because we clip.
    movement = uncentred("ridge", AbsoluteError(), lam, m).beta_hat
    assert h[0] - h[1] <= movement
    assert change <= 2 * h.max() * movement
    assert np.ptp(np.clip(h, 0, 1) ** 2) <= uncentred("ridge", SquaredError(), lam, m).beta_hat


def test_2_does_not_break_the_estimator():
    m, probes = 2000, np.linspace(-1, 1, 41)[:, None]
    X, y = np.full((m, 1), 0.1), np.ones(m)
    model = CertifiedKernelRidge(lam=0.01, x_norm_max=1, y_range=(0, 1))
    samples = (X, y), (np.r_[[[1.0]], X[1:]], np.r_[0, y[1:]])
    before, after = (model.fit(*rows).predict(probes) for rows in samples)
    for target in (0, 1):
        assert 0 < np.abs((before - target) ** 2 - (after - target) ** 2).max() <= model.beta_hat_


def test_3_the_loss_exceeds_the_printed_limit():
    model = CertifiedKernelRidge(lam=100, kernel="rbf")
    loss = (1 - at_zero(model, np.ones(50))) ** 2
    assert loss == pytest.approx((100 / 101) ** 2)
    assert printed("ridge", 100, 50).loss_bound == 0.1
    assert loss <= uncentred("ridge", SquaredError(), 100, 50).loss_bound
    centred = at_zero(model.set_params(y_range=(0, 1)), np.ones(50))
    assert max(centred, 1 - centred) ** 2 <= model.loss_bound_


def test_4_the_next_rows_risk_does_not_concentrate():
    m, mixing = 10**6, MarkovMixing([[0.9, 0.1], [0.1, 0.9]])
    y = np.cumsum(np.random.default_rng(0).random(m) < 0.1) % 2
    training_loss = y.mean()  # of h = 0
    next_risk = 0.9  # after a last row of 1, as on half of all paths
    assert next_risk - training_loss == pytest.approx(0.4, abs=0.01)
    setting = {"beta_hat": 0, "loss_bound": 1, "n_rows": m}
    slack = published.mr_theorem_2(delta=0.05, mixing=mixing, **setting)
    assert slack == pytest.approx(0.0136, abs=1e-4)
    assert published.mr_theorem_3(delta=0.05, scale=6, power=2, **setting) < 0.02
    # The last row alone moves that risk from 0.1 to 0.9.
    assert published.mr_lemma_3(gap=100, coefficient=mixing.beta(100), **setting) < 1e-5

    for horizon in (1, 10, 1000):
        risk = 0.5 + np.mean(0.5 * 0.8 ** np.arange(1, horizon + 1))
        ours = stability_bound(training_loss, 0, 1, m, 0.05, mixing, horizon=horizon)
        assert risk <= ours.value <= risk + 0.02


def test_5_a_free_intercept_is_not_stable():
    labels = np.r_[np.zeros(51), np.ones(50)], np.r_[np.zeros(50), np.ones(51)]
    theirs = SVR(C=1 / (2 * 101), epsilon=0, gamma=1.0)
    assert [at_zero(theirs, y) for y in labels] == pytest.approx([0, 1], abs=1e-6)
    assert printed("svr", 1, 101).beta_hat < 0.005

    ours = CertifiedSVR(y_range=(0, 1), **CONSTANT_KERNEL_SVR)
    assert np.ptp([at_zero(ours, y) for y in labels]) == pytest.approx(ours.beta_hat_)
    at_zero(ours.set_params(intercept="free"), labels[0])
    assert ours.beta_hat_ == math.inf
    with pytest.raises(CertificateError, match="free"):
        ours.certificate(0.05, IID(), method="stability")


def test_6_kappa_squared_must_bound_the_kernel():
    X, model = np.full((100, 1), 0.5), CertifiedSVR(kernel="linear", intercept="none")
    model.set_params(x_norm_max=0.5, center=0, y_range=(-1, 1), **CONSTANT_KERNEL_SVR)
    h = [model.fit(X, y).predict(X[:1])[0] for y in (np.ones(100), np.r_[0, np.ones(99)])]
    assert h[0] - h[1] == pytest.approx(model.beta_hat_)
    assert 2 * printed("svr", 1, 100, kappa=0.25).beta_hat == pytest.approx((h[0] - h[1]) / 4)


def test_7_theorem_3_drops_the_scale():
    setting = {"beta_hat": 1e-6, "loss_bound": 1, "n_rows": 10**5, "delta": 0.05}
    parent = published.mr_theorem_2(mixing=AlgebraicMixing(100, 2, kind="phi"), **setting)
    assert published.mr_theorem_3(scale=100, power=2, **setting) < parent / 5


def test_8_corollary_1_falls_faster_than_theorem_3():
    ratios = []
    for m in (10**3, 10**6, 10**9):
        setting = {"n_rows": m, "delta": 0.05}
        parent = published.mr_theorem_3(**vars(printed("svr", 1, m)), scale=1, power=2, **setting)
        ratios.append(parent / published.mr_corollary_1("svr", kappa=1, lam=1, width=1, **setting))
    assert 1 < ratios[0] < ratios[1] / 5 < ratios[2] / 25


def test_9_equation_12_fails_for_a_wide_range():
    # A huge λ holds h at 0, so each loss is 0 or B², with equal chances.
    m, width = 100, 100
    slack = published.rh_equation_12(kappa=1, lam=1e9, n_rows=m, width=width, delta=0.05)
    constants = stability_constants(
        "ridge", SquaredError(), kappa=1, lam=1e9, n_rows=m, width=width, reach=width
    )
    ours = stability_bound(0, constants.beta_hat, constants.loss_bound, m, 0.05, IID()).value
    gaps, chances = width**2 * (0.5 - np.arange(m + 1) / m), binom.pmf(np.arange(m + 1), m, 0.5)
    assert chances[gaps > slack].sum() == pytest.approx(0.46, abs=0.005)
    assert chances[gaps > ours].sum() < 0.05


def test_10_lemma_1_needs_a_range_of_width_m():
    joint, product = np.eye(2) / 2, np.full((2, 2), 0.25)  # two copies of one fair bit
    beta = np.abs(joint - product).sum() / 2
    limit = published.mr_lemma_1(n_blocks=2, loss_bound=1, coefficient=beta)
    assert np.sum((joint - product) * np.eye(2)) == limit
    assert np.sum((joint - product) * (2 * np.eye(2) - 1)) == 2 * limit


def test_11_lemma_4_bounds_the_mean_not_the_size():
    ones = np.arange(101)  # h = 0 on 100 fair bits
    gaps, chances = 0.5 - ones / 100, binom.pmf(ones, 100, 0.5)
    assert published.mr_lemma_4(beta_hat=0, loss_bound=1, gap=1, coefficient=0) == 0
    assert chances @ gaps == pytest.approx(0)
    assert chances @ np.abs(gaps) == pytest.approx(0.04, abs=0.001)


def test_12_sigma_is_taken_over_the_wrong_set():
    B, lam = 0.01, 0.01
    limits = published.rh_theorem_2(lambda y: (y + B) ** 2, lambda y: 2 * (y + B), kappa=1, lam=lam)
    ridge = Ridge(lam, fit_intercept=False).fit([[0.1]], [B])
    slope = 2 * ridge.predict([[1.0]])[0]  # of the cost at (1, 0)
    assert (limits.sigma, slope) == pytest.approx((0.0442, 0.1))


def test_13_repeated_passes_exceed_the_one_pass_bound():
    weight, mistakes = 0, 0
    for label in [1, -1] * 10:  # ten passes over x = 1 with both labels
        if label * weight <= 0:
            weight, mistakes = weight + label, mistakes + 1
    assert published.rh_theorem_3(radius=1, deviation=2, margin=1) == 9 < mistakes == 20
