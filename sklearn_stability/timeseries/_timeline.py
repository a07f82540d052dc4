"""Where a series may be cut: by rows or by the clock, and never between equal times."""

from dataclasses import dataclass
from numbers import Number

import numpy as np

from sklearn_stability._utils import (
    Matrix,
    check_count,
    count_rows,
    nanoseconds_per_tick,
    read_duration,
)
from sklearn_stability.mixing import Mixing
from sklearn_stability.timeseries._clock import Clock
from sklearn_stability.timeseries._columns import is_pandas
from sklearn_stability.timeseries._order import (
    check_time_order,
    find_clock,
    read_times,
    warn_of_disorder,
)
from sklearn_stability.timeseries._rates import counts_time_steps, rate_in_steps
from sklearn_stability.timeseries._times import Times


@dataclass(frozen=True)
class Extent:
    """A stretch of a series that covers `rows` rows and, if given, `nanoseconds` of time."""

    rows: int = 0
    nanoseconds: int | None = None


def read_extent(value: object, name: str, *, allow_empty: bool = False) -> Extent:
    """Read an argument that is a number of rows or a duration."""
    # NumPy's timedelta64 counts as an integer.
    if isinstance(value, Number | None) and not isinstance(value, np.timedelta64):
        return Extent(rows=check_count(value, name, at_least=0 if allow_empty else 1))
    nanoseconds = read_duration(value, name)
    if nanoseconds == 0 and not allow_empty:
        raise ValueError(f"{name} must be longer than zero, got {value!r}.")
    return Extent(nanoseconds=nanoseconds)


class Timeline:
    """The rows of `X` in time order. An instant is a run of rows with equal times.

    Ranges of rows are half open: `start` is the first row, and `stop` is one past the last.
    """

    def __init__(self, X: Matrix, groups: object, y: object = None) -> None:
        self.n_rows = count_rows(X)
        self.times = read_times(X, groups)
        check_time_order(self.times)
        if groups is None:
            # The index of y is checked, but the folds never depend on y.
            checked = find_clock(None, None, "groups", X, y)[1] if is_pandas(y) else self.times
            check_time_order(checked)
            if checked is None:
                warn_of_disorder(X, y, argument="groups", stacklevel=3)
        self._sources = groups, X
        self._ticks: Times = np.arange(self.n_rows) if self.times is None else self.times
        self._tick = None
        if self._ticks.dtype.kind in "mM":
            self._tick = nanoseconds_per_tick(self._ticks)
            self._ticks = self._ticks.astype(np.int64)
        changes = np.flatnonzero(self._ticks[1:] != self._ticks[:-1]) + 1
        #: The first row of each instant, then `n_rows`.
        self.cuts = np.unique(np.concatenate([[0], changes, [self.n_rows]]))
        self.n_instants = len(self.cuts) - 1

    def rate_in_rows(self, mixing: Mixing) -> Mixing:
        """Return the rate of these rows, with durations and the time steps of a panel counted."""
        if not counts_time_steps(mixing):
            return mixing
        clock = None if self.times is None else Clock.read(self.n_rows, *self._sources)
        return rate_in_steps(mixing, clock)

    def require_clock(self, extent: Extent | None, name: str) -> None:
        """Raise if `extent` is a duration and the rows have no timestamps."""
        if extent is not None and extent.nanoseconds is not None and self._tick is None:
            raise ValueError(
                f"{name} is a duration, but the rows have no timestamps. Give X a pandas time "
                f"index, pass timestamps as groups (in backtest, as times), or give {name} as a "
                "number of rows."
            )

    def cut_at_or_before(self, row: int) -> int:
        """Return the nearest cut that is not after `row`, or 0."""
        return int(self.cuts[np.searchsorted(self.cuts, max(row, 0), side="right") - 1])

    def cut_at_or_after(self, row: int) -> int:
        """Return the nearest cut that is not before `row`, or `n_rows`."""
        return int(self.cuts[np.searchsorted(self.cuts, min(max(row, 0), self.n_rows))])

    def stop_before(self, start: int, gap: Extent) -> int:
        """Return the stop of the rows that lie more than `gap` before the row `start`."""
        stop = self.cut_at_or_before(start - gap.rows)
        if gap.nanoseconds is None:
            return stop
        return min(stop, self._count_until(self._time(start) - gap.nanoseconds - 1))

    def start_after(self, stop: int, gap: Extent) -> int:
        """Return the start of the rows that lie more than `gap` after the row `stop - 1`."""
        start = self.cut_at_or_after(stop + gap.rows)
        if gap.nanoseconds is None:
            return start
        return max(start, self._count_until(self._time(stop - 1) + gap.nanoseconds))

    def start_of_last(self, size: Extent, stop: int) -> int:
        """Return the start of the last `size` before `stop`. It may fall inside an instant."""
        if size.nanoseconds is None or stop == 0:
            return stop - size.rows
        return self._count_until(self._time(stop - 1) - size.nanoseconds)

    def nanoseconds_between(self, first: int, last: int) -> int:
        """Return the time that passes from one row to another."""
        return self._time(last) - self._time(first)

    def _time(self, row: int) -> int:
        assert self._tick is not None, "require_clock comes first"
        return int(self._ticks[row]) * self._tick

    def _count_until(self, nanoseconds: int) -> int:
        """Count the rows at or before a time, which may be too far off to fit in an int64."""
        assert self._tick is not None, "require_clock comes first"
        tick = nanoseconds // self._tick
        if tick < int(self._ticks[0]):
            return 0
        return int(np.searchsorted(self._ticks, min(tick, int(self._ticks[-1])), side="right"))
