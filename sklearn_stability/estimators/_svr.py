"""Support vector regression with a certificate."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, Matrix, check_count, check_number
from sklearn_stability.certification import RegressorEvidence
from sklearn_stability.estimators._centre_choice import choose_for_svr
from sklearn_stability.estimators._inputs import validate_targets
from sklearn_stability.estimators._kernel_model import Fitted, Problem
from sklearn_stability.estimators._svm import SupportVectorModel
from sklearn_stability.solvers import FreeSolution, Solution, solve_free_svr, solve_svr
from sklearn_stability.target import TargetRange


@stored
class CertifiedSVR(RegressorMixin, SupportVectorModel):
    """Support vector regression that can bound its own future error.

    It minimises ``mean(max(|y0 + h(x) - y| - epsilon, 0)) + lam * ‖h‖²``, where y0 is the centre:
    see `center`.

    Parameters
    ----------
    kernel : str, callable or Gaussian process kernel, default="rbf"
        Any kernel of `SVR` or of `sklearn.metrics.pairwise_kernels`. A callable takes two matrices.
    degree, coef0, epsilon, shrinking
        As in `sklearn.svm.SVR`.
    gamma : {"scale", "auto"} or float, default="scale"
        As in `SVR`. "scale" reads the data, which makes certificates indicative.
    tol : float, default=1e-3
        The solver stops at a relative duality gap of ``tol / 10``.
    C : float, default=1.0
        As in `SVR`. It equals ``1 / (2 * lam * n_samples)``.
    cache_size : float, default=200
        libsvm's cache, for ``intercept="free"``. Otherwise see `memory_budget`.
    verbose : bool, default=False
        Whether to show progress.
    max_iter : int, default=-1
        A limit on the solver's iterations. With -1, a generous one still bounds the time.
    lam : float, optional
        The regularisation strength λ. It replaces `C`, and setting both is an error.
    y_range, kappa, x_norm_max, n_components, memory_budget
        As in `CertifiedKernelRidge`.
    center : float, optional
        The centre y0, fixed before y is seen. By default it is the midpoint of `y_range`, or of the
        training targets if there is none. Where that would make the model err more than `SVR`, it
        moves close to the intercept of `SVR`, and certificates allow for this choice, which widens
        the bound.
    intercept : {"penalized", "none", "free"}, default="penalized"
        A penalised intercept adds 1 to the kernel. "free" fits `SVR` itself, whose intercept is not
        stable, so that only the PAC-Bayes certificate applies.
    n_jobs : int, optional
        joblib workers for the refits of ``method="leave_block_out"``.

    Attributes
    ----------
    support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_
        As in `SVR`. ``support_`` indexes the X that was passed, whatever the weights.
    fit_status_, n_iter_, shape_fit_, n_features_in_, feature_names_in_
        As in `SVR`.
    center_, kappa_, lam_, beta_hat_, loss_bound_, empirical_risk_, duality_gap_, evidence_
        As in `CertifiedKernelRidge`, for the absolute error.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(size=(1000, 1))
    >>> model = CertifiedSVR(lam=0.1, gamma=1.0, y_range=(0, 1), intercept="none").fit(X, X[:, 0])
    >>> model.kappa_, model.beta_hat_, model.loss_bound_
    (1.0, 0.01, 1.0)
    """

    evidence_: RegressorEvidence
    _intercepts = ("penalized", "none", "free")

    def __init__(
        self,
        *,
        kernel: str | Callable[..., Any] = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        lam: float | None = None,
        y_range: tuple[float, float] | None = None,
        center: float | None = None,
        kappa: float | None = None,
        x_norm_max: float | None = None,
        intercept: str = "penalized",
        n_components: int | None = None,
        memory_budget: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.lam = lam
        self.y_range = y_range
        self.center = center
        self.kappa = kappa
        self.x_norm_max = x_norm_max
        self.intercept = intercept
        self.n_components = n_components
        self.memory_budget = memory_budget
        self.n_jobs = n_jobs

    def predict(self, X: Matrix) -> FloatArray:
        """Predict the target of each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            For ``kernel="precomputed"``, of shape (n_samples, n_training_samples).

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        values = self._evaluate(X)
        return self.evidence_.target.clip(values + self.evidence_.shift)

    def _read_target(
        self, y: Any, n_rows: int, weights: FloatArray | None
    ) -> tuple[FloatArray, FloatArray | None, TargetRange, float]:
        y = validate_targets(self, y, n_rows, multi_output=False)
        target = TargetRange.of(y, self.y_range)
        weighted = target if weights is None else TargetRange.of(y[weights > 0], self.y_range)
        return y, weights, target, self._declared_centre(weighted.midpoint)

    def _chooses_centre(self) -> bool:
        return self.center is None and self.intercept != "free"

    def _settle_centre(self, problem: Problem, solution: Solution, C: float) -> Fitted:
        if not self._chooses_centre():
            return problem, solution
        refit = partial(self._solve_at, C=C, warm_start=None)
        exact = self.n_components is None
        return choose_for_svr((problem, solution), refit, C, self._epsilon, exact=exact)

    @property
    def _epsilon(self) -> float:
        return check_number(self.epsilon, "epsilon", at_least=0)

    def _solver(self, problem: Problem) -> Callable[..., Solution]:
        return partial(solve_svr, problem.gram, problem.y - problem.centre, epsilon=self._epsilon)

    def _solve_at(self, problem: Problem, C: float, warm_start: FloatArray | None) -> Solution:
        if self.intercept != "free":
            return super()._solve_at(problem, C, warm_start)
        if self.n_components is not None:
            warnings.warn(
                "n_components is ignored, since intercept='free' fits scikit-learn's exact SVR. "
                "Use intercept='penalized' for a Nyström model.",
                UserWarning,
                stacklevel=4,
            )
        return solve_free_svr(
            problem.gram,
            problem.y,
            C,
            self._epsilon,
            max_iter=check_count(self.max_iter, "max_iter", at_least=-1),
            tol=self.tol,
            shrinking=self.shrinking,
            cache_size=self.cache_size,
            verbose=self.verbose,
            **problem.solver_options,
        )

    def _keep(self, problem: Problem, solution: Solution) -> None:
        fit = self._record(problem, solution, np.array(self._penalties(problem)[0]))
        free = solution.intercept - problem.centre if isinstance(solution, FreeSolution) else None
        self._publish(
            problem.regressor_evidence(fit, model="svr", epsilon=self._epsilon, free_intercept=free)
        )
        self._publish_support(solution, np.flatnonzero(solution.coef), self.evidence_.shift)
        self.n_support_ = np.array([len(self.support_)], dtype=np.int32)
        self.n_iter_ = solution.n_iter
        self.center_ = problem.centre
