"""The SVR or hinge objective on the span of a few centres, in bounded memory."""

import numpy as np
from scipy import linalg

from sklearn_stability._utils import (
    FloatArray,
    IntArray,
    map_threads,
    progress_bar,
    spans,
    spread_rows,
)
from sklearn_stability.kernels import EPS, Gram
from sklearn_stability.solvers._box import Box
from sklearn_stability.solvers._newton import newton_iterates
from sklearn_stability.solvers._nystrom import Basis, working_floats
from sklearn_stability.solvers._resources import Resources
from sklearn_stability.solvers._solution import Solution

_DEFAULT_STEPS = 300
_VECTORS = 20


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
    """Solve the restricted problem to a relative gap of `tol`. The gap returned is unscaled."""
    m = gram.n_rows
    count = min(n_components, m)
    needed = _VECTORS * m + working_floats(m, count)
    resources.require(needed, f"A fit of {m:,} rows on {count:,} centres")
    basis = Basis.of(gram, spread_rows(m, count))
    space = _FeatureSpace(gram, basis, keep=needed + m * count <= resources.floats)
    if start is not None:
        space.weights = basis.whitener.T @ gram.cross_dot(gram.X[basis.centres], start)
    rounding = (
        16 * EPS * count * max(float(np.abs(gram.subset(basis.centres).diagonal()).max()), EPS)
    )
    residual = y - space.values(space.weights)
    iterates = newton_iterates(space, box, residual, np.zeros(m), 1 / rounding)
    limit = _DEFAULT_STEPS if max_iter is None else max_iter
    best = np.inf, space.weights, np.zeros(m)
    steps = 0
    with progress_bar("Newton steps", verbose=resources.verbose) as bar:
        for steps, (dual, residual, distance) in enumerate(iterates):
            gap = box.gaps(dual, residual).sum() + distance / 2
            objective = box.cost(residual) + space.weights @ space.weights / 2
            if gap < best[0]:
                best = gap, space.weights, dual
            if gap <= 0.9 * tol * objective or steps == limit:
                break
            bar.set_postfix(gap=f"{gap / objective:.1e}", refresh=False)
            bar.update()
    _, weights, dual = best
    coef = basis.coefficients(weights, m)
    fitted, pull = space.columns.dot_both_ways(slice(None), coef[basis.centres], dual)
    gap = box.gaps(dual, y - fitted).sum() + np.square(pull @ basis.whitener - weights).sum() / 2
    converged = bool(gap <= tol * (box.cost(y - fitted) + weights @ weights / 2))
    return Solution(coef, fitted, np.array([gap]), steps, converged, "nystrom", basis.indefinite)


class _FeatureSpace:
    """h = Φ @ weights. The kernel's columns are stored if `keep`, and recomputed otherwise."""

    def __init__(self, gram: Gram, basis: Basis, keep: bool) -> None:
        self.whitener = basis.whitener
        self.columns = gram.columns(basis.centres)
        self.threaded = gram.threaded or keep
        self.stored = self.columns.block(slice(None)) if keep else None
        self.weights = np.zeros(len(basis.centres))
        self.dual = np.zeros(gram.n_rows)
        self.pull = np.zeros(len(basis.centres))

    def values(self, weights: FloatArray) -> FloatArray:
        """Return Φ @ weights."""
        coef, stored = self.whitener @ weights, self.stored
        if stored is None:
            return self.columns.dot(slice(None), coef)
        chunks = spans(len(stored), 2**22 // len(coef))
        return np.concatenate(list(map_threads(lambda rows: stored[rows] @ coef, chunks)))

    def aim(self, dual: FloatArray) -> float:
        change = dual - self.dual
        self.pull += sum(
            map_threads(
                lambda rows: change[rows] @ self._block(rows),
                self._chunks(np.flatnonzero(change)),
                threaded=self.threaded,
            )
        )
        self.dual = dual
        self.error = self.pull @ self.whitener - self.weights
        return float(self.error @ self.error)

    def direction(self, free: IntArray, sigma: float) -> tuple[FloatArray, float, float]:
        size = len(self.weights)
        # While most rows are free, a sample of them gives the curvature well enough.
        sample = free[spread_rows(len(free), max(20 * size, 5000))]
        hessian = np.zeros((size, size))
        for part in map_threads(self._scatter, self._chunks(sample), threaded=self.threaded):
            hessian += part
        hessian *= sigma * len(free) / max(len(sample), 1)
        hessian.flat[:: size + 1] += 1 + size * EPS * hessian.diagonal().max()
        self.step = linalg.cho_solve(linalg.cho_factor(hessian.T, overwrite_a=True), self.error)
        return self.values(self.step), float(self.error @ self.step), float(self.step @ self.step)

    def advance(self, length: float) -> None:
        self.weights = self.weights + length * self.step

    def _chunks(self, rows: IntArray) -> list[IntArray]:
        return [rows[span] for span in spans(len(rows), 1024)]

    def _block(self, rows: IntArray) -> FloatArray:
        return self.columns.block(rows) if self.stored is None else self.stored[rows]

    def _scatter(self, rows: IntArray) -> FloatArray:
        features = self._block(rows) @ self.whitener
        return features.T @ features
