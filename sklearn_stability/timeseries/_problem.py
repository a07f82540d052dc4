"""A forecasting problem laid out in time, from which past rows and the next ones are cut."""

import warnings
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np

from sklearn_stability._utils import FloatArray, IntArray, Matrix
from sklearn_stability.timeseries._ahead import times_ahead
from sklearn_stability.timeseries._columns import Columns
from sklearn_stability.timeseries._lagged_rows import IncompleteWindowWarning
from sklearn_stability.timeseries._layout import Lags, Layout, Shifted, Windows
from sklearn_stability.timeseries._row_labels import RowLabels
from sklearn_stability.timeseries._row_tables import features_like, targets_like
from sklearn_stability.timeseries._runs import Runs
from sklearn_stability.timeseries._times import Times, format_time
from sklearn_stability.timeseries._typed_columns import check_static, is_null, refuse_leak


@dataclass(frozen=True)
class Problem:
    """The checked arguments of `make_lagged`. A row's cell is that of its earliest target."""

    #: The targets as the user holds them.
    container: Matrix
    #: The targets and then any covariates, each with their lags.
    lagged: list[tuple[Columns, Lags]]
    known: "list[nw.Series[Any]]"
    static: "list[nw.Series[Any]]"
    horizons: Lags
    #: Whether the horizons came as a list, so that y has a column for each.
    by_horizon: bool
    layout: Layout
    labels: RowLabels

    def __post_init__(self) -> None:
        names = [*self._lag_names, *(name for name, _, _ in self._known_columns)]
        name, count = Counter([*names, *(item.name for item in self.static)]).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{count} features would be named {name!r}. Rename or drop a column.")
        for column in self.known:
            refuse_leak(column, self.lagged[0][0])
        for column in self.static:
            check_static(column, self.layout)

    def past_rows(self) -> tuple[Matrix, Matrix, Windows]:
        """Return X, y, and where each row lies. Rows that lack a value are dropped."""
        layout = self.layout
        targets: Shifted = [(column, self._ahead) for column in self._columns[0]]
        # Rows after the last value are there to hold known covariates, and are no targets yet.
        lasts = self._last_observed if self.known else layout.lasts
        needs = [*self._lags, *targets, *self._known_gaps]
        windows = layout.windows(needs, self._reach, self._ahead[-1], lasts)
        self._report_incomplete(windows)
        cells, index = windows.cells, self.labels.past_index(windows)
        X = self._features(layout.read(self._lags, cells), cells, cells, index)
        return X, self._targets(layout.read(targets, cells), index), windows

    def longest_lag(self, windows: Windows) -> int:
        """Return the longest lag, in the steps that all series have in common."""
        layout, reach, ahead = self.layout, self._reach, self._ahead[-1]
        if isinstance(layout, Runs) and layout.step is None and len(layout.starts) > 1:
            # The previous row of one series may lie many of the others' times back.
            reach = layout.overlap(windows.cells, reach, ahead) - ahead
        return reach - self.horizons[0] + 1

    def next_rows(self) -> tuple[Matrix, Times | None, IntArray, str]:
        """Return the next row of each series, its time and series, and why any is missing."""
        layout, stride = self.layout, self.layout.stride
        origins = np.maximum(self._last_observed, layout.firsts)
        cells = origins + self.horizons[0] * stride
        lags = layout.read(self._lags, cells)
        has_lags = (cells - self._reach * stride >= layout.firsts) & (self._last_observed >= 0)
        has_lags &= ~np.isnan(lags).any(axis=1)
        has_known = ~np.isnan(layout.read(self._known_gaps, cells)).any(axis=1)
        if self.known:
            has_known &= cells + self._ahead[-1] * stride <= layout.lasts
        problem = self._why_no_next_row(has_lags, has_known, origins)
        series = np.flatnonzero(has_lags & has_known)
        if not len(series):
            return None, None, series, problem
        origins, cells = origins[series], cells[series]
        times = self._next_times(origins, cells, layout.lasts[series])
        try:
            index = self.labels.next_index(times, series, origins, self.horizons[0])
        except (OverflowError, ValueError):  # pandas cannot hold so late a time
            index = self.labels.next_index(None, series, origins, self.horizons[0])
        return self._features(lags[series], cells, origins, index), times, series, problem

    def _next_times(self, origins: IntArray, cells: IntArray, lasts: IntArray) -> Times | None:
        listed = (cells <= lasts) & self.layout.has_row(cells)
        times = self.layout.times_at(np.where(listed, cells, origins))
        if listed.all():
            return times
        continued = times_ahead(self.layout, origins, self.horizons[0])
        return None if continued is None else np.where(listed, times, continued)

    @property
    def _reach(self) -> int:
        """The steps from a row's oldest lag to its earliest target."""
        return max(lags[-1] for _, lags in self.lagged if lags) + self.horizons[0] - 1

    @property
    def _ahead(self) -> Lags:
        """The steps from a row's earliest target to each of its targets."""
        return [horizon - self.horizons[0] for horizon in self.horizons]

    @cached_property
    def _columns(self) -> list[list[FloatArray]]:
        return [list(map(self.layout.lay_out, part.values.T)) for part, _ in self.lagged]

    @property
    def _lags(self) -> Shifted:
        return [
            (column, [1 - lag - self.horizons[0] for lag in lags])
            for columns, (_, lags) in zip(self._columns, self.lagged, strict=True)
            for column in columns
        ]

    @cached_property
    def _known_gaps(self) -> Shifted:
        """A column that is NaN wherever a known value is missing, if there are known columns."""
        if not self.known:
            return []
        missing = np.any([is_null(column) for column in self.known], axis=0)
        return [(self.layout.lay_out(np.where(missing, np.nan, 0.0)), self._ahead)]

    @cached_property
    def _last_observed(self) -> IntArray:
        return self.layout.last_complete(self._columns[0])

    @cached_property
    def _lag_names(self) -> list[str]:
        counts = Counter(name for part, lags in self.lagged if lags for name in part.names)
        name, count = counts.most_common(1)[0]
        if count > 1:
            raise ValueError(
                f"{count} columns of series and covariates are named {name!r}. Rename one."
            )
        return [f"{name}_lag{k}" for part, lags in self.lagged for name in part.names for k in lags]

    @property
    def _known_columns(self) -> "list[tuple[str, nw.Series[Any], int]]":
        return [
            (f"{column.name}_h{horizon}" if self.by_horizon else column.name, column, shift)
            for column in self.known
            for horizon, shift in zip(self.horizons, self._ahead, strict=True)
        ]

    def _features(self, lags: FloatArray, cells: IntArray, listed: IntArray, index: Any) -> Matrix:
        """Join the lags to the known columns at `cells` and the static ones at `listed`."""
        layout = self.layout
        typed = [
            column[layout.rows_at(cells + shift * layout.stride)].alias(name)
            for name, column, shift in self._known_columns
        ]
        typed += [column[layout.rows_at(listed)] for column in self.static]
        return features_like(self.container, lags, self._lag_names, index, typed)

    def _targets(self, values: FloatArray, index: Any) -> Matrix:
        target = self.lagged[0][0]
        if not self.by_horizon:
            return targets_like(self.container, values, index, target.names, target.is_flat)
        names = [f"{name}_h{horizon}" for name in target.names for horizon in self.horizons]
        return features_like(self.container, values, names, index)

    def _why_no_next_row(self, has_lags: Any, has_known: Any, origins: IntArray) -> str:
        if (lacking := ~(has_lags & has_known)).sum() == 0:
            return ""
        first, count = int(lacking.argmax()), self.horizons[-1]
        whose = "The series has no next row"
        if (ids := self.labels.ids) is not None:
            whose = (
                f"{lacking.sum():,} of {len(lacking):,} series have no next row, and the first is "
                f"{ids.tolist()[first]!r}"
            )
        last = format_time(self.layout.times_at(origins)[first])
        if not has_lags[first]:
            return (
                f"{whose}: a lag that it needs, counting back from {last}, is missing. Fill in "
                "that value, or use other lags."
            )
        return (
            f"{whose}: its known covariates are missing for the time to be forecast, after {last}. "
            f"Append {count} future step{'s' * (count > 1)} to the table, with the known columns "
            "filled in and the target left empty."
        )

    def _report_incomplete(self, windows: Windows) -> None:
        step = "one row" if self.layout.step is None else self.layout.step
        n_rows = len(windows.cells) + windows.n_dropped
        if not len(windows.cells):
            each = f"each of the {n_rows}" if n_rows else "each"
            raise ValueError(
                f"No window is complete: with a step of {step}, {each} needs a value that is "
                "missing. Check step, use fewer lags, or drop columns that are empty."
            )
        if windows.n_dropped:
            warnings.warn(
                f"Dropped {windows.n_dropped} of {n_rows} rows because a value that they need is "
                f"missing (a hole in time, or NaN), with a step of {step}. The first has its "
                f"target at {format_time(windows.first_dropped[0])}.",
                IncompleteWindowWarning,
                stacklevel=4,
            )
