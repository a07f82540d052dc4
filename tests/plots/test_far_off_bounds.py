"""A far-off bound is named, and does not flatten the rest of a plot."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import Ridge

from sklearn_stability import (
    IID,
    BacktestDisplay,
    CertifiedRegressor,
    DriftDisplay,
    SensitivityDisplay,
    check_series,
)

X = np.random.default_rng(0).uniform(size=(400, 1))
Y = X[:, 0]


def names(ax):
    return " ".join(text.get_text() for text in ax.get_legend().get_texts())


@pytest.mark.parametrize(("high", "far"), [(1, False), (1000, True)])
def test_backtest(high, far):
    model = CertifiedRegressor(Ridge(alpha=50), y_range=(0, high))
    shown = BacktestDisplay.from_estimator(model, X, Y, 0.05, IID(), cv=2, ax=Figure().subplots())
    assert shown.result.errors.max() > shown.ax_.get_ylim()[1] / 6
    assert ("off the scale" in names(shown.ax_)) == far


@pytest.mark.parametrize(("bound", "far"), [(1, False), (1000, True)])
def test_drift(bound, far):
    ax = DriftDisplay.from_checks(check_series(Y, IID()), bound=bound, ax=Figure().subplots()).ax_
    assert 0.6 < ax.get_ylim()[1] < 1.5
    assert ("1000, off the scale" in names(ax)) == far


def test_sensitivity():
    model, ax = CertifiedRegressor(Ridge(), y_range=(0, 1)).fit(X, Y), Figure().subplots()
    SensitivityDisplay.from_estimator(model, 0.05, IID(), limit=50, ax=ax)
    assert model.certificate(0.05, IID()).value > ax.get_ylim()[1] / 6
    assert "limit: 50, off the scale" in names(ax)
