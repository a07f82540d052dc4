"""Plots, as scikit-learn's `Display` classes. Drawing needs matplotlib; importing does not."""

from sklearn_stability.plots._bounds import BoundPathDisplay, BoundTermsDisplay
from sklearn_stability.plots._dependence import MixingDisplay, SensitivityDisplay
from sklearn_stability.plots._display import Display
from sklearn_stability.plots._folds import FoldsDisplay
from sklearn_stability.plots._forecasts import ForecastDisplay, GroupErrorsDisplay
from sklearn_stability.plots._history import BacktestDisplay, DriftDisplay
from sklearn_stability.plots._records import ErrorLimitDisplay, GainDisplay, MonitorDisplay

__all__ = [
    "BacktestDisplay",
    "BoundPathDisplay",
    "BoundTermsDisplay",
    "DriftDisplay",
    "ErrorLimitDisplay",
    "FoldsDisplay",
    "GainDisplay",
    "MixingDisplay",
    "MonitorDisplay",
    "SensitivityDisplay",
]
