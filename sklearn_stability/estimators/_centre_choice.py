"""Decide whether centring on the range's midpoint hurts accuracy, and choose a better centre.

These estimates affect only accuracy. A certificate is valid for any centre from `_centres`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from sklearn_stability._utils import FloatArray, IntArray, serial_blas, spread_rows
from sklearn_stability.estimators._centres import ZERO, Centre, centre_near
from sklearn_stability.estimators._kernel_model import Fitted, Problem
from sklearn_stability.solvers import Solution
from sklearn_stability.target import TargetRange

#: Half of the 3% that is allowed, since the error on new rows is only estimated.
_HARM = 0.015
#: The same for a midpoint beyond all the targets, which costs dearly at a few unusual rows.
_HARM_FROM_AFAR = 0.003
#: Shifts in the predictions, over their error, at which the search starts and at which it ends.
_SUSPECT_SHIFT, _SETTLED_SHIFT = 0.035, 0.02
_MOST_REFITS = 10
_SAMPLE_ROWS, _SUSPECT_ROWS = 256, 16


def choose_for_ridge(
    problem: Problem, at_midpoint: Solution, at_zero: Solution, alpha: FloatArray, *, exact: bool
) -> Fitted:
    """Keep the midpoint, unless it errs more than the centre 0, which is `KernelRidge`."""
    midpoint, zero = (problem, at_midpoint), (_moved(problem, ZERO), at_zero)
    # To a kernel such as RBF, 0 is a level like any other. If the targets lie nearer the midpoint,
    # 0 can still look better on few rows by chance, so it must then win clearly.
    level = np.average(problem.y, axis=0, weights=problem.weights)
    is_nearer = np.all(np.abs(level - problem.centre) < np.abs(level) / 2)
    doubt = 2.0 if is_nearer and np.ptp(problem.gram.diagonal()) == 0 else 0.0
    return zero if _is_harmful(midpoint, zero, alpha if exact else None, doubt) else midpoint


def choose_for_svr(
    midpoint: Fitted,
    refit: Callable[[Problem], Solution],
    C: float,
    epsilon: float,
    *,
    exact: bool,
) -> Fitted:
    """Keep the midpoint, unless it errs more than a centre at the intercept of `SVR`."""
    problem, solution = midpoint
    rows, weights = _weighted_rows(problem)
    y = problem.y[rows]
    assert problem.target is not None
    target = problem.target if problem.target.declared else TargetRange.of(y, None)

    def fit_near(value: float, tolerance: float) -> Fitted:
        moved = _moved(problem, centre_near(target, value, tolerance))
        return moved, refit(moved)

    if target.width == 0:
        return midpoint
    order = np.argsort(y)
    median = y[order[np.cumsum(weights[order]).searchsorted(weights.sum() / 2)]]
    spread = float(np.average(np.abs(y - median), weights=weights))
    level = problem.centre + np.average(solution.fitted[rows], weights=weights)
    is_stranded = not abs(level - median) <= 2 * spread + epsilon
    if np.ptp(y) <= 2 * epsilon:
        # Many constants cost nothing, and SVR takes the middle one.
        rival = fit_near(TargetRange.of(y, None).midpoint, _SETTLED_SHIFT * spread / 4)
    elif not is_stranded and _Pull.of(midpoint, C, _SUSPECT_SHIFT).shift <= _SUSPECT_SHIFT:
        return midpoint
    else:
        is_far = not abs(level - median) <= spread / 2 or not y.min() < problem.centre < y.max()
        start = fit_near(float(median), spread / 4) if is_far else midpoint
        rival = min(_follow_pull(start, fit_near, C), key=lambda fit: _objective(fit, C, epsilon))
    alpha = np.array([_mean_error(rival) / C]) if exact else None
    return rival if _is_harmful(midpoint, rival, alpha) else midpoint


@dataclass(frozen=True)
class _Pull:
    """The estimated distance from a support vector fit to the one with a free intercept.

    The two agree at the centre where the coefficients sum to 0. The way there is estimated from a
    ridge fit on a sample of the rows, whose cost has about the same curvature.
    """

    #: The change of centre that should get there.
    step: float
    #: How far that would move predictions at new rows, over their error.
    shift: float

    @classmethod
    def of(cls, fitted: Fitted, C: float, negligible: float) -> "_Pull":
        """Estimate the shift. One below `negligible` may be overstated, up to `negligible`."""
        problem, solution = fitted
        total, error = float(solution.coef.sum()), _mean_error(fitted)
        if total == 0 or error == 0:
            return cls(0.0, 0.0)
        rows, weights = _weighted_rows(problem)
        sample = spread_rows(len(rows), _SAMPLE_ROWS)
        rows, weights = rows[sample], weights[sample]
        noise = error / C * weights.sum() / problem.total_weight / weights
        with serial_blas():
            factor = _factor(problem.gram.block(rows, rows), noise)
            if factor is None:
                return cls(total, np.inf)
            coef = lapack.dpotrs(factor, np.ones(len(rows)), lower=True)[0]
            step = total / float(coef.sum())

            def shift(variances: FloatArray) -> float:
                # The part of a constant that the other rows do not make up for at each row.
                missed = coef * variances
                return abs(step) * math.sqrt(weights @ missed**2 / weights.sum()) / error

            # A row's variance given the earlier rows is at least that given all the others.
            if (at_most := shift(factor.diagonal() ** 2)) <= negligible:
                return cls(step, at_most)
            return cls(step, shift(_left_out_variances(factor)))


def _follow_pull(
    fitted: Fitted, fit_near: Callable[[float, float], Fitted], C: float
) -> list[Fitted]:
    """Refit at centres that approach the one where the coefficients sum to 0; return the fits."""
    tried: list[Fitted] = []
    #: The latest centre on each side of the root, and its sum.
    sides: dict[bool, tuple[float, float]] = {}
    previous = None
    while True:
        centre, total = fitted[0].centre, float(fitted[1].coef.sum())
        pull = _Pull.of(fitted, C, _SETTLED_SHIFT)
        tried.append(fitted)
        if not pull.shift > _SETTLED_SHIFT or len(tried) > _MOST_REFITS:
            break
        step = pull.step
        if previous is not None:
            fall = (previous[1] - total) / (centre - previous[0])
            step = total / max(fall, total / step / 8)
        previous = sides[total > 0] = centre, total
        if len(sides) == 2 and not sides[True][0] < centre + step < sides[False][0]:
            step = (sides[True][0] + sides[False][0]) / 2 - centre
        fitted = fit_near(centre + step, abs(step) * max(_SETTLED_SHIFT / pull.shift / 2, 0.01))
        if fitted[0].centre == centre:
            break
    return tried


def _objective(fitted: Fitted, C: float, epsilon: float) -> float:
    """Return the objective of a support vector fit, which is lowest at the intercept of `SVR`."""
    problem, solution = fitted
    costs = np.maximum(np.abs(problem.y - problem.centre - solution.fitted) - epsilon, 0)
    cost = problem.total_weight * np.average(costs, weights=problem.weights)
    return float(C * cost + solution.coef @ solution.fitted / 2)


def _is_harmful(
    midpoint: Fitted, rival: Fitted, alpha: FloatArray | None, doubt: float = 0.0
) -> bool:
    """Say whether any output errs more at the midpoint, on the training rows or on rows left out.

    `alpha` is the ridge penalty, or None for a Nyström model, which cannot fit each row apart.
    The excess must also reach `doubt` standard errors.
    """
    problem = midpoint[0]
    target = problem.target
    assert target is not None
    rows, weights = _weighted_rows(problem)

    def columns(values: FloatArray) -> FloatArray:
        return values[rows].reshape(len(rows), -1)

    def errs_more(ours: FloatArray, theirs: FloatArray) -> bool:
        errors = np.abs([target.clip(ours) - y, theirs - y])
        errors /= np.maximum(errors.max(axis=(0, 1)), np.finfo(float).tiny)
        our_costs, their_costs = np.concatenate([errors, errors**2], axis=2)
        excess = our_costs - their_costs
        scatter = np.sqrt(shares**2 @ np.square(excess - shares @ excess))
        scatter *= 1 + 20 * (shares @ shares)  # it is too low on a few dozen rows
        allowed = np.maximum(harm * (shares @ their_costs), doubt * scatter)
        return not np.all(shares @ excess <= allowed)

    y, shares = columns(problem.y), weights / weights.sum()
    harm = _HARM if y.min() <= problem.centre <= y.max() else _HARM_FROM_AFAR
    ours, theirs = (part.centre + columns(fit.fitted) for part, fit in (midpoint, rival))
    if alpha is None:
        return errs_more(ours, theirs)
    # Few rows can all be left out in turn, which says more than their training errors.
    if len(rows) > _SAMPLE_ROWS and errs_more(ours, theirs):
        return True
    # A flexible model hides its centre at its own rows, and falls back on it at new ones.
    our_coef, their_coef = columns(midpoint[1].coef), columns(rival[1].coef)
    suspicion = np.abs(our_coef - their_coef).max(axis=1) / weights
    influence = _own_influence(problem, suspicion, alpha)
    return errs_more(ours - influence * our_coef, theirs - influence * their_coef)


def _own_influence(problem: Problem, suspicion: FloatArray, alpha: FloatArray) -> FloatArray:
    """Return how far h falls at each row, per unit of its coefficient, when it is left out.

    This is exact for ridge on few rows. On many it is 0, except at the most suspect rows, where it
    is computed from their neighbours.
    """
    rows, weights = _weighted_rows(problem)
    suspects = near = np.arange(len(rows))
    if len(rows) > _SAMPLE_ROWS:
        suspects = np.argpartition(-suspicion, _SUSPECT_ROWS)[:_SUSPECT_ROWS]
        distances = problem.gram.diagonal()[rows] - 2 * problem.gram.block(rows[suspects], rows)
        count = _SAMPLE_ROWS // _SUSPECT_ROWS
        near = np.union1d(suspects, np.argpartition(distances, count)[:, :count])
    block = problem.gram.block(rows[near], rows[near])
    influence = np.zeros((len(rows), len(alpha)))
    for value in np.unique(alpha):
        noise = value / weights[near]
        if (factor := _factor(block.copy(), noise)) is not None:
            variance = np.maximum(_left_out_variances(factor) - noise, 0)
            influence[np.ix_(suspects, alpha == value)] = variance[
                near.searchsorted(suspects), None
            ]
    return influence


def _factor(block: FloatArray, noise: FloatArray) -> FloatArray | None:
    """Factorise block + diag(noise) in place, as a lower triangle; None if it is indefinite."""
    block.flat[:: len(block) + 1] += noise + 1e-13 * np.abs(block.diagonal())
    with serial_blas():
        factor, failed = lapack.dpotrf(block.T, lower=True, overwrite_a=True, clean=False)
    return None if failed else np.asarray(factor)


def _left_out_variances(factor: FloatArray) -> FloatArray:
    """Return the reciprocals of the diagonal of the factorised matrix's inverse."""
    with serial_blas():
        root = np.tril(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])
    return np.asarray(1 / np.einsum("ij,ij->j", root, root))


def _mean_error(fitted: Fitted) -> float:
    problem, solution = fitted
    errors = np.abs(problem.y - problem.centre - solution.fitted)
    return float(np.average(errors, weights=problem.weights))


def _weighted_rows(problem: Problem) -> tuple[IntArray, FloatArray]:
    weights = np.ones(len(problem.y)) if problem.weights is None else problem.weights
    rows = np.flatnonzero(weights)
    return rows, weights[rows]


def _moved(problem: Problem, centre: Centre) -> Problem:
    """Return the problem at another centre. Without a declared range, that uses none of δ."""
    is_declared = problem.target is not None and problem.target.declared
    return replace(problem, centre=centre.value, centre_share=centre.share if is_declared else 1.0)
