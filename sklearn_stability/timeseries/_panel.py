"""Place the rows of one series, or of several that share an index, on their steps in time."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from narwhals.dependencies import get_pandas

from sklearn_stability._utils import IntArray, Matrix
from sklearn_stability.timeseries._labels import (
    clock_levels,
    doubt_about_index,
    index_levels,
    is_calendar,
)
from sklearn_stability.timeseries._order import (
    check_time_order,
    find_clock,
    time_index,
    warn_of_disorder,
)
from sklearn_stability.timeseries._steps import number_steps
from sklearn_stability.timeseries._times import Times, as_times, format_time, holds_times

_CALENDAR_FIELDS = ("year", "quarter", "month", "day", "dayofweek", "dayofyear", "hour", "minute")


@dataclass(frozen=True)
class Placement:
    """The rows, listed series by series. Each field has one entry per row of that list."""

    rows: IntArray
    times: Times
    #: Increasing numbers, which skip one for each hole.
    steps: IntArray
    #: The steps since the first row of the same series.
    ages: IntArray
    step_text: str


def place_rows(
    series: Matrix, covariates: Matrix, times: Matrix, step: object, n: int
) -> Placement:
    """Read the clock and the ids of the `n` rows of `series`."""
    by_rows = isinstance(step, str) and step == "rows"
    ids = _series_ids(series, times, n)
    if ids is not None:
        return _place_panel(series, times, ids, step, by_rows)
    positions = np.arange(n, dtype=np.int64)
    source, clock = find_clock(n, times, "times", series)
    if clock is None:
        if step is not None and not by_rows:
            raise ValueError(f"step={step!r} needs a clock: pass times, or a pandas time index.")
        labelled = find_clock(n, None, "times", covariates)[1]
        check_time_order(labelled)
        if labelled is None:
            warn_of_disorder(series, covariates, argument="times", stacklevel=3)
        return Placement(positions, positions, positions, positions, "one row")
    check_time_order(clock)
    _refuse_repeats(clock, clock[1:] == clock[:-1], positions)
    # An index with a freq has no holes, whatever its calendar. The freq of periods says less.
    has_freq = getattr(source, "freq", None) is not None and source.dtype.kind in "mM"
    if by_rows or (step is None and has_freq):
        return Placement(positions, clock, positions, positions, "one row")
    steps, text = number_steps(clock, as_times(source, "times", local=True), step)
    return Placement(positions, clock, steps, steps, text)


def _place_panel(
    series: Matrix, times: Matrix, ids: IntArray, step: object, by_rows: bool
) -> Placement:
    source, name = (time_index(series), "the index") if times is None else (times, "times")
    rows = np.argsort(ids, kind="stable")
    clock = as_times(source, name)[rows]
    same = ids[rows][1:] == ids[rows][:-1]
    readings = [(clock, name)]
    if times is not None and len(levels := clock_levels(index_levels(series))) == 1:
        readings.append((as_times(levels[0], "the index")[rows], "the index"))
    for values, origin in readings:
        if (falls := same & (values[1:] < values[:-1])).any():
            at = int(np.argmax(falls))
            raise ValueError(
                f"Each series must be in time order, but in {origin} row {rows[at + 1]} "
                f"({format_time(values[at + 1])}) is earlier than row {rows[at]} "
                f"({format_time(values[at])}) of the same series, counting from 0. Sort the rows "
                "by time."
            )
    _refuse_repeats(clock, same & (clock[1:] == clock[:-1]), rows)
    starts = np.flatnonzero(np.append(True, ~same))
    steps, text = np.arange(len(rows), dtype=np.int64), "one row"
    if not by_rows:
        steps, text = number_steps(clock, as_times(source, name, local=True)[rows], step, starts)
    ages = steps - np.repeat(steps[starts], np.diff(starts, append=len(rows)))
    return Placement(rows, clock, steps, ages, text)


def _series_ids(series: Matrix, times: Matrix, n: int) -> IntArray | None:
    """Number the series that the index tells apart, or return None if there is only one."""
    levels = index_levels(series)
    if len(levels) < 2 or n == 0:
        return None
    source = time_index(series) if times is None else times
    if source is None:
        if _may_hold_several(series, levels):
            raise ValueError(
                f"The index of series has the levels {[level.name for level in levels]}, and it is "
                "not clear which is the time and which tells the series apart. Pass the time, as "
                "in times=series.index.get_level_values(-1). If the rows are one series in time "
                "order, drop the index with reset_index(drop=True)."
            )
        return None
    clock = as_times(source, "the index" if times is None else "times", n_rows=n)
    pandas = get_pandas()
    instants = pandas.factorize(clock)[0]
    one_row_each = instants.max() + 1 == n
    labels = [level for level in levels if not holds_times(level)]
    if one_row_each:
        local = as_times(source, "times", local=True)
        labels = [level for level in labels if _names_a_series(level, local)]
    codes = [pandas.factorize(level, use_na_sentinel=False)[0] for level in labels]
    if not one_row_each:
        # A level that is the same for all rows at one time is a part of that time.
        latest = np.zeros(n, dtype=np.int64)
        latest[instants] = np.arange(n)
        codes = [code for code in codes if np.any(code != code[latest[instants]])]
        codes = [code for code in codes if code.max() + 1 < n]
    if not codes:
        return None
    ids = np.zeros(n, dtype=np.int64)
    for code in codes:
        ids = pandas.factorize(ids * (int(code.max()) + 1) + code)[0]
    if one_row_each and np.all(clock[1:] > clock[:-1]):
        warnings.warn(
            f"The index levels {[level.name for level in labels]} are read as the ids of "
            f"{ids.max() + 1} series, and lags stay within each. If the rows are one series, "
            "remove those levels with droplevel.",
            UserWarning,
            stacklevel=4,
        )
    return ids


def _may_hold_several(series: Matrix, levels: list[Any]) -> bool:
    """Whether an index with no clock has both ids and numbers that may count time."""
    varying = [level for level in levels if level.nunique() > 1]
    return (
        len(varying) > 1
        and not any(level.is_unique for level in varying)
        and any(level.dtype.kind in "iuf" for level in varying)
        and bool(doubt_about_index(series))
    )


def _names_a_series(level: Any, local_times: Times) -> bool:
    """Whether a level is an id, rather than a row number, a constant or a part of the date."""
    if level.is_unique or level.nunique() <= 1:
        return False
    if level.dtype.kind in "iu" and local_times.dtype.kind == "M":
        dates = get_pandas().DatetimeIndex(local_times)
        if any(np.array_equal(level, getattr(dates, field)) for field in _CALENDAR_FIELDS):
            return False
    return not is_calendar(level)


def _refuse_repeats(clock: Times, repeats: Any, rows: IntArray) -> None:
    if repeats.any():
        at = int(np.argmax(repeats))
        raise ValueError(
            f"The time {format_time(clock[at])} is repeated, in rows {rows[at]} and {rows[at + 1]} "
            f"(repeats in all: {repeats.sum()}). Keep or average one row per time, or give each "
            "series its own column or its own id in the index."
        )
