"""Count in steps of the target, whose lengths vary over months and weekends."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, IntArray, to_nanoseconds
from sklearn_stability.records._layout import Layout, from_ticks
from sklearn_stability.timeseries import Clock

_DAY = 86_400e6
_HOUR, _MONTH = _DAY / 24, 30.436875 * _DAY


@stored
@dataclass(frozen=True)
class Calendar:
    """The pattern that some times follow. All lengths are in ticks."""

    #: "even", "months", "weekdays" or "irregular".
    kind: str
    step: float
    #: On weekdays: the steps in a day, the time of the first, and what makes UTC days local.
    per_day: int = 1
    opens: float = 0.0
    shift: float = 0.0

    @classmethod
    def read(cls, times: FloatArray, layout: Layout) -> tuple["Calendar", FloatArray]:
        """Return the calendar of distinct, sorted times, and their places on it."""
        clock = Clock.read(len(times), layout.times(times))
        return cls._named(clock.step or "", times, layout), clock.steps.astype(np.float64)

    @classmethod
    def _named(cls, name: str, times: FloatArray, layout: Layout) -> "Calendar":
        if name.endswith("mo"):
            return cls("months", int(name[:-2]) * _MONTH)
        if name.endswith("opening hours"):
            hours = np.unique(times % _DAY)
            return cls("weekdays", float(hours[1] - hours[0]), len(hours), float(hours[0]))
        if name == "1B":
            for days in (0, 1, -1):
                # From noon, a change of daylight saving cannot reach another day.
                shift = float((12 + 24 * days) * _HOUR - times[0] % _DAY)
                if np.is_busday(_days(times + shift)).all():
                    return cls("weekdays", _DAY, 1, 11 * _HOUR, shift)
        if layout.has_dates and (nanoseconds := to_nanoseconds(name)):
            return cls("even", nanoseconds / 1000)
        is_even = bool(name) and not layout.has_dates
        return cls("even" if is_even else "irregular", usual_distance(times))

    def whole_steps(self, duration: float) -> int | None:
        """Return a duration in steps, or None if it is no whole number of them."""
        if self.kind == "weekdays" and duration >= _DAY:
            days = duration / _DAY
            is_whole = days.is_integer() and (days < 7 or days % 7 == 0)
            return self.covering_steps(duration) if is_whole else None
        count = round(duration / self.step)
        slack = 6 * _DAY if self.kind == "months" else 0.0
        is_whole = self.kind != "irregular" and abs(duration - count * self.step) <= slack
        return count if is_whole and count else None

    def covering_steps(self, duration: float) -> int:
        """Return a number of steps that is sure to span more than `duration`."""
        if self.kind == "months":
            return math.floor((duration + 3 * _DAY) / self.step)
        if self.kind == "weekdays":
            weeks, rest = divmod(duration, 7 * _DAY)
            days, rest = divmod(min(rest, 5 * _DAY), _DAY)
            part = min(math.ceil(rest / self.step), self.per_day)
            return int(5 * weeks + days) * self.per_day + part
        return math.ceil(duration / self.step - 1e-9)

    def horizons(self, issued: FloatArray, time: FloatArray) -> IntArray:
        """Count the steps from each issue to its target. The first target after an issue is 1."""
        if self.kind == "weekdays":
            return self._weekday_places(time) - self._weekday_places(issued)
        # Months, and days across a change of daylight saving, may be a little longer than usual.
        slack = {"months": 3 * _DAY, "irregular": 0.15 * self.step}.get(self.kind, 1e-6 * self.step)
        if self.kind == "even" and self.step >= _DAY:
            slack = _HOUR
        return np.ceil((time - issued - slack) / self.step).astype(np.int64)

    def times_at(self, wanted: FloatArray, places: FloatArray, times: FloatArray) -> FloatArray:
        """Return the times of some places, which may lie in holes or beyond the known `places`."""
        before = np.searchsorted(places, wanted, side="right") - 1
        start, count = times[before], (wanted - places[before]).astype(np.int64)
        if self.kind == "months":
            days, all_days = _days(start), _days(times)
            one_day, one_month = np.timedelta64(1, "D"), np.timedelta64(1, "M")
            months = days.astype("M8[M]") + count * round(self.step / _MONTH) * one_month
            day_of_month = (all_days - all_days.astype("M8[M]")).max()
            if np.all((all_days + one_day).astype("M8[M]") > all_days.astype("M8[M]")):
                day_of_month = np.timedelta64(30, "D")
            later = np.minimum(months + day_of_month, months + one_month - one_day)
            return np.where(count > 0, start + (later - days).astype(np.int64) * _DAY, start)
        if self.kind == "weekdays":
            days, slot = _days(start + self.shift), (self._weekday_places(start) - 1) % self.per_day
            n_days, later_slot = np.divmod(slot + count, self.per_day)
            passed = (np.busday_offset(days, n_days) - days).astype(np.int64)
            return np.asarray(start + passed * _DAY + (later_slot - slot) * self.step)
        return np.asarray(start + count * self.step)

    def _weekday_places(self, ticks: FloatArray) -> IntArray:
        """Count the steps up to and including each time."""
        days, hour = _days(ticks + self.shift), (ticks + self.shift) % _DAY
        today = np.clip((hour - self.opens) // self.step + 1, 0, self.per_day) * np.is_busday(days)
        earlier = np.busday_count(np.datetime64("1600-01-03"), days) * self.per_day
        return np.asarray(earlier + today, dtype=np.int64)


def _days(ticks: FloatArray) -> Any:
    return from_ticks(ticks, True).astype("M8[D]")


def usual_distance(times: FloatArray) -> float:
    """Return the mean distance between neighbouring times, leaving out holes."""
    distances = np.diff(times)
    if not len(distances):
        return 1.0
    middle = np.sort(distances)[(len(distances) - 1) // 2]
    return float(distances[np.abs(distances - middle) < 0.15 * middle].mean())
