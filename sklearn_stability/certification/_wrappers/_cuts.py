"""Folds and early rows must be fixed in advance, but times that decide a cut may be data."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sklearn_stability._utils import to_nanoseconds
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._wrappers._side_channels import is_known_splitter
from sklearn_stability.timeseries import Clock, distinct_times

_TIES = Assumption(
    "uneven_cuts",
    DECLARED,
    "Cuts are moved so as to keep the rows of one time together. Which rows share a time does not "
    "depend on the values.",
    proviso="which rows share a time does not depend on the values, as it would in bursts",
)
_PAUSES = Assumption(
    "uneven_cuts",
    DECLARED,
    "The folds may be cut by dates. The pauses between rows do not depend on the values.",
    proviso="the pauses between rows do not depend on the values, as they may between events",
)
_IN_PAUSES = Assumption(
    "uneven_cuts",
    FROM_DATA,
    "The folds are cut by durations, and the times are uneven. Cuts then fall in long pauses, "
    "which may depend on the values.",
    "Give the splitter its sizes in rows.",
)
_OWN_CUTS = Assumption(
    "uneven_cuts",
    FROM_DATA,
    "The folds come from outside the library, and the times are uneven. If they were cut at dates, "
    "the cuts fall in long pauses, which may depend on the values.",
    "Give cv a number of folds, or a GapTimeSeriesSplit with its sizes in rows.",
)


def cut_assumptions(cv: Any, clock: Clock | None) -> Iterator[Assumption]:
    """Yield an assumption if uneven or repeated times may decide the cuts. `cv` may be None."""
    if clock is None or clock.times is None:
        return
    is_own = cv is not None and not is_known_splitter(cv)
    sizes = [getattr(cv, name, None) for name in ("test_size", "gap", "max_train_size")]
    if is_own or any(to_nanoseconds(size) is not None for size in sizes):
        instants = distinct_times(clock) if is_own else clock.instants()
        # Rounded times of events lie on a grid too, but leave most of it empty.
        if instants.step is None or np.ptp(instants.steps) > 2 * len(instants.steps):
            yield _OWN_CUTS if is_own else _IN_PAUSES
        elif instants.has_holes:
            yield _PAUSES
    if clock.step is None and clock.shares_times:
        yield _TIES
