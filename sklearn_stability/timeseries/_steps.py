"""Number the rows of a series by its time step, so that a hole skips a number."""

import re
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
from narwhals.dependencies import get_pandas

from sklearn_stability._utils import (
    IntArray,
    check_number,
    format_duration,
    nanoseconds_per_tick,
    read_duration,
)
from sklearn_stability.timeseries._calendars import offset_places, read_offset, wall_clocks
from sklearn_stability.timeseries._times import Times, format_time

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
_ROUND_STEPS = (
    "1s",
    "5s",
    "10s",
    "15s",
    "30s",
    "1min",
    "5min",
    "10min",
    "15min",
    "30min",
    "1h",
    "1D",
)


@dataclass(frozen=True)
class Step:
    """The distance from one row of a series to the next."""

    size: float  # An int, except between float times.
    unit: Literal["ns", "mo", "B", "offset", ""]
    offset: Any = None

    def __str__(self) -> str:
        if self.unit == "offset":
            return repr(self.offset.freqstr)
        if self.unit == "ns":
            return repr(format_duration(int(self.size)))
        return repr(f"{self.size}{self.unit}") if self.unit else f"{self.size:.12g}"


def number_steps(
    times: Times, local_times: Times, step: object, starts: IntArray | None = None
) -> tuple[IntArray, Step | None]:
    """Return how many steps each row lies after the first, and the step.

    `times` must increase strictly, and `local_times` are the same times on the wall clock. With
    `step=None`, the step is the most common distance between neighbours. If several series are
    stacked, `starts` holds the first row of each. The longest sets the step, and each series
    begins one step after the one before it.
    """
    edges = np.append([0] if starts is None else starts, len(times))
    longest = int(np.argmax(np.diff(edges)))
    sample = slice(edges[longest], edges[longest + 1])
    if step is None and len(times[sample]) < 2:
        return np.arange(len(times), dtype=np.int64), None
    walls = wall_clocks(times, local_times, sample)
    if step is None:
        steps = _plausible_steps(times[sample], [wall[sample] for wall in walls])
    else:
        steps = [_read_step(step, times[sample])]
    best_row, best_step = 0, steps[0]
    for candidate in steps:
        # A day across a change of daylight saving is regular only on the wall clock.
        for clock in walls if candidate.unit in ("mo", "B", "offset") else [times, *walls]:
            strides = _strides(clock, candidate)
            strides[edges[1:-1] - 1] = 1
            if np.all(strides > 0):
                numbers = np.zeros(len(times), dtype=np.int64)
                np.cumsum(strides, out=numbers[1:])
                return numbers, candidate
            if (row := int(np.argmin(strides > 0)) + 1) > best_row:
                best_row, best_step = row, candidate
    raise ValueError(
        f"Row {best_row} ({format_time(times[best_row])}) is not a whole number of steps after row "
        f"{best_row - 1} ({format_time(times[best_row - 1])}), "
        f"{'' if starts is None else 'counting series by series, '}with "
        f"{'the inferred ' if step is None else ''}step={best_step}. "
        f"{_suggest_rounding(times[sample])}"
        "Pass the right step, resample the series to a regular grid, or pass step='rows' to ignore "
        "the clock."
    )


