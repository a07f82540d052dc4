"""The steps that all regularised kernel estimators share."""

import copy
import math
import warnings
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning

from sklearn_stability._utils import FloatArray, Matrix, all_or_nothing, check_count, check_number
from sklearn_stability.certification import (
    UNEQUAL_WEIGHTS,
    CertifiedMixin,
    KernelEvidence,
    KernelFit,
    Recipe,
    RegressorEvidence,
    RowOrder,
)
from sklearn_stability.estimators._centres import MIDPOINT_SHARE
from sklearn_stability.estimators._inputs import validate_features, validate_weights
from sklearn_stability.kernels import Gram, Kernel, KernelLimits, kernel_limits
from sklearn_stability.solvers import Resources, Solution
from sklearn_stability.target import TargetRange

Model = TypeVar("Model", bound="KernelModel")


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything about a fit that does not depend on λ."""

    gram: Gram
    y: FloatArray
    weights: FloatArray | None
    #: None for a classifier.
    target: TargetRange | None
    centre: float
    limits: KernelLimits
    resources: Resources
    order: RowOrder
    #: The share of δ that is left after paying for the choice of `centre`.
    centre_share: float = 1.0
    #: Whether `centre` was settled without looking at the rows, and will not move.
    has_fixed_centre: bool = False

    @property
    def total_weight(self) -> float:
        """Sum of the sample weights."""
        return float(len(self.y) if self.weights is None else self.weights.sum())

    @property
    def solver_options(self) -> dict[str, Any]:
        """The keyword arguments that every solver takes."""
        return {"weights": self.weights, "resources": self.resources}

    def regressor_evidence(
        self, fit: KernelFit, *, model: str, epsilon: float, free_intercept: float | None
    ) -> RegressorEvidence:
        """Join a regressor's fit to its target."""
        assert self.target is not None
        y = self.y.reshape(fit.coef.shape)
        return RegressorEvidence(
            fit,
            self.resources,
            model,
            y,
            self.target,
            self.centre,
            free_intercept,
            epsilon,
            self.has_fixed_centre,
        )


#: A solution, and the problem that it solves, at the centre that was settled on.
Fitted = tuple[Problem, Solution]


