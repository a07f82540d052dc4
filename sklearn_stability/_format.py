"""Numbers for sentences, rounded so that the sentence stays true."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal


def format_bound(value: float, digits: int = 4) -> str:
    """Write an upper bound to a few significant digits, rounding up."""
    if not math.isfinite(value):
        return "infinity"
    rounded = Context(prec=digits, rounding=ROUND_CEILING).create_decimal(repr(float(value)))
    return f"{float(rounded):.{max(digits, 6)}g}"


def format_confidence(delta: float) -> str:
    """Write 1 − δ as a percentage, rounding down."""
    context = Context(prec=8, rounding=ROUND_FLOOR)
    percent = context.multiply(context.subtract(1, Decimal(repr(float(delta)))), 100)
    return f"{percent.normalize():f}%"
