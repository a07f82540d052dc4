"""Put a declared rate on the rows' clock: durations become steps, and steps have phases."""

from functools import partial

import numpy as np

from sklearn_stability._utils import IntArray, nanoseconds_per_tick, read_duration
from sklearn_stability.mixing import Mixing, check_mixing
from sklearn_stability.timeseries._clock import Clock


def rate_in_steps(mixing: Mixing, clock: Clock | None) -> Mixing:
    """Return the rate with each duration replaced by a number of the clock's steps."""
    return check_mixing(mixing)._in_steps(partial(count_steps, clock=clock))


def count_steps(duration: str, name: str, clock: Clock | None) -> int:
    """Return the steps in a duration. For a length of dependence, it is the most that can fit."""
    if clock is None or clock.times is None or clock.times.dtype.kind not in "mM":
        raise ValueError(
            f"{name}={duration!r} is a duration, but no timestamps came with the rows. Give X or y "
            f"a pandas time index, or give {name} as a number of rows."
        )
    if clock.step is None or len(clock.times) < 2:
        raise ValueError(
            f"{name}={duration!r} is a duration, but the rows' times repeat or are not evenly "
            f"spaced. Resample them to a regular step, or give {name} as a number of rows."
        )
    ticks = clock.times.astype(np.int64)
    length = read_duration(duration, name) // nanoseconds_per_tick(clock.times)
    spacings = np.diff(ticks) // np.diff(clock.steps)
    if name not in ("period", "window"):
        whole, rest = divmod(length, int(spacings.min()))
        return whole + (rest > 0 and name != "k")
    # Calendars skip weekends or nights, so the steps are counted between rows that far apart.
    starts = np.flatnonzero(ticks <= max(int(ticks[-1]) - length, int(ticks[0]) - 1))
    ends = np.searchsorted(ticks, ticks[starts] + length) if len(starts) else starts
    found = (clock.steps[ends] - clock.steps[starts])[ticks[ends] - ticks[starts] == length]
    if len(found) and np.mean(found == np.median(found)) > 0.9:
        return int(np.median(found))
    if np.ptp(spacings) == 0 and length % int(spacings[0]) == 0:
        return length // int(spacings[0])
    raise ValueError(
        f"{name}={duration!r} is not a whole number of the rows' steps of {clock.step}. Give "
        f"{name} as a number of steps."
    )


def phases_of(period: int, clock: Clock | None, n_rows: int) -> IntArray:
    """Return each row's place in the period: by its time, or else by its position."""
    if clock is None or clock.times is None:
        return np.arange(n_rows, dtype=np.int64) % period
    if clock.step is None:
        raise ValueError(
            "A periodic rate needs one row for each step of a regular clock, but the rows' times "
            "repeat or are not evenly spaced. Resample them to a regular step."
        )
    return np.asarray(clock.steps % period)
