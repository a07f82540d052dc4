"""Put a declared rate on the rows' clock: durations become steps, and steps have phases."""

from functools import partial

import numpy as np

from sklearn_stability._utils import DAY, FloatArray, IntArray, nanoseconds_per_tick, read_duration
from sklearn_stability.mixing import Mixing, PanelMixing, check_mixing, is_windowed, split_panel
from sklearn_stability.timeseries._clock import Clock

_HOUR = DAY // 24
_PASS_IDS = (
    "If the rows are several series, give X a pandas index of id and time, or pass the groups "
    "that make_lagged returns."
)


def rate_in_steps(mixing: Mixing, clock: Clock | None) -> Mixing:
    """Return the rate of the clock's rows: with no durations, and spread over a panel's series."""
    counted = check_mixing(mixing)._in_steps(partial(count_steps, clock=clock))
    period = split_panel(counted)[0].period
    if period > 1 and (week := steps_of_open_week(clock)) and period % week and week % period:
        raise ValueError(
            f"The rate's period is {period:,} steps, but the rows skip weekends or nights, which "
            f"are not counted, so a week has {week:,} steps. Give the period as a duration, such "
            "as '1D' or '7D'."
        )
    if clock is not None and clock.ids is not None and counts_time_steps(mixing):
        return PanelMixing(split_panel(counted)[0], clock.n_series)
    return counted


def steps_of_open_week(clock: Clock | None) -> int | None:
    """Return the steps in a week if the clock skips weekends or nights, and otherwise None."""
    clock = clock and clock.instants()
    if clock is None or clock.step is None or clock.times is None or len(clock.times) < 2:
        return None
    if clock.times.dtype.kind != "M":
        return None
    ticks, tick = clock.times.astype(np.int64), nanoseconds_per_tick(clock.times)
    shortest, longest = _step_lengths(ticks, clock.steps, tick)
    return None if shortest == longest else _calendar_steps(ticks, clock.steps, tick, 7 * DAY)


def spans_of(n_steps: int, clock: Clock | None) -> FloatArray | None:
    """Return the nanoseconds between the rows that are `n_steps` apart, if there are any."""
    clock = clock and clock.instants()
    if clock is None or clock.times is None or clock.times.dtype.kind not in "mM":
        return None
    if n_steps > clock.steps[-1] - clock.steps[0]:
        return None
    starts, ends = _pairs(clock.steps, n_steps)
    ticks = clock.times.astype(np.int64)
    spans = (ticks[ends] - ticks[starts]) * float(nanoseconds_per_tick(clock.times))
    return spans if spans.size else None


def counts_time_steps(mixing: Mixing) -> bool:
    """Whether the rate is about time. Any other counts rows, even where they share times."""
    spread = split_panel(mixing)[0] is not mixing
    return spread or is_windowed(mixing) or has_durations(mixing) or mixing.period > 1


def has_durations(mixing: Mixing) -> bool:
    """Whether the rate needs a clock before it can be read."""
    names: list[str] = []

    def note(_: str, name: str) -> int:
        names.append(name)
        return 1

    check_mixing(mixing)._in_steps(note)
    return bool(names)


