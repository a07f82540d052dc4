"""What the data's own labels say about whether the rows are in time order."""

from typing import Any

from sklearn_stability._time import (
    Times,
    check_time_order,
    count_rows,
    find_clock,
    warn_of_disorder,
)
from sklearn_stability._typing import Matrix


def ordered_times(X: Matrix, y: Any, groups: Any = None) -> Times | None:
    """Return the rows' times from `groups`, X or y, refusing them if they are out of order."""
    times = find_clock(None if groups is None else count_rows(X), groups, "groups", X, y)[1]
    check_time_order(times)
    return times


def disorder(X: Matrix, y: Any) -> str:
    """Return why a time index fails to show the rows in order, or nothing if it does not."""
    try:
        ordered_times(X, y)
    except ValueError as error:
        return str(error)
    return ""


def warn_if_shuffled(X: Matrix, y: Any) -> None:
    """Warn of row numbers or date columns out of order. Sorted rows can have them too."""
    warn_of_disorder(X, y, argument="groups", stacklevel=5)
