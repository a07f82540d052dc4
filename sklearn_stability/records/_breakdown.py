"""Describe a record's forecasts and errors, from sums that a lazy frame can also give."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils import Column, FloatArray
from sklearn_stability.losses import Loss
from sklearn_stability.records._record import TrackRecord
from sklearn_stability.records._steps import sums_by
from sklearn_stability.records._sums import Formulas, Sums

_HOUR = 3.6e9  # in ticks
_DAY = 24 * _HOUR
_N_POINTS = 150
_MOST_ROWS_IN_MEMORY = 10**6
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def break_down(record: TrackRecord, names: Sequence[str], loss: Loss) -> dict[str, Any]:
    """Return the record's size, the errors of some forecasts by group, and curves to draw.

    Errors are measured on the rows that have the actual and all these forecasts. If there are no
    such rows, only the first forecast is described.
    """
    layout, rows = record._layout, record._rows
    formulas = _formulas(layout.actual, names, loss)
    by_time = rows.sums(["time"], formulas)
    if not by_time.counts["actual"].any():
        if len(names) > 1:
            return break_down(record, names[:1], loss)
        raise ValueError(
            f"No forecast of {names[0]!r} has its actual yet, so there is nothing to report. Add "
            "the actuals with record.append."
        )
    times = by_time.keys["time"]

    def errors(sums: Sums, codes: NDArray[Any], labels: Sequence[Any]) -> list[dict[str, Any]]:
        counts = np.bincount(codes, sums.counts["actual"], len(labels))
        totals = [np.bincount(codes, sums.totals[f"loss {k}"]) for k in range(len(names))]
        return [
            {
                "label": str(labels[code]),
                "n_rows": int(counts[code]),
                "errors": [float(loss.summarise(total[code] / counts[code])) for total in totals],
            }
            for code in np.flatnonzero(counts).tolist()
        ]

    def overall(sums: Sums, label: Any) -> list[dict[str, Any]]:
        return errors(sums, np.zeros(len(sums.n_rows), dtype=np.int64), [label])

    groups, n_series = {}, 1
    if layout.series is not None:
        sums = rows.sums(["series"], formulas)
        n_series = len(sums.n_rows)
        found = errors(sums, np.arange(n_series), sums.keys["series"].tolist())
        groups["series"] = sorted(found, key=lambda group: -group["errors"][0])
    if layout.issued is not None:
        horizons = sums_by(rows, layout, "step", "horizon", formulas)
        groups["horizon"] = [row for h, sums in horizons.items() for row in overall(sums, h)]
    if layout.has_dates:
        groups |= {name: errors(by_time, *season) for name, season in _seasons(times).items()}
    worst = groups["series"][0]["label"] if n_series > 1 else None
    return {
        "names": list(names),
        "n_rows": record.n_rows,
        "n_steps": record.n_steps,
        "n_series": n_series,
        "lag": record.lag,
        "has_dates": layout.has_dates,
        "first": layout.label(times[0]),
        "last": layout.label(times[-1]),
        "overall": overall(by_time, "all")[0],
        "groups": {name: found for name, found in groups.items() if len(found) > 1},
        "whole": _whole_period(by_time, layout.has_dates),
        "latest": _latest_times(record, names[0], worst),
    }


def step_losses(record: TrackRecord, name: str, loss: Loss) -> tuple[FloatArray, Any]:
    """Return the mean loss and the time of each step that has an actual."""
    sums = record._rows.sums(["step"], _formulas(record._layout.actual, [name], loss))
    kept = np.flatnonzero(sums.counts["actual"])
    means = sums.totals["loss 0"][kept] / sums.counts["actual"][kept]
    return means, record._layout.times(sums.keys["step"][kept])


def _formulas(actual: str, names: Sequence[str], loss: Loss) -> Formulas:
    def formulas(column: Callable[[str], Column]) -> dict[str, Column]:
        # This is 0 where the row is complete and missing elsewhere, so all sums use the same rows.
        complete = column(actual) * 0.0
        for name in names:
            complete = complete + column(name) * 0.0
        named = {f"loss {k}": loss.formula(column(actual), column(n)) for k, n in enumerate(names)}
        named |= {"actual": column(actual), "forecast": column(names[0])}
        return {key: values + complete for key, values in named.items()}

    return formulas


def _seasons(ticks: FloatArray) -> dict[str, tuple[NDArray[Any], Sequence[str]]]:
    """Return each time's place in the cycles that the record is fine and long enough to show."""
    span, step = ticks[-1] - ticks[0], np.median(np.diff(ticks)) if len(ticks) > 1 else np.inf
    seasons: dict[str, tuple[NDArray[Any], Sequence[str]]] = {}
    if step < _DAY - _HOUR and span >= 2 * _DAY:
        seasons["hour"] = (ticks // _HOUR % 24).astype(np.int64), [str(h) for h in range(24)]
    if step < 6 * _DAY and span >= 14 * _DAY:  # 1 January 1970 was a Thursday
        seasons["weekday"] = ((ticks // _DAY + 3) % 7).astype(np.int64), _WEEKDAYS
    if step < 100 * _DAY and span >= 330 * _DAY:
        months = ticks.astype(np.int64).astype("M8[us]").astype("M8[M]").astype(np.int64)
        seasons["month"] = months % 12, _MONTHS
    return seasons


def _whole_period(by_time: Sums, has_dates: bool) -> dict[str, Any]:
    """Average the actuals and the forecasts over stretches of equally many times."""
    kept = np.flatnonzero(by_time.counts["actual"])
    length = -(-len(kept) // _N_POINTS)
    if has_dates and length > 1:  # stretches that cut across days or weeks would show false cycles
        step = np.median(np.diff(by_time.keys["time"]))
        cycle = max(round((_DAY if length * step <= _DAY else 7 * _DAY) / step), 1)
        if 20 * cycle <= len(kept):
            length = -(-length // cycle) * cycle
    kept = kept[len(kept) % length :]
    stretch = np.arange(len(kept)) // length
    counts = np.bincount(stretch, by_time.counts["actual"][kept])
    means = {
        name: np.bincount(stretch, by_time.totals[name][kept]) / counts
        for name in ("actual", "forecast")
    }
    return {"ticks": by_time.keys["time"][kept[::length]], "length": length} | means


def _latest_times(record: TrackRecord, name: str, series: str | None) -> dict[str, Any]:
    """Return one series' latest actuals, each with the last forecast that was made for it."""
    schedule = record._schedule
    fitting = int(np.count_nonzero(np.cumsum(schedule.n_rows[::-1]) <= _MOST_ROWS_IN_MEMORY))
    n_steps = max(min(_N_POINTS + record.lag, fitting), 1)
    rows = record._rows.from_step(schedule.keys["step"][-n_steps])
    actual, forecast = rows.values[record._layout.actual], rows.values[name]
    usable = ~np.isnan(actual + forecast)
    if series is not None:
        usable &= np.array([str(label) == series for label in rows.series_ids.tolist()])[
            rows.series
        ]
    newest_first = np.flatnonzero(usable)[::-1]
    kept = newest_first[np.unique(rows.time[newest_first], return_index=True)[1]][-_N_POINTS:]
    curves = {"ticks": rows.time[kept], "actual": actual[kept], "forecast": forecast[kept]}
    return curves | {"series": series}
