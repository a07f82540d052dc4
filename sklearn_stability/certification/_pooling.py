"""What a certificate rests on when several series are pooled under a rate that counts rows."""

from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln

from sklearn_stability._utils import IntArray
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.timeseries import Clock, Times

ALIKE = "the same distribution (no feature, such as an id, a region or a size, tells them apart)"

_ONE_LAW = Assumption(
    "pooled_series",
    DECLARED,
    f"The rate counts rows, so the series are pooled, and must all have {ALIKE}.",
    proviso=f"all the pooled series have {ALIKE}",
)
_CHANGING_POOL = Assumption(
    "changing_pool",
    FROM_DATA,
    "The rate counts rows, so the series are pooled, but some seem to start late or end early. "
    "Later rows are then another mix of series than the rows that were tested.",
    "Give X and y a pandas index of id and time, and declare the rate with a duration or as "
    "rows.rate(mixing), which weights the series alike. Or keep only a stretch of time over which "
    "the same series run.",
)
# A pattern counts as a change only if rows in a random order would show it this seldom.
_CHANCE = 1e-4
# A series that misses less of the rows than this is taken to run throughout.
_EDGE = 0.1
# The first and the last time may be recorded only in part.
_FEWEST_TIMES = 2


def pool_assumptions(clock: Clock | None) -> Iterator[Assumption]:
    """Say that the series must be alike, and doubt a pool whose members change."""
    yield _ONE_LAW
    if clock is None or clock.times is None:
        return
    if _size_shifts(clock.times) if clock.ids is None else _some_series_is_brief(clock.ids):
        yield _CHANGING_POOL


def _some_series_is_brief(ids: IntArray) -> bool:
    """Whether some series has all its rows in a part of the record, and not by chance."""
    _, first, counts = np.unique(ids, return_index=True, return_counts=True)
    from_end = np.unique(ids[::-1], return_index=True)[1]
    span = 1 - (first + from_end) / len(ids)
    chance = len(counts) * counts * span ** (counts - 1)
    return bool(np.any((span < 1 - _EDGE) & (chance < _CHANCE)))


def _size_shifts(times: Times) -> bool:
    """Whether, after some time, there are always more rows at once than before, or always fewer."""
    counts = np.unique(times, return_counts=True)[1][1:-1]
    n_before = np.arange(1, len(counts))
    n_after = n_before[::-1]
    log_orders = gammaln(len(counts) + 1) - gammaln(n_before + 1) - gammaln(n_after + 1)
    is_rare = (np.minimum(n_before, n_after) >= _FEWEST_TIMES) & (log_orders > -np.log(_CHANCE))
    for sizes in (counts, -counts):
        most_before = np.maximum.accumulate(sizes)[:-1]
        least_after = np.minimum.accumulate(sizes[::-1])[::-1][1:]
        if np.any(is_rare & (most_before < least_after)):
            return True
    return False
