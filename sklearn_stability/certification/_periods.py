"""Tie a declared period to the rows' grid, or refuse, and say which times it leaves out."""

import math
from collections.abc import Iterator

import numpy as np

from sklearn_stability._utils import DAY, IntArray, as_steps
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._request import Deployment
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.mixing import Mixing, PeriodicMixing, WindowedMixing, split_panel
from sklearn_stability.timeseries import (
    Clock,
    Times,
    phases_of,
    spans_of,
    steps_of_open_week,
    usual_spacing,
)

SUMMER_TIME = DAY // 24
# Longer steps, from half a month on, differ in length because the months do.
_SHORTEST_PART_OF_A_MONTH = 13 * DAY
# For numbers and for steps longer than a day: the days, months and hours in their usual cycles.
_USUAL_CYCLES = 7, 12, 24, 168


def find_phases(evidence: Evidence, deployment: Deployment, mixing: Mixing) -> IntArray | None:
    """Return each row's place in the period, or None if there is no period."""
    clock = evidence.clock or deployment.clock
    if clock is not None and clock.step is not None and _has_cycle(mixing):
        _check_grid(mixing, clock.instants())
    if mixing.period == 1:
        return None
    if clock is None and evidence.disorder:
        raise CertificateError(f"A periodic rate needs rows in time order. {evidence.disorder}")
    if clock is None and (evidence.skips_rows or deployment.skips_rows):
        raise CertificateError(
            "The index skips row numbers, so a row's position does not give its place in the "
            "period. Give X a pandas time index."
        )
    return phases_of(mixing.period, clock, evidence.n_rows)


def grid_assumptions(mixing: Mixing, clock: Clock | None) -> Iterator[Assumption]:
    """Yield what the rows' places in the period rest on."""
    clauses = []
    if not clock:
        if split_panel(mixing)[0].period > 1:
            clauses = ["the series was given in order with no row missing (no times came with it)"]
    elif _has_cycle(mixing) and clock.step is not None:
        clauses = list(_grid_clauses(clock))
        yield from _numbers_on_a_calendar(mixing, clock)
    for number, clause in enumerate(clauses):
        statement = f"{clause[0].upper()}{clause[1:]}."
        yield Assumption("elapsed_time" if number else "grid", DECLARED, statement, proviso=clause)


def hole_assumptions(mixing: Mixing, clock: Clock | None, skips_rows: bool) -> Iterator[Assumption]:
    """Yield an assumption if rows seem to be missing, and the phases do not allow for it."""
    if split_panel(mixing)[0].period == 1:
        return
    if clock is None:
        if any(isinstance(rate, WindowedMixing) and rate.has_holes for rate in _layers(mixing)):
            yield Assumption(
                "holes",
                FROM_DATA,
                "Some steps have no row, and no times reached the model, so a row's position does "
                "not give its place in the period.",
                "Give X and y a pandas time index, or fit a CertifiedRegressor or "
                "CertifiedClassifier with groups=rows.groups.",
            )
    elif skips_rows and _is_numeric(clock) and not clock.instants().has_holes:
        yield Assumption(
            "holes",
            FROM_DATA,
            "The index skips row numbers but the times skip none, so they may be positions, which "
            "do not give a row's place in the period.",
            "Pass the real times to make_lagged, such as times=series.index. If the times are "
            "right, reset the index.",
        )


def _is_numeric(clock: Clock) -> bool:
    return clock.times is not None and clock.times.dtype.kind not in "mM"


def _grid_clauses(clock: Clock) -> Iterator[str]:
    spans = spans_of(1, clock)
    if week := steps_of_open_week(clock):
        yield (
            f"new rows keep to the same calendar of {week:,} steps a week, each of {clock.step} "
            "(the weekends, nights and other times that it skips are not covered)"
        )
        return
    yield (
        f"new rows fall on the same grid, whose step is {clock.step} (the times between its "
        "points are not covered)"
    )
    if clock.instants().has_holes:
        yield "the period also counts the points of that grid that have no row"
    if _is_numeric(clock):
        yield "no row is missing or was dropped, unless the numbers given as times skip it too"
    if clock.changes_offset and spans is not None and spans.min() == spans.max() < DAY:
        yield "the cycle follows elapsed time, and does not move with the local summer time"


def _numbers_on_a_calendar(mixing: Mixing, clock: Clock) -> Iterator[Assumption]:
    """Say how long each numeric period lasts, since the series may have steps that the rows skip.

    365 days are also 73 weeks of business days, so fitting the rows' week proves nothing.
    """
    if not (week := steps_of_open_week(clock)):
        return
    cycles = (rate for rate in _layers(mixing) if isinstance(rate, PeriodicMixing))
    lengths = {as_steps(rate.length, "period") for rate in cycles if not rate.on_clock}
    for length in sorted(lengths - {1}):
        spans = spans_of(length, clock)
        if length == week or (spans is not None and np.median(spans) == DAY):
            clause = f"the period of {length:,} steps is one {'week' if length == week else 'day'}"
            yield Assumption(f"period:{length}", DECLARED, f"T{clause[1:]}.", proviso=clause)
        else:
            yield Assumption(
                f"period:{length}",
                FROM_DATA,
                f"The rows skip weekends or nights, and have {week:,} steps a week. A period of "
                f"{length:,} steps is neither their day nor their week, so it may count steps that "
                "they skip, such as the first hours of a day, which have no lags.",
                "Give the period as a duration, such as '1D' or '7D'. A longer one must be whole "
                "weeks, such as '364D' for a cycle of 52 weeks.",
            )