def _suggest_rounding(times: Times) -> str:
    """Say how to round times that each miss a usual grid by a little, or return nothing."""
    if times.dtype.kind not in "mM" or len(times) < 2:
        return ""
    ticks = times.astype(np.int64)
    for text in reversed(_ROUND_STEPS):
        size = read_duration(text, "step") // nanoseconds_per_tick(times)
        nearest = (ticks + size // 2) // size
        miss = np.abs(ticks - nearest * size).max()
        if 0 < miss <= size // 10 and np.all(np.diff(nearest) > 0):
            return (
                f"The times are all close to a grid of '{text}', so try rounding them, as with "
                f"index.round('{text}') in pandas. "
            )
    return ""


def _read_step(step: object, times: Times) -> Step:
    if isinstance(step, Step):
        return step
    if times.dtype.kind not in "mM":
        if isinstance(step, np.timedelta64) or not isinstance(step, Real):
            raise ValueError(f"The times are numbers, so step must be a number, got {step!r}.")
        size = check_number(step, "step", above=0)
        return Step(int(size) if size.is_integer() else size, "")
    given = step
    if (pandas := get_pandas()) and isinstance(step, pandas.offsets.BaseOffset):
        step = _spell_offset(step)
    if isinstance(step, np.timedelta64) and np.datetime_data(step.dtype)[0] in ("M", "Y"):
        step = str(step)
    if isinstance(step, str) and (match := _FREQUENCY.fullmatch(step.strip())):
        count, unit = int(match[1] or 1), match[2]
        if times.dtype.kind == "M" and unit in _MONTHS_PER_UNIT:
            return Step(count * _MONTHS_PER_UNIT[unit], "mo")
        if times.dtype.kind == "M" and unit == "B":
            return Step(count, "B")
        # Rows less than a month apart leave no doubt that "m" is minutes.
        if unit == "m" and np.any(np.diff(times) < np.timedelta64(28, "D")):
            unit = "min"
        elif unit == "m":
            raise ValueError(
                f"step={step!r} is ambiguous. Write '{count}mo' for months or "
                f"'{count}min' for minutes."
            )
        step = f"{count}{unit}"
    try:
        nanoseconds = read_duration(step, "step")
    except ValueError:
        nanoseconds = 0
    if nanoseconds == 0 and times.dtype.kind == "M" and (offset := read_offset(given)) is not None:
        return Step(1, "offset", offset)
    if nanoseconds == 0:
        raise ValueError(
            "step must be a positive duration such as '1h' or '7D', a calendar step between "
            f"timestamps ('1mo', '1q', '1y', or 'B' for weekdays), a pandas offset, or 'rows'; "
            f"got {given!r}."
        )
    return Step(nanoseconds, "ns")


def _spell_offset(offset: Any) -> object:
    """Write a pandas offset as a duration or a calendar step, if it is one."""
    pandas = get_pandas()
    if type(offset) is not pandas.DateOffset:
        return offset if isinstance(offset, pandas.offsets.Tick) else offset.freqstr
    parts = offset.kwds or {"days": 1}
    if parts.keys() <= {"years", "months"}:
        return f"{offset.n * (12 * parts.get('years', 0) + parts.get('months', 0))}mo"
    if parts.keys() <= {"weeks", "days", "hours", "minutes", "seconds"}:
        return offset.n * pandas.Timedelta(**parts)
    return offset


def _plausible_steps(times: Times, walls: list[Times]) -> list[Step]:
    """List the steps to try, calendar steps first since they also pass for days with holes."""
    if times.dtype.kind not in "mM":
        return [Step(_usual_distance(times), "")]
    steps = []
    if times.dtype.kind == "M":
        dates = [wall.astype("M8[D]") for wall in walls]
        for days in filter(_is_monthly, dates):
            return [Step(_usual_distance(days.astype("M8[M]").astype(np.int64)), "mo")]
        if any(map(_skips_weekends, dates)):
            steps.append(Step(1, "B"))
    for clock in (times, *walls[:2]):
        distance = _usual_distance(clock.astype(np.int64)) * nanoseconds_per_tick(clock)
        if distance > 0:
            steps.append(Step(distance, "ns"))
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


def _strides(clock: Times, step: Step) -> IntArray:
    """Return the number of steps between neighbours, and 0 where it is not a whole number."""
    size = step.size
    distances: Times
    if step.unit == "mo":
        distances = np.diff(clock.astype("M8[M]").astype(np.int64))
    elif step.unit == "B":
        days = clock.astype("M8[D]")
        on_weekdays = np.is_busday(days[:-1]) & np.is_busday(days[1:])
        distances = np.busday_count(days[:-1], days[1:]) * on_weekdays
    elif step.unit == "offset":
        places = offset_places(clock, step.offset)
        distances = np.diff(places) * ((places[:-1] >= 0) & (places[1:] >= 0))
    elif step.unit == "ns":
        size, finer = divmod(size, nanoseconds_per_tick(clock))
        distances = np.diff(clock.view(np.int64))
        size *= finer == 0
    else:
        distances = np.diff(clock)
    if distances.dtype.kind == "f" or isinstance(size, float):
        ratios = distances.astype(np.float64) / size
        on_grid = (np.abs(ratios - np.round(ratios)) <= _ROUNDING) & (ratios < 2**53)
        return np.where(on_grid, np.round(ratios), 0).astype(np.int64)
    if not 0 < size <= np.iinfo(np.int64).max:
        return np.zeros(len(distances), dtype=np.int64)
    strides = np.ones(len(distances), dtype=np.int64)
    unusual = np.flatnonzero(distances != size)  # division is slow, and most rows need none
    counts, rest = np.divmod(distances[unusual].astype(np.int64), size)
    strides[unusual] = np.where(rest == 0, counts, 0)
    return strides
