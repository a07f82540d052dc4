"""Compiled loops for the RBF kernel. docs/proofs/rounding.md derives their error.

The dense inner loops run over contiguous columns, so that they are vectorised.
"""

from typing import Any

import numpy as np

from sklearn_stability._utils import FloatArray, compiled, compiled_sum

#: Features that one pass over a panel handles. Their number is padded to a multiple of this.
GROUP = 4

_LOG2_E = 1.4426950408889634
# (2^f − 1)/f, interpolated at the Chebyshev points of [−1/2, 1/2]; the constant comes first.
_POLYNOMIAL = (
    0.6931471805599453,
    0.24022650695910097,
    0.0555041086648216,
    0.009618129107606888,
    0.0013333558146416936,
    0.0001540353044173605,
    1.525273382983612e-05,
    1.321544258792169e-06,
    1.0178062445845774e-07,
    7.072585949269223e-09,
    4.4549605981865186e-10,
)
_ROUGH_POLYNOMIAL = tuple(
    np.float32(c)
    for c in (0.6931472, 0.2402265, 0.05550357, 0.009618083, 0.0013390863, 0.00015453163)
)
# Floats of this size are 1 apart, so adding one rounds to a whole k. The sum's low bits then hold
# k plus the bias of the format's exponent.
_ROUNDER = 1.5 * 2.0**52 + 1023
_ROUGH_ROUNDER = np.float32(1.5 * 2.0**23 + 127)


@compiled
def _exp(t: Any) -> Any:
    """Return exp(t) = 2^k·2^f for t ≤ 1, in the precision of t. What would underflow is 0."""
    if isinstance(t, np.float32):
        return _rough_exp(t)
    t = -709.0 if t < -709.0 else t  # k = −1023 there, which gives the bits of 0
    rounded = t * _LOG2_E + _ROUNDER
    f = t * _LOG2_E - (rounded - _ROUNDER)
    # Estrin's scheme: unlike Horner's, few of its steps wait for each other.
    c, f2 = _POLYNOMIAL, f * f
    f4 = f2 * f2
    low = (c[0] + c[1] * f) + (c[2] + c[3] * f) * f2
    middle = (c[4] + c[5] * f) + (c[6] + c[7] * f) * f2
    high = (c[8] + c[9] * f) + c[10] * f2
    value = low + (middle + high * f4) * f4
    return (value * f + 1.0) * np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)


@compiled
def _rough_exp(t: Any) -> Any:
    t = np.float32(-88) if t < np.float32(-88) else t
    rounded = t * np.float32(_LOG2_E) + _ROUGH_ROUNDER
    f = t * np.float32(_LOG2_E) - (rounded - _ROUGH_ROUNDER)
    c, f2 = _ROUGH_POLYNOMIAL, f * f
    value = (c[0] + c[1] * f) + ((c[2] + c[3] * f) + (c[4] + c[5] * f) * f2) * f2
    power = np.int32(np.float32(rounded).view(np.int32) << 23).view(np.float32)
    return (value * f + np.float32(1)) * power


@compiled
def exp_in_place(values: FloatArray) -> None:
    """Overwrite a flat array of exponents, none above 1, with their exponentials."""
    for j in range(len(values)):
        values[j] = _exp(values[j])


@compiled
def _work_space(panels: FloatArray) -> FloatArray:
    """Return room for one row of a panel, starting on a cache line."""
    space = np.empty(panels.shape[2] + 16, panels.dtype)
    start = (64 - np.int64(space.ctypes.data) % 64) // space.itemsize
    return space[start : start + panels.shape[2]]


@compiled
def _distances(X: FloatArray, i: int, panels: FloatArray, p: int, out: FloatArray) -> None:
    """Write the squared distances from row i to the columns of panel p."""
    for k in range(0, X.shape[1], GROUP):
        x0, x1, x2, x3 = X[i, k], X[i, k + 1], X[i, k + 2], X[i, k + 3]
        for j in range(len(out)):
            a, b = x0 - panels[p, k, j], x1 - panels[p, k + 1, j]
            c, d = x2 - panels[p, k + 2, j], x3 - panels[p, k + 3, j]
            squares = a * a + b * b + c * c + d * d
            out[j] = out[j] + squares if k else squares


@compiled_sum
def _dot(values: FloatArray, coef: FloatArray, p: int) -> Any:
    total = values.dtype.type(0)
    for j in range(len(values)):
        total += values[j] * coef[p, j]
    return total


@compiled
def fill_rbf(X: FloatArray, panels: FloatArray, scale: Any, offset: Any, out: FloatArray) -> None:
    """Write exp(scale·distance²) + offset for each row and column."""
    width = panels.shape[2]
    values = _work_space(panels)
    for p in range(len(panels)):
        for i in range(len(X)):
            _distances(X, i, panels, p, values)
            target = out[i, p * width : (p + 1) * width]
            for j in range(len(target)):
                target[j] = _exp(scale * values[j]) + offset


@compiled
def multiply_rbf(
    X: FloatArray,
    panels: FloatArray,
    scale: Any,
    coef: FloatArray,
    row_coef: FloatArray,
    product: FloatArray,
    mirrored: FloatArray,
) -> None:
    """Write K @ coef to `product`, and add K.T @ row_coef to `mirrored` unless `row_coef` is empty.

    `coef` and `mirrored` have a row for each panel.
    """
    values = _work_space(panels)
    for p in range(len(panels)):
        for i in range(len(X)):
            _distances(X, i, panels, p, values)
            for j in range(len(values)):
                values[j] = _exp(scale * values[j])
            product[i] = _dot(values, coef, p) + (product[i] if p else 0.0)
            if len(row_coef):
                weight = row_coef[i]
                for j in range(len(values)):
                    mirrored[p, j] += weight * values[j]


@compiled
def add_sparse_products(left: Any, right: Any, factor: float, out: FloatArray) -> None:
    """Add factor·(left @ right), for matrices in CSR form: row starts, columns and values."""
    starts, features, values = left
    their_starts, columns, their_values = right
    for i in range(len(out)):
        for entry in range(starts[i], starts[i + 1]):
            feature, value = features[entry], factor * values[entry]
            for other in range(their_starts[feature], their_starts[feature + 1]):
                out[i, columns[other]] += value * their_values[other]
