"""What a certificate rests on when several series are pooled under a rate that counts rows."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import binom, mannwhitneyu, poisson

from sklearn_stability._utils import IntArray
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.timeseries import Clock, Times

ALIKE = (
    "the same distribution of features and target (so they differ neither in level or noise, nor "
    "in a feature such as an id or a size)"
)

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
    "Give X and y a pandas index of id and time, sort them by time, and declare the rate with a "
    "duration or as rows.rate(mixing), which weights the series alike. Or keep only a stretch of "
    "time over which the same series run.",
)
# A pattern counts as a change only if rows in a random order would show it this seldom.
_CHANCE = 1e-4
# If no series lasts this share of the record, the ids are those of items that come and go.
_LASTING = 0.1
_N_BLOCKS = 8
_FEWEST = 4


def pool_assumptions(clock: Clock | None) -> Iterator[Assumption]:
    """Say that the series must be alike, and doubt a pool whose members change."""
    yield _ONE_LAW
    if clock is not None:
        yield from doubts_about_pool(clock)


def doubts_about_pool(clock: Clock) -> tuple[Assumption, ...]:
    """Return an assumption if the rows are several series, of which some come or go."""
    if clock.times is None or (clock.ids is None and not clock.shares_times):
        return ()
    ids = clock.ids
    ids_change = ids is not None and _some_last(ids) and (_mix_shifts(ids) or _many_are_new(ids))
    return (_CHANGING_POOL,) if ids_change or _size_shifts(clock.times) else ()


def _some_last(ids: IntArray) -> bool:
    first, from_end = (np.unique(order, return_index=True)[1] for order in (ids, ids[::-1]))
    return bool((first + from_end).min() <= (1 - _LASTING) * len(ids))


def _tail_lengths(length: int) -> list[int]:
    """Return lengths from half of `length` down, since a change may have come at any time."""
    return [size for k in range(1, length.bit_length()) if (size := length >> k) >= _FEWEST]


def _mix_shifts(ids: IntArray) -> bool:
    """Whether a series has twice or half its usual share of the last rows, and not by chance."""
    totals, lengths = np.bincount(ids), _tail_lengths(len(ids))
    for length in lengths:
        found, share = np.bincount(ids[-length:], minlength=len(totals)), length / len(ids)
        ratio = found * (1 - share), (totals - found) * share
        differs = (ratio[0] >= 2 * ratio[1]) | (ratio[1] >= 2 * ratio[0])
        late, whole = found[differs], totals[differs]
        chance = np.minimum(binom.cdf(late, whole, share), binom.sf(late - 1, whole, share))
        if np.any(chance * len(totals) * len(lengths) < _CHANCE):
            return True
    return False


def _many_are_new(ids: IntArray) -> bool:
    """Whether too many series have only late rows, though each is too short to stand out."""
    _, first, totals = np.unique(ids, return_index=True, return_counts=True)
    lengths = _tail_lengths(len(ids))
    for length in lengths:
        found, expected = np.sum(first >= len(ids) - length), np.sum((length / len(ids)) ** totals)
        if found >= 2 * expected and poisson.sf(found - 1, expected) * len(lengths) < _CHANCE:
            return True
    return False


def _size_shifts(times: Times) -> bool:
    """Whether the last times hold clearly more or fewer rows each than an earlier stretch."""
    # The first and the last time may be recorded only in part.
    counts = np.unique(times, return_counts=True)[1][1:-1]
    for length in _tail_lengths(len(counts)):
        late, earlier = counts[-length:], counts[:-length]
        n_blocks = min(_N_BLOCKS, max(len(earlier) // 32, 1))
        for block in np.array_split(earlier, n_blocks):
            is_apart = _mostly_below(late, block) or _mostly_below(block, late)
            if is_apart and mannwhitneyu(late, block, method="asymptotic").pvalue < _CHANCE:
                return True
    return False


def _mostly_below(low: IntArray, high: IntArray) -> bool:
    return bool(np.quantile(low, 0.8, method="higher") < np.quantile(high, 0.2, method="lower"))
