"""An online kernel perceptron with a bound on its mistakes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from sklearn_stability._compat import stored
from sklearn_stability._utils import (
    FloatArray,
    Matrix,
    all_or_nothing,
    check_count,
    check_number,
    check_option,
)
from sklearn_stability.bounds import MistakeBound, perceptron_mistake_bound
from sklearn_stability.certification import fit_comparator, read_comparator, stack_rows
from sklearn_stability.estimators._inputs import validate_features, validate_labels
from sklearn_stability.estimators._kernel_parameters import reads_gamma, svm_kernel
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.kernels import EPS, Gram, check_semidefinite, kernel_limits
from sklearn_stability.solvers import TIE, perceptron_pass


def _takes_features(estimator: Any) -> bool:
    return not (isinstance(estimator.kernel, str) and estimator.kernel == "precomputed")


@stored
class CertifiedPerceptron(ClassifierMixin, BaseEstimator):
    """A binary kernel perceptron that can bound its own mistakes on any sequence.

    It starts at h = 0 and reads the rows in order, with labels y = ±1. Whenever y·h(x) ≤ 0 it
    counts a mistake and adds y·K(x, ·) to h. The bound assumes nothing of how the rows arose, and
    says nothing of later rows. It needs every row seen, so the model keeps a copy of them.

    Parameters
    ----------
    kernel : str, callable or Gaussian process kernel, default="rbf"
        A name known to `sklearn.metrics.pairwise_kernels`, or a callable that takes two matrices.
        With "precomputed" there is no `partial_fit`.
    degree : int, default=3
        The degree of the polynomial kernel.
    gamma : {"auto", "scale"} or float, default="auto"
        The scale of the kernel. "auto" is 1 / n_features. "scale" is 1 / (n_features * X.var()),
        which needs all the rows, so a first call of `partial_fit` cannot use it.
    coef0 : float, default=0.0
        The constant term of the polynomial and sigmoid kernels.
    intercept : {"penalized", "none"}, default="penalized"
        How to fit the intercept. "penalized" regularises it like the other coefficients, by adding
        1 to the kernel, and "none" fits no intercept.
    max_iter : int, default=1
        The most passes that `fit` makes. It stops after a pass with no mistake.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The two labels, sorted.
    n_mistakes_ : int
        The mistakes of all passes and batches so far. A score of zero counts as one.
    n_samples_seen_ : int
        The rows given so far, each counted once.
    n_iter_ : int
        The passes of the last call.
    kappa_ : float
        The largest √K(x, x) on the rows seen, a penalised intercept included.
    support_ : ndarray of shape (n_support,)
        The positions, among the rows seen, of those with a mistake.
    support_vectors_ : {ndarray, sparse matrix} of shape (n_support, n_features)
        The training rows whose coefficient is not zero.
    dual_coef_ : ndarray of shape (1, n_support)
        The number of mistakes on each support vector, times its label.
    intercept_ : ndarray of shape (1,)
        The constant that is added to the kernel expansion.
    coef_ : ndarray of shape (1, n_features)
        The weight of each feature. Only a linear kernel has it.
    n_features_in_ : int
        The number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of those features. It is set only if they are all strings.

    See Also
    --------
    CertifiedSVC : A binary kernel classifier that can bound its own error rate.
    CertifiedClassifier : Give any classifier, pipeline or search the sequential certificate for its
        error rate.

    References
    ----------
    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).choice([-1.0, 1.0], size=(1000, 3))
    >>> y = X.sum(axis=1) > 0
    >>> model = CertifiedPerceptron(kernel="linear", intercept="none").fit(X, y)
    >>> model.n_mistakes_ <= round(model.mistake_bound([1, 1, 1]), 3) == 9
    True
    """

    def __init__(
        self,
        *,
        kernel: str | Callable[..., Any] = "rbf",
        degree: int = 3,
        gamma: str | float = "auto",
        coef0: float = 0.0,
        intercept: str = "penalized",
        max_iter: int = 1,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.intercept = intercept
        self.max_iter = max_iter

    def fit(self, X: Matrix, y: Any) -> "CertifiedPerceptron":
        """Start afresh, and learn from the rows in order.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            For ``kernel="precomputed"``, the kernel matrix, of shape (n_samples, n_samples).
        y : array-like of shape (n_samples,)
            The label of each row.

        Returns
        -------
        self
        """
        with all_or_nothing(self):
            X = validate_features(self, X, reset=True)
            labels = validate_labels(self, y, X.shape[0])
            self._start(X, np.unique(labels), "y")
            self._learn(X, labels, check_count(self.max_iter, "max_iter"))
        return self

    @available_if(_takes_features)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Matrix, y: Any, classes: Any = None) -> "CertifiedPerceptron":
        """Make one pass over some more rows, with the kernel that the first call fixed.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features of the rows, in time order.
        y : array-like of shape (n_samples,)
            The label of each row.
        classes : array-like of shape (2,), optional
            Both labels. The first call needs it unless `y` holds both.

        Returns
        -------
        self
        """
        with all_or_nothing(self):
            first = not hasattr(self, "classes_")
            X = validate_features(self, X, reset=first)
            labels = validate_labels(self, y, X.shape[0])
            if first and reads_gamma(self):
                raise ValueError(
                    "gamma='scale' would depend on the first batch given to partial_fit. Set "
                    "gamma to a number."
                )
            if first:
                name, values = ("y", labels) if classes is None else ("classes", classes)
                self._start(X, np.unique(values), name)
            elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
                raise ValueError(f"classes={classes!r} differs from the earlier {self.classes_!r}.")
            self._learn(X if first else X.copy(), labels, max_passes=1)
        return self

    def decision_function(self, X: Matrix) -> FloatArray:
        """Return h(x) for each row, of shape (n_samples,). It is positive for ``classes_[1]``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to predict. For ``kernel="precomputed"``, their kernel values with the training
            rows, of shape (n_samples, n_training_samples).
        """
        check_is_fitted(self)
        X, coef = validate_features(self, X, reset=False), self.dual_coef_[0]
        if self._kernel.name == "precomputed":
            return np.asarray(X[:, self.support_] @ coef + self.intercept_)
        return Gram(self._kernel, self.support_vectors_).cross_dot(X, coef)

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

    @property
    def coef_(self) -> FloatArray:
        """The weights of the features, of shape (1, n_features), for a linear kernel."""
        check_is_fitted(self)
        if self._kernel.name != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        return np.asarray(self.dual_coef_ @ self.support_vectors_)

    def mistake_certificate(
        self, comparator: Any = None, *, margin: float | None = None, n_components: int = 1000
    ) -> MistakeBound:
        """Bound the mistakes on the rows seen, over as many passes, in their order or any other.

        Parameters
        ----------
        comparator : fitted model, tuple or array-like of shape (n_features,), optional
            The function u to compare with, at any scale. It is a model with support vectors, which
            are read with the perceptron's kernel, or a tuple ``(points, coefficients)``. For a
            linear kernel it may be a linear model or a weight vector. For a precomputed one, points
            are row positions. By default, the one with the least bound is searched for.
        margin : float, optional
            The margin γ. By default, the one that gives the least bound.
        n_components : int, default=1000
            The most centres in each ridge fit of that search. More can be tighter, and are slower.

        Returns
        -------
        MistakeBound

        Raises
        ------
        CertificateError
            If the kernel is not positive semi-definite.
        """
        check_is_fitted(self)
        check_count(n_components, "n_components")
        margin = None if margin is None else check_number(margin, "margin", above=0)
        pieces, labels, passes = zip(*self._pieces, strict=True)
        seen, signs = Gram(self._kernel, stack_rows(list(pieces))), np.concatenate(labels)
        visits = np.repeat(np.array(passes, dtype=np.float64), [len(part) for part in labels])
        limits = kernel_limits(seen, None, None)
        if limits.indefinite:
            raise CertificateError(f"No mistake bound holds: {limits.indefinite}. Use 'rbf'.")
        given = None if comparator is None else read_comparator(comparator, seen)
        if not limits.proved_semidefinite:
            check_semidefinite(seen if given is None else given.gram)
        # Rounding and ties let an update happen at a score just above zero.
        n_rounds = float(visits.sum())
        doubt = 2 * TIE + self._entry_error + (n_rounds + 8) * EPS
        kappa = self.kappa_ * math.sqrt((1 + 2 * doubt) * (1 + 2 * n_rounds * doubt))
        chosen = given or fit_comparator(seen, signs, visits, kappa, margin, n_components)
        scores = chosen.scores(signs)
        bound = perceptron_mistake_bound(scores, kappa, margin=margin, visits=visits)
        if bound.value < self.n_mistakes_:
            raise CertificateError(
                f"The {self.n_mistakes_} mistakes exceed the bound of {bound.value:.6g}, which "
                "shows that the kernel is not positive semi-definite. Use another, such as 'rbf'."
            )
        return bound

    def mistake_bound(
        self, comparator: Any = None, *, margin: float | None = None, n_components: int = 1000
    ) -> float:
        """Return the value of `mistake_certificate`, which `n_mistakes_` never exceeds.

        Parameters
        ----------
        comparator : fitted model, tuple or array-like of shape (n_features,), optional
            The function u to compare with, at any scale. It is a model with support vectors, which
            are read with the perceptron's kernel, or a tuple ``(points, coefficients)``. For a
            linear kernel it may be a linear model or a weight vector. For a precomputed one, points
            are row positions. By default, the one with the least bound is searched for.
        margin : float, optional
            The margin γ. By default, the one that gives the least bound.
        n_components : int, default=1000
            The most centres in each ridge fit of that search. More can be tighter, and are slower.
        """
        return self.mistake_certificate(comparator, margin=margin, n_components=n_components).value

    def _start(self, X: Matrix, classes: NDArray[Any], source: str) -> None:
        if len(classes) != 2:
            found = "1 class" if len(classes) == 1 else f"{len(classes)} classes"
            raise ValueError(
                f"Only binary classification is supported, but {source} has {found}. Give "
                "partial_fit both labels in classes, or use OneVsRestClassifier for more than two."
            )
        penalized = check_option(self.intercept, "intercept", ("penalized", "none")) == "penalized"
        self._kernel = svm_kernel(self, X, None, offset=float(penalized))
        #: The rows, signs and passes of each call.
        self._pieces: tuple[tuple[Matrix, FloatArray, int], ...] = ()
        self._entry_error = self.kappa_ = 0.0
        self.classes_ = classes
        self.n_mistakes_ = self.n_samples_seen_ = 0
        self.support_ = np.zeros(0, dtype=np.int64)
        self.dual_coef_ = np.zeros((1, 0))
        self.support_vectors_: Matrix = None

    def _learn(self, X: Matrix, labels: NDArray[Any], max_passes: int) -> None:
        """Continue from the current support vectors. Nothing is changed in place."""
        positive = labels == self.classes_[1]
        unknown = labels[~positive & (labels != self.classes_[0])].tolist()
        if unknown:
            raise ValueError(f"y holds {unknown[0]!r}, which is not in classes {self.classes_!r}.")
        signs, precomputed = 2.0 * positive - 1, self._kernel.name == "precomputed"
        X = X.toarray() if precomputed and sparse.issparse(X) else X
        gram = Gram(self._kernel, stack_rows([self.support_vectors_, X]) if self._pieces else X)
        coef = np.append(self.dual_coef_, np.zeros(len(signs)))
        self.n_iter_, mistakes = 0, 1
        while mistakes and self.n_iter_ < max_passes:
            mistakes = perceptron_pass(gram, signs, coef)
            self.n_mistakes_ += mistakes
            self.n_iter_ += 1
        kept = np.flatnonzero(coef)
        self.support_ = np.append(self.support_, self.n_samples_seen_ + np.arange(len(signs)))[kept]
        self.support_vectors_ = np.empty((0, 0)) if precomputed else gram.X[kept]
        self.dual_coef_ = coef[np.newaxis, kept]
        self.intercept_ = np.array([self._kernel.offset * coef.sum()])
        self.n_samples_seen_ += len(signs)
        self.kappa_ = max(self.kappa_, math.sqrt(max(gram.diagonal().max(), 0.0)))
        self._entry_error = max(self._entry_error, gram.entry_error)
        self._pieces += ((X, signs, self.n_iter_),)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = not _takes_features(self)
        return tags
