"""Turn a peak of the periodogram into a whole number of steps that could be declared."""

from contextlib import suppress

import numpy as np

from sklearn_stability.diagnostics._statistics import Cycle
from sklearn_stability.timeseries import Clock, count_steps

# In bins of the periodogram. It is about three standard errors for a peak that is just detected.
_TOLERANCE = 0.35


def whole_period(cycle: Cycle, clock: Clock, declared: int, longest: int) -> int | None:
    """Return the multiple of `declared`, up to `longest`, that holds the fewest whole cycles."""
    steps = clock.steps - clock.steps.min()
    span = int(steps.max()) + 1
    nearby = 1 / cycle.period + np.linspace(-1, 1, 41) / span
    strengths = [abs(np.exp(2j * np.pi * f * steps) @ cycle.event.centred) for f in nearby]
    frequency = nearby[np.argmax(strengths)]
    # A slow cycle fits several periods, and then a day, a week or a year is the likeliest.
    candidates = [(1, period) for period in _calendar_periods(clock) if period % declared == 0]
    candidates += [
        (n_cycles, declared * round(n_cycles / frequency / declared))
        for n_cycles in range(1, int(longest * frequency) + 2)
    ]
    for n_cycles, period in candidates:
        if declared < period <= longest and abs(n_cycles / period - frequency) * span <= _TOLERANCE:
            return int(period)
    return None


def _calendar_periods(clock: Clock) -> list[int]:
    periods = []
    # With a weekly period declared, the nearest thing to a year is 52 weeks.
    for duration in ("1D", "7D", "365D", "364D"):
        with suppress(ValueError):
            periods.append(count_steps(duration, "period", clock) * clock.n_series)
    return periods
