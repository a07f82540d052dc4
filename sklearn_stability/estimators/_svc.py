"""A binary support vector classifier with a certificate."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, Matrix, check_number, check_option
from sklearn_stability.certification import ClassifierEvidence
from sklearn_stability.estimators._inputs import validate_labels
from sklearn_stability.estimators._kernel_model import Problem
from sklearn_stability.estimators._svm import SupportVectorModel
from sklearn_stability.solvers import Solution, solve_hinge


@stored
class CertifiedSVC(ClassifierMixin, SupportVectorModel):
    """A binary kernel classifier that can bound its own error rate.

    It minimises ``mean(max(1 - y * h(x), 0)) + lam * ‖h‖²`` with labels y = ±1. Unlike
    `sklearn.svm.SVC` it has no free intercept, which would not be stable.

    Parameters
    ----------
    C : float, default=1.0
        The inverse of the regularisation strength. It equals ``1 / (2 * lam * n_samples)``.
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
    shrinking : bool, default=True
        Whether the solver sets aside rows whose coefficients have settled, which is usually faster.
    probability : bool, default=False
        Only False is supported. Use `sklearn.calibration.CalibratedClassifierCV` for probabilities.
    tol : float, default=1e-3
        The solver stops at a relative duality gap of ``tol / 10``.
    cache_size : float, default=200
        Accepted for compatibility with `SVC`, and has no effect. Use `memory_budget` instead.
    class_weight : dict or "balanced", optional
        A weight for each class, which multiplies `C`. "balanced" weights each class inversely to
        its frequency. Unequal weights leave the model without a stability certificate.
    verbose : bool, default=False
        Whether to show progress.
    max_iter : int, default=-1
        A limit on the solver's iterations. With -1, the solver chooses a generous limit itself.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        Accepted for compatibility with `SVC`. It has no effect on two classes.
    break_ties : bool, default=False
        Accepted for compatibility with `SVC`. It has no effect on two classes.
    random_state : int, RandomState or None, default=None
        Accepted for compatibility with `SVC`, and has no effect.
    lam : float, optional
        The regularisation strength λ. It replaces `C`, and setting both is an error.
    margin : float, default=1.0
        The certificate counts a training row as partly wrong unless ``y * h(x)`` reaches this
        margin. A smaller one lowers that count and raises β̂. It does not affect the fit.
    kappa : float, optional
        A declared limit on √K(x, x), for a kernel that has none of its own.
    x_norm_max : float, optional
        A declared limit on ‖x‖, from which linear and polynomial kernels get their κ.
    intercept : {"penalized", "none"}, default="penalized"
        How to fit the intercept. "penalized" regularises it like the other coefficients, by adding
        1 to the kernel, and "none" fits no intercept.
    n_components : int, optional
        Approximate the kernel with this many training rows as centres (the Nyström method), which
        is faster on many rows. The stability method does not apply to such a model.
    memory_budget : float, optional
        The most working memory that the fit may use, in MiB. The default is 4096.
    n_jobs : int, optional
        joblib workers for the refits of ``method="leave_block_out"``.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The two labels, sorted.
    class_weight_ : ndarray of shape (2,)
        The weight of each class.
    support_ : ndarray of shape (n_support,)
        The positions of the support vectors in the X that was passed, whatever the weights.
    support_vectors_ : {ndarray, sparse matrix} of shape (n_support, n_features)
        The training rows whose coefficient is not zero.
    n_support_ : ndarray of shape (2,)
        The number of support vectors of each class.
    dual_coef_ : ndarray of shape (1, n_support)
        The coefficient of each support vector.
    intercept_ : ndarray of shape (1,)
        The constant that is added to the kernel expansion.
    coef_ : ndarray of shape (1, n_features)
        The weight of each feature. Only a linear kernel has it.
    fit_status_ : int
        0 if the solver converged, and 1 if it stopped early.
    n_iter_ : ndarray of shape (1,)
        The number of iterations that the solver took.
    shape_fit_ : tuple of int
        The shape of the training X.
    n_features_in_ : int
        The number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of those features. It is set only if they are all strings.
    kappa_ : float
        The upper bound κ on √K(x, x), a penalised intercept included. Infinite if the kernel is not
        positive semi-definite.
    lam_ : float
        The regularisation strength λ, whether it was given directly or through `C`.
    beta_hat_ : float
        The stability coefficient β̂ for the ramp loss at `margin`. It is infinite if the fit is not
        known to be stable.
    loss_bound_ : float
        The largest possible ramp loss, M.
    empirical_risk_ : float
        The unweighted mean ramp loss on the training rows.
    duality_gap_ : float
        How far the objective may be above its minimum.
    evidence_ : Evidence
        What certificates are computed from.

    See Also
    --------
    CertifiedClassifier : Give any classifier, pipeline or search the sequential certificate for its
        error rate.
    CertifiedPerceptron : A binary kernel perceptron that can bound its own mistakes on any
        sequence.

    References
    ----------
    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_stability.mixing import IID
    >>> X = np.random.default_rng(0).choice([-1.0, 1.0], size=(4000, 1))
    >>> model = CertifiedSVC(lam=0.2, gamma=1.0, intercept="none").fit(X, X[:, 0] > 0)
    >>> model.generalization_bound(0.05, IID()) < 0.25
    True
    """

    evidence_: ClassifierEvidence

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str | Callable[..., Any] = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: Mapping[Any, float] | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        lam: float | None = None,
        margin: float = 1.0,
        kappa: float | None = None,
        x_norm_max: float | None = None,
        intercept: str = "penalized",
        n_components: int | None = None,
        memory_budget: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.lam = lam
        self.margin = margin
        self.kappa = kappa
        self.x_norm_max = x_norm_max
        self.intercept = intercept
        self.n_components = n_components
        self.memory_budget = memory_budget
        self.n_jobs = n_jobs

    def decision_function(self, X: Matrix) -> FloatArray:
        """Return h(x) for each row, of shape (n_samples,). It is positive for ``classes_[1]``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to predict. For ``kernel="precomputed"``, their kernel values with the training
            rows, of shape (n_samples, n_training_samples).
        """
        return self._evaluate(X)

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Return the label of each row, of shape (n_samples,).

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to predict. For ``kernel="precomputed"``, their kernel values with the training
            rows, of shape (n_samples, n_training_samples).
        """
        positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[positive.astype(np.intp)])

    def _read_target(
        self, y: Any, n_rows: int, weights: FloatArray | None
    ) -> tuple[FloatArray, FloatArray | None, None, float]:
        check_number(self.margin, "margin", above=0)
        check_option(self.decision_function_shape, "decision_function_shape", ("ovr", "ovo"))
        if self.probability not in (False, "deprecated"):  # the latter is SVC's default from 1.9
            raise ValueError(
                "probability=True is not supported. Wrap the model in CalibratedClassifierCV."
            )
        labels = validate_labels(self, y, n_rows)
        self.classes_, index = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            found = "1 class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise ValueError(
                f"Only binary classification is supported, but y has {found}. For more than two, "
                "wrap any classifier in CertifiedClassifier."
            )
        self.class_weight_ = np.ones(2)
        if self.class_weight is not None:
            self.class_weight_ = compute_class_weight(
                self.class_weight, classes=self.classes_, y=labels
            )
            by_class = self.class_weight_[index]
            weights = by_class if weights is None else weights * by_class
            if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
                raise ValueError(
                    f"class_weight must be finite, not negative, and leave some row with a "
                    f"positive weight; got {self.class_weight!r}."
                )
        return 2.0 * index - 1, weights, None, 0.0

    def _why_unstable(self, problem: Problem) -> str:
        if isinstance(self.class_weight, str):
            return (
                "class_weight='balanced' depends on the training labels. Unset it, or use "
                "CertifiedClassifier"
            )
        return super()._why_unstable(problem)

    def _solver(self, problem: Problem) -> Callable[..., Solution]:
        return partial(solve_hinge, problem.gram, problem.y)

    def _keep(self, problem: Problem, solution: Solution) -> None:
        fit = self._record(problem, solution, np.array(self._penalties(problem)[0]))
        self._publish(
            ClassifierEvidence(fit, problem.resources, problem.y, float(self.margin), self.classes_)
        )
        by_class = [np.flatnonzero((solution.coef != 0) & (problem.y == y)) for y in (-1, 1)]
        self._publish_support(solution, np.concatenate(by_class), 0.0)
        self.n_support_ = np.array([len(rows) for rows in by_class], dtype=np.int32)
        self.n_iter_ = np.array([solution.n_iter], dtype=np.int32)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
