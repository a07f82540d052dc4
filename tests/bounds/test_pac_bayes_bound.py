import mpmath
import numpy as np
import pytest
from scipy.special import erf
from sklearn.metrics.pairwise import rbf_kernel

from sklearn_stability import CertifiedKernelRidge, CertifiedSVR
from sklearn_stability.bounds import Posterior, pac_bayes_bound
from sklearn_stability.kernels import Gram, Kernel
from sklearn_stability.kernels._axes import PrincipalAxes
from sklearn_stability.mixing import IID, MDependent, TabulatedMixing

BETS = np.array([1 - 2.0**-k for k in (10, 8, 6, 5, 4, 3, 2)] + [2.0**-k for k in range(1, 10)])


@pytest.mark.parametrize(
    ("rate", "lag", "delta_left", "dependence"),
    [
        (IID(), 1, 0.05, 0),
        (MDependent(9), 10, 0.05, 0),
        (TabulatedMixing([1, 1, 1e-4]), 3, 0.025, 1e-4 / 0.025),
        (TabulatedMixing([1, 1, 1e-4], kind="phi"), 3, 0.05, 1e-4),
    ],
)
def test_formula_matches_mpmath(rate, lag, delta_left, dependence):
    penalty = lag * (20 + mpmath.log(768 / mpmath.mpf(delta_left))) / 10_000
    exponents = [v * 0.05 + (-mpmath.log(1 - v) - v) * 0.004 + penalty for v in BETS.tolist()]
    exact = min(6 / v * (1 - mpmath.exp(-e)) for v, e in zip(BETS.tolist(), exponents, strict=True))
    bound = pac_bayes_bound(0.2, [Posterior(0.25, 1, 20, 0.05, 0.004)], 3, 10_000, 0.05, rate)
    assert bound.value == pytest.approx(float(exact) + 3 * dependence, rel=1e-12)


def test_a_prior_scale_that_was_not_paid_for_is_refused():
    with pytest.raises(ValueError, match="prior_scale"):
        Posterior(0.3, 1, 20, 0.05, 0.004)


def best_over_the_whole_grid(K, squared_norm, residuals, lag):
    """The absolute-error bound with B = 1, from a full eigendecomposition and a dense search."""
    energies, vectors = np.linalg.eigh(K)
    energies = np.maximum(energies, 0)
    best = np.inf
    for shrinkage in np.geomspace(1e-3, 1e6, 60):
        kept = 1 / (1 + shrinkage * energies)
        variances = vectors**2 @ (energies * kept)
        for scale in 2.0 ** (np.arange(-14, 6) / 2):
            kl = squared_norm / (2 * scale**2) + (kept - 1 - np.log(kept)).sum() / 2
            sd = scale * np.sqrt(variances)
            z = residuals / (sd * np.sqrt(2))
            first = np.mean(sd * np.sqrt(2 / np.pi) * np.exp(-z * z) + residuals * erf(z)) / 2
            second = np.mean(residuals**2 + sd**2) / 4
            exponent = BETS * first + (-np.log(1 - BETS) - BETS) * second
            exponent += lag * (kl + np.log(768 / 0.05)) / len(K)
            best = min(best, np.min(2 / BETS * (1 - np.exp(-exponent))))
    return best


@pytest.mark.parametrize("lag", [1, 4])
@pytest.mark.parametrize(
    "model",
    [
        CertifiedKernelRidge(lam=1e-3),
        CertifiedKernelRidge(lam=1e-3, intercept="penalized", n_components=15),
        CertifiedSVR(lam=1e-2, epsilon=0.02),
        CertifiedSVR(lam=1e-2, epsilon=0.02, intercept="free"),
    ],
    ids=repr,
)
def test_estimators_reach_the_optimum_and_never_pass_it(rows, model, lag):
    X, y = rows
    weights = np.linspace(0, 2, len(y))
    model.set_params(kernel="rbf", gamma=1.0, y_range=(0, 1)).fit(X, y, sample_weight=weights)
    K, coef = rbf_kernel(X, gamma=1.0), np.zeros(len(y))
    coef[getattr(model, "support_", slice(None))] = model.dual_coef_
    intercept = float(np.squeeze(model.intercept_))
    squared_norm = coef @ K @ coef + (intercept - 0.5) ** 2
    residuals = K @ coef + intercept - y
    optimum = best_over_the_whole_grid(
        K + (model.intercept != "none"), squared_norm, residuals, lag
    )
    bound = model.generalization_bound(
        0.05, MDependent(lag - 1), loss="absolute_error", method="pac_bayes"
    )
    assert optimum * 0.999 <= bound <= optimum * 1.01


@pytest.mark.parametrize(
    ("kernel", "features"),
    [
        (Kernel("linear"), lambda x: x),
        (Kernel("poly", 1.0, 2, 0.0), lambda x: [a * b for a in x for b in x]),
    ],
)
@pytest.mark.parametrize("spread", [1, 1e-3])
def test_coordinates_never_exceed_a_row_s_true_length(kernel, features, spread):
    X = 1 + spread * np.random.default_rng(0).normal(size=(150, 3))
    ((_, diagonal, squares),) = PrincipalAxes(Gram(kernel, X)).blocks()
    with mpmath.workdps(50):
        lengths = [mpmath.fsum(f**2 for f in features([mpmath.mpf(v) for v in x])) for x in X]
    for length, upper, row in zip(lengths, diagonal, squares, strict=True):
        assert length * (1 - 1e-5) < row.sum() < length < upper
