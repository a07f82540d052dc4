"""Kernel ridge regression that picks its own λ."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils import get_tags, indexable
from sklearn.utils.validation import check_is_fitted

from sklearn_stability._compat import stored
from sklearn_stability._utils import (
    FloatArray,
    IntArray,
    Matrix,
    all_or_nothing,
    check_option,
    count_rows,
    describe,
    run_parallel,
    take_rows,
)
from sklearn_stability.certification import (
    CertifiedMixin,
    Request,
    RowOrder,
    Search,
    clock_assumptions,
    pairing_assumptions,
)
from sklearn_stability.estimators import (
    CertifiedKernelRidge,
    features_for,
    fit_path,
    predict_path,
    validate_features,
    validate_targets,
    validate_weights,
)
from sklearn_stability.losses import Loss, make_loss
from sklearn_stability.mixing import Mixing, check_mixing
from sklearn_stability.model_selection._path import certify_path, check_lams
from sklearn_stability.model_selection._split import GapKFold, GapTimeSeriesSplit
from sklearn_stability.timeseries import Clock, as_times, skips_row_numbers


@stored
class CertifiedKernelRidgeCV(MultiOutputMixin, RegressorMixin, CertifiedMixin, BaseEstimator):
    """`CertifiedKernelRidge` with λ chosen by gapped cross-validation or by the bound.

    All values of λ share one factorisation for each fold. Certificates allow for the choice of λ,
    which can widen the bound.

    Parameters
    ----------
    lams : array-like of shape (n_lams,), default=(1e-6, 1e-5, ..., 1)
        The values of λ to try.
    criterion : {"cv", "bound"}, default="cv"
        Whether to choose λ by cross-validation or by the lowest bound. "bound" holds no rows back,
        and needs `mixing`.
    cv : int, splitter or iterable of (train, test) positions, optional
        A number gives that many folds of ``GapTimeSeriesSplit(mixing=mixing)``; the default is 5.
    mixing : Mixing, optional
        The rate of the rows. It sets the gap of the default folds, or enters the bound.
    scoring : str or callable, optional
        The score that ``criterion="cv"`` maximises. The default is minus the mean `loss`.
    loss : str or Loss, default="squared_error"
        The loss that either criterion minimises.
    delta : float, default=0.05
        The probability that the bound may fail, for ``criterion="bound"``.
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
        joblib workers for the folds or the bounds.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    lam_, alpha_ : float
        The chosen λ, and the same as `KernelRidge`'s alpha.
    best_score_ : float
        Its mean score over the folds, or minus its bound.
    cv_results_ : dict of ndarray
        "lam" and "mean_test_score"; with folds, also "std_test_score", "split0_test_score" etc.
    best_estimator_ : CertifiedKernelRidge
        The model at `lam_`, fitted on all rows. Its fitted attributes are also set here.

    See Also
    --------
    CertifiedKernelRidge : Kernel ridge regression that can bound its own future error.
    bound_path : Fit a model at each λ, and return each method's bound beside its errors.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(size=(300, 1))
    >>> CertifiedKernelRidgeCV([1e-3, 10], kernel="rbf", y_range=(0, 1)).fit(X, X[:, 0]).lam_
    0.001
    """

    __metadata_request__fit = {"groups": True}  # noqa: RUF012

    def __init__(
        self,
        lams: ArrayLike = (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0),
        *,
        criterion: str = "cv",
        cv: Any = None,
        mixing: Mixing | None = None,
        scoring: Any = None,
        loss: str | Loss = "squared_error",
        delta: float = 0.05,
        kernel: str | Callable[..., Any] = "linear",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: Mapping[str, Any] | None = None,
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
        self.lams = lams
        self.criterion = criterion
        self.cv = cv
        self.mixing = mixing
        self.scoring = scoring
        self.loss = loss
        self.delta = delta
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.y_range = y_range
        self.center = center
        self.kappa = kappa
        self.x_norm_max = x_norm_max
        self.intercept = intercept
        self.n_components = n_components
        self.memory_budget = memory_budget
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: Matrix, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> "CertifiedKernelRidgeCV":
        """Choose λ, and fit it on all rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows, in time order. For ``kernel="precomputed"``, the square kernel
            matrix.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The target of each row.
        sample_weight : float or array-like of shape (n_samples,), optional
            The weight of each row, in the fits and in the folds' scores. Certificates weigh all
            rows equally.
        groups : array-like of shape (n_samples,), optional
            The time of each row, for `cv`. A pandas index does as well.

        Returns
        -------
        self
        """
        with all_or_nothing(self):
            lams, ridge = check_lams(self.lams), self._ridge()
            if check_option(self.criterion, "criterion", ("cv", "bound")) == "bound":
                request = Request(self.delta, check_mixing(self.mixing), self.loss)
                models = fit_path(ridge, X, y, lams, sample_weight)
                _give_clock(models, X, y, groups)
                path = certify_path(models, lams, request, n_jobs=self.n_jobs, verbose=self.verbose)
                scores = [-np.inf if item is None else -item.value for item in path.certificates]
                results = {"mean_test_score": np.array(scores)}
                best, model = path.best_index, models[path.best_index]
            else:
                results = self._cross_validate(ridge, X, y, lams, sample_weight, groups)
                best = int(np.nanargmax(results["mean_test_score"]))
                model = ridge.set_params(lam=float(lams[best])).fit(X, y, sample_weight)
                # Another splitter may take groups for ids, which timestamps cannot be.
                reads_times = isinstance(self.cv, Integral | GapKFold | GapTimeSeriesSplit | None)
                if reads_times or _are_surely_times(groups):
                    _give_clock([model], X, y, groups, is_strict=reads_times)

            evidence = model.evidence_
            model.evidence_ = replace(evidence, fit=replace(evidence.fit, n_searched=len(lams)))
            self.__dict__.pop("feature_names_in_", None)
            self.__dict__.update({name: v for name, v in vars(model).items() if name.endswith("_")})
            weights = validate_weights(sample_weight, evidence.n_rows)
            self.alpha_ = self.lam_ * (evidence.n_rows if weights is None else float(weights.sum()))
            self.best_estimator_ = model
            self.best_score_ = float(results["mean_test_score"][best])
            self.cv_results_ = {"lam": lams} | results
        return self

    def predict(self, X: Matrix) -> FloatArray:
        """Predict as `best_estimator_` does.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to predict. For ``kernel="precomputed"``, their kernel values with the training
            rows, of shape (n_samples, n_training_samples).
        """
        check_is_fitted(self)
        return self.best_estimator_.predict(X)

    def _own_search(self) -> Search:
        scoring = "minus the held-out loss" if self.scoring is None else describe(self.scoring)
        scoring = "minus the bound" if self.criterion == "bound" else scoring
        lams, scores = (self.cv_results_[key].tolist() for key in ("lam", "mean_test_score"))
        candidates = [{"lam": lam} for lam in lams]
        return Search(type(self).__name__, scoring, candidates, scores, int(np.nanargmax(scores)))

    def _ridge(self) -> CertifiedKernelRidge:
        shared = CertifiedKernelRidge().get_params().keys() & self.get_params(deep=False).keys()
        return CertifiedKernelRidge(**{name: getattr(self, name) for name in shared})

    def _cross_validate(
        self,
        ridge: CertifiedKernelRidge,
        X: Matrix,
        y: Any,
        lams: FloatArray,
        sample_weight: Any,
        groups: Any,
    ) -> dict[str, FloatArray]:
        features = validate_features(self, X, reset=True)
        n_rows = count_rows(features)
        y = validate_targets(self, y, n_rows, multi_output=True)
        weights = validate_weights(sample_weight, n_rows)
        if get_tags(self).input_tags.pairwise and features.shape[1] != n_rows:
            raise ValueError(f"A precomputed kernel X must be square, got shape {features.shape}.")
        cv = 5 if self.cv is None else self.cv
        if isinstance(cv, Integral):
            cv = GapTimeSeriesSplit(int(cv), mixing=self.mixing)
        judge = make_loss(self.loss) if self.scoring is None else check_scoring(ridge, self.scoring)
        tasks = [
            (ridge, features, y, weights, lams, judge, train, test)
            for train, test in check_cv(cv).split(*indexable(X, y, groups))
        ]
        if not tasks:
            raise ValueError("cv gave no folds; a generator can be used only once.")
        scores = np.array(
            run_parallel(
                _score_fold, tasks, n_jobs=self.n_jobs, verbose=self.verbose, description="Folds"
            )
        )
        splits = {f"split{fold}_test_score": row for fold, row in enumerate(scores)}
        return {
            "mean_test_score": scores.mean(axis=0),
            "std_test_score": scores.std(axis=0),
        } | splits

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._ridge()).input_tags
        return tags


def _give_clock(
    models: list[CertifiedKernelRidge], X: Matrix, y: Any, groups: Any, is_strict: bool = True
) -> None:
    """Record the times in `groups`, which a single model's fit does not take.

    Times that are out of order are refused if `is_strict`, and otherwise recorded as such.
    """
    if groups is not None:
        try:
            clock = Clock.read(count_rows(X), groups, X, y)
            assumed = *clock_assumptions(clock.times), *pairing_assumptions(X, y, groups)
            order = RowOrder(clock, assumptions=assumed, skips_rows=skips_row_numbers(X, y))
        except ValueError as error:
            if is_strict:
                raise
            order = replace(RowOrder.read(X, y), clock=None, disorder=str(error))
        for model in models:
            fit = replace(model.evidence_.fit, order=order, disorder=order.disorder)
            model.evidence_ = replace(model.evidence_, fit=fit)


def _are_surely_times(groups: Any) -> bool:
    """Whether `groups` holds timestamps, or the times and ids from `make_lagged`."""
    if getattr(getattr(groups, "dtype", None), "names", None):
        return True
    try:
        return groups is not None and as_times(groups, "groups").dtype.kind in "mM"
    except ValueError:
        return False


def _score_fold(
    ridge: CertifiedKernelRidge,
    X: Matrix,
    y: FloatArray,
    weights: FloatArray | None,
    lams: FloatArray,
    judge: Any,
    train: IntArray,
    test: IntArray,
) -> list[float]:
    X_train, X_test = (features_for(ridge, take_rows(X, rows), train) for rows in (train, test))
    models = fit_path(ridge, X_train, y[train], lams, None if weights is None else weights[train])
    test_weights = None if weights is None or not weights[test].any() else weights[test]
    if not isinstance(judge, Loss):
        params = {} if test_weights is None else {"sample_weight": test_weights}
        return [float(judge(model, X_test, y[test], **params)) for model in models]
    means = [
        np.average(judge(y[test], predictions), axis=0, weights=test_weights).mean()
        for predictions in predict_path(models, X_test)
    ]
    return [-float(judge.summarise(mean)) for mean in means]
