"""Solvers: arrays in, coefficients and a duality gap out."""

from sklearn_stability.solvers._leave_out import (
    HeldOut,
    leave_out_hinge,
    leave_out_ridge,
    leave_out_svr,
)
from sklearn_stability.solvers._libsvm import FreeSolution, solve_free_svr
from sklearn_stability.solvers._perceptron import TIE, perceptron_pass
from sklearn_stability.solvers._repeats import kernel_dot
from sklearn_stability.solvers._resources import DEFAULT_MEMORY_BUDGET, MemoryBudgetError, Resources
from sklearn_stability.solvers._ridge import rough_ridge_path, solve_ridge, solve_ridge_path
from sklearn_stability.solvers._solution import Solution
from sklearn_stability.solvers._svm import solve_hinge, solve_svr

__all__ = [
    "DEFAULT_MEMORY_BUDGET",
    "MemoryBudgetError",
    "Resources",
    "Solution",
    "solve_hinge",
    "solve_ridge",
    "solve_ridge_path",
    "solve_svr",
]
