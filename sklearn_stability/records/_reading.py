"""Read a table of forecasts from pandas, polars, Arrow, a lazy frame or a dict of arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils import FloatArray, IntArray, brief, check_count, check_span
from sklearn_stability.records._layout import Layout, to_ticks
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
    columns = _Columns(table)
    if issued is not None and horizon is not None:
        raise ValueError(
            "Pass issued or horizon, and not both: each says when forecasts were made."
        )
    if horizon is None and issued is None:
        if "cutoff" not in columns.names:
            raise ValueError(
                "Say when the forecasts were made. Pass issued, the name of a column of issue "
                "times, or horizon, such as 1 for one step ahead or '48h'."
            )
        issued = "cutoff"
    if series is None and "unique_id" in columns.names:
        series = "unique_id"
    keys = {"actual": actual, "time": time, "issued": issued, "series": series}
    for argument, name in keys.items():
        columns.require(name, argument)
    if forecasts is None:
        forecasts = [n for n in columns.names if n not in keys.values() and columns.is_numeric(n)]
    names = (forecasts,) if isinstance(forecasts, str) else tuple(forecasts)
    if not names or len({actual, *names}) <= len(names):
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
        to_ticks(columns.first(time), f"Column {time!r}")[1],
    )
    layout.known_at_issue(np.zeros(1))  # so that a span of the wrong kind is refused now
    return layout


def read_rows(table: Any, layout: Layout) -> Forecasts:
    """Return the checked rows of a table. A lazy frame stays lazy."""
    columns = _Columns(table)
    for name in (layout.actual, layout.time, layout.issued, layout.series, *layout.forecasts):
        columns.require(name, "the record")
    if isinstance(columns.frame, nw.LazyFrame):
        return LazyRows.checked(layout, columns.frame)

    def ticks(name: str) -> FloatArray:
        return to_ticks(columns.get(name), f"Column {name!r}", layout.has_dates)[0]

    time = ticks(layout.time)
    names = (layout.actual, *layout.forecasts)
    values = {name: _numbers(columns.get(name), name, len(time)) for name in names}
    series = np.zeros(len(time), dtype=np.int64), np.array([0], dtype=object)
    if layout.series is not None:
        series = _series_codes(columns.get(layout.series), layout.series)
    return Rows.checked(
        layout, ticks(layout.issued) if layout.issued else time, time, *series, values
    )


class _Columns:
    """A table's columns by name. The named levels of a pandas index count as columns."""

    def __init__(self, table: Any) -> None:
        self.frame: Any = None
        if is_pandas(table) and hasattr(table, "columns"):
            levels = {level.name: level for level in index_levels(table) if level.name is not None}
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
        if name is not None and name not in self.columns:
            raise ValueError(
                f"The table has no column {name!r} for {argument}. Its columns are "
                f"{brief(self.names)}."
            )

    def get(self, name: str) -> Any:
        return self.columns[name] if self.frame is None else self.frame[name].to_native()

    def first(self, name: str) -> Any:
        """Return enough of a column to tell its kind."""
        if isinstance(self.frame, nw.LazyFrame):
            return self.frame.select(name).head(1).collect()[name].to_native()
        return self.get(name)

    def is_numeric(self, name: str) -> bool:
        if self.frame is not None:
            return bool(self.columns[name].is_numeric())
        column = self.columns[name]
        return (column if hasattr(column, "dtype") else np.asarray(column)).dtype.kind in "fiub"


def _numbers(column: Any, name: str, n_rows: int) -> FloatArray:
    values = read_columns(column, f"Column {name!r}", name).values
    if values.shape != (n_rows, 1):
        raise ValueError(
            f"Column {name!r} has shape {values.shape}, but there are {n_rows:,} times."
        )
    return values[:, 0]


def _series_codes(column: Any, name: str) -> tuple[IntArray, NDArray[Any]]:
    wrapped = nw.from_native(column, allow_series=True, pass_through=True)
    labels = wrapped.to_list() if isinstance(wrapped, nw.Series) else np.asarray(column).tolist()
    try:
        ids = sorted(set(labels))
        if any(label is None or label != label for label in ids):
            raise TypeError
    except TypeError:
        raise ValueError(f"Column {name!r} must hold one kind of id, and none missing.") from None
    place = {label: number for number, label in enumerate(ids)}
    return np.array([place[label] for label in labels], dtype=np.int64), np.array(ids, dtype=object)
