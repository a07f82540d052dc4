"""What a bound on the next rows rests on when the times are uneven or have holes."""

from collections.abc import Iterator

import numpy as np

from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._request import Request
from sklearn_stability.mixing import split_panel
from sklearn_stability.timeseries import Clock

_NEXT_EVENT = Assumption(
    "fixed_length",
    FROM_DATA,
    "The times are uneven, as those of events are. If the rows end at a date, the next event tends "
    "to be one with a long wait, which a bound for a window does not allow for.",
    "Leave out window. If the number of rows was fixed in advance, fit without the times.",
)
_SAME_STEPS = Assumption(
    "window_steps",
    DECLARED,
    "Some times have no row of any series. The window counts them only if the rate does.",
    proviso="the steps of the window are those that the declared dependence counts",
)


def window_assumptions(request: Request, clock: Clock | None) -> Iterator[Assumption]:
    """Yield what a window adds, for a request that is already counted in the clock's steps."""
    if request.horizon is None or clock is None or clock.times is None:
        return
    if clock.step is None and _distinct_times(clock).step is None:
        yield _NEXT_EVENT
    elif window_counts_holes(request, clock):
        yield _rate_of_all_steps(request, clock)
    elif split_panel(request.mixing)[1] > 1 and _distinct_times(clock).has_holes:
        yield _SAME_STEPS


def window_counts_holes(request: Request, clock: Clock | None) -> bool:
    """Whether the window is a stretch of the clock, on which some steps have no row."""
    if request.horizon is None or clock is None or clock.step is None:
        return False
    on_clock = request._was_duration or split_panel(request.mixing)[0].period > 1
    return on_clock and clock.instants().has_holes


def _distinct_times(clock: Clock) -> Clock:
    if clock.step is not None or clock.times is None:
        return clock.instants()
    times = np.unique(clock.times)
    return Clock.read(len(times), times)


def _rate_of_all_steps(request: Request, clock: Clock) -> Assumption:
    """Require a rate in steps. One in rows fades too fast, since k steps hold fewer rows."""
    if request.mixing._counts_holes:
        clause = (
            f"the declared dependence counts every step of {clock.step}, recorded or not, and "
            "holds for them all"
        )
        return Assumption("window_steps", DECLARED, f"T{clause[1:]}.", proviso=clause)
    return Assumption(
        "window_steps",
        FROM_DATA,
        f"The window counts every step of {clock.step}, but some steps have no row, and the rate "
        "may count only the rows. Dependence then lasts more steps than the bound allows for.",
        "Give the rate and its lags as durations, as in MDependent('2D').windowed(lags='6h'), or "
        "take it from rows.rate, where make_lagged was given the times and counted this step. Or "
        "leave out window.",
    )
