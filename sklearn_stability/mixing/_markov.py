"""The exact coefficients of a finite Markov chain."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse.csgraph import connected_components

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, IntArray, check_finite_array
from sklearn_stability.mixing._base import Mixing
from sklearn_stability.mixing._powers import coefficients_of_powers

_MOST_STATES = 2000


@stored
@dataclass(frozen=True)
class MarkovMixing(Mixing):
    """A finite Markov chain started from its stationary law.

    The rate also covers any series whose value depends only on the current state and on fresh
    noise. A switching autoregression is not such a series.

    Parameters
    ----------
    transition_matrix : array-like of shape (n_states, n_states)
        Row i holds the probabilities of the next state, given state i. There may be up to
        2,000 states. Each lag costs a product of two such matrices, until the chain has mixed.

    See Also
    --------
    estimate_mixing : Estimate a series' mixing rate, as a guide to the one that you declare.
    ExponentialMixing : The coefficient at lag k is ``min(1, scale * exp(-rate * k**power))``.

    Examples
    --------
    >>> MarkovMixing([[0.9, 0.1], [0.1, 0.9]]).phi([1, 2])
    array([0.4 , 0.32])
    """

    transition_matrix: Sequence[Sequence[float]]

    def __post_init__(self) -> None:
        matrix = check_finite_array(self.transition_matrix, "transition_matrix", ndim=2)
        if matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"transition_matrix must be square, got shape {matrix.shape}.")
        if len(matrix) > _MOST_STATES:
            raise ValueError(
                f"transition_matrix has {len(matrix):,} states, and exact coefficients are too "
                f"slow above {_MOST_STATES:,}. Declare a bound on them instead. Take a power P of "
                "the matrix, say the j-th, for which c = P.min(axis=0).sum() is between 0 and 1. "
                "Then ExponentialMixing(1, -np.log1p(-c), kind='phi').slowed(j) holds."
            )
        if matrix.min() < 0:
            raise ValueError(f"transition_matrix holds a negative probability, {matrix.min():g}.")
        sums = matrix.sum(axis=1)
        worst = int(np.argmax(np.abs(sums - 1)))
        if abs(sums[worst] - 1) > 1e-6:
            raise ValueError(
                f"Each row of transition_matrix must sum to 1, but row {worst} sums to "
                f"{sums[worst]:.9g}. Divide each row by its sum, or transpose the matrix."
            )
        _recurrent_part(matrix)
        self._store(transition_matrix=tuple(map(tuple, matrix.tolist())))

    is_phi_mixing = True

    def _phi(self, lags: IntArray) -> FloatArray:
        deviation, _ = _deviation(tuple(map(tuple, self.transition_matrix)))
        return coefficients_of_powers(deviation, lags, lambda stack: _distances(stack).max(axis=1))

    def _beta(self, lags: IntArray) -> FloatArray:
        deviation, law = _deviation(tuple(map(tuple, self.transition_matrix)))
        return coefficients_of_powers(deviation, lags, lambda stack: _distances(stack) @ law)


@lru_cache(maxsize=1)  # kept outside the rate, so that it is never stored with it
def _deviation(transition_matrix: tuple[tuple[float, ...], ...]) -> tuple[FloatArray, FloatArray]:
    """Return P − 1π and π. The former's k-th power is Pᵏ − 1π, free of cancellation."""
    chain = _recurrent_part(np.array(transition_matrix))
    law = _stationary_law(chain)
    return chain - law, law


def _distances(deviations: FloatArray) -> FloatArray:
    return np.asarray(np.abs(deviations).sum(axis=2) / 2)


def _recurrent_part(matrix: FloatArray) -> FloatArray:
    """Keep the states that the stationary law visits, refusing a chain with several such laws."""
    count, labels = connected_components(matrix > 0, connection="strong")
    closed = [c for c in range(count) if not matrix[np.ix_(labels == c, labels != c)].any()]
    if len(closed) > 1:
        raise ValueError(
            f"transition_matrix has {len(closed)} sets of states that never reach each other, so "
            "it has no unique stationary distribution. Pass only the states that the series "
            "visits."
        )
    chain = matrix[np.ix_(labels == closed[0], labels == closed[0])]
    return np.asarray(chain / chain.sum(axis=1, keepdims=True))


def _stationary_law(chain: FloatArray) -> FloatArray:
    """Grassmann–Taksar–Heyman elimination: it never subtracts, so sticky chains stay accurate."""
    work = chain.copy()
    for state in range(len(work) - 1, 0, -1):
        # Only this state's row and column are brought up to date, from the states already removed.
        removed = slice(state + 1, None)
        work[state, :state] += work[state, removed] @ work[removed, :state]
        work[:state, state] += work[:state, removed] @ work[removed, state]
        work[:state, state] /= work[state, :state].sum()
    law = np.ones(len(work))
    for state in range(1, len(work)):
        law[state] = law[:state] @ work[:state, state]
    return np.asarray(law / law.sum())
