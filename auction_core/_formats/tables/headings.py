"""Tells a sheet's column names from titles above them, headings below them, and data."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

from auction_core._formats.problems import Problems, quote
from auction_core._formats.tables.cells import as_text, spells_missing
from auction_core._formats.tables.dates import parse_date
from auction_core._formats.tables.numerals import is_number
from auction_core._runtime.notices import warn

Row = tuple[int, Sequence[Any]]
"""A row's line and its cells. An empty cell is an empty string."""

HEAD_ROWS = 200
_UNIT = re.compile(r"\(.*\)|\[.*\]|[$€£¥%]|°[CF]|-+")
_QUALTRICS = re.compile(r"""\{["']ImportId["']:""")
_SURVEY_MONKEY = ("Response", "Open-Ended Response")


def extent(cells: Sequence[Any]) -> int:
    """The number of cells up to the last that is not blank."""
    count = len(cells)
    while count and isinstance(cells[count - 1], str) and not cells[count - 1].strip():
        count -= 1
    return count


def title_rows(head: list[Row]) -> int:
    """How many rows come before the header: narrow ones that are sparse or stand apart."""
    extents = Counter(extent(cells) for _, cells in head)
    width = max(extents, key=lambda n: (extents[n] * (n > 1), n))
    for index, ((line, cells), (next_line, _)) in enumerate(pairwise(head)):
        filled = sum(extent([cell]) for cell in cells)
        aside = filled <= width / 2 or next_line > line + 1 or str(cells[0]).startswith("#")
        if extent(cells) >= width or not aside:
            return index
    return len(head) - 1


def lacks_corner(head: list[Row]) -> bool:
    (_, names), *body = head
    wider = all(len(cells) == len(names) + 1 for _, cells in body)
    filled = any(extent(cells) > len(names) for _, cells in body)
    # A title of one field above a table of two columns has the same shape.
    return len(names) > 1 and wider and filled and len({c[0] for _, c in body}) == len(body) > 1


def refuse_data_as_header(head: list[Row], problems: Problems) -> None:
    if len(head) < 2:
        return
    line, first = head[0][0], [str(cell).strip() for cell in head[0][1]]
    pairs = [(a, b) for a, b in zip(first, head[1][1], strict=False) if not spells_missing(a)]
    above_numbers = [a for a, b in pairs if is_number(str(b))]
    alike = bool(above_numbers) and all(map(is_number, above_numbers))
    if not above_numbers:
        sorts = [(_sort_of(a), sort) for a, b in pairs[:HEAD_ROWS] if (sort := _sort_of(b))]
        alike = bool(sorts) and all(above == below for above, below in sorts)
    others = [cells for _, cells in head[1:] if cells != head[0][1]]
    repeats = [
        sum(name in cells[k : k + 1] for cells in others)
        for k, name in enumerate(first[:HEAD_ROWS])
        if name and (len(first) <= 3 or not is_number(name))
    ]
    recurs = len(first) <= 3 and max(repeats, default=0) >= max(2, len(others) / 25)
    recurs |= 2 * sum(count > 1 for count in repeats) >= max(len(repeats), 3)
    if recurs or (alike and not _counts_up(above_numbers)):
        problems.add(
            line,
            f"this looks like data, not column names: {quote(first, 60)}; add a header, or use "
            f"--set data.header=0 for none or --set data.header={line} to take it as it is",
        )
        problems.raise_any()


def _counts_up(names: Collection[str]) -> bool:
    """Whether the names run 0, 1, 2 or 2019, 2020, as a frame's default names or years do."""
    whole = len(names) > 1 and all(name.isdecimal() for name in names)
    return whole and all(int(b) == int(a) + 1 for a, b in pairwise(names))


def skip_subheadings(body: list[Row], problems: Problems) -> None:
    """Remove what tools put under the names: units, or the headings of a survey."""
    marked = [k for k, row in enumerate(body[:2]) if _QUALTRICS.match(str(row[1][0]))]
    if marked:
        for _ in range(marked[0] + 1):
            warn_skipped(problems, body.pop(0)[0], "the headings that Qualtrics adds")
    elif len(body) > 2 and _starts_with_answer_kinds(body):
        warn_skipped(problems, body.pop(0)[0], "the headings that SurveyMonkey adds")
    elif _starts_with_units(body):
        warn_skipped(problems, body.pop(0)[0], "units")


def _starts_with_answer_kinds(body: list[Row]) -> bool:
    has = [any(cell in _SURVEY_MONKEY for cell in cells) for _, cells in body]
    return has[0] and not any(has[1:]) and not extent(body[0][1][:1])


def _starts_with_units(body: list[Row]) -> bool:
    """Whether the first row has only the likes of (kg), [m/s], % or dashes, above numbers."""
    if len(body) < 3:
        return False
    cells = zip(*(row for _, row in body[:3]), strict=False)
    filled = [(str(a).strip(), str(b), str(c)) for a, b, c in cells if str(a).strip()]
    only_units = all(_UNIT.fullmatch(unit) and not is_number(unit) for unit, _, _ in filled)
    return only_units and any(is_number(b) or is_number(c) for _, b, c in filled)


def warn_skipped(problems: Problems, line: int, what: str) -> None:
    warn(f"{problems.name}, {problems.unit} {line}: skipped a row of {what}")


def _sort_of(cell: Any) -> str | None:
    """What a cell is, if it is not words."""
    text = as_text(cell).strip()
    if is_number(text):
        return "number"
    if parse_date(text, "dmy") or parse_date(text, "mdy"):
        return "date"
    return "truth" if text.lower() in ("true", "false") else None
