"""Small fitted models of every kind, shared by the report's tests."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from sklearn_stability import (
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedKernelRidgeCV,
    CertifiedRegressor,
    CertifiedSVC,
    CertifiedSVR,
    GapTimeSeriesSplit,
    make_lagged,
)
from sklearn_stability.mixing import MDependent

MIXING = MDependent(2).windowed(2)
RBF = {"kernel": "rbf", "gamma": 0.05}
RANGE = {"y_range": (0, 10)}


def rows(target="numbers", n=600):
    """Hourly lags of a 2-dependent series in [0, 10]."""
    noise = np.random.default_rng(0).normal(size=n + 4)
    values = 10 * ndtr(np.convolve(noise, np.ones(3), "valid") / np.sqrt(3))
    hours = pd.date_range("2024-01-01", periods=n + 2, freq="h")
    X, y = make_lagged(pd.Series(values, hours, name="load"), 2)
    if target == "labels":
        return X, pd.Series(np.where(y > 5, "high", "low"), y.index)
    return X, pd.DataFrame({"load": y, "spare": (10 - y) / 3}) if target == "pairs" else y


def shrink(y):
    return y / 10


def grow(y):
    return y * 10


def _tuned(model, grid):
    return GridSearchCV(model, grid, cv=GapTimeSeriesSplit(2))


MODELS = {
    "ridge": (CertifiedKernelRidge(lam=0.05, **RBF, **RANGE), "numbers"),
    "no range": (CertifiedKernelRidge(lam=0.05, **RBF), "numbers"),
    "ridge cv": (CertifiedKernelRidgeCV([0.01, 1], cv=2, **RBF, **RANGE), "numbers"),
    "svr": (CertifiedSVR(lam=0.5, epsilon=0.3, **RBF, **RANGE), "numbers"),
    "svc": (CertifiedSVC(lam=0.05, margin=0.5, **RBF), "labels"),
    "pairs": (CertifiedKernelRidge(alpha=[10, 50], **RBF, **RANGE), "pairs"),
    "forward": (CertifiedRegressor(Ridge(), **RANGE), "numbers"),
    "forward pairs": (CertifiedRegressor(Ridge(), **RANGE), "pairs"),
    "forward tuned": (CertifiedRegressor(_tuned(Ridge(), {"alpha": [1, 9]}), **RANGE), "numbers"),
    "classifier": (CertifiedClassifier(LogisticRegression()), "labels"),
    "vote": (CertifiedClassifier(LogisticRegression(), cv=3), "labels"),
    "scaled": (make_pipeline(StandardScaler(), CertifiedRegressor(Ridge(), **RANGE)), "numbers"),
    "transformed": (
        TransformedTargetRegressor(
            CertifiedSVR(lam=0.5, epsilon=0.02, y_range=(0, 1), **RBF),
            transformer=FunctionTransformer(shrink, grow),
        ),
        "numbers",
    ),
    "transformed pairs": (
        TransformedTargetRegressor(CertifiedRegressor(Ridge()), transformer=StandardScaler()),
        "pairs",
    ),
    "search": (
        _tuned(
            make_pipeline(FunctionTransformer(), CertifiedKernelRidge(**RBF, **RANGE)),
            {"certifiedkernelridge__lam": [0.01, 1], "certifiedkernelridge__gamma": [0.01, 0.1]},
        ),
        "numbers",
    ),
}


@cache
def fitted(name):
    """Return the fitted model, X and y."""
    if name == "frozen":
        model, X, y = fitted("ridge")
        return FrozenEstimator(model), X, y
    model, target = MODELS[name]
    X, y = rows(target)
    return model.fit(X, y), X, y
