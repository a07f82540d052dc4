import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression

from sklearn_stability import (
    CertifiedRegressor,
    MixingDisplay,
    ModelReport,
    backtest,
    check_assumptions,
    make_lagged,
    model_report,
)
from sklearn_stability.mixing import IID, MDependent

X = np.random.default_rng(0).uniform(size=(2400, 1))
Y = 0.5 * X[:, 0]


def model():
    return CertifiedRegressor(LinearRegression(), y_range=(0, 1))


@pytest.mark.parametrize(
    ("shift", "expected"), [(0, []), (0.4, ["standard errors"]), (5, ["500 of 500", "standard"])]
)
def test_new_rows_are_compared_with_the_certificate(shift, expected):
    doubled = TransformedTargetRegressor(
        model(), func=lambda y: y / 2, inverse_func=lambda y: 2 * y
    )
    checks = check_assumptions(doubled.fit(X, 2 * Y), X[:500], 2 * (Y[:500] + shift), 0.05, IID())
    for words, conflict in zip(expected, checks.conflicts, strict=True):
        assert words in conflict
        assert conflict in str(checks)
        assert checks.refuted


def test_a_break_where_the_last_fold_begins_keeps_the_report_from_passing():
    y = np.where(np.arange(2400) < 2040, X[:, 0], 1 - X[:, 0])
    report = model_report(model().fit(X, y), X, y, 0.05, IID(), limit=0.2)
    assert report.certificate.value < 0.2
    assert ModelReport.from_json(report.to_json()).verdict == "inconclusive"
    assert "in fold 4" in report.doubts[-1]


@pytest.mark.parametrize(("container", "lags"), [(np.asarray, 6), (pd.Series, [2, 24])])
def test_forgetting_to_window_the_rate(container, lags):
    features, y = make_lagged(container(X[:, 0]), lags)
    fitted = model().fit(features, y)
    assert "windowed" in check_assumptions(fitted, features, y, 0.05, IID()).conflicts[0]
    assert not check_assumptions(fitted, features, y, 0.05, IID().windowed(lags)).conflicts


def test_a_change_to_an_early_fold_s_rows_is_noticed():
    changed = np.where(np.arange(2400)[:, None] < 900, 0.3, X)
    assert model_report(model().fit(X, Y), changed, Y, 0.05, IID()).data["mismatch"]


def test_the_report_says_what_was_back_tested_and_what_was_not_tested():
    history = backtest(model().set_params(cv=2), X[:900], Y[:900], 0.05, IID(), cv=2)
    rows = X[:500], Y[:500]
    text = model_report(model().fit(*rows), *rows, 0.05, MDependent(60), backtest=history).to_html()
    assert "900 rows, with CertifiedRegressor(cv=2" in text
    assert "No assumption could be tested" in text


def test_a_back_test_refuses_a_late_target_outside_the_range():
    with pytest.raises(ValueError, match="outside the declared range"):
        backtest(model(), X, np.append(Y[1:], 1.5), 0.05, IID(), cv=2)


def test_labels_are_plotted_with_the_methods_that_suit_them():
    display = MixingDisplay.from_series(np.where(X[:, 0] > 0.5, "up", "down"), IID())
    assert set(display.estimates) == {"markov", "histogram"}
    display.figure_.clear()


def test_constant_losses_are_no_conflict():
    y = np.full(2400, 0.1)
    fitted = model().set_params(estimator=DummyRegressor(strategy="constant", constant=0.4))
    assert not check_assumptions(fitted.fit(X, y), X, y, 0.05, IID()).refuted
