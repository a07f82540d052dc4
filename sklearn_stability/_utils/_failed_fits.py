"""Keep an earlier fit whole when a later one fails, and remember that it did."""

from collections.abc import Iterator
from contextlib import contextmanager

_MARK = "_last_fit_failed"


@contextmanager
def all_or_nothing(estimator: object) -> Iterator[None]:
    """Put the estimator back as it was if the block fails, so that an earlier fit stays whole."""
    state = vars(estimator)
    state.pop(_MARK, None)
    before = dict(state)
    try:
        yield
    except BaseException:
        state.clear()
        state.update(before | {_MARK: True})
        raise


def last_fit_failed(estimator: object) -> bool:
    """Whether the latest fit failed. In a pipeline, the steps before it were refitted by then."""
    return _MARK in getattr(estimator, "__dict__", {})
