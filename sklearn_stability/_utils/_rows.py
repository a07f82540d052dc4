"""Pick rows by position from any container, keeping its type."""

from copy import deepcopy
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from sklearn_stability._utils._typing import IntArray, Matrix


def take_rows(data: Any, rows: IntArray) -> Any:
    """Return a copy of those rows of an array, a sparse matrix, a table, a series or a list."""
    if hasattr(data, "iloc"):
        return _take_from_pandas(data, rows)
    if sparse.issparse(data):
        return data.tocsr()[rows]
    if isinstance(data, list | tuple):
        return deepcopy([data[row] for row in rows])
    frame = nw.from_native(data, allow_series=True, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame | nw.Series):
        return frame[rows].to_native()
    taken = np.asanyarray(data)[rows]
    return deepcopy(taken) if taken.dtype == object else taken


def _take_from_pandas(data: Any, rows: IntArray) -> Any:
    if len(rows) != len(data) or not np.array_equal(rows, np.arange(len(data))):
        return data.take(rows)
    # For all rows in order, `take` may share the memory, and a deep copy has another layout.
    return data.iloc[::-1].take(rows[::-1]) if len(rows) > 1 else data.copy(deep=True)


def take_columns(kernel_matrix: Matrix, columns: IntArray) -> Matrix:
    """Return the columns of a precomputed kernel that belong to some training rows."""
    matrix = kernel_matrix.tocsr() if sparse.issparse(kernel_matrix) else np.asarray(kernel_matrix)
    return matrix[:, columns]


def spread_rows(n_rows: int, count: int) -> IntArray:
    """Return one row from each of `count` equal stretches, or all rows if there are fewer.

    The place within a stretch follows the golden ratio, so no period of a series can alias with it.
    """
    if count >= n_rows:
        return np.arange(n_rows)
    edges = np.arange(count + 1, dtype=np.int64) * n_rows // count
    places = (np.arange(1, count + 1) * (np.sqrt(5) - 1) / 2) % 1
    rows: IntArray = edges[:-1] + (places * np.diff(edges)).astype(np.int64)
    return rows


def count_rows(X: Matrix) -> int:
    """Return the number of rows of an array, a sparse matrix, a dataframe or a list."""
    try:
        return int(X.shape[0]) if hasattr(X, "shape") else len(X)
    except (TypeError, IndexError):
        raise ValueError(f"X must be an array or a dataframe, got {type(X).__name__}.") from None


def row_count(value: Any) -> int | None:
    """Return the length of an array, a table or a list, and None for anything else."""
    shape = getattr(value, "shape", None)
    if shape is not None:
        return int(shape[0]) if len(shape) else None
    if isinstance(value, list | tuple | range):
        return len(value)
    return row_count(np.asarray(value)) if hasattr(value, "__array__") else None
