"""Read and write fixed durations."""

import datetime as dt
import re
from collections.abc import Callable
from fractions import Fraction
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from narwhals.dependencies import get_pandas
from numpy.typing import NDArray

from sklearn_stability._utils._checks import check_count

Duration: TypeAlias = str | dt.timedelta | np.timedelta64

_SECOND = 10**9
DAY = 86_400 * _SECOND
# Case matters: to pandas, "M" is a month and "MS" is the start of one.
_NANOSECONDS_PER_UNIT = {
    spelling: nanoseconds
    for spellings, nanoseconds in [
        ("ns nanosecond nanoseconds", 1),
        ("us µs microsecond microseconds", 10**3),
        ("ms millisecond milliseconds", 10**6),
        ("s sec second seconds", _SECOND),
        ("m min minute minutes", 60 * _SECOND),
        ("h H hr hour hours", 3_600 * _SECOND),
        ("d D day days", DAY),
        ("w W week weeks", 7 * DAY),
    ]
    for spelling in spellings.split()
}
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?)\s*([^\W\d]+)\s*")


def read_duration(value: object, name: str) -> int:
    """Return a fixed, non-negative duration in nanoseconds.

    A Python integer cannot overflow, as NumPy does silently when it mixes units.
    """
    if isinstance(value, str) and (match := re.fullmatch(r"\s*([\d.]+)\s*m\s*", value)):
        raise ValueError(
            f"{name}={value!r} is ambiguous, since 'm' may mean minutes or months. Write "
            f"'{match[1]}min' for minutes. Months have no fixed length, so give them in days, "
            "such as '31D' for one month."
        )
    nanoseconds = to_nanoseconds(value)
    if nanoseconds is None:
        raise ValueError(
            f"{name} must be a fixed duration such as '24h', '90min', '7D' or a timedelta "
            f"(months and years have no fixed length), got {value!r}."
        )
    if nanoseconds < 0:
        raise ValueError(f"{name} must not be negative, got {value!r}.")
    return nanoseconds


def nanoseconds_per_tick(times: NDArray[Any]) -> int:
    """Return the resolution of datetime64 or timedelta64 values that `as_times` returned."""
    return _NANOSECONDS_PER_UNIT[np.datetime_data(times.dtype)[0]]


def format_duration(nanoseconds: int) -> str:
    """Write a duration so that `read_duration` reads it back, such as '1d12h'."""
    parts, rest = [], abs(nanoseconds)
    for unit in ("d", "h", "min", "s", "ms", "us", "ns"):
        amount, rest = divmod(rest, _NANOSECONDS_PER_UNIT[unit])
        if amount:
            parts.append(f"{amount}{unit}")
    return ("-" if nanoseconds < 0 else "") + ("".join(parts) or "0s")


def to_nanoseconds(value: object) -> int | None:
    """Return a fixed duration in nanoseconds, or None if `value` is not one."""
    if isinstance(value, str):
        text = value.strip().removeprefix("-")
        amounts = _AMOUNT.findall(text)
        if not amounts or _AMOUNT.sub("", text):
            return None
        if any(unit not in _NANOSECONDS_PER_UNIT for _, unit in amounts):
            return None
        total = round(sum(Fraction(n) * _NANOSECONDS_PER_UNIT[unit] for n, unit in amounts))
        return int(-total if "-" in value else total)
    if isinstance(value, np.timedelta64):
        unit, multiple = np.datetime_data(value.dtype)
        if np.isnat(value) or unit not in _NANOSECONDS_PER_UNIT:
            return None
        return int(value.astype(np.int64)) * multiple * _NANOSECONDS_PER_UNIT[unit]
    if hasattr(value, "as_py"):  # an Arrow scalar
        return to_nanoseconds(value.as_py())
    if hasattr(value, "to_timedelta64"):  # pandas.Timedelta, which has nanoseconds
        return to_nanoseconds(value.to_timedelta64())
    if isinstance(value, dt.timedelta):
        return value // dt.timedelta(microseconds=1) * 1_000
    if (pandas := get_pandas()) and isinstance(value, pandas.offsets.Tick | pandas.offsets.Day):
        return int(value.nanos)
    return None


def check_span(value: object, name: str, *, at_least: int = 1) -> int | str:
    """Return a number of steps, or a duration as text that `read_duration` reads."""
    # NumPy's timedelta64 counts as an integer.
    if isinstance(value, Number | None) and not isinstance(value, np.timedelta64):
        return check_count(value, name, at_least=at_least)
    nanoseconds = read_duration(value, name)
    if at_least and not nanoseconds:
        raise ValueError(f"{name} must be longer than zero, got {value!r}.")
    return value if isinstance(value, str) else format_duration(nanoseconds)


def as_steps(span: Any, name: str, count: Callable[[str, str], int] | None = None) -> int:
    """Return a result of `check_span` as a number of steps. `count` converts a duration."""
    if not isinstance(span, str):
        return int(span)
    if count is None:
        raise ValueError(
            f"{name}={span!r} is a duration, which can be converted to steps only for rows with a "
            f"time index. Here, give {name} as a number of rows."
        )
    return count(span, name)
