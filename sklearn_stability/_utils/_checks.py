"""Checks of arguments, with errors that name the argument."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from sklearn_stability._utils._caller import warn_of_argument
from sklearn_stability._utils._typing import FloatArray
from sklearn_stability.exceptions import CertificateWarning

#: Rows and lags are counted in int64, with room to add a few such counts together.
MOST_ROWS = 10**18
# Any larger count would overflow float64 in the first formula that it met.
_LARGEST_COUNT = 10**305


def brief(value: object) -> str:
    """Return the repr of `value` for a message, without the middle if it is long."""
    if isinstance(value, int) and abs(value) >= 10**40:
        return f"about {'-' if value < 0 else ''}10**{round(math.log10(abs(value)))}"
    text = repr(value)
    return text if len(text) <= 120 else f"{text[:64]} ... {text[-48:]}"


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
        try:
            number = float(value)
        except OverflowError:
            number = -math.inf if value < 0 else math.inf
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
    raise ValueError(f"{name} must be {kind}{wanted}, got {brief(value)}.")


def check_count(
    value: object, name: str, *, at_least: int = 1, at_most: int = _LARGEST_COUNT
) -> int:
    """Return `value` as an int, or raise a ValueError that says what `name` must be."""
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= at_least:
        if int(value) > at_most:
            raise ValueError(f"{name} must be at most {at_most:g}, got {brief(value)}.")
        return int(value)
    raise ValueError(f"{name} must be an integer >= {at_least}, got {brief(value)}.")


def check_option(value: object, name: str, options: Collection[str]) -> str:
    """Return `value` if it is one of `options`, or raise a ValueError that lists them."""
    if isinstance(value, str) and value in options:
        return value
    raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, got {brief(value)}.")


def check_delta(delta: object) -> float:
    """Return the failure probability as a float strictly between 0 and 1."""
    number = check_number(delta, "delta", above=0, below=1)
    if number > 0.5:
        message = (
            f"delta={number:.10g} is the probability that the bound fails, so the bound may be "
            f"wrong more often than right. For {100 * number:.10g}% confidence, pass "
            f"delta={1 - number:.6g}."
        )
        warn_of_argument("delta", message, CertificateWarning)
    return number


def check_horizon(horizon: object) -> int:
    """Return the number of next rows that a bound is about."""
    if isinstance(horizon, Integral) and int(horizon) > MOST_ROWS:
        raise ValueError(
            f"horizon must be at most {MOST_ROWS:g} rows, got {brief(horizon)}. Leave it out to "
            "bound the error in the long run."
        )
    return check_count(horizon, "horizon")


def check_finite_array(values: object, name: str, *, ndim: int) -> FloatArray:
    """Return a non-empty, finite float64 copy of `values` with `ndim` dimensions."""
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be an array of numbers: {str(error)[:200]}") from error
    if array.ndim != ndim or array.size == 0:
        raise ValueError(f"{name} must be a non-empty {ndim}-D array, got shape {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity. Every entry must be a finite number.")
    return array
