"""Turn the ways that people hold data into clean float64 arrays, without touching theirs."""

from typing import Any

import numpy as np
from narwhals.dependencies import get_pyarrow
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, validate_data

from sklearn_stability._utils import FloatArray, Matrix


def validate_features(estimator: Any, X: Matrix, *, reset: bool) -> Matrix:
    """Return X as a float64 array or CSR matrix. For a fit, it is the estimator's own copy."""
    if reset and _is_clean(X, ndim=2):
        vars(estimator).pop("feature_names_in_", None)
        estimator.n_features_in_ = X.shape[1]
        return np.array(X, order="C")
    is_named = hasattr(estimator, "feature_names_in_")
    if not (reset or is_named) and _is_clean(X, ndim=2) and X.shape[1] == estimator.n_features_in_:
        return np.ascontiguousarray(X)
    _check_values(X, "X")
    X = validate_data(
        estimator, X, accept_sparse="csr", dtype=np.float64, order="C", copy=reset, reset=reset
    )
    if sparse.issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def validate_targets(estimator: Any, y: Any, n_rows: int, *, multi_output: bool) -> FloatArray:
    """Return a float64 copy of a regression target."""
    if _is_clean(y, ndim=1) and len(y) == n_rows:
        return np.array(y)
    _check_values(y, "y")
    if y is not None:
        y = check_array(y, ensure_2d=False, dtype=np.float64, copy=True, input_name="y")
    y = _validate_y(estimator, y, n_rows, multi_output)
    return np.ascontiguousarray(y)


def validate_labels(estimator: Any, y: Any, n_rows: int) -> NDArray[Any]:
    """Return class labels as a flat array."""
    if _is_binary(y) and len(y) == n_rows:
        return np.ascontiguousarray(y)
    _check_unmasked(y, "y")
    labels = _validate_y(estimator, y, n_rows, multi_output=False)
    is_cast = labels.dtype.kind == "f" and np.asarray(y).dtype.kind != "f"
    if is_cast and np.abs(labels).max() >= 2**53:
        raise ValueError(
            "y holds whole numbers that were read as floats, and are so large that different "
            "labels may have become one. Convert them first, as in y.astype('int64')."
        )
    check_classification_targets(labels)
    return labels


def validate_weights(sample_weight: Any, n_rows: int) -> FloatArray | None:
    """Return a float64 copy of non-negative weights, or None if there are none."""
    if sample_weight is None:
        return None
    _check_values(sample_weight, "sample_weight")
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights: FloatArray = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight must have shape ({n_rows},), one weight for each row of X, but it has "
            f"shape {weights.shape}."
        )
    if weights.min() < 0:
        raise ValueError(
            f"sample_weight must not be negative, but row {weights.argmin()} has "
            f"{weights.min():g}. Use a weight of zero to leave a row out of the fit."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero on every row. Give at least one row some weight.")
    return weights


def _is_clean(values: Any, ndim: int) -> bool:
    """Tell whether this is a finite float64 array, which scikit-learn would pass as it is.

    Its own checks take longer than a small fit does.
    """
    if type(values) is not np.ndarray or values.dtype != np.float64 or values.ndim != ndim:
        return False
    return bool(values.size and -np.inf < values.min() and values.max() < np.inf)


def _is_binary(y: Any) -> bool:
    """Tell whether this is a flat array of one or two small whole numbers, so surely of labels."""
    if type(y) is not np.ndarray or y.dtype.kind not in "biuf" or y.ndim != 1 or not y.size:
        return False
    low, high = y.min(), y.max()
    is_whole = all(float(end).is_integer() and abs(float(end)) < 2**31 for end in (low, high))
    return is_whole and bool(((y == low) | (y == high)).all())


def _validate_y(estimator: Any, y: Any, n_rows: int, multi_output: bool) -> NDArray[Any]:
    # With no X, validate_data forgets the feature names, so they are put back.
    names = {name: value for name, value in vars(estimator).items() if name == "feature_names_in_"}
    checked: NDArray[Any] = validate_data(estimator, y=y, multi_output=multi_output)
    vars(estimator).update(names)
    if len(checked) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} and {len(checked)}."
        )
    return checked


def _check_unmasked(values: Any, name: str) -> None:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        # A filled-in target would be certified as if it had been observed.
        way_out = "Drop their rows" if name == "y" else "Fill them in, or drop their rows"
        raise ValueError(f"{name} has masked entries. {way_out}.")


def _check_values(values: Any, name: str) -> None:
    """Refuse what NumPy would silently turn into misleading numbers."""
    _check_unmasked(values, name)
    for dtype in _column_types(values):
        if _is_temporal(dtype):
            raise ValueError(
                f"{name} holds times ({dtype}), whose unit would silently set the scale. Move them "
                "to the index, or convert them to numbers in a unit of your choice."
            )


def _column_types(values: Any) -> Any:
    if arrow := get_pyarrow():
        if isinstance(values, arrow.Table | arrow.RecordBatch):
            return values.schema.types
        if isinstance(values, arrow.Array | arrow.ChunkedArray):
            return [values.type]
    dtypes = getattr(values, "dtypes", None)
    return dtypes if hasattr(dtypes, "__iter__") else [getattr(values, "dtype", None)]


def _is_temporal(dtype: Any) -> bool:
    if (arrow := get_pyarrow()) and isinstance(dtype, arrow.DataType):
        return bool(arrow.types.is_temporal(dtype))
    return getattr(dtype, "is_temporal", bool)() or getattr(dtype, "kind", None) in ("m", "M")