def count_steps(duration: str, name: str, clock: Clock | None) -> int:
    """Return the steps in a duration: exactly for a period or a window, and else rounded up."""
    if clock is None or clock.times is None or clock.times.dtype.kind not in "mM":
        raise ValueError(
            f"{name}={duration!r} is a duration, but no timestamps came with the rows. Give the "
            "rows a pandas time index (on X, for a model or a splitter), pass timestamps as times "
            f"or groups where there is such an argument, or give {name} as a number of rows. An "
            "index counts only if the rows are sorted by time, and not by series. If a step before "
            "the model drops the index, call set_output(transform='pandas') on the pipeline. A "
            "search does not hand groups on to its model."
        )
    if clock.ids is not None:
        if name == "window" and _is_staggered(clock):
            raise ValueError(
                f"window={duration!r} is a duration, but the series are recorded at different "
                f"offsets, so their common step of {clock.step} is shorter than their own. Round "
                "the times to their own step if you can, or give window as a number of rows."
            )
        n_steps = count_steps(duration, name, clock.instants())
        return n_steps * clock.n_series if name == "window" else n_steps
    if clock.step is None or len(clock.times) < 2:
        raise ValueError(
            f"{name}={duration!r} is a duration, but the rows' times repeat or are not evenly "
            f"spaced. Resample them to a regular step, or give {name} as a number of rows. "
            f"{_PASS_IDS}"
        )
    ticks, tick = clock.times.astype(np.int64), nanoseconds_per_tick(clock.times)
    length = read_duration(duration, name)
    shortest, longest = _step_lengths(ticks, clock.steps, tick)
    if name not in ("period", "window"):
        # Rounding down would lose the remainders, which add up over a rate and its windows.
        return -(-length // shortest)
    if shortest == longest and length % shortest == 0:
        return length // shortest
    if shortest != longest and (count := _calendar_steps(ticks, clock.steps, tick, length)):
        return count
    if name == "period" and steps_of_open_week(clock):
        raise ValueError(
            f"period={duration!r} does not always hold the same number of rows, since they skip "
            "weekends or nights. Give '1D', or whole weeks, such as '364D' for a cycle of 52 "
            "weeks. The rows must span more than one period."
        )
    raise ValueError(
        f"{name}={duration!r} is not a whole number of the rows' steps of {clock.step}. Give "
        f"{name} as a number of steps, such as 12 for a year of monthly rows."
    )


def _is_staggered(clock: Clock) -> bool:
    """Whether no series of a panel ever has rows at two consecutive steps of its grid."""
    return clock.step is not None and not np.isin(clock.steps + clock.n_series, clock.steps).any()


def _step_lengths(ticks: IntArray, steps: IntArray, tick: int) -> tuple[int, int]:
    """Return the shortest and the longest step in nanoseconds. Local days count as 24 hours."""
    spacings = np.sort(np.diff(ticks) // np.diff(steps))
    shortest, usual, longest = (int(spacings[k]) * tick for k in (0, len(spacings) // 2, -1))
    if usual % DAY == 0:
        shortest, longest = (usual if abs(x - usual) <= _HOUR else x for x in (shortest, longest))
    return shortest, longest


def _calendar_steps(ticks: IntArray, steps: IntArray, tick: int, length: int) -> int | None:
    """Count the steps in `length` on a calendar that skips nights or weekends, if it is fixed."""
    span, rest = divmod(length, tick)
    if rest or span > int(ticks[-1] - ticks[0]):
        return None
    starts, ends = _pairs(ticks, span)
    counts, votes = np.unique(steps[ends] - steps[starts], return_counts=True)
    summer_time = _HOUR // tick if length % DAY == 0 else 0
    for count in counts[np.argsort(-votes)].tolist():
        # Wherever it starts, a shift by so many steps must land on the same point of the cycle.
        starts, ends = _pairs(steps, count)
        misses = (ticks[ends] - ticks[starts]) % span
        if np.all(np.minimum(misses, span - misses) <= summer_time):
            return int(count)
    return None


def _pairs(places: IntArray, distance: int) -> tuple[IntArray, IntArray]:
    """Return the earlier and the later row of each pair that is exactly `distance` apart."""
    starts = np.flatnonzero(places <= places[-1] - distance)
    ends = np.searchsorted(places, places[starts] + distance)
    exact = places[ends] - places[starts] == distance
    return starts[exact], ends[exact]


def phases_of(period: int, clock: Clock | None, n_rows: int) -> IntArray:
    """Return each row's place in the period: by its time, or else by its position."""
    period = min(period, np.iinfo(np.int64).max)
    if clock is None or clock.times is None:
        return np.arange(n_rows, dtype=np.int64) % period
    if clock.ids is not None and period == clock.n_series:
        return clock.ids
    if clock.step is None:
        raise ValueError(
            "A periodic rate needs one row for each step of a regular clock, but the rows' times "
            f"repeat or are not evenly spaced. Resample them to a regular step. {_PASS_IDS}"
        )
    return np.asarray(clock.steps % period)


def counting_clock(fitted: Clock | None, given: Clock) -> Clock:
    """Return the clock that counts durations: that of the fit, if it has timestamps."""
    timed = fitted is not None and fitted.times is not None and fitted.times.dtype.kind in "mM"
    return fitted if fitted is not None and timed else given


def check_same_phases(period: int, fitted: Clock | None, given: Clock) -> None:
    """Refuse times that put the rows of a fit in other phases than its certificate does."""
    if period == 1 or given.times is None or (fitted is not None and fitted.ids is not None):
        return
    ours, theirs = (phases_of(period, clock, len(given.steps)) for clock in (fitted, given))
    shifts = (ours - theirs) % min(period, np.iinfo(np.int64).max)
    if np.any(moved := shifts != shifts[0]):
        how = "without times" if fitted is None or fitted.times is None else "with other times"
        raise ValueError(
            f"The model was fitted {how}, so from {given.label(int(moved.argmax()))} on, its "
            "certificate puts the rows in other phases of the period than these times do. Fit it "
            "on X with these times as its pandas index, or pass them as groups if fit takes them."
        )
