"""What a bound on the next rows rests on, beyond what the long-run bound does."""

from collections.abc import Iterator

from sklearn_stability._utils import read_duration
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._periods import SUMMER_TIME, counts_closed_times
from sklearn_stability.certification._request import Request
from sklearn_stability.mixing import split_panel
from sklearn_stability.timeseries import Clock, distinct_times, spans_of

_UNSEEN = Assumption(
    "unseen_window",
    DECLARED,
    "The model was fitted knowing nothing of the window's rows, not even through its weights.",
    proviso="nothing that the fit was given, such as a weight, was computed from the rows to be "
    "forecast, or says more about them than the rate allows (as bookings and plans may)",
)
_ROWS_IN_ORDER = Assumption(
    "window_order",
    DECLARED,
    "The window follows the last row, in the order that the rate counts. No times reached the "
    "model, so this could not be checked.",
    proviso="all the rows were given in time order, and not one series after another (unchecked)",
)
_NEXT_EVENT = Assumption(
    "fixed_length",
    FROM_DATA,
    "The times are uneven, as those of events are. If the rows end at a date, the next event tends "
    "to be one with a long wait, which a bound for a window does not allow for.",
    "Leave out window. If the number of rows was fixed in advance, fit without the times.",
)
_WHOLE_PANEL = Assumption(
    "window_series",
    DECLARED,
    "The window holds every series at each step that the rate counts, so the rate must hold for "
    "the values that were not recorded too.",
    proviso="the steps of the window are those that the declared dependence counts, and it holds "
    "for every series at each of them, recorded or not",
)


def window_assumptions(
    request: Request, clock: Clock | None, evidence: Evidence
) -> Iterator[Assumption]:
    """Yield what a window adds, for a request that is already counted in the clock's steps."""
    if request.horizon is None:
        return
    yield _UNSEEN
    is_panel = split_panel(request.mixing)[1] > 1
    if clock is None or clock.times is None:
        yield _order_of_rows(evidence.disorder)
    elif clock.step is None and distinct_times(clock).step is None:
        yield _NEXT_EVENT
    elif doubt := doubt_about_window(request, clock):
        yield doubt
    elif window_counts_holes(request, clock):
        clause = (
            f"the declared dependence counts every step of {clock.step}, recorded or not, and "
            f"holds for them all{' in every series' * is_panel}"
        )
        yield Assumption("window_steps", DECLARED, f"T{clause[1:]}.", proviso=clause)
        return
    if is_panel:
        yield _WHOLE_PANEL


def _order_of_rows(disorder: str) -> Assumption:
    """Ask for time order, even of a method whose long-run bound takes the rows in any order."""
    if not disorder:
        return _ROWS_IN_ORDER
    statement = (
        "A window must follow the last row, but the rows are not in time order. Series that come "
        "one after another each have a last row of their own, and the bound pays for only one."
    )
    return Assumption("window_order", FROM_DATA, statement, f"{disorder} Or leave out window.")


def window_counts_holes(request: Request, clock: Clock | None) -> bool:
    """Whether the window is a stretch of the clock, on which some series lacks some step."""
    if request.horizon is None or clock is None or clock.step is None or _is_pooled(request, clock):
        return False
    on_clock = bool(request._duration) or split_panel(request.mixing)[0].period > 1
    return on_clock and clock.has_holes


def doubt_about_window(request: Request, clock: Clock) -> Assumption | None:
    """Say why the window may hold fewer of the rate's lags than it was counted as, if it may.

    The first rows of a window cost the most, so counting too many makes the bound too small.
    """
    has_holes = window_counts_holes(request, clock) or (
        request._duration and _is_pooled(request, clock) and clock.has_holes
    )
    if has_holes and not request.mixing._counts_holes:
        return Assumption(
            "window_steps",
            FROM_DATA,
            f"The window counts every step of {clock.step}, but some steps lack a row, and the "
            "rate may count only the rows. Dependence then lasts more steps than the bound allows.",
            "Give the rate and its lags as durations, as in MDependent('2D').windowed(lags='6h'), "
            "or take it from rows.rate, where make_lagged was given the times and counted this "
            "step. Or leave out window.",
        )
    if not request._duration or (n_steps := request.horizon // clock.n_series) == 1:
        return None
    if counts_closed_times(clock.instants()):
        return Assumption(
            "window_steps",
            FROM_DATA,
            f"window={request._duration!r} was counted as {n_steps:,} steps, but some times of the "
            "day or week seem to be closed, so fewer rows will follow.",
            "Give window as the number of rows that will follow, or leave it out.",
        )
    spans = spans_of(n_steps, clock)
    if spans is None or spans.max() <= read_duration(request._duration, "window") + SUMMER_TIME:
        return None
    return Assumption(
        "window_steps",
        FROM_DATA,
        f"window={request._duration!r} was counted as {n_steps:,} steps, but it holds fewer if it "
        "reaches into closed times, such as a weekend.",
        f"Give whole weeks, or ask for {n_steps:,} open steps with window={request.horizon}.",
    )


def _is_pooled(request: Request, clock: Clock) -> bool:
    """Whether the rows are several series, under a rate that counts rows."""
    return clock.n_series > 1 and split_panel(request.mixing)[1] == 1
