"""Lagged rows, cross-validation that respects time, and choosing models by their bound."""

from sklearn_stability.model_selection._certify import certify
from sklearn_stability.model_selection._folds import FoldTable
from sklearn_stability.model_selection._inverse import (
    MixingMargin,
    RowsProjection,
    rows_needed,
    slowest_mixing,
)
from sklearn_stability.model_selection._lagged import IncompleteWindowWarning, make_lagged
from sklearn_stability.model_selection._observed import observed_losses
from sklearn_stability.model_selection._path import BoundPath, bound_path
from sklearn_stability.model_selection._ridge_cv import CertifiedKernelRidgeCV
from sklearn_stability.model_selection._scorer import BoundScorer, make_bound_scorer
from sklearn_stability.model_selection._split import GapKFold, GapTimeSeriesSplit, InSampleSplit

__all__ = [
    "BoundPath",
    "BoundScorer",
    "CertifiedKernelRidgeCV",
    "FoldTable",
    "GapKFold",
    "GapTimeSeriesSplit",
    "InSampleSplit",
    "IncompleteWindowWarning",
    "MixingMargin",
    "RowsProjection",
    "bound_path",
    "certify",
    "make_bound_scorer",
    "make_lagged",
    "observed_losses",
    "rows_needed",
    "slowest_mixing",
]
