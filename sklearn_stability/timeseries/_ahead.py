"""Continue a clock beyond its last row."""

import datetime as dt
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from narwhals.dependencies import get_pandas

from sklearn_stability._utils import DAY, IntArray, nanoseconds_per_tick
from sklearn_stability.timeseries._panel import Placement
from sklearn_stability.timeseries._steps import Step
from sklearn_stability.timeseries._times import Times, as_times, zone_of

_ONE_DAY = np.timedelta64(1, "D")


def times_ahead(placed: Placement, places: IntArray, count: int) -> Times | None:
    """Return the times `count` steps after some rows, or None if the clock cannot tell."""
    times, step, source = placed.times[places], placed.step, placed.source
    if source is None:
        return times + count
    if step is None:
        freq = getattr(source, "freq", None)
        return (
            None
            if freq is None
            else as_times([source[at] + count * freq for at in places], "times")
        )
    if step.unit == "":
        return np.asarray(times + count * step.size)
    if step.unit == "ns":
        ahead = times + count * int(step.size) // nanoseconds_per_tick(times)
        if step.size % DAY or times.dtype.kind == "m":
            return np.asarray(ahead)
    walls = as_times(source, "times", local=True)[placed.rows]
    longest = int(np.argmax(placed.stops - placed.starts))
    sample = walls[placed.starts[longest] : placed.stops[longest]]
    if step.unit == "ns" and np.any(np.diff(sample) % _ONE_DAY):
        return np.asarray(ahead)  # these days are 24 hours long, whatever the wall clock shows
    moved = times + (_on_the_wall(walls[places], sample, step, count) - walls[places])
    zone = zone_of(source)
    if zone is not None:
        moved = moved + _offsets(times, zone) - _offsets(moved, zone)
    return np.asarray(moved)


def _on_the_wall(walls: Times, sample: Times, step: Step, count: int) -> Times:
    if step.unit == "offset":
        return as_times([get_pandas().Timestamp(at) + count * step.offset for at in walls], "times")
    days, count = walls.astype("M8[D]"), count * int(step.size)
    if step.unit == "ns":
        later = days + count // DAY
    elif step.unit == "B":
        later = np.busday_offset(days, count)
    else:
        months, dates = days.astype("M8[M]") + count, sample.astype("M8[D]")
        into_month = (dates - dates.astype("M8[M]")).max()
        if np.all((dates + 1).astype("M8[M]") != dates.astype("M8[M]")):
            into_month = 30 * _ONE_DAY
        later = np.minimum(months + into_month, (months + 1).astype("M8[D]") - 1)
    return np.asarray(walls + (later - days))


def _offsets(times: Times, zone: Any) -> Times:
    zone = ZoneInfo(zone) if isinstance(zone, str) else zone
    instants = (time.replace(tzinfo=dt.timezone.utc) for time in times.astype("M8[s]").tolist())
    return np.array([time.astimezone(zone).utcoffset() for time in instants], dtype="m8[s]")
