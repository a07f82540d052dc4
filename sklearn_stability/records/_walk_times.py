"""The schedule of a walk forward: when each row is issued, and which rows each refit may see."""

import datetime as dt
import math
import re
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from sklearn_stability._utils import (
    FloatArray,
    IntArray,
    check_count,
    check_span,
    read_duration,
    take_rows,
)
from sklearn_stability.records._calendar import usual_distance
from sklearn_stability.records._layout import from_ticks, to_ticks
from sklearn_stability.timeseries import Clock, as_times, format_time

_DAY = 86_400e6
_MONTHS = {
    spelling: months
    for spellings, months in [
        ("mo month M MS ME", 1),
        ("q quarter Q QS QE", 3),
        ("y year Y YS YE", 12),
    ]
    for spelling in spellings.split()
}
_ZONE = re.compile(r"\d:\d\d(:\d\d(\.\d+)?)?\s*(Z|UTC|[+-]\d\d(:?\d\d)?)\s*$")


@dataclass(frozen=True, eq=False)
class TimeGrid:
    """The distinct times of some rows, as a record's ticks, and their steps on the clock."""

    ticks: FloatArray
    #: The same times as the clock on the wall showed them.
    wall: FloatArray
    steps: IntArray
    step: str | None
    has_dates: bool

    @classmethod
    def read(cls, times: Any) -> tuple["TimeGrid", IntArray]:
        """Also return each row's place in the grid."""
        every, has_dates = to_ticks(times, "times")
        ticks, first, place = np.unique(every, return_index=True, return_inverse=True)
        if len(ticks) < len(every) or np.any(place != first):
            times = times[first] if hasattr(times, "nlevels") else take_rows(times, first)
        clock = Clock.read(len(ticks), times)
        wall = to_ticks(as_times(times, "times", local=True), "times")[0]
        return cls(ticks, wall, clock.steps, clock.step, has_dates), place

    def label(self, place: int) -> str:
        """Write one time of the grid, as on the wall clock."""
        return format_time(from_ticks(self.wall[[place]], self.has_dates)[0]).replace("T", " ")

    def length(self, duration: str, name: str) -> float:
        """Return a duration in ticks."""
        if not self.has_dates:
            raise ValueError(
                f"{name}={duration!r} is a duration, but the rows have no dates. Give {name} as a "
                "number of steps, or pass dates as times."
            )
        return read_duration(duration, name) / 1000

    def moved(self, count: int) -> FloatArray:
        """Return the time that lies `count` steps after each, even in a hole or past the ends."""
        wanted = self.steps + count
        beyond = wanted - np.clip(wanted, self.steps[0], self.steps[-1])
        ticks = np.interp(wanted, self.steps, self.ticks) + beyond * usual_distance(self.ticks)
        if not self.has_dates:
            return np.asarray(ticks)
        near = np.maximum(np.searchsorted(self.steps, wanted, side="right") - 1, 0)
        days, left = from_ticks(self.wall[near], True).astype("M8[D]"), wanted - self.steps[near]
        if months := _months_in(self.step):
            month, one = days.astype("M8[M]"), np.timedelta64(1, "M")
            goal = month + left * months * one
            later = goal + (days - month)
            if np.all((days + np.timedelta64(1, "D")).astype("M8[M]") > month):
                later = (goal + one) - np.timedelta64(1, "D")
            later = np.minimum(later, (goal + one) - np.timedelta64(1, "D"))
        elif self.step in ("B", "1B") and np.is_busday(days).all():
            later = np.busday_offset(days, left)
        else:
            return np.asarray(np.round(ticks))
        return np.asarray(self.ticks[near] + (later - days).astype(np.int64) * _DAY)

    def steps_since(self, earlier: FloatArray) -> int:
        """Return the most steps by which a time of the grid follows its entry of `earlier`."""
        distances = self.steps - np.interp(earlier, self.ticks, self.steps)
        return math.ceil(float(distances.max()) - 1e-6)

    def delay_in_ticks(self, delay: int | str) -> int:
        """Return a fixed length for a delay, which never makes an actual known too early."""
        if isinstance(delay, str):
            return math.ceil(self.length(delay, "delay"))
        if not delay:
            return 0
        spans, one_less = (self.ticks - self.moved(-count) for count in (delay, delay - 1))
        # Steps such as months vary in length, so the longest would hold back one more actual.
        shortest = math.floor(spans.min())
        return int(shortest if shortest > one_less.max() else math.ceil(spans.max()))

    def first_place(self, start: Any) -> int:
        """Return the place of the first time at or after `start`."""
        is_number = isinstance(start, Real) and not isinstance(start, np.timedelta64)
        if is_number and self.has_dates:
            reached = self.steps - self.steps[0] >= check_count(start, "start")
        elif is_number:
            reached = self.ticks >= start
        else:
            zoned = isinstance(start, dt.datetime) and start.utcoffset() is not None
            zoned = zoned or (isinstance(start, str) and bool(_ZONE.search(start)))
            tick = to_ticks([start], "start", self.has_dates)[0][0]
            reached = (self.ticks if zoned else self.wall) >= tick
        if not reached.any():
            raise ValueError(
                f"start={start!r} leaves nothing to forecast, since the rows run from "
                f"{self.label(0)} to {self.label(-1)}. Choose an earlier start."
            )
        return int(reached.argmax())

    def refit_edges(self, first: int, refit: Any) -> list[int]:
        """Return the place of the first time that each model forecasts, and then the end."""
        periods: Any
        if self.has_dates and (months := _months_in(refit)):
            periods = from_ticks(self.wall, True).astype("M8[M]").astype(np.int64) // months
        elif isinstance(span := check_span(refit, "refit"), str):
            length = self.length(span, "refit")
            # Whole days keep their hour across a change of daylight saving.
            ticks = self.ticks if length % _DAY else np.maximum.accumulate(self.wall)
            periods = (ticks - ticks[first]) // length
        else:
            periods = (self.steps - self.steps[first]) // span
        changes = first + 1 + np.flatnonzero(np.diff(periods[first:]))
        return [first, *changes.tolist(), len(self.ticks)]

    def window_start(self, end: int, size: int | str | None) -> int:
        """Return the first place of the window of `size` that ends just before the place `end`."""
        if size is None:
            return 0
        if isinstance(size, str):
            earliest = self.ticks[end - 1] - self.length(size, "max_train_size")
            return int(np.searchsorted(self.ticks, earliest, side="right"))
        return int(np.searchsorted(self.steps, self.steps[end - 1] - size, side="right"))


