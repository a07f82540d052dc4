"""Lagged rows, cross-validation that respects time, and choosing models by their bound."""

from sklearn_stability.certification import (
    MixingMargin,
    RowsProjection,
    certify,
    observed_losses,
    rows_needed,
    slowest_mixing,
)
from sklearn_stability.model_selection._folds import FoldTable
from sklearn_stability.model_selection._path import BoundPath, bound_path
from sklearn_stability.model_selection._ridge_cv import CertifiedKernelRidgeCV
from sklearn_stability.model_selection._scorer import BoundScorer, make_bound_scorer
from sklearn_stability.model_selection._split import GapKFold, GapTimeSeriesSplit, InSampleSplit
from sklearn_stability.timeseries import IncompleteWindowWarning, make_lagged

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
