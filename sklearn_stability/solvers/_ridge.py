"""Kernel ridge regression: minimise Σ w·(y − h(x))² + alpha·‖h‖²."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sklearn_stability._utils import FloatArray, brief, check_count
from sklearn_stability.kernels import Gram
from sklearn_stability.solvers._resources import Resources
from sklearn_stability.solvers._ridge_exact import exact_ridge
from sklearn_stability.solvers._ridge_nystrom import nystrom_ridge
from sklearn_stability.solvers._rows import WeightedRows
from sklearn_stability.solvers._solution import Solution

_DEFAULT = Resources()


def solve_ridge(
    gram: Gram,
    y: FloatArray,
    alpha: float | FloatArray,
    *,
    weights: FloatArray | None = None,
    n_components: int | None = None,
    resources: Resources = _DEFAULT,
) -> Solution:
    """Minimise Σ w·(y − h(x))² + alpha·‖h‖².

    Parameters
    ----------
    gram : Gram
        The kernel, bound to the m training rows.
    y : ndarray of shape (m,) or (m, k)
        The targets, with a column for each of k outputs.
    alpha : float or ndarray of shape (k,)
        The regularisation strength, at least 0. A scalar, or one value per output.
    weights : ndarray of shape (m,), optional
        Non-negative. A row of weight zero counts as absent.
    n_components : int, optional
        Restrict h to the span of at most this many rows.
    resources : Resources, optional
        The memory and the workers that the solver may use.

    Returns
    -------
    Solution

    See Also
    --------
    solve_ridge_path : Solve ridge regression for several penalties, sharing the kernel and its
        factorisation.
    solve_svr : Minimise C·Σ w·max(|y − h(x)| − epsilon, 0) + ½‖h‖².

    Examples
    --------
    >>> from sklearn_stability.kernels import Kernel
    >>> gram = Gram(Kernel("linear"), np.array([[1.0], [2.0]]))
    >>> solve_ridge(gram, np.array([1.0, 2.0]), alpha=5.0).fitted
    array([0.5, 1. ])
    """
    return solve_ridge_path(
        gram, y, [alpha], weights=weights, n_components=n_components, resources=resources
    )[0]


def solve_ridge_path(
    gram: Gram,
    y: FloatArray,
    alphas: Sequence[float | FloatArray] | FloatArray,
    *,
    weights: FloatArray | None = None,
    n_components: int | None = None,
    resources: Resources = _DEFAULT,
) -> list[Solution]:
    """Solve ridge regression for several penalties, sharing the kernel and its factorisation.

    Parameters
    ----------
    gram : Gram
        The kernel, bound to the m training rows.
    y : ndarray of shape (m,) or (m, k)
        The targets, with a column for each of k outputs.
    alphas : sequence
        Values of its `alpha`.
    weights : ndarray of shape (m,), optional
        Non-negative. A row of weight zero counts as absent.
    n_components : int, optional
        Restrict h to the span of at most this many rows.
    resources : Resources, optional
        The memory and the workers that the solver may use.

    Returns
    -------
    list of Solution
        In the order of `alphas`.

    See Also
    --------
    solve_ridge : Minimise Σ w·(y − h(x))² + alpha·‖h‖².
    solve_svr : Minimise C·Σ w·max(|y − h(x)| − epsilon, 0) + ½‖h‖².

    Examples
    --------
    >>> from sklearn_stability.kernels import Kernel
    >>> gram = Gram(Kernel("linear"), np.array([[1.0], [2.0]]))
    >>> [s.fitted for s in solve_ridge_path(gram, np.array([1.0, 2.0]), [5.0, 15.0])]
    [array([0.5, 1. ]), array([0.25, 0.5 ])]
    """
    if len(alphas) == 0:
        return []
    rows = WeightedRows.of(gram, weights)
    targets = rows.select(y, "y").reshape(rows.gram.n_rows, -1)
    penalties = np.array([_per_output(alpha, targets.shape[1]) for alpha in alphas])
    if n_components is None:
        solutions = exact_ridge(rows.gram, targets, penalties, rows.weights, resources)
    else:
        count = check_count(n_components, "n_components")
        solutions = nystrom_ridge(rows.gram, targets, penalties, rows.weights, count, resources)
    restored = [rows.restore(solution.coef, solution.fitted) for solution in solutions]
    return [
        replace(solution, coef=coef.reshape(np.shape(y)), fitted=fitted.reshape(np.shape(y)))
        for solution, (coef, fitted) in zip(solutions, restored, strict=True)
    ]


def rough_ridge_path(
    gram: Gram,
    y: FloatArray,
    alphas: Sequence[FloatArray],
    n_components: int | None,
    resources: Resources,
) -> list[FloatArray]:
    """Return coefficients near those of `solve_ridge_path`, sooner, for y of shape (m, k)."""
    if n_components is None:
        penalties = np.array([_per_output(alpha, y.shape[1]) for alpha in alphas])
        solutions = exact_ridge(gram, y, penalties, np.ones(len(y)), resources, rough=True)
    else:
        solutions = solve_ridge_path(
            gram, y, alphas, n_components=n_components, resources=resources
        )
    return [solution.coef for solution in solutions]


def _per_output(alpha: float | FloatArray, n_outputs: int) -> FloatArray:
    values = np.asarray(alpha, dtype=np.float64).ravel()
    if len(values) not in (1, n_outputs) or not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError(
            f"alpha must be a finite number >= 0, or one for each of the {n_outputs} outputs, "
            f"got {brief(alpha)}."
        )
    return np.broadcast_to(values, n_outputs)
