"""Forward folds: check them, and fit one model on each."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import check_cv
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import check_array, get_tags

from sklearn_stability._checks import check_count
from sklearn_stability._rows import take_columns, take_rows
from sklearn_stability._time import check_time_order, count_rows, read_times
from sklearn_stability._typing import IntArray, Matrix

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


def forward_folds(cv: Any, X: Matrix, groups: Any, max_train_size: int | None) -> list[Fold]:
    """Split by `cv`, refusing anything but disjoint test blocks that follow their training rows."""
    check_time_order(read_times(X, groups))
    n_rows = count_rows(X)
    if isinstance(cv, Integral):
        splits = _after_first_quarter(n_rows, check_count(cv, "cv"))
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


def _after_first_quarter(n_rows: int, n_folds: int) -> list[tuple[Any, Any]]:
    if n_rows <= n_folds:
        raise ValueError(
            f"{n_folds} forward folds need at least {n_folds + 1} rows, got n_samples={n_rows}. "
            "Pass more rows, or a smaller cv."
        )
    first = min(-(-n_rows // 4), n_rows - n_folds)
    return [
        (np.arange(test[0]), test) for test in np.array_split(np.arange(first, n_rows), n_folds)
    ]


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
