"""Read and change the numeric columns of an array or of any library's table."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils._typing import Matrix


def numeric_columns(X: Matrix) -> tuple[Sequence[Any], NDArray[Any]]:
    """Return the names and the values of the numeric columns, of which there may be none."""
    if hasattr(X, "select_dtypes"):
        numbers = X.select_dtypes(["number", "bool"], exclude="timedelta")
        return list(numbers.columns), numbers.to_numpy(dtype=np.float64, na_value=np.nan)
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        names = [n for n, kind in frame.schema.items() if kind.is_numeric() or kind == nw.Boolean]
        if names:
            return names, frame.select(nw.col(names).cast(nw.Float64)).to_numpy()
    elif isinstance(X, np.ndarray) and X.dtype.kind in "bfiu" and X.size:
        table = np.asarray(X).reshape(len(X), -1)
        return range(table.shape[1]), table
    return [], np.zeros((0, 0))


def add_to_column(X: Matrix, name: Any, amount: float) -> Matrix:
    """Return a copy of X with `amount` added to one of its `numeric_columns`.

    Whole numbers stay whole, but become wide enough not to overflow.
    """
    if isinstance(X, np.ndarray):
        table = X.astype(X.dtype if X.dtype.kind == "f" else np.int64).reshape(len(X), -1)
        table[:, name] += table.dtype.type(amount)
        return table.reshape(X.shape)
    if hasattr(X, "select_dtypes"):
        X = X.copy()
        is_float = X[[name]].dtypes.iloc[0].kind == "f" or X[[name]].isna().any(axis=None)
        X[name] = (
            X[name].astype(np.float64) + amount
            if is_float
            else X[name].astype(np.int64) + int(amount)
        )
        return X
    frame = nw.from_native(X, eager_only=True)
    column = frame[name]
    is_whole = column.dtype.is_integer() or column.dtype == nw.Boolean
    moved = column.cast(nw.Int64) + int(amount) if is_whole else column.cast(nw.Float64) + amount
    return frame.with_columns(moved).to_native()
