"""Calendars that are not evenly spaced: pandas offsets, local days in UTC, and opening hours."""

from typing import Any

import numpy as np
from narwhals.dependencies import get_pandas

from sklearn_stability._utils import IntArray
from sklearn_stability.timeseries._times import Times

_ONE_DAY, _ONE_HOUR = np.timedelta64(1, "D"), np.timedelta64(60, "m")
_SHORTEST_SEASON = np.timedelta64(28, "D")


def read_offset(step: object) -> Any:
    """Return `step` as a pandas offset that moves forward, or None."""
    pandas = get_pandas()
    if pandas is None or not isinstance(step, str | pandas.offsets.BaseOffset):
        return None
    try:
        offset, start = pandas.tseries.frequencies.to_offset(step), pandas.Timestamp("2001-01-01")
        return offset if offset.n > 0 and start < start + offset < start + offset + offset else None
    except (ValueError, OverflowError):
        return None


def offset_places(times: Times, offset: Any) -> IntArray:
    """Return the place of each time on the grid of a pandas offset, and -1 if it is off it."""
    if not len(times):
        return np.zeros(0, dtype=np.int64)
    grid = get_pandas().date_range(times.min(), times.max(), freq=offset)
    return np.asarray(grid.get_indexer(times), dtype=np.int64)


def wall_clocks(times: Times, local_times: Times, sample: slice) -> list[Times]:
    """List what the clock on the wall may have shown, `local_times` first.

    Local days that were converted to UTC have lost their zone. They fall at one time of day, or
    at two that are an hour apart for a season each, and perhaps on the day before or after.
    """
    if times.dtype.kind != "M" or len(times) < 2:
        return [local_times]
    if np.any(np.diff(times[sample]) < _ONE_DAY - _ONE_HOUR) or np.any(times != local_times):
        return [local_times]
    half_day = 12 * _ONE_HOUR
    shifts = (times - times[0] + half_day) % _ONE_DAY - half_day
    sizes = np.unique(np.abs(shifts))
    if len(np.unique(shifts)) > 2 or (
        len(sizes) > 1 and sizes[1] not in (_ONE_HOUR, _ONE_HOUR / 2)
    ):
        return [local_times]
    changes = np.flatnonzero(shifts[sample][1:] != shifts[sample][:-1])
    if np.any(times[sample][changes[1:] + 1] - times[sample][changes[:-1]] < _SHORTEST_SEASON):
        return [local_times]
    steady = times - shifts
    if len(sizes) == 1 and steady[0] == steady[0].astype("M8[D]"):
        return [local_times]
    return [local_times, steady, steady + _ONE_DAY, steady - _ONE_DAY]


def opening_steps(local_times: Times) -> IntArray | None:
    """Number rows that keep the same hours on weekdays, or return None if they do not.

    Nights and weekends are then no holes.
    """
    days = local_times.astype("M8[D]")
    if len(np.unique(days)) < 5 or not np.all(np.is_busday(days)):
        return None
    hours, slots = np.unique(local_times - days, return_inverse=True)
    if len(hours) < 2 or len(np.unique(np.diff(hours))) > 1:
        return None
    if np.busday_count(days[0], days[-1], weekmask="Sun") < 1:
        return None
    # Local hours in UTC move with summer time, so that no day has both the first and the last.
    if not np.isin(days[slots == 0], days[slots == len(hours) - 1]).any():
        return None
    steps: IntArray = np.busday_count(days[0], days) * len(hours) + slots - slots[0]
    return steps if np.all(np.diff(steps) > 0) and len(steps) > 0.8 * steps[-1] else None
