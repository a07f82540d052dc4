import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_stability import (
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedKernelRidgeCV,
    CertifiedRegressor,
    CertifiedSVC,
    CertifiedSVR,
    GapTimeSeriesSplit,
    backtest,
    certify,
    observed_losses,
)
from sklearn_stability.mixing import IID, MDependent

X = np.random.default_rng(0).uniform(size=(240, 2))
Y = X.mean(axis=1)
LABELS = np.where(Y > 0.5, "high", "low")
KERNEL = {"kernel": "rbf", "gamma": 1.0}
RIDGE = CertifiedKernelRidge(lam=0.01, y_range=(0, 1), **KERNEL)
FORWARD = CertifiedRegressor(Ridge(), y_range=(0, 1))


@pytest.mark.parametrize(
    ("model", "y", "options"),
    [
        (RIDGE, Y, {"loss": "absolute_error", "n_candidates": 4}),
        (RIDGE, X, {"method": "leave_block_out"}),
        (CertifiedKernelRidgeCV([0.01, 1], cv=2, **KERNEL), Y, {}),
        (CertifiedSVR(y_range=(0, 1), **KERNEL), Y, {"method": "stability"}),
        (CertifiedSVC(**KERNEL), LABELS, {}),
        (CertifiedClassifier(LogisticRegression()), LABELS, {}),
        (make_pipeline(StandardScaler(), FORWARD), X, {}),
        (
            TransformedTargetRegressor(CertifiedRegressor(Ridge()), transformer=StandardScaler()),
            Y,
            {},
        ),
        (GridSearchCV(RIDGE, {"gamma": [0.1, 1]}, cv=2), Y, {}),
    ],
)
def test_it_matches_a_plain_loop(model, y, options):
    result = backtest(model, X, y, 0.05, IID(), cv=2, **options)
    for origin, start in zip(result.origins, (60, 150), strict=True):
        fit, window = clone(model).fit(X[:start], y[:start]), slice(start, start + 90)
        assert origin.certificate.value == pytest.approx(certify(fit, 0.05, IID(), **options).value)
        losses = observed_losses(fit, X[window], y[window], loss=options.get("loss"))
        assert origin.error == pytest.approx(losses.mean())
        assert (origin.start, origin.n_train, origin.n_test) == (f"row {start}", start, 90)


def test_a_change_of_regime_is_a_clear_breach():
    x = np.random.default_rng(0).uniform(size=(2000, 1))
    y = np.where(np.arange(2000) < 1700, x[:, 0], 1 - x[:, 0])
    result = backtest(FORWARD, x, y, 0.05, IID(), cv=5)
    assert [origin.clearly_breached for origin in result.origins] == [False] * 4 + [True]
    assert "1 of 5 origins (1 by more than two" in str(result)


def test_the_standard_error_is_that_of_repeated_flips():
    y = np.random.default_rng(0).integers(2, size=400).repeat(10)
    model = CertifiedRegressor(DummyRegressor(strategy="constant", constant=0), y_range=(0, 1))
    (origin,) = backtest(model, y[:, None], y, 0.05, MDependent(9), cv=1).origins
    assert origin.standard_error == pytest.approx(0.5 / np.sqrt(300), rel=0.02)


def test_vacuous_and_indicative_bounds_are_owned_up_to():
    text = str(backtest(CertifiedRegressor(Ridge()), X, Y, 0.05, MDependent(100), cv=2))
    assert "At 2 of them the bound was vacuous" in text and "indicative" in text


def test_windows_by_the_clock_the_horizon_and_the_training_size():
    times = pd.date_range("2024-01-01", periods=240, freq="h")
    cv = GapTimeSeriesSplit(2, test_size="1D")
    result = backtest(FORWARD, X, Y, 0.05, IID(), cv=cv, times=times, horizon=5, max_train_size=50)
    found = [(origin.start, origin.n_train, origin.n_test) for origin in result.origins]
    assert found == [("2024-01-09", 50, 5), ("2024-01-10", 50, 5)]


def test_weights_are_cut_to_the_training_rows():
    weights = np.arange(1.0, 241)
    result = backtest(RIDGE, X, Y, 0.05, IID(), cv=1, params={"sample_weight": weights})
    expected = clone(RIDGE).fit(X[:60], Y[:60], weights[:60]).certificate(0.05, IID())
    assert result.bounds == pytest.approx([expected.value])


def test_workers_agree_and_progress_shows(capsys):
    with parallel_config("threading"):
        result = backtest(FORWARD, X, Y, 0.05, IID(), cv=3, n_jobs=2, verbose=True)
    assert "3/3" in capsys.readouterr().err
    assert result == backtest(FORWARD, X, Y, 0.05, IID(), cv=3)
    assert not hasattr(FORWARD, "estimators_")


@pytest.mark.parametrize(
    ("model", "y", "options", "message"),
    [
        (RIDGE, Y[:-1], {}, "one entry for each"),
        (RIDGE, Y, {"cv": KFold(3)}, "not forward"),
        (RIDGE, Y, {"cv": 0}, "cv must"),
        (Ridge(), Y, {}, "not a certified estimator"),
        (FrozenEstimator(clone(RIDGE).fit(X, Y)), Y, {}, "frozen"),
        (CertifiedSVC(), np.arange(240) > 200, {}, "one class only"),
    ],
)
def test_bad_input(model, y, options, message):
    with pytest.raises(ValueError, match=message):
        backtest(model, X, y, 0.05, IID(), **options)
