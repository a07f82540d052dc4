"""What the times that came with the rows, or their absence, add to a claim."""

from typing import Any

import numpy as np

from sklearn_stability._utils import Matrix
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.timeseries import Times, find_clock, lags_follow_rows

_UNCHECKED = Assumption(
    "time_order",
    DECLARED,
    "The rows are in time order. No times reached the model, so this could not be checked.",
    proviso="it was given in time order (unchecked, as no times came with it)",
)
_NEWEST_FIRST = Assumption(
    "past_features",
    FROM_DATA,
    "The index has the newest row first, and a feature repeats the rows above it, which are later.",
    "Sort the table by time before you build the features.",
)
_DISORDERED = Assumption(
    "past_features",
    DECLARED,
    "The index is not in time order. The features were built from earlier values all the same.",
    proviso="its features hold only earlier values although its index is out of order",
)


def clock_assumptions(times: Times | None) -> tuple[Assumption, ...]:
    """Return what ordered times leave unchecked, for a method that needs time order."""
    return (_UNCHECKED,) if times is None else _shared_times(times)


def index_assumptions(X: Matrix, y: Any) -> tuple[Assumption, ...]:
    """Return what a time index adds for a method that takes the rows in any order."""
    try:
        times = find_clock(None, None, "groups", X, y)[1]
    except ValueError:
        return (_DISORDERED,)
    if times is None:
        return ()
    falls, rises = np.sum(times[1:] < times[:-1]), np.sum(times[1:] > times[:-1])
    # Shuffled rows fall half of the time, and stacked series seldom.
    leaks = falls > 4 * rises and lags_follow_rows(X, y)
    order = (_NEWEST_FIRST if leaks else _DISORDERED,) if falls else ()
    return (*order, *_shared_times(times))


def _shared_times(times: Times) -> tuple[Assumption, ...]:
    most = int(np.unique(times, return_counts=True)[1].max())
    if most == 1:
        return ()
    clause = f"the rate counts rows, of which up to {most:,} share one time"
    return (Assumption("shared_times", DECLARED, f"{clause.capitalize()}.", proviso=clause),)
