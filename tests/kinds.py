"""One small model of each kind that has a certificate."""

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression, Ridge

from sklearn_stability import (
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedKernelRidgeCV,
    CertifiedRegressor,
    CertifiedSVC,
    CertifiedSVR,
    GapTimeSeriesSplit,
)
from sklearn_stability.mixing import MDependent

KERNEL = {"kernel": "rbf", "gamma": 0.5, "y_range": (0, 1)}
KINDS = {
    "ridge": CertifiedKernelRidge(lam=0.01, **KERNEL),
    "ridge_nystrom": CertifiedKernelRidge(lam=0.01, n_components=8, **KERNEL),
    "ridge_cv": CertifiedKernelRidgeCV((0.01, 1.0), cv=2, mixing=MDependent(1), **KERNEL),
    "svr": CertifiedSVR(lam=0.01, epsilon=0.02, **KERNEL),
    "svr_free": CertifiedSVR(lam=0.01, epsilon=0.02, intercept="free", **KERNEL),
    "svc": CertifiedSVC(lam=0.01, gamma=0.5),
    "regressor": CertifiedRegressor(Ridge(), cv=GapTimeSeriesSplit(2, gap=1), y_range=(0, 1)),
    "classifier": CertifiedClassifier(LogisticRegression()),
}


def target_for(kind, y):
    return (y > np.median(y)).astype(int) if is_classifier(KINDS[kind]) else y


def fit_kind(kind, X, y):
    return clone(KINDS[kind]).fit(X, target_for(kind, y))
