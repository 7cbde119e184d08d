"""Columns that only name a row or a person, whatever they are called."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

COUNTER, ADDRESS = "a row counter", "an address"

_WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+")
_YEARS = {"year", "yr", "fy", "jahr", "annee", "année", "ano", "año", "anno", "jaar", "rok"}
_TIMES = {"t", "ts", "time", "timestamp", "date", "period", "step", "timestep", "epoch", "trend"}
_CLOCK = {"second", "minute", "hour", "day", "week", "month", "quarter"}
_TIMES |= {"wave", "elapsed", *_CLOCK}
_KEYS = {"id", "no", "nr", "num", "number", "key", "index", "row", "code", "ref"}
_LONGEST_CYCLE = 60  # With no greater range than this, a minute or a week may be that of a clock.
_TIES_MISSED, _FEWEST_ROWS, _FEWEST_ADDRESSES, _LOOKED_AT = 8, 20, 20, 200

_EMAIL = re.compile(r"([^<>@]*<)?(mailto:)?[^\s@<>]+@[^\s@<>]+\.\w{2,}>?")
_STREETS = "street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard|blvd|way|court|ct|place|pl"
_OTHER_ADDRESS = re.compile(
    rf"""\d{{1,3}}(\.\d{{1,3}}){{3}} | ([0-9a-f]{{0,4}}:){{4,7}}[0-9a-f]{{1,4}}  # IP and MAC
    | \+\d[\d ().-]{{7,18}} | \(?\d{{3}}\)?[ .-]\d{{3}}[ .-]\d{{4}}  # telephone
    | \d{{4}}([ -]\d{{4,6}}){{2}}[ -]\d{{1,5}} | \d{{3}}-\d\d-\d{{4}}  # card, social security
    | \d+\w?,?\ [\w .'-]+\ ({_STREETS})\b.{{0,60}}
    | [\w .-]+(straße|strasse|str\.|weg|straat|gatan)\ \d+.{{0,60}}
    | \d+,?\ (rue|avenue|boulevard)\ .{{1,80}}""",
    re.IGNORECASE | re.VERBOSE,
)


def identifiers_in(columns: Mapping[str, Any]) -> dict[str, str]:
    """Each such column's name, with what it is."""
    found = {}
    for name, values in columns.items():
        if values.ndim == 1 and values.dtype.kind == "f" and _is_counter(name, values):
            found[name] = COUNTER
        elif values.ndim == 1 and values.dtype == object and _is_address(values):
            found[name] = ADDRESS
    return found


def words_in(name: str) -> list[str]:
    """The lower-case parts of a name such as pickupLat or pickup_lat."""
    return [word.lower() for word in _WORD.findall(name)]


def is_time(name: str, values: np.ndarray) -> bool:
    """Dates, years, seconds since 1970, and other numbers named as a time, but for a clock's."""
    if values.dtype.kind == "M":
        return True
    words = _singular(name)
    if words & _YEARS:
        return True
    if words & _CLOCK:
        return bool(np.ptp(np.nan_to_num(values)) > _LONGEST_CYCLE)
    # A name such as departure_time is more often a time of day.
    named = bool(words & _TIMES) and words_in(name)[0] in _TIMES
    first = values[:_LOOKED_AT]
    return named or any(((first > 3e8 * unit) & (first < 4e9 * unit)).all() for unit in (1, 1000))


def _singular(name: str) -> set[str]:
    words = words_in(name)
    return {*words, *(word.removesuffix("s") for word in words if len(word) > 2)}


def _is_counter(name: str, x: np.ndarray) -> bool:
    """Whole numbers that never repeat, though so close together that amounts would have."""
    if (
        len(x) < _FEWEST_ROWS
        or not _is_whole(x[:_LOOKED_AT])
        or _singular(name) & (_YEARS | _TIMES)
    ):
        return False
    if len(np.unique(x[:_LOOKED_AT])) < len(x[:_LOOKED_AT]) or not _is_whole(x):
        return False
    steps = np.diff(np.sort(x)).astype(np.int64)
    if not steps.all() or len(x) ** 2 * int(np.gcd.reduce(steps)) < 2 * _TIES_MISSED * np.ptp(x):
        return False
    return bool(_singular(name) & _KEYS) or not _looks_like_time(x, steps)


def _is_whole(x: np.ndarray) -> bool:
    return bool(((x == np.round(x)) & (np.abs(x) < 2**53)).all())


def _looks_like_time(x: np.ndarray, steps: np.ndarray) -> bool:
    """Years, months such as 202401, days such as 20240131, or minutes in seconds since 1970."""
    low, high = x.min(), x.max()
    for unit in (100, 10_000):
        if 1800 * unit <= low and high <= 2100 * unit:
            months = x % unit // (unit // 100)
            return bool(months.min() >= 1 and months.max() <= 12)
    return bool((low >= 1500 and high <= 2100) or (low > 1e8 and not (steps % 60).any()))


def _is_address(values: np.ndarray) -> bool:
    """A few e-mail addresses name people. Other addresses must be many, or they are sites."""
    some = values[:: len(values) // _LOOKED_AT + 1].tolist()
    texts = {x.strip() for x in some if isinstance(x, str)}
    forms = [_EMAIL, _OTHER_ADDRESS][: 1 + (len(texts) >= _FEWEST_ADDRESSES)]
    short = [text for text in texts if len(text) < _LOOKED_AT]
    return 2 * sum(any(form.fullmatch(text) for form in forms) for text in short) > len(texts)
