"""CSV and TSV, and plain text with a document on each line."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from numpy.dtypes import StringDType

from auction_core._formats import limits
from auction_core._formats.opening import read_lines
from auction_core._formats.options import delimiter_name
from auction_core._formats.problems import Problems
from auction_core._formats.source import DataFile
from auction_core._formats.tables.grid import CellGrid, name_key, object_array
from auction_core._formats.tables.headings import Row
from auction_core._formats.tables.numerals import is_number
from auction_core._formats.tables.sheets import sheet_grids

_DELIMITERS = "\t;,|"
_SAMPLE_CHARACTERS = 1_000_000
_EXCEL_HINT = re.compile(r"sep=([^\"\w])")
_ESCAPE = re.compile(r'\\(["\\])')
_ESCAPED_LINES = 1_000
_SPACED_FIELDS = 1_000
_R_HEADER = re.compile(r'"[^"]*"( "[^"]*")+')
_TAB_FIELD = r'(?:"(?:[^"]++|"")*+"|[^"\t\n]*+)'
_WELL_QUOTED = re.compile(rf"{_TAB_FIELD}(?:[\t\n]{_TAB_FIELD})*+")


def read_delimited(
    source: DataFile, format: str | None, in_parts: bool = False
) -> Iterator[CellGrid]:
    """Split lines into cells, as one grid or in parts. `format` is None if nothing names it."""
    # The csv module has one limit for the process, and its default is less than a long document.
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    options, expected, problems = source.options, source.expected, source.problems
    head, lines = source.head(), source.lines()
    delimiter = options.delimiter or _detect_delimiter(head, format, expected)
    if format == "text" or (format is None and _is_prose(head, delimiter, expected)):
        numbered = {number: line for number, line in enumerate(lines, 1) if line.strip()}
        cells = {"text": object_array(list(numbered.values()))}
        yield CellGrid(
            "text", cells, list(numbered), problems, detected={"encoding": source.encoding}
        )
        return
    first = 1
    if head and _EXCEL_HINT.fullmatch(head[0]):
        next(lines)
        first = 2
    quoting = options.quoting
    if quoting is None and delimiter in ("\t", None) and in_parts:
        again = read_lines(source.path, encoding=options.encoding)
        quoting = _tabs_are_quoted(islice(again, first - 1, None))
    elif quoting is None and delimiter in ("\t", None):
        held = list(lines)
        quoting, lines = _tabs_are_quoted(held), iter(held)
    # A single column has no delimiter, and its texts may hold commas.
    mark = delimiter or "\t"
    lines = _within_limit(lines, first, mark, problems)
    split = ((number, line.split(mark)) for number, line in enumerate(lines, first))
    rows = split if quoting is False else _quoted_rows(lines, first, mark, source)
    format = "tsv" if delimiter == "\t" or (format == "tsv" and not delimiter) else "csv"
    # Between commas, a field too many may be a decimal or a text that should have been quoted.
    like_r = delimiter != "," or all(line.startswith('"') for line in head[:3])
    for grid in sheet_grids(
        format, rows, problems, options.header, StringDType(), in_parts=in_parts, row_names=like_r
    ):
        grid.delimiter = delimiter
        grid.detected |= {"delimiter": delimiter_name(delimiter or "none")}
        grid.detected |= {"encoding": source.encoding}
        yield grid


def _quoted_rows(
    lines: Iterator[str], number: int, delimiter: str, source: DataFile
) -> Iterator[Row]:
    """Rows whose quotes are doubled or, if that makes no sense of a row, follow a backslash."""
    mark = re.escape(delimiter)
    spaced = re.compile(rf'(?:(?:"(?:[^"]|"")*+"|(?!")[^{mark}]*+){mark})*? ++"')
    returned: deque[str] = deque()
    taken: list[str] = []

    def feed(line: str | None, escaped: bool) -> Iterator[str]:
        taken.clear()
        while line is not None:
            taken.append(line)
            ending = source.ending(number + len(taken) - 1)
            yield (_ESCAPE.sub(_unescaped, line) if escaped else line) + ending
            line = returned.popleft() if returned else next(lines, None)

    def parse(line: str, escaped: bool) -> list[str]:
        skip = delimiter == " " or (' "' in line and bool(spaced.match(line)))
        fed = feed(line, escaped)
        return next(csv.reader(fed, delimiter=delimiter, skipinitialspace=skip, strict=True))

    while (line := returned.popleft() if returned else next(lines, None)) is not None:
        if '"' not in line and delimiter != " ":
            yield number, line.split(delimiter)
            number += 1
            continue
        try:
            try:
                cells = parse(line, False)
            except csv.Error:
                if not any('\\"' in each for each in taken[:_ESCAPED_LINES]):
                    raise
                returned.extendleft(reversed(taken[1:]))
                cells = parse(line, True)
                source.note("quotes", "escaped with a backslash")
            yield number, cells
        except csv.Error as error:
            source.problem(
                number,
                f"a quote in this row is not closed at the end of its field ({error}); double the "
                "quotes inside a field, or use --set data.quoting=false if they are just text",
            )
        number += len(taken)


def _unescaped(escape: re.Match[str]) -> str:
    return '""' if escape[1] == '"' else "\\"


def _within_limit(
    lines: Iterable[str], first: int, delimiter: str, problems: Problems
) -> Iterator[str]:
    limit = limits.TABLE_COLUMNS
    for number, line in enumerate(lines, first):
        if len(line) >= limit and line.count(delimiter) >= limit:
            problems.add(number, f"the row is over the limit of {limit:,} columns")
            problems.raise_any()
        yield line


def _tabs_are_quoted(lines: Iterable[str]) -> bool:
    """Most TSV files have no quoting, but those from spreadsheets and pandas do.

    Quotes count only if every one is where a CSV writer would put it. They span lines only if
    some are doubled or the lines are not whole rows, so two stray quotes never swallow a row.
    """
    spans = doubled = quoted = False
    widths, row, size = set[int](), list[str](), 0
    for line in lines:
        if not (quoted := quoted or '"' in line):
            widths.clear()  # Only the last line before the first quote counts.
        if line.strip():
            widths.add(line.count("\t"))
        if row or '"' in line:
            doubled |= '""' in line
            closed = bool(row) == bool(line.count('"') % 2)
            row.append(line)
            size, spans = size + len(line), spans or not closed
            if closed and _WELL_QUOTED.fullmatch("\n".join(row)):
                row, size = [], 0
            elif closed or size > limits.LINE_CHARACTERS:
                return False
    return not row and (not spans or doubled or len(widths) > 1)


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


def _detect_delimiter(head: list[str], format: str | None, expected: Collection[str]) -> str | None:
    """The candidate that splits the first rows most evenly, or None for a single column."""
    if not head:
        return None
    if hint := _EXCEL_HINT.fullmatch(head[0]):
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


def _is_prose(head: list[str], delimiter: str | None, expected: Collection[str]) -> bool:
    """Whether a file of no stated format is bare lines of text, with no header."""
    rows = _sample(head, delimiter or "\t")
    names = {name_key(cell.strip('"')) for row in rows[:20] for cell in row}
    if names & {"text", *map(name_key, expected)}:
        return False
    if expected:
        return "text" in expected and delimiter != "\t"
    return delimiter is None
