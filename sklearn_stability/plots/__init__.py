"""Plots, as scikit-learn's `Display` classes. Drawing needs matplotlib; importing does not."""

from sklearn_stability.plots._bounds import BoundPathDisplay, BoundTermsDisplay
from sklearn_stability.plots._dependence import MixingDisplay, SensitivityDisplay
from sklearn_stability.plots._display import Display
from sklearn_stability.plots._folds import FoldsDisplay
from sklearn_stability.plots._history import BacktestDisplay, DriftDisplay

__all__ = [
    "BacktestDisplay",
    "BoundPathDisplay",
    "BoundTermsDisplay",
    "DriftDisplay",
    "FoldsDisplay",
    "MixingDisplay",
    "SensitivityDisplay",
]
