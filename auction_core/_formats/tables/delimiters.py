"""Tells from a file's first lines what separates its fields, if anything does."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from auction_core._formats.tables.grid import name_key
from auction_core._formats.tables.numerals import is_number

EXCEL_HINT = re.compile(r"sep=([^\"\w])")
_DELIMITERS = "\t;,|"
_SAMPLE_CHARACTERS = 1_000_000
_SPACED_FIELDS = 1_000
_R_HEADER = re.compile(r'"[^"]*"( "[^"]*")+')


def _sample(head: list[str], delimiter: str) -> list[list[str]]:
    """The first rows under this delimiter: fewer of them if the lines are very long."""
    count = max(2, _SAMPLE_CHARACTERS // max([1, *map(len, head)]))
    lines = [line[: 10 * _SAMPLE_CHARACTERS] for line in head if line.strip()][:count]
    if delimiter == "\t":
        return [line.split("\t") for line in lines]
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    return rows


def _agreement(rows: list[list[str]]) -> float:
    """The share of the rows that have the commonest number of fields above one."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0) / max(len(rows), 1)


def detect_delimiter(head: list[str], format: str | None, expected: Collection[str]) -> str | None:
    """The candidate that splits the first rows most evenly, or None for a single column."""
    if not head:
        return None
    if hint := EXCEL_HINT.fullmatch(head[0]):
        return hint[1]
    if name_key(head[0].strip('"')) in {"text", *map(name_key, expected)}:
        return None
    if _R_HEADER.fullmatch(head[0]):
        return " "
    if format == "tsv" and "\t" in head[0]:
        return "\t"
    shares = {delimiter: _agreement(_sample(head, delimiter)) for delimiter in _DELIMITERS}
    best = max(shares, key=lambda delimiter: shares[delimiter])
    if shares[best] >= 0.5 or best in head[0]:
        return best
    return " " if "text" not in expected and _has_spaced_columns(head) else None


def _has_spaced_columns(head: list[str]) -> bool:
    """Whether spaces part the lines into names, and under them equal rows with a number."""
    names, *rows = [line.split(None, _SPACED_FIELDS) for line in head if line.strip()] or [[]]
    if len(names) < 2 or len(rows) < 3 or any(map(is_number, names)):
        return False
    even = {len(row) for row in rows} in ({len(names)}, {len(names) + 1})
    return even and any(all(map(is_number, column)) for column in zip(*rows, strict=True))


def is_prose(head: list[str], delimiter: str | None, expected: Collection[str]) -> bool:
    """Whether a file of no stated format is bare lines of text, with no header."""
    rows = _sample(head, delimiter or "\t")
    names = {name_key(cell.strip('"')) for row in rows[:20] for cell in row}
    if names & {"text", *map(name_key, expected)}:
        return False
    if expected:
        return "text" in expected and delimiter != "\t"
    return delimiter is None
