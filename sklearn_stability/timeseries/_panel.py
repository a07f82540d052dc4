"""Place the rows of one series, or of several, on their steps in time."""

from typing import Any

import numpy as np

from sklearn_stability._utils import IntArray, Matrix
from sklearn_stability.timeseries._grid import place_on_grid
from sklearn_stability.timeseries._ids import index_ids
from sklearn_stability.timeseries._labels import clock_levels, index_levels
from sklearn_stability.timeseries._layout import Layout
from sklearn_stability.timeseries._order import (
    check_time_order,
    find_clock,
    time_index,
    warn_of_disorder,
)
from sklearn_stability.timeseries._runs import Runs
from sklearn_stability.timeseries._steps import number_steps
from sklearn_stability.timeseries._times import Times, as_times, format_time


def place_rows(
    series: Matrix, covariates: Matrix, times: Matrix, ids: IntArray | None, step: object, n: int
) -> Layout:
    """Read the clock of the `n` rows of `series`, and their ids if the index holds them."""
    by_rows = isinstance(step, str) and step == "rows"
    if ids is not None:
        return _place_panel(series, times, ids, step, by_rows, may_sort=True)
    if (ids := index_ids(series, times, n)) is not None:
        return _place_panel(series, times, ids, step, by_rows, may_sort=False)
    positions, first = np.arange(n, dtype=np.int64), np.zeros(1, dtype=np.int64)
    source, clock = find_clock(n, times, "times", series)
    if clock is None:
        if step is not None and not by_rows:
            raise ValueError(f"step={step!r} needs a clock: pass times, or a pandas time index.")
        labelled = find_clock(n, None, "times", covariates)[1]
        check_time_order(labelled)
        if labelled is None:
            warn_of_disorder(series, covariates, argument="times", stacklevel=3)
        return Runs(positions, positions, positions, first)
    check_time_order(clock)
    _refuse_repeats(clock, clock[1:] == clock[:-1], positions)
    # An index with a freq has no holes, whatever its calendar. The freq of periods says less.
    has_freq = getattr(source, "freq", None) is not None and source.dtype.kind in "mM"
    if by_rows or (step is None and has_freq):
        return Runs(positions, clock, positions, first, source)
    steps, found = number_steps(clock, as_times(source, "times", local=True), step)
    return Runs(positions, clock, steps, first, source, found)


def _stable_order(keys: IntArray) -> IntArray:
    """Return the positions that sort numbers from 0 up, keeping ties in their order."""
    # NumPy sorts 16-bit integers in linear time.
    small = len(keys) and keys.max() < 2**16
    return np.argsort(keys.astype(np.uint16) if small else keys, kind="stable")


def _place_panel(
    series: Matrix, times: Matrix, ids: IntArray, step: object, by_rows: bool, may_sort: bool
) -> Layout:
    source, name = (time_index(series), "the index") if times is None else (times, "times")
    if source is None:
        raise ValueError(
            "ids needs times too, to tell which rows of different series are simultaneous. Pass "
            "the name of the time column as times."
        )
    given = as_times(source, name, n_rows=len(ids))
    if may_sort and not by_rows and (grid := place_on_grid(source, given, ids, step)):
        return grid
    stacked = bool(np.all(ids[1:] >= ids[:-1]))
    rows = np.arange(len(ids)) if stacked else _stable_order(ids)
    starts = np.append(0, np.cumsum(np.bincount(ids))[:-1])
    same = np.ones(max(len(ids) - 1, 0), dtype=bool)
    same[starts[1:] - 1] = False
    clock = given if stacked else given[rows]
    ticks = clock.view(np.int64) if clock.dtype.kind in "mM" else clock
    if np.any(same & (ticks[1:] <= ticks[:-1])):
        if may_sort:
            rows, stacked = np.lexsort((given, ids)), False
            clock = given[rows]
        _refuse_falls(clock, name, same, rows)
        _refuse_repeats(clock, same & (clock[1:] == clock[:-1]), rows)
    if not may_sort and times is not None:
        for level in clock_levels(index_levels(series))[:1]:
            _refuse_falls(as_times(level, "the index")[rows], "the index", same, rows)
    if by_rows:
        return Runs(rows, clock, np.arange(len(rows), dtype=np.int64), starts, source)
    zoneless = getattr(source, "dtype", None) == given.dtype
    local = clock if zoneless else as_times(source, name, local=True)[rows]
    steps, found = number_steps(clock, local, step, starts)
    return Runs(rows, clock, steps, starts, source, found)


def _refuse_falls(clock: Times, name: str, same: Any, rows: IntArray) -> None:
    if (falls := same & (clock[1:] < clock[:-1])).any():
        at = int(np.argmax(falls))
        raise ValueError(
            f"Each series must be in time order, but in {name} row {rows[at + 1]} "
            f"({format_time(clock[at + 1])}) is earlier than row {rows[at]} "
            f"({format_time(clock[at])}) of the same series, counting from 0. Sort the rows "
            "by time."
        )


def _refuse_repeats(clock: Times, repeats: Any, rows: IntArray) -> None:
    if repeats.any():
        at = int(np.argmax(repeats))
        raise ValueError(
            f"The time {format_time(clock[at])} is repeated, in rows {rows[at]} and {rows[at + 1]} "
            f"(repeats in all: {repeats.sum()}). Keep or average one row per time. If the table "
            "holds several series, name its id column as ids, or put each series' id in the index."
        )
