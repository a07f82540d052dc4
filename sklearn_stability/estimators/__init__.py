"""The scikit-learn estimators: they validate, call a solver, and keep what a bound needs."""

from sklearn_stability.certification import CertifiedMixin
from sklearn_stability.estimators._fold_fit import features_for, fit_fold, with_clock
from sklearn_stability.estimators._inputs import (
    validate_features,
    validate_targets,
    validate_weights,
)
from sklearn_stability.estimators._kernel_model import KernelModel, fit_path
from sklearn_stability.estimators._perceptron import CertifiedPerceptron
from sklearn_stability.estimators._ridge import CertifiedKernelRidge, predict_path
from sklearn_stability.estimators._sequential import (
    CertifiedClassifier,
    CertifiedRegressor,
    own_epsilon,
)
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
