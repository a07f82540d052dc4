"""The box-constrained dual, by ADMM on the whole kernel matrix."""

import numpy as np
from scipy import linalg

from sklearn_stability._typing import FloatArray
from sklearn_stability.kernels import Gram, Kernel
from sklearn_stability.solvers._box import Box
from sklearn_stability.solvers._nystrom import Basis, spread_rows
from sklearn_stability.solvers._resources import Resources
from sklearn_stability.solvers._solution import Solution


def exact_svm(
    gram: Gram,
    y: FloatArray,
    box: Box,
    tol: float,
    max_iter: int | None,
    start: FloatArray | None,
    shrinking: bool,
    resources: Resources,
) -> Solution:
    """Solve the dual on all rows."""
    m = gram.n_rows
    resources.require(4 * m * m, f"An exact fit of {m:,} rows")
    K = gram.block(slice(m), slice(m))
    values, vectors = linalg.eigh(K)
    singular = bool(values[0] < -1e-8 * abs(values[-1]))
    rho = max((y.std() or 1.0) / (box.high - box.low).mean(), -2 * values[0])
    inverse = (vectors / (values + rho)) @ vectors.T
    coef = np.zeros(m) if start is None else np.clip(start, box.low, box.high)
    dual, n_iter = np.zeros(m), 0
    while True:
        fitted = K @ coef
        gap = box.gaps(coef, y - fitted).sum()
        converged = bool(gap <= tol * (box.cost(y - fitted) + abs(coef @ fitted) / 2))
        if converged or n_iter == (300 if max_iter is None else max_iter):
            return Solution(coef, fitted, np.array([gap]), n_iter, converged, "admm", singular)
        n_iter += 1
        for _ in range(20):
            x = inverse @ (y + rho * coef - dual)
            coef = box.step(x, dual, 1 / rho)
            dual += rho * (x - coef)


def nystrom_svm(
    gram: Gram,
    y: FloatArray,
    box: Box,
    tol: float,
    max_iter: int | None,
    start: FloatArray | None,
    n_components: int,
    resources: Resources,
) -> Solution:
    """Solve the dual on the span of the centres."""
    basis = Basis.of(gram, spread_rows(gram.n_rows, n_components))
    features = gram.block(slice(None), basis.centres) @ basis.whitener
    s = exact_svm(Gram(Kernel("linear"), features), y, box, tol, max_iter, None, True, resources)
    coef = basis.coefficients(features.T @ s.coef, gram.n_rows)
    return Solution(coef, gram.dot(coef), s.duality_gap, s.n_iter, s.converged, "nystrom")
