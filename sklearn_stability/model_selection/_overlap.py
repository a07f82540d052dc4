"""How far apart lagged rows can be and still share a value."""

import re
from dataclasses import replace
from typing import Any

from sklearn_stability.mixing import Mixing
from sklearn_stability.mixing._base import WindowedMixing


def split_windows(mixing: Mixing) -> tuple[Mixing, int]:
    """Return the rate that was declared of the series itself, and how far the windows overlap."""
    base = getattr(mixing, "base", None)
    if not isinstance(base, Mixing):
        return mixing, 0
    series_rate, overlap = split_windows(base)
    if isinstance(mixing, WindowedMixing):
        return series_rate, overlap + mixing.lags + mixing.horizon - 1
    return (replace(mixing, base=series_rate), overlap) if overlap else (mixing, 0)  # type: ignore[type-var]


def longest_named_lag(estimator: Any) -> int:
    """Return the longest lag among the features that `make_lagged` named, or 0."""
    names = getattr(estimator, "feature_names_in_", ())
    matches = (re.search(r"_lag([1-9]\d*)$", str(name)) for name in names)
    return max((int(match[1]) for match in matches if match), default=0)
