"""A monitor that takes tables of forecasts, and waits for their actuals."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, brief, freeze, refuse_contradictions
from sklearn_stability.losses import Loss, loss_from_dict
from sklearn_stability.records._calendar import Calendar
from sklearn_stability.records._layout import Layout
from sklearn_stability.records._long_run import loss_formulas
from sklearn_stability.records._monitor import Monitor
from sklearn_stability.records._reading import read_rows
from sklearn_stability.records._rows import Rows, warn_of_late_rows
from sklearn_stability.records._steps import Scoring, count_due
from sklearn_stability.records._sums import Forecasts, Formulas, Sums


@stored
class RecordMonitor(Monitor):
    """The result of `TrackRecord.monitor`: a `Monitor` whose updates are tables like the record's.

    It keeps only the rows of steps that are not yet counted. A step is counted once a later one has
    been issued and its own actuals are in or overdue. So rows may come in any batches, in the order
    of their issue, and a row may come again to fill in its actual.

    Parameters
    ----------
    layout : Layout
        Which columns of the record hold what. `TrackRecord.monitor` supplies it.
    loss : Loss
        The loss of each forecast.
    group : tuple or None
        The series or horizon that is watched, or None for the whole record.
    **settings : dict
        The arguments of `Monitor`: `limit`, `lag`, `alpha`, `per` and `threshold`.

    Attributes
    ----------
    alarm_time, onset_time : timestamp, number or None
        When the steps `alarm_step` and `onset_step` were issued.

    See Also
    --------
    TrackRecord.monitor : Return a monitor that has seen this record, and takes further rows as
        tables.
    Monitor : Raise an alarm when the expected loss rises above a limit.
    """

    def __init__(
        self,
        layout: Layout,
        loss: Loss,
        group: tuple[str, Any, Calendar | None] | None,
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        self._layout, self._loss, self._group = layout, loss, group
        self._waiting: Rows | None = None
        #: The latest counted steps and their last targets, against which the lag is checked.
        self._recent: tuple[list[float], list[float]] = [], []
        #: When each step was issued that may yet be named as the alarm or its onset.
        self._issued: dict[int, float] = {}

    @property
    def alarm_time(self) -> Any:
        return self._time(self.alarm_step)

    @property
    def onset_time(self) -> Any:
        return self._time(self.onset_step)

    def update(self, table: Any) -> "RecordMonitor":
        """Take further rows, with the columns of the record, and return this monitor.

        Parameters
        ----------
        table : dataframe, lazy frame, dict of arrays or TrackRecord
            New forecasts, or earlier ones whose actuals have now arrived.
        """
        rows = read_rows(table, self._layout)
        rows = self._own_rows(rows.from_step(-np.inf))
        counted_until = self._recent[0][-1] if self._recent[0] else -np.inf
        late = rows.step <= counted_until
        rows = rows.taken(~late)
        if self._waiting is not None:
            if self._group is None:
                _warn_of_new_series(self._waiting, rows)
            rows = self._waiting.joined(rows, -np.inf)
        self.take(rows.sums(["step"], self._formulas), rows)
        if late.any():
            warn_of_late_rows(int(late.sum()))
        return self

    @property
    def _formulas(self) -> Formulas:
        """What to sum for each step."""
        return loss_formulas(
            self._layout.actual, self._layout.forecasts[0], Scoring(self._loss, None)
        )

    def _own_rows(self, rows: Rows) -> Rows:
        """Return the rows of this monitor's series or horizon, with only the columns it uses."""
        names = self._layout.actual, *self._layout.forecasts
        rows = replace(
            rows, layout=self._layout, values={name: rows.values[name] for name in names}
        )
        if self._group is None:
            return rows
        _, label, calendar = self._group
        if calendar is None:
            return rows.taken(rows.series_ids[rows.series] == label)
        return rows.taken(calendar.horizons(rows.step, rows.time) == label)

    def take(self, sums: Sums, rows: Forecasts) -> tuple[FloatArray, FloatArray]:
        """Count the steps that are due, keep the rest, and return their times and evidence.

        Parameters
        ----------
        sums : Sums
            The losses of the rows, summed for each step.
        rows : Forecasts
            The rows themselves, of which those not yet due are kept.
        """
        lag, steps = self.settings["lag"], sums.keys["step"]
        schedule = np.append(self._recent[0], steps), np.append(self._recent[1], sums.last_target)
        check_lag(self._layout.read_lag(*schedule), lag)
        # More rows of the newest step may still come.
        n_due = max(min(count_due(sums, lag, "made", "loss"), len(steps) - 1), 0)
        scored = np.flatnonzero(sums.counts["loss"][:n_due])
        means = sums.totals["loss"][scored] / sums.counts["loss"][scored]
        issued = self._issued | dict(enumerate(steps[scored].tolist(), start=self.n_steps + 1))
        evidence = self._advance(means)
        named = {*self._state.starts, self.alarm_step, self.onset_step}
        self._issued = {step: issued[step] for step in named if step in issued}
        counted = slice(max(len(self._recent[0]) + n_due - lag, 0), len(self._recent[0]) + n_due)
        self._recent = schedule[0][counted].tolist(), schedule[1][counted].tolist()
        if len(steps):
            self._waiting = self._own_rows(rows.from_step(steps[n_due]))
        return steps[scored], evidence

    def _time(self, step: int | None) -> Any:
        return None if step is None else self._layout.times([self._issued[step]])[0]

    def _subject(self) -> str:
        name = self._loss.label.removeprefix("root ").removeprefix("mean ")
        return f"{name} of {self._layout.forecasts[0]!r}"

    def _when(self, step: int | None) -> str:
        time = self._layout.label(self._issued[step or 0])
        return f"step {step:,} ({time if self._layout.has_dates else f'time {time}'})"

    def _more_to_store(self) -> dict[str, Any]:
        return {
            "kind": RecordMonitor.__name__,
            "layout": asdict(self._layout),
            "loss": self._loss.to_dict(),
            "group": self._group and (*self._group[:2], self._group[2] and asdict(self._group[2])),
            "waiting": None if self._waiting is None else self._waiting.to_dict(),
            "recent": self._recent,
            "issued": sorted(self._issued.items()),
        }

    def _restore(self, data: Mapping[str, Any]) -> None:
        super()._restore(data)
        self._layout, self._loss = Layout(**freeze(data["layout"])), loss_from_dict(data["loss"])
        group, self._issued = freeze(data["group"]), dict(data["issued"])
        self._group = group and (group[0], group[1], group[2] and Calendar(**group[2]))
        if self.alarm and not {self.alarm_step, self.onset_step} <= self._issued.keys():
            refuse_contradictions("monitor", ["the alarm's steps have no times"])
        self._recent = list(data["recent"][0]), list(data["recent"][1])
        self._waiting = data["waiting"] and Rows.from_dict(self._layout, data["waiting"])


