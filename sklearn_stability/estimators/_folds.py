"""Forward folds: check them, and fit one model on each."""

import warnings
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import check_cv
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import check_array, get_tags

from sklearn_stability._checks import check_count
from sklearn_stability._rows import take_columns, take_rows
from sklearn_stability._time import Times, count_rows
from sklearn_stability._typing import IntArray, Matrix
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.estimators._order import ordered_times, warn_if_shuffled

_WAY_OUT = "Use a forward splitter, such as GapTimeSeriesSplit or TimeSeriesSplit."


@dataclass(frozen=True, eq=False)
class Fold:
    """Training rows, and the later rows on which their model is tested."""

    train: IntArray
    test: IntArray

    @property
    def lags(self) -> IntArray:
        """How far each test row lies after the last training row."""
        return np.asarray(self.test - self.train.max())


def forward_folds(
    cv: Any, X: Matrix, groups: Any, max_train_size: int | None, y: Any = None
) -> list[Fold]:
    """Split by `cv`, refusing anything but disjoint test blocks that follow their training rows."""
    times, n_rows = ordered_times(X, y, groups), count_rows(X)
    if times is None:
        warn_if_shuffled(X, y)
    if isinstance(cv, Integral):
        splits = _after_first_quarter(n_rows, check_count(cv, "cv"), times)
    else:
        splitter = check_cv(cv)
        # The target is withheld, so that the folds cannot depend on it.
        blank = np.zeros(n_rows)
        splits = list(
            splitter.split(X, blank) if groups is None else splitter.split(X, blank, groups)
        )
    if not splits:
        raise ValueError(f"cv gave no folds; a generator can be used only once. {_WAY_OUT}")

    folds = []
    for number, (train, test) in enumerate(splits):
        train, test = _positions(train, n_rows, number), np.sort(_positions(test, n_rows, number))
        if train.max() >= test[0]:
            raise ValueError(
                f"cv is not forward: fold {number} trains on row {train.max()} and tests on row "
                f"{test[0]}, but every test row must follow every training row. {_WAY_OUT}"
            )
        if max_train_size is not None:
            train = np.sort(train)[-check_count(max_train_size, "max_train_size") :]
        folds.append(Fold(train, test))
    uses = np.bincount(np.concatenate([fold.test for fold in folds]))
    if uses.max() > 1:
        raise ValueError(f"cv tests on row {uses.argmax()} more than once. {_WAY_OUT}")
    return sorted(folds, key=lambda fold: int(fold.test[0]))


def fit_fold(
    estimator: Any, X: Matrix, y: Any, fold: Fold, params: dict[str, Any]
) -> tuple[Any, Any]:
    """Return a clone fitted on the fold's training rows, and its predictions on the test rows."""
    n_rows = count_rows(X)
    cut = {
        name: take_rows(value, fold.train) if _has_rows(value, n_rows) else value
        for name, value in params.items()
    }
    if is_classifier(estimator) and len(np.unique(y[fold.train])) == 1:
        warnings.warn(
            f"The rows before row {fold.test[0]} hold one class only, so that fold's model always "
            "predicts it. Give the fold more training rows through cv.",
            UserWarning,
            stacklevel=2,
        )
        estimator, cut = _constant_classifier(estimator), {}
    model = clone(estimator)
    training_rows = features_for(model, take_rows(X, fold.train), fold.train)
    model.fit(training_rows, take_rows(y, fold.train), **cut)
    return model, model.predict(features_for(model, take_rows(X, fold.test), fold.train))


def side_channels(estimator: Any, params: dict[str, Any], n_rows: int) -> tuple[Assumption, ...]:
    """Name what reaches every fold's model whole, and so could carry test rows into it."""
    found = [
        Assumption(
            f"fit_parameter:{name}",
            FROM_DATA,
            f"The fit parameter {name!r} went to every fold whole, so it may hold test rows.",
            "Let the estimator take its validation rows from its own training rows.",
        )
        for name, value in params.items()
        if _holds_data(value) and not _has_rows(value, n_rows)
    ]
    parts = [estimator, *estimator.get_params().values()]
    if any(isinstance(part, FrozenEstimator) for part in parts):
        statement = "A frozen part of the model was fitted only on rows before all the given ones."
        found.append(
            Assumption("frozen", DECLARED, statement, proviso="nothing frozen has seen it")
        )
    if isinstance(final_step(estimator), FrozenEstimator):
        warnings.warn(
            "estimator is frozen, so no fold refits it. The certificate is false if it was fitted "
            "on these rows; in that case pass it unfrozen.",
            UserWarning,
            stacklevel=4,
        )
    return tuple(found)


def final_step(estimator: Any) -> Any:
    """Return the estimator at the end of any nested pipelines."""
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[-1][1]
    return estimator


def features_for(model: Any, X: Matrix, train: IntArray) -> Matrix:
    """Return X, or for a precomputed kernel its columns for the model's own training rows."""
    return take_columns(X, train) if get_tags(model).input_tags.pairwise else X


def _constant_classifier(estimator: Any) -> Any:
    """Stand in for a classifier that cannot fit one class, and still refuse the X it would."""
    if hasattr(estimator, "steps") or hasattr(estimator, "estimator"):
        return DummyClassifier()  # there is no telling what a composite accepts
    finite = not get_tags(estimator).input_tags.allow_nan
    checks = {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": finite}
    return make_pipeline(FunctionTransformer(check_array, kw_args=checks), DummyClassifier())


def _after_first_quarter(n_rows: int, n_folds: int, times: Times | None) -> list[tuple[Any, Any]]:
    first = min(-(-n_rows // 4), n_rows - n_folds)
    starts = first + np.arange(n_folds) * (n_rows - first) // n_folds
    if times is not None and first > 0:
        starts = np.searchsorted(times, times[starts])  # equal times stay on one side
    if np.any(np.diff(starts, prepend=0) < 1):
        raise ValueError(
            f"n_samples={n_rows} has too few rows or distinct times for {n_folds} forward folds. "
            "Pass more rows, or a smaller cv."
        )
    return [(np.arange(start), np.arange(start, end)) for start, end in pairwise([*starts, n_rows])]


def _positions(rows: Any, n_rows: int, number: int) -> IntArray:
    try:
        # Indexing resolves masks and negative positions as the estimator's own indexing would.
        positions: IntArray = np.arange(n_rows)[np.asarray(rows)]
    except IndexError as error:
        raise ValueError(f"cv must give row positions, but fold {number} has: {error}") from error
    if positions.ndim != 1 or positions.size == 0:
        raise ValueError(f"cv gave fold {number} no training rows or no test rows. {_WAY_OUT}")
    return positions


def _has_rows(value: Any, n_rows: int) -> bool:
    shape = getattr(value, "shape", (len(value),) if isinstance(value, list | tuple) else ())
    return tuple(shape[:1]) == (n_rows,)


def _holds_data(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(isinstance(item, list | tuple) or _holds_data(item) for item in value)
    return len(getattr(value, "shape", ())) > 0
