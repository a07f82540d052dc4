"""Fit a clone of any estimator on one fold, with its share of the fit's parameters."""

import warnings
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFECV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import check_array, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from sklearn_stability._utils import (
    IntArray,
    Matrix,
    count_rows,
    row_count,
    take_columns,
    take_rows,
)
from sklearn_stability.certification import is_library_code, is_weight, layers
from sklearn_stability.timeseries import Fold


def fit_fold(
    estimator: Any, X: Matrix, y: Any, fold: Fold, params: dict[str, Any]
) -> tuple[Any, Any]:
    """Return a clone fitted on the fold's training rows, and its predictions on the test rows."""
    cut = _cut_params(params, fold.train, count_rows(X))
    learns = all(layer.kind != "frozen" for layer in layers(estimator))
    if learns and is_classifier(estimator) and len(np.unique(y[fold.train])) == 1:
        warnings.warn(
            f"The rows before row {fold.test[0]} hold one class only, so that fold's model always "
            "predicts it. Give the fold more training rows through cv.",
            UserWarning,
            stacklevel=2,
        )
        estimator, cut = _constant_classifier(estimator), {}
    model = clone(estimator)
    try:
        training_rows = features_for(model, take_rows(X, fold.train), fold.train)
        model.fit(training_rows, take_rows(y, fold.train), **cut)
        predictions = model.predict(features_for(model, take_rows(X, fold.test), fold.train))
        if len(predictions) != len(fold.test):
            raise ValueError(
                f"estimator gave {len(predictions):,} predictions for {len(fold.test):,} rows. No "
                "step may drop rows; fill in missing values instead, for example by SimpleImputer."
            )
        return model, predictions
    except Exception as error:
        # The error keeps its type, so that whoever catches it still can.
        where = f"This happened in {fold}, of the {count_rows(X):,} rows given."
        if isinstance(error, NotFittedError):
            where += (
                " Each fold fits a clone, which forgets any earlier fit. If a part was fitted on "
                "earlier rows, keep it by putting it inside FrozenEstimator."
            )
        if len(error.args) == 1 and isinstance(error.args[0], str):
            error.args = (f"{error.args[0]}\n{where}",)
        else:
            error.__notes__ = [*getattr(error, "__notes__", ()), where]
        raise


def with_clock(estimator: Any, params: dict[str, Any], times: Any) -> dict[str, Any]:
    """Add the rows' times to `params`, addressed to each splitter inside that reads them."""
    if times is None:
        return params
    if get_config()["enable_metadata_routing"]:
        names = list(get_routing_for_object(estimator).consumes("fit", ["groups"]))
    else:
        names = _clock_parameters(estimator)
    return dict.fromkeys(names, times) | params


def features_for(model: Any, X: Matrix, train: IntArray) -> Matrix:
    """Return X, or for a precomputed kernel its columns for the model's own training rows."""
    return take_columns(X, train) if get_tags(model).input_tags.pairwise else X


def _cut_params(params: dict[str, Any], rows: IntArray, n_rows: int) -> dict[str, Any]:
    cut = dict(params)
    for name, value in params.items():
        length = row_count(value)
        if length == n_rows:
            cut[name] = take_rows(np.asarray(value) if is_weight(name) else value, rows)
        elif isinstance(value, np.ndarray) and not is_weight(name):
            cut[name] = value.copy()  # a fit may write into it, as into coef_init
        elif length is not None and name.rpartition("__")[2] == "sample_weight":
            raise ValueError(
                f"{name} has {length:,} entries, but X has {n_rows:,} rows. Give one weight for "
                "each row of X, which has fewer rows than the series if make_lagged built it."
            )
    return cut


def _clock_parameters(estimator: Any) -> list[str]:
    """Return the fit parameters that lead to a splitter, when metadata routing is off."""
    kind = next(layers(estimator)).kind
    if kind == "pipeline":
        steps = estimator.steps
        return [f"{prefix}__{name}" for prefix, step in steps for name in _clock_parameters(step)]
    if kind == "target":
        return _clock_parameters(estimator.regressor)
    if kind == "frozen" or not hasattr(estimator, "cv"):
        return []
    if kind != "search" and not isinstance(estimator, RFECV):
        return ["groups"] if has_fit_parameter(estimator, "groups") else []
    # A search keeps `groups` for its own splitter, and hands on the rest.
    inner = [name for name in _clock_parameters(estimator.estimator) if name != "groups"]
    cv = estimator.cv
    reads_groups = hasattr(cv, "split") and (
        not is_library_code(cv) or get_routing_for_object(cv).consumes("split", ["groups"])
    )
    return ["groups", *inner] if reads_groups else inner


def _constant_classifier(estimator: Any) -> Any:
    """Return a constant classifier for a fold with one class, which checks X like the real one."""
    if hasattr(estimator, "steps") or hasattr(estimator, "estimator"):
        return DummyClassifier()  # there is no telling what a composite accepts
    finite = not get_tags(estimator).input_tags.allow_nan
    checks = {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": finite}
    return make_pipeline(FunctionTransformer(check_array, kw_args=checks), DummyClassifier())
