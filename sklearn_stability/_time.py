"""Read timestamps and durations from pandas, polars, Arrow, NumPy or plain Python."""

import datetime as dt
import re
from fractions import Fraction
from numbers import Real
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
from narwhals.dependencies import (
    get_pandas,
    get_pyarrow,
    is_pandas_dataframe,
    is_pandas_index,
    is_pandas_series,
)
from numpy.typing import NDArray

from sklearn_stability._typing import Matrix

#: One time per row: datetime64 or timedelta64 (in microseconds or nanoseconds), or numbers.
Times: TypeAlias = NDArray[Any]
Duration: TypeAlias = str | dt.timedelta | np.timedelta64

_SECOND = 10**9
_DAY = 86_400 * _SECOND
# Case matters: to pandas, "M" is a month and "MS" is the start of one.
_NANOSECONDS_PER_UNIT = {
    spelling: nanoseconds
    for spellings, nanoseconds in [
        ("ns nanosecond nanoseconds", 1),
        ("us µs microsecond microseconds", 10**3),
        ("ms millisecond milliseconds", 10**6),
        ("s sec second seconds", _SECOND),
        ("m min minute minutes", 60 * _SECOND),
        ("h H hr hour hours", 3_600 * _SECOND),
        ("d D day days", _DAY),
        ("w W week weeks", 7 * _DAY),
    ]
    for spelling in spellings.split()
}
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?)\s*([^\W\d]+)\s*")


def read_times(X: Matrix, groups: object = None) -> Times | None:
    """Return the time of each row of `X`, or None when there is no clock.

    The times come from `groups` if it is given, and otherwise from a pandas time index or from
    the one time level of a MultiIndex. They are returned as `as_times` returns them.
    """
    if groups is not None:
        return as_times(groups, "groups", n_rows=count_rows(X))
    index = time_index(X)
    return None if index is None else as_times(index, "the index")


def count_rows(X: Matrix) -> int:
    """Return the number of rows of an array, a sparse matrix, a dataframe or a list."""
    try:
        return int(X.shape[0]) if hasattr(X, "shape") else len(X)
    except (TypeError, IndexError):
        raise ValueError(f"X must be an array or a dataframe, got {type(X).__name__}.") from None


def time_index(X: Matrix) -> Any:
    """Return the level of the pandas index of `X` that holds times, or None."""
    if not (is_pandas_dataframe(X) or is_pandas_series(X)):
        return None
    levels = [X.index.get_level_values(level) for level in range(X.index.nlevels)]
    clocks = [level for level in levels if _holds_times(level)]
    if len(clocks) > 1:
        raise ValueError(
            f"The index has {len(clocks)} time levels, {[clock.name for clock in clocks]}. "
            "Keep one with droplevel, or pass the times explicitly."
        )
    return clocks[0] if clocks else None


def as_times(values: object, name: str, *, n_rows: int | None = None, local: bool = False) -> Times:
    """Return `values` as a new one-dimensional array of times, none of them missing.

    Timestamps, dates and periods (by their start) become datetime64, elapsed times become
    timedelta64, and numbers stay numbers. Times with a zone are given in UTC, or as the clock on
    the wall showed them if `local` is true.
    """
    times = _to_numpy(values, local)
    if times.ndim == 2 and times.shape[1] == 1:
        times = times[:, 0]
    if times.ndim != 1 or n_rows not in (None, len(times)):
        rows = "" if n_rows is None else f" ({n_rows} rows)"
        raise ValueError(f"{name} must hold one time per row{rows}, got shape {times.shape}.")
    if times.dtype == object:
        times = _from_objects(times, name, local)
    if times.dtype.kind not in "mMiuf":
        raise _not_times(name, f"dtype {times.dtype}")
    missing = np.flatnonzero(~np.isfinite(np.asarray(times)) | np.ma.getmaskarray(times))
    if missing.size:
        raise _missing_time(name, int(missing[0]))
    times = np.array(times)
    if times.dtype.kind in "mM":
        return _in_standard_unit(times, name)
    # Differences between narrow numbers would overflow.
    return times.astype(f"{times.dtype.kind}8", copy=False)


def check_time_order(times: Times | None) -> None:
    """Raise a ValueError that names the first row earlier than the row before it."""
    if times is None:
        return
    backwards = np.flatnonzero(times[1:] < times[:-1])
    if backwards.size:
        row = int(backwards[0]) + 1
        raise ValueError(
            f"The rows must be in time order, but row {row} ({format_time(times[row])}) is earlier "
            f"than row {row - 1} ({format_time(times[row - 1])}), counting from 0. Sort the rows "
            "by time; this also interleaves series that are stacked one after another."
        )


def read_duration(value: object, name: str) -> int:
    """Return a fixed, non-negative duration in nanoseconds.

    A Python integer cannot overflow, as NumPy does silently when it mixes units.
    """
    nanoseconds = _nanoseconds(value)
    if nanoseconds is None:
        raise ValueError(
            f"{name} must be a fixed duration such as '24h', '90min', '7D' or a timedelta "
            f"(months and years have no fixed length), got {value!r}."
        )
    if nanoseconds < 0:
        raise ValueError(f"{name} must not be negative, got {value!r}.")
    return nanoseconds


def nanoseconds_per_tick(times: Times) -> int:
    """Return the resolution of datetime64 or timedelta64 values that `as_times` returned."""
    return _NANOSECONDS_PER_UNIT[np.datetime_data(times.dtype)[0]]


