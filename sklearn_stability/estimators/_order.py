"""What the data's own labels say about whether the rows are in time order."""

import warnings
from typing import Any

from sklearn_stability._time import Times, check_time_order, read_times
from sklearn_stability._typing import Matrix


def ordered_times(X: Matrix, y: Any, groups: Any = None) -> Times | None:
    """Return the rows' times from `groups`, X or y, refusing them if they are out of order."""
    times = read_times(X, groups)
    times = read_times(y) if times is None else times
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
    """Row numbers out of order suggest a shuffle. Sorting leaves them too, so it is no error."""
    indexes = [data.index for data in (X, y) if hasattr(data, "iloc")]
    if any(index.dtype.kind in "iu" and not index.is_monotonic_increasing for index in indexes):
        warnings.warn(
            "The index is out of order, as after train_test_split, which shuffles. The certificate "
            "is false unless the rows are in time order. If they are, reset the index or pass "
            "their times as groups.",
            UserWarning,
            stacklevel=5,
        )
