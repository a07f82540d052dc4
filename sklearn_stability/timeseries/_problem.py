"""A forecasting problem laid out in time, from which past rows and the next ones are cut."""

import warnings
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import get_pandas
from numpy.typing import NDArray

from sklearn_stability._utils import FloatArray, IntArray, Matrix
from sklearn_stability.timeseries._ahead import times_ahead
from sklearn_stability.timeseries._columns import Columns, is_pandas
from sklearn_stability.timeseries._labels import index_levels
from sklearn_stability.timeseries._lagged_rows import IncompleteWindowWarning
from sklearn_stability.timeseries._panel import Placement
from sklearn_stability.timeseries._row_tables import (
    features_like,
    own_index,
    panel_index,
    targets_like,
    time_labels,
)
from sklearn_stability.timeseries._times import Times, format_time
from sklearn_stability.timeseries._windows import Lags, Lookup, places_in_time_order


@dataclass(frozen=True)
class Problem:
    """The checked arguments of `make_lagged`."""

    #: The targets as the user holds them.
    container: Matrix
    #: The targets and then any covariates, each with their lags.
    lagged: list[tuple[Columns, Lags]]
    known: "list[nw.Series[Any]]"
    static: "list[nw.Series[Any]]"
    horizons: Lags
    #: Whether the horizons came as a list, so that y has a column for each.
    by_horizon: bool
    placed: Placement
    #: The distinct ids, if they came from a column.
    ids: Any
    #: Whether a pandas result is labelled by the time column, rather than by the table's index.
    relabel: bool

    def __post_init__(self) -> None:
        names = [*self._lag_names, *(name for name, _, _ in self._known_columns)]
        name, count = Counter([*names, *(item.name for item in self.static)]).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{count} features would be named {name!r}. Rename or drop a column.")
        for column in self.static:
            self._check_static(column)

    @property
    def longest_lag(self) -> int:
        """The longest lag of any column."""
        return max(lags[-1] for _, lags in self.lagged if lags)

    def past_rows(self) -> tuple[Matrix, Matrix, Times, IntArray | None]:
        """Return X, y, and each row's time and series. Rows that lack a value are dropped."""
        placed, first, last = self.placed, self.horizons[0], self.horizons[-1]
        # Rows after the last value are there to hold known covariates, and are no targets yet.
        stops = np.maximum(self._last_observed, placed.starts) + 1 if self.known else placed.stops
        places = places_in_time_order(placed, self.longest_lag + first - 1, last - first, stops)
        origins = self._lookup.steps_at(places) - first
        features = self._lookup.read(self._feature_shifts, origins)
        targets = self._lookup.read([(item, self.horizons) for item in self._columns[0]], origins)
        complete = ~(_any_missing(features) | _any_missing(targets))
        if self.known:
            complete &= self._has_known(origins)
        times = placed.times[places]
        self._report_incomplete(complete, times)
        if not complete.all():
            places, origins, times = places[complete], origins[complete], times[complete]
            features, targets = (_compress(table, complete) for table in (features, targets))
        series = self._series_numbers[places] if self._is_panel else None
        index = None
        if is_pandas(self.container):
            index = (
                self._new_index(times, series)
                if self.relabel
                else own_index(self.container, placed.rows[places])
            )
        X = self._features(features, origins, places, index)
        return X, self._targets(targets, index), times, series

    def next_rows(self) -> tuple[Matrix, Times | None, IntArray, str]:
        """Return the next row of each series, its time and series, and why any is missing."""
        placed, lasts = self.placed, np.maximum(self._last_observed, self.placed.starts)
        origins = placed.steps[lasts]
        features = self._lookup.read(self._feature_shifts, origins)
        long_enough = origins - placed.steps[placed.starts] >= self.longest_lag - 1
        has_lags = long_enough & (self._last_observed >= 0) & ~_any_missing(features)
        has_known = np.ones(len(lasts), dtype=bool)
        if self.known:
            ends = placed.steps[placed.stops - 1]
            has_known = (origins + self.horizons[-1] <= ends) & self._has_known(origins)
        problem = self._why_no_next_row(has_lags, has_known, lasts)
        series = np.flatnonzero(has_lags & has_known)
        if not len(series):
            return None, None, series, problem
        lasts, origins = lasts[series], origins[series]
        ahead = self._lookup.places(origins + self.horizons[0])
        is_listed = (ahead >= 0) & (ahead < placed.stops[series])
        times: Times | None = placed.times[ahead]
        if not is_listed.all():
            continued = times_ahead(placed, lasts, self.horizons[0])
            times = (
                None if continued is None else np.where(is_listed, placed.times[ahead], continued)
            )
        index = None
        if is_pandas(self.container):
            index = self._next_index(times, series, lasts)
        return self._features(features[series], origins, lasts, index), times, series, problem

    @cached_property
    def labels(self) -> NDArray[Any] | None:
        """The id of each series, or None if there is one series and it has none."""
        if not self._is_panel:
            return None
        if self.ids is not None:
            return np.asarray(self.ids)
        index = own_index(self.container, self.placed.rows[self.placed.starts])
        return np.asarray(index.droplevel(self._time_levels).to_flat_index())

    @property
    def _is_panel(self) -> bool:
        return self.ids is not None or len(self.placed.starts) > 1

    @cached_property
    def _time_levels(self) -> list[int]:
        """The levels of a panel's index that change within a series."""
        rows, inside = self.placed.rows, np.diff(self._series_numbers) == 0
        codes = self.container.index.codes
        return [k for k, code in enumerate(codes) if np.any(np.diff(code[rows])[inside])]

    @cached_property
    def _series_numbers(self) -> IntArray:
        lengths = self.placed.stops - self.placed.starts
        numbers = np.arange(len(lengths), dtype=np.min_scalar_type(-len(lengths) - 1))
        return np.repeat(numbers, lengths)

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.placed)

    @cached_property
    def _columns(self) -> list[list[FloatArray]]:
        return [list(map(self._lookup.lay_out, part.values.T)) for part, _ in self.lagged]

    @property
    def _feature_shifts(self) -> list[tuple[FloatArray, Lags]]:
        return [
            (column, [1 - lag for lag in lags])
            for columns, (_, lags) in zip(self._columns, self.lagged, strict=True)
            for column in columns
        ]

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
            (f"{column.name}_h{horizon}" if self.by_horizon else column.name, column, horizon)
            for column in self.known
            for horizon in self.horizons
        ]

    @cached_property
    def _last_observed(self) -> IntArray:
        """The place of each series' last row with all its targets, or -1."""
        placed, values = self.placed, self.lagged[0][0].values
        lasts = placed.stops - 1
        if not _any_missing(values[placed.rows[lasts]]).any():
            return lasts
        seen = np.append(-1, np.flatnonzero(~_any_missing(values)[placed.rows]))
        lasts = seen[np.searchsorted(seen, placed.stops) - 1]
        return np.where(lasts >= placed.starts, lasts, -1)

    def _has_known(self, origins: IntArray) -> NDArray[np.bool_]:
        # The last entry answers for -1, the place of a hole.
        present = np.append(
            ~np.any([_is_null(item) for item in self.known], 0)[self.placed.rows], False
        )
        found = [present[self._lookup.places(origins + horizon)] for horizon in self.horizons]
        return np.asarray(np.all(found, axis=0))

    def _features(
        self, lags: FloatArray, origins: IntArray, places: IntArray, index: Any
    ) -> Matrix:
        rows = self.placed.rows
        typed = [
            column[rows[self._lookup.places(origins + horizon)]].alias(name)
            for name, column, horizon in self._known_columns
        ]
        typed += [column[rows[places]] for column in self.static]
        return features_like(self.container, lags, self._lag_names, index, typed)

    def _targets(self, values: FloatArray, index: Any) -> Matrix:
        target = self.lagged[0][0]
        if not self.by_horizon:
            return targets_like(self.container, values, index, target.names, target.is_flat)
        names = [f"{name}_h{horizon}" for name in target.names for horizon in self.horizons]
        return features_like(self.container, values, names, index)

    def _new_index(self, times: Times, series: IntArray | None) -> Any:
        if series is None:
            return time_labels(times, self.placed.source)
        ids = get_pandas().Index(self.labels if self.ids is None else self.ids, tupleize_cols=False)
        return panel_index(ids, series, times, self.placed.source)

    def _next_index(self, times: Times | None, series: IntArray, lasts: IntArray) -> Any:
        pandas, source = get_pandas(), self.placed.source
        if source is None or times is None:
            # With no time to give, a row is labelled by its series alone.
            labels = self.labels
            return pandas.RangeIndex(1) if labels is None else pandas.Index(labels[series])
        if self.relabel or not self._is_panel:
            return self._new_index(times, series if self._is_panel else None)
        levels = index_levels(self.container.iloc[self.placed.rows[lasts]])
        kept = [level for k, level in enumerate(levels) if k not in self._time_levels]
        kept.insert(self._time_levels[0], time_labels(times, source))
        return pandas.MultiIndex.from_arrays(kept)

    def _check_static(self, column: "nw.Series[Any]") -> None:
        rows = self.placed.rows
        own, first = column[rows], column[rows[self.placed.starts[self._series_numbers]]]
        if is_pandas(self.container):
            own, first = nw.maybe_reset_index(own), nw.maybe_reset_index(first)
        same = (own == first).fill_null(False).to_numpy().astype(bool)
        if (differs := ~(same | (_is_null(own) & _is_null(first)))).any():
            raise ValueError(
                f"The static column {column.name!r} changes within a series, in row "
                f"{rows[differs.argmax()]}. If its values are known in advance, list it in known. "
                "Otherwise list it in covariates."
            )

    def _why_no_next_row(self, has_lags: Any, has_known: Any, lasts: IntArray) -> str:
        if (lacking := ~(has_lags & has_known)).sum() == 0:
            return ""
        first = int(lacking.argmax())
        whose = "The series has no next row"
        if self.labels is not None:
            whose = (
                f"{lacking.sum():,} of {len(lacking):,} series have no next row, and the first is "
                f"{self.labels.tolist()[first]!r}"
            )
        last = format_time(self.placed.times[lasts[first]])
        if not has_lags[first]:
            return (
                f"{whose}: a lag that it needs, counting back from {last}, is missing. Fill in "
                "that value, or use other lags."
            )
        return (
            f"{whose}: its known covariates are missing for the time to be forecast, after {last}. "
            f"Append {self.horizons[-1]} future steps to the table, with the known columns filled "
            "in and the target left empty."
        )

    def _report_incomplete(self, complete: NDArray[np.bool_], times: Times) -> None:
        step = self.placed.step_text
        if not complete.any():
            raise ValueError(
                f"No window is complete: with a step of {step}, each of the {len(complete)} needs "
                "a value that is missing. Check step, use fewer lags, or drop empty columns."
            )
        if not complete.all():
            warnings.warn(
                f"Dropped {np.count_nonzero(~complete)} of {len(complete)} rows because a value "
                f"that they need is missing (a hole in time, or NaN), with a step of {step}. The "
                f"first has its target at {format_time(times[np.argmin(complete)])}.",
                IncompleteWindowWarning,
                stacklevel=4,
            )


def _any_missing(table: FloatArray) -> NDArray[np.bool_]:
    missing = np.zeros(len(table), dtype=bool)
    for column in table.T:
        missing |= np.isnan(column)
    return missing


def _compress(table: FloatArray, keep: NDArray[np.bool_]) -> FloatArray:
    """Drop rows in place, since fresh memory costs more than the copying."""
    count = np.count_nonzero(keep)
    for column in table.T:
        column[:count] = column[keep]
    return table[:count]


def _is_null(column: "nw.Series[Any]") -> NDArray[np.bool_]:
    column = column.fill_nan(None) if column.dtype.is_float() else column
    return np.asarray(column.is_null().to_numpy(), dtype=bool)
