"""Refuse rows whose own values show that they look ahead, or suit another horizon."""

import re
from collections.abc import Iterator
from typing import Any

import narwhals as nw
import numpy as np

from sklearn_stability._utils import FloatArray, IntArray, Matrix, spread_rows
from sklearn_stability.records._walk_rows import WalkRows
from sklearn_stability.records._walk_times import Timing
from sklearn_stability.timeseries import is_pandas

_N_PROBES, _FURTHEST_HORIZON = 32, 1000
_FEWEST_VALUES, _FEWEST_CHANGES = 8, 12


def refuse_leaks(rows: WalkRows, timing: Timing) -> None:
    """Raise if X repeats a target that is unknown at the issue, or y holds unlisted horizons."""
    several = len(timing.offsets) > 1
    if several and len(timing.offsets) != rows.targets.shape[1]:
        raise ValueError(
            f"horizon lists {len(timing.offsets)} horizons, so y needs one column for each, but it "
            f"has {rows.targets.shape[1]}. Pass the same list to make_lagged, for one target."
        )
    copies = _Copies(rows)
    for column in range(1, rows.targets.shape[1]):
        listed = timing.offsets[column] if several else 0
        shift = copies.shift(rows.targets[:, 0], column, 1, listed + _FURTHEST_HORIZON, listed)
        if shift is not None and shift != listed:
            raise ValueError(
                f"Column {rows.target_names[column]!r} of y equals its first column {shift} steps "
                "later, but horizon does not list that horizon. Pass the horizon of each column "
                "as a list, the same one that make_lagged was given."
            )
    ahead, unknown = (rows.grid.steps_since(timing.issued - wait) for wait in (0, timing.delay))
    lags = {name: _lag_of(name) for name in _names(rows.X)}
    newest = min(filter(None, lags.values()), default=0)
    for name, values in _numeric_columns(rows.X):
        # An old lag of the target dates the newer lags of the covariates that were built with it.
        older_by = max(lags.get(name, 0) - newest, 0)
        for column in range(1 if several else rows.targets.shape[1]):
            _refuse_foresight(copies, name, values, column, unknown)
            longest = max(unknown, ahead + older_by) - 1 if unknown > 1 else 0
            if shift := copies.shift(values, column, 1, longest):
                age = shift if shift < unknown else shift - older_by
                raise ValueError(
                    f"Column {name!r} of X repeats the target of {shift} steps earlier, so X holds "
                    f"values that are {age} steps old. But horizon and delay allow only values "
                    f"that are at least {unknown} steps old. Build the rows with "
                    f"make_lagged(..., horizon={unknown}), or shorten horizon or delay."
                )


def _refuse_foresight(
    copies: "_Copies", name: Any, values: FloatArray, column: int, unknown: int
) -> None:
    shift = copies.shift(values, column, -_FURTHEST_HORIZON, 0)
    # A target that repeats exactly equals its own honest lags.
    if shift is None or copies.shift(values, column, unknown, unknown + _FURTHEST_HORIZON):
        return
    when = f"of {-shift} steps later" if shift else "itself"
    raise ValueError(
        f"Column {name!r} of X is the target {when}, which is unknown when the forecast is issued. "
        "Drop that column, and build lags with make_lagged from rows in time order."
    )


class _Copies:
    """Finds columns that are an exact copy of a target at some step of the same series."""

    def __init__(self, rows: WalkRows) -> None:
        steps = rows.grid.steps[rows.place]
        self.span = int(steps.max()) + 1
        # The series lie so far apart that no shift leads from one to the next.
        keys = rows.series * 2 * self.span + steps
        self.order = np.argsort(keys)
        self.keys, self.targets = keys[self.order], rows.targets[self.order]
        self.probes = [_probes(target) for target in self.targets.T]

    def shift(
        self, values: FloatArray, column: int, least: int, most: int, usual: int = 0
    ) -> int | None:
        """Return the least shift in a range that fits every row, or `usual` if that fits."""
        shifts, probes = np.arange(max(least, -self.span), min(most, self.span) + 1), self.probes
        for some in probes[column][[0, -1]], probes[column]:  # two probes rule out most shifts
            shifts = shifts[~self._compare(values, column, some, shifts[:, None])[1].any(axis=1)]
        for shift in sorted(shifts.tolist(), key=lambda s: s != usual):
            paired, differ = self._compare(values, column, np.arange(len(values)), shift)
            if not differ.any() and _is_telling(self.targets[paired, column], len(values)):
                return int(shift)
        return None

    def _compare(self, values: FloatArray, column: int, at: IntArray, shift: Any) -> Any:
        wanted = self.keys[at] + shift
        found = np.minimum(np.searchsorted(self.keys, wanted), len(self.keys) - 1)
        earlier, later = self.targets[at, column], values[self.order[found]]
        paired = (self.keys[found] == wanted) & ~np.isnan(earlier) & ~np.isnan(later)
        with np.errstate(over="ignore"):
            return paired, paired & (later != earlier) & (later != earlier.astype(np.float32))


def _is_telling(matched: FloatArray, n_rows: int) -> bool:
    """Whether so many targets would not equal a column by chance."""
    if len(np.unique(matched)) >= _FEWEST_VALUES:
        return True
    # A flag such as "closed" equals the weekend's on any short stretch without a holiday.
    return 2 * len(matched) >= n_rows and int(np.count_nonzero(np.diff(matched))) >= _FEWEST_CHANGES


def _probes(target: FloatArray) -> IntArray:
    """Return the first and last row of some distinct values. A common one matches by chance."""
    first, from_end = (np.unique(way, return_index=True)[1] for way in (target, target[::-1]))
    some = spread_rows(len(first), _N_PROBES)
    return np.union1d(first[some], len(target) - 1 - from_end[some])


def _lag_of(name: Any) -> int:
    match = re.search(r"_lag(\d+)$", str(name))
    return int(match[1]) if match else 0


def _names(X: Matrix) -> list[Any]:
    frame = X if is_pandas(X) else nw.from_native(X, eager_only=True, pass_through=True)
    return list(getattr(frame, "columns", ()))


def _numeric_columns(X: Matrix) -> Iterator[tuple[Any, FloatArray]]:
    if hasattr(X, "select_dtypes"):
        for name, column in X.select_dtypes(["number", "bool"]).items():
            yield name, column.to_numpy(dtype=np.float64, na_value=np.nan)
    elif isinstance(frame := nw.from_native(X, eager_only=True, pass_through=True), nw.DataFrame):
        for name, dtype in frame.schema.items():
            if dtype.is_numeric() or dtype == nw.Boolean:
                yield name, frame[name].cast(nw.Float64).to_numpy()
    elif isinstance(X, np.ndarray) and X.dtype.kind in "bfiu":
        yield from enumerate(np.asarray(X).reshape(len(X), -1).T)
