"""Read dates that are written as text, and never guess the order of day and month."""

import datetime as dt
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    spelling: number
    for number, month in enumerate(_MONTH_NAMES.split(), start=1)
    for spelling in (month, month[:3], month[:4])
}
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_TIME_OF_DAY = re.compile(
    r"(?:(?<=\d)t|,?\s+(?:at\s+)?|_)"
    r"(?P<hour>\d\d?)(?:[:.]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>[a-z]{1,5})?"
    r"\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?:\[[\w/+-]+\])?"
)
_PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?", re.ASCII)
_YEAR, _NUMBER, _APART = r"(?P<y>[12]\d{3})", r"\d\d?", r"[-/.,\s]+"
_MONTH, _DAY = rf"(?P<m>{_NUMBER})", rf"(?P<d>{_NUMBER})(?:st|nd|rd|th)?"
_NAME, _SHORT_YEAR = rf"(?P<m>{'|'.join(MONTHS)})", r"(?P<y>\d\d)"
_ANY_YEAR = r"(?P<y>[12]\d{3}|\d\d)"
# A column is read by the one layout that fits all of it.
_LAYOUTS = [
    (meaning, re.compile(pattern))
    for meaning, pattern in [
        ("year first", rf"{_YEAR}[-/._ ]{_MONTH}[-/._ ]{_DAY}"),
        ("year first", rf"{_YEAR}年{_MONTH}月(?:{_DAY}日)?"),
        ("year first", r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)?"),
        ("year first", rf"{_YEAR}(?:[-/]|[- ]?m){_MONTH}"),
        ("year first", rf"{_YEAR}[-/. ]?q(?P<q>[1-4])"),
        ("year first", rf"{_YEAR}-?w(?P<w>{_NUMBER})(?:-(?P<d>[1-7]))?"),
        ("year first", rf"{_YEAR}{_APART}{_NAME}(?:{_APART}{_DAY})?"),
        ("quarter first", rf"q(?P<q>[1-4])[-/. ]?{_YEAR}"),
        ("day first", rf"{_DAY}[-/.] ?{_MONTH}[-/.] ?{_YEAR}"),
        ("month first", rf"{_MONTH}[-/.] ?{_DAY}[-/.] ?{_YEAR}"),
        ("month first", rf"{_MONTH}[-/]{_YEAR}"),
        ("day first", rf"{_DAY}[-/.,\s]*{_NAME}[-/.,\s]*{_ANY_YEAR}"),
        ("month first", rf"{_NAME}{_APART}{_DAY}{_APART}{_ANY_YEAR}"),
        ("month first", rf"{_NAME}[-/.,\s]*{_YEAR}"),
        ("month and year", rf"{_NAME}-{_SHORT_YEAR}"),
        ("month and day", rf"{_NAME}-(?P<d>\d\d)"),
        ("day first", rf"{_DAY}[-/]{_MONTH}[-/]{_SHORT_YEAR}"),
        ("day first", rf"(?P<d>\d\d)\.(?P<m>\d\d)\.{_SHORT_YEAR}"),  # 1.2.10 is a version
        ("month first", rf"{_MONTH}/{_DAY}/{_SHORT_YEAR}"),
        ("month first", rf"{_MONTH}-{_DAY}-{_SHORT_YEAR}"),
        ("year first", rf"{_SHORT_YEAR}[-/](?P<m>\d\d)[-/](?P<d>\d\d)"),
    ]
]
_SAMPLE_SIZE = 32
_WAY_OUT = "Parse the text first, for example with pandas.to_datetime(..., format='%d/%m/%Y')."


def sample_rows(n_rows: int) -> list[int]:
    """Pick a few rows, unevenly so that a cycle in the labels cannot mislead."""
    if n_rows <= _SAMPLE_SIZE:
        return list(range(n_rows))
    return [int(k * 2**0.5 % 1 * n_rows) for k in range(_SAMPLE_SIZE)]


def looks_like_dates(values: Any) -> bool:
    """Whether most of a sample of `values` are dates as text, so that the rest are mistakes."""
    sample = [
        value.decode(errors="replace") if isinstance(value, bytes) else value
        for value in (values[row] for row in sample_rows(len(values)))
    ]
    # A file that was read with the wrong separator leaves its next field attached to each date.
    texts = [text.partition(";")[0] for text in sample if isinstance(text, str) and text.strip()]
    days = [_split(text)[0] for text in texts]
    found = sum(any(_read_day(day, layout) for _, layout in _LAYOUTS) for day in days)
    return 2 * found > len(days)


