"""Sets of whole numbers to search over, whose size grows only with the log of their end."""

import numpy as np

from sklearn_stability._utils import IntArray


def integer_grid(last: int, bits: int) -> IntArray:
    """Return the integers in 1..`last` that have at most `bits` significant bits, and `last`.

    It holds every integer up to ``2**bits``, and then neighbours differ by at most one part in
    ``2**(bits - 1)``.
    """
    octaves = [np.arange(1, min(last, 2**bits) + 1, dtype=np.int64)]
    for shift in range(1, max(last.bit_length() - bits, 0) + 1):
        octaves.append(np.arange(2 ** (bits - 1) + 1, 2**bits + 1, dtype=np.int64) << shift)
    grid = np.concatenate(octaves)
    return np.append(grid[grid < last], last).astype(np.int64)


def lag_grid(last: int) -> IntArray:
    """Return the lags at which a rate is read: all up to 2,048, then one in every thousandth.

    Between two of them, the coefficient at the shorter one is used, which is never too small.
    """
    return integer_grid(last, bits=11)
