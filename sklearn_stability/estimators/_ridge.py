"""Kernel ridge regression with a certificate."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, Matrix, brief, check_finite_array, check_option
from sklearn_stability.certification import RegressorEvidence
from sklearn_stability.estimators._centre_choice import choose_for_ridge
from sklearn_stability.estimators._inputs import validate_features, validate_targets
from sklearn_stability.estimators._kernel_model import Fitted, KernelModel, Problem
from sklearn_stability.estimators._kernel_parameters import ridge_kernel
from sklearn_stability.kernels import Kernel
from sklearn_stability.solvers import Solution, solve_ridge_path
from sklearn_stability.target import TargetRange


@stored
class CertifiedKernelRidge(MultiOutputMixin, RegressorMixin, KernelModel):
    """Kernel ridge regression that can bound its own future error.

    It minimises ``mean((y0 + h(x) - y) ** 2) + lam * ‖h‖²``, where y0 is the centre: see
    `center`. With no `y_range`, it predicts by default as `sklearn.kernel_ridge.KernelRidge`.

    Parameters
    ----------
    alpha : float or array-like of shape (n_targets,), default=1
        The regularisation strength on scikit-learn's scale, where it equals `lam` times the number
        of rows. A scalar, or one value per target.
    kernel : str, callable or Gaussian process kernel, default="linear"
        A name known to `sklearn.metrics.pairwise_kernels`, such as "rbf", or "precomputed". A
        callable takes two rows and returns a number.
    gamma : float, optional
        The scale of the "rbf", "laplacian", "poly", "sigmoid" and "chi2" kernels. The default is 1
        / n_features, or 1 for "chi2".
    degree : float, default=3
        The degree of the polynomial kernel.
    coef0 : float, default=1
        The constant term of the polynomial and sigmoid kernels.
    kernel_params : dict, optional
        Keyword arguments for a callable kernel.
    lam : float, optional
        The regularisation strength λ. It replaces `alpha`, and setting both is an error. With
        sample weights, the mean in the objective is weighted.
    y_range : (float, float), optional
        The lowest and highest possible target. Predictions are clipped to it. Without it,
        certificates are only indicative.
    center : float, optional
        The centre y0, fixed before y is seen. By default it is the midpoint of `y_range`, unless
        that would make the model err more than `KernelRidge`. Then it is 0, as it is with no
        `y_range`. Certificates allow for this choice, which widens the bound.
    kappa : float, optional
        A declared limit on √K(x, x), for a kernel that has none of its own.
    x_norm_max : float, optional
        A declared limit on ‖x‖, from which linear and polynomial kernels get their κ.
    intercept : {"none", "penalized"}, default="none"
        How to fit the intercept. "penalized" regularises it like the other coefficients, by adding
        1 to the kernel, and "none" fits no intercept.
    n_components : int, optional
        Approximate the kernel with this many training rows as centres (the Nyström method), which
        is faster on many rows. The stability method does not apply to such a model.
    memory_budget : float, optional
        The most working memory that the fit may use, in MiB. The default is 4096.
    n_jobs : int, optional
        joblib workers for the row chunks of a Nyström fit.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    dual_coef_ : ndarray of shape (n_samples,) or (n_samples, n_targets)
        The coefficient of each training row.
    X_fit_ : {ndarray, sparse matrix} of shape (n_samples, n_features)
        A copy of the training rows.
    intercept_ : float or ndarray of shape (n_targets,)
        Before clipping, predictions are ``K(X, X_fit_) @ dual_coef_ + intercept_``.
    center_ : float
        The centre that was used. All targets share it.
    kappa_ : float
        The upper bound κ on √K(x, x), a penalised intercept included. Infinite if the kernel is not
        positive semi-definite.
    lam_ : float, or ndarray of shape (n_targets,) if they differ
        The regularisation strength λ, whether it was given directly or not.
    beta_hat_, loss_bound_ : float
        The stability coefficient β̂ and the largest loss M, for the squared error and with the
        centre held at `center_`. β̂ is infinite if the fit is not known to be stable.
    empirical_risk_ : float
        The unweighted mean squared training error.
    duality_gap_ : float
        How far the objective may be above its minimum.
    evidence_ : Evidence
        What certificates are computed from.
    n_features_in_ : int
        The number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of those features. It is set only if they are all strings.

    See Also
    --------
    CertifiedKernelRidgeCV : `CertifiedKernelRidge` with λ chosen by gapped cross-validation or by
        the bound.
    CertifiedSVR : Support vector regression that can bound its own future error.
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".

    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_stability.mixing import IID
    >>> X = np.random.default_rng(0).uniform(size=(1000, 1))
    >>> model = CertifiedKernelRidge(lam=1e-3, kernel="rbf", gamma=1.0, y_range=(0, 1))
    >>> model.fit(X, X[:, 0] ** 2).generalization_bound(0.05, IID()) < 0.05
    True
    """

    evidence_: RegressorEvidence

    def __init__(
        self,
        alpha: ArrayLike = 1,
        *,
        kernel: str | Callable[..., Any] = "linear",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: Mapping[str, Any] | None = None,
        lam: float | None = None,
        y_range: tuple[float, float] | None = None,
        center: float | None = None,
        kappa: float | None = None,
        x_norm_max: float | None = None,
        intercept: str = "none",
        n_components: int | None = None,
        memory_budget: float | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.lam = lam
        self.y_range = y_range
        self.center = center
        self.kappa = kappa
        self.x_norm_max = x_norm_max
        self.intercept = intercept
        self.n_components = n_components
        self.memory_budget = memory_budget
        self.n_jobs = n_jobs
        self.verbose = verbose

    def predict(self, X: Matrix) -> FloatArray:
        """Predict the target of each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            For ``kernel="precomputed"``, of shape (n_samples, n_training_samples).

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_targets)
        """
        check_is_fitted(self)
        X, evidence = validate_features(self, X, reset=False), self.evidence_
        predictions = evidence.target.clip(evidence.fit.expansion(X) + evidence.shift)
        return predictions.reshape(-1, *self.dual_coef_.shape[1:])

    def _read_target(
        self, y: Any, n_rows: int, weights: FloatArray | None
    ) -> tuple[FloatArray, FloatArray | None, TargetRange, float]:
        given, y = y, validate_targets(self, y, n_rows, multi_output=True)
        target = TargetRange.of(y, self.y_range, given)
        return (
            y,
            weights,
            target,
            self._declared_centre(target.midpoint if target.declared else 0.0),
        )

    def _has_fixed_centre(self, target: TargetRange) -> bool:
        return self.center is not None or not target.declared  # with no range it is always 0

    def _chooses_centre(self) -> bool:
        return self.center is None and self.y_range is not None

    def _make_kernel(self, X: Matrix, weights: FloatArray | None) -> Kernel:
        penalized = check_option(self.intercept, "intercept", ("none", "penalized")) == "penalized"
        return ridge_kernel(self, X.shape[1], offset=float(penalized))

    def _lams(self, problem: Problem) -> FloatArray:
        """Return λ: one value, or one for each target."""
        alpha = check_finite_array(np.atleast_1d(self.alpha), "alpha", ndim=1)
        lam = self._checked_lam("alpha", np.ndim(self.alpha) == 0 and alpha[0] == 1)
        n_targets = problem.y[0].size
        if alpha.min() < 0 or len(alpha) not in (1, n_targets):
            raise ValueError(
                f"alpha must be a number >= 0, or one for each of the {n_targets} targets; got "
                f"{brief(self.alpha)}."
            )
        return alpha / problem.total_weight if lam is None else np.array([lam])

    def _solve(self, problem: Problem) -> Fitted:
        return self._solve_path(problem, self._lams(problem)[np.newaxis])[0]

    def _solve_path(self, problem: Problem, lams: FloatArray) -> list[Fitted]:
        alphas = lams.reshape(len(lams), -1) * problem.total_weight
        options = {"n_components": self.n_components, **problem.solver_options}

        def solve(targets: FloatArray, penalties: FloatArray) -> list[Solution]:
            return solve_ridge_path(problem.gram, targets, penalties, **options)

        if not self._chooses_centre() or problem.centre == 0:
            return [(problem, solution) for solution in solve(problem.y - problem.centre, alphas)]
        # The centre 0 is fitted alongside as further targets, which share the factorisation.
        alphas = np.broadcast_to(alphas, (len(alphas), problem.y[0].size))
        both = solve(np.column_stack([problem.y - problem.centre, problem.y]), np.tile(alphas, 2))
        exact = self.n_components is None
        return [
            choose_for_ridge(problem, *_halves(solution, problem.y.shape), alpha, exact=exact)
            for solution, alpha in zip(both, alphas, strict=True)
        ]

    def _keep(self, problem: Problem, solution: Solution) -> None:
        fit = self._record(problem, solution, self._lams(problem))
        self._publish(
            problem.regressor_evidence(fit, model="ridge", epsilon=0.0, free_intercept=None)
        )
        self.dual_coef_ = solution.coef
        self.X_fit_ = fit.X
        self.center_ = problem.centre
        self.intercept_ = problem.centre + fit.kernel.offset * solution.coef.sum(axis=0)


def _halves(solution: Solution, shape: tuple[int, ...]) -> tuple[Solution, Solution]:
    """Split a solution into those for the first and the second half of its targets."""

    def half(part: slice) -> Solution:
        return replace(
            solution,
            coef=solution.coef[:, part].reshape(shape).copy(),
            fitted=solution.fitted[:, part].reshape(shape).copy(),
            duality_gap=solution.duality_gap[part],
        )

    n_targets = len(solution.duality_gap) // 2
    return half(slice(n_targets)), half(slice(n_targets, None))


def predict_path(models: list[CertifiedKernelRidge], X: Matrix) -> list[FloatArray]:
    """Predict with the models of one `fit_path`, evaluating the kernel once for them all."""
    first = models[0]
    evidence = first.evidence_
    coef = np.hstack([model.evidence_.fit.coef for model in models])
    values = evidence.fit.gram.cross_dot(validate_features(first, X, reset=False), coef)
    shifts = np.repeat([model.evidence_.shift for model in models], evidence.n_outputs)
    predictions = evidence.target.clip(values + shifts)
    shape = (-1, *first.dual_coef_.shape[1:])
    return [part.reshape(shape) for part in np.hsplit(predictions, len(models))]