def parse_dates(texts: Sequence[str], name: str, local: bool) -> NDArray[np.datetime64]:
    """Return the times in UTC, or without their offsets from UTC if `local` is true."""
    if all(map(_PLAIN_ISO.fullmatch, texts)):
        try:
            return np.array(texts, dtype="M8[us]")
        except ValueError:
            pass  # The slower path names the row.
    days, clocks = zip(*map(_split, texts), strict=True)
    dates = _read_days(days, texts, name)
    known = {clock: _read_time_of_day(clock) for clock in set(clocks)}
    read = []
    for row, clock in enumerate(clocks):
        if (time := known[clock]) is None:
            raise ValueError(
                f"Row {row} of {name}, {texts[row]!r}, has a time of day or a time zone that "
                f"cannot be read. A zone must be Z, UTC or an offset such as +01:00. {_WAY_OUT}"
            )
        read.append(time)
    if len({offset is None for _, offset in read}) > 1:
        raise ValueError(f"{name} mixes times with and without a time zone. Use one kind of time.")
    since_midnight = np.array([time - (0 if local else offset or 0) for time, offset in read])
    times: NDArray[np.datetime64] = dates.astype("M8[us]") + (since_midnight // 1000).astype(
        "m8[us]"
    )
    if not np.any(since_midnight % 1000):
        return times
    if dates.min() < np.datetime64("1678-01-01") or dates.max() > np.datetime64("2261-12-31"):
        raise ValueError(f"{name} has nanoseconds, which need years from 1678 to 2261. Round them.")
    return np.asarray(dates.astype("M8[ns]") + since_midnight.astype("m8[ns]"))


def _split(text: str) -> tuple[str, str]:
    """Separate the day from the time of day."""
    text = _WEEKDAY.sub("", " ".join(text.lower().strip("\ufeff'\" ").split()))
    start = re.search(r"(?<=\d)t\d|(?:,? (?:at )?|_)\d\d?(?::|\.\d\d(?:\.\d\d)?$| ?[ap]m)", text)
    return (text, "") if start is None else (text[: start.start()], text[start.start() :])


def _read_day(text: str, layout: re.Pattern[str]) -> dt.date | None:
    if (match := layout.fullmatch(text)) is None:
        return None
    fields = {
        key: MONTHS.get(field) or int(field) for key, field in match.groupdict().items() if field
    }
    year = fields.get("y", 2000)
    if year < 100:  # as strptime reads two digits
        year += 2000 if year < 69 else 1900
    try:
        if "w" in fields:
            return dt.date.fromisocalendar(year, fields["w"], fields.get("d", 1))
        return dt.date(year, fields.get("m", 3 * fields.get("q", 1) - 2), fields.get("d", 1))
    except ValueError:
        return None


def _read_days(days: Sequence[str], texts: Sequence[str], name: str) -> NDArray[np.datetime64]:
    distinct = list(dict.fromkeys(days))
    readings: dict[tuple[dt.date, ...], str] = {}
    furthest = 0
    for meaning, layout in _LAYOUTS:
        dates = []
        for day in distinct:
            if (date := _read_day(day, layout)) is None:
                break
            dates.append(date)
        else:
            readings.setdefault(tuple(dates), meaning)
        furthest = max(furthest, len(dates))
    if not readings:
        row = days.index(distinct[furthest])
        raise ValueError(
            f"{name} holds dates as text, but row {row}, {texts[row]!r}, is not a date written "
            f"like the others. Correct or drop that row, and check the file's separator. {_WAY_OUT}"
        )
    if len(readings) > 1:
        (first, one), (second, other) = list(readings.items())[:2]
        at = next(k for k, date in enumerate(first) if date != second[k])
        row = days.index(distinct[at])
        raise ValueError(
            f"The dates in {name} are ambiguous: row {row}, {texts[row]!r}, may be {first[at]} "
            f"({one}) or {second[at]} ({other}), and no other row settles it. {_WAY_OUT}"
        )
    place = {day: number for number, day in enumerate(distinct)}
    return np.array(next(iter(readings)), dtype="M8[D]")[[place[day] for day in days]]


def _read_time_of_day(text: str) -> tuple[int, int | None] | None:
    """Return the nanoseconds since midnight and the offset from UTC, or None if unreadable."""
    if not text:
        return 0, None
    match = _TIME_OF_DAY.fullmatch(f"0{text}", 1)
    if match is None or (match["zone"] not in (None, "z", "utc", "gmt") and not match["sign"]):
        return None
    hour, minute, second, hours, minutes = (
        int(match[field] or 0) for field in ("hour", "minute", "second", "hours", "minutes")
    )
    if match["half"]:
        if hour > 12:
            return None
        hour = hour % 12 + 12 * (match["half"] == "p")
    seconds = 3600 * hour + 60 * minute + second
    if seconds > 86_400 or minute > 59 or second > 59 or hours > 23 or minutes > 59:
        return None
    offset = (-1 if match["sign"] == "-" else 1) * (3600 * hours + 60 * minutes) * 10**9
    time = seconds * 10**9 + int((match["part"] or "")[:9].ljust(9, "0"))
    return time, offset if match["zone"] or match["sign"] else None
