"""Refute a declared rate by a feature that is an exact copy of an earlier row's target."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sklearn_stability._utils import FloatArray, Matrix, numeric_columns, take_rows
from sklearn_stability.certificate import FROM_DATA, Assumption
from sklearn_stability.mixing import Mixing, split_panel
from sklearn_stability.timeseries import Clock

_N_PROBES, _FEWEST_VALUES, _FURTHEST, _MOST_COLUMNS = 32, 8, 5000, 256
# Rows that share a value with 8 or more likely outcomes have a coefficient far above this.
_TOO_LOW = 0.25


def longest_overlap(X: Matrix, y: NDArray[Any]) -> int:
    """Return the most rows by which a column lags the target, up to scale, or 0 if none does.

    Only the last rows are compared, since a hole in the series changes the distance.
    """
    if y.dtype.kind not in "fiu" or len(y) < 2 * _N_PROBES or not hasattr(X, "shape"):
        return 0
    names, table = numeric_columns(take_rows(X, np.arange(len(y) - _N_PROBES, len(y))))
    if not names:
        return 0
    columns = table[:, -_MOST_COLUMNS:].T.astype(np.float64)
    columns = columns[np.count_nonzero(np.diff(np.sort(columns)), axis=1) + 1 >= _FEWEST_VALUES]
    targets = y.reshape(len(y), -1)[-_FURTHEST - _N_PROBES :, 0].astype(np.float64)
    earlier = sliding_window_view(targets, _N_PROBES)[::-1]
    with np.errstate(all="ignore"):
        matches = np.abs(_standardised(columns) @ _standardised(earlier).T) > 1 - 1e-10
    # A target that repeats exactly, or is a straight line, matches at many distances.
    return int(matches[matches.sum(axis=1) == 1].argmax(axis=1).max(initial=0))


def overlap_assumptions(overlap: int, mixing: Mixing, clock: Clock | None) -> Iterator[Assumption]:
    """Yield an assumption if rows that share a value `overlap` apart contradict the rate."""
    if not overlap:
        return
    found = f"A feature repeats the target of {overlap:,} row{'s' * (overlap > 1)} before"
    n_series = split_panel(mixing)[1]
    if mixing.beta(overlap) < _TOO_LOW:
        yield Assumption(
            "overlap",
            FROM_DATA,
            f"{found}, so the rows are more dependent than the declared rate allows.",
            "Declare rows.rate(mixing), where rows is the result of make_lagged. It allows for "
            "the lags, and for several series at each time. For one series, "
            "mixing.windowed(lags, horizon) does too.",
        )
    elif clock is None and overlap % n_series:
        yield Assumption(
            "overlap",
            FROM_DATA,
            f"{found}, which it could not if the {n_series:,} series took turns at each time.",
            "Keep the rows in the order that make_lagged gives them.",
        )


def _standardised(rows: FloatArray) -> FloatArray:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))
