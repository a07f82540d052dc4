"""Exact ridge regression, by the cheapest route that fits in memory."""

import numpy as np
from scipy import linalg

from sklearn_stability._typing import FloatArray
from sklearn_stability.kernels import Gram
from sklearn_stability.kernels._formulas import EPS
from sklearn_stability.solvers._resources import Resources
from sklearn_stability.solvers._solution import Solution
from sklearn_stability.solvers._triangle import Triangle, triangle_floats


def exact_ridge(
    gram: Gram, y: FloatArray, penalties: FloatArray, weights: FloatArray, resources: Resources
) -> list[Solution]:
    """Return a solution for each row of `penalties`, which has a column for each output."""
    m = gram.n_rows
    resources.require(triangle_floats(m), f"An exact fit of {m:,} rows")
    scale = np.sqrt(weights)[:, None]
    triangle = Triangle(gram, scale[:, 0], resources.floats)
    solutions = []
    for alphas in penalties:
        coef, singular = np.empty(y.shape), False
        for alpha in np.unique(alphas):
            targets = scale * y[:, alphas == alpha]
            z = triangle.solve(alpha, targets)
            if z is None:
                singular = True
                values, vectors = linalg.eigh(scale * gram.block(slice(m), slice(m)) * scale.T)
                values += alpha
                kept = np.abs(values) > m * EPS * np.abs(values).max()
                z = vectors[:, kept] @ (vectors[:, kept].T @ targets / values[kept, None])
            coef[:, alphas == alpha] = scale * z
        fitted = gram.dot(coef)
        gap = weights @ (y - fitted - alphas * coef / weights[:, None]) ** 2 / weights.sum()
        solutions.append(Solution(coef, fitted, gap, 1, True, "cholesky", singular))
    return solutions
