"""Check an estimator's kernel parameters, and freeze them into a Kernel."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.gaussian_process.kernels import Kernel as ProcessKernel
from sklearn.metrics.pairwise import kernel_metrics

from sklearn_stability._utils import FloatArray, Matrix, check_number, check_option
from sklearn_stability.kernels import Kernel

_USE_GAMMA = ("rbf", "laplacian", "chi2", "poly", "polynomial", "sigmoid")


def ridge_kernel(estimator: Any, n_features: int, offset: float) -> Kernel:
    """Read the parameters as `KernelRidge` does: a callable takes two rows."""
    params = estimator.kernel_params
    if params is not None and not isinstance(params, Mapping):
        raise ValueError(f"kernel_params must be a dict or None, got {params!r}.")
    gamma = estimator.gamma
    if gamma is None:
        gamma = 1.0 if _name(estimator.kernel) == "chi2" else 1 / n_features
    return _freeze(estimator, gamma, offset, params=copy.deepcopy(params), row_wise=True)


def svm_kernel(estimator: Any, X: Matrix, weights: FloatArray | None, offset: float) -> Kernel:
    """Read the parameters as `SVR` and `SVC` do: a callable takes two matrices."""
    gamma = estimator.gamma
    if isinstance(gamma, str):
        check_option(gamma, "gamma", ("scale", "auto"))
        gamma = 1 / X.shape[1]
        if reads_gamma(estimator):
            variance = _variance(X if weights is None else X[weights > 0])
            gamma = gamma / variance if variance else 1.0
    return _freeze(estimator, gamma, offset)


def reads_gamma(estimator: Any) -> bool:
    """Whether a support vector machine's kernel depends on the training rows."""
    return _name(estimator.gamma) == "scale" and _name(estimator.kernel) in _USE_GAMMA


def _name(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _variance(X: Matrix) -> float:
    if not sparse.issparse(X):
        return float(X.var())
    size, mean = X.shape[0] * X.shape[1], X.mean()
    return float((np.square(X.data - mean).sum() + (size - X.nnz) * mean**2) / size)


def _freeze(estimator: Any, gamma: object, offset: float, **calling: Any) -> Kernel:
    function = estimator.kernel
    if isinstance(function, ProcessKernel):
        function = copy.deepcopy(function)  # set_params changes such a kernel in place
    elif not callable(function):
        check_option(function, "kernel", (*sorted(kernel_metrics()), "precomputed"))
    return Kernel(
        function,
        gamma=check_number(gamma, "gamma", at_least=0),
        degree=check_number(estimator.degree, "degree", at_least=0),
        coef0=check_number(estimator.coef0, "coef0"),
        offset=offset,
        **calling,
    )
