"""Hand new rows to a wrapped part in the form that it was fitted and tested on."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from sklearn_stability._utils import Matrix, count_rows, take_rows
from sklearn_stability.timeseries import is_pandas


class KeepsInputForm:
    """A step may read columns by position, or treat a stored zero unlike one that is left out."""

    # Earlier releases recorded neither.
    _labels: tuple[str, ...] = ()
    _was_sparse: bool | None = None

    def _note_form(self, X: Matrix) -> None:
        self._labels, self._was_sparse = _labels_of(X), bool(sparse.issparse(X))

    def _in_fitted_form(self, X: Matrix, apply: Callable[[Matrix], Any]) -> Matrix:
        """Return X like the rows of the fit. `apply` gets a row as given, and so may refuse it."""
        fitted, given = self._labels or tuple(getattr(self, "feature_names_in_", ())), _labels_of(X)
        is_moved = fitted and given != fitted and all(given.count(name) == 1 for name in fitted)
        if not is_moved and self._was_sparse in (None, sparse.issparse(X)):
            return X
        rows = X.tocsr() if sparse.issparse(X) else X
        apply(take_rows(rows, np.arange(count_rows(rows))[:1]))
        if is_moved:
            places = [given.index(name) for name in fitted]
            return X.iloc[:, places] if is_pandas(X) else _select(X, list(fitted))
        return sparse.csr_matrix(np.asarray(X)) if self._was_sparse else X.toarray()


def _select(X: Matrix, names: list[str]) -> Matrix:
    return X.select(names) if hasattr(type(X), "select") else X[names]


def _labels_of(X: Matrix) -> tuple[str, ...]:
    """Return a table's column names. Numbers are no names, since they may be mere positions."""
    labels = X.column_names if hasattr(type(X), "column_names") else getattr(X, "columns", ())
    return tuple(map(str, labels)) if all(isinstance(x, str | tuple) for x in labels) else ()