@dataclass(frozen=True, eq=False)
class Timing:
    """For each time of a grid, when its rows are issued and which times they forecast."""

    issued: FloatArray
    #: One column for each horizon, and the steps from the first horizon to each.
    forecast: FloatArray
    offsets: list[int]
    delay: int

    @classmethod
    def read(cls, grid: TimeGrid, horizon: Any, delay: Any) -> "Timing":
        """Check `horizon` and `delay`."""
        offsets = [0]
        if isinstance(horizon, list | tuple | range | np.ndarray):
            counts = [check_count(count, "Each horizon") for count in horizon]
            if not counts or counts != sorted(set(counts)):
                raise ValueError(f"horizon must list increasing numbers of steps, got {horizon}.")
            horizon, offsets = counts[0], [count - counts[0] for count in counts]
        span = check_span(horizon, "horizon")
        issued = (
            grid.ticks - grid.length(span, "horizon")
            if isinstance(span, str)
            else grid.moved(-span)
        )
        forecast = np.column_stack([grid.moved(offset) for offset in offsets])
        waited = grid.delay_in_ticks(check_span(delay, "delay", at_least=0))
        return cls(issued, forecast, offsets, waited)

    def n_known(self, place: int) -> int:
        """Return how many times of the grid have all their targets known at this one's issue."""
        latest = self.issued[place] - self.delay
        return int(np.searchsorted(self.forecast[:, -1], latest, side="right"))


def _months_in(step: Any) -> int:
    """Return the months in a calendar step such as '1mo', and 0 for anything else."""
    match = re.fullmatch(r"([1-9]\d*)?\s*(\w+?)s?", step) if isinstance(step, str) else None
    return int(match[1] or 1) * _MONTHS.get(match[2], 0) if match else 0
