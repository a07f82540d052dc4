"""Forecasts that stay in a lazy frame, whose own engine reduces them to steps."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils import FloatArray
from sklearn_stability.records._engines import (
    DATES,
    IDS,
    KEYS,
    NUMBERS,
    SERIES,
    STEP,
    TIME,
    WORDS,
    engine_of,
)
from sklearn_stability.records._keys import (
    TEXT,
    check_same_zoning,
    mixed_ids,
    read_series,
    read_ticks,
)
from sklearn_stability.records._layout import Layout
from sklearn_stability.records._naive import Lookback
from sklearn_stability.records._rows import (
    NEW_AND_OLD,
    Rows,
    describe,
    is_late,
    repeated,
    too_late,
    warn_of_late_rows,
)
from sklearn_stability.records._sums import Formulas, Sums


@dataclass(frozen=True, eq=False)
class LazyRows:
    """A lazy frame of floats, with its times in ticks. A missing value is null."""

    layout: Layout
    #: The rows with and without naive forecasts. No engine need see the user's column names.
    frame: Any
    plain: Any
    names: dict[str, str]
    is_zoned: bool | None

    @classmethod
    def checked(cls, layout: Layout, table: Any) -> "LazyRows":
        """Select the columns, refusing repeated keys and forecasts of what was already known."""
        names, schema = _inner_names(layout), table.collect_schema()
        times = {TIME: layout.time} | ({} if layout.issued is None else {STEP: layout.issued})
        sources = {
            key: (name, _kind_of_times(layout, name, schema[name])) for key, name in times.items()
        }
        for name, inner in names.items():
            _check_numbers(table, name, schema[name])
            sources[inner] = name, NUMBERS
        if layout.series is not None:
            is_text = schema[layout.series] in TEXT and not _has_numbered_categories(
                table, layout.series
            )
            sources[SERIES] = layout.series, WORDS if is_text else IDS
        frame, zoned = engine_of(table).read(table, sources), {}
        for key, name in times.items():
            zoned[key] = getattr(schema[name], "time_zone", None) is not None
            if sources[key][1] == WORDS:
                frame, zoned[key] = _with_parsed(frame, key, name)
        if layout.issued is None:
            frame = frame.with_columns(nw.col(TIME).alias(STEP))
        else:
            check_same_zoning(
                f"column {layout.time!r}", zoned[TIME], f"column {layout.issued!r}", zoned[STEP]
            )
        if layout.series is None:
            frame = frame.with_columns(nw.lit(0, nw.Int64).alias(SERIES))
        frame = frame.select(*KEYS, *names.values())
        rows = cls(layout, frame, frame, names, zoned[TIME])
        rows._check()
        return rows

    def sums(self, keys: Sequence[str], formulas: Formulas) -> Sums:
        """Group the rows by some keys, and sum the formulas."""
        named, schedule = formulas(lambda name: nw.col(self.names[name])), self._schedule
        if list(keys) == ["step"] and not named:
            return replace(schedule, totals={}, counts={})
        sums = self._grouped(keys, named, schedule.last_target if list(keys) == ["step"] else None)
        if sums.n_rows.sum() != schedule.n_rows.sum() or len(sums.last_target) != len(sums.n_rows):
            raise ValueError(
                "The rows behind the lazy frame have changed since they were checked. Build the "
                "record again, or filter the frame to a period that is closed."
            )
        return sums

    def from_step(self, first_step: float) -> Rows:
        """Collect the rows from a step on."""
        rows = self.frame.filter(nw.col(STEP) >= float(first_step)).collect()
        series = read_series(rows[SERIES].to_native(), SERIES)
        values = {name: _floats(rows[inner]) for name, inner in self.names.items()}
        step, time = _floats(rows[STEP]), _floats(rows[TIME])
        return Rows(self.layout, step, time, *series, values, self.is_zoned).checked()

    def joined(self, later: Any, overdue_before: float) -> "LazyRows":
        """Add rows. One that repeats a row whose actual was pending fills that actual in."""
        frame, names = self.plain, _inner_names(self.layout)
        steps = later.sums(["step"], lambda _: {}).keys["step"]
        if len(steps):
            check_same_zoning("the record", self.is_zoned, "the new table", later.is_zoned)
            old, new = self._with_common_ids(frame, self._in_this_engine(later))
            overlap = steps[0] <= self._schedule.keys["step"][-1]
            frame = self._merged(old, new, overdue_before) if overlap else nw.concat([old, new])
        return LazyRows(self.layout, frame, frame, names, self.is_zoned)

    def with_earlier_actuals(
        self, name: str, steps: FloatArray, known: FloatArray, season: int | str | None
    ) -> "LazyRows":
        """Add the latest known actual, or the latest that is a whole number of seasons earlier."""
        times = self.sums(["time"], lambda _: {}).keys["time"]
        lookback, inner = (
            Lookback.of(self.layout, times, steps, known, season),
            f"_v{len(self.names)}",
        )
        frame = engine_of(self.frame).with_naive(
            self.frame, self.names[self.layout.actual], inner, lookback
        )
        return replace(self, frame=frame, names=self.names | {name: inner})

    @cached_property
    def _schedule(self) -> Sums:
        """The steps, with a count of the rows that are refused, from one pass."""
        faults = reduce(operator.or_, self._faults().values()).cast(nw.Float64)
        return replace(self, frame=self.plain)._grouped(["step"], {"faults": faults}, None)

    def _grouped(self, keys: Sequence[str], named: dict[str, Any], last: FloatArray | None) -> Sums:
        by = {
            f"_by_{key}": nw.col(TIME) - nw.col(STEP) if key == "lead" else nw.col(f"_{key}")
            for key in keys
        }
        columns = {f"_f{number}": formula for number, formula in enumerate(named.values())}
        parts = [nw.len().alias("_n")]
        for inner in columns:
            parts += [nw.col(inner).sum(), nw.col(inner).count().alias(f"{inner}_n")]
        wanted = by | columns
        if last is None:
            wanted["_last"] = nw.col(TIME)
            parts.append(nw.col("_last").max())
        groups = engine_of(self.frame).grouped(self.frame, wanted, list(by), parts)
        found: dict[str, NDArray[Any]] = {}
        for key, inner in zip(keys, by, strict=True):
            if key == "series":
                found[key], ids = read_series(groups[inner].to_native(), SERIES)
            else:
                found[key] = _floats(groups[inner])
        order = np.lexsort([found[key] for key in keys[::-1]])
        found = {key: ids[v[order]] if key == "series" else v[order] for key, v in found.items()}
        inners = dict(zip(named, columns, strict=True))
        counts = {name: _floats(groups[f"{inner}_n"])[order] for name, inner in inners.items()}
        totals = {
            name: np.where(counts[name] > 0, _floats(groups[inner])[order], 0.0)
            for name, inner in inners.items()
        }
        last = _floats(groups["_last"])[order] if last is None else last
        return Sums(found, _floats(groups["_n"])[order], last, totals, counts)

    def _faults(self) -> dict[str | None, Any]:
        """Return the tests that no row may meet, by the column at fault, or None for lateness."""
        layout = self.layout
        faults: dict[str | None, Any] = {}
        for name, key in ((layout.time, TIME), (layout.issued, STEP)):
            if name is not None:
                faults[name] = nw.col(key).is_null() | (nw.col(key).abs() == np.inf)
        if layout.series is not None:
            faults[layout.series] = nw.col(SERIES).is_null()
        for name, inner in _inner_names(layout).items():
            faults[name] = nw.col(inner).abs() == np.inf
        if layout.issued is not None:
            faults[None] = is_late(layout, nw.col(STEP), nw.col(TIME))
        return faults

    def _check(self) -> None:
        layout = self.layout
        if self._schedule.totals["faults"].any():
            for name, test in self._faults().items():
                if (keys := _first_keys(self.frame.filter(test))) is None:
                    continue
                if name is None:
                    raise too_late(layout, "A row", *keys)
                problem = "infinite" if name in self.names else "missing"
                raise ValueError(
                    f"Column {name!r} is {problem} in a row ({describe(layout, *keys)}). Correct "
                    "it, or drop such rows."
                )
        # Hashes can only raise a false alarm, which the keys themselves then settle.
        n_rows = int(self._schedule.n_rows.sum())
        if n_rows and engine_of(self.frame).may_repeat(self.frame, n_rows):
            counted = self.frame.group_by(*KEYS).agg(nw.len().alias("_n"))
            if keys := _first_keys(counted.filter(nw.col("_n") > 1)):
                raise repeated(layout, "Two rows", *keys)

    def _in_this_engine(self, later: Any) -> Any:
        if isinstance(later, LazyRows) and later.plain.implementation == self.plain.implementation:
            return later.plain
        rows = later.from_step(-np.inf)
        columns = {STEP: rows.step, TIME: rows.time, SERIES: rows.series_ids[rows.series]}
        columns |= {inner: rows.values[name] for name, inner in _inner_names(self.layout).items()}
        return engine_of(self.plain).table(self.plain, columns)

    def _with_common_ids(self, *frames: Any) -> Sequence[Any]:
        first, second = (frame.collect_schema()[SERIES] for frame in frames)
        if first == second:
            return frames
        if not (first.is_numeric() and second.is_numeric()):
            raise mixed_ids(self.layout.series)
        common = nw.Int64 if first.is_integer() and second.is_integer() else nw.Float64
        return [frame.with_columns(nw.col(SERIES).cast(common)) for frame in frames]

    def _merged(self, old: Any, new: Any, overdue_before: float) -> Any:
        """Pair the rows by one grouping, since joins would double the query with each append."""
        actual, *forecasts = inners = list(_inner_names(self.layout).values())
        both = nw.concat([old.with_columns(_age=nw.lit(1.0)), new.with_columns(_age=nw.lit(2.0))])
        sides = {
            f"{inner}_{side}": nw.when(nw.col("_age") == age).then(nw.col(inner))
            for inner in inners
            for side, age in (("old", 1), ("new", 2))
        }
        pairs = both.select(*KEYS, "_age", **sides).group_by(*KEYS)
        pairs = pairs.agg(nw.col("_age").sum(), *(nw.col(side).max() for side in sides))
        is_pair, clash = nw.col("_age") == 3, ~nw.col(f"{actual}_old").is_null()
        for inner in forecasts:
            before, after = nw.col(f"{inner}_old"), nw.col(f"{inner}_new")
            clash = clash | (~after.is_null() & (before.is_null() | (before != after)))
        if keys := _first_keys(pairs.filter(is_pair & clash)):
            raise repeated(self.layout, NEW_AND_OLD, *keys)
        overdue = is_pair & (nw.col(STEP) < float(overdue_before))
        late = pairs.filter(overdue & ~nw.col(f"{actual}_new").is_null())
        if n_late := late.select(nw.col(STEP).count()).collect().item():
            warn_of_late_rows(int(n_late))
        from_new = {actual: (nw.col("_age") > 1) & ~overdue} | dict.fromkeys(
            forecasts, nw.col("_age") == 2
        )
        values = {
            inner: nw.when(test).then(nw.col(f"{inner}_new")).otherwise(nw.col(f"{inner}_old"))
            for inner, test in from_new.items()
        }
        return pairs.select(*KEYS, **values)


def _inner_names(layout: Layout) -> dict[str, str]:
    return {name: f"_v{number}" for number, name in enumerate((layout.actual, *layout.forecasts))}


def _floats(column: Any) -> FloatArray:
    return np.array(column.cast(nw.Float64).to_numpy(), dtype=np.float64)


def _first_keys(frame: Any) -> tuple[float, float, Any] | None:
    row = frame.select(*KEYS).head(1).collect()
    return (
        (_floats(row[STEP])[0], _floats(row[TIME])[0], row[SERIES].to_list()[0])
        if len(row)
        else None
    )


def _kind_of_times(layout: Layout, name: str, dtype: Any) -> str:
    if dtype.is_numeric() and not layout.has_dates:
        return NUMBERS
    if layout.has_dates and dtype in (nw.Datetime, nw.Date, *TEXT):
        return WORDS if dtype in TEXT else DATES
    expected = "timestamps or dates as text" if layout.has_dates else "numbers"
    raise ValueError(f"Column {name!r} must hold {expected}, got {dtype}. Cast it.")


def _has_numbered_categories(table: Any, name: str) -> bool:
    dtype: Any = table.to_native().dtypes[name] if table.implementation.is_dask() else None
    return hasattr(dtype, "categories") and dtype.categories.dtype.kind in "iuf"


def _check_numbers(table: Any, name: str, dtype: Any) -> None:
    # An empty column may have any type.
    if dtype.is_numeric() or dtype == nw.Boolean:
        return
    if table.select(nw.col(name).count()).collect().item():
        raise ValueError(
            f"Column {name!r} must hold real numbers, got {dtype}. Encode it as numbers."
        )


def _with_parsed(frame: Any, key: str, name: str) -> tuple[Any, Any]:
    """Replace text by ticks, parsing its distinct values as a table in memory would."""
    distinct = frame.filter(~nw.col(key).is_null()).group_by(key).agg(nw.len()).collect()
    texts = np.array(distinct[key].to_list(), dtype=object)
    if not len(texts):
        return frame.with_columns(nw.lit(None, nw.Float64).alias(key)), None
    try:
        ticks = read_ticks(texts, name, True)
    except ValueError as error:
        raise ValueError(f"{error} (Rows count the lazy column's distinct texts.)") from None
    engine = engine_of(frame)
    lookup = engine.table(frame, {key: texts, "_ticks": ticks.values})
    lookup = engine.read(lookup, {key: (key, WORDS), "_ticks": ("_ticks", NUMBERS)})
    return frame.join(lookup, on=key, how="left").drop(key).rename({"_ticks": key}), ticks.is_zoned
