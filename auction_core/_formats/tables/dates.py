"""Dates in common spellings, read the same under every locale."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta

import numpy as np

YEAR_SECONDS = 365.2425 * 86_400
FIRST_YEAR = 1969
"""By the POSIX rule, a year of two digits is this one or one of the 99 after it."""

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH_NUMBERS = {
    spelling: number for number, name in enumerate(_MONTHS, 1) for spelling in (name, name[:3])
} | {"sept": 9}

_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_TIME = re.compile(
    # SAS and web servers put a colon after the year, and Oracle puts dots in the time.
    r"(?:,? |t|(?<=[a-z/]\d{4}):|(?<=[a-z]\d\d):)(?P<hour>\d\d?)"
    r"(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?|(?:\.\d\d){2}(?:\.\d+)?(?= [ap]m)|(?= ?[ap]m))"
    r" ?(?P<half>[ap]m)?"
    r" ?(?:(?P<utc>z|utc|gmt)|(?P<zone>[-+]\d\d(?::?\d\d)?))?$"
)
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?"
_NAMED = r"(?P<m>[a-z]{3,9})\.?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_FIXED_ORDER = [
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)",
        rf"{_DAY}[- /]{_NAMED},?[- /]{_YEAR}",
        rf"(?P<d>\d\d|\d(?=...\d{{4}}))(?P<m>[a-z]{{3}}){_YEAR}",  # SAS and Stata
        rf"(?P<y>\d{{4}})[- /]{_NAMED}[- /](?P<d>\d\d?)",
        r"(?P<y>\d{4})[年년] ?(?P<m>\d\d?)[月월] ?(?P<d>\d\d?)[日일]",
        r"(?P<m>\d\d)/(?P<y>(?:19|20)\d\d)",
        r"(?P<y>(?:19|20)\d\d)m(?P<m>\d\d?)",
        rf"{_NAMED} {_DAY},? {_YEAR}",
        r"(?P<m>[a-z]{3})(?P<y>(?:19|20)\d\d)",
        rf"{_NAMED}[- ](?P<y>\d{{4}})",
        r"(?P<y>(?:19|20)\d\d)-(?P<m>\d\d)",
        r"(?P<y>\d{4})[- ]?q(?P<q>[1-4])",
        r"q(?P<q>[1-4])[- ](?P<y>\d{4})",
    )
]
_ISO = re.compile(r"\d{8}T\d{4}.*|\d{4}-W\d\d(-\d)?")  # The compact form, and weeks
_YEAR_LAST = re.compile(r"^([a-z]{3} \d\d?) (\d\d:.*) (\d{4})$")  # As C and Twitter write it
_OPEN_ORDER = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
_SERIAL = re.compile(r"\d{5}(\.\d+)?|\d+e-\d\d?")
_PER_SECOND = {9: 1, 10: 1, 12: 10**3, 13: 10**3, 15: 10**6, 16: 10**6, 18: 10**9, 19: 10**9}
"""The unit of a time since 1970, by its number of digits."""


def parse_date(text: str, order: str, *, counted: bool = False) -> datetime | None:
    """The moment in `text`, with any zone that it names, or None. `order` is dmy, mdy or ymd.

    If `counted`, digits alone are a date too: 20240325, a time since 1970, or the serial
    number of a spreadsheet.
    """
    if len(text) > 60:
        return None
    if counted and _SERIAL.fullmatch(text) and 10_000 <= (days := float(text)) < 100_000:
        return datetime(1899, 12, 30) + timedelta(seconds=round(days * 86_400))
    if counted and text.isdecimal():
        if per_second := _PER_SECOND.get(len(text)):
            return datetime(1970, 1, 1) + timedelta(microseconds=int(text) * 10**6 // per_second)
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}" if len(text) == 8 else text
    if _ISO.fullmatch(text):
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(text)
    day, clock = _split(text)
    parts = _parts(day, order)
    if parts is None:
        return None
    try:
        return datetime.combine(_day(parts), _time(clock) if clock else time())
    except (ValueError, OverflowError):
        return None


def orders(cells: Collection[str]) -> list[str]:
    """The orders of day, month and year that these cells may have."""
    year_first = all(re.match(r"\d\d-\d\d-\d\d\b", cell) for cell in cells)
    return ["dmy", "mdy", "ymd"] if year_first else ["dmy", "mdy"]


def has_order(text: str) -> bool:
    """Whether the date depends on an order, as 01/02/2024 does."""
    return not text[:4].isdecimal() and bool(_OPEN_ORDER.fullmatch(_split(text)[0]))


def has_short_year(text: str, order: str) -> bool:
    return (
        not text[:4].isdecimal() and len((_parts(_split(text)[0], order) or {}).get("y", "")) == 2
    )


def in_century(moment: datetime, first: int) -> datetime:
    """The moment in the year with the same last two digits, from `first` on."""
    year = first + (moment.year - first) % 100
    leap_day = (moment.month, moment.day) == (2, 29)
    return moment if leap_day and year % 100 == 0 else moment.replace(year=year)


def likely_first_year(years: Collection[int]) -> tuple[int, bool]:
    """Where the century of these years by the POSIX rule had better start, and if that is sure.

    Years to come are taken for past ones if that brings them all closer together, as it does for
    births from 50 to 89, or if none of them is near.
    """
    now = datetime.now().year
    if max(years) <= now + 1:
        return FIRST_YEAR, True
    past = [year - 100 * (year > now) for year in years]
    closer = max(past) - min(past) < max(years) - min(years)
    return now - 99 if closer or min(years) > now + 10 else FIRST_YEAR, False


def century_around(column: np.ndarray) -> int:
    """The first of the hundred years that have these dates in their middle."""
    years = column[~np.isnat(column)].astype("M8[Y]").astype(int) + 1970
    return min(max(int(years.min() + years.max()) // 2 - 49, 1), 9900) if len(years) else FIRST_YEAR


def coarsest(column: np.ndarray) -> np.ndarray:
    """In seconds, or in microseconds if any has a fraction."""
    seconds = column.astype("M8[s]")
    return seconds if (np.isnat(column) | (seconds == column)).all() else column.astype("M8[us]")


def may_be_nanoseconds(cells: Collection[str]) -> bool:
    """Whether these could all be times between 2001 and 2033, counted from 1970."""
    return all(len(cell) == 19 and cell[0] == "1" for cell in cells if cell)


def may_be_serials(numbers: np.ndarray) -> bool:
    """Whether these could all be a spreadsheet's numbers for days between 2004 and 2036."""
    if not len(numbers) or not 38_000 <= np.fmax.reduce(numbers) < 50_000:
        return False
    days = np.unique(numbers[~np.isnan(numbers)])
    return len(days) >= 5 and days[0] >= 38_000 and not (days % 1).any() and any(days % 10)


