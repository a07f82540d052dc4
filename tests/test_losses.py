import mpmath
import narwhals as nw
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from sklearn_stability.losses import (
    AbsoluteError,
    Capped,
    EpsilonInsensitive,
    Pinball,
    SquaredError,
    make_loss,
)

COSTS = [
    (AbsoluteError(), abs),
    (SquaredError(), lambda e: e * e),
    (EpsilonInsensitive(0.1), lambda e: max(abs(e) - 0.1, 0)),
    (Pinball(0.9), lambda e: max(0.1 * e, -0.9 * e)),
]
UNCAPPED = [*(loss for loss, _ in COSTS), Pinball(0.2), make_loss("absolute_percentage_error")]
LOSSES = UNCAPPED + [Capped(loss, 0.5) for loss in UNCAPPED]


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


@pytest.mark.parametrize(
    ("loss", "metric"),
    [
        ("root_mean_squared_error", metrics.root_mean_squared_error),
        ("absolute_percentage_error", metrics.mean_absolute_percentage_error),
        (Pinball(0.9), lambda *pair: metrics.mean_pinball_loss(*pair, alpha=0.9)),
    ],
)
def test_means_are_scikit_learn_s(loss, metric):
    pair, loss = np.random.default_rng(0).normal(size=(2, 50)), make_loss(loss)
    assert loss.summarise(loss(*pair).mean()) == pytest.approx(metric(*pair))


@pytest.mark.parametrize("loss", LOSSES, ids=repr)
@pytest.mark.parametrize("ends", [(1.0, 4.0), (-5.0, -2.0)])
def test_cap_slope_and_least_gain_match_a_search_over_actuals(loss, ends):
    grid = np.linspace(*ends, 301)
    table = loss(grid[:, None], grid[None, :])
    assert loss.largest(ends) == pytest.approx(table.max())
    steepest = np.abs(np.diff(table, axis=1)).max() / 0.01
    assert steepest - 1e-9 <= loss.slope(3.0, ends) <= 1.02 * steepest
    some, forecasts = table[:, ::10], grid[::10]
    worst = (some[:, None, :] - some[:, :, None]).min(axis=0)
    assert np.all(loss.least_gain(forecasts[:, None], forecasts[None, :], ends) <= worst + 1e-12)


@pytest.mark.parametrize("loss", LOSSES, ids=repr)
def test_a_loss_is_the_same_in_other_units_and_on_expressions(loss):
    actual, forecast = np.random.default_rng(0).normal(size=(2, 50))
    expected = loss(actual, forecast)
    mirrored = loss.rescaled(-3)(-3 * actual, -3 * forecast)
    np.testing.assert_allclose(mirrored, 3**loss.degree * expected, atol=1e-12)
    frame = nw.from_native(pd.DataFrame({"y": actual, "f": forecast}))
    found = frame.select(loss=loss.formula(nw.col("y"), nw.col("f")))["loss"].to_numpy()
    np.testing.assert_allclose(found, expected)


def test_unknown_loss_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"loss must be one of.*absolute_error"):
        make_loss("mae")


def test_a_user_s_own_loss_is_refused():
    class Own(AbsoluteError):
        def __call__(self, errors):
            return np.maximum(0.1 * errors, -0.9 * errors)

    with pytest.raises(ValueError, match="loss must be one of"):
        make_loss(Own())
