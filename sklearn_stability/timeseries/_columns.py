"""Take named float64 columns out of an array, a series or a dataframe."""

from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series
from scipy.sparse import issparse

from sklearn_stability._utils import FloatArray, Matrix


@dataclass(frozen=True)
class Columns:
    """Values of shape (n_rows, n_columns), with NaN for each missing one."""

    values: FloatArray
    names: list[str]
    is_flat: bool


def is_pandas(data: object) -> bool:
    """Whether `data` has a pandas index."""
    return is_pandas_series(data) or is_pandas_dataframe(data)


def read_columns(data: Matrix, argument: str, default_name: str) -> Columns:
    """Copy the columns of `data`. Those without a name are called after `default_name`."""
    labelled, is_flat = _labelled_columns(data, argument)
    if not labelled:
        raise ValueError(f"{argument} has no columns.")
    names = [
        default_name + ("" if is_flat else str(number)) if label in (None, "") else str(label)
        for number, (label, _) in enumerate(labelled)
    ]
    floats = [
        _as_floats(column, argument if is_flat else f"Column {name!r} of {argument}")
        for name, (_, column) in zip(names, labelled, strict=True)
    ]
    return Columns(
        floats[0][:, None] if len(floats) == 1 else np.column_stack(floats), names, is_flat
    )


def _as_narwhals(data: Matrix) -> Any:
    wrapped = nw.from_native(data, allow_series=True, pass_through=True)
    return wrapped if isinstance(wrapped, nw.Series | nw.DataFrame | nw.LazyFrame) else None


def _labelled_columns(data: Matrix, argument: str) -> tuple[list[tuple[Any, Any]], bool]:
    """Return the label and the values of each column, and whether `data` is one-dimensional."""
    # pandas comes first because it allows labels that narwhals does not.
    if is_pandas_series(data):
        return [(data.name, data)], True
    if is_pandas_dataframe(data):
        return list(data.items()), False
    wrapped = _as_narwhals(data)
    if isinstance(wrapped, nw.LazyFrame):
        raise ValueError(f"{argument} is a lazy frame. Collect it first.")
    if isinstance(wrapped, nw.Series):
        return [(wrapped.name, wrapped.to_numpy())], True
    if isinstance(wrapped, nw.DataFrame):
        return [(name, wrapped[name].to_numpy()) for name in wrapped.columns], False
    array = data.toarray() if issparse(data) else np.asanyarray(data)
    if isinstance(array, np.matrix):
        array = np.asarray(array)
    if array.ndim not in (1, 2):
        raise ValueError(
            f"{argument} must be a series, a dataframe, or an array of one or two dimensions; "
            f"got {type(data).__name__} of shape {array.shape}."
        )
    if array.ndim == 1:
        return [(None, array)], True
    return [(None, column) for column in array.T], False


def _not_numbers(column: Any, name: str) -> ValueError:
    found = f"dtype {column.dtype}"
    if column.dtype.kind in "OU":
        for row, value in enumerate(column):
            try:
                float(value if isinstance(value, str) else 0)
            except ValueError:
                found = f"{str(value)!r} in row {row}"
                break
    in_table = name.startswith("Column") and name.endswith("of series")
    return ValueError(
        f"{name} must hold real numbers, got {found}. Pass timestamps as times, encode text as "
        "numbers, and mark missing values with NaN."
        + (" To forecast only some columns, name them as target." if in_table else "")
    )


def _as_floats(column: Any, name: str) -> FloatArray:
    if column.dtype.kind not in "biufO":
        raise _not_numbers(column, name)
    if is_pandas_series(column) and column.dtype.kind == "O":
        column = column.astype(object).where(column.notna(), np.nan)
    try:
        if is_pandas_series(column):
            plain = column.dtype == np.float64
            column = column.to_numpy() if plain else column.to_numpy(np.float64, na_value=np.nan)
        floats: FloatArray = np.ma.filled(column.astype(np.float64), np.nan)
    except (TypeError, ValueError) as error:
        raise _not_numbers(column, name) from error
    infinite = np.flatnonzero(np.isinf(floats))
    if infinite.size:
        raise ValueError(
            f"{name} is infinite in row {infinite[0]}. Correct it, or mark it as missing with NaN."
        )
    return floats
