"""However the data is held, the result is that of a clean array, or an error names the cause."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from kinds import KINDS, target_for
from scipy import sparse
from sklearn.base import clone

from sklearn_stability import CertifiedKernelRidge, CertifiedPerceptron, CertifiedSVC, CertifiedSVR
from sklearn_stability.mixing import IID

NAMES = ["a", "b", "c"]
# This span holds a change to summer time.
TIMES = pd.date_range("2021-03-27", periods=80, freq="h", tz="Europe/Berlin")


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def with_duplicates(X):
    halves = np.repeat(X / 2, 2, axis=1).ravel()
    return sparse.csr_matrix(
        (halves, np.tile([0, 0, 1, 1, 2, 2], len(X)), 6 * np.arange(len(X) + 1))
    )


def with_long_indices(X):
    matrix = sparse.csr_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


CONTAINERS = {
    "lists": (np.ndarray.tolist, np.ndarray.tolist),
    "read-only": (read_only, read_only),
    "fortran and strided": (np.asfortranarray, lambda y: np.repeat(y, 2)[::2]),
    "reversed strides": (lambda X: X[::-1].copy()[::-1], lambda y: y[::-1].copy()[::-1]),
    "big-endian": (lambda X: X.astype(">f8"), lambda y: y.astype(y.dtype.newbyteorder())),
    "long double": (lambda X: X.astype(np.longdouble), np.asarray),
    "unmasked": (np.ma.asarray, np.ma.asarray),
    "pandas with a zone": (lambda X: pd.DataFrame(X, TIMES, NAMES), lambda y: pd.Series(y, TIMES)),
    "pandas with repeated labels": (
        lambda X: pd.DataFrame(X, np.zeros(80, int)),
        lambda y: pd.Series(y, np.zeros(80, int)),
    ),
    "pandas nullable": (
        lambda X: pd.DataFrame(X, columns=NAMES).convert_dtypes(),
        lambda y: pd.Series(y).convert_dtypes(),
    ),
    "pandas on arrow": (
        lambda X: pd.DataFrame(X, columns=NAMES).convert_dtypes(dtype_backend="pyarrow"),
        lambda y: pd.Series(y).convert_dtypes(dtype_backend="pyarrow"),
    ),
    "polars": (lambda X: pl.DataFrame(X, schema=NAMES), pl.Series),
    "arrow": (lambda X: pa.table(dict(zip(NAMES, X.T, strict=True))), pa.array),
    "csc": (sparse.csc_matrix, np.asarray),
    "coo array": (sparse.coo_array, np.asarray),
    "lil": (sparse.lil_matrix, np.asarray),
    "csr with duplicates": (with_duplicates, np.asarray),
    "csr with long indices": (with_long_indices, np.asarray),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("container", CONTAINERS)
def test_same_result_and_the_caller_s_data_is_untouched(rows, kind, container):
    X, y = rows[0][:80], target_for(kind, rows[1][:80])
    held = [hold(values) for hold, values in zip(CONTAINERS[container], (X, y), strict=True)]
    model = clone(KINDS[kind])
    wrapped = hasattr(model, "estimator")
    if kind == "svr":  # rounding can lead the solver to another point within its tolerance
        model.set_params(tol=1e-12)
    if wrapped and sparse.issparse(held[0]):  # scikit-learn's own take another solver when sparse
        inner = CertifiedSVC if kind == "classifier" else CertifiedKernelRidge
        model.set_params(estimator=inner(kernel="rbf", gamma=1.0))
    before = pickle.dumps(copy.deepcopy(held)) if sparse.issparse(held[0]) else None
    clean, found = clone(model).fit(X, y), model.fit(*held)
    np.testing.assert_allclose(found.predict(held[0]), clean.predict(X), atol=1e-6)
    expected = clean.certificate(0.05, IID()).value
    assert found.certificate(0.05, IID()).value == pytest.approx(expected, rel=1e-4)
    if before is not None and held[0].format == "csr":
        np.testing.assert_array_equal(held[0].data, pickle.loads(before)[0].data)
    np.testing.assert_array_equal(held[0].toarray() if before else np.asarray(held[0]), X)
    np.testing.assert_array_equal(np.asarray(held[1]), y)


@pytest.mark.parametrize(
    "model",
    [CertifiedKernelRidge(), CertifiedSVR(), CertifiedSVC(), CertifiedPerceptron()],
    ids=repr,
)
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda X: np.ma.masked_greater(X, 0.9), "masked"),
        (lambda X: pd.DataFrame({"a": X[:, 0], "time": TIMES}), "holds times"),
        (lambda X: pl.DataFrame({"a": X[:, 0], "time": TIMES}), "holds times"),
        (lambda X: TIMES.to_numpy("datetime64[s]")[:, None], "holds times"),
        (lambda X: pd.DataFrame(X).convert_dtypes().mask(X > 0.9), "NaN"),
        (lambda X: pl.DataFrame({"a": [None, *X[1:, 0]]}), "NaN"),
        (lambda X: X + 1j, "Complex"),
        (lambda X: pd.DataFrame({"a": X[:, 0], "b": "text"}), "could not convert"),
        (lambda X: X[:, 0], "2D array"),
        (lambda X: X[:-1], "inconsistent numbers of samples"),
    ],
)
def test_errors_name_the_cause(rows, model, spoil, cause):
    with pytest.raises(ValueError, match=cause):
        clone(model).fit(spoil(rows[0][:80]), rows[1][:80] > 0.55)


@pytest.mark.parametrize("kind", KINDS)
def test_columns_in_another_order_are_refused(rows, kind):
    X = pd.DataFrame(rows[0], columns=NAMES)
    model = clone(KINDS[kind]).fit(X, target_for(kind, rows[1]))
    assert list(model.feature_names_in_) == NAMES
    with pytest.raises(ValueError, match="feature names"):
        model.predict(X[NAMES[::-1]])


@pytest.mark.parametrize("container", CONTAINERS)
def test_the_perceptron_makes_the_same_mistakes(rows, container):
    X, y = rows[0][:80], target_for("svc", rows[1][:80])
    held = [hold(values) for hold, values in zip(CONTAINERS[container], (X, y), strict=True)]
    clean, found = (CertifiedPerceptron(gamma=1.0).fit(*data) for data in ((X, y), held))
    np.testing.assert_allclose(found.decision_function(held[0]), clean.decision_function(X))
    assert found.n_mistakes_ == clean.n_mistakes_
