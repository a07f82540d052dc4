"""The rows of a walk forward: their features, targets, times and series."""

from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.utils import indexable

from sklearn_stability._utils import FloatArray, IntArray, Matrix, brief, count_rows
from sklearn_stability.records._keys import read_series
from sklearn_stability.records._walk_times import TimeGrid
from sklearn_stability.timeseries import (
    Times,
    find_clock,
    index_levels,
    is_pandas,
    read_columns,
    warn_if_shuffled,
)


@dataclass(frozen=True, eq=False)
class WalkRows:
    """Checked rows, in the order in which they were given."""

    X: Matrix
    #: One column for each output or horizon, with NaN where a target is missing.
    targets: FloatArray
    target_names: list[str]
    #: None if the rows came with no clock.
    times: Times | None
    grid: TimeGrid
    #: Each row's place in `grid` and in `series_ids`, which is None unless the rows are a panel.
    place: IntArray
    series: IntArray
    series_ids: NDArray[Any] | None
    #: The times as the user holds them, with any zone.
    given_times: Any

    @classmethod
    def read(cls, X: Matrix, y: Any, times: Any, series: Any) -> "WalkRows":
        """Check the arguments of `walk_forward` that have one entry for each row."""
        X, times = _split_off(X, times, "times")
        X, series = _split_off(X, series, "series")
        n_rows, target = count_rows(X), read_columns(y, "y", "y")
        if len(target.values) != n_rows or n_rows < 2:
            raise ValueError(
                f"X has {n_rows:,} rows and y has {len(target.values):,}. They must have the same "
                "rows, and at least two."
            )
        source, clock = find_clock(n_rows, times, "times", X, y)
        if times is None and is_pandas(y):
            # X may be labelled by its origin, but a record needs the time of the target.
            of_targets = find_clock(n_rows, None, "times", y)
            source, clock = (source, clock) if of_targets[1] is None else of_targets
        if series is None:
            series = _ids_in_index(X, y, source)
        elif clock is None:
            raise ValueError("series needs the time of each row too. Pass times.")
        if clock is None:
            warn_if_shuffled(X, y)
        codes, ids = np.zeros(n_rows, dtype=np.int64), None
        if series is not None:
            codes, ids = read_series(series, "series")
            if len(codes) != n_rows:
                raise ValueError(f"series has {len(codes):,} ids, but X has {n_rows:,} rows.")
        grid, place = TimeGrid.read(np.arange(n_rows) if clock is None else source)
        _check_order(place, codes)
        (X,) = indexable(X)
        return cls(X, target.values, target.names, clock, grid, place, codes, ids, source)


def _split_off(X: Matrix, given: Any, name: str) -> tuple[Matrix, Any]:
    """If `given` names a column, return X without it and the column."""
    if not isinstance(given, str):
        return X, given
    frame = X if is_pandas(X) else nw.from_native(X, eager_only=True, pass_through=True)
    if given in getattr(frame, "columns", ()):
        if is_pandas(X):
            return X.drop(columns=given), X[given]
        return frame.drop(given).to_native(), frame[given].to_native()
    for level in index_levels(X):
        if level.name == given:
            return X, level
    raise ValueError(
        f"{name}={given!r} is not among the columns of X, which are "
        f"{brief(list(getattr(frame, 'columns', ())))}. Name one, or pass an array."
    )


def _ids_in_index(X: Matrix, y: Any, clock: Any) -> Any:
    """Return the ids that a pandas index holds beside the times, or None."""
    found = []
    for levels in (index_levels(X), index_levels(y)):
        ids = [
            level
            for level in levels
            if len(levels) > 1
            and clock is not None
            and level.dtype.kind != "M"
            and not (level.is_unique or np.array_equal(level, clock))
        ]
        if ids:
            joined = ["/".join(map(str, key)) for key in zip(*ids, strict=True)] if ids[1:] else []
            found.append(np.asarray(joined or ids[0]))
    if len(found) == 2 and not np.array_equal(found[0], found[1]):
        raise ValueError("The indexes of X and y list their series in different ways. Align them.")
    return found[0] if found else None


def _check_order(place: IntArray, series: IntArray) -> None:
    rows = np.argsort(series, kind="stable")
    strides = np.where(np.diff(series[rows]) == 0, np.diff(place[rows]), 1)
    at = int(np.argmax(strides <= 0))
    pair = f"Rows {rows[at]:,} and {rows[at + 1]:,}"
    if strides[at] == 0:
        raise ValueError(
            f"{pair} have the same time. If they belong to different series, pass the ids as "
            "series. Otherwise keep one of them."
        )
    if strides[at] < 0:
        raise ValueError(
            f"{pair} are not in time order. Sort the rows by time before you build the features. "
            "If they belong to different series, pass the ids as series."
        )
