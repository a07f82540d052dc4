"""Test whether code reads its rows' dates, and whether the declared period covers what it reads.

A declared rate is about the rows' values. A step that makes a trend or a season from the dates
adds a feature that the declaration knows nothing of.
"""

import datetime as dt
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from sklearn_stability._utils import DAY, Matrix, count_rows
from sklearn_stability.certificate import FROM_DATA, Assumption
from sklearn_stability.mixing import Mixing, split_panel
from sklearn_stability.timeseries import Clock, has_dates, postponed, spans_of

#: The cycle of something that does not repeat, or that is read from row numbers.
NEVER = "never"
#: More rows would be put off by so many years that their dates could overflow.
MOST_ROWS = 64
#: What the claim says of custom code, since a label is no part of a stationary row.
READS_NO_LABELS = (
    "reads nothing from the date, row number or index but its place in a declared period or the "
    "id of a series that this bound weights alike"
)

# Weekdays and leap years repeat after 28 years.
_WHOLE_CALENDAR = dt.timedelta(days=10_227)
_ODD_STRIDE = dt.timedelta(days=37, hours=5, minutes=7)
# Each stride keeps all shorter cycles in step, and upsets the one that it is named for.
_STRIDES = {
    "year": dt.timedelta(days=35),
    "week": dt.timedelta(days=37),
    "day": dt.timedelta(days=37, hours=5),
}
_LENGTHS = {"hour": DAY // 24, "day": DAY, "week": 7 * DAY, "year": 1461 * DAY // 4}
_PERIODS = {"hour": "'1h'", "day": "'1D'", "week": "'7D'", "year": "the steps in a year"}


def find_cycle(X: Matrix, gives_the_same: Callable[[Matrix], bool]) -> str:
    """Return "hour", "day", "week", "year" or "never", or nothing if the dates made no difference.

    `gives_the_same` says whether the rows of X, at other times, get the output that they got.
    """

    def matters(start: dt.timedelta, stride: dt.timedelta) -> bool:
        try:
            moved = postponed(X, [start + stride * (row + 1) for row in range(count_rows(X))])
        except (ValueError, TypeError, OverflowError):  # dates that cannot be moved
            return False
        return moved is not None and not gives_the_same(moved)

    if not matters(_WHOLE_CALENDAR, _ODD_STRIDE):
        return ""
    if not has_dates(X) or matters(_WHOLE_CALENDAR, dt.timedelta()):
        return NEVER
    cycles = (cycle for cycle, stride in _STRIDES.items() if matters(dt.timedelta(), stride))
    return next(cycles, "hour")


def calendar_assumptions(
    cycles: Iterable[str], mixing: Mixing, clock: Clock | None
) -> Iterator[Assumption]:
    """Yield an assumption for each cycle that the rate's period is known not to cover."""
    period = split_panel(mixing)[0].period
    for cycle in dict.fromkeys(filter(None, cycles)):
        if cycle == NEVER:
            yield Assumption(
                "calendar",
                FROM_DATA,
                "The model gives the same values another prediction at a later date or row "
                "number, as it would if a step made a trend, the year or a holiday from them. "
                "Later rows then differ from the certified ones.",
                "Remove that step, and forecast changes if the series has a trend. If it makes "
                "a season, give that as a column of X and declare its period. To judge the "
                "model as it is, use walk_forward, which needs no stationarity.",
            )
        elif not _repeats_after(period, cycle, clock):
            yield Assumption(
                f"calendar:{cycle}",
                FROM_DATA,
                f"The model reads from each row's date something that repeats only every {cycle}, "
                "and the declared rate has no such period.",
                f"Declare mixing.periodic({_PERIODS[cycle]}), or remove the step that reads it.",
            )


def _repeats_after(period: int, cycle: str, clock: Clock | None) -> bool:
    spans = spans_of(period, clock)
    if spans is None:
        return period > 1  # the claim leaves it to the user
    length = _LENGTHS[cycle]
    misses = np.abs(spans - np.maximum(np.round(spans / length), 1) * length)
    # The median passes over changes to summer time, and a year has no whole number of days.
    return bool(np.median(misses) <= (1.5 * DAY if cycle == "year" else 1e6))
