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
        A name known to `sklearn.metrics.pairwise_kernels`, such as "linear", or "precomputed". A
        callable takes two matrices and returns their kernel matrix.
    degree : int, default=3
        The degree of the polynomial kernel.
    gamma : {"scale", "auto"} or float, default="scale"
        The scale of the kernel. "auto" is 1 / n_features. "scale" is 1 / (n_features * X.var()),
        which depends on the training rows and so makes certificates indicative.
    coef0 : float, default=0.0
        The constant term of the polynomial and sigmoid kernels.
    tol : float, default=1e-3
        The solver stops at a relative duality gap of ``tol / 10``.
    C : float, default=1.0
        The inverse of the regularisation strength. It equals ``1 / (2 * lam * n_samples)``.
    epsilon : float, default=0.1
        Training errors up to this size cost nothing.
    shrinking : bool, default=True
        Whether the solver sets aside rows whose coefficients have settled, which is usually faster.
    cache_size : float, default=200
        libsvm's cache, for ``intercept="free"``. Otherwise see `memory_budget`.
    verbose : bool, default=False
        Whether to show progress.
    max_iter : int, default=-1
        A limit on the solver's iterations. With -1, the solver chooses a generous limit itself.
    lam : float, optional
        The regularisation strength λ. It replaces `C`, and setting both is an error.
    y_range : (float, float), optional
        The lowest and highest possible target. Predictions are clipped to it. Without it,
        certificates are only indicative.
    center : float, optional
        The centre y0, fixed before y is seen. By default it is the midpoint of `y_range`, or of the
        training targets if there is none. Where that would make the model err more than `SVR`, it
        moves close to the intercept of `SVR`, and certificates allow for this choice, which widens
        the bound.
    kappa : float, optional
        A declared limit on √K(x, x), for a kernel that has none of its own.
    x_norm_max : float, optional
        A declared limit on ‖x‖, from which linear and polynomial kernels get their κ.
    intercept : {"penalized", "none", "free"}, default="penalized"
        How to fit the intercept. "penalized" regularises it like the other coefficients, by adding
        1 to the kernel, and "none" fits no intercept. "free" fits `SVR` itself, whose intercept is
        not stable, so that only the PAC-Bayes certificate applies.
    n_components : int, optional
        Approximate the kernel with this many training rows as centres (the Nyström method), which
        is faster on many rows. The stability method does not apply to such a model.
    memory_budget : float, optional
        The most working memory that the fit may use, in MiB. The default is 4096.
    n_jobs : int, optional
        joblib workers for the refits of ``method="leave_block_out"``.

    Attributes
    ----------
    support_ : ndarray of shape (n_support,)
        The positions of the support vectors in the X that was passed, whatever the weights.
    support_vectors_ : {ndarray, sparse matrix} of shape (n_support, n_features)
        The training rows whose coefficient is not zero.
    n_support_ : ndarray of shape (1,)
        The number of support vectors.
    dual_coef_ : ndarray of shape (1, n_support)
        The coefficient of each support vector.
    intercept_ : ndarray of shape (1,)
        The constant that is added to the kernel expansion.
    coef_ : ndarray of shape (1, n_features)
        The weight of each feature. Only a linear kernel has it.
    fit_status_ : int
        0 if the solver converged, and 1 if it stopped early.
    n_iter_ : int
        The number of iterations that the solver took.
    shape_fit_ : tuple of int
        The shape of the training X.
    n_features_in_ : int
        The number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of those features. It is set only if they are all strings.
    center_ : float
        The centre that was used.
    kappa_ : float
        The upper bound κ on √K(x, x), a penalised intercept included. Infinite if the kernel is not
        positive semi-definite.
    lam_ : float
        The regularisation strength λ, whether it was given directly or through `C`.
    beta_hat_ : float
        The stability coefficient β̂ for the absolute error, with the centre held at `center_`. It is
        infinite if the fit is not known to be stable.
    loss_bound_ : float
        The largest possible absolute error, M.
    empirical_risk_ : float
        The unweighted mean absolute training error.
    duality_gap_ : float
        How far the objective may be above its minimum.
    evidence_ : Evidence
        What certificates are computed from.

    See Also
    --------
    CertifiedKernelRidge : Kernel ridge regression that can bound its own future error.
    CertifiedRegressor : Give any regressor, pipeline or search the sequential certificate.
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".

    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".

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
        given, y = y, validate_targets(self, y, n_rows, multi_output=False)
        target = TargetRange.of(y, self.y_range, given)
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