def _layers(mixing: Mixing) -> Iterator[Mixing]:
    yield mixing
    if isinstance(base := getattr(mixing, "base", None), Mixing):
        yield from _layers(base)


def _has_cycle(mixing: Mixing) -> bool:
    """Whether a period was declared, even one that is a single step of these rows."""
    in_time = split_panel(mixing)[0]
    return in_time.period > 1 or any(isinstance(rate, PeriodicMixing) for rate in _layers(in_time))


def _check_grid(mixing: Mixing, clock: Clock) -> None:
    assert clock.times is not None
    built = [rate.spacing for rate in _layers(mixing) if isinstance(rate, WindowedMixing)]
    spacing = usual_spacing(clock.times) if clock.times.dtype.kind in "mM" else None
    if any(item and spacing and spacing > 1.5 * item for item in built):
        raise CertificateError(
            f"The model was fitted on rows with a step of {clock.step}, but the rate is that of "
            "rows which lie closer together. So some phases of the period were never seen. Fit it "
            "on consecutive rows; to save time, use only the latest ones, or max_train_size."
        )
    period = split_panel(mixing)[0].period
    spans = None if steps_of_open_week(clock) else spans_of(period, clock)
    shortest, longest = (0.0, 0.0) if spans is None else (spans.min(), spans.max())
    if longest - shortest > 2 * SUMMER_TIME and shortest < period * _SHORTEST_PART_OF_A_MONTH:
        raise CertificateError(
            f"On the calendar {clock.step!r}, {period:,} steps do not always take the same time, "
            "as when holidays are skipped. So the rows have no fixed place in the period. If the "
            "index has a freq, remove it with X.index.freq = None, and fit again. Holidays then "
            "count as missing rows."
        )
    if clock.has_holes and _spell_dates(clock.times):
        raise CertificateError(
            f"The rows' times, such as {clock.times[0]}, seem to be dates written as numbers. "
            "They jump at the end of each day, month or year, so they do not give a row's place "
            "in the period. Convert them to timestamps, for example with "
            "pandas.to_datetime(times.astype(str), format='%Y%m%d')."
        )
    if period > 1:
        _check_closed_times(period, clock)


def counts_closed_times(clock: Clock, period: int | None = None) -> bool:
    """Whether the grid has times that are always closed, in a cycle that `period` does not fit."""
    if not clock.has_holes or steps_of_open_week(clock):
        return False
    spans = spans_of(1, clock)
    per_day = 0.0 if spans is None else DAY / float(np.median(spans))
    if per_day >= 1 and per_day.is_integer():
        day = int(per_day)
        cycles = [day, 7 * day] if period is None or day % period else [day]
    else:
        cycles = [cycle for cycle in _USUAL_CYCLES if period is None or cycle % period]
    return any(_has_closed_slots(clock.steps, cycle) for cycle in cycles)


def _check_closed_times(period: int, clock: Clock) -> None:
    """Refuse a period on a grid that counts closed times, since the user may not count them."""
    if counts_closed_times(clock, period):
        raise CertificateError(
            "Some times of the day, week or year seldom or never have a row, and the others are "
            "not timestamps that fill the same hours from Monday to Friday. So it is unclear what "
            f"a period of {period:,} steps counts. If the times were converted to UTC, convert "
            "them back to their zone. "
            "Otherwise drop the time index, and number the open times, skipping a number for each "
            "missing row. Pass these numbers as groups to CertifiedRegressor or "
            "CertifiedClassifier, and declare the rate and its period in open steps."
        )


def _has_closed_slots(steps: IntArray, length: int) -> bool:
    """Whether far more places of a cycle are empty than random holes would explain."""
    counts = np.unique(steps % length, return_counts=True)[1]
    n_open = int(np.count_nonzero(counts > counts.max() / 50))  # a stray row opens nothing
    n_cycles = (int(np.ptp(steps)) + 1) / length
    share_missing = max(1 - len(steps) / (n_open * n_cycles), 0.0)
    by_chance = length * share_missing ** int(n_cycles)
    return n_cycles >= 2 and length - n_open > 20 * by_chance


def _spell_dates(times: Times) -> bool:
    """Whether some digits always carry early, as minutes, hours, days, weeks and months do."""
    if times.dtype.kind not in "iuf" or times[0] < 1000:
        return False
    step = float(np.diff(times).min())
    powers = range(math.ceil(math.log10(2.5 * step) + 1e-6), int(math.log10(times[-1])))
    for size in (10.0**power for power in powers):
        carried, rest = np.divmod(times, size)
        if carried[0] != carried[-1] and rest.max() < 0.6 * size:
            return True
    return False