class KernelModel(CertifiedMixin, BaseEstimator):
    """A minimiser of ``mean(cost) + lam * ‖h‖²``.

    It has no parameters of its own. A subclass says how to read its target and its kernel, how to
    solve, and which attributes to publish.
    """

    evidence_: KernelEvidence

    def fit(self: Model, X: Matrix, y: Any, sample_weight: Any = None) -> Model:
        """Fit the model.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            For ``kernel="precomputed"``, the kernel matrix, of shape (n_samples, n_samples).
        y : array-like of shape (n_samples,)
            For ridge, it may also have shape (n_samples, n_targets).
        sample_weight : float or array-like of shape (n_samples,), optional
            Rows of weight zero do not affect the model. Certificates weigh all rows equally, those
            included, because weights may have been chosen by looking at the rows.

        Returns
        -------
        self
        """
        with all_or_nothing(self):
            problem = self._prepare(X, y, sample_weight)
            self._keep(*self._solve(problem))
        return self

    def _read_target(
        self, y: Any, n_rows: int, weights: FloatArray | None
    ) -> tuple[FloatArray, FloatArray | None, TargetRange | None, float]:
        """Return the numeric target, the final weights, the range and the first centre to try."""
        raise NotImplementedError

    def _chooses_centre(self) -> bool:
        """Say whether the centre may move after a look at y."""
        return False

    def _has_fixed_centre(self, target: TargetRange) -> bool:
        """Say whether the centre is settled before any look at y."""
        return self.center is not None

    def _declared_centre(self, default: float) -> float:
        if self.center is None:
            return default
        return check_number(self.center, "center", at_least=-1e150, at_most=1e150)

    def _make_kernel(self, X: Matrix, weights: FloatArray | None) -> Kernel:
        raise NotImplementedError

    def _solve(self, problem: Problem) -> Fitted:
        raise NotImplementedError

    def _solve_path(self, problem: Problem, lams: FloatArray) -> list[Fitted]:
        raise NotImplementedError

    def _keep(self, problem: Problem, solution: Solution) -> None:
        raise NotImplementedError

    def _prepare(self, X: Matrix, y: Any, sample_weight: Any) -> Problem:
        if self.n_components is not None:
            check_count(self.n_components, "n_components")
        resources = Resources(self.memory_budget, self.n_jobs, bool(self.verbose))
        order = RowOrder.read(X, y)
        X = validate_features(self, X, reset=True)
        weights = validate_weights(sample_weight, X.shape[0])
        y, weights, target, centre = self._read_target(y, X.shape[0], weights)
        kernel = self._make_kernel(X, weights)
        if kernel.name == "precomputed" and sparse.issparse(X):
            X = X.toarray()
        gram = Gram(kernel, X)
        limits = kernel_limits(gram, self.kappa, self.x_norm_max)
        pays = self._chooses_centre() and target is not None and target.declared
        share = MIDPOINT_SHARE if pays else 1.0
        fixed = target is not None and self._has_fixed_centre(target)
        return Problem(gram, y, weights, target, centre, limits, resources, order, share, fixed)

    def _checked_lam(self, rival: str, rival_is_default: bool) -> float | None:
        """Return `lam`, refusing it if the parameter that it replaces is set too."""
        if self.lam is None:
            return None
        if not rival_is_default:
            raise ValueError(
                f"lam={self.lam!r} and {rival}={getattr(self, rival)!r} are both set, and lam "
                f"replaces {rival}. Leave one of them at its default."
            )
        return check_number(self.lam, "lam", at_least=1e-150, at_most=1e150)

    def _record(self, problem: Problem, solution: Solution, lam: FloatArray) -> KernelFit:
        """Freeze a solution, with all that decides which theorems cover it."""
        if not solution.converged:
            warnings.warn(
                f"The solver stopped after {solution.n_iter} iterations, at a duality gap of "
                f"{solution.duality_gap.max():.3g}. Certificates stay valid, and the stability "
                "bound grows to allow for the gap. Consider scaling the features, or a larger "
                "lam.",
                ConvergenceWarning,
                stacklevel=4,
            )
        kernel, n_rows = problem.gram.kernel, problem.gram.n_rows
        coef = solution.coef.reshape(n_rows, -1).copy()  # apart from the public attributes
        gaps = np.where(np.isnan(solution.duality_gap), math.inf, solution.duality_gap)
        lam = np.broadcast_to(lam, coef.shape[1]).copy()
        unweighted = problem.total_weight / n_rows if self.lam is None else 1.0
        limits = getattr(self, "tol", 1e-3), getattr(self, "max_iter", -1)
        return KernelFit(
            kernel=kernel,
            X=problem.gram.X,
            coef=coef,
            outputs=solution.fitted.reshape(coef.shape),
            lam=lam,
            duality_gap=gaps,
            limits=problem.limits,
            unstable=self._why_unstable(problem),
            gamma_from_data=self._reads_gamma(),
            singular=solution.singular,
            disorder=problem.order.disorder,
            order=problem.order,
            recipe=Recipe(lam * unweighted, self.n_components, *limits),
            centre_share=problem.centre_share,
        )

    def _reads_gamma(self) -> bool:
        return False

    def _why_unstable(self, problem: Problem) -> str:
        way_out = "use another method, or CertifiedRegressor or CertifiedClassifier"
        if self.intercept == "free":
            return (
                "with intercept='free', one label can move every prediction across the whole "
                f"range. Set intercept='penalized', {way_out}"
            )
        if self.n_components is not None:
            return f"a Nyström model's centres depend on the rows. Unset n_components, {way_out}"
        if problem.weights is not None and np.ptp(problem.weights) > 0:
            return f"{UNEQUAL_WEIGHTS}. Drop sample_weight and class_weight, {way_out}"
        return ""

    def _publish(self, evidence: KernelEvidence) -> None:
        """Set the fitted attributes that all kernel estimators add to scikit-learn's."""
        fit, loss = evidence.fit, evidence.default_loss
        outputs = range(evidence.n_outputs)
        constants = [evidence.constants(loss, output, evidence.n_rows) for output in outputs]
        self.evidence_ = evidence
        self.kappa_ = fit.limits.kappa
        self.lam_ = fit.lam.copy() if np.ptp(fit.lam) else float(fit.lam[0])
        self.beta_hat_ = max(item.beta_hat for item in constants)
        self.loss_bound_ = max(item.loss_bound for item in constants)
        self.empirical_risk_ = float(np.mean([evidence.mean_loss(loss, k) for k in outputs]))
        self.duality_gap_ = float(fit.duality_gap.max())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = isinstance(self.kernel, str) and self.kernel == "precomputed"
        return tags


def fit_path(
    estimator: Model, X: Matrix, y: Any, lams: FloatArray, sample_weight: Any = None
) -> list[Model]:
    """Fit a clone at each λ, sharing the data and the solver's work among them."""
    template = clone(estimator)
    template.set_params(**{"alpha" if "alpha" in template.get_params() else "C": 1.0})
    problem = template._prepare(X, y, sample_weight)
    models = [copy.copy(template).set_params(lam=lam) for lam in lams.tolist()]
    for model, fitted in zip(models, template._solve_path(problem, lams), strict=True):
        model._keep(*fitted)
    return models
