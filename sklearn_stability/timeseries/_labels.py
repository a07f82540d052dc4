"""What a pandas index and a table's date columns say about time."""

import datetime as dt
import re
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import get_pandas, is_pandas_dataframe, is_pandas_series

from sklearn_stability._utils import Matrix
from sklearn_stability.timeseries._dates import MONTHS, looks_like_dates, sample_rows
from sklearn_stability.timeseries._times import as_index, as_times, holds_times

_TIME_NAME = re.compile(
    r"(?:.*[_ ])?(?:t|ds|time|timestamp|timestep|date|datetime|period|step|wave|year|yr|season|"
    r"quarter|qtr|month|week|weekday|day|hour|minute|second)s?(?:[_ ](?:id|idx|index|no|number))?"
)
_PART_OF_YEAR = re.compile(rf"{'|'.join(MONTHS)}|q[1-4]")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d")
_EARLIEST_YEAR, _LATEST_YEAR = 1600, 2100


def index_levels(X: Matrix) -> list[Any]:
    """Return each level of the pandas index of `X`, with one entry per row."""
    if not (is_pandas_dataframe(X) or is_pandas_series(X)):
        return []
    return [X.index.get_level_values(level) for level in range(X.index.nlevels)]


def clock_levels(levels: list[Any]) -> list[Any]:
    """Return the levels of timestamps, or else the level that numbers the steps of a panel."""
    clocks = [level for level in levels if holds_times(level)]
    if clocks or len(levels) < 2:
        return clocks
    named = [level for level in levels if is_calendar(level)]
    others = [level for level in levels if not is_calendar(level)]
    if not named and all(_numbers(level) is None for level in levels[:-1]):
        named, others = levels[-1:], levels[:-1]
    if len(named) > 1:
        # An id may look like a year, but a name leaves no doubt.
        others += [level for level in named if level.name is not None and not names_time(level)]
        named = [level for level in named if level.name is None or names_time(level)]
    if len(named) != 1 or (numbers := _numbers(named[0])) is None:
        return []
    clock = named[0]
    # After a year, an unnamed number may be an id or a month.
    if clock is not levels[-1] and levels[-1].name is None and _numbers(levels[-1]) is not None:
        return []
    if not names_time(clock) and any(_numbers(level) is not None for level in others):
        by_elimination = clock is levels[-1] and _is_years(numbers)
        if not by_elimination:
            return []
    if not is_calendar(clock) and clock.is_unique:  # the row numbers of a larger table
        return []
    if all(level.is_unique or level.nunique() == 1 for level in others):
        return []
    return [get_pandas().Index(numbers, name=clock.name)]


def is_calendar(level: Any) -> bool:
    """Whether the name or the values of a level mark it as a time, or a part of one."""
    if names_time(level):
        return True
    if (numbers := _numbers(level)) is not None:
        return _is_years(numbers)
    return all(_PART_OF_YEAR.fullmatch(str(label).lower()) for label in level.unique())


def counts_time_backwards(levels: list[Any]) -> bool:
    """Whether an index that is no clock holds years out of order, or named times that descend."""
    if len(levels) > 1:
        levels = [level for level in levels if level.nunique() > 1]
    if not levels or not _is_one_date(levels) or (first := _numbers(levels[0])) is None:
        return False
    falls, rises = np.any(first[1:] < first[:-1]), np.any(first[1:] > first[:-1])
    return bool(falls and (_is_years(first) or not rises))


def doubt_about_index(X: Matrix) -> str:
    """Say why an index that is no clock suggests rows out of time order, or return nothing."""
    levels = [level for level in index_levels(X) if len(level) and level.nunique() > 1]
    if len(levels) > 1 and not any(level.is_unique for level in levels):
        if _is_one_date(levels):
            return ""
        return (
            f"The index has the levels {[level.name for level in levels]} and none is known to be "
            "the time, so the rows may be several series stacked one after another."
        )
    for level in levels:
        if len(levels) == 1 and _may_be_dates(level):
            return (
                f"The index may hold times, such as {level[0]!r}, in a form that could not be "
                "read. Parse it with pandas.to_datetime."
            )
        numbers = _numbers(level)
        in_question = len(levels) == 1 or level.is_unique
        if in_question and numbers is not None and np.any(numbers[1:] < numbers[:-1]):
            return (
                "The index is out of order, as after train_test_split, which shuffles, or in a "
                "table with the newest row first."
            )
    return ""


