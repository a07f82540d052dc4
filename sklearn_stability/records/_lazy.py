"""Forecasts that stay in a lazy frame, whose own engine reduces them to steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils import FloatArray
from sklearn_stability.records._layout import Layout, to_ticks
from sklearn_stability.records._rows import Rows, repeated, too_late
from sklearn_stability.records._sums import Formulas, Sums
from sklearn_stability.timeseries import read_columns

_STEP, _TIME, _SERIES = "_step", "_time", "_series"


@dataclass(frozen=True, eq=False)
class LazyRows:
    """A lazy frame with its keys under fixed names. A missing value is null."""

    layout: Layout
    frame: Any

    @classmethod
    def checked(cls, layout: Layout, frame: Any) -> "LazyRows":
        """Select the columns, refusing repeated keys and forecasts of what was already known."""
        numbers = [nw.col(name).cast(nw.Float64) for name in (layout.actual, *layout.forecasts)]
        frame = frame.select(
            nw.col(layout.issued or layout.time).alias(_STEP),
            nw.col(layout.time).alias(_TIME),
            (nw.col(layout.series) if layout.series else nw.lit(0)).alias(_SERIES),
            *(
                column.fill_nan(None) if hasattr(column, "fill_nan") else column
                for column in numbers
            ),
        )
        rows = cls(layout, frame)
        rows._check_keys()
        return rows

    def sums(self, keys: Sequence[str], formulas: Formulas) -> Sums:
        """Group the rows by some keys, and sum the formulas."""
        named = formulas(nw.col)
        # A lead is worked out from the groups' step and time.
        by = ["step", "time"] if "lead" in keys else list(keys)
        parts = [nw.len().alias("_n"), nw.col("_last").max()]
        for name in named:
            parts += [
                nw.col(name).sum().alias(f"{name}_sum"),
                nw.col(name).count().alias(f"{name}_n"),
            ]
        wanted = self.frame.select(*(f"_{key}" for key in by), _last=nw.col(_TIME), **named)
        groups = wanted.group_by(*(f"_{key}" for key in by)).agg(*parts).collect()
        found = {key: self._key(groups[f"_{key}"], key) for key in by}
        if "lead" in keys:
            found["lead"] = found["time"] - found["step"]
        order = np.lexsort([np.unique(found[key], return_inverse=True)[1] for key in keys[::-1]])

        def column(name: str) -> FloatArray:
            values = groups[name].cast(nw.Float64).fill_null(0.0).to_numpy()
            return np.asarray(values, dtype=np.float64)[order]

        return Sums(
            {key: found[key][order] for key in keys},
            column("_n"),
            self._key(groups["_last"], "time")[order],
            {name: column(f"{name}_sum") for name in named},
            {name: column(f"{name}_n") for name in named},
        )

    def from_step(self, first_step: float) -> Rows:
        """Collect the rows from a step on."""
        frame = self.frame
        if first_step > -np.inf:
            steps = frame.select(_STEP).unique().collect()[_STEP]
            first = steps[int(np.argmin(np.abs(self._key(steps, "step") - first_step)))]
            frame = frame.filter(nw.col(_STEP) >= first)
        rows = frame.collect()
        step, time, labels = (self._key(rows[key], key[1:]) for key in (_STEP, _TIME, _SERIES))
        ids, series = np.unique(labels, return_inverse=True)
        names = [name for name in rows.columns if name not in (_STEP, _TIME, _SERIES)]
        values = {
            name: read_columns(rows[name].to_native(), name, name).values[:, 0] for name in names
        }
        return Rows.checked(self.layout, step, time, series, ids, values)

    def joined(self, later: "LazyRows", overdue_before: float) -> "LazyRows":
        """Add the rows of another lazy frame."""
        rows = LazyRows(
            later.layout,
            nw.concat([self.frame.select(later.frame.collect_schema().names()), later.frame]),
        )
        rows._check_keys()
        return rows

    def with_earlier_actuals(
        self, name: str, steps: FloatArray, known: FloatArray, season: int | str | None
    ) -> "LazyRows":
        """Refuse, since a lazy frame must bring its own baseline."""
        raise ValueError("with_naive needs the rows in memory. Collect the lazy frame first.")

    def _key(self, column: Any, key: str) -> NDArray[Any]:
        if key == "series":
            return np.array(column.to_list(), dtype=object)
        return to_ticks(column.to_native(), key, self.layout.has_dates)[0]

    def _check_keys(self) -> None:
        layout, keys = self.layout, (_STEP, _TIME, _SERIES)
        is_late = nw.col(_STEP) > nw.col(_TIME) if layout.delay else nw.col(_STEP) >= nw.col(_TIME)
        counted = self.frame.group_by(*keys).agg(nw.len().alias("_n"))
        faults = [(repeated, "Two rows", counted.filter(nw.col("_n") > 1))]
        if layout.issued:
            faults.append((too_late, "A row", self.frame.filter(is_late)))
        for error, where, rows in faults:
            if len(found := rows.select(*keys).head(1).collect()):
                raise error(layout, where, *(self._key(found[key], key[1:])[0] for key in keys))
