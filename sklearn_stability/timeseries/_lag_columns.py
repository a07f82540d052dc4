"""What columns of lags show of the rows' order, when the rows have no times."""

from itertools import pairwise
from typing import Any

import numpy as np

from sklearn_stability._utils import FloatArray, Matrix, spread_rows

_MOST_COLUMNS, _N_PROBES, _LONGEST_SHIFT, _SAMPLE = 16, 64, 1000, 20_000


def lags_follow_rows(X: Matrix, y: Any) -> bool | None:
    """Whether a column repeats an earlier row's target or column, as lags in time order do.

    False means that some columns look like lags and repeat no earlier row, as after a shuffle.
    None means that no column looks like a lag.
    """
    columns = _numeric_columns(X, y)
    pairs = [*pairwise(columns), *((columns[0], column) for column in columns[2:])]
    # A copy of a column is no lag of it.
    pairs = [(a, b) for a, b in pairs if np.mean(a == b) < 0.99]
    if any(_repeats(a, b) for a, b in pairs):
        return True
    shared = [_shares_values(a, b) for a, b in pairs[:2]]
    return False if "distinct" in shared or shared == ["levels", "levels"] else None


def _numeric_columns(X: Matrix, y: Any) -> list[FloatArray]:
    """Return the target, then the first features, or nothing if they are not plain numbers."""
    try:
        features = np.asarray(X, dtype=np.float64)
        target = np.asarray(y, dtype=np.float64).reshape(len(features), -1)[:, 0]
        return [target, *features[:, :_MOST_COLUMNS].T] if len(features) >= 32 else []
    except (TypeError, ValueError, IndexError):
        return []


def _repeats(earlier: FloatArray, later: FloatArray) -> bool:
    longest = min(len(later) // 4, _LONGEST_SHIFT)
    rows = longest + spread_rows(len(later) - longest, 16 * _N_PROBES)
    values, counts = np.unique(later[rows], return_counts=True)
    # A value that fills many rows would match by chance.
    rows = rows[np.isin(later[rows], values[counts <= len(rows) / 4])]
    rows = rows[spread_rows(len(rows), _N_PROBES)]
    matches = earlier[rows[:, None] - np.arange(1, longest + 1)] == later[rows, None]
    return len(rows) >= 16 and bool(matches.mean(axis=0).max() > 0.7)


def _shares_values(first: FloatArray, second: FloatArray) -> str:
    """Say whether two columns hold the same "distinct" values, or the same correlated "levels"."""
    levels, sample = np.unique(first), spread_rows(len(first), _SAMPLE)
    first, second = first[sample], second[sample]
    shared = np.isin(second, levels)
    if len(levels) > len(sample) * 0.8:
        # A value that is shared within its own row is no lag, as when stock caps the sales.
        return "distinct" if np.mean(shared & (first != second)) > 0.2 else ""
    if len(levels) < 5 or shared.mean() < 0.6 or not np.ptp(second) > 0:
        return ""
    alike = abs(first.mean() - second.mean()) < 0.1 * first.std()
    return "levels" if alike and np.corrcoef(first, second)[0, 1] > 0.3 else ""
