"""Read one column of times from pandas, polars, Arrow, NumPy or plain Python."""

import datetime as dt
import re
from numbers import Real
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
from narwhals.dependencies import get_pandas, get_pyarrow, is_pandas_index, is_pandas_series
from numpy.typing import NDArray

from sklearn_stability._utils import format_duration, nanoseconds_per_tick, to_nanoseconds
from sklearn_stability.timeseries._dates import looks_like_dates, parse_dates, sample_rows

#: One time per row: datetime64 or timedelta64 (in microseconds or nanoseconds), or numbers.
Times: TypeAlias = NDArray[Any]

_ENDS_IN_OFFSET = re.compile(r":[\d.]+\s*(Z|UTC|[+-]\d\d(:?\d\d)?)\s*$")


def as_times(values: object, name: str, *, n_rows: int | None = None, local: bool = False) -> Times:
    """Return `values` as a new one-dimensional array of times, none of them missing.

    Timestamps, dates (as text too) and periods or intervals (by their start) become datetime64,
    elapsed times become timedelta64, and numbers stay numbers. Times with a zone are given in UTC,
    or as the clock on the wall showed them if `local` is true.
    """
    times = _to_numpy(values, local)
    if times.ndim == 2 and times.shape[1] == 1:
        times = times[:, 0]
    if times.ndim != 1 or n_rows not in (None, len(times)):
        rows = "" if n_rows is None else f" ({n_rows} rows)"
        raise ValueError(f"{name} must hold one time per row{rows}, got shape {times.shape}.")
    if times.dtype.kind in "OSUT" and looks_like_dates(times):
        times = parse_dates(_texts(times, name), name, local)
    elif times.dtype == object:
        times = _from_objects(times, name, local)
    if times.dtype.kind not in "mMiuf":
        raise _not_times(name, f"dtype {times.dtype}")
    present = np.isfinite(np.asarray(times))
    if not present.all() or np.ma.is_masked(times):
        raise _missing_time(name, int(np.argmax(~present | np.ma.getmaskarray(times))))
    times = np.asarray(times)
    if times.dtype.kind in "mM":
        return _in_standard_unit(times, name)
    # Differences between narrow numbers would overflow.
    return times.astype(f"{times.dtype.kind}8")


def format_time(time: object) -> str:
    """Write one time without trailing zeros."""
    if isinstance(time, np.datetime64):
        return str(np.datetime_as_string(time, unit="auto"))
    if isinstance(time, np.timedelta64) and (nanoseconds := to_nanoseconds(time)) is not None:
        return format_duration(nanoseconds)
    return str(time)


def usual_spacing(times: Times) -> float | None:
    """Return the median distance between distinct times in order, in nanoseconds for timestamps."""
    is_timed = times.dtype.kind in "mM"
    distances = np.diff(times.astype(np.int64) if is_timed else times)
    distances = distances[distances > 0]
    if not distances.size:
        return None
    return float(np.median(distances)) * (nanoseconds_per_tick(times) if is_timed else 1)


def holds_times(column: Any) -> bool:
    """Whether a pandas index holds timestamps, durations, periods, or dates as text."""
    column = getattr(column, "categories", column)
    column = getattr(column, "left", column)  # intervals
    if column.dtype.kind in "mM":
        return True
    if column.dtype.kind not in "OSU":
        return False
    sample = column[sample_rows(len(column))].dropna()
    kinds = ("period", "date", "datetime", "datetime64", "timedelta", "timedelta64")
    return sample.inferred_type in kinds or looks_like_dates(sample)


def as_index(column: Any) -> Any:
    """Return a pandas column as an index of the same type. pandas 2 warns if it infers one."""
    return get_pandas().Index(column, dtype=column.dtype)


