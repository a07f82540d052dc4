"""Support vector regression with a free intercept, by scikit-learn's own `SVR`."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVR

from sklearn_stability._utils import FloatArray, Matrix
from sklearn_stability.kernels import Gram
from sklearn_stability.solvers._resources import Resources
from sklearn_stability.solvers._solution import Solution

# libsvm has no limit of its own, and never ends on some badly scaled problems.
_ITERATIONS_PER_ROW = 10_000
# Past this gamma·‖x‖², libsvm's distance formula loses more than its float32 cache does.
_LARGEST_SAFE_EXPONENT = 1e6


@dataclass(frozen=True)
class FreeSolution(Solution):
    """A solution to which a constant must be added."""

    intercept: float = 0.0


def solve_free_svr(
    gram: Gram,
    y: FloatArray,
    C: float,
    epsilon: float,
    *,
    weights: FloatArray | None,
    max_iter: int,
    resources: Resources,
    **svr_parameters: Any,
) -> FreeSolution:
    """Fit `SVR` on the rows with positive weight, and index its result by all the rows."""
    weights = np.ones(len(y)) if weights is None else weights
    kept = np.flatnonzero(weights)
    X, kernel_parameters = _libsvm_input(gram.subset(kept), resources)
    if max_iter == -1:
        max_iter = _ITERATIONS_PER_ROW * len(kept)
    max_iter = min(max_iter, 2**31 - 1)  # libsvm counts in a C int
    svr = SVR(C=C, epsilon=epsilon, max_iter=max_iter, **kernel_parameters, **svr_parameters)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the estimator gives its own
        svr.fit(X, y[kept], sample_weight=weights[kept])

    coef = np.zeros(len(y))
    dual_coef = svr.dual_coef_
    coef[kept[svr.support_]] = (dual_coef.toarray() if sparse.issparse(dual_coef) else dual_coef)[0]
    fitted, intercept = gram.dot(coef), float(svr.intercept_[0])
    errors = y - fitted - intercept
    row_gaps = C * weights * np.maximum(np.abs(errors) - epsilon, 0)
    row_gaps += epsilon * np.abs(coef) - coef * errors
    gap = np.maximum(row_gaps, 0).sum(keepdims=True) / (C * weights.sum())
    return FreeSolution(
        coef, fitted, gap, int(svr.n_iter_), svr.fit_status_ == 0, "libsvm", intercept=intercept
    )


def _libsvm_input(gram: Gram, resources: Resources) -> tuple[Matrix, dict[str, Any]]:
    """Return X and the kernel's parameters, precomputing what libsvm lacks or would get wrong."""
    kernel, X = gram.kernel, gram.X
    name = "poly" if kernel.name == "polynomial" else kernel.name
    native = name in ("linear", "rbf", "sigmoid", "precomputed")
    native |= name == "poly" and kernel.degree % 1 == 0 and kernel.degree < 2**31
    if name == "rbf" and _exponent(X, kernel.gamma) > _LARGEST_SAFE_EXPONENT:
        X = X if sparse.issparse(X) else X - X.mean(axis=0)
        native = _exponent(X, kernel.gamma) <= _LARGEST_SAFE_EXPONENT
    if not native:
        resources.require(gram.n_rows**2, f"SVR with this kernel on {gram.n_rows:,} rows")
        return gram.block(slice(None), slice(None)), {"kernel": "precomputed"}
    if sparse.issparse(X):  # libsvm takes 32-bit indices only
        X = sparse.csr_matrix(
            (X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), shape=X.shape
        )
    degree = int(kernel.degree) if name == "poly" else 0
    shape = {"gamma": kernel.gamma, "degree": degree, "coef0": kernel.coef0}
    return X, {"kernel": name, **shape}


def _exponent(X: Matrix, gamma: float | None) -> float:
    return float((gamma or 0.0) * X.shape[1] * abs(X).max() ** 2)
