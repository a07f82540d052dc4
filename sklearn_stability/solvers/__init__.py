"""Solvers: arrays in, coefficients and a duality gap out."""

from sklearn_stability.solvers._resources import DEFAULT_MEMORY_BUDGET, MemoryBudgetError, Resources
from sklearn_stability.solvers._ridge import solve_ridge, solve_ridge_path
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
