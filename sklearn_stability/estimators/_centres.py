"""The centres that a regressor may pick by looking at y, and the share of δ that each one keeps.

Proved in docs/proofs/centre.md. The list depends on the declared range alone.
"""

import math
from dataclasses import dataclass

from sklearn_stability.target import TargetRange

MIDPOINT_SHARE = 0.99
_ZERO_SHARE = 0.005
_DYADIC_SHARE = 0.005
#: The most binary digits in a dyadic point's index. float64 holds no more.
_MOST_DIGITS = 52


@dataclass(frozen=True)
class Centre:
    """One of the allowed centres, with the share π of δ that it keeps."""

    value: float
    share: float


ZERO = Centre(0.0, _ZERO_SHARE)


def dyadic_centre(target: TargetRange, depth: int, index: int) -> Centre:
    """Return the point `index` steps of width / 2**depth from the range's point nearest to 0."""
    origin = min(max(0.0, target.low), target.high)
    digits = abs(index).bit_length()  # 2**digits indices have this many
    share = _DYADIC_SHARE * _telescoping(depth) * _telescoping(digits) / 2**digits
    return Centre(origin + index * math.ldexp(target.width, -depth), share)


def centre_near(target: TargetRange, value: float, tolerance: float) -> Centre:
    """Return the centre within `tolerance` of `value` that keeps most of δ, or else the nearest."""
    if abs(value) <= tolerance:
        return ZERO
    centre = dyadic_centre(target, 0, 0)
    distance, depth = value - centre.value, 0
    while abs(centre.value - value) > tolerance:
        step = math.ldexp(target.width, -depth)
        if not abs(distance) < step * (2**_MOST_DIGITS - 1):
            break
        centre = dyadic_centre(target, depth, round(distance / step))
        depth += 1
    return centre


def _telescoping(n: int) -> float:
    """Return a weight that sums to 1 over n = 0, 1, 2, ..."""
    return 1 / ((n + 1) * (n + 2))
