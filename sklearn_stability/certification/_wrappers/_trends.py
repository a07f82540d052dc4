"""Find features that only rise or only fall, such as a counter or the year.

The theorems need stationary rows, and not only a stationary target. Later rows take such a
feature beyond every value that was certified.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from sklearn_stability._utils import (
    FloatArray,
    IntArray,
    Matrix,
    add_to_column,
    count_rows,
    numeric_columns,
    spread_rows,
    take_rows,
)
from sklearn_stability.certificate import FROM_DATA, Assumption

_SAMPLE = 64
# Fewer rows may be in order by chance.
_FEWEST_ROWS = 30
# A rare event in the first or last rows is no trend.
_EDGE = 0.02


def trend_assumptions(
    X: Matrix, is_read: Callable[[Callable[[IntArray], Matrix]], bool] | None = None
) -> Iterator[Assumption]:
    """Yield an assumption for the first column that has a trend and that the model reads.

    `is_read` gets a function from positions to those rows with the trend carried further, and says
    whether that changes the model's output. Without it, every column counts as read.
    """
    for name, first, last in _trends(X):

        def further(rows: IntArray, name: Any = name, step: float = last - first) -> Matrix:
            return add_to_column(take_rows(X, rows), name, 2 * step)

        if is_read is None or is_read(further):
            where = "" if isinstance(name, str) else " (counted from 0, after any earlier steps)"
            yield Assumption(
                "trending_feature",
                FROM_DATA,
                f"Column {name!r} of the features{where} only "
                f"{'rises' if last > first else 'falls'} from row to row, as a counter, a year or "
                "a season that came only once does. Later rows are then unlike these.",
                "Drop that column, or use its changes instead if it is a measurement and no part "
                "of the calendar. If the rows were sorted by it, put them in time order. To judge "
                "the model as it is, use walk_forward, which needs no stationarity.",
            )
            return


def _trends(X: Matrix) -> Iterator[tuple[Any, float, float]]:
    """Yield the name of each column that moves one way only, with its first and last value."""
    n_rows = count_rows(X)
    if n_rows < _FEWEST_ROWS or not hasattr(X, "shape") or hasattr(X, "tocsr"):
        return
    sample = numeric_columns(take_rows(X, spread_rows(n_rows, _SAMPLE)))[1]
    rises, falls = (sample[1:] > sample[:-1]).any(axis=0), (sample[1:] < sample[:-1]).any(axis=0)
    suspects = np.flatnonzero(rises != falls)
    names, table = numeric_columns(X) if suspects.size else ([], sample)
    for place in suspects.tolist():
        values = table[:, place]
        values = values[~np.isnan(values)].astype(np.float64)
        if _moves_one_way(values):
            yield names[place], float(values[0]), float(values[-1])


def _moves_one_way(values: FloatArray) -> bool:
    edge, changes = int(_EDGE * len(values)) + 1, np.diff(values)
    if len(values) < _FEWEST_ROWS or values[edge] == values[-edge - 1]:
        return False
    return bool((changes >= 0).all() or (changes <= 0).all())
