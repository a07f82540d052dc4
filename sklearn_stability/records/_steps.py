"""From sums over rows to the steps that are due, whole or by series or horizon."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from sklearn_stability._utils import Column, check_option, is_positive, larger
from sklearn_stability.certificate import DECLARED, Assumption
from sklearn_stability.losses import Loss, make_loss
from sklearn_stability.records._calendar import Calendar
from sklearn_stability.records._layout import Layout
from sklearn_stability.records._sums import Forecasts, Formulas, Sums
from sklearn_stability.target import TargetRange


@dataclass(frozen=True, eq=False)
class Scoring:
    """A loss with its range, as the `loss` and `y_range` arguments give them."""

    loss: Loss
    ends: tuple[float, float] | None

    @classmethod
    def of(cls, loss: str | Loss, y_range: Any) -> "Scoring":
        """Check the two arguments."""
        if y_range is None:
            return cls(make_loss(loss), None)
        target = TargetRange.declare(y_range)
        return cls(make_loss(loss), (target.low, target.high))

    def outside(self, columns: Callable[[str], Column], *names: str) -> dict[str, Column]:
        """Return a formula that counts the values outside the range, for `check`."""
        if self.ends is None:
            return {}
        low, high = self.ends
        beyond = {name: larger(columns(name) - high, low - columns(name)) for name in names}
        return {f"outside {name}": is_positive(amount) for name, amount in beyond.items()}

    def check(self, sums: Sums) -> None:
        """Refuse values outside the declared range."""
        for name, totals in sums.totals.items():
            if name.startswith("outside ") and totals.any():
                raise ValueError(
                    f"{totals.sum():,.0f} values of {name.removeprefix('outside ')!r} lie outside "
                    f"y_range={self.ends}. Widen the range, clip them to it before you build "
                    "the record (for walk_forward, inside the model), or leave it out and use "
                    "Capped(loss, cap)."
                )

    def needs_range(self, what: str) -> ValueError:
        """Return the error for a loss that has no worst case."""
        apart = ", which must not include 0" if self.loss.degree == 0 else ""
        return ValueError(
            f"{what} needs a worst case for the {self.loss.label}. Pass y_range=(low, high)"
            f"{apart}, or cap each forecast's loss with loss=Capped({self.loss.name!r}, cap)."
        )

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        """What a declared range adds to a claim."""
        if self.ends is None:
            return ()
        clause = f"the actual always lies in [{self.ends[0]:.10g}, {self.ends[1]:.10g}]"
        return (Assumption("target_range", DECLARED, f"{clause.capitalize()}.", proviso=clause),)


def count_due(sums: Sums, lag: int, expected: str, arrived: str) -> int:
    """Return how many leading steps are settled: overdue, or with all their actuals in."""
    overdue = max(len(sums.n_rows) - lag, 0)
    waiting = sums.counts[arrived][overdue:] < sums.counts[expected][overdue:]
    return overdue + (int(waiting.argmax()) if waiting.any() else len(waiting))


def sums_by(
    rows: Forecasts, layout: Layout, key: str, by: str | None, formulas: Formulas
) -> dict[Any, Sums]:
    """Return the sums by `key`: for each series or horizon, or under None for the whole record."""
    if by is None:
        return {None: rows.sums([key], formulas)}
    if check_option(by, "by", ("series", "horizon")) == "series":
        if layout.series is None:
            raise ValueError("by='series' needs a record with a series column.")
        sums = rows.sums(["series", key], formulas)
        labels = sums.keys["series"]
    else:
        if layout.issued is None:
            raise ValueError("by='horizon' needs a record with an issued column.")
        sums = rows.sums(["lead", key], formulas)
        leads, at = sums.keys["lead"], sums.keys[key]
        ends = (at, at + leads) if key == "step" else (at - leads, at)
        labels = target_calendar(rows, layout).horizons(*ends)
        return {label: sums.merged(key, labels == label) for label in np.unique(labels).tolist()}
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    names = labels[edges[:-1]].tolist()
    return {
        n: sums.merged(key, slice(*span)) for n, span in zip(names, pairwise(edges), strict=True)
    }


def target_calendar(rows: Forecasts, layout: Layout) -> Calendar:
    """Return the calendar of the times that are forecast."""
    return Calendar.read(rows.sums(["time"], lambda _: {}).keys["time"], layout)[0]
