"""Arithmetic that means the same for NumPy arrays and narwhals expressions.

A missing value, which is NaN in the one and null in the other, stays missing.
"""

from typing import Any, TypeAlias

import narwhals as nw
import numpy as np

Column: TypeAlias = Any


def size(values: Column) -> Column:
    """Return the absolute values."""
    return values.abs() if isinstance(values, nw.Expr) else np.abs(values)


def smaller(values: Column, others: Column) -> Column:
    """Return the smaller of each pair. `others` may be a number."""
    if not isinstance(values, nw.Expr):
        return np.minimum(values, others)
    return nw.when(values > others).then(others).otherwise(values)


def larger(values: Column, others: Column) -> Column:
    """Return the larger of each pair. `others` may be a number."""
    if not isinstance(values, nw.Expr):
        return np.maximum(values, others)
    return nw.when(values < others).then(others).otherwise(values)


def is_positive(values: Column) -> Column:
    """Return 1 where a value is above 0, and otherwise 0."""
    if not isinstance(values, nw.Expr):
        return np.sign(np.maximum(values, 0.0))
    return nw.when(values > 0).then(1.0).otherwise(values * 0.0)
