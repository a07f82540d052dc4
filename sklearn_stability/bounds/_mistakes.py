"""The perceptron's mistake bound, which holds on any sequence.

Proved in docs/proofs/perceptron.md. It is Theorem 3 of Razaq and Hamza, "An Application of
Stability to Regularization in Hilbert Space", who credit it to Freund and Schapire.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, check_finite_array, check_number


@stored
@dataclass(frozen=True)
class MistakeBound:
    """An upper bound on a number of mistakes. ``float(bound)`` is its value.

    Attributes
    ----------
    value : float
        ((κ + D)/γ)², rounded up.
    margin : float
        The margin γ. If no margin gives a bound below the number of rounds, γ is infinite and
        `value` is the number of rounds.
    deviation : float
        D, the Euclidean length of the comparator's shortfalls from the margin.
    kappa : float
        An upper bound κ on √K(x, x) over the rows.
    n_rounds : int
        The length of the sequence, repeats included.

    See Also
    --------
    perceptron_mistake_bound : Bound the mistakes of a perceptron that starts at zero and meets
        these rows in any order.
    """

    value: float
    margin: float
    deviation: float
    kappa: float
    n_rounds: int

    @property
    def vacuous(self) -> bool:
        """Whether the bound allows a mistake in every round."""
        return self.value >= self.n_rounds

    def __float__(self) -> float:
        return self.value


def perceptron_mistake_bound(
    scores: ArrayLike, kappa: float, *, margin: float | None = None, visits: ArrayLike | None = None
) -> MistakeBound:
    """Bound the mistakes of a perceptron that starts at zero and meets these rows in any order.

    The bound is ((κ + D)/γ)², with D² = Σ visits·max(0, γ − score)².

    Parameters
    ----------
    scores : array-like of shape (n_rows,)
        y·u(x) for each row, with y = ±1 and any comparator u of norm at most 1.
    kappa : float
        An upper bound κ on √K(x, x) over the rows.
    margin : float, optional
        The margin γ. By default, the one that gives the least bound.
    visits : array-like of shape (n_rows,), optional
        How many times each row is met. By default, once.

    Returns
    -------
    MistakeBound

    See Also
    --------
    CertifiedPerceptron : A binary kernel perceptron that can bound its own mistakes on any
        sequence.

    References
    ----------
    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".

    Examples
    --------
    >>> bound = perceptron_mistake_bound([0.5, 0.25, 1.0] * 100, kappa=1)
    >>> round(bound.value, 6), round(bound.margin, 6)
    (16.0, 0.25)
    """
    values = check_finite_array(scores, "scores", ndim=1)
    kappa = check_number(kappa, "kappa", at_least=0)
    counts = _checked_visits(visits, len(values))
    if np.abs(values).max() > kappa * (1 + 1e-9):
        raise ValueError(
            f"scores reach {np.abs(values).max():.9g}, which is impossible for a comparator of "
            f"norm 1 with kappa={kappa:.9g}. Divide the scores by the comparator's norm."
        )
    n_rounds = int(counts.sum())
    trivial = MistakeBound(float(n_rounds), math.inf, math.inf, kappa, n_rounds)
    if margin is not None:
        margin = check_number(margin, "margin", above=0)
        return _at_margin(values, counts, kappa, margin) if kappa else trivial
    inverse = _best_inverse_margin(values / kappa, counts) if kappa else 0.0
    if inverse == 0 or math.isinf(kappa / inverse):
        return trivial
    best = _at_margin(values, counts, kappa, kappa / inverse)
    return trivial if best.vacuous else best


def _checked_visits(visits: ArrayLike | None, n_rows: int) -> FloatArray:
    if visits is None:
        return np.ones(n_rows)
    counts = check_finite_array(visits, "visits", ndim=1)
    if len(counts) != n_rows or counts.min() < 1 or (counts % 1).any():
        raise ValueError(f"visits must hold a whole number >= 1 for each of the {n_rows} scores.")
    return counts


def _at_margin(scores: FloatArray, counts: FloatArray, kappa: float, margin: float) -> MistakeBound:
    with np.errstate(over="ignore"):
        shortfall = math.sqrt(counts @ np.square(np.maximum(margin - scores, 0.0) / margin))
    root = kappa / margin + shortfall
    # The theorem can hold with equality, so rounding down would make it false.
    value = root * root * (1 + (len(scores) + 16) * 2.0**-52)
    return MistakeBound(value, margin, shortfall * margin, kappa, int(counts.sum()))


def _best_inverse_margin(scores: FloatArray, counts: FloatArray) -> float:
    """Return the s = 1/γ ≥ 0 that minimises s + ‖max(0, 1 − s·score)‖, which is convex in s."""

    def falls_at(inverse: float) -> bool:
        shortfalls = np.maximum(1 - inverse * scores, 0.0)
        weighted = counts * shortfalls
        return bool(weighted @ scores > math.sqrt(weighted @ shortfalls))

    if not falls_at(0.0):
        return 0.0
    # Bisection on the slope, since on separable rows the minimum is often at a corner.
    low, high = 0.0, math.sqrt(counts.sum())
    for _ in range(64):
        middle = (low + high) / 2
        low, high = (middle, high) if falls_at(middle) else (low, middle)
    return high
