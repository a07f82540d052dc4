"""Lagged rows, and cross-validation that respects time."""

from sklearn_stability.model_selection._folds import FoldTable
from sklearn_stability.model_selection._lagged import IncompleteWindowWarning, make_lagged
from sklearn_stability.model_selection._split import GapKFold, GapTimeSeriesSplit, InSampleSplit

__all__ = [
    "FoldTable",
    "GapKFold",
    "GapTimeSeriesSplit",
    "InSampleSplit",
    "IncompleteWindowWarning",
    "make_lagged",
]