def count_span(per: int | str, steps: FloatArray, layout: Layout) -> int:
    """Return `per`, the span to which the chance of a false alarm applies, in steps."""
    if isinstance(per, int):
        return per
    duration = layout.ticks(per, "per")
    if len(steps) < 2:
        raise ValueError(
            "The record has only one step, so the time between steps is unknown. Give per as a "
            "number of steps."
        )
    calendar = Calendar.read(steps, layout)[0]
    if calendar.kind == "irregular":  # bursts of steps must not raise the rate of false alarms
        calendar = replace(calendar, step=min(calendar.step, float(np.diff(steps).mean())))
    return max(calendar.covering_steps(duration), 1)


def _warn_of_new_series(earlier: Rows, later: Rows) -> None:
    known = set(earlier.series_ids.tolist())
    if new := [label for label in later.series_ids.tolist() if label not in known]:
        warnings.warn(
            f"The new rows add the series {brief(new)}. This monitor watches the mean loss of all "
            "the rows that it is given. Leave those series out, or use by='series'.",
            UserWarning,
            stacklevel=3,
        )


def check_lag(found: int, fixed: int) -> None:
    """Refuse rows that would lengthen a lag which results have already relied on."""
    if found > fixed:
        raise ValueError(
            f"The new rows would lengthen the lag from {fixed} to {found} steps, but it must be "
            f"fixed from the start. Leave those rows out, or start again with lag={found}."
        )
