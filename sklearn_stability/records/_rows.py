"""Forecasts that are held in memory, as NumPy columns."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.records._layout import Layout
from sklearn_stability.records._sums import Formulas, Sums
from sklearn_stability.timeseries import Clock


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

    @classmethod
    def checked(
        cls,
        layout: Layout,
        step: FloatArray,
        time: FloatArray,
        series: IntArray,
        series_ids: NDArray[Any],
        values: dict[str, FloatArray],
    ) -> "Rows":
        """Sort the rows, refusing repeated keys and forecasts of what was already known."""
        rows = cls(layout, step, time, series, series_ids, values)
        if layout.issued is not None:
            late = (step > time) | (step >= time + layout.ticks(layout.delay, "delay"))
            if late.any():
                raise too_late(layout, f"Row {late.argmax():,}", *rows._keys(int(late.argmax())))
        order = np.lexsort((time, series, step))
        repeats = np.flatnonzero(_same_keys(rows.taken(order)))
        if len(repeats):
            first, second = order[repeats[0]], order[repeats[0] + 1]
            raise repeated(layout, f"Rows {first:,} and {second:,}", *rows._keys(int(first)))
        return rows.taken(order)

    def taken(self, chosen: Any) -> "Rows":
        """Return some of the rows."""
        keys = self.step[chosen], self.time[chosen], self.series[chosen], self.series_ids
        return Rows(self.layout, *keys, {name: v[chosen] for name, v in self.values.items()})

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

    def joined(self, later: "Rows", overdue_before: float) -> "Rows":
        """Add rows. One that repeats a row whose actual was pending fills that actual in."""
        ids, codes = np.unique(
            np.concatenate([self.series_ids, later.series_ids]), return_inverse=True
        )
        series = np.concatenate([codes[self.series], codes[len(self.series_ids) :][later.series]])
        step, time = (
            np.concatenate([self.step, later.step]),
            np.concatenate([self.time, later.time]),
        )
        values = {name: np.concatenate([self.values[name], v]) for name, v in later.values.items()}
        order = np.lexsort((time, series, step))
        rows = Rows(later.layout, step, time, series, ids, values).taken(order)
        old = np.flatnonzero(_same_keys(rows))
        actual = rows.values[self.layout.actual]
        clash = ~np.isnan(actual[old])
        for name in later.layout.forecasts:
            before, after = rows.values[name][old], rows.values[name][old + 1]
            clash |= (before != after) & ~np.isnan(after)
        if clash.any():
            row = old[clash.argmax()]
            where = f"Row {order[row + 1] - len(self.step):,} of the new table and an earlier row"
            raise repeated(self.layout, where, *rows._keys(int(row)))
        in_time = rows.step[old] >= overdue_before
        if n_late := np.count_nonzero(~in_time & ~np.isnan(actual[old + 1])):
            warn_of_late_rows(int(n_late))
        actual[old[in_time]] = actual[old[in_time] + 1]
        return rows.taken(np.delete(np.arange(len(order)), old + 1))

    def with_earlier_actuals(
        self, name: str, steps: FloatArray, known: FloatArray, season: int | str | None
    ) -> "Rows":
        """Add the latest known actual, or the latest that is a whole number of seasons earlier."""
        grid, place = _factorised(self.time)
        actual = self.values[self.layout.actual]
        seen = ~np.isnan(actual)
        codes, first = np.unique((self.series * len(grid) + place)[seen], return_index=True)
        latest = np.searchsorted(grid, known[np.searchsorted(steps, self.step)], side="right") - 1
        wanted = (
            latest if season is None else _seasons_back(self.layout, grid, place, latest, season)
        )
        start = self.series * len(grid)
        found = np.searchsorted(codes, start + wanted, side="right") - 1
        earliest = start if season is None else start + wanted
        usable = (found >= 0) & (wanted >= 0) & (np.append(codes, -1)[found] >= earliest)
        naive = np.where(usable, np.append(actual[seen][first], np.nan)[found], np.nan)
        return replace(self, values=self.values | {name: naive})

    def to_dict(self) -> dict[str, Any]:
        """Return the columns as lists."""
        names = ("step", "time", "series", "series_ids")
        columns = {name: getattr(self, name).tolist() for name in names}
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
        return cls(layout, step, time, *series, values)

    def _keys(self, row: int) -> tuple[float, float, Any]:
        return float(self.step[row]), float(self.time[row]), self.series_ids[self.series[row]]


def too_late(layout: Layout, where: str, step: float, time: float, series: Any) -> ValueError:
    """Return the error for a forecast that was issued when its actual was past or known."""
    return ValueError(
        f"{where} ({_describe(layout, step, time, series)}) is no forecast: it was not issued "
        "before its target. Check the two columns and their time zones, or drop such rows."
    )


def repeated(layout: Layout, where: str, step: float, time: float, series: Any) -> ValueError:
    """Return the error for two rows with the same keys."""
    return ValueError(
        f"{where} are the same forecast ({_describe(layout, step, time, series)}). Drop one, or "
        "name the column that tells them apart as series or issued."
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


def _describe(layout: Layout, step: float, time: float, series: Any) -> str:
    parts = {layout.series: repr(series), layout.time: layout.label(time)}
    parts[layout.issued] = layout.label(step)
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


def _seasons_back(
    layout: Layout, grid: FloatArray, place: IntArray, latest: IntArray, season: int | str
) -> IntArray:
    """Return the place on the grid of each row's latest known season, or −1."""
    if isinstance(season, str):
        positions, length = grid, layout.ticks(season, "season")
    else:
        positions, length = (
            Clock.read(len(grid), layout.times(grid)).steps.astype(np.float64),
            season,
        )
    n_seasons = np.maximum(np.ceil((positions[place] - positions[latest]) / length), 1)
    wanted = positions[place] - n_seasons * length
    found = np.searchsorted(positions, wanted)
    return np.where((latest >= 0) & (positions[found] == wanted), found, -1)