def format_duration(nanoseconds: int) -> str:
    """Write a duration so that `read_duration` reads it back, such as '1d12h'."""
    parts, rest = [], abs(nanoseconds)
    for unit in ("d", "h", "min", "s", "ms", "us", "ns"):
        amount, rest = divmod(rest, _NANOSECONDS_PER_UNIT[unit])
        if amount:
            parts.append(f"{amount}{unit}")
    return ("-" if nanoseconds < 0 else "") + ("".join(parts) or "0s")


def format_time(time: object) -> str:
    """Write one time without trailing zeros."""
    if isinstance(time, np.datetime64):
        return str(np.datetime_as_string(time, unit="auto"))
    if isinstance(time, np.timedelta64) and (nanoseconds := _nanoseconds(time)) is not None:
        return format_duration(nanoseconds)
    return str(time)


def _holds_times(index: Any) -> bool:
    index = getattr(index, "categories", index)
    return index.dtype.kind in "mM" or index.inferred_type in ("period", "date", "datetime")


def _to_numpy(values: Any, local: bool) -> Times:
    if is_pandas_series(values) or is_pandas_index(values):
        index = get_pandas().Index(values)
        if isinstance(index, get_pandas().PeriodIndex):
            index = index.to_timestamp()
        if getattr(index, "tz", None) is not None:
            index = index.tz_localize(None) if local else index.tz_convert(None)
        return np.asarray(index)
    if (arrow := get_pyarrow()) and isinstance(values, arrow.Array):
        values = arrow.chunked_array([values])
    column = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(column, nw.DataFrame) and column.shape[1] == 1:
        column = column[:, 0]
    if local and isinstance(column, nw.Series) and column.dtype == nw.Datetime:
        values = column.dt.replace_time_zone(None).to_numpy()
    array: Times = np.asanyarray(values)
    return array


def _from_objects(values: Times, name: str, local: bool) -> Times:
    """Convert Python objects one by one, since NumPy drops time zones and nanoseconds."""
    pandas = get_pandas()
    times: list[Any] = []
    kinds = set()
    for row, value in enumerate(values):
        if value is None or (pandas and value is pandas.NA) or np.any(value != value):
            raise _missing_time(name, row)
        if pandas and isinstance(value, pandas.Period):
            value = value.start_time
        zoned = isinstance(value, dt.datetime) and value.utcoffset() is not None
        if zoned:
            value = (value if local else value.astimezone(dt.timezone.utc)).replace(tzinfo=None)
        if hasattr(value, "to_numpy"):
            value = value.to_numpy()
        if isinstance(value, dt.date | np.datetime64):
            kinds.add("timestamps with a time zone" if zoned else "timestamps with no time zone")
            times.append(np.datetime64(value))
        elif isinstance(value, dt.timedelta | np.timedelta64):
            kinds.add("durations")
            times.append(np.timedelta64(value))
        elif isinstance(value, Real):
            kinds.add("numbers")
            times.append(value)
        else:
            raise _not_times(name, f"{value!r} in row {row}")
    if len(kinds) > 1:
        raise ValueError(f"{name} mixes {' and '.join(sorted(kinds))}. Use one kind of time.")
    return np.array(times)


def _in_standard_unit(times: Times, name: str) -> Times:
    """Use the two units that every dataframe library accepts."""
    unit = np.datetime_data(times.dtype)[0]
    converted = times.astype(f"{times.dtype.kind}8[{'ns' if unit == 'ns' else 'us'}]")
    if np.any(converted.astype(times.dtype) != times):
        raise ValueError(f"{name} has times that microseconds cannot hold; check its unit, {unit}.")
    return converted


def _nanoseconds(value: object) -> int | None:
    if isinstance(value, str):
        text = value.strip().removeprefix("-")
        amounts = _AMOUNT.findall(text)
        if not amounts or _AMOUNT.sub("", text):
            return None
        if any(unit not in _NANOSECONDS_PER_UNIT for _, unit in amounts):
            return None
        total = round(sum(Fraction(n) * _NANOSECONDS_PER_UNIT[unit] for n, unit in amounts))
        return int(-total if "-" in value else total)
    if isinstance(value, np.timedelta64):
        unit, multiple = np.datetime_data(value.dtype)
        if np.isnat(value) or unit not in _NANOSECONDS_PER_UNIT:
            return None
        return int(value.astype(np.int64)) * multiple * _NANOSECONDS_PER_UNIT[unit]
    if hasattr(value, "to_timedelta64"):  # pandas.Timedelta, which has nanoseconds
        return _nanoseconds(value.to_timedelta64())
    if isinstance(value, dt.timedelta):
        return value // dt.timedelta(microseconds=1) * 1_000
    if (pandas := get_pandas()) and isinstance(value, pandas.offsets.Tick | pandas.offsets.Day):
        return int(value.nanos)
    return None


def _missing_time(name: str, row: int) -> ValueError:
    return ValueError(
        f"Row {row} of {name} has a missing time (NaT, NaN, null or infinity). "
        "Drop such rows or fill in their times."
    )


def _not_times(name: str, found: str) -> ValueError:
    return ValueError(
        f"{name} must hold the time of each row, as timestamps or numbers, got {found}. "
        "Parse text first, for example with pandas.to_datetime."
    )
