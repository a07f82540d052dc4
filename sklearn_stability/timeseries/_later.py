"""The same rows at later times, to find out whether some code reads the times."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import narwhals as nw
from narwhals.dependencies import get_pandas

from sklearn_stability._utils import Matrix
from sklearn_stability.timeseries._labels import clock_levels, index_levels
from sklearn_stability.timeseries._times import holds_times

_Delays = Sequence[dt.timedelta]


def has_dates(X: Matrix) -> bool:
    """Whether the index or a column of X holds timestamps, and not only numbers of rows."""
    return any(map(holds_times, index_levels(X))) or bool(date_columns(X))


def postponed(X: Matrix, delays: _Delays) -> Matrix | None:
    """Return a copy of X with each row's times put off by its delay, or None if it has no times.

    Dates are moved in the index and in the columns alike, so their differences stay the same.
    Without dates, an index of numbers moves by one for each minute.
    """
    levels, names = index_levels(X), date_columns(X)
    moves = [holds_times(level) for level in levels]
    if not (any(moves) or names):
        clocks = levels if len(levels) == 1 else clock_levels(levels)
        moves = [level.dtype.kind in "iuf" and any(map(level.equals, clocks)) for level in levels]
    if names:
        frame = nw.from_native(X, eager_only=True)
        X = frame.with_columns(_column(frame[name], delays) for name in names).to_native()
    if not any(moves):
        return X if names else None
    pandas = get_pandas()
    levels = [
        pandas.Index(list(map(_later, level.tolist(), delays)), name=level.name) if move else level
        for level, move in zip(levels, moves, strict=True)
    ]
    return X.copy().set_axis(pandas.MultiIndex.from_arrays(levels) if levels[1:] else levels[0])


def date_columns(X: Matrix) -> list[str]:
    """Return the names of the columns that have a type of dates or timestamps."""
    if hasattr(X, "iloc") and not (
        X.ndim == 2 and any(dtype.kind == "M" for dtype in X.dtypes) and X.columns.is_unique
    ):
        return []
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    schema = frame.schema if isinstance(frame, nw.DataFrame) else {}
    return [name for name, dtype in schema.items() if dtype in (nw.Date, nw.Datetime)]


def _column(column: "nw.Series[Any]", delays: _Delays) -> "nw.Series[Any]":
    values = list(map(_later, column.to_list(), delays))
    return nw.new_series(column.name, values, column.dtype, backend=column.implementation)


def _later(time: Any, delay: dt.timedelta) -> Any:
    if time is None or time != time:
        return time
    if isinstance(time, int | float):
        return time + delay // dt.timedelta(minutes=1)
    if isinstance(time, str):
        later = dt.datetime.fromisoformat(time) + delay
        return later.isoformat("T" if "T" in time else " ")[: len(time)]
    if hasattr(time, "start_time"):
        return (time.start_time + delay).to_period(time.freq)
    if not isinstance(time, dt.datetime) or time.tzinfo is None:
        return time + delay
    # Across a change to summer time, the local and the universal hour cannot both be kept. An
    # earlier time serves as well, and is needed with pytz, which has no summer time after 2037.
    moved = time + delay, time - delay
    return next((other for other in moved if other.utcoffset() == time.utcoffset()), time)
