"""A bound on the β coefficients of a Gaussian autoregression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, IntArray, brief, check_finite_array
from sklearn_stability.mixing._base import Mixing
from sklearn_stability.mixing._powers import coefficients_of_powers

# Past this ratio of the series' variance to the noise's, float64 cannot whiten the state safely.
_LARGEST_VARIANCE = 1e10


@stored
@dataclass(frozen=True)
class GaussianARMixing(Mixing):
    """A stationary Gaussian autoregression, or any pointwise transform of one.

    Such a process is β-mixing but not φ-mixing, so `phi` is 1.

    Parameters
    ----------
    coefficients : float or array-like of shape (order,)
        ``x[t] = coefficients[0] * x[t - 1] + coefficients[1] * x[t - 2] + ... + noise``.

    See Also
    --------
    estimate_mixing : Estimate a series' mixing rate, as a guide to the one that you declare.
    ExponentialMixing : The coefficient at lag k is ``min(1, scale * exp(-rate * k**power))``.

    Examples
    --------
    >>> GaussianARMixing([0.8]).gap(0.01)
    17
    """

    coefficients: Sequence[float]

    def __post_init__(self) -> None:
        given = [self.coefficients] if np.isscalar(self.coefficients) else self.coefficients
        coefficients = check_finite_array(given, "coefficients", ndim=1)
        _whitener(coefficients)
        self._store(coefficients=tuple(coefficients.tolist()))

    is_phi_mixing = False

    def _beta(self, lags: IntArray) -> FloatArray:
        coefficients = np.trim_zeros(np.array(self.coefficients), "b")
        if coefficients.size == 0:
            return np.zeros(lags.shape)
        companion = np.eye(len(coefficients), k=-1)
        companion[0] = coefficients
        # With the state whitened, the singular values of the j-th power of the companion matrix
        # are the canonical correlations between two states j steps apart.
        whitener = _whitener(coefficients)
        step = solve_triangular(whitener.T, (whitener @ companion).T, lower=True).T
        return coefficients_of_powers(step, lags + len(coefficients) - 1, _distance_bound)


def _whitener(coefficients: FloatArray) -> FloatArray:
    """Return the upper triangular W with WΣWᵀ = I, by the Levinson recursion run backwards.

    Each row is a prediction error of one order over its standard deviation. The recursion is
    also the test of stability, and unlike a Lyapunov solve it stays accurate near a unit root.
    """
    order = len(coefficients)
    whitener = np.zeros((order, order))
    predictor, precision = coefficients, 1.0
    for row in range(order):
        partial_correlation = predictor[-1]
        unexplained = (1 - partial_correlation) * (1 + partial_correlation)
        precision *= unexplained
        if precision < 1 / _LARGEST_VARIANCE:
            raise ValueError(
                f"coefficients={brief(coefficients.tolist())} give an unstable process, or one too "
                "close to a unit root to compute with. Difference the series, and declare a "
                "stable one."
            )
        predictor = (predictor[:-1] + partial_correlation * predictor[:-1][::-1]) / unexplained
        whitener[row, row:] = np.sqrt(precision) * np.concatenate([[1.0], -predictor])
    return whitener


def _distance_bound(correlations: FloatArray) -> FloatArray:
    """Bound β by the mutual information, through Pinsker and Bretagnolle–Huber."""
    total = np.square(correlations).sum(axis=(1, 2))
    large = total > 1e-6
    # Where the determinant would cancel, use that the product of the 1 − ρ² is at least 1 − Σρ².
    information = -0.5 * np.log1p(-np.where(large, 0.0, total))
    explained = correlations[large] @ correlations[large].transpose(0, 2, 1)
    sign, log_determinant = np.linalg.slogdet(np.eye(correlations.shape[1]) - explained)
    information[large] = np.where(sign > 0, -0.5 * log_determinant, np.inf)
    return np.asarray(np.sqrt(np.minimum(information / 2, -np.expm1(-information))))