def naive(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _split(text: str) -> tuple[str, re.Match[str] | None]:
    text = _WEEKDAY.sub("", " ".join(text.lower().split()))
    clock = _TIME.search(text := _YEAR_LAST.sub(r"\1 \3 \2", text))
    return text[: clock.start()] if clock else text, clock


def _parts(text: str, order: str) -> dict[str, str] | None:
    for pattern in _FIXED_ORDER:
        if match := pattern.fullmatch(text):
            return match.groupdict()
    if match := _OPEN_ORDER.fullmatch(text):
        first, separator, second, third = match.groups()
        if separator == "." and len(third) == 2 and len(text) < 8:
            return None  # A version or a section, such as 1.2.10.
        parts = dict(zip(order, (first, second, third), strict=True))
        return parts if len(parts["y"]) > 1 and len(parts["d"]) <= 2 else None
    return None


def _day(parts: dict[str, str]) -> datetime:
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year = FIRST_YEAR + (year - FIRST_YEAR) % 100
    if "q" in parts:
        return datetime(year, 3 * int(parts["q"]) - 2, 1)
    return datetime(year, _MONTH_NUMBERS.get(parts["m"]) or int(parts["m"]), int(parts.get("d", 1)))


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "pm")
    rest = clock["rest"].replace(".", ":", 2) if clock["rest"][:1] == "." else clock["rest"]
    zone = "Z" if clock["utc"] else clock["zone"] or ""
    return time.fromisoformat(f"{hour:02}{rest}{zone}")
