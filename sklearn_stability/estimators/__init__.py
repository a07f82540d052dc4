"""The scikit-learn estimators: they validate, call a solver, and keep what a bound needs."""

from sklearn_stability.estimators._base import CertifiedMixin
from sklearn_stability.estimators._perceptron import CertifiedPerceptron
from sklearn_stability.estimators._ridge import CertifiedKernelRidge
from sklearn_stability.estimators._sequential import CertifiedClassifier, CertifiedRegressor
from sklearn_stability.estimators._svc import CertifiedSVC
from sklearn_stability.estimators._svr import CertifiedSVR

__all__ = [
    "CertifiedClassifier",
    "CertifiedKernelRidge",
    "CertifiedMixin",
    "CertifiedPerceptron",
    "CertifiedRegressor",
    "CertifiedSVC",
    "CertifiedSVR",
]
