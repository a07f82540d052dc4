"""Forecasts that are held in memory, as NumPy columns."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.records._keys import check_same_zoning, sorted_ids
from sklearn_stability.records._layout import Layout
from sklearn_stability.records._naive import Lookback
from sklearn_stability.records._sums import Formulas, Sums

NEW_AND_OLD = "A row of the new table and an earlier row"


@stored
@dataclass(frozen=True, eq=False)
class Rows:
    """Checked rows, sorted by step, series and time. A missing value is NaN."""

    layout: Layout
    step: FloatArray
    time: FloatArray
    #: Each row's place in `series_ids`, which is sorted.
    series: IntArray
    series_ids: NDArray[Any]
    values: dict[str, FloatArray]
    #: Whether the times came with a zone, or None if there were none to tell.
    is_zoned: bool | None = None

    @classmethod
    def empty(cls, layout: Layout) -> "Rows":
        """Return no rows."""
        none = np.zeros(0)
        values = dict.fromkeys((layout.actual, *layout.forecasts), none)
        return cls(layout, none, none, none.astype(np.int64), none.astype(object), values)

    def checked(self) -> "Rows":
        """Sort the rows, refusing repeated keys and forecasts of what was already known."""
        if self.layout.issued is not None:
            late = is_late(self.layout, self.step, self.time)
            if late.any():
                row = int(late.argmax())
                raise too_late(self.layout, f"Row {row:,}", *self._keys(row))
        order = self._order()
        rows = self.taken(order)
        if len(repeats := np.flatnonzero(_same_keys(rows))):
            first, second = order[repeats[0]], order[repeats[0] + 1]
            raise repeated(self.layout, f"Rows {first:,} and {second:,}", *self._keys(int(first)))
        return rows

    def taken(self, chosen: Any) -> "Rows":
        """Return some of the rows."""
        keys = self.step[chosen], self.time[chosen], self.series[chosen], self.series_ids
        values = {name: v[chosen] for name, v in self.values.items()}
        return Rows(self.layout, *keys, values, self.is_zoned)

    def from_step(self, first_step: float) -> "Rows":
        """Return the rows from a step on."""
        return self.taken(self.step >= first_step)

    def sums(self, keys: Sequence[str], formulas: Formulas) -> Sums:
        """Group the rows by some keys, and sum the formulas."""
        combined, levels = np.zeros(len(self.step), dtype=np.int64), {}
        for key in keys:
            column = self.time - self.step if key == "lead" else getattr(self, key)
            levels[key], codes = _factorised(column)
            combined = combined * len(levels[key]) + codes
        present, group = _factorised(combined)
        places = np.unravel_index(present, [max(len(level), 1) for level in levels.values()])
        found = {key: levels[key][place] for key, place in zip(keys, places, strict=True)}
        if "series" in found:
            found["series"] = self.series_ids[found["series"]]
        last = np.full(len(present), -np.inf)
        np.maximum.at(last, group, self.time)
        totals, counts = {}, {}
        with np.errstate(over="ignore", invalid="ignore"):
            for name, column in formulas(self.values.__getitem__).items():
                known = ~np.isnan(column)
                totals[name] = _added(group, np.where(known, column, 0.0), len(present))
                counts[name] = _added(group, known, len(present))
        return Sums(found, _added(group, None, len(present)), last, totals, counts)

    def joined(self, later: Any, overdue_before: float) -> "Rows":
        """Add rows. One that repeats a row whose actual was pending fills that actual in."""
        if not isinstance(later, Rows):
            later = later.from_step(-np.inf)
        check_same_zoning("the record", self.is_zoned, "the new table", later.is_zoned)
        is_zoned = later.is_zoned if self.is_zoned is None else self.is_zoned
        both = np.concatenate([self.series_ids, later.series_ids])
        ids, codes = sorted_ids(both, self.layout.series)
        series = np.concatenate([codes[self.series], codes[len(self.series_ids) :][later.series]])
        step, time = (
            np.concatenate([self.step, later.step]),
            np.concatenate([self.time, later.time]),
        )
        values = {name: np.concatenate([self.values[name], v]) for name, v in later.values.items()}
        rows = Rows(later.layout, step, time, series, ids, values, is_zoned)
        order = rows._order()
        rows = rows.taken(order)
        old = np.flatnonzero(_same_keys(rows))
        actual = rows.values[self.layout.actual]
        clash = ~np.isnan(actual[old])
        for name in later.layout.forecasts:
            before, after = rows.values[name][old], rows.values[name][old + 1]
            clash |= (before != after) & ~np.isnan(after)
        if clash.any():
            raise repeated(self.layout, NEW_AND_OLD, *rows._keys(int(old[clash.argmax()])))
        in_time = rows.step[old] >= overdue_before
        if n_late := np.count_nonzero(~in_time & ~np.isnan(actual[old + 1])):
            warn_of_late_rows(int(n_late))
        actual[old[in_time]] = actual[old[in_time] + 1]
        return rows.taken(np.delete(np.arange(len(order)), old + 1))

    def with_earlier_actuals(
        self, name: str, steps: FloatArray, known: FloatArray, season: int | str | None
    ) -> "Rows":
        """Add the latest known actual, or the latest that is a whole number of seasons earlier."""
        lookback = Lookback.of(self.layout, np.unique(self.time), steps, known, season)
        naive = lookback.actuals(self.step, self.time, self.series, self.values[self.layout.actual])
        return replace(self, values=self.values | {name: naive})

    def to_dict(self) -> dict[str, Any]:
        """Return the columns as lists."""
        names = ("step", "time", "series", "series_ids")
        columns = {name: getattr(self, name).tolist() for name in names}
        columns["is_zoned"] = self.is_zoned
        return columns | {"values": {name: v.tolist() for name, v in self.values.items()}}

    @classmethod
    def from_dict(cls, layout: Layout, data: Mapping[str, Any]) -> "Rows":
        """Undo `to_dict`."""
        step, time = (np.array(data[name], dtype=np.float64) for name in ("step", "time"))
        series = (
            np.array(data["series"], dtype=np.int64),
            np.array(data["series_ids"], dtype=object),
        )
        values = {name: np.array(v, dtype=np.float64) for name, v in data["values"].items()}
        return cls(layout, step, time, *series, values, data.get("is_zoned"))

    def _order(self) -> IntArray:
        return np.lexsort((self.time, self.series, self.step))

    def _keys(self, row: int) -> tuple[float, float, Any]:
        return float(self.step[row]), float(self.time[row]), self.series_ids[self.series[row]]


def is_late(layout: Layout, step: Any, time: Any) -> Any:
    """Whether a forecast was issued when its actual was past or known."""
    return step > time if layout.ticks(layout.delay, "delay") else step >= time


def too_late(layout: Layout, where: str, step: float, time: float, series: Any) -> ValueError:
    """Return the error for a forecast that was issued when its actual was past or known."""
    return ValueError(
        f"{where} ({describe(layout, step, time, series)}) is not a forecast: it was not issued "
        "before its target. Check the two columns and their time zones, or drop such rows."
    )


def repeated(layout: Layout, where: str, step: float, time: float, series: Any) -> ValueError:
    """Return the error for two rows with the same keys."""
    return ValueError(
        f"{where} are the same forecast ({describe(layout, step, time, series)}). Drop one, or "
        "name the column that tells them apart as series or issued. If the clocks went back at "
        "that time, give the times with their zone."
    )


def warn_of_late_rows(count: int) -> None:
    """Say that some rows came after their step was counted."""
    warnings.warn(
        f"{count:,} rows came after their step was due, and are not counted, since results may "
        "already have been read without them. If actuals often come this late, start again with a "
        "longer delay.",
        UserWarning,
        stacklevel=4,
    )


def describe(layout: Layout, step: float, time: float, series: Any) -> str:
    """Name a row by its keys."""
    parts = {layout.series: repr(series)}
    for name, tick in ((layout.time, time), (layout.issued, step)):
        parts[name] = layout.label(tick) if np.isfinite(tick) else "?"
    return ", ".join(f"{name}={text}" for name, text in parts.items() if name is not None)


def _same_keys(rows: Rows) -> NDArray[np.bool_]:
    """Whether each sorted row has the keys of the next."""
    keys = rows.step, rows.series, rows.time
    return np.asarray(np.all([key[1:] == key[:-1] for key in keys], axis=0))


def _factorised(column: NDArray[Any]) -> tuple[NDArray[Any], IntArray]:
    """Return the distinct values in order, and each entry's place among them."""
    if np.any(column[1:] < column[:-1]):
        return np.unique(column, return_inverse=True)
    is_new = np.ones(len(column), dtype=bool)
    is_new[1:] = column[1:] != column[:-1]
    return column[is_new], np.cumsum(is_new) - 1


def _added(group: IntArray, values: Any, n_groups: int) -> FloatArray:
    return np.asarray(np.bincount(group, values, n_groups), dtype=np.float64)
