import mpmath
import numpy as np
import pytest

from sklearn_stability.losses import AbsoluteError, EpsilonInsensitive, SquaredError, make_loss

COSTS = [
    (AbsoluteError(), abs),
    (SquaredError(), lambda e: e * e),
    (EpsilonInsensitive(0.1), lambda e: max(abs(e) - 0.1, 0)),
]


@pytest.mark.parametrize(("loss", "cost"), COSTS)
@pytest.mark.parametrize(("mean", "sd"), [(0, 1), (0.3, 0.05), (-0.08, 0.01), (2, 1e-9), (0.1, 30)])
def test_gaussian_moments_match_quadrature(loss, cost, mean, sd):
    kinks = [(kink - mean) / sd for kink in (-0.1, 0, 0.1)]
    cuts = sorted([-12, 0, 12] + [z for z in kinks if abs(z) < 12])
    found = loss.gaussian_moments(np.array(float(mean)), np.array(float(sd)))
    for power, value in enumerate(found, start=1):
        exact = mpmath.quad(lambda z, p=power: cost(mean + sd * z) ** p * mpmath.npdf(z), cuts)
        assert value == pytest.approx(float(exact), rel=1e-9)


@pytest.mark.parametrize(("loss", "cost"), COSTS)
def test_cost_and_slope(loss, cost):
    errors = np.linspace(-0.7, 0.7, 141)
    np.testing.assert_allclose(loss(errors), [cost(e) for e in errors], atol=1e-15)
    steepest = np.abs(np.diff(loss(errors)) / np.diff(errors)).max()
    assert 0.98 * loss.slope(0.7) < steepest <= loss.slope(0.7) + 1e-12
    np.testing.assert_allclose(
        loss.rescaled(3)(3 * errors), 3**loss.degree * loss(errors), atol=1e-15
    )


def test_unknown_loss_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"loss must be one of.*absolute_error"):
        make_loss("mae")


def test_a_user_s_own_loss_is_refused():
    class Pinball(AbsoluteError):
        def __call__(self, errors):
            return np.maximum(0.1 * errors, -0.9 * errors)

    with pytest.raises(ValueError, match="loss must be one of"):
        make_loss(Pinball())