def _to_numpy(values: Any, local: bool) -> Times:
    if isinstance(values, np.ndarray) and "time" in (values.dtype.names or ()):
        return values["time"]  # the groups of a panel
    if is_pandas_series(values) or is_pandas_index(values):
        index = as_index(values)
        if isinstance(index, get_pandas().PeriodIndex):
            index = index.to_timestamp()
        if isinstance(index, get_pandas().CategoricalIndex) and not index.hasnans:
            index = index.categories.take(index.codes)
        index = getattr(index, "left", index)
        if getattr(index, "tz", None) is not None:
            index = index.tz_localize(None) if local else index.tz_convert(None)
        return np.asarray(index)
    if isinstance(values, list | tuple) and values and isinstance(values[0], np.datetime64):
        return np.fromiter(values, dtype=object)  # NumPy would join their units unchecked.
    if (arrow := get_pyarrow()) and isinstance(values, arrow.Array):
        values = arrow.chunked_array([values])
    column = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(column, nw.DataFrame) and column.shape[1] == 1:
        column = column[:, 0]
    if local and isinstance(column, nw.Series) and column.dtype == nw.Datetime:
        values = column.dt.replace_time_zone(None).to_numpy()
    elif isinstance(column, nw.Series) and column.dtype in (nw.String, nw.Categorical, nw.Enum):
        values = np.array(column.to_list(), dtype=object)
    array: Times = np.asanyarray(values)
    return array


def _texts(values: Times, name: str) -> list[str]:
    texts = (values.astype(str) if values.dtype.kind == "S" else values).tolist()
    for row, text in enumerate(texts):
        if is_missing(text) if not isinstance(text, str) else text.strip() in ("", "NaT"):
            raise _missing_time(name, row)
    return [str(text) for text in texts]


def is_missing(value: Any) -> bool:
    """Whether one value is None, NaN, NaT or NA."""
    pandas = get_pandas()
    return bool(value is None or (pandas and value is pandas.NA) or np.any(value != value))


def _from_objects(values: Times, name: str, local: bool) -> Times:
    """Convert Python objects one by one, since NumPy drops time zones and nanoseconds."""
    pandas = get_pandas()
    times: list[Any] = []
    kinds = set()
    for row, value in enumerate(values):
        if is_missing(value):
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
    try:
        joined = np.array(times)
        fits = joined.dtype.kind not in "mM" or all(
            time.dtype == joined.dtype or new.astype(time.dtype) == time
            for new, time in zip(joined, times, strict=True)
        )
    except OverflowError:
        fits = False
    if not fits:
        raise ValueError(f"{name} mixes units that cannot hold each other's times. Use one unit.")
    return joined


def _in_standard_unit(times: Times, name: str) -> Times:
    """Use the two units that every dataframe library accepts."""
    unit = np.datetime_data(times.dtype)[0]
    # Nanoseconds cannot hold a difference of 292 years.
    standard = "ns" if unit == "ns" and _span_fits(times) else "us"
    try:
        converted = times.astype(f"{times.dtype.kind}8[{standard}]")
        fits = np.bool_(unit == standard) or np.all(converted.astype(times.dtype) == times)
    except OverflowError:  # Older releases of NumPy wrap around instead.
        fits = np.False_
    if not (fits and _span_fits(converted)):
        raise ValueError(f"{name} has times that microseconds cannot hold; check its unit, {unit}.")
    return converted


def _span_fits(times: Times) -> bool:
    ticks = times.astype(np.int64) if not times.dtype.isnative else times.view(np.int64)
    return not len(ticks) or int(ticks.max()) - int(ticks.min()) <= np.iinfo(np.int64).max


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


def zone_of(values: Any) -> Any:
    """Return the time zone of a column of timestamps, or None. Text with offsets counts as UTC."""
    if is_pandas_series(values) or is_pandas_index(values):
        zone, first = getattr(as_index(values), "tz", None), list(values.take([0]))
    elif isinstance(
        column := nw.from_native(values, series_only=True, pass_through=True), nw.Series
    ):
        zone, first = getattr(column.dtype, "time_zone", None), column[:1].to_list()
    else:
        zone, first = None, list(np.ravel(values[:1]))
    if zone is None and isinstance(first[0], str) and _ENDS_IN_OFFSET.search(first[0]):
        return dt.timezone.utc
    return zone or getattr(first[0], "tzinfo", None)
