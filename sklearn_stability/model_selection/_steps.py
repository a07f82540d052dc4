"""Number the rows of a series by its time step, so that a hole skips a number."""

import re
from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np
from narwhals.dependencies import get_pandas

from sklearn_stability._checks import check_number
from sklearn_stability._time import (
    Times,
    format_duration,
    format_time,
    nanoseconds_per_tick,
    read_duration,
)
from sklearn_stability._typing import IntArray

_MONTHS_PER_UNIT = {
    spelling: months
    for spellings, months in [
        ("mo month months M MS ME BM BMS BME", 1),
        ("q quarter quarters Q QS QE BQ BQS BQE", 3),
        ("y year years Y YS YE A AS BYS BYE", 12),
    ]
    for spelling in spellings.split()
}
# A count, a unit, and an anchor that spacing does not depend on: "2W-SUN", "QS-JAN", "1mo".
_FREQUENCY = re.compile(r"([1-9]\d*)?\s*([A-Za-z]+)(?:-[A-Z]{3})?")
# Float times such as 0.1, 0.2, 0.3 may miss the grid by this fraction of a step.
_ROUNDING = 1e-3


@dataclass(frozen=True)
class _Step:
    size: float  # An int, except between float times.
    unit: Literal["ns", "mo", "B", ""]

    def __str__(self) -> str:
        if self.unit == "ns":
            return repr(format_duration(int(self.size)))
        return repr(f"{self.size}{self.unit}") if self.unit else f"{self.size:.12g}"


def number_steps(times: Times, local_times: Times, step: object) -> tuple[IntArray, str]:
    """Return how many steps each row lies after the first, and the step as text.

    `times` must increase strictly, and `local_times` are the same times on the wall clock. With
    `step=None`, the step is the most common distance between neighbours.
    """
    if step is None and len(times) < 2:
        return np.arange(len(times), dtype=np.int64), "one row"
    steps = _plausible_steps(times, local_times) if step is None else [_read_step(step, times)]
    best_row, best_step = 0, steps[0]
    for candidate in steps:
        # A day across a change of daylight saving is regular only on the wall clock.
        for clock in [local_times] if candidate.unit in ("mo", "B") else [times, local_times]:
            strides = _strides(clock, candidate)
            if np.all(strides > 0):
                numbers = np.concatenate([[0], np.cumsum(strides)]).astype(np.int64)
                return numbers[: len(times)], str(candidate)
            if (row := int(np.argmin(strides > 0)) + 1) > best_row:
                best_row, best_step = row, candidate
    raise ValueError(
        f"Row {best_row} ({format_time(times[best_row])}) is not a whole number of steps after row "
        f"{best_row - 1} ({format_time(times[best_row - 1])}), with "
        f"{'the inferred ' if step is None else ''}step={best_step}. Pass the right step, resample "
        "the series to a regular grid, or pass step='rows' to ignore the clock."
    )


def _read_step(step: object, times: Times) -> _Step:
    if times.dtype.kind not in "mM":
        if isinstance(step, np.timedelta64) or not isinstance(step, Real):
            raise ValueError(f"The times are numbers, so step must be a number, got {step!r}.")
        size = check_number(step, "step", above=0)
        return _Step(int(size) if size.is_integer() else size, "")
    if (pandas := get_pandas()) and isinstance(step, pandas.offsets.BaseOffset):
        step = step if isinstance(step, pandas.offsets.Tick) else step.freqstr
    if isinstance(step, np.timedelta64) and np.datetime_data(step.dtype)[0] in ("M", "Y"):
        step = str(step)
    if isinstance(step, str) and (match := _FREQUENCY.fullmatch(step.strip())):
        count, unit = int(match[1] or 1), match[2]
        if times.dtype.kind == "M" and unit in _MONTHS_PER_UNIT:
            return _Step(count * _MONTHS_PER_UNIT[unit], "mo")
        if times.dtype.kind == "M" and unit == "B":
            return _Step(count, "B")
        step = f"{count}{unit}"
    try:
        nanoseconds = read_duration(step, "step")
    except ValueError:
        nanoseconds = 0
    if nanoseconds == 0:
        raise ValueError(
            "step must be a positive duration such as '1h' or '7D', a calendar step between "
            f"timestamps ('1mo', '1q', '1y', or 'B' for weekdays), or 'rows'; got {step!r}."
        )
    return _Step(nanoseconds, "ns")


def _plausible_steps(times: Times, local_times: Times) -> list[_Step]:
    """List the steps to try, calendar steps first since they also pass for days with holes."""
    if times.dtype.kind not in "mM":
        return [_Step(_usual_distance(times), "")]
    steps = []
    if times.dtype.kind == "M":
        days = local_times.astype("M8[D]")
        if _is_monthly(days):
            return [_Step(_usual_distance(days.astype("M8[M]").astype(np.int64)), "mo")]
        if _skips_weekends(days):
            steps.append(_Step(1, "B"))
    for clock in (times, local_times):
        distance = _usual_distance(clock.astype(np.int64)) * nanoseconds_per_tick(clock)
        if distance > 0:
            steps.append(_Step(distance, "ns"))
    return steps


def _usual_distance(values: Times) -> float:
    """Return the most common distance between neighbours, the shortest if there are several."""
    distances = np.diff(values)
    classes = distances
    if distances.dtype.kind == "f":
        classes = np.round(distances / distances.min(), 2)
    kinds, counts = np.unique(classes, return_counts=True)
    usual = distances[classes == kinds[np.argmax(counts)]]
    return float(usual.mean()) if distances.dtype.kind == "f" else int(usual[0])


def _is_monthly(days: Times) -> bool:
    """Whether the dates fall in different months on one day, or on the last of a shorter month."""
    months = days.astype("M8[M]")
    day_of_month = days - months.astype("M8[D]")
    is_last = (days + np.timedelta64(1, "D")).astype("M8[M]") != months
    on_the_day = (day_of_month == day_of_month.max()) | is_last
    return bool(np.all(on_the_day) and np.all(months[1:] > months[:-1]))


def _skips_weekends(days: Times) -> bool:
    """Whether daily dates pass over two weekends or more and never fall on one."""
    return bool(
        np.all(np.is_busday(days))
        and np.all(days[1:] > days[:-1])
        and np.busday_count(days[0], days[-1], weekmask="Sun") >= 2
        and _usual_distance(days.astype(np.int64)) == 1
    )


def _strides(clock: Times, step: _Step) -> IntArray:
    """Return the number of steps between neighbours, and 0 where it is not a whole number."""
    size = step.size
    distances: Times
    if step.unit == "mo":
        distances = np.diff(clock.astype("M8[M]").astype(np.int64))
    elif step.unit == "B":
        days = clock.astype("M8[D]")
        on_weekdays = np.is_busday(days[:-1]) & np.is_busday(days[1:])
        distances = np.busday_count(days[:-1], days[1:]) * on_weekdays
    elif step.unit == "ns":
        size, finer = divmod(size, nanoseconds_per_tick(clock))
        distances = np.diff(clock.astype(np.int64)) * (finer == 0)
    else:
        distances = np.diff(clock)
    if distances.dtype.kind == "f" or isinstance(size, float):
        ratios = distances.astype(np.float64) / size
        on_grid = (np.abs(ratios - np.round(ratios)) <= _ROUNDING) & (ratios < 2**53)
        return np.where(on_grid, np.round(ratios), 0).astype(np.int64)
    if not 0 < size <= np.iinfo(np.int64).max:
        return np.zeros(len(distances), dtype=np.int64)
    strides, rest = np.divmod(distances.astype(np.int64), size)
    return np.where(rest == 0, strides, 0)
