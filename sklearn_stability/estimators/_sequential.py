"""The sequential certificate for any regressor or classifier."""

import warnings
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.svm import SVR, LinearSVR
from sklearn.utils import get_tags, indexable
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from sklearn_stability._compat import stored
from sklearn_stability._utils import (
    FloatArray,
    IntArray,
    Matrix,
    all_or_nothing,
    count_rows,
    run_parallel,
    take_rows,
)
from sklearn_stability.certificate import FROM_DATA
from sklearn_stability.certification import (
    CertifiedMixin,
    KeepsInputForm,
    LaterRows,
    Recheck,
    SequentialClassifierEvidence,
    SequentialEvidence,
    SequentialRegressorEvidence,
    clock_assumptions,
    cut_assumptions,
    final_step,
    list_contents,
    longest_overlap,
    order_assumptions,
    pairing_assumptions,
    recheck,
    rounding_assumption,
    schema_assumptions,
    side_channels,
)
from sklearn_stability.estimators._fold_fit import features_for, fit_fold, with_clock
from sklearn_stability.estimators._inputs import validate_labels, validate_targets
from sklearn_stability.estimators._svr import CertifiedSVR
from sklearn_stability.exceptions import CertificateWarning
from sklearn_stability.losses import AbsoluteError, Loss, ZeroOne, row_losses
from sklearn_stability.target import TargetRange
from sklearn_stability.timeseries import (
    Clock,
    date_columns,
    forward_folds,
    is_pandas,
    ordered_times,
    skips_row_numbers,
    warn_if_shuffled,
)


