"""Give lagged rows the container and the typed columns of the user's table."""

from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import get_pandas, is_pandas_dataframe, is_pandas_series

from sklearn_stability._utils import FloatArray, Matrix
from sklearn_stability.timeseries._columns import is_pandas


def features_like(
    data: Matrix,
    values: FloatArray,
    names: list[str],
    index: Any,
    typed: "list[nw.Series[Any]] | None" = None,
) -> Matrix:
    """Return `values`, followed by the `typed` columns, as a table of the library of `data`."""
    if is_pandas(data):
        frame = get_pandas().DataFrame(values, index=index, columns=names, copy=False)
        for column in typed or ():
            frame[column.name] = column.to_native().set_axis(index)
        return frame
    wrapped = nw.from_native(data, allow_series=True, pass_through=True)
    if not isinstance(wrapped, nw.Series | nw.DataFrame):
        return np.ascontiguousarray(values)
    table = nw.from_dict(dict(zip(names, values.T, strict=True)), backend=wrapped.implementation)
    return (table.with_columns(*typed) if typed else table).to_native()


def targets_like(
    data: Matrix, values: FloatArray, index: Any, names: list[str], flat: bool
) -> Matrix:
    """Return values of the columns of `data` in the same kind of container."""
    if is_pandas_dataframe(data):
        return get_pandas().DataFrame(values, index=index, columns=data.columns.copy())
    if not flat:
        return features_like(data, values, names, index)
    if is_pandas_series(data):
        return get_pandas().Series(values[:, 0], index=index, name=data.name, copy=False)
    series = nw.from_native(data, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return values[:, 0]
    return nw.new_series(series.name, values[:, 0], backend=series.implementation).to_native()
