"""The assumptions about time order, which depend on whether the rows came with times."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from narwhals.dependencies import get_pandas

from sklearn_stability._compat import stored
from sklearn_stability._utils import Matrix
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._pooling import doubts_about_pool
from sklearn_stability.timeseries import (
    Clock,
    Times,
    doubt_about_columns,
    doubt_about_index,
    doubt_about_pairing,
    find_clock,
    is_pandas,
    lags_follow_rows,
    ordered_times,
    skips_row_numbers,
)

_UNCHECKED = Assumption(
    "time_order",
    DECLARED,
    "The rows are in time order. No times reached the model, so this could not be checked.",
    proviso="the series was given in time order (unchecked, as no times came with it)",
)
_MAY_BE_IDS = Assumption(
    "numeric_times",
    DECLARED,
    "The rows' times are numbers that repeat. They could not be told from the ids of series.",
    proviso="the numbers that were given as times are not the ids of series (unchecked)",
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
    """Return the assumptions about time order that the rows' times cannot confirm."""
    if times is None:
        return (_UNCHECKED,)
    shared = _shared_times(times)
    return (*shared, _MAY_BE_IDS) if shared and times.dtype.kind not in "mM" else shared


def order_assumptions(X: Matrix, y: Any) -> tuple[Assumption, ...]:
    """Return the assumption that rows with no times are in order, unless they show otherwise."""
    sign = doubt_about_columns(X)
    # Sorted rows can have a shuffled index, but then their lags repeat the rows before them.
    doubt = "" if sign else doubt_about_index(X) or doubt_about_index(y)
    if doubt and lags_follow_rows(X, y) is False:
        sign = doubt
    if not sign:
        return (_UNCHECKED,)
    remedy = "Sort the rows by time before you build any lags, and pass their times as groups."
    return (Assumption("time_order", FROM_DATA, sign, remedy),)


def pairing_assumptions(X: Matrix, y: Any, groups: Any = None) -> tuple[Assumption, ...]:
    """Return an assumption if the labels show that X, y and groups are in different orders."""
    if not (doubt := doubt_about_pairing(X, y, groups)):
        return ()
    remedy = (
        "Rows are paired by position. Align them, for example with y.loc[X.index], and leave out "
        "groups if the rows were sorted after it was made."
    )
    return (Assumption("pairing", FROM_DATA, doubt, remedy),)


@stored
@dataclass(frozen=True, eq=False)
class RowOrder:
    """What the index of a fit's rows says about time."""

    #: None unless the rows came with times, in order.
    clock: Clock | None = None
    #: How the times show that the rows are out of order, or empty.
    disorder: str = ""
    #: Why an index that is no clock suggests the same, or empty.
    doubt: str = ""
    #: What the index adds to the claim of a method that takes the rows in any order.
    assumptions: tuple[Assumption, ...] = ()
    skips_rows: bool = False

    @classmethod
    def read(cls, X: Matrix, y: Any) -> "RowOrder":
        """Read the indexes of X and y, without an error or a warning."""
        if not (is_pandas(X) or is_pandas(y)):
            return cls()
        order = cls._of_indexes(X, y)
        return replace(order, assumptions=(*order.assumptions, *pairing_assumptions(X, y)))

    @classmethod
    def _of_indexes(cls, X: Matrix, y: Any) -> "RowOrder":
        try:
            times = ordered_times(X, y)
        except ValueError as error:
            return cls(disorder=str(error), assumptions=_index_assumptions(X, y))
        if times is None:
            return cls(
                doubt=doubt_about_index(X) or doubt_about_index(y),
                skips_rows=skips_row_numbers(X, y),
            )
        return cls(Clock.read(len(times), None, X, y), assumptions=_shared_times(times))

    def describe_disorder(self, X: Matrix, y: Any) -> str:
        """Say how the index, or else the lags among the columns, shows shuffled rows."""
        if self.clock or self.disorder:
            return self.disorder
        found = self.doubt
        if not found and lags_follow_rows(X, y) is False:
            found = "Some columns look like lags, but do not repeat the rows before them."
        return found and (
            f"{found} Pass shuffle=False to train_test_split, or sort the rows by time and reset "
            "their index."
        )


def _index_assumptions(X: Matrix, y: Any) -> tuple[Assumption, ...]:
    try:
        times = find_clock(None, None, "groups", X, y)[1]
    except ValueError:
        return (_DISORDERED,)
    if times is None:
        return (_DISORDERED,)
    falls, rises = np.sum(times[1:] < times[:-1]), np.sum(times[1:] > times[:-1])
    # Shuffled rows fall half of the time, and stacked series seldom.
    leaks = falls > 4 * rises and lags_follow_rows(X, y)
    order = (_NEWEST_FIRST if leaks else _DISORDERED,) if falls else ()
    return (*order, *_shared_times(times), *_pool_in_time_order(times, X, y))


def _pool_in_time_order(times: Times, X: Matrix, y: Any) -> tuple[Assumption, ...]:
    """Look for series that come or go, as the certificate does for rows that are in order."""
    order = np.argsort(times, kind="stable")
    indexes = [item.index[order] for item in (X, y) if is_pandas(item)]
    try:
        clock = Clock.read(len(order), None, *(get_pandas().DataFrame(index=i) for i in indexes))
    except ValueError:  # the indexes disagree, which `pairing_assumptions` reports
        return ()
    return doubts_about_pool(clock)


def _shared_times(times: Times) -> tuple[Assumption, ...]:
    most = int(np.unique(times, return_counts=True)[1].max())
    if most == 1:
        return ()
    clause = f"the rate counts rows, of which up to {most:,} share one time"
    return (Assumption("shared_times", DECLARED, f"{clause.capitalize()}.", proviso=clause),)
