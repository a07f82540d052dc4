"""Find out which series each row belongs to."""

import warnings
from itertools import compress
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import get_pandas, is_pandas_index, is_pandas_series
from numpy.typing import NDArray

from sklearn_stability._utils import IntArray, Matrix
from sklearn_stability.timeseries._labels import (
    doubt_about_index,
    index_levels,
    is_calendar,
    names_time,
)
from sklearn_stability.timeseries._order import time_index
from sklearn_stability.timeseries._times import Times, as_times, holds_times, is_missing

_CALENDAR_FIELDS = (
    "year",
    "quarter",
    "month",
    "day",
    "day_of_week",
    "day_of_year",
    "hour",
    "minute",
)


def number_ids(ids: Any, n_rows: int) -> tuple[IntArray, Any]:
    """Number the ids in the order in which they first appear, and return the distinct ones too."""
    column = nw.from_native(ids, series_only=True, pass_through=True)
    if np.shape(ids if not isinstance(column, nw.Series) else column) != (n_rows,):
        raise ValueError(
            f"ids must name one column, or hold one id for each of {n_rows:,} rows. If several "
            "columns tell the series apart, join them into one."
        )
    if is_pandas_series(ids) or is_pandas_index(ids):
        codes, labels = ids.factorize()
    elif isinstance(column, nw.Series):
        if column.dtype in (nw.Categorical, nw.Enum):
            column = column.cast(nw.String)
        if column.dtype.is_float():
            column = column.fill_nan(None)
        distinct = column.drop_nulls().unique(maintain_order=True)
        labels, numbers = distinct.to_numpy(), list(range(len(distinct)))
        codes = np.where(column.is_null().to_numpy(), -1, 0)
        if codes.min(initial=0) == 0:
            codes = column.replace_strict(distinct.to_list(), numbers).to_numpy()
    else:
        codes, labels = _number_values(np.asarray(ids))
    if codes.min(initial=0) < 0:
        raise _missing_id(int(codes.argmin()))
    return codes.astype(np.int64, copy=False), labels


def check_spelling(codes: IntArray, labels: Any) -> None:
    """Refuse blank ids, and warn of ids that differ only in the spaces around them."""
    seen: dict[str, str] = {}
    for code, label in enumerate(np.asarray(labels).tolist()):
        if not isinstance(label, str):
            return
        if not label.strip():
            raise _missing_id(int(np.argmax(codes == code)))
        if (other := seen.setdefault(label.strip(), label)) != label:
            warnings.warn(
                f"The ids {other!r} and {label!r} are read as two series. If they are one, strip "
                "the spaces from the id column.",
                UserWarning,
                stacklevel=3,
            )
            return


def _missing_id(row: int) -> ValueError:
    return ValueError(f"Row {row} of ids is missing. Fill in its id, or drop the row.")


def _number_values(values: NDArray[Any]) -> tuple[IntArray, NDArray[Any]]:
    seen: dict[Any, int] = {}
    numbers = (
        -1 if is_missing(value) else seen.setdefault(value, len(seen)) for value in values.tolist()
    )
    codes = np.fromiter(numbers, dtype=np.int64, count=len(values))
    return codes, values[np.unique(codes, return_index=True)[1]]


def ids_of_rows(n_rows: int, groups: object, *containers: Matrix) -> IntArray | None:
    """Number the series of rows that share times, from `groups` or else from a pandas index."""
    if isinstance(groups, np.ndarray) and "id" in (groups.dtype.names or ()):
        return number_ids(groups["id"], n_rows)[0]
    for container in containers:
        if len(index_levels(container)) > 1:
            return index_ids(container, groups, n_rows)
    return None


def index_ids(series: Matrix, times: Matrix, n: int) -> IntArray | None:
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
    local = as_times(source, "times", local=True)
    if one_row_each:
        labels = [level for level in labels if _names_a_series(level, local)]
    codes = [pandas.factorize(level, use_na_sentinel=False)[0] for level in labels]
    if not one_row_each:
        # A level that is the same for all rows at one time is a part of that time.
        latest = np.zeros(n, dtype=np.int64)
        latest[instants] = np.arange(n)
        varies = [bool(np.any(code != code[latest[instants]])) for code in codes]
        fixed = [level for level, is_id in zip(labels, varies, strict=True) if not is_id]
        fixed = [level for level in fixed if level.nunique() <= instants.max()]  # not the clock
        if doubtful := [level.name for level in fixed if _names_a_series(level, local)]:
            warnings.warn(
                f"The index levels {doubtful} are the same for all rows of one time, so they are "
                "not read as ids. If they tell series apart, join all the ids into one level. If "
                "not, remove them with droplevel.",
                UserWarning,
                stacklevel=4,
            )
        codes = [code for code in compress(codes, varies) if code.max() + 1 < n]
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
    if level.dtype.kind in "iuf" and not names_time(level):
        # Ids may look like years, but years never go back.
        in_time_order = np.asarray(level)[np.argsort(local_times, kind="stable")]
        if np.any(in_time_order[1:] < in_time_order[:-1]):
            return True
    return not is_calendar(level)
