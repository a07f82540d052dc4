"""The function that a perceptron's mistakes are measured against: read it, fit it, score it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from sklearn.utils.validation import check_array, check_is_fitted

from sklearn_stability._utils import FloatArray, Matrix, check_finite_array
from sklearn_stability.bounds import perceptron_mistake_bound
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.kernels import EPS, Gram, dense
from sklearn_stability.solvers import solve_ridge

_MAX_STEPS, _PATIENCE, _GAIN = 60, 3, 1e-4


@dataclass(frozen=True, eq=False)
class Comparator:
    """u = Σ coef_t K(x_t, ·) + bias, on the rows seen followed by any points of its own.

    K includes the perceptron's penalised intercept. Without one, the bias is 0.
    """

    gram: Gram
    coef: FloatArray
    bias: float = 0.0
    #: The norm that u is scaled to. At a given margin, less than 1 can be best.
    length: float = 1.0

    def scores(self, signs: FloatArray) -> FloatArray:
        """Return y·u(x) on the rows seen, for u scaled to `length`, less what rounding may add."""
        size = max(float(np.abs(self.coef).max()), abs(self.bias)) or 1.0
        gram, coef, bias = self.gram, self.coef / size, self.bias / size
        roots = np.sqrt(np.maximum(gram.diagonal(), 0.0))
        relative = (np.count_nonzero(coef) + gram.n_features + 8) * EPS + gram.entry_error
        with np.errstate(over="ignore", invalid="ignore"):
            mass = roots @ np.abs(coef) + abs(bias)
            outputs = gram.dot(coef) + bias
            # The constant function 1 has norm 1, and its product with K(x, ·) is 1.
            constant_part = bias * (math.fsum(coef) + bias)
            squared_norm = math.fsum(coef * outputs) + constant_part + relative * mass * mass
        if not 0 <= squared_norm < math.inf:
            raise CertificateError(
                f"The comparator's squared norm came out as {squared_norm:.3g}, so the kernel is "
                "not positive semi-definite or overflows. Use another kernel, or scale X."
            )
        if squared_norm < 1e-280:  # u = 0 is always valid, and underflow has no allowance
            return np.zeros(len(signs))
        roots = roots[: len(signs)]
        lowest = signs * outputs[: len(signs)] - relative * mass * roots
        # No function of norm 1 scores beyond ±√K(x, x).
        return np.asarray(self.length * np.clip(lowest / math.sqrt(squared_norm), -roots, roots))


def stack_rows(pieces: list[Matrix]) -> Matrix:
    """Join arrays or sparse matrices by rows. The result is sparse if any of them is."""
    if len(pieces) == 1:
        return pieces[0]
    if any(map(sparse.issparse, pieces)):
        return sparse.vstack([sparse.csr_matrix(piece) for piece in pieces], format="csr")
    return np.vstack(pieces)


def read_comparator(given: Any, seen: Gram) -> Comparator:
    """Turn any of the forms that `CertifiedPerceptron.mistake_bound` takes into a Comparator."""
    kernel = seen.kernel
    points, weights, intercept = _expansion(given, kernel.name)
    weights = check_finite_array(weights, "The comparator's coefficients", ndim=1)
    if kernel.name == "precomputed":
        rows = np.asarray(points)
        if rows.shape != weights.shape or not np.isin(rows, np.arange(seen.n_rows)).all():
            raise ValueError(
                "With a precomputed kernel, the comparator's points must be positions below "
                f"{seen.n_rows}, one for each coefficient."
            )
        gram, coef = seen, np.bincount(rows.astype(np.intp), weights, seen.n_rows).astype(float)
    else:
        points = check_array(points, accept_sparse="csr", dtype=np.float64, input_name="comparator")
        if points.shape != (len(weights), seen.n_features):
            raise ValueError(
                f"comparator must have a point of {seen.n_features} features for each of its "
                f"{len(weights)} coefficients, got shape {points.shape}."
            )
        gram = Gram(kernel, stack_rows([seen.X, points]))
        coef = np.append(np.zeros(seen.n_rows), weights)
    # The offset kernel already adds Σ coef to every output.
    return Comparator(gram, coef, kernel.offset * (intercept - math.fsum(weights)))


def _expansion(given: Any, kernel_name: str | None) -> tuple[Any, Any, float]:
    """Return the points, their coefficients and the intercept."""
    if isinstance(given, tuple) and len(given) == 2 and np.ndim(given[1]) == 1:
        return given[0], given[1], 0.0
    intercept = 0.0
    if hasattr(given, "fit"):
        check_is_fitted(given)
        intercepts = np.ravel(getattr(given, "intercept_", 0.0))
        if len(intercepts) != 1 or len(getattr(given, "classes_", ())) > 2:
            raise ValueError("comparator must be a model of two classes.")
        intercept = float(check_finite_array(intercepts, "comparator.intercept_", ndim=1)[0])
        if hasattr(given, "support_vectors_"):
            points = given.support_ if kernel_name == "precomputed" else given.support_vectors_
            return points, dense(given.dual_coef_).ravel(), intercept
        given = dense(given.coef_).ravel() if hasattr(given, "coef_") else None
    if given is None or kernel_name != "linear":
        raise ValueError(
            "comparator must be a fitted model with support vectors, or a tuple (points, "
            "coefficients). With kernel='linear', it may also be a weight vector or a linear model."
        )
    direction = check_finite_array(given, "comparator", ndim=1)
    size = float(np.abs(direction).max()) or 1.0
    return direction[np.newaxis] / size, [1.0], intercept / size


def fit_comparator(
    seen: Gram,
    signs: FloatArray,
    visits: FloatArray,
    kappa: float,
    margin: float | None,
    n_components: int,
) -> Comparator:
    """Search for the comparator with the least bound. Any that it ends on is valid.

    With v = u/γ, the bound's root is κ‖v‖ + d, where d² = Σ visits·max(0, 1 − y·v(x))². Its
    minimiser also minimises d² + alpha·‖v‖² at alpha = κd/‖v‖. So each step is a Newton step on
    the latter, which is a ridge fit on the rows short of the margin, and then moves alpha. For a
    given margin, alpha moves towards ‖v‖ = 1/γ instead.
    """
    coef, outputs = np.zeros((2, len(signs)))
    best, least, idle = Comparator(seen, coef), math.inf, 0
    unit = kappa * kappa
    alpha = unit * math.sqrt(visits.sum())
    for _ in range(_MAX_STEPS if unit > 1e-280 else 0):
        short = signs * outputs < 1
        if short.any():
            rank = n_components if np.count_nonzero(short) > n_components else None
            goal = solve_ridge(seen, signs, alpha, weights=visits * short, n_components=rank)
            step = goal.coef - coef, goal.fitted - outputs
        else:
            step = -coef, -outputs
        length = _step_length((coef, outputs), step, signs, visits, alpha)
        coef, outputs = coef + length * step[0], outputs + length * step[1]
        norm = math.sqrt(max(float(coef @ outputs), 0.0))
        if norm == 0:
            break
        trial = Comparator(seen, coef, length=1.0 if margin is None else min(norm * margin, 1.0))
        # Judged with the allowance for rounding, which grows as alpha falls.
        scores = trial.scores(signs)
        value = perceptron_mistake_bound(scores, kappa, margin=margin, visits=visits).value
        shortfall = math.sqrt(visits @ np.square(np.maximum(1 - signs * outputs, 0.0)))
        wanted = kappa * shortfall / norm if margin is None else alpha * (norm * margin) ** 2
        # While the bound is the trivial one and alpha still falls, a gain may be yet to come.
        waiting = value >= visits.sum() and wanted < 0.99 * alpha
        idle = 0 if value < least * (1 - _GAIN) or waiting else idle + 1
        if value < least:
            best, least = trial, value
        if idle == _PATIENCE:
            break
        alpha = max(min(wanted, 8 * alpha), alpha / 8, 1e-8 * unit)
    return best


def _step_length(
    start: tuple[FloatArray, FloatArray],
    step: tuple[FloatArray, FloatArray],
    signs: FloatArray,
    visits: FloatArray,
    alpha: float,
) -> float:
    """Minimise d² + alpha·‖v‖² along a step. Each pair is the coefficients and the outputs."""

    def objective(length: float) -> float:
        coef, outputs = start[0] + length * step[0], start[1] + length * step[1]
        shortfalls = np.maximum(1 - signs * outputs, 0.0)
        return float(visits @ np.square(shortfalls) + alpha * (coef @ outputs))

    return float(minimize_scalar(objective, bounds=(0, 2), method="bounded").x)
