"""What error can be promised for the next window?"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, format_bound, format_confidence
from sklearn_stability.bounds import window_limits, windows_needed
from sklearn_stability.certificate import DECLARED, Assumption
from sklearn_stability.losses import Loss
from sklearn_stability.records._answer import Answer
from sklearn_stability.records._layout import Layout
from sklearn_stability.records._steps import usual_distance
from sklearn_stability.records._sums import Sums
from sklearn_stability.timeseries import Clock


@stored
@dataclass(frozen=True, repr=False)
class ErrorLimit(Answer):
    """The result of `TrackRecord.error_limit`.

    If the errors are stationary, the next window's error passes `value` with probability at most
    `delta`. Whatever they do, any N consecutive limits have fewer than
    ``delta * N + 6 + n_unscored`` breaches.

    Attributes
    ----------
    value : float
        The limit for the window from `start` up to `end`. It is infinite if there are too few
        windows, or after too many breaches; the text then says which.
    start, end : timestamp or number
        The window's first time, and the first time after it.
    history : dict of ndarray
        For each past window, its "start", its "error", its "limit" (NaN before the first), and
        whether it was a "breach". It can be passed to a dataframe's constructor.
    n_windows : int
        How many past windows had a limit.
    n_breaches, n_infinite : int
        How many of those limits were breached, and how many were infinite.
    delta : float
        The share of windows that may breach, after any sharing among series or horizons.
    dependence, n_unscored : int
        How many windows the errors' memory spans, and how many are unscored when a limit is set.
    """

    _format = "error limit"
    _figures = ("value", "n_windows", "n_breaches")

    window: str
    dependence: int
    n_unscored: int
    #: The start of each scored window and of the next, and the end of the next.
    starts: Any
    end_tick: float
    scores: Any

    @cached_property
    def _limits(self) -> FloatArray:
        options = {"dependence": self.dependence, "unscored": self.n_unscored}
        # A limit never reads the scores that are missing when it is set.
        scores = [*self.scores, *[0.0] * self.n_unscored]
        return window_limits(scores, self.delta, **options).limits

    @property
    def value(self) -> float:
        return math.inf if np.isnan(self._limits[-1]) else float(self._limits[-1])

    @property
    def start(self) -> Any:
        return self._times(self.starts)[-1]

    @property
    def end(self) -> Any:
        return self._times([self.end_tick])[0]

    @property
    def history(self) -> dict[str, NDArray[Any]]:
        errors, limits = np.array(self.scores, dtype=float), self._limits[: len(self.scores)].copy()
        starts = self._times(self.starts)[:-1]
        return {"start": starts, "error": errors, "limit": limits, "breach": errors > limits}

    @property
    def n_windows(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.history["limit"])))

    @property
    def n_breaches(self) -> int:
        return int(np.count_nonzero(self.history["breach"]))

    @property
    def n_infinite(self) -> int:
        return int(np.count_nonzero(np.isinf(self.history["limit"])))

    def _sentence(self) -> str:
        if np.isnan(self._limits[-1]):
            return self._what_is_within_reach()
        past = f"{self.n_breaches:,} of {self.n_windows:,} earlier limits were breached"
        past += f", and {self.n_infinite:,} were infinite" * bool(self.n_infinite)
        span = f"from {self._label(self.starts[-1])} up to {self._label(self.end_tick)}"
        if self.value == math.inf:
            return (
                f"No finite limit can be given for {self.forecast!r} {span}, because recent "
                f"windows breached too often or had no defined error ({past})."
            )
        return (
            f"With {format_confidence(self.delta)} confidence, the {self.loss_label} of "
            f"{self.forecast!r} {span} will be at most {format_bound(self.value)}"
            f"{self._provided()} ({past})."
        )

    def _what_is_within_reach(self) -> str:
        have, spare = len(self.scores), self.dependence + self.n_unscored
        needed = windows_needed(self.delta, self.dependence, self.n_unscored)
        ways = []
        if (least := (1 + spare) / (have + self.n_unscored + 1)) <= 0.5:
            ways.append(f"with delta={format_bound(least, 2)}")
        if have:
            shorter = math.ceil((needed + self.n_unscored) / have)
            ways.append(f"with a window at least {shorter} times shorter")
        return (
            f"No limit can be given yet: at delta={self.delta:.4g} it takes {needed:,} scored "
            f"windows of {self.window}, and the record has {have:,}"
            f"{'; one is within reach ' + ', or '.join(ways) if ways else ''}."
        )


def measure_limit(
    sums: Sums,
    layout: Layout,
    loss: Loss,
    window: int | str,
    memory: int | str | None,
    settled: float,
    **labels: Any,
) -> ErrorLimit:
    """Score the whole windows of a grid that starts with the record.

    An actual that is missing for a time up to `settled` is taken to be missing for good.
    """
    times, known = sums.keys["time"], sums.counts["loss"]
    step = usual_distance(times)
    waiting = (known < sums.counts["made"]) & (times > settled)
    n_scored = int(waiting.argmax()) if waiting.any() else len(times)

    counted = isinstance(window, int)
    if memory is not None and isinstance(memory, int) != counted:
        raise ValueError("window and memory must both be durations, or both be numbers of steps.")
    length, remembered = (
        float(span) if counted else layout.ticks(span, name)
        for name, span in (("window", window), ("memory", window if memory is None else memory))
    )
    places = _step_numbers(times, layout) if counted else times - times[0]
    unit = 1.0 if counted else step
    if length < 0.85 * unit:
        raise ValueError(
            f"window={window!r} is shorter than the time between targets. Lengthen it."
        )
    # A memory that is shorter than a window is left out between the windows.
    gap = remembered if remembered < length else 0.0
    stride, dependence = length + gap, 0 if remembered < length else math.ceil(remembered / length)
    reached = places[n_scored - 1] + unit if n_scored else 0.0
    n_windows = int((reached + gap) // stride)
    index, inside = np.divmod(places, stride)
    used = (inside < length) & (index < n_windows)
    total, count = (
        np.bincount(index[used].astype(np.int64), column[used], n_windows)
        for column in (sums.totals["loss"], known)
    )
    scores = loss.summarise(np.where(count > 0, total / np.maximum(count, 1), math.inf))

    delay = layout.delay if isinstance(layout.delay, int) else layout.ticks(layout.delay, "delay")
    in_steps = isinstance(layout.delay, int) and isinstance(layout.horizon, int)
    delay = delay * (step if in_steps else 1) * unit / step
    n_unscored = max(math.ceil((delay - gap) / stride - 1e-9), 0)
    edges = np.append(np.arange(n_windows), [n_windows + n_unscored] * 2) * stride
    edges[-1] += length
    ticks = times[0] + edges
    if counted:  # beyond the record, the times go on at their usual distance
        ticks = np.interp(edges, places, times) + np.maximum(edges - places[-1], 0) * step
    apart = "errors before a window are independent of those after it"
    if memory is not None:
        apart = f"errors more than {_name(memory)} apart are independent"
    clause = f"its errors are stationary and {apart}"
    declared = Assumption("stationary_errors", DECLARED, f"{clause.capitalize()}.", proviso=clause)
    labels["assumptions"] = (declared, *labels["assumptions"])
    return ErrorLimit(
        has_dates=layout.has_dates,
        window=_name(window),
        dependence=dependence,
        n_unscored=n_unscored,
        starts=ticks[:-1],
        end_tick=float(ticks[-1]),
        scores=scores,
        **labels,
    )


def _step_numbers(times: FloatArray, layout: Layout) -> FloatArray:
    return Clock.read(len(times), layout.times(times)).steps.astype(np.float64)


def _name(span: int | str) -> str:
    return span if isinstance(span, str) else f"{span:,} steps"
