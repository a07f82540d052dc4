"""Read the columns that identify a row: its times and its series."""

import datetime as dt
import re
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_pandas_index, is_pandas_series
from numpy.typing import NDArray

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.records._layout import to_ticks

TEXT = nw.String, nw.Categorical, nw.Enum
_ENDS_IN_ZONE = re.compile(r"(?:\d[t _]\d|:\d|[ap]m).*?(?:z|utc|gmt|[+-]\d)", re.IGNORECASE)


class Ticks(NamedTuple):
    """A column of times, and what kind they were."""

    values: FloatArray
    has_dates: bool
    is_zoned: bool


def read_ticks(column: Any, name: str, has_dates: bool | None = None) -> Ticks:
    """Read times. Text and Python objects are converted once for each distinct value."""
    label, series = f"Column {name!r}", _as_series(column)
    if series is not None and series.dtype not in TEXT:
        zone = getattr(series.dtype, "time_zone", None)
        return Ticks(*to_ticks(column, label, has_dates), zone is not None)
    dtype = getattr(column, "dtype", None)
    if getattr(dtype, "tz", None) or (isinstance(dtype, np.dtype) and dtype.kind in "mMiuf"):
        return Ticks(*to_ticks(column, label, has_dates), hasattr(dtype, "tz"))
    try:
        values, codes = _distinct(column)
        ticks, is_dated = to_ticks(np.fromiter(values, dtype=object), label, has_dates)
    except (TypeError, ValueError):
        # The whole column is read again, so that the error names the table's own row.
        values, codes = list(column if series is None else series), np.arange(len(column))
        ticks, is_dated = to_ticks(np.fromiter(values, dtype=object), label, has_dates)
    return Ticks(ticks[codes], is_dated, _has_zone(values[0]))


def read_series(column: Any, name: str) -> tuple[IntArray, NDArray[Any]]:
    """Return each row's place among the sorted ids, and those ids."""
    series = _as_series(column)
    if series is not None and series.null_count():
        raise _missing_id(name, int(series.is_null().to_numpy().argmax()))
    labels, codes = _distinct(column)
    ids = np.fromiter(labels, dtype=object)
    missing = np.array([_is_missing(label) for label in labels], dtype=bool)
    if missing.any():
        raise _missing_id(name, int(missing[codes].argmax()))
    ids, places = sorted_ids(ids, name)
    return places[codes], ids


def sorted_ids(ids: NDArray[Any], name: str | None) -> tuple[NDArray[Any], IntArray]:
    """Return the distinct ids in order, and each entry's place among them."""
    try:
        return np.unique(ids, return_inverse=True)
    except TypeError:
        raise mixed_ids(name) from None


def mixed_ids(name: str | None) -> ValueError:
    """Return the error for ids that cannot be compared."""
    return ValueError(f"Column {name!r} mixes kinds of id, such as text and numbers. Use one kind.")


def check_same_zoning(first: str, is_zoned: bool | None, second: str, other: bool | None) -> None:
    """Refuse times with a zone beside times without. None stands for a table with no rows."""
    if {is_zoned, other} == {True, False}:
        zoned, naive = (first, second) if is_zoned else (second, first)
        raise ValueError(
            f"There is a time zone in {zoned} but none in {naive}, so their times cannot be "
            "compared. Give both a zone, for example with tz_localize, or give both in UTC "
            "without one."
        )


def _as_series(column: Any) -> Any:
    """Wrap a polars or Arrow column, and return None for any other."""
    if is_pandas_series(column):
        return None
    wrapped = nw.from_native(column, allow_series=True, pass_through=True)
    return wrapped if isinstance(wrapped, nw.Series) else None


def _distinct(column: Any) -> tuple[list[Any], IntArray]:
    """Return the distinct values, and each row's place among them."""
    if is_pandas_series(column) or is_pandas_index(column):
        if column.dtype == object and _has_zone_object(column.to_numpy()):
            return _distinct(column.to_numpy())
        codes, values = column.factorize()
        # A missing value has the code −1, which picks the last entry.
        return values.tolist() + [None] * bool((codes < 0).any()), codes
    if (series := _as_series(column)) is not None:
        if series.null_count():
            raise ValueError("A value is missing.")
        if hasattr(column, "type") and hasattr(column.type, "value_type"):  # Arrow's categories
            series = _as_series(column.cast(column.type.value_type))
        elif series.dtype in TEXT:
            series = series.cast(nw.String)
        values = series.unique().to_list()
        codes = series.replace_strict(values, list(range(len(values))), return_dtype=nw.Int64)
        return values, codes.to_numpy()
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        values, codes = np.unique(column, return_inverse=True)
        return values.tolist(), codes
    labels = column.tolist() if isinstance(column, np.ndarray) else list(column)
    if _has_zone_object(labels):
        # The two readings of the hour that summer time repeats compare as equal.
        return labels, np.arange(len(labels))
    places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
    return list(places), np.fromiter(map(places.__getitem__, labels), dtype=np.int64)


def _has_zone_object(values: Any) -> bool:
    return len(values) > 0 and isinstance(values[0], dt.datetime) and _has_zone(values[0])


def _has_zone(time: Any) -> bool:
    if isinstance(time, str):
        return _ENDS_IN_ZONE.search(time) is not None
    return getattr(time, "tzinfo", None) is not None


def _is_missing(label: Any) -> bool:
    try:
        return bool(label is None or label != label)
    except TypeError:  # pandas.NA
        return True


def _missing_id(name: str, row: int) -> ValueError:
    return ValueError(f"Row {row:,} of column {name!r} has no id. Fill it in, or drop such rows.")
