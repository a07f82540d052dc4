"""Sequential minimal optimisation of the box-constrained dual on one working set, compiled.

Without a free intercept one coefficient could move alone. But kernel values are mostly positive, so
a pair that moves in opposite directions usually gains far more. Each step takes the better kind.

A search for the best row keeps the row's index in the low bits of its float32 score. That makes it
a maximum of integers, which the compiler vectorises.
"""

import numpy as np

from sklearn_stability._utils import FloatArray, compiled

#: Enough for the largest working set.
_INDEX_BITS = 2**12 - 1
_STEPS_PER_CHECK = 48


@compiled
def descend_by_pairs(
    block: FloatArray,
    low: FloatArray,
    high: FloatArray,
    epsilon: float,
    coef: FloatArray,
    residual: FloatArray,
    goal: float,
    share: float,
    most_steps: int,
) -> None:
    """Improve `coef` in place, until the running gap is at most `goal` plus `share` of the gain.

    `residual` has the type of `block`, and is overwritten.
    """
    size = len(coef)
    diagonal = np.empty_like(residual)
    # A coefficient should fall if its residual is below `lowest`, and rise if above `highest`.
    lowest, highest = np.empty_like(residual), np.empty_like(residual)
    for row in range(size):
        diagonal[row] = block[row, row]
        lowest[row], highest[row] = _optimal_residuals(coef[row], low[row], high[row], epsilon)
    numbers = np.zeros(4, block.dtype)  # scalars read from here keep the loops in that type
    # Smaller steps would move the coefficients, but be rounded out of residuals near ±epsilon.
    resolution = 4 * np.finfo(residual.dtype).eps * epsilon
    first = second = 0
    for step in range(most_steps):
        first = _move(block, first, second, numbers, residual, lowest, highest)
        if step % _STEPS_PER_CHECK == 0 and _gap(low, high, epsilon, coef, residual) <= goal:
            return
        rises = residual[first] > highest[first]
        sign, own, ends = (1.0, highest, lowest) if rises else (-1.0, lowest, highest)
        slope = sign * (residual[first] - own[first])
        if not slope > resolution:
            return
        numbers[2], numbers[3] = sign * slope, 1 / (sign * slope)
        second = _partner(block, first, numbers, diagonal, residual, ends)

        room = _room(coef[first], sign, low[first], high[first])
        curvature = float(diagonal[first])
        length, gain = _line_search(slope, curvature, room)
        other_room = _room(coef[second], -sign, low[second], high[second])
        paired_slope = slope + sign * (ends[second] - residual[second])
        paired_curvature = curvature + diagonal[second] - 2.0 * block[first, second]
        paired, paired_gain = _line_search(paired_slope, paired_curvature, room)
        other_length = 0.0
        if second != first and other_room > 0 and paired_gain > gain:
            length = other_length = min(paired, other_room)
            gain = length * (paired_slope - paired_curvature * length / 2)
        goal += share * gain
        for slot, row, change in (0, first, sign * length), (1, second, -sign * other_length):
            numbers[slot] = change
            coef[row] = min(max(coef[row] + change, low[row]), high[row])
            lowest[row], highest[row] = _optimal_residuals(coef[row], low[row], high[row], epsilon)


@compiled
def _move(
    block: FloatArray,
    first: int,
    second: int,
    numbers: FloatArray,
    residual: FloatArray,
    lowest: FloatArray,
    highest: FloatArray,
) -> int:
    """Correct the residuals for two changed coefficients, and return the worst violator."""
    change, other_change = numbers[0], numbers[1]
    best = np.int32(0)
    for row in range(len(residual)):
        moved = residual[row] - change * block[first, row] - other_change * block[second, row]
        residual[row] = moved
        above, below = moved - highest[row], lowest[row] - moved
        best = max(best, _ranked(above if above > below else below, row))
    return int(best & _INDEX_BITS)


@compiled
def _partner(
    block: FloatArray,
    first: int,
    numbers: FloatArray,
    diagonal: FloatArray,
    residual: FloatArray,
    ends: FloatArray,
) -> int:
    """Return the row that gains most by moving against `first`, if no bound is in the way."""
    slope, inverse_slope, own = numbers[2], numbers[3], diagonal[first]
    best = np.int32(0)
    for row in range(len(residual)):
        ratio = np.float32((slope + ends[row] - residual[row]) * inverse_slope)
        curvature = np.float32(own + diagonal[row] - block[first, row] - block[first, row])
        best = max(best, _ranked(ratio * abs(ratio) / (abs(curvature) + np.float32(1e-12)), row))
    return int(best & _INDEX_BITS)


@compiled
def _ranked(score: float | np.float32, row: int) -> np.int32:
    """Return an integer that holds `row`, sorts like a positive `score`, and is else negative."""
    return np.int32(np.float32(score).view(np.int32) & ~_INDEX_BITS | row)


@compiled
def _line_search(slope: float, curvature: float, room: float) -> tuple[float, float]:
    """Return the best length of a step, and its gain."""
    if not slope > 0:
        return 0.0, 0.0
    length = room if slope >= curvature * room else slope / curvature
    return length, length * (slope - curvature * length / 2)


@compiled
def _room(coef: float, sign: float, low: float, high: float) -> float:
    """Return the distance to the kink at zero or, failing that, to the bound ahead."""
    if sign * coef < 0:
        return abs(coef)
    return high - coef if sign > 0 else coef - low


@compiled
def _optimal_residuals(coef: float, low: float, high: float, epsilon: float) -> tuple[float, float]:
    lowest = -np.inf if coef <= low else epsilon if coef > 0 else -epsilon
    highest = np.inf if coef >= high else -epsilon if coef < 0 else epsilon
    return lowest, highest


@compiled
def _gap(
    low: FloatArray, high: FloatArray, epsilon: float, coef: FloatArray, residual: FloatArray
) -> float:
    total = 0.0
    for row in range(len(coef)):
        above, below = residual[row] - epsilon, -residual[row] - epsilon
        cost = high[row] * max(above, 0.0) - low[row] * max(below, 0.0)
        total += cost + epsilon * abs(coef[row]) - coef[row] * residual[row]
    return total
