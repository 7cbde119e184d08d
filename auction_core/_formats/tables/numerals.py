"""Numbers as people write them: 1,234.5 and 1.234,5, 12%, $40, (40)."""

import math
import re

_UNIT = r"(?:[A-Z]{0,2}\$|[€£¥₹]|USD|EUR|GBP|CHF)"
_INFINITE = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_BRACKETS = re.compile(rf"({_UNIT})? ?\((.*)\) ?(%|{_UNIT})?")
_NOTHING = re.compile(rf"{_UNIT} ?-|- ?{_UNIT}")
_LONGEST = 400
# The full-width forms, the minus sign, and the dash that is typed for it.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: 45, 0x2013: 45}


class Numeral(str):
    """A number of a JSON file, as it is spelt there."""


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    groups = rf"[{group} '’]"
    # Groups of two are Indian lakhs, as in 1,23,456.
    whole = rf"[1-9]\d{{0,2}}(?:{groups}\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}|\d*"
    return re.compile(
        rf"(?P<sign>[-+]?)\s*(?P<before>{_UNIT})?\s*(?P<inner_sign>-?)(?=[{decimal}]?\d)"
        rf"(?P<whole>{whole})(?:[{decimal}](?P<fraction>\d*))?(?:[eE](?P<power>[-+]?\d{{1,4}}))?"
        rf"\s*(?P<after>%|{_UNIT})?"
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def _match(text: str, decimal: str) -> re.Match[str] | None:
    if len(text) > _LONGEST:
        return None
    text = " ".join(text.translate(_TO_ASCII).split())
    if _NOTHING.fullmatch(text):  # An accountant's zero
        text = "0"
    if text.endswith("-"):
        text = "-" + text[:-1]
    if ")" in text and (debit := _BRACKETS.fullmatch(text)):
        text = "-" + "".join(debit.groups(""))
    match = _PATTERNS[decimal].fullmatch(text)
    return None if match is None or (match["sign"] and match["inner_sign"]) else match


def parse_number(text: str, decimal: str) -> float | None:
    """The value of `text` under this decimal mark, or None. A percentage becomes a fraction."""
    if (match := _match(text, decimal)) is None:
        return math.inf if _INFINITE.fullmatch(text) else None
    whole = re.sub(r"\D", "", match["whole"])
    power = int(match["power"] or 0) - 2 * (match["after"] == "%")
    return float(f"{match['sign']}{match['inner_sign']}{whole}.{match['fraction'] or 0}e{power}")


def unit_of(text: str, decimal: str) -> str:
    """The currency or percent sign of a number, or an empty string."""
    match = _match(text, decimal)
    return (match and (match["before"] or match["after"])) or ""


def is_number(text: str) -> bool:
    return any(_match(text, decimal) for decimal in _PATTERNS)
