"""A transformer that learns only from the first rows, so that later ones can certify the model."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, TransformerMixin, clone
from sklearn.utils import get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from sklearn_stability._compat import stored
from sklearn_stability._utils import (
    IntArray,
    Matrix,
    all_or_nothing,
    check_count,
    check_number,
    count_rows,
    spread_rows,
    take_rows,
)
from sklearn_stability.certification._wrappers._calendar_use import MOST_ROWS
from sklearn_stability.certification._wrappers._input_form import KeepsInputForm
from sklearn_stability.certification._wrappers._rounding import single_row_assumptions
from sklearn_stability.certification._wrappers._row_order import RowOrder
from sklearn_stability.certification._wrappers._row_probe import changes_output
from sklearn_stability.certification._wrappers._trends import trend_assumptions
from sklearn_stability.timeseries import Clock


@stored
class EarlyFit(KeepsInputForm, MetaEstimatorMixin, TransformerMixin, BaseEstimator):
    """Fit a transformer on the first rows only, and transform all rows with it.

    A scaler that has seen every row makes a kernel model's certificate indicative. Inside
    `EarlyFit` it does not: `certify` counts only the rows that come after those that it saw. The
    model itself is still fitted on all rows, which must be in time order.

    Parameters
    ----------
    transformer : transformer
        A scaler, an encoder, a feature selector, or a pipeline or union of them. It is cloned.
        It gets no sample weights, since those may have been computed from later rows.
    train_size : float or int, default=0.25
        The share or the number of the first rows that it is fitted on. Choose it before you look
        at the data. Up to a quarter costs almost nothing in the bound.

    Attributes
    ----------
    transformer_ : transformer
        The fitted clone.
    n_early_rows_ : int
        The number of rows that it was fitted on.
    n_samples_seen_ : int
        The number of rows that `fit` was given.

    See Also
    --------
    certify : Certify a pipeline that holds this step.

    Examples
    --------
    >>> from sklearn.preprocessing import StandardScaler
    >>> step = EarlyFit(StandardScaler(), train_size=2)
    >>> step.fit_transform([[0.0], [2.0], [9.0]]).ravel().tolist()
    [-1.0, 1.0, 8.0]
    """

    def __init__(self, transformer: Any, train_size: float = 0.25) -> None:
        self.transformer = transformer
        self.train_size = train_size

    def fit(self, X: Matrix, y: Any = None) -> "EarlyFit":
        """Fit a clone of the transformer on the first rows of X and y.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            All the rows, in time order.
        y : array-like of shape (n_samples,), optional
            Their targets, for a transformer that uses them.
        """
        with all_or_nothing(self):
            self._fit(*indexable(X, y))
        return self

    def _fit(self, X: Matrix, y: Any) -> None:
        n_rows = count_rows(X)
        self._note_form(X)
        # Later steps get neither the index nor the original values of the lags.
        order = RowOrder.read(X, y)
        first = np.arange(self._count_early_rows(n_rows, order.clock))
        targets = None if y is None else take_rows(y, first)
        self.transformer_ = clone(self.transformer).fit(take_rows(X, first), targets)
        self.n_early_rows_, self.n_samples_seen_ = len(first), n_rows
        trends = trend_assumptions(X, partial(self._reads, X))
        alone = single_row_assumptions(self.transformer_, X)
        self._order = replace(order, assumptions=(*order.assumptions, *trends, *alone))
        self._disorder = order.describe_disorder(X, y)
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
            if hasattr(self.transformer_, name):
                setattr(self, name, getattr(self.transformer_, name))

    def transform(self, X: Matrix) -> Matrix:
        """Transform any rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to transform.
        """
        check_is_fitted(self)
        try:
            apply = self.transformer_.transform
            return apply(self._in_fitted_form(X, apply))
        except ValueError as error:
            if "unknown categories" not in str(error):
                raise
            raise ValueError(
                f"{error}. EarlyFit saw only the first {self.n_early_rows_:,} rows. List all the "
                "encoder's categories in advance, or set its handle_unknown."
            ) from error

    @available_if(lambda self: hasattr(self.transformer, "inverse_transform"))  # type: ignore[untyped-decorator]
    def inverse_transform(self, X: Matrix) -> Matrix:
        """Undo `transform`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features_out)
            Transformed rows.
        """
        check_is_fitted(self)
        return self.transformer_.inverse_transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Return the names of the transformer's output columns.

        Parameters
        ----------
        input_features : array-like of str, optional
            The names of the input columns.
        """
        check_is_fitted(self)
        return self.transformer_.get_feature_names_out(input_features)

    def set_output(self, *, transform: str | None = None) -> "EarlyFit":
        """Choose the container that this step returns, and that the steps inside it pass on.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            "pandas" and "polars" give a dataframe of that library. None leaves the choice as it is.
        """
        for inner in (self.transformer, getattr(self, "transformer_", None)):
            if inner is not None and hasattr(inner, "set_output"):
                inner.set_output(transform=transform)
        super().set_output(transform=transform)
        return self

    def _reads(self, X: Matrix, further: Callable[[IntArray], Matrix]) -> bool:
        rows = spread_rows(count_rows(X), MOST_ROWS)
        return changes_output(self.transformer_, take_rows(X, rows), further(rows))

    def _count_early_rows(self, n_rows: int, clock: Clock | None) -> int:
        if not isinstance(self.train_size, Integral):
            count = math.ceil(
                check_number(self.train_size, "train_size", above=0, below=1) * n_rows
            )
            if clock is None or clock.times is None or count >= n_rows:
                return count
            # Rows of one time stay on one side, as they do in a wrapper's folds.
            return int(np.searchsorted(clock.times, clock.times[count])) or count
        if check_count(self.train_size, "train_size") > n_rows:
            raise ValueError(
                f"train_size={self.train_size} is more than the {n_rows} rows given "
                f"(n_samples={n_rows}). Lower it, or give it as a share such as 0.25."
            )
        return int(self.train_size)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.transformer)
        tags.input_tags, tags.target_tags = inner.input_tags, inner.target_tags
        tags.transformer_tags = inner.transformer_tags or tags.transformer_tags
        return tags
