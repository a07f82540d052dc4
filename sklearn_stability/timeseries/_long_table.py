"""Take the arguments of `make_lagged` that name columns out of a table."""

from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe

from sklearn_stability._utils import Matrix, count_rows
from sklearn_stability.timeseries._columns import is_pandas


@dataclass(frozen=True)
class Parts:
    """The columns of a forecasting problem, each in the user's own kind of container."""

    target: Matrix
    covariates: Matrix
    known: Matrix
    static: Matrix
    times: Matrix
    ids: Matrix


def split_table(series: Matrix, target: Any, **others: Any) -> Parts:
    """Replace names by columns. Without `target`, the columns that nothing names are targets."""
    if target is not None:
        names = target if isinstance(target, list | tuple) else [target]
        values = _select(series, list(names), "target", flat=names is not target)
    named: dict[str, list[Any]] = {}
    for argument, value in others.items():
        is_list = isinstance(value, list | tuple) and argument not in ("times", "ids")
        if isinstance(value, str) or (is_list and all(isinstance(name, str) for name in value)):
            named[argument] = [value] if isinstance(value, str) else list(value)
            flat = argument in ("times", "ids")
            others[argument] = _select(series, named[argument], argument, flat) if value else None
    if target is None:
        used = [name for listed in named.values() for name in listed]
        names = [name for name in _column_names(series) if name not in used]
        if used and not names:
            raise ValueError("No column of series is left to forecast. Name one as target.")
        values = _select(series, names, "target", flat=len(names) == 1) if used else series
    if "ids" in named and named["ids"] == named.get("times"):
        raise ValueError(f"times and ids both name {named['ids'][0]!r}. Name a column for each.")
    for argument in ("times", "ids"):
        if both := [name for name in named.get(argument, ()) if name in names]:
            raise ValueError(f"target and {argument} both name {both[0]!r}. Name another target.")
    for argument in ("known", "static"):
        if leaked := [name for name in named.get(argument, ()) if name in names]:
            raise ValueError(
                f"{argument} names the target, {leaked[0]!r}, so each row would hold its own "
                f"answer. Remove it from {argument}."
            )
    return Parts(values, **others)


def check_alignment(table: Matrix, argument: str, series: Matrix) -> None:
    """Refuse columns whose rows may not be those of `series`."""
    if count_rows(table) != count_rows(series):
        raise ValueError(
            f"{argument} has {count_rows(table)} rows and series has {count_rows(series)}. "
            "Join them on their times first."
        )
    if is_pandas(series) and is_pandas(table) and not _same_index(series, table):
        raise ValueError(
            f"{argument} and series have different indexes, so their rows may not be simultaneous. "
            f"Use {argument}.reindex(series.index)."
        )


def _same_index(series: Matrix, other: Matrix) -> bool:
    # Unlike Index.equals, == sees through time zones; unlike ==, equals matches missing labels.
    first, second = series.index, other.index
    return bool(first.equals(second) or (first.nlevels == second.nlevels and all(first == second)))


def _column_names(series: Matrix) -> list[Any]:
    if is_pandas_dataframe(series):
        return list(series.columns)
    frame = nw.from_native(series, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise ValueError("series is a lazy frame. Collect it first.")
    return frame.columns if isinstance(frame, nw.DataFrame) else []


def _select(series: Matrix, names: list[Any], argument: str, flat: bool) -> Matrix:
    columns = _column_names(series)
    levels = list(series.index.names) if is_pandas(series) and argument != "target" else []
    for name in names:
        if not np.isscalar(name):
            raise ValueError(
                f"{argument} must be the name of a column of series, or a list of names."
            )
        if names.count(name) > 1:
            raise ValueError(f"{argument} names {name!r} twice. Name it once.")
        if columns.count(name) > 1:
            raise ValueError(f"series has several columns named {name!r}. Rename one.")
        if name not in columns and name not in levels:
            has = f"Its columns are {columns}." if columns else "Pass a table as series."
            if len(columns) == 1 and str(name) in str(columns[0]):
                has += " If the table came from a file, read it with the right separator."
            raise ValueError(f"{argument} names {name!r}, which is not a column of series. {has}")
    if not is_pandas(series):
        frame = nw.from_native(series, eager_only=True)
        return (frame[names[0]] if flat else frame.select(names)).to_native()
    if flat:
        return series[names[0]] if names[0] in columns else series.index.get_level_values(names[0])
    table = series.to_frame() if series.ndim == 1 else series
    extra = {name: table.index.get_level_values(name) for name in names if name not in columns}
    return (table.assign(**extra) if extra else table)[names]
