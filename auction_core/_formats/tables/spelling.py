"""Carries the user's cells from one format into another, with no digit lost."""

import json
import math
import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from auction_core._formats.tables.cells import as_text, spells_missing
from auction_core._formats.tables.numerals import Numeral, is_number

_PLAIN = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{1,25})?(e[-+]\d{2,3})?", re.ASCII)
_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)

_FORMULA = re.compile(r"\s*[=+\-@].", re.DOTALL)
"""How a cell starts that a spreadsheet would run."""
GUARD = re.compile(r"'\s*[=+\-@]")


def guarded(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe leads."""
    return "'" + cell if _FORMULA.match(cell) and not is_number(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and guarded(cell[1:]) == cell else cell


def typed(cells: list[str], *, numeric: bool) -> list[Any]:
    """Text cells as numbers or dates if every one comes back as it is spelt, and else as text.

    In a `numeric` column, which the model reads as numbers, 1.50 may become 1.5 and NA nothing.
    """
    distinct = {cell for cell in cells if cell and not (numeric and spells_missing(cell))}
    values: dict[str, Any] = {cell: cell for cell in set(cells) if cell}
    if all(map(_PLAIN.fullmatch, distinct)) and "-0" not in distinct:
        whole = all(cell.lstrip("-").isdecimal() for cell in distinct)
        numbers = {cell: int(cell) if whole else float(cell) for cell in distinct}
        same = all(cell in (repr(number), as_text(number)) for cell, number in numbers.items())
        if (same and len(set(numbers.values())) == len(numbers)) or (
            numeric and all(map(fits_float, distinct))
        ):
            values = numbers
    elif all(map(_DAY.fullmatch, distinct)):
        with suppress(ValueError):
            values = {cell: date.fromisoformat(cell) for cell in distinct}
    return [values.get(cell) for cell in cells]


def fits_float(number: str | int | Decimal) -> bool:
    try:
        return Decimal(repr(float(number))) == Decimal(number)
    except ArithmeticError:
        return False


def one_type(values: list[Any]) -> list[Any]:
    """The values, with mixed numbers as floats. Raises TypeError if no one type holds them all."""
    types = set(map(type, values)) - {type(None)}
    if types <= {int, float, Numeral} and types - {int}:
        if all(fits_float(value) for value in values if isinstance(value, int | Numeral)):
            return [None if value is None else float(value) for value in values]
    elif types & {list, dict}:
        return json.loads(as_json(values))
    elif len(types) < 2:
        return values
    raise TypeError("mixed values")


def spelt(value: Any) -> str:
    """A cell as text."""
    if isinstance(value, datetime) and value.tzinfo:
        return value.isoformat(" ")
    if isinstance(value, Decimal):
        return f"{value:f}"
    return as_json(value) if isinstance(value, dict | list) else as_text(value)


def as_json(value: Any) -> str:
    if isinstance(value, Numeral) or (isinstance(value, Decimal) and value.is_finite()):
        return str(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_json(str(k))}: {as_json(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(as_json, value)) + "]"
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return repr(value)
    return json.dumps(value, ensure_ascii=False, default=str)
