"""Support vector regression and classification without a free intercept."""

from dataclasses import replace

import numpy as np

from sklearn_stability._utils import FloatArray, check_count, check_number, serial_blas
from sklearn_stability.kernels import Gram
from sklearn_stability.solvers._box import Box
from sklearn_stability.solvers._resources import Resources
from sklearn_stability.solvers._rows import WeightedRows
from sklearn_stability.solvers._solution import Solution
from sklearn_stability.solvers._svm_exact import exact_svm
from sklearn_stability.solvers._svm_nystrom import nystrom_svm

_DEFAULT = Resources()


def solve_svr(
    gram: Gram,
    y: FloatArray,
    C: float,
    epsilon: float,
    *,
    weights: FloatArray | None = None,
    tol: float = 1e-4,
    max_iter: int | None = None,
    warm_start: FloatArray | None = None,
    n_components: int | None = None,
    shrinking: bool = True,
    resources: Resources = _DEFAULT,
) -> Solution:
    """Minimise C·Σ w·max(|y − h(x)| − epsilon, 0) + ½‖h‖².

    Parameters
    ----------
    gram : Gram
        The kernel, bound to the m training rows.
    y : ndarray of shape (m,)
        The target of each row.
    C : float
        The weight of the training cost, above 0. It is the inverse of the regularisation strength.
    epsilon : float
        At least 0.
    weights : ndarray of shape (m,), optional
        Non-negative. A row of weight zero counts as absent.
    tol : float, default=1e-4
        Stop when the float64 duality gap is at most this share of the objective.
    max_iter : int, optional
        The most working sets (Newton steps, for a Nyström model). None is a limit that bounds the
        time on badly scaled problems.
    warm_start : ndarray of shape (m,), optional
        The coefficients of a similar problem.
    n_components : int, optional
        Restrict h to the span of at most this many rows.
    shrinking : bool, default=True
        Whether to set settled rows aside between checks of all rows.
    resources : Resources, optional
        The memory and the workers that the solver may use.

    Returns
    -------
    Solution

    See Also
    --------
    solve_hinge : Minimise C·Σ w·max(1 − sign·h(x), 0) + ½‖h‖².

    Examples
    --------
    >>> from sklearn_stability.kernels import Kernel
    >>> gram = Gram(Kernel("linear"), np.array([[1.0], [2.0]]))
    >>> solve_svr(gram, np.array([1.0, 2.0]), C=10.0, epsilon=0.2).fitted.round(2)
    array([0.9, 1.8])
    """
    rows = WeightedRows.of(gram, weights)
    limit = check_number(C, "C", above=0) * rows.weights
    box = Box(-limit, limit, check_number(epsilon, "epsilon", at_least=0))
    targets = rows.select(y, "y")
    return _solve(rows, targets, box, tol, max_iter, warm_start, n_components, shrinking, resources)


def solve_hinge(
    gram: Gram,
    signs: FloatArray,
    C: float,
    *,
    weights: FloatArray | None = None,
    tol: float = 1e-4,
    max_iter: int | None = None,
    warm_start: FloatArray | None = None,
    n_components: int | None = None,
    shrinking: bool = True,
    resources: Resources = _DEFAULT,
) -> Solution:
    """Minimise C·Σ w·max(1 − sign·h(x), 0) + ½‖h‖².

    Parameters
    ----------
    gram : Gram
        The kernel, bound to the m training rows.
    signs : ndarray of shape (m,)
        The labels, each −1 or 1.
    C : float
        The weight of the training cost, above 0. It is the inverse of the regularisation strength.
    weights : ndarray of shape (m,), optional
        Non-negative. A row of weight zero counts as absent.
    tol : float, default=1e-4
        Stop when the float64 duality gap is at most this share of the objective.
    max_iter : int, optional
        The most working sets (Newton steps, for a Nyström model). None is a limit that bounds the
        time on badly scaled problems.
    warm_start : ndarray of shape (m,), optional
        The coefficients of a similar problem.
    n_components : int, optional
        Restrict h to the span of at most this many rows.
    shrinking : bool, default=True
        Whether to set settled rows aside between checks of all rows.
    resources : Resources, optional
        The memory and the workers that the solver may use.

    Returns
    -------
    Solution
        Its coefficients include the signs.

    See Also
    --------
    solve_svr : Minimise C·Σ w·max(|y − h(x)| − epsilon, 0) + ½‖h‖².

    Examples
    --------
    >>> from sklearn_stability.kernels import Kernel
    >>> gram = Gram(Kernel("linear"), np.array([[-1.0], [2.0]]))
    >>> solve_hinge(gram, np.array([-1.0, 1.0]), C=10.0).fitted.round(2)
    array([-1.,  2.])
    """
    rows = WeightedRows.of(gram, weights)
    targets = rows.select(signs, "signs")
    if (np.abs(targets) != 1).any():
        raise ValueError("signs must hold only -1 and 1.")
    limit = check_number(C, "C", above=0) * rows.weights
    box = Box(np.where(targets < 0, -limit, 0.0), np.where(targets > 0, limit, 0.0), 0.0)
    return _solve(rows, targets, box, tol, max_iter, warm_start, n_components, shrinking, resources)


def _solve(
    rows: WeightedRows,
    y: FloatArray,
    box: Box,
    tol: float,
    max_iter: int | None,
    warm_start: FloatArray | None,
    n_components: int | None,
    shrinking: bool,
    resources: Resources,
) -> Solution:
    if y.ndim != 1:
        raise ValueError(f"The targets must be one-dimensional, got shape {y.shape}.")
    tol = check_number(tol, "tol", at_least=0)
    if max_iter is not None:
        max_iter = check_count(max_iter, "max_iter", at_least=0)
    # The engines see targets of size one. A power of two changes the units without rounding.
    unit = 2.0 ** int(np.frexp(np.abs(y).max())[1])
    total_weight = np.maximum(box.high, -box.low).sum()
    y, box = y / unit, Box(box.low / unit, box.high / unit, box.epsilon / unit)
    start = None if warm_start is None else rows.select(warm_start, "warm_start") / unit
    # One BLAS thread makes the iterates, and so the result, the same on any number of cores.
    with serial_blas():
        if n_components is None:
            solution = exact_svm(rows.gram, y, box, tol, max_iter, start, shrinking, resources)
        else:
            count = check_count(n_components, "n_components")
            solution = nystrom_svm(rows.gram, y, box, tol, max_iter, start, count, resources)
    coef, fitted = rows.restore(solution.coef * unit, solution.fitted * unit)
    # The engines minimise C·Σw times the objective that the gap is reported for.
    gap = solution.duality_gap * unit * (unit / total_weight)
    return replace(solution, coef=coef, fitted=fitted, duality_gap=gap)
