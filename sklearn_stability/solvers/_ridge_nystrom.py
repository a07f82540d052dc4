"""Ridge regression on the span of a few centres, streaming over the rows."""

import numpy as np
from scipy import linalg

from sklearn_stability._typing import FloatArray
from sklearn_stability.kernels import Gram
from sklearn_stability.kernels._threads import spans
from sklearn_stability.solvers._nystrom import Basis, spread_rows
from sklearn_stability.solvers._resources import Resources
from sklearn_stability.solvers._solution import Solution


def nystrom_ridge(
    gram: Gram,
    y: FloatArray,
    penalties: FloatArray,
    weights: FloatArray,
    n_components: int,
    resources: Resources,
) -> list[Solution]:
    """Return a solution for each row of `penalties`, which has a column for each output."""
    m = gram.n_rows
    resources.require(6 * min(n_components, m) ** 2, f"A fit with {n_components:,} centres")
    basis = Basis.of(gram, spread_rows(m, n_components))
    size = len(basis.centres)
    normal, moment = np.zeros((size, size)), np.zeros((size, y.shape[1]))
    for rows in spans(m, 2048):
        features = gram.block(rows, basis.centres) @ basis.whitener
        normal += (features.T * weights[rows]) @ features
        moment += (features.T * weights[rows]) @ y[rows]
    solutions = []
    for alphas in penalties:
        w = np.column_stack(
            [linalg.pinvh(normal + a * np.eye(size)) @ moment[:, j] for j, a in enumerate(alphas)]
        )
        coef = basis.coefficients(w, m)
        slope = np.square(moment - normal @ w - alphas * w).sum(axis=0)
        gap = slope / np.maximum(alphas, 1e-300) / weights.sum()
        solutions.append(Solution(coef, gram.dot(coef), gap, 1, True, "nystrom", basis.indefinite))
    return solutions