class _ForwardEnsemble(CertifiedMixin, KeepsInputForm, MetaEstimatorMixin, BaseEstimator):
    """One clone of an estimator for each forward fold."""

    evidence_: SequentialEvidence
    _default_folds: int
    # scikit-learn's documented way to say that fit consumes `groups` itself.
    __metadata_request__fit = {"groups": True}  # noqa: RUF012

    def _read_features(self, X: Matrix) -> Matrix:
        """Leave X as it is for the wrapped estimator, but make it indexable by rows."""
        (X,) = indexable(X)
        if get_tags(self).input_tags.pairwise and np.shape(X) != (count_rows(X),) * 2:
            raise ValueError(
                "X must be a square matrix, since the kernel is precomputed, but it has the shape "
                f"{np.shape(X)}."
            )
        self.__dict__.pop("n_features_in_", None)
        self._note_form(X)
        return validate_data(self, X, skip_check_array=True)

    def _fit_folds(
        self, X: Matrix, y: NDArray[Any], given_y: Any, groups: Any, params: dict[str, Any]
    ) -> tuple[dict[str, Any], list[Any], Recheck]:
        """Set the folds' attributes. Return their evidence, raw predictions and the recheck."""
        cv = self._default_folds if self.cv is None else self.cv
        times = ordered_times(X, given_y, groups)
        if times is None:
            warn_if_shuffled(X, given_y)
        folds = forward_folds(cv, X, times, groups, self.max_train_size)
        params = self._inner_params(groups, params)
        params = with_clock(self.estimator, params, times if groups is None else groups)
        # Cloning drops what is fitted, except where it is hidden or frozen.
        template = clone(self.estimator)
        contents = list_contents(template)
        if contents.has_frozen_part:
            template = deepcopy(template)  # the caller may refit what is frozen, for another model
        results = run_parallel(
            fit_fold,
            [(template, X, y, fold, params) for fold in folds],
            n_jobs=self.n_jobs,
            verbose=bool(self.verbose),
            description="Folds",
        )
        sizes = np.array([len(fold.test) for fold in folds])
        self.estimators_ = [model for model, _ in results]
        contents.add_choices(self.estimators_)
        self.weights_ = sizes / sizes.sum()
        self.folds_ = [(fold.train, fold.test) for fold in folds]
        self.oof_indices_ = np.concatenate([fold.test for fold in folds])
        raw = [predictions for _, predictions in results]
        tests = [fold.test for fold in folds]
        checked = recheck(
            lambda fold, rows: self._predict_fold(fold, take_rows(X, rows)),
            X,
            tests,
            raw,
            has_custom_code=bool(contents.custom_code),
        )
        channels, cycle = list(side_channels(template, contents, cv, params, len(y))), ""
        channels.append(rounding_assumption(self.estimators_))
        channels += schema_assumptions(self.estimators_, bool(contents.custom_code))
        clock = None if times is None else _quiet_clock(len(y), groups, X, given_y)
        channels += cut_assumptions(cv, clock)
        if checked.assumption.standing != FROM_DATA:  # otherwise any change could be to blame
            later = LaterRows(self._predict_fold, X, tests, raw)
            channels += later.trends()
            # Of scikit-learn's own parts, none reads the index.
            cycle = later.cycle() if contents.custom_code or date_columns(X) else ""
        order = clock_assumptions(times) if times is not None else order_assumptions(X, given_y)
        order += pairing_assumptions(X, given_y, groups)
        record = {
            "total_rows": len(y),
            "has_dropped_rows": skips_row_numbers(X, given_y),
            "times": clock,
            "cycle": cycle,
            "overlap": longest_overlap(X, y),
            "test_rows": self.oof_indices_,
            "lags": tuple(fold.lags for fold in folds),
            "side_channels": (*order, checked.assumption, *channels),
        }
        return record, raw, checked

    def _inner_params(self, groups: Any, params: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments for the wrapped estimator's `fit`."""
        with_groups = params if groups is None else params | {"groups": groups}
        if get_config()["enable_metadata_routing"]:
            return dict(process_routing(self, "fit", **with_groups).estimator.fit)
        return with_groups if has_fit_parameter(self.estimator, "groups") else params

    def _predict_fold(self, fold: int, X: Matrix) -> Any:
        model = self.estimators_[fold]
        return model.predict(features_for(model, X, self.folds_[fold][0]))

    def _predict(self, X: Matrix) -> NDArray[Any]:
        check_is_fitted(self)
        if get_tags(self).input_tags.pairwise and np.shape(X)[1:] != (self.evidence_.n_rows,):
            raise ValueError(
                f"X must have one column for each of the {self.evidence_.n_rows:,} rows of the "
                f"fit, since the kernel is precomputed, but it has the shape {np.shape(X)}."
            )
        X = self._in_fitted_form(X, partial(self._predict_fold, 0))
        # Each model gets its own copy, since a step may write into its input.
        folds = range(len(self.estimators_))
        return self._combine([self._predict_fold(fold, _own_copy(X)) for fold in folds])

    def _predict_as_measured(self, X: Matrix, places: IntArray) -> NDArray[Any]:
        folds = np.searchsorted(self.evidence_.fold_ends, places, side="right")
        parts = [
            self._predict_fold(fold, take_rows(X, np.flatnonzero(folds == fold)))
            for fold in np.unique(folds).tolist()
        ]
        return np.concatenate([np.asarray(part).reshape(len(part), -1) for part in parts])

    def _fold_models(self) -> list[Any]:
        return list(self.estimators_)

    def _combine(self, parts: list[Any]) -> NDArray[Any]:
        """Return the deployed model's predictions, given those of each fold's model."""
        raise NotImplementedError

    def _warn_if_stale(self, X: Matrix, y: NDArray[Any], checked: Recheck, loss: Loss) -> None:
        """Warn if the deployed model is clearly worse on the last block than that block's own."""
        test, targets = self.folds_[-1][1], y.reshape(len(y), -1)
        own = row_losses(loss, self.oof_predictions_[-len(test) :], targets[test])

        def excess(rows: Any, predictions: Any) -> FloatArray:
            deployed = row_losses(loss, predictions, targets[rows])
            return np.asarray(deployed - own[np.searchsorted(test, rows)])

        try:
            # The sample that is already predicted decides whether the whole block is worth it.
            if len(checked.late_predictions) < 2 or (
                excess(checked.late_rows, self._combine(checked.late_predictions)).mean()
                <= 0.25 * own.mean()
            ):
                return
            extra = excess(test, self._predict(take_rows(X, test)))
        except ValueError:  # an early model cannot predict these rows, as predict will say
            return
        deployed = own.mean() + extra.mean()
        # Early models that have merely learned less are already paid for in the measured loss.
        spread = 1.0 if loss.on_labels else float(targets.std(axis=0).mean())
        matters = deployed > self.empirical_risk_ + 0.01 * spread or extra.mean() > 0.2 * spread
        # Means of long stretches, since neighbouring losses are dependent.
        stretches = np.array([part.mean() for part in np.array_split(extra, min(8, len(test)))])
        beyond_chance = extra.mean() > 4 * stretches.std() / np.sqrt(len(stretches))
        if matters and beyond_chance and extra.mean() > own.mean() / 2:
            warnings.warn(
                "On the last test block, the deployed combination of the folds' models has a "
                f"{loss.label} of {deployed:.3g}, against {own.mean():.3g} for the model that was "
                "fitted just before that block. The series seems to drift, and drift would void "
                "the certificate. Forecast its changes instead of its level, or remove the trend.",
                CertificateWarning,
                stacklevel=3,
            )

    def get_metadata_routing(self) -> MetadataRouter:
        """Return where the arguments of `fit` and `score` go when metadata routing is on."""
        mapping = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(estimator=self.estimator, method_mapping=mapping)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags = inner.input_tags
        tags.non_deterministic = inner.non_deterministic
        return tags


@stored
class CertifiedRegressor(RegressorMixin, _ForwardEnsemble):
    """Give any regressor, pipeline or search the sequential certificate.

    A clone is fitted before each test block, so scaling and tuning inside it do not widen the
    bound. The model that predicts is the one that is certified: the weighted average of the clones'
    clipped predictions. Nothing is refitted on all rows, since no theorem would cover that.

    Parameters
    ----------
    estimator : regressor
        Any scikit-learn regressor, pipeline or search. It is cloned for each fold.
    cv : int, splitter or iterable of (train, test) positions, optional
        Forward folds with disjoint test blocks. A number gives that many equal blocks after the
        first quarter of the rows, and the default is 5. No gap is needed: the certificate leaves
        out the test rows that are too close to their training rows.
    y_range : (float, float), optional
        The lowest and highest possible target. Without it, certificates are only indicative.
    n_jobs : int, optional
        joblib workers for the folds.
    max_train_size : int, optional
        Fit each clone on only this many of its latest rows, and still certify on all test rows.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    estimators_ : list of regressors
        The fitted clones, in time order.
    weights_ : ndarray of shape (n_folds,)
        Each fold's share of the test rows.
    folds_ : list of (ndarray, ndarray)
        The positions of each fold's training and test rows.
    oof_indices_ : ndarray of shape (n_test_rows,)
        The positions of all test rows.
    oof_predictions_ : ndarray of shape (n_test_rows,) or (n_test_rows, n_targets)
        The clipped prediction for each, by the clone that had not seen it.
    empirical_risk_ : float
        The mean absolute error of the out-of-fold predictions.
    evidence_ : Evidence
        What certificates are computed from.
    n_features_in_ : int
        The number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of those features. It is set only if they are all strings.

    See Also
    --------
    CertifiedClassifier : Give any classifier, pipeline or search the sequential certificate for its
        error rate.
    walk_forward : Forecast the past as it would have been forecast, refitting on a schedule.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from sklearn_stability.mixing import IID
    >>> X = np.random.default_rng(0).uniform(size=(2000, 1))
    >>> model = CertifiedRegressor(DecisionTreeRegressor(), y_range=(0, 1)).fit(X, X[:, 0])
    >>> model.generalization_bound(0.05, IID()) < 0.01
    True
    """

    evidence_: SequentialRegressorEvidence
    _default_folds = 5

    def __init__(
        self,
        estimator: Any,
        *,
        cv: Any = None,
        y_range: tuple[float, float] | None = None,
        n_jobs: int | None = None,
        max_train_size: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.y_range = y_range
        self.n_jobs = n_jobs
        self.max_train_size = max_train_size
        self.verbose = verbose

    def fit(self, X: Matrix, y: Any, *, groups: Any = None, **params: Any) -> "CertifiedRegressor":
        """Fit and test a clone on each fold.

        Parameters
        ----------
        X : whatever the estimator takes, of length n_samples
            In time order.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The target of each row.
        groups : array-like of shape (n_samples,), optional
            The time of each row, for `cv` and for a search inside. A pandas index does as well.
        **params
            For the estimator's `fit`. Those with one entry per row are cut to each fold. Anything
            but sample weights, numbers and lists of columns makes certificates indicative, since it
            may carry test rows into the folds.

        Returns
        -------
        self
        """
        with all_or_nothing(self):
            X = self._read_features(X)
            multi_output = get_tags(self).target_tags.multi_output or _has_columns(y)
            given_y, y = y, validate_targets(self, y, count_rows(X), multi_output=multi_output)
            target = TargetRange.of(y, self.y_range, given_y)
            record, raw, checked = self._fit_folds(X, y, given_y, groups, params)
            predictions = target.clip(np.concatenate([_as_numbers(part, y) for part in raw]))
            self.oof_predictions_ = predictions
            self.evidence_ = evidence = SequentialRegressorEvidence(
                **record,
                predictions=predictions.reshape(len(predictions), -1).copy(),
                y=y[self.oof_indices_].reshape(len(predictions), -1),
                target=target,
                epsilon=own_epsilon(self.estimator),
            )
            losses = target.losses(evidence.default_loss, evidence.predictions, evidence.y)
            self.empirical_risk_ = float(losses.mean())
            self._warn_if_stale(X, y, checked, AbsoluteError())
        return self

    def predict(self, X: Matrix) -> FloatArray:
        """Return the weighted average of the clones' clipped predictions.

        Parameters
        ----------
        X : array-like or dataframe of length n_samples
            The rows to predict, in any form that the wrapped estimator takes.
        """
        return self._predict(X)

    def _predict_as_measured(self, X: Matrix, places: IntArray) -> FloatArray:
        return self.evidence_.target.clip(super()._predict_as_measured(X, places))

    def _combine(self, parts: list[Any]) -> FloatArray:
        clip = self.evidence_.target.clip
        clipped = [clip(_as_numbers(part, self.oof_predictions_)) for part in parts]
        return clip(np.tensordot(self.weights_, clipped, axes=1))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags


@stored
class CertifiedClassifier(ClassifierMixin, _ForwardEnsemble):
    """Give any classifier, pipeline or search the sequential certificate for its error rate.

    With one fold, the model is the clone that was fitted before the test block. With several, it
    is their weighted vote, whose bound is twice that of the clones.

    Parameters
    ----------
    estimator : classifier
        Any scikit-learn classifier, pipeline or search. It is cloned for each fold.
    cv : int, splitter or iterable of (train, test) positions, optional
        Forward folds with disjoint test blocks. A number gives that many equal blocks after the
        first quarter of the rows. The default is 1: fit on the first quarter, and test on the rest.
    n_jobs : int, optional
        joblib workers for the folds.
    max_train_size : int, optional
        Fit each clone on only this many of its latest rows, and still certify on all test rows.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels, sorted.
    estimators_ : list of classifiers
        The fitted clones, in time order.
    weights_ : ndarray of shape (n_folds,)
        Each fold's share of the test rows.
    folds_ : list of (ndarray, ndarray)
        The positions of each fold's training and test rows.
    oof_indices_ : ndarray of shape (n_test_rows,)
        The positions of all test rows.
    oof_predictions_ : ndarray of shape (n_test_rows,)
        The label predicted for each test row, by the clone that had not seen it.
    empirical_risk_ : float
        The error rate of those predictions.
    evidence_ : Evidence
        What certificates are computed from.
    n_features_in_ : int
        The number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of those features. It is set only if they are all strings.

    See Also
    --------
    CertifiedSVC : A binary kernel classifier that can bound its own error rate.
    CertifiedPerceptron : A binary kernel perceptron that can bound its own mistakes on any
        sequence.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklearn_stability.mixing import IID
    >>> X = np.random.default_rng(0).uniform(size=(2000, 1))
    >>> model = CertifiedClassifier(DecisionTreeClassifier()).fit(X, X[:, 0] > 0.5)
    >>> model.generalization_bound(0.05, IID()) < 0.02
    True
    """

    evidence_: SequentialClassifierEvidence
    _default_folds = 1

    def __init__(
        self,
        estimator: Any,
        *,
        cv: Any = None,
        n_jobs: int | None = None,
        max_train_size: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.n_jobs = n_jobs
        self.max_train_size = max_train_size
        self.verbose = verbose

    def fit(self, X: Matrix, y: Any, *, groups: Any = None, **params: Any) -> "CertifiedClassifier":
        """Fit and test a clone on each fold.

        Parameters
        ----------
        X : whatever the estimator takes, of length n_samples
            In time order.
        y : array-like of shape (n_samples,)
            The label of each row.
        groups : array-like of shape (n_samples,), optional
            The time of each row, for `cv` and for a search inside. A pandas index does as well.
        **params
            For the estimator's `fit`. Those with one entry per row are cut to each fold. Anything
            but sample weights, numbers and lists of columns makes certificates indicative, since it
            may carry test rows into the folds.
        """
        with all_or_nothing(self):
            X = self._read_features(X)
            given_y, y = y, validate_labels(self, y, count_rows(X))
            self.classes_ = np.unique(y)
            record, raw, checked = self._fit_folds(X, y, given_y, groups, params)
            self.oof_predictions_ = self.classes_[np.concatenate([self._index(p) for p in raw])]
            mistakes = (self.oof_predictions_ != y[self.oof_indices_]).astype(np.float64)
            self.evidence_ = SequentialClassifierEvidence(
                **record, mistakes=mistakes, labels=self.oof_predictions_
            )
            self.empirical_risk_ = float(mistakes.mean())
            self._warn_if_stale(X, y, checked, ZeroOne())
        return self

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Return the label with the largest weighted vote of the clones.

        Parameters
        ----------
        X : array-like or dataframe of length n_samples
            The rows to predict, in any form that the wrapped estimator takes.
        """
        return self._predict(X)

    def _combine(self, parts: list[Any]) -> NDArray[Any]:
        choices = [self._index(part) for part in parts]
        votes = np.zeros((len(choices[0]), len(self.classes_)))
        for weight, choice in zip(self.weights_, choices, strict=True):
            votes[np.arange(len(choice)), choice] += weight
        return np.asarray(self.classes_[votes.argmax(axis=1)])

    def _index(self, predictions: Any) -> NDArray[np.intp]:
        labels = np.asarray(predictions).ravel()
        if not np.isin(labels, self.classes_).all():
            raise ValueError("estimator predicted labels that y does not have. Pass a classifier.")
        return np.searchsorted(self.classes_, labels)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator).classifier_tags
        tags.classifier_tags.multi_class = inner is None or inner.multi_class
        return tags


def _own_copy(X: Matrix) -> Matrix:
    """Copy X as the folds did. A deep copy of a pandas table is laid out in another way."""
    return take_rows(X, np.arange(len(X))) if is_pandas(X) else deepcopy(X)


def _quiet_clock(n_rows: int, groups: Any, X: Matrix, y: Any) -> Clock:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # reading the times has given them already
        return Clock.read(n_rows, groups, X, y)


def _has_columns(y: Any) -> bool:
    shape: Any = getattr(y, "shape", ())
    return len(shape) == 2 and shape[1] > 1


def _as_numbers(predictions: Any, like: FloatArray) -> FloatArray:
    """Shape a clone's predictions like the target, so that nothing broadcasts by accident."""
    values = np.asarray(predictions, dtype=np.float64).reshape(len(predictions), *like.shape[1:])
    if np.isnan(values).any():
        raise ValueError("estimator predicted NaN, whose loss is unknown. Check its fit and X.")
    return values


def own_epsilon(estimator: Any) -> float:
    """Return the ε of a support vector regressor. In other models, that name means other things."""
    estimator = final_step(estimator)
    return (
        float(estimator.epsilon) if isinstance(estimator, SVR | LinearSVR | CertifiedSVR) else 0.0
    )
