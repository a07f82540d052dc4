"""Count equally many rows of each phase of a periodic process.

Proved in docs/proofs/early-rows-and-seasons.md.
"""

import numpy as np

from sklearn_stability._utils import IntArray


def complete_rounds(phases: IntArray, period: int) -> IntArray:
    """Return positions of shape (n_rounds, period): the latest rows, once for each phase a round.

    Rounds are in time order, and so are the rows of each phase. There are none if a phase is
    missing.
    """
    if period > len(phases):
        return np.zeros((0, 1), dtype=np.int64)
    counts = np.bincount(phases, minlength=period)
    places = np.cumsum(counts) + np.arange(-counts.min(), 0)[:, None]
    return np.asarray(np.argsort(phases, kind="stable")[places])
