"""Read a table of forecasts from pandas, polars, Arrow, a lazy frame or a dict of arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Number
from typing import Any

import narwhals as nw
import numpy as np

from sklearn_stability._utils import FloatArray, brief, check_count, check_span
from sklearn_stability.records._keys import check_same_zoning, read_series, read_ticks
from sklearn_stability.records._layout import Layout
from sklearn_stability.records._lazy import LazyRows
from sklearn_stability.records._rows import Rows
from sklearn_stability.records._sums import Forecasts
from sklearn_stability.timeseries import index_levels, is_pandas, read_columns


def read_layout(
    table: Any,
    actual: str,
    forecasts: str | Sequence[str] | None,
    time: str,
    issued: str | None,
    series: str | None,
    horizon: Any,
    delay: Any,
    lag: int | None,
) -> Layout:
    """Check the arguments of `TrackRecord` against a table, and fill in the defaults."""
    columns = _Columns(table, time)
    if issued is not None and horizon is not None:
        raise ValueError(
            "Pass issued or horizon, and not both: each says when forecasts were made."
        )
    if horizon is None and issued is None:
        if "cutoff" not in columns.names:
            raise ValueError(
                "Say when the forecasts were made. Pass issued, the name of a column of issue "
                "times, or horizon, such as 1 for one step ahead or '48h'. The table's "
                f"columns are {brief(columns.names)}."
            )
        issued = "cutoff"
    if series is None and "unique_id" in columns.names:
        series = "unique_id"
    keys = {"actual": actual, "time": time, "issued": issued, "series": series}
    for argument, name in keys.items():
        columns.require(name, argument)
    if columns.is_empty(time):
        raise ValueError("The table has no rows.")
    if forecasts is None:
        forecasts = [n for n in columns.names if n not in keys.values() and columns.is_numeric(n)]
    names = (forecasts,) if isinstance(forecasts, str) else tuple(forecasts)
    if not names:
        raise ValueError(
            f"The table has no numeric column of forecasts among {brief(columns.names)}. Convert "
            "them to numbers, and name them with forecasts."
        )
    for name in names:
        columns.require(name, "forecasts")
    if len({actual, *names}) <= len(names):
        raise ValueError(
            f"forecasts must name distinct columns other than {actual!r}, got {names}."
        )
    layout = Layout(
        actual,
        names,
        time,
        issued,
        series,
        None if horizon is None else check_span(horizon, "horizon"),
        check_span(delay, "delay", at_least=0),
        1 if lag is None else check_count(lag, "lag"),
        columns.has_dates(time),
    )
    layout.known_at_issue(np.zeros(1))  # so that a span of the wrong kind is refused now
    return layout


def read_rows(table: Any, layout: Layout) -> Forecasts:
    """Return the checked rows of a table. A lazy frame stays lazy."""
    if hasattr(table, "to_columns"):  # another record, whose columns give its times in UTC
        rows: Any = read_rows(table.to_columns(), layout)
        return replace(rows, is_zoned=table._rows.is_zoned)  # type: ignore[no-any-return]
    columns = _Columns(table, layout.time)
    for name in (layout.actual, layout.time, layout.issued, layout.series, *layout.forecasts):
        columns.require(name, "the record")
    if isinstance(columns.frame, nw.LazyFrame):
        return LazyRows.checked(layout, columns.frame)
    names = (layout.actual, *layout.forecasts)
    n_rows = len(columns.get(layout.time))
    for name in (layout.issued, layout.series, *names):
        if name is not None and (length := len(columns.get(name))) != n_rows:
            raise ValueError(
                f"Column {name!r} has {length:,} rows, but there are {n_rows:,} times."
            )
    if not n_rows:  # whose columns may have any type
        return Rows.empty(layout)
    step = time = read_ticks(columns.get(layout.time), layout.time, layout.has_dates)
    if layout.issued is not None:
        step = read_ticks(columns.get(layout.issued), layout.issued, layout.has_dates)
        check_same_zoning(
            f"column {layout.time!r}", time.is_zoned, f"column {layout.issued!r}", step.is_zoned
        )
    values = {name: _numbers(columns.get(name), name) for name in names}
    series = np.zeros(n_rows, dtype=np.int64), np.array([0], dtype=object)
    if layout.series is not None:
        series = read_series(columns.get(layout.series), layout.series)
    return Rows(layout, step.values, time.values, *series, values, time.is_zoned).checked()


class _Columns:
    """A table's columns by name. The named levels of a pandas index count as columns.

    So does a level of times without a name, if no column is called `time`.
    """

    def __init__(self, table: Any, time: str) -> None:
        self.frame: Any = None
        self.repeated: set[Any] = set()
        if is_pandas(table) and hasattr(table, "columns"):
            levels = {level.name: level for level in index_levels(table) if level.name is not None}
            for level in index_levels(table):
                if level.name is None and level.inferred_type in ("datetime64", "date", "period"):
                    levels.setdefault(time, level)
            self.repeated = set(table.columns[table.columns.duplicated()])
            self.columns: Mapping[Any, Any] = levels | dict(table.items())
        elif isinstance(table, Mapping):
            self.columns = table
        else:
            self.frame = nw.from_native(table, pass_through=True)
            if not isinstance(self.frame, nw.DataFrame | nw.LazyFrame):
                raise ValueError(
                    f"table must be a dataframe or a dict of columns, got {type(table).__name__}. "
                    "For plain arrays, use TrackRecord.from_arrays."
                )
            self.columns = self.frame.collect_schema()
        self.names = list(self.columns)

    def require(self, name: str | None, argument: str) -> None:
        if name in self.repeated:
            raise ValueError(f"The table has several columns called {name!r}. Keep one.")
        if name is not None and name not in self.columns:
            raise ValueError(
                f"The table has no column {name!r} for {argument}. Its columns are "
                f"{brief(self.names)}."
            )

    def get(self, name: str) -> Any:
        return self.columns[name] if self.frame is None else self.frame[name].to_native()

    def is_empty(self, name: str) -> bool:
        return not isinstance(self.frame, nw.LazyFrame) and not len(self.get(name))

    def has_dates(self, name: str) -> bool:
        if self.frame is not None:
            return not self.columns[name].is_numeric()
        return not self.is_numeric(name)

    def is_numeric(self, name: str) -> bool:
        column = self.columns[name]
        if self.frame is not None:
            return bool(column.is_numeric() or column == nw.Boolean)
        if getattr(getattr(column, "dtype", None), "kind", "O") != "O":
            return column.dtype.kind in "fiub"
        values = column.dropna() if hasattr(column, "dropna") else column
        first = next((value for value in values if value is not None and value == value), None)
        return isinstance(first, Number | np.bool_)


def _numbers(column: Any, name: str) -> FloatArray:
    if is_pandas(column) and column.dtype.kind not in "biuf" and column.isna().all():
        return np.full(len(column), np.nan)  # An empty column may have any type.
    values = read_columns(column, f"Column {name!r}", name).values
    if values.shape[1] != 1:
        raise ValueError(f"Column {name!r} must hold one number per row, got shape {values.shape}.")
    return values[:, 0]
