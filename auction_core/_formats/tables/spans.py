"""Durations and times of day, which are read as numbers of days or of hours."""

import re
from collections.abc import Collection
from datetime import timedelta
from typing import Literal

import numpy as np

Unit = Literal["days", "hours"]
SECONDS = {"days": 86_400, "hours": 3_600, "seconds": 1}

_SPAN = re.compile(
    r"(?:(?P<days>-?\d{1,9}) days?,? ?)?"
    r"(?:(?P<sign>[-+])?(?P<hours>\d{1,9}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?)?",
    re.IGNORECASE,
)


def parse_span(text: str, unit: str = "seconds") -> float | None:
    """The length of 3 days 02:00:00, as pandas and PostgreSQL write it, or the time of 2:30 PM."""
    if not text or (match := _SPAN.fullmatch(text)) is None:
        return None
    days, hours, minutes, seconds = (
        float(match[part] or 0) for part in ("days", "hours", "minutes", "seconds")
    )
    if match["half"]:
        hours = hours % 12 + 12 * (match["half"].lower() == "pm")
    clock = (3_600 * hours + 60 * minutes + seconds) * (-1 if match["sign"] == "-" else 1)
    return (86_400 * days + clock) / SECONDS[unit]


def are_durations(values: np.ndarray) -> bool:
    return values.dtype.kind == "m" or any(isinstance(v, timedelta) for v in values.flat[:1])


def unit_for(cells: Collection[str]) -> Unit:
    return "days" if any("day" in cell.lower() for cell in cells) else "hours"
