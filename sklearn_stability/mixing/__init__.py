"""Mixing rates: how fast you declare that the rows forget their past.

Coefficients are indexed by lag. A gap of ``b`` rows between two rows puts them at lag ``b + 1``.
"""

from sklearn_stability.mixing._base import (
    DerivedMixing,
    EstimatedMixing,
    Mixing,
    PeriodicMixing,
    SlowedMixing,
    WindowedMixing,
    check_mixing,
    split_windows,
)
from sklearn_stability.mixing._gaussian import GaussianARMixing
from sklearn_stability.mixing._markov import MarkovMixing
from sklearn_stability.mixing._panel import PanelMixing, is_windowed, split_panel
from sklearn_stability.mixing._rates import (
    IID,
    AlgebraicMixing,
    ExponentialMixing,
    MDependent,
    TabulatedMixing,
)

__all__ = [
    "IID",
    "AlgebraicMixing",
    "EstimatedMixing",
    "ExponentialMixing",
    "GaussianARMixing",
    "MDependent",
    "MarkovMixing",
    "Mixing",
    "PanelMixing",
    "PeriodicMixing",
    "SlowedMixing",
    "TabulatedMixing",
    "WindowedMixing",
    "check_mixing",
]
