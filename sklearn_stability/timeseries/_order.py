"""Find the clock of some rows, and check it against every other sign of their order."""

import warnings
from typing import Any

import numpy as np

from sklearn_stability._utils import Matrix, count_rows
from sklearn_stability.timeseries._labels import (
    clock_levels,
    counts_time_backwards,
    doubt_about_columns,
    doubt_about_index,
    index_levels,
)
from sklearn_stability.timeseries._times import Times, as_times, format_time


def read_times(X: Matrix, groups: object = None) -> Times | None:
    """Return the time of each row of `X`, or None when there is no clock.

    The times come from `groups` if it is given, and otherwise from a pandas time index or from
    the one time level of a MultiIndex. They are returned as `as_times` returns them.
    """
    return find_clock(count_rows(X) if groups is not None else None, groups, "groups", X)[1]


def find_clock(
    n_rows: int | None, given: object, name: str, *containers: Matrix
) -> tuple[Any, Times | None]:
    """Return the rows' clock, as the user holds it and as times, or None twice.

    It is `given`, or else the first time index among `containers`, which hold the same rows. All
    of these must agree on the order. The caller checks that the clock itself runs forward.
    """
    if given is not None:
        times = as_times(given, name, n_rows=n_rows)
        for container in containers:
            if (better := _compare_with_index(times, name, container)) is not None:
                return find_clock(n_rows, None, name, *containers)[0], better
        for X in containers[:1] if _may_be_ids(times) else ():
            if not clock_levels(index_levels(X)) and (doubt := doubt_about_columns(X)):
                _warn(f"{doubt} {name} must hold the time of each row, not the id of its series.")
        return given, times
    indexes = [index for index in map(time_index, containers) if index is not None]
    if not indexes:
        for container in containers:
            check_index_order(container)
        return None, None
    first = as_times(indexes[0], "the index", n_rows=n_rows)
    for index in indexes[1:]:
        if not index.equals(indexes[0]):
            other = as_times(index, "the index of y")
            zones = {str(getattr(at, "tz", at.dtype)) for at in (index, indexes[0])}
            _compare_targets(first, other, same_kind=len(zones) == 1)
    return indexes[0], first


def time_index(X: Matrix) -> Any:
    """Return the level of the pandas index of `X` that holds times, or None."""
    clocks = clock_levels(index_levels(X))
    if len(clocks) > 1:
        raise ValueError(
            f"The index has {len(clocks)} time levels, {[clock.name for clock in clocks]}. "
            "Keep one with droplevel, or pass the times explicitly."
        )
    return clocks[0] if clocks else None


def check_time_order(times: Times | None) -> None:
    """Raise a ValueError that names the first row earlier than the row before it."""
    if times is not None and (row := _first_fall(times)) is not None:
        raise ValueError(
            f"The rows must be in time order, but {_describe_fall(times, row)}. Sort the rows by "
            "time; this also interleaves series that are stacked one after another. For "
            "make_lagged, name their id column as ids, or index them by id and time. Dates that "
            "are text must be parsed before they are sorted. If a halving search has shuffled the "
            "rows, make its resource a parameter of the model."
        )


def check_index_order(X: Matrix) -> None:
    """Refuse an index that is no clock, but holds years or named times that run backwards."""
    levels = index_levels(X)
    if counts_time_backwards(levels):
        raise ValueError(
            f"The rows must be in time order, but the index, from {levels[0][0]} to "
            f"{levels[0][-1]}, runs backwards. Sort the rows with sort_index(). If the index does "
            "not count time, drop it with reset_index(drop=True)."
        )


def warn_of_disorder(*containers: Matrix, argument: str, stacklevel: int) -> None:
    """Warn if rows with no clock look out of order. Sorted rows can look so too."""
    doubts = [*map(doubt_about_index, containers), *map(doubt_about_columns, containers[:1])]
    if doubt := next(filter(None, doubts), ""):
        warnings.warn(
            f"{doubt} Results and certificates are false unless the rows are in time order. Sort "
            f"them by time and reset the index, or pass their times as {argument}.",
            UserWarning,
            stacklevel=stacklevel + 1,
        )