def doubt_about_columns(X: Matrix) -> str:
    """Say why the date columns of `X` suggest rows out of time order, or return nothing.

    A date of birth need not be in order, so one column that rises excuses others that wander.
    """
    doubt, one_rises = "", False
    for name, column in _date_columns(X):
        try:
            times = as_times(column, f"column {name!r}")
        except ValueError as error:
            doubt = doubt or f"The order of the rows could not be checked. {error}"
            continue
        falls, rises = np.any(times[1:] < times[:-1]), np.any(times[1:] > times[:-1])
        if falls and not rises:
            return f"The dates in column {name!r} run backwards, with the newest row first."
        if falls:
            doubt = doubt or f"The dates in column {name!r} are out of order."
        one_rises |= bool(rises and not falls)
    return "" if one_rises else doubt


def _date_columns(X: Matrix) -> list[tuple[Any, Any]]:
    if is_pandas_dataframe(X):
        places = [place for place, dtype in enumerate(X.dtypes) if dtype.kind in "MOSU"]
        indexes = [as_index(X.iloc[:, place]) for place in places]
        return [(index.name, index.dropna()) for index in indexes if holds_times(index)]
    frame = nw.from_native(X, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return []
    found = []
    for name, dtype in frame.schema.items():
        if dtype in (nw.Date, nw.Datetime, nw.String, nw.Categorical, nw.Enum):
            column = frame[name].drop_nulls()
            sample = column[sample_rows(len(column))] if len(column) else column
            if dtype.is_temporal() or looks_like_dates(sample.to_list()):
                found.append((name, column.to_native()))
    return found


def _may_be_dates(level: Any) -> bool:
    labels = [level[row] for row in sample_rows(len(level))]
    return all(
        isinstance(label, dt.time)
        or (isinstance(label, str) and _YEAR.search(label) and sum(map(str.isdigit, label)) >= 7)
        for label in labels
    )


def _is_one_date(levels: list[Any]) -> bool:
    """Whether the levels together spell a time, as a year and a month do."""
    numbers = [_numbers(level) for level in levels]
    years = [values for values in numbers if values is not None and _is_years(values)]
    return (
        all(map(is_calendar, levels))
        and (numbers[0] is not None or names_time(levels[0]))
        and len(years) <= 1
        and all(year is numbers[0] or np.all(year[1:] >= year[:-1]) for year in years)
    )


def names_time(level: Any) -> bool:
    """Whether the name of a level is one that people give to times."""
    return isinstance(level.name, str) and bool(_TIME_NAME.fullmatch(level.name.strip().lower()))


def _is_years(numbers: Any) -> bool:
    return bool(np.all((numbers >= _EARLIEST_YEAR) & (numbers <= _LATEST_YEAR)))


def _numbers(level: Any) -> Any:
    """Return a level of numbers, or of years as text, as an array, and None for any other."""
    labels = getattr(level, "categories", level)
    if labels.dtype.kind in "iuf":
        return level.to_numpy(dtype=float, na_value=np.nan) if level.hasnans else np.asarray(level)
    if len(level) and all(re.fullmatch(r"\d{4}", str(label), re.ASCII) for label in labels):
        numbers = None if level.hasnans else np.asarray(level).astype(np.int64)
        return numbers if numbers is not None and _is_years(numbers) else None
    return None


def skips_row_numbers(*containers: Matrix) -> bool:
    """Whether an index of integers is unevenly spaced, as after dropping rows."""
    indexes = [item.index for item in containers if len(index_levels(item)) == 1]
    return any(i.dtype.kind in "iu" and np.diff(i, n=2).any() for i in indexes)
