"""Decides whether a column holds numbers, dates or text, and converts its cells."""

import math
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionWarning
from auction_core._formats.jsonlines import to_line
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.tables.dates import naive, parse_date
from auction_core._formats.tables.grid import Grid, object_array
from auction_core._formats.tables.numerals import parse_number, plain_numbers, unit_of

DATE = "datetime64[s]"

# Missing only among numbers or dates: NA is also Namibia, and null is also a word.
_MISSING = {
    *("na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "<na>", "\\n"),
    *("?", ".", "-", "--", "–", "—", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#null!"),
}
_INFINITE = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_CODE = re.compile(r"^(0\d{2,}|\d{17,})$", re.MULTILINE)
_SAMPLE = 100
_FEW_LEVELS = 25
_FRACTIONS = (float, np.floating, Decimal)

Readings = dict[str, dict[str, Any]]
"""For each decimal mark or order of dates, the cells that it reads and their values."""


def kind_of(column: np.ndarray) -> str:
    return {"f": "number", "M": "date"}.get(column.dtype.kind, "text")


def is_missing(column: np.ndarray) -> np.ndarray:
    if column.dtype == object:
        return np.fromiter((value is None for value in column), bool, len(column))
    return np.isnan(column)


def as_text(cell: Any) -> str:
    """A typed cell as a CSV file would hold it, so that 1, 1.0 and "1" are one label."""
    if isinstance(cell, str):
        return cell
    if cell is None or str(cell) in ("nan", "NaN", "NaT", "<NA>"):
        return ""
    if isinstance(cell, float | np.floating):
        return str(cell).removesuffix(".0")
    if isinstance(cell, timedelta):
        return as_text(cell.total_seconds())
    if isinstance(cell, datetime):
        return naive(cell).isoformat(" ").removesuffix(" 00:00:00")
    return to_line(cell).strip() if isinstance(cell, dict | list) else str(cell)


class Converter:
    """Converts the columns of one table, which share a decimal mark and an order of dates."""

    def __init__(self, grid: Grid, options: GridOptions) -> None:
        self.grid = grid
        self.options = options

    def convert(self, name: str, kind: str | None) -> np.ndarray:
        """The column as float64, datetime64, or objects: strings and None, or lists."""
        cells = self.grid.cells[name]
        if cells.dtype.kind == "M":
            cells = cells.astype(DATE)
            if kind in (None, "date"):
                return cells
        if cells.dtype.kind in "iuf" and self._stays_numeric(cells, kind):
            return self._finite(name, cells.astype(np.float64))
        values = cells.tolist()
        if cells.dtype.kind == "T":
            return self._from_text(name, values, kind)
        return self._from_objects(name, values, kind)

    def _stays_numeric(self, cells: np.ndarray, kind: str | None) -> bool:
        inexact = cells.dtype.kind != "f" and bool((np.abs(cells) > 2**53).any())
        return not self.options.missing and (kind == "number" or (kind is None and not inexact))

    def _from_objects(self, name: str, values: list[Any], kind: str | None) -> np.ndarray:
        types = set(map(type, values)) - {type(None)}
        if kind in (None, "text") and any(issubclass(t, list | tuple | np.ndarray) for t in types):
            return self._lists(name, values)
        if kind == "number" and types & {bool, np.bool_}:
            values = [int(v) if isinstance(v, bool | np.bool_) else v for v in values]
        if kind is None and any(issubclass(t, date) for t in types):
            kind = "date"
        texts = [as_text(value) for value in values]
        typed = [row for row, value in enumerate(values) if isinstance(value, _FRACTIONS)]
        cells = list(texts)
        for row in typed if kind != "text" else ():
            cells[row] = _without_mark(texts[row])
        column = self._from_text(name, cells, kind)
        if kind != "text" and kind_of(column) == "text":
            column[typed] = [texts[row] or None for row in typed]
        return column

    def _lists(self, name: str, values: list[Any]) -> np.ndarray:
        lists: list[list[Any] | None] = []
        for line, value in zip(self.grid.lines, values, strict=True):
            if isinstance(value, list | tuple | np.ndarray):
                lists.append([_composed(item) if isinstance(item, str) else item for item in value])
            else:
                lists.append(None)
                if as_text(value):
                    cause = f"the column {quote(name)} holds lists, but this is {quote(value)}"
                    self.grid.problems.add(line, cause)
        return object_array(lists)

    def _from_text(self, name: str, cells: list[str], kind: str | None) -> np.ndarray:
        decimal = self.options.decimal
        if missing := set(self.options.missing):
            cells = ["" if cell.strip() in missing else cell for cell in cells]
        if kind is None and _are_codes(cells):
            kind = "text"
        quick = kind in (None, "number") and (decimal or self._usual_decimal) == "."
        if quick and (numbers := plain_numbers(cells)) is not None:
            return self._finite(name, numbers)
        tidy = {cell: _composed(cell.strip()).replace("\u00a0", " ") for cell in set(cells)}
        cells = [tidy[cell] for cell in cells]
        counts = Counter({c: n for c, n in Counter(cells).items() if c and not _spells_missing(c)})
        if not counts and kind is None:
            kind = "text" if any(cells) else "number"
        if kind in (None, "number"):
            readings = _readings(counts, _number, decimal or ".,", kind)
            if self._holds("number", name, cells, counts, readings, kind):
                return self._numbers(name, cells, readings)
        if kind in (None, "date"):
            readings = _readings(counts, parse_date, self._orders(counts), kind)
            if self._holds("date", name, cells, counts, readings, kind):
                return self._dates(name, cells, readings)
        if len(counts) <= _FEW_LEVELS and (twins := _case_twins(counts)):
            self._warn(name, f"has values that differ only in case: {quote_all(twins)}")
        return object_array([cell or None for cell in cells])

    @property
    def _usual_decimal(self) -> str | None:
        """Semicolons come from places where 1.234 may mean a thousand and more."""
        return None if self.grid.delimiter == ";" else "."

    def _orders(self, cells: Collection[str]) -> list[str]:
        if self.options.date_order:
            return [self.options.date_order]
        year_first = all(re.match(r"\d\d-\d\d-\d\d\b", cell) for cell in cells)
        return ["dmy", "mdy", "ymd"] if year_first else ["dmy", "mdy"]

    def _holds(
        self,
        what: str,
        name: str,
        cells: list[str],
        counts: Counter[str],
        readings: Readings,
        kind: str | None,
    ) -> bool:
        """Whether the column is of the kind `what`. If so, cells that are not are reported."""
        best = max(readings.values(), key=len, default={})
        if readings and len(best) == len(counts):
            return True
        share = sum(counts[cell] for cell in best) / counts.total()
        strays = {cell: None for cell in counts if cell not in best}
        if kind is None and (share < 0.8 or len(best) < 10):
            if share > 0.5:
                self._warn(name, f"is read as text, because of {quote_all(strays, 3)}")
            return False
        hint = "mend it, or use --set 'data.missing=[VALUE]'"
        if kind is None:
            hint += f" or --set 'data.kinds={{{name}: text}}'"
        for line, cell in zip(self.grid.lines, cells, strict=True):
            if cell in strays:
                cause = f"{quote(cell)} in the column {quote(name)} is not a {what} like the rest"
                self.grid.problems.add(line, f"{cause}; {hint}")
        return True

    def _numbers(self, name: str, cells: list[str], readings: Readings) -> np.ndarray:
        mark, doubt = _best(readings)
        if doubt is not None:
            # A comma inside a field of a comma-separated file is most likely a group mark.
            usual = self._usual_decimal if "." in doubt or self.grid.delimiter == "," else None
            mark = self._evident_decimal or usual or ""
            if not mark:
                self._ambiguous(name, cells, doubt, "data.decimal=. or data.decimal=,")
        if mark == ",":
            self.grid.detected["decimal mark"] = "comma"
        values = readings[mark or "."]
        units = sorted({unit_of(cell, mark or ".") for cell, value in values.items() if value})
        if len(units) > 1 and ("%" in units or len(units) > 2 or units[0]):
            self._warn(name, f"mixes the units {quote_all(units)}")
        return self._finite(name, np.array([values.get(cell, math.nan) for cell in cells]))

    def _dates(self, name: str, cells: list[str], readings: Readings) -> np.ndarray:
        order, doubt = _best(readings)
        if doubt is not None:
            choices = " or ".join(f"data.date_order={order}" for order in readings)
            self._ambiguous(name, cells, doubt, choices)
        return np.array([readings[order].get(cell) for cell in cells], DATE)

    @cached_property
    def _evident_decimal(self) -> str | None:
        """The decimal mark, if the table's columns of numbers show just one."""
        marks = set()
        for cells in self.grid.cells.values():
            texts = {cell.strip() for cell in cells[:10_000].tolist() if isinstance(cell, str)}
            texts = {text for text in texts if text and not _spells_missing(text)}
            fit = [mark for mark in ".," if all(_number(text, mark) is not None for text in texts)]
            marks |= set(fit) if len(fit) == 1 else set()
        return marks.pop() if len(marks) == 1 else None

    def _ambiguous(self, name: str, cells: list[str], cell: str, choices: str) -> None:
        cause = f"{quote(cell)} in the column {quote(name)} can be read in two ways"
        self.grid.problems.add(self.grid.lines[cells.index(cell)], f"{cause}; --set {choices}")

    def _finite(self, name: str, numbers: np.ndarray) -> np.ndarray:
        if (infinite := np.isinf(numbers)).any():
            self._warn(name, f"has {infinite.sum():,} infinite values, which are read as missing")
            numbers[infinite] = np.nan
        return numbers

    def _warn(self, name: str, message: str) -> None:
        where = f"{self.grid.problems.name}: the column {quote(name)}"
        warnings.warn(f"{where} {message}", AuctionWarning, stacklevel=2)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _without_mark(number: str) -> str:
    """Write 12.5 as 125e-1, so that a cell that was a number reads the same under either mark."""
    digits, _, power = number.lower().partition("e")
    whole, _, fraction = digits.partition(".")
    return f"{whole}{fraction}e{int(power or 0) - len(fraction)}" if fraction else number


def _case_twins(levels: Collection[str]) -> list[str]:
    folded = Counter(level.casefold() for level in levels)
    return [level for level in levels if len(level) > 1 and folded[level.casefold()] > 1]


def _spells_missing(cell: str) -> bool:
    return len(cell) < 8 and cell.lower() in _MISSING


def _number(cell: str, decimal: str) -> float | None:
    return math.inf if _INFINITE.fullmatch(cell) else parse_number(cell, decimal)


def _are_codes(cells: list[str]) -> bool:
    """Whether these are digits that a number would not keep: 00501, or a very long id."""
    if not all(cell.isdecimal() for cell in cells[:_SAMPLE] if cell):
        return False
    return bool(_CODE.search("\n".join(cells))) and "".join(cells).isdecimal()


def _readings(
    counts: Counter[str],
    parse: Callable[[str, str], Any],
    conventions: Collection[str],
    kind: str | None,
) -> Readings:
    """Read the distinct cells under each convention. A look at a few rules out ordinary text."""
    if kind is None:
        sample = counts.most_common(_SAMPLE)
        if not any(parse(cell, each) is not None for cell, _ in sample for each in conventions):
            return {}
    return {
        each: {cell: value for cell in counts if (value := parse(cell, each)) is not None}
        for each in conventions
    }


def _best(readings: Mapping[str, dict[str, Any]]) -> tuple[str, str | None]:
    """The convention that reads the most, and a cell on which one as good disagrees with it."""
    best = max(readings, key=lambda convention: len(readings[convention]))
    values = readings[best]
    rivals = [other for other in readings.values() if other.keys() == values.keys()]
    doubts = (cell for other in rivals for cell in values if other[cell] != values[cell])
    return best, next(doubts, None)
