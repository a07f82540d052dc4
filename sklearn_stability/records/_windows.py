"""Cut a record's targets into equal windows, and score those that are complete."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sklearn_stability.bounds import windows_needed
from sklearn_stability.certificate import DECLARED, Assumption
from sklearn_stability.exceptions import CertificateWarning
from sklearn_stability.losses import Loss
from sklearn_stability.records._calendar import Calendar
from sklearn_stability.records._layout import Layout
from sklearn_stability.records._limit import ErrorLimit
from sklearn_stability.records._sums import Sums


@dataclass(frozen=True)
class _Windows:
    """A grid of windows from 0 on. Its lengths are all in steps, or all in ticks."""

    length: float
    memory: float | None
    delay: float
    #: The first place that is not scored yet.
    reached: float

    @property
    def dependence(self) -> int:
        if self.memory is None:
            return 1
        return 0 if self.memory < self.length else math.ceil(self.memory / self.length)

    @property
    def gap(self) -> float:
        """A memory that is shorter than a window is left out between the windows."""
        return 0.0 if self.dependence else self.memory or 0.0

    @property
    def stride(self) -> float:
        return self.length + self.gap

    @property
    def n_scored(self) -> int:
        return int((self.reached + self.gap) // self.stride)

    @property
    def n_unscored(self) -> int:
        return max(math.ceil((self.delay - self.gap) / self.stride - 1e-9), 0)

    def suffice(self, delta: float) -> bool:
        return self.n_scored >= windows_needed(delta, self.dependence, self.n_unscored)

    def longest_that_suffices(self, delta: float) -> int | None:
        """Return a shorter length in steps that gives enough windows, if there is one."""
        start = int(min(self.length - 1, self.reached / max(1 / delta - 1, 1)))
        lengths = range(start, 0, -1)
        return next((n for n in lengths if replace(self, length=n).suffice(delta)), None)


def measure_limit(
    sums: Sums,
    layout: Layout,
    loss: Loss,
    window: int | str,
    memory: int | str | None,
    settled: float,
    overlap: float,
    **labels: Any,
) -> ErrorLimit:
    """Score the whole windows of a grid that starts with the record.

    An actual that is missing for a time up to `settled` is taken to be missing for good. Steps
    that were issued within `overlap` ticks of each other did not know each other's actuals.
    """
    times, known = sums.keys["time"], sums.counts["loss"]
    calendar, places = Calendar.read(times, layout)
    waiting = (known < sums.counts["made"]) & (times > settled)
    # Rows at the end that have no loss yet may still get one.
    n_complete = int(waiting.argmax()) if waiting.any() else len(times)
    n_complete = min(n_complete, max(_past_last(known > 0), _past_last(times <= settled)))
    reached = places[n_complete - 1] + 1 if n_complete else 0.0

    def steps_of(span: int | str, name: str) -> int:
        return span if isinstance(span, int) else calendar.covering_steps(layout.ticks(span, name))

    if isinstance(layout.delay, int) and isinstance(layout.horizon, int):
        delay = layout.delay
    elif calendar.kind == "irregular":
        awaited = np.searchsorted(times, times + layout.ticks(layout.delay, "delay"))
        delay = int(np.max(awaited - np.arange(len(times))))
    else:
        delay = calendar.covering_steps(layout.ticks(layout.delay, "delay"))
    remembered = None if memory is None else steps_of(memory, "memory")
    n_steps = _length_in_steps(window, calendar, layout)
    if calendar.kind == "irregular" and isinstance(memory, str) and n_steps:
        raise ValueError("The times are irregular, so give window as a duration, like memory.")
    in_steps = _Windows(n_steps or steps_of(window, "window"), remembered, delay, reached)
    if n_steps:
        grid, positions = in_steps, places
    else:
        if isinstance(memory, int) and memory:
            raise ValueError(f"With window={window!r}, memory must be a duration too.")
        grid = _Windows(
            layout.ticks(window, "window"),
            None if memory is None else layout.ticks(memory, "memory"),
            layout.ticks(layout.delay, "delay")
            if isinstance(layout.delay, str)
            else np.max(times[delay:] - times[: max(len(times) - delay, 0)], initial=0.0),
            calendar.times_at(np.array([reached]), places, times)[0] - times[0],
        )
        positions = times - times[0]

    declared = (grid.length if grid.memory is None else grid.memory) * (
        calendar.step if n_steps else 1
    )
    if (needed := round(overlap / calendar.step)) > round(declared / calendar.step):
        warnings.warn(
            f"Forecasts up to {_name(needed)} apart were issued before each other's actuals were "
            f"known, so their errors are seldom independent. Pass memory={needed} or more.",
            CertificateWarning,
            stacklevel=5,
        )
    index, inside = np.divmod(positions, grid.stride)
    used = (inside < grid.length) & (index < grid.n_scored)
    total, count = (
        np.bincount(index[used].astype(np.int64), column[used], grid.n_scored)
        for column in (sums.totals["loss"], known)
    )
    start = (grid.n_scored + grid.n_unscored) * grid.stride
    edges = np.append(np.arange(grid.n_scored) * grid.stride, [start, start + grid.length])
    ticks = calendar.times_at(edges, places, times) if n_steps else times[0] + edges
    so_far, begun = None, (positions >= start) & (positions < start + grid.length)
    if known[begun].any():
        so_far = float(loss.summarise(sums.totals["loss"][begun].sum() / known[begun].sum()))
    can_count = calendar.kind != "irregular" or not isinstance(memory, str)
    lacking = can_count and not grid.suffice(labels["delta"])
    labels["assumptions"] = (_declared(memory), *labels["assumptions"])
    return ErrorLimit(
        has_dates=layout.has_dates,
        window=_name(window),
        dependence=grid.dependence,
        n_unscored=grid.n_unscored,
        error_so_far=so_far,
        shorter_window=in_steps.longest_that_suffices(labels["delta"]) if lacking else None,
        starts=ticks[:-1],
        end_tick=float(ticks[-1]),
        scores=loss.summarise(np.where(count > 0, total / np.maximum(count, 1), math.inf)),
        **labels,
    )


def _length_in_steps(window: int | str, calendar: Calendar, layout: Layout) -> int | None:
    """Count a duration in steps where possible, so that every window holds equally many."""
    if isinstance(window, int):
        return window
    duration = layout.ticks(window, "window")
    n_steps = calendar.whole_steps(duration)
    if n_steps is None and duration < calendar.step:
        raise ValueError(
            f"window={window!r} is shorter than the time between targets. Use window=1 or more."
        )
    if n_steps is None and calendar.kind != "irregular":
        nearest = max(calendar.covering_steps(duration), 1)
        raise ValueError(
            f"window={window!r} is not a whole number of the target's steps, so the windows would "
            f"be unequal. Give a number of steps, such as window={nearest}."
        )
    return n_steps


def _past_last(flags: Any) -> int:
    return int(np.max(np.flatnonzero(flags), initial=-1)) + 1


def _declared(memory: int | str | None) -> Assumption:
    clause = "its errors are stationary, and independent when more than "
    clause += f"{'one window' if memory is None else _name(memory)} apart"
    return Assumption("stationary_errors", DECLARED, f"I{clause[1:]}.", proviso=clause)


def _name(span: int | str) -> str:
    return span if isinstance(span, str) else f"{span:,} step{'s' * (span != 1)}"
