"""Pick rows by position from any container, keeping its type."""

from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from sklearn_stability._typing import IntArray, Matrix


def take_rows(data: Any, rows: IntArray) -> Any:
    """Return those rows of an array, a sparse matrix, a dataframe, a series or a list."""
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    if sparse.issparse(data):
        return data.tocsr()[rows]
    if isinstance(data, list | tuple):
        return [data[row] for row in rows]
    frame = nw.from_native(data, allow_series=True, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame | nw.Series):
        return frame[rows].to_native()
    return np.asanyarray(data)[rows]


def take_columns(kernel_matrix: Matrix, columns: IntArray) -> Matrix:
    """Return the columns of a precomputed kernel that belong to some training rows."""
    matrix = kernel_matrix.tocsr() if sparse.issparse(kernel_matrix) else np.asarray(kernel_matrix)
    return matrix[:, columns]
