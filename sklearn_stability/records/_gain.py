"""Is a forecast really better than the baseline?"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sklearn_stability._compat import stored
from sklearn_stability._utils import (
    Column,
    FloatArray,
    format_confidence,
    format_lower_bound,
    larger,
    smaller,
)
from sklearn_stability.bounds import gain_bound, gain_path
from sklearn_stability.losses import RootMeanSquaredError
from sklearn_stability.records._answer import Answer
from sklearn_stability.records._layout import Layout
from sklearn_stability.records._steps import Scoring, count_due
from sklearn_stability.records._sums import Formulas, Sums
from sklearn_stability.timeseries import Times


@stored
@dataclass(frozen=True, repr=False)
class Gain(Answer):
    """The result of `TrackRecord.gain`. It is about the period observed, and not the future.

    A step's gain is the mean, over its forecasts, of the baseline's loss minus the forecast's.

    Attributes
    ----------
    value : float
        With probability ``1 - delta``, the mean expected gain of the steps is at least this.
    observed : float
        The mean gain that the steps really had.
    proved : bool
        Whether `value` is above 0 and is a guarantee.
    interval : (float, float)
        A two-sided interval for the mean expected gain, at ``delta / 2`` on each side.
    path, observed_path, times : ndarray of shape (n_steps,)
        `value` and `observed` after each step, and when it was issued. With `horizon` in place of
        an issue time, that is the time that it forecast. The bound holds at all steps at once.
    forecast, baseline : str
        The names of the two forecasts.
    baseline_loss : float
        The baseline's mean loss on the forecasts whose actual is known.
    delta : float
        The probability that this bound fails, after any sharing among series or horizons.
    n_steps, lag : int
        The steps that are counted, and how many further steps each takes to be scored.
    n_missing : int
        How many forecasts never got an actual. Each counts as a gain of 0.
    loss_label : str
        The name of the loss in a sentence, such as "mean absolute error".
    has_dates : bool
        Whether the record's times are timestamps, rather than numbers.
    assumptions : tuple of Assumption
        What the result rests on.
    ticks : tuple of float
        The entries of `times` as they are stored: microseconds in UTC, or the numbers given.
    gains : tuple of float
        The gain of each step.
    floors : tuple of float
        The least that each step's gain could have been.
    ceilings : tuple of float
        The most that each step's gain could have been.

    See Also
    --------
    TrackRecord.gain : Prove how much better one forecast was than another, over the period
        observed.
    """

    _format = "gain"
    _figures = ("value", "observed", "proved")

    baseline: str
    baseline_loss: float
    lag: int
    n_missing: int
    ticks: Any
    gains: Any
    floors: Any
    ceilings: Any

    @property
    def n_steps(self) -> int:
        return len(self.gains)

    @cached_property
    def value(self) -> float:
        return gain_bound(self.gains, self.floors, self.ceilings, self.delta, self.lag)

    @property
    def observed(self) -> float:
        return math.fsum(self.gains) / self.n_steps

    @property
    def proved(self) -> bool:
        return self.value > 0 and self.status == "certified"

    @cached_property
    def interval(self) -> tuple[float, float]:
        steps = np.array([self.gains, self.floors, self.ceilings])
        low, reverse = (
            gain_bound(gains, floors, ceilings, self.delta / 2, self.lag)
            for gains, floors, ceilings in (steps, -steps[[0, 2, 1]])
        )
        return low, 0.0 - reverse

    @cached_property
    def path(self) -> FloatArray:
        path = gain_path(self.gains, self.floors, self.ceilings, self.delta, self.lag)
        path.flags.writeable = False
        return path

    @property
    def observed_path(self) -> FloatArray:
        return np.asarray(np.cumsum(self.gains) / np.arange(1, self.n_steps + 1))

    @property
    def times(self) -> Times:
        return self._times(self.ticks)

    def _sentence(self) -> str:
        period = (
            f"Over the period observed ({self.n_steps:,} steps, from {self._label(self.ticks[0])} "
            f"to {self._label(self.ticks[-1])})"
        )
        seen = f"the observed gain is {self.observed:.4g}, "
        seen += f"on a baseline loss of {self.baseline_loss:.4g}"
        if self.n_missing:
            actuals = "actual" if self.n_missing == 1 else "actuals"
            seen += f", with {self.n_missing:,} missing {actuals} counted as no gain"
        confidence = f"{format_confidence(self.delta)} confidence"
        least = format_lower_bound(self.value)
        if self.value <= 0:
            return (
                f"{period}, {self.forecast!r} is not proved better than {self.baseline!r}: at "
                f"{confidence}, its gain in {self.loss_label} could be as low as {least} "
                f"({seen}){self._provided()}."
            )
        return (
            f"{period}, {self.forecast!r} beat {self.baseline!r} by at least {least} in "
            f"{self.loss_label} with {confidence} ({seen}){self._provided()}."
        )


def gain_formulas(actual: str, forecast: str, baseline: str, scoring: Scoring) -> Formulas:
    """Return what to sum for `measure_gain`, refusing a loss whose gain has no floor."""
    loss, ends = scoring.loss, scoring.ends
    if isinstance(loss, RootMeanSquaredError):
        raise ValueError(
            "A root mean squared error is not a mean of individual losses, so it has no gain for "
            "each step. Use loss='squared_error', which ranks forecasts in the same way."
        )
    if loss.least_gain(np.zeros(1), np.zeros(1), ends) is None:
        raise scoring.needs_range("A proved gain")

    def formulas(column: Callable[[str], Column]) -> dict[str, Column]:
        y, ours, theirs = column(actual), column(forecast), column(baseline)
        floor, ceiling = (
            loss.least_gain(ours, theirs, ends),
            loss.least_gain(theirs, ours, ends) * -1.0,
        )
        base = loss.formula(y, theirs)
        # The true gain lies within these, so cutting it there only removes rounding.
        gain = smaller(larger(base - loss.formula(y, ours), floor), ceiling)
        named = {"gain": gain, "floor": floor, "ceiling": ceiling, "base": base + floor * 0.0}
        return named | scoring.outside(column, actual)

    return formulas


def measure_gain(sums: Sums, layout: Layout, **labels: Any) -> Gain:
    """Return the gain of the steps that are due."""
    lag = layout.read_lag(sums.keys["step"], sums.last_target)
    # Whether both forecasts were made is known at the issue, so other steps can be left out.
    made = sums.counts["floor"][: count_due(sums, lag, "floor", "gain")]
    kept = np.flatnonzero(made)
    n_known = sums.counts["gain"][kept].sum()
    if not n_known:
        raise ValueError(
            "No step has both forecasts and an actual yet, so there is no gain to bound."
        )
    gains, floors, ceilings = (
        sums.totals[n][kept] / made[kept] for n in ("gain", "floor", "ceiling")
    )
    return Gain(
        has_dates=layout.has_dates,
        baseline_loss=float(sums.totals["base"][kept].sum() / n_known),
        lag=lag,
        n_missing=int(made.sum() - n_known),
        ticks=sums.keys["step"][kept],
        gains=gains,
        floors=floors,
        ceilings=ceilings,
        **labels,
    )
