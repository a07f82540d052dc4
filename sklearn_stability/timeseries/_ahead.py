"""Continue a clock beyond its last row."""

import datetime as dt
from collections.abc import Callable
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from narwhals.dependencies import get_pandas, is_pandas_index

from sklearn_stability._utils import DAY, IntArray, nanoseconds_per_tick
from sklearn_stability.timeseries._layout import Layout
from sklearn_stability.timeseries._steps import Step
from sklearn_stability.timeseries._times import Times, as_times, zone_of

_ONE_DAY, _ONE_MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")


def times_ahead(layout: Layout, cells: IntArray, count: int) -> Times | None:
    """Return the times `count` steps after some rows, or None if the clock cannot tell them."""
    times = layout.times_at(cells)
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            ahead = _continued(layout, cells, times, count)
    except (OverflowError, ValueError, KeyError):  # beyond the type's range, or an unknown zone
        return None
    # NumPy wraps around instead.
    return ahead if ahead is not None and np.all(ahead > times) else None


def _continued(layout: Layout, cells: IntArray, times: Times, count: int) -> Times | None:
    step, source = layout.step, layout.source
    if source is None:
        return times + count
    if step is None:
        freq = getattr(source, "freq", None)
        if freq is None or not is_pandas_index(source):
            return None
        starts = source[layout.rows_at(cells)]
        later = [_after(start, freq, count) for start in starts]
        return as_times(later, "times").astype(times.dtype)
    if step.unit == "":
        size = count * step.size
        return np.asarray(times + (times.dtype.type(size) if isinstance(size, int) else size))
    if step.unit == "ns":
        ticks = count * int(step.size) // nanoseconds_per_tick(times)
        ahead = np.asarray(times + np.array(ticks, f"m8[{np.datetime_data(times.dtype)[0]}]"))
        if step.size % DAY or times.dtype.kind == "m":
            return ahead
    walls, sample = layout.walls_at(cells)
    if step.unit == "ns" and np.any(np.diff(sample) % _ONE_DAY):
        return ahead  # these days are 24 hours long, whatever the wall clock shows
    moved = times + (_on_the_wall(walls, sample, step, count) - walls)
    zone = zone_of(source)
    if zone is not None and not (isinstance(zone, str) and zone[0] in "+-"):
        moved = moved + _offsets(times, zone) - _offsets(moved, zone)
    return np.asarray(moved).astype(times.dtype)


def _after(start: Any, offset: Any, count: int) -> Any:
    pandas = get_pandas()
    if not isinstance(start, pandas.Timestamp):
        return start + count * offset
    # Unlike addition, a range keeps local days across a change of daylight saving.
    return pandas.date_range(start, periods=count + 1, freq=offset)[-1]


def _on_the_wall(walls: Times, sample: Times, step: Step, count: int) -> Times:
    if step.unit == "offset":
        distinct, places = np.unique(walls, return_inverse=True)
        later = [_after(get_pandas().Timestamp(at), step.offset, count) for at in distinct]
        return as_times(later, "times")[places]
    days, count = walls.astype("M8[D]"), count * int(step.size)
    if step.unit == "ns":
        dates = days + count // DAY * _ONE_DAY
    elif step.unit == "B":
        dates = np.busday_offset(days, count)
    else:
        dates = _months_later(days, sample.astype("M8[D]"), count)
    return np.asarray(walls + (dates - days))


def _months_later(days: Times, sample: Times, count: int) -> Times:
    """Follow the rule that the sample's dates keep, or else stay on the same day of the month."""
    months, sample_months = days.astype("M8[M]"), sample.astype("M8[M]")
    rules: list[Callable[[Times], Times]] = [
        partial(_day_of, offset=30 * _ONE_DAY),
        partial(_day_of, offset=(sample - sample_months).max()),
        lambda month: np.busday_offset(_day_of(month, 30 * _ONE_DAY), 0, roll="backward"),
        lambda month: np.busday_offset(month.astype("M8[D]"), 0, roll="forward"),
    ]
    later = _day_of(months + count * _ONE_MONTH, days - months)
    for rule in reversed(rules):
        if np.array_equal(rule(sample_months), sample):
            later = np.where(rule(months) == days, rule(months + count * _ONE_MONTH), later)
    return later


def _day_of(months: Times, offset: Any) -> Times:
    return np.asarray(np.minimum(months + offset, months + _ONE_MONTH - _ONE_DAY))


def _offsets(times: Times, zone: Any) -> Times:
    zone = ZoneInfo(zone) if isinstance(zone, str) else zone
    epoch = dt.datetime(1970, 1, 1, tzinfo=dt.timezone.utc)
    seconds, places = np.unique(times.astype("M8[s]").view(np.int64), return_inverse=True)
    instants = (epoch + dt.timedelta(seconds=second) for second in seconds.tolist())
    return np.array([at.astimezone(zone).utcoffset() for at in instants], dtype="m8[s]")[places]
