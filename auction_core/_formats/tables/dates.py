"""Dates in common spellings, read the same under every locale."""

import re
from datetime import UTC, datetime, time

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH_NUMBERS = {
    spelling: number for number, name in enumerate(_MONTHS, 1) for spelling in (name, name[:3])
} | {"sept": 9}

_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_TIME = re.compile(
    r"(?:,? |t)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?P<zone>[-+]\d\d(?::?\d\d)?))?$"
)
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?"
_NAMED = r"(?P<m>[a-z]{3,9})\.?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_FIXED_ORDER = [
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)",
        rf"{_DAY}[- /]{_NAMED},?[- /]{_YEAR}",
        rf"{_NAMED} {_DAY},? {_YEAR}",
        rf"{_NAMED}[- ](?P<y>\d{{4}})",
        r"(?P<y>(?:19|20)\d\d)-(?P<m>\d\d)",
        r"(?P<y>\d{4})[- ]?q(?P<q>[1-4])",
        r"q(?P<q>[1-4])[- ](?P<y>\d{4})",
    )
]
_OPEN_ORDER = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")


def parse_date(text: str, order: str) -> datetime | None:
    """The moment in `text`, in UTC if it has a zone, or None. `order` is dmy, mdy or ymd."""
    if len(text) > 60:
        return None
    text = _WEEKDAY.sub("", " ".join(text.lower().split()))
    clock = _TIME.search(text)
    parts = _parts(text[: clock.start()] if clock else text, order)
    if parts is None:
        return None
    try:
        moment = datetime.combine(_day(parts), _time(clock) if clock else time())
        return naive(moment)
    except (ValueError, OverflowError):
        return None


def naive(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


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
        year += 1900 if year >= 69 else 2000  # The POSIX rule.
    if "q" in parts:
        return datetime(year, 3 * int(parts["q"]) - 2, 1)
    return datetime(year, _MONTH_NUMBERS.get(parts["m"]) or int(parts["m"]), int(parts.get("d", 1)))


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "pm")
    return time.fromisoformat(f"{hour:02}{clock['rest']}{clock['zone'] or ''}")
