"""Label lagged rows, past and next, with their series and their times."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from narwhals.dependencies import get_pandas
from numpy.typing import NDArray

from sklearn_stability._utils import IntArray, Matrix
from sklearn_stability.timeseries._columns import is_pandas
from sklearn_stability.timeseries._labels import index_levels, names_time
from sklearn_stability.timeseries._layout import Layout, Windows, small_range
from sklearn_stability.timeseries._times import Times, zone_of


@dataclass(frozen=True)
class RowLabels:
    """Makes the pandas index of the rows, or None for a library that has no index."""

    #: The targets as the user holds them.
    container: Matrix
    layout: Layout
    #: The distinct ids, if they came from a column.
    given_ids: Any
    #: Whether the time column labels the rows, rather than the table's index.
    relabel: bool

    @cached_property
    def ids(self) -> NDArray[Any] | None:
        """The id of each series, or None if there is one series and it has none."""
        if self.given_ids is not None:
            return np.asarray(self.given_ids)
        if len(self.layout.firsts) == 1:
            return None
        index = self.container.index[self.layout.rows_at(self.layout.firsts)]
        return np.asarray(index.droplevel(self._time_levels).to_flat_index())

    def past_index(self, windows: Windows) -> Any:
        """Return the labels of rows that are in the table."""
        if not is_pandas(self.container):
            return None
        if self.relabel:
            return self._new_index(windows.times, windows.series)
        index, rows = self.container.index, self.layout.rows_at(windows.cells)
        # A slice keeps the freq, which tells a report that nights and holidays are no holes.
        unbroken = np.all(np.diff(rows) == 1)
        return index[rows[0] : rows[-1] + 1].copy(deep=True) if unbroken else index[rows]

    def next_index(self, times: Times | None, series: IntArray, origins: IntArray, h: int) -> Any:
        """Return the labels that the rows `h` steps after `origins` will have."""
        if not is_pandas(self.container):
            return None
        pandas, index = get_pandas(), self.container.index
        if times is not None and self.relabel:
            return self._new_index(times, series)
        may_count = self.ids is None and index.nlevels == 1 and not self._is_clock(index)
        if may_count and (label := _count_on(index, self.layout.rows_at(origins), h)) is not None:
            return label
        if times is None or self.layout.source is None:
            # With no time to give, a row is labelled by its series alone.
            return pandas.RangeIndex(1) if self.ids is None else pandas.Index(self.ids[series])
        clock = _time_labels(times, self.layout.source)
        if index.nlevels == 1:
            return clock
        levels = index_levels(self.container.iloc[self.layout.rows_at(origins)])
        kept = [level for k, level in enumerate(levels) if k not in self._time_levels]
        kept.insert(min(self._time_levels, default=len(kept)), clock)
        return pandas.MultiIndex.from_arrays(kept) if len(kept) > 1 else clock

    def _is_clock(self, index: Any) -> bool:
        source = self.layout.source
        return source is not None and (
            index.dtype.kind not in "iu" or np.array_equal(index, np.asarray(source))
        )

    @cached_property
    def _time_levels(self) -> list[int]:
        """The levels of the index that change within a series."""
        firsts = self.layout.rows_at(self.layout.firsts)[self.layout.series_of_rows()]
        codes = self.container.index.codes
        return [k for k, code in enumerate(codes) if np.any(code != code[firsts])]

    def _new_index(self, times: Times, series: IntArray) -> Any:
        if self.given_ids is None:
            return _time_labels(times, self.layout.source)
        return _panel_index(self.given_ids, series, times, self.layout.source)


def _count_on(index: Any, rows: IntArray, count: int) -> Any:
    """Return the labels `count` rows after some, or None unless the index is even whole numbers."""
    if index.dtype.kind not in "iu" or index.hasnans or len(index) < 2:
        return None
    size = int(index[1]) - int(index[0])
    if size <= 0 or np.any(np.diff(index) != size):
        return None
    return get_pandas().Index([int(index[row]) + count * size for row in rows], name=index.name)


def _time_labels(times: Times, source: Any) -> Any:
    """Return times as a pandas index, in the zone, unit or periods of their column."""
    pandas, dtype = get_pandas(), getattr(source, "dtype", None)
    index = pandas.Index(times, name=getattr(source, "name", None))
    if isinstance(dtype, pandas.PeriodDtype):
        return index.to_period(dtype.freq)
    if times.dtype.kind not in "mM":
        return index
    if isinstance(dtype, np.dtype | pandas.DatetimeTZDtype) and dtype.kind in "mM":
        unit = np.datetime_data(dtype.base)[0]
        index = index.as_unit(unit) if unit in ("s", "ms") else index
    if times.dtype.kind == "M" and (zone := zone_of(source)) is not None:
        return index.tz_localize("UTC").tz_convert(zone)
    return index


def _panel_index(ids: Any, series: IntArray, times: Times, source: Any) -> Any:
    """Return a pandas index of id and time, for rows whose `series` are places in `ids`."""
    ticks = times.view(np.int64) if times.dtype.kind in "mM" else times
    firsts = np.append(0, np.flatnonzero(ticks[1:] != ticks[:-1]) + 1)
    distinct, codes = np.unique(times[firsts], return_inverse=True)
    codes = np.repeat(small_range(len(distinct))[codes], np.diff(firsts, append=len(times)))
    clock = _time_labels(distinct, source)
    if times.dtype.kind not in "mM" and not names_time(clock):
        # Among levels of numbers, only the name says which one is the time.
        clock = clock.rename("time" if clock.name is None else f"{clock.name}_time")
    return get_pandas().MultiIndex(
        [ids, clock], [series, codes], names=[ids.name, clock.name], verify_integrity=False
    )
