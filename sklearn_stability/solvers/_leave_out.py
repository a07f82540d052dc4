"""Predict each row from a fit without it and its neighbours, at the same alpha or C."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from sklearn_stability._utils import FloatArray, run_parallel
from sklearn_stability.kernels import Gram
from sklearn_stability.solvers._resources import Resources
from sklearn_stability.solvers._solution import Solution
from sklearn_stability.solvers._svm import solve_hinge, solve_svr

_RIDGE_BATCH = 256
_REFIT_BATCH = 32


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The leave-block-out values of h, and how inexact the worst of the fits may be."""

    #: At each row, the h that was fitted without that row's block.
    outputs: FloatArray
    #: The largest gap, for the objective with the full sample's factor 1/m.
    duality_gap: float
    #: The largest Σ|coef|·√K(x, x), which sets how far rounding can move h.
    largest_mass: float


def leave_out_ridge(
    gram: Gram, y: FloatArray, alpha: float, gap: int, resources: Resources
) -> HeldOut:
    """Derive all m ridge fits from one inverse, and check each against its own linear system."""
    m = gram.n_rows
    resources.require(4 * m * m, f"Leave-block-out on {m:,} rows")
    system = gram.block(slice(None), slice(None))
    roots = _roots(gram)
    system.flat[:: m + 1] += alpha
    inverse = np.linalg.inv(system)
    full = inverse @ y
    parts = []
    for start in range(0, m, _RIDGE_BATCH):
        rows = np.arange(start, min(start + _RIDGE_BATCH, m))
        coef = np.tile(full, (len(rows), 1))
        for fit, row in zip(coef, rows.tolist(), strict=True):
            block = _block(row, gap)
            fit -= np.linalg.solve(inverse[block, block], full[block]) @ inverse[block]
            fit[block] = 0.0
        # Where a coefficient is zero, the system's product is h itself.
        product = coef @ system
        kept = np.abs(rows[:, np.newaxis] - np.arange(m)) > gap
        gaps = np.square(product - y).sum(axis=1, where=kept) / m
        gaps = np.maximum(gaps, np.finfo(np.float64).tiny)  # the squares may have underflowed
        outputs = product[np.arange(len(rows)), rows]
        parts.append(HeldOut(outputs, float(gaps.max()), float((np.abs(coef) @ roots).max())))
    return _join(parts)


def leave_out_svr(
    gram: Gram,
    y: FloatArray,
    C: float,
    epsilon: float,
    coef: FloatArray,
    gap: int,
    resources: Resources,
) -> HeldOut:
    """Refit a support vector regressor m times, each from the full fit's `coef`."""
    solve = partial(solve_svr, gram, y, C, epsilon)
    return _refit_all(solve, _roots(gram), coef, gap, resources)


def leave_out_hinge(
    gram: Gram, signs: FloatArray, C: float, coef: FloatArray, gap: int, resources: Resources
) -> HeldOut:
    """Refit a support vector classifier m times, each from the full fit's `coef`."""
    return _refit_all(partial(solve_hinge, gram, signs, C), _roots(gram), coef, gap, resources)


def _refit_all(
    solve: Callable[..., Solution],
    roots: FloatArray,
    coef: FloatArray,
    gap: int,
    resources: Resources,
) -> HeldOut:
    # The bound pays for the square root of the gap, so the refits go well below the usual 1e-4.
    quiet = partial(solve, tol=1e-7, resources=Resources(resources.memory_budget))
    rows = range(len(coef))
    tasks = [(quiet, roots, coef, gap, rows[i : i + _REFIT_BATCH]) for i in rows[::_REFIT_BATCH]]
    parts = run_parallel(
        _refit_rows, tasks, n_jobs=resources.n_jobs, verbose=resources.verbose, description="Refits"
    )
    return _join(parts)


def _refit_rows(
    solve: Callable[..., Solution], roots: FloatArray, coef: FloatArray, gap: int, rows: range
) -> HeldOut:
    parts = []
    for row in rows:
        weights = np.ones(len(coef))
        weights[_block(row, gap)] = 0.0
        if not weights.any():
            parts.append(HeldOut(np.zeros(1), 0.0, 0.0))
            continue
        fit = solve(weights=weights, warm_start=coef * weights)
        duality_gap = float(fit.duality_gap[0] * weights.mean())
        parts.append(HeldOut(fit.fitted[[row]], duality_gap, float(np.abs(fit.coef) @ roots)))
    return _join(parts)


def _block(row: int, gap: int) -> slice:
    return slice(max(row - gap, 0), row + gap + 1)


def _roots(gram: Gram) -> FloatArray:
    return np.sqrt(np.maximum(gram.diagonal(), 0.0))


def _join(parts: list[HeldOut]) -> HeldOut:
    # An unknown gap must count as infinite, since a later max could drop a NaN.
    largest = np.max([(part.duality_gap, part.largest_mass) for part in parts], axis=0)
    return HeldOut(
        np.concatenate([part.outputs for part in parts]),
        *np.where(np.isnan(largest), np.inf, largest).tolist(),
    )