def _compare_with_index(times: Times, name: str, container: Matrix) -> Times | None:
    """Refuse `times` that contradict the index. Return the index's if `times` never change."""
    readings, errors = [], []
    for level in clock_levels(index_levels(container)):
        try:
            readings.append(as_times(level, "the index", n_rows=len(times)))
        except ValueError as error:
            errors.append(error)
    if not readings:
        # Real times stand in for an index that cannot be read, but ids do not.
        if errors and _may_be_ids(times):
            raise errors[0]
        return None
    index = next((item for item in readings if _first_fall(item) is None), readings[0])
    if (row := _first_fall(times)) is not None:
        if _first_fall(index) is None:
            raise ValueError(
                f"{name} and the index disagree: the index is in time order, but in {name} "
                f"{_describe_fall(times, row)}. {name} must hold the time of each row, not the id "
                "of its series. Leave it out to use the index."
            )
        return None
    if (row := _first_fall(index)) is not None:
        if _is_wall_clock_of(index, times):
            return None
        raise ValueError(
            "The rows must be in time order, but the index runs backwards: "
            f"{_describe_fall(index, row)}. {name} disagrees with it, and must hold the time of "
            f"each row, not the id of its series. Sort the rows by time and leave {name} out. If "
            "the index is not the rows' time, drop it with reset_index(drop=True)."
        )
    moves, index_moves = times[1:] != times[:-1], index[1:] != index[:-1]
    if index_moves.any() and not moves.any() and len(readings) == 1:
        _warn(f"{name} has one value in every row, so the index is used as the rows' time.")
        return index
    if times.dtype.kind not in "mM" and np.any(moves != index_moves):
        _warn(
            f"{name} replaces the index as the rows' time, but has {moves.sum() + 1} distinct "
            f"values where the index has {index_moves.sum() + 1}. Leave {name} out unless it holds "
            "the time of each row."
        )
    return None


def _compare_targets(features: Times, targets: Times, same_kind: bool) -> None:
    """Targets may be labelled later than their features, but not earlier or in another order."""
    check_time_order(features)
    problem = ""
    if (row := _first_fall(targets)) is not None:
        problem = f"X is in time order, but in y {_describe_fall(targets, row)}"
    elif same_kind and len(features) == len(targets) and np.any(targets < features):
        row = int(np.argmax(targets < features))
        problem = (
            f"in row {row} the target ({format_time(targets[row])}) is earlier than the features "
            f"({format_time(features[row])})"
        )
    if problem:
        raise ValueError(
            f"The indexes of X and y disagree: {problem}. Align them, for example with "
            "y.loc[X.index], or pass y.to_numpy() if its rows already match those of X."
        )


def _is_wall_clock_of(index: Times, times: Times) -> bool:
    """Whether the index is these times on a clock that goes back when summer time ends."""
    if index.dtype.kind != "M" or times.dtype.kind != "M":
        return False
    offsets = np.unique(index - times)
    return len(offsets) == 2 and offsets[1] - offsets[0] <= np.timedelta64(1, "h")


def _may_be_ids(times: Times) -> bool:
    return times.dtype.kind not in "mM" and bool(np.any(times[1:] == times[:-1]))


def _first_fall(times: Times) -> int | None:
    falls = times[1:] < times[:-1]
    return int(np.argmax(falls)) + 1 if falls.any() else None


def _describe_fall(times: Times, row: int) -> str:
    return (
        f"row {row} ({format_time(times[row])}) is earlier than row {row - 1} "
        f"({format_time(times[row - 1])}), counting from 0"
    )


def _warn(message: str) -> None:
    warnings.warn(message, UserWarning, stacklevel=4)


def ordered_times(X: Matrix, y: Any, groups: Any = None) -> Times | None:
    """Return the rows' times from `groups`, X or y, refusing them if they are out of order."""
    times = find_clock(None if groups is None else count_rows(X), groups, "groups", X, y)[1]
    check_time_order(times)
    return times


def warn_if_shuffled(X: Matrix, y: Any) -> None:
    """Warn of row numbers or date columns out of order. Sorted rows can have them too."""
    warn_of_disorder(X, y, argument="groups", stacklevel=5)
