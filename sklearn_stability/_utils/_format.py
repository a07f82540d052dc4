"""Text for people: numbers rounded so that a sentence stays true, and symbols that print."""

import math
import re
import sys
from dataclasses import fields
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

import numpy as np

_LONGEST_TEXT = 400
_GREEK = "beta gamma delta epsilon eta kappa lambda mu nu rho sigma tau phi"
_SPELLINGS = str.maketrans(
    dict(zip("βγδεηκλμνρστφ", _GREEK.split(), strict=True))
    | {"≤": "<=", "≥": ">=", "≈": "~", "−": "-", "±": "+/-", "×": "x", "·": "*", "…": "..."}
    | {"²": "^2", "√": "sqrt", "‖": "||", "′": "'", "\N{COMBINING CIRCUMFLEX ACCENT}": "_hat"}
)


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


def printable(text: str) -> str:
    """Spell out mathematical symbols, and escape whatever else standard output cannot encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.translate(_SPELLINGS).encode(encoding, "backslashreplace").decode(encoding)


def printable_repr(value: Any) -> str:
    """Return the usual repr of a dataclass, made `printable`."""
    shown = (f"{item.name}={getattr(value, item.name)!r}" for item in fields(value) if item.repr)
    return printable(f"{type(value).__name__}({', '.join(shown)})")


def describe(value: Any) -> str:
    """Return a one-line repr, without the addresses that would differ from run to run."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    text = re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(text.split()))
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]} …"


def format_amount(value: float) -> str:
    """Write a measured amount to four digits, with no exponent below a million."""
    return f"{float(f'{value:.4g}'):g}"


def format_lower_bound(value: float) -> str:
    """Write a lower bound to a few significant digits, rounding down."""
    return f"{0.0 - float(format_bound(0.0 - value)):.6g}"


def align_columns(columns: list[list[str]]) -> str:
    """Write columns of cells as the lines of a table."""
    aligned = [[cell.rjust(max(map(len, cells))) for cell in cells] for cells in columns]
    return "\n".join("  ".join(row) for row in zip(*aligned, strict=False))
