"""What the two support vector machines share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from sklearn_stability._utils import (
    FloatArray,
    IntArray,
    Matrix,
    check_count,
    check_number,
    check_option,
)
from sklearn_stability.estimators._inputs import validate_features
from sklearn_stability.estimators._kernel_model import Fitted, KernelModel, Problem
from sklearn_stability.estimators._kernel_parameters import reads_gamma, svm_kernel
from sklearn_stability.kernels import Kernel
from sklearn_stability.solvers import Solution


class SupportVectorModel(KernelModel):
    """A kernel model with libsvm's parameters and attributes."""

    _intercepts: tuple[str, ...] = ("penalized", "none")

    @property
    def coef_(self) -> Matrix:
        """The weights of the features, of shape (1, n_features), for a linear kernel."""
        check_is_fitted(self)
        if self.evidence_.fit.kernel.name != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        return self.dual_coef_ @ self.support_vectors_

    def _evaluate(self, X: Matrix) -> FloatArray:
        """Return h at new rows."""
        check_is_fitted(self)
        X = validate_features(self, X, reset=False)
        return self.evidence_.fit.expansion(X)[:, 0]

    def _solver(self, problem: Problem) -> Callable[..., Solution]:
        """Return a function of C and the solver's keyword arguments."""
        raise NotImplementedError

    def _make_kernel(self, X: Matrix, weights: FloatArray | None) -> Kernel:
        penalized = check_option(self.intercept, "intercept", self._intercepts) == "penalized"
        return svm_kernel(self, X, weights, offset=float(penalized))

    def _reads_gamma(self) -> bool:
        return reads_gamma(self)

    def _penalties(self, problem: Problem) -> tuple[float, float]:
        """Return λ and C."""
        C = check_number(self.C, "C", at_least=1e-150, at_most=1e150)
        lam = self._checked_lam("C", C == 1)
        if lam is None:
            return 1 / (2 * C * problem.total_weight), C
        return lam, 1 / (2 * lam * problem.total_weight)

    def _solve_at(self, problem: Problem, C: float, warm_start: FloatArray | None) -> Solution:
        check_number(self.cache_size, "cache_size", above=0)
        max_iter = check_count(self.max_iter, "max_iter", at_least=-1)
        return self._solver(problem)(
            C,
            tol=check_number(self.tol, "tol", above=0) / 10,
            max_iter=None if max_iter == -1 else max_iter,
            warm_start=warm_start,
            n_components=self.n_components,
            shrinking=bool(self.shrinking),
            **problem.solver_options,
        )

    def _settle_centre(self, problem: Problem, solution: Solution, C: float) -> Fitted:
        """Return this fit, or a better one at another centre."""
        return problem, solution

    def _solve(self, problem: Problem) -> Fitted:
        C = self._penalties(problem)[1]
        return self._settle_centre(problem, self._solve_at(problem, C, None), C)

    def _solve_path(self, problem: Problem, lams: FloatArray) -> list[Fitted]:
        fits: dict[int, Fitted] = {}
        warm_start = None
        for index in np.argsort(-lams).tolist():  # the easiest problem first
            C = 1 / (2 * float(lams[index]) * problem.total_weight)
            solution = self._solve_at(problem, C, warm_start)
            fits[index], warm_start = self._settle_centre(problem, solution, C), solution.coef
        return [fits[index] for index in range(len(lams))]

    def _publish_support(self, solution: Solution, support: IntArray, shift: float) -> None:
        fit = self.evidence_.fit
        dual_coef: Any = solution.coef[np.newaxis, support]
        self.support_ = support.astype(np.int32)
        precomputed = fit.kernel.name == "precomputed"
        self.support_vectors_ = np.empty((0, 0)) if precomputed else fit.X[support]
        self.dual_coef_ = type(fit.X)(dual_coef) if sparse.issparse(fit.X) else dual_coef
        self.intercept_ = np.array([shift + fit.kernel.offset * solution.coef.sum()])
        self.fit_status_ = int(not solution.converged)
        self.shape_fit_ = fit.X.shape
