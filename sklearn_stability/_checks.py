"""Checks of arguments, with errors that name the argument."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from sklearn_stability._typing import FloatArray


def check_number(
    value: object,
    name: str,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
    allow_infinite: bool = False,
) -> float:
    """Return `value` as a float, or raise a ValueError that says what `name` must be."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if (
            (math.isfinite(number) or (allow_infinite and math.isinf(number)))
            and (above is None or number > above)
            and (at_least is None or number >= at_least)
            and (below is None or number < below)
            and (at_most is None or number <= at_most)
        ):
            return number
    limits = {">": above, ">=": at_least, "<": below, "<=": at_most}
    wanted = " and".join(f" {sign} {end:g}" for sign, end in limits.items() if end is not None)
    kind = "a number" if allow_infinite else "a finite number"
    raise ValueError(f"{name} must be {kind}{wanted}, got {value!r}.")


def check_count(value: object, name: str, *, at_least: int = 1) -> int:
    """Return `value` as an int, or raise a ValueError that says what `name` must be."""
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= at_least:
        return int(value)
    raise ValueError(f"{name} must be an integer >= {at_least}, got {value!r}.")


def check_option(value: object, name: str, options: Collection[str]) -> str:
    """Return `value` if it is one of `options`, or raise a ValueError that lists them."""
    if isinstance(value, str) and value in options:
        return value
    raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, got {value!r}.")


def check_delta(delta: object) -> float:
    """Return the failure probability as a float strictly between 0 and 1."""
    return check_number(delta, "delta", above=0, below=1)


def check_finite_array(values: object, name: str, *, ndim: int) -> FloatArray:
    """Return a non-empty, finite float64 copy of `values` with `ndim` dimensions."""
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from error
    if array.ndim != ndim or array.size == 0:
        raise ValueError(f"{name} must be a non-empty {ndim}-D array, got shape {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity. Every entry must be a finite number.")
    return array
