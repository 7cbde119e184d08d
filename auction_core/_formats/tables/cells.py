"""Single cells and converted columns: their kind, their text, and what counts as missing."""

import unicodedata
from datetime import datetime, timedelta
from typing import Any, Literal

import numpy as np

from auction_core._formats.jsonlines import to_line
from auction_core._formats.tables.dates import naive

# Missing only among numbers or dates: NA is also Namibia, and null is also a word.
MISSING = {
    *("na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "<na>", "\\n"),
    *("?", ".", "-", "--", "–", "—", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#null!"),
}


def kind_of(column: np.ndarray) -> Literal["number", "text", "date"]:
    kind = column.dtype.kind
    return "number" if kind == "f" else "date" if kind == "M" else "text"


def is_missing(column: np.ndarray) -> np.ndarray:
    if column.dtype == object:
        return np.array([value is None for value in column.tolist()], bool)
    return np.isnan(column)


def spells_missing(cell: str) -> bool:
    return len(cell) < 8 and cell.lower() in MISSING


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def as_text(cell: Any) -> str:
    """A typed cell as a CSV file would hold it, so that 1, 1.0 and "1" are one label."""
    if isinstance(cell, str):
        return cell
    if cell is None or str(cell) in ("nan", "NaN", "NaT", "<NA>"):
        return ""
    if isinstance(cell, float | np.floating):
        return str(cell).removesuffix(".0")
    if isinstance(cell, timedelta):
        time_of_day = (datetime.min + timedelta(0, cell.seconds, cell.microseconds)).time()
        return f"{cell.days} days {time_of_day}"
    if isinstance(cell, datetime):
        return naive(cell).isoformat(" ").removesuffix(" 00:00:00")
    return to_line(cell).strip() if isinstance(cell, dict | list) else str(cell)
