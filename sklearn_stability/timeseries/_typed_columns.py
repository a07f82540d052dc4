"""Read and check the known and static columns, which keep their types."""

from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils import Matrix
from sklearn_stability.timeseries._columns import Columns, is_pandas
from sklearn_stability.timeseries._layout import Layout
from sklearn_stability.timeseries._long_table import check_alignment


def typed_columns(table: Matrix, argument: str, series: Matrix) -> list["nw.Series[Any]"]:
    """Return each column with its own type, ready to stand in a table like `series`."""
    if table is None:
        return []
    own = nw.from_native(series, allow_series=True, pass_through=True)
    if not isinstance(own, nw.Series | nw.DataFrame):
        raise ValueError(
            f"{argument} columns keep their names and types, so series must be a pandas, polars or "
            "Arrow series or table, not an array."
        )
    if is_pandas(table):
        frame = table.to_frame(table.name or argument) if table.ndim == 1 else table
        wrapped: Any = nw.from_native(frame.rename(columns=str).reset_index(drop=True))
    else:
        wrapped = nw.from_native(table, allow_series=True, pass_through=True)
    if not isinstance(wrapped, nw.Series | nw.DataFrame):
        if np.ndim(table) != 1:
            raise ValueError(f"{argument} must be names of columns, a table, or one column.")
        wrapped = nw.new_series(argument, np.asarray(table), backend=own.implementation)
    if wrapped.implementation != own.implementation:
        raise ValueError(f"{argument} and series come from different libraries. Convert one.")
    columns = [wrapped] if isinstance(wrapped, nw.Series) else list(wrapped.iter_columns())
    check_alignment(table, argument, series)
    return [column.alias(column.name or argument) for column in columns]


def is_null(column: "nw.Series[Any]") -> NDArray[np.bool_]:
    """Return where a column is null or NaN."""
    missing = np.asarray(column.is_null().to_numpy(), dtype=bool)
    if column.dtype.is_float():
        missing = missing | np.isnan(column.fill_null(0.0).to_numpy().astype(np.float64))
    return missing


def refuse_leak(column: "nw.Series[Any]", targets: Columns) -> None:
    """Refuse a known column that is a copy of a target."""
    if not (column.dtype.is_numeric() or column.dtype == nw.Boolean):
        return
    values = column.cast(nw.Float64).fill_null(np.nan).to_numpy().astype(np.float64)
    for name, target in zip(targets.names, targets.values.T, strict=True):
        both = ~(np.isnan(values) | np.isnan(target))
        if both.any() and np.array_equal(values[both], target[both]) and np.ptp(target[both]):
            raise ValueError(
                f"The known column {column.name!r} has the values of the target, {name!r}, so each "
                "row would hold its own answer. Remove it from known."
            )


def check_static(column: "nw.Series[Any]", layout: Layout) -> None:
    """Refuse a static column that changes within a series."""
    first = column[layout.rows_at(layout.firsts)[layout.series_of_rows()]]
    first = nw.maybe_reset_index(first)
    absent, first_absent = is_null(column), is_null(first)
    differs, both = absent != first_absent, np.flatnonzero(~(absent | first_absent))
    differs[both] = (column[both] != first[both]).to_numpy()
    if differs.any():
        row = int(differs.argmax())
        raise ValueError(
            f"The static column {column.name!r} changes within a series, from {first[row]} to "
            f"{column[row]} in row {row}. If a value was left out, fill it in. If the values are "
            "known in advance, list the column in known, and otherwise in covariates."
        )
