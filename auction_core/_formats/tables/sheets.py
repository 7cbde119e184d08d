"""Finds the table among the rows of a sheet: its header, and what is not data."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._formats.problems import Problems, quote
from auction_core._formats.tables.grid import Grid, unique_names
from auction_core._formats.tables.numerals import is_number

Row = tuple[int, Sequence[Any]]
"""A row's line and its cells. An empty cell is an empty string."""

_HEAD_ROWS = 200
_BATCH_CELLS = 200_000
_UNIT = re.compile(r"\(.*\)|\[.*\]|[$€£¥%]|°[CF]")
_TOTALS = ("total", "totals", "grand total", "sum")
_MAYBE_TOTAL = re.compile("|".join(_TOTALS), re.IGNORECASE).search
_QUALTRICS = '{"ImportId":'
_SURVEY_MONKEY = ("Response", "Open-Ended Response")


def sheet_grids(
    format: str,
    rows: Iterator[Row],
    problems: Problems,
    header: int | None,
    dtype: Any,
    *,
    in_parts: bool = False,
    row_names: bool = False,
) -> Iterator[Grid]:
    """Find the header under any title, skip empty rows, and check the width of the others.

    The table comes whole, or `in_parts` of a bounded size. With `row_names`, the header may have
    no field for the first column, as R writes it.
    """
    rows = (row for row in rows if _extent(row[1]))
    if header:
        rows = (row for row in rows if row[0] >= header)
    head = list(islice(rows, _HEAD_ROWS))
    if not head:
        problems.raise_any()
        raise DataError(f"{problems.name} has no rows")
    detected = {}
    if row_names and header != 0 and _lacks_corner(head):
        head[0] = head[0][0], ["", *head[0][1]]
        detected["row names"] = "in the first column, as the header is one field short"
    if header is None:
        head = head[_title_rows(head) :]
        _refuse_data_as_header(head, problems)
    line, names = (0, [""] * len(head[0][1])) if header == 0 else head.pop(0)
    if header != 0:
        _skip_subheadings(head, problems)
    if format == "xlsx":  # A worksheet stores no empty cells at the end of a row.
        names = [*names, *[""] * (max((len(row) for _, row in head), default=0) - len(names))]
    needed = 0 if format == "xlsx" else _extent(names) or len(names)
    body = _whole_rows(chain(head, rows), names, needed, problems)
    detected = {"header": f"{problems.unit} {line}" if line else "none", **detected}
    unique = unique_names(names, problems.name)
    whole = not (in_parts and all(_extent([name]) for name in names[1:]))
    for lines, cells in _blocks(body, len(names), dtype, problems, whole):
        kept = {
            name: k
            for k, name in enumerate(unique)
            if not whole or _extent([names[k]]) or _extent(cells[:, k].tolist())
        }
        columns = {name: cells[:, k] for name, k in kept.items()}
        grid = Grid(format, columns, lines, problems, detected=dict(detected), positions=kept)
        grid.titles = {name: names[k] for name, k in kept.items() if line}
        yield grid


def _blocks(
    body: Iterator[Row], width: int, dtype: Any, problems: Problems, whole: bool
) -> Iterator[tuple[list[int], np.ndarray]]:
    """The lines and the cells of the rows, without a last row of totals."""
    lines: list[int] = []
    blocks, named_total = [np.empty((0, width), dtype)], False
    while True:
        # One flat list, since a list for each row would keep the garbage collector busy.
        numbers, flat = [], list[Any]()
        for line, row in islice(body, _BATCH_CELLS // width + 3):
            numbers.append(line)
            flat += row
        if not numbers:
            break
        if lines and not whole and len(numbers) > 2:
            yield lines, np.concatenate(blocks) if len(blocks) > 1 else blocks[0]
            firsts = blocks[-1][:, 0].tolist()
            named_total |= any(map(_is_total, filter(_MAYBE_TOTAL, firsts)))
            lines, blocks = [], []
        lines += numbers
        blocks.append(np.array(flat, dtype).reshape(-1, width))
    cells = np.concatenate(blocks)
    if not named_total and _ends_in_totals(cells):
        _warn_skipped(problems, lines.pop(), "totals")
        cells = cells[:-1]
    yield lines, cells


def _lacks_corner(head: list[Row]) -> bool:
    (_, names), *body = head
    wider = all(len(cells) == len(names) + 1 for _, cells in body)
    filled = any(_extent(cells) > len(names) for _, cells in body)
    # A title of one field above a table of two columns has the same shape.
    return len(names) > 1 and wider and filled and len({c[0] for _, c in body}) == len(body) > 1


def _skip_subheadings(body: list[Row], problems: Problems) -> None:
    """Remove what tools put under the names: units, or the wording of a survey's questions."""
    marked = [k for k, row in enumerate(body[:2]) if str(row[1][0]).startswith(_QUALTRICS)]
    if marked:
        for _ in range(marked[0] + 1):
            _warn_skipped(problems, body.pop(0)[0], "the headings that Qualtrics adds")
    elif len(body) > 2 and _starts_with_answer_kinds(body):
        _warn_skipped(problems, body.pop(0)[0], "the headings that SurveyMonkey adds")
    elif _starts_with_units(body):
        _warn_skipped(problems, body.pop(0)[0], "units")


def _starts_with_answer_kinds(body: list[Row]) -> bool:
    has = [any(cell in _SURVEY_MONKEY for cell in cells) for _, cells in body]
    return has[0] and not any(has[1:]) and not _extent(body[0][1][:1])


def _extent(cells: Sequence[Any]) -> int:
    """The number of cells up to the last that is not blank."""
    extent = len(cells)
    while extent and isinstance(cells[extent - 1], str) and not cells[extent - 1].strip():
        extent -= 1
    return extent


def _title_rows(head: list[Row]) -> int:
    """How many rows come before the header: narrow ones that are sparse or stand apart."""
    extents = Counter(_extent(cells) for _, cells in head)
    width = max(extents, key=lambda extent: (extents[extent] * (extent > 1), extent))
    for index, ((line, cells), (next_line, _)) in enumerate(pairwise(head)):
        filled = sum(_extent([cell]) for cell in cells)
        aside = filled <= width / 2 or next_line > line + 1 or str(cells[0]).startswith("#")
        if _extent(cells) >= width or not aside:
            return index
    return len(head) - 1


def _refuse_data_as_header(head: list[Row], problems: Problems) -> None:
    if len(head) < 2:
        return
    line, first = head[0][0], [str(cell).strip() for cell in head[0][1]]
    above_numbers = [a for a, b in zip(first, head[1][1], strict=False) if is_number(str(b))]
    numeric = bool(above_numbers) and all(map(is_number, above_numbers))
    others = [cells for _, cells in head[1:] if cells != head[0][1]]
    repeats = [
        sum(name in cells[k : k + 1] for cells in others)
        for k, name in enumerate(first[:_HEAD_ROWS])
        if name and (len(first) <= 3 or not is_number(name))
    ]
    recurs = len(first) <= 3 and max(repeats, default=0) >= max(2, len(others) / 25)
    recurs |= 2 * sum(count > 1 for count in repeats) >= max(len(repeats), 3)
    if recurs or (numeric and not _counts_up(above_numbers)):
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


def _whole_rows(
    rows: Iterable[Row], names: Sequence[Any], needed: int, problems: Problems
) -> Iterator[Row]:
    """The rows that fit the header, at its width."""
    width = len(names)
    for line, cells in rows:
        if len(cells) != width:
            if len(cells) < needed or _extent(cells) > width:
                problems.add(
                    line,
                    f"expected {width} fields but found {len(cells)} in {quote(cells, 60)}; "
                    "mend the row, or see data.delimiter, data.quoting and data.header",
                )
                continue
            cells = [*cells[:width], *[""] * (width - len(cells))]
        if width == 1 or cells != names:  # Files joined with `cat` repeat their header.
            yield line, cells


def _warn_skipped(problems: Problems, line: int, what: str) -> None:
    message = f"{problems.name}, {problems.unit} {line}: skipped a row of {what}"
    warnings.warn(message, AuctionWarning, stacklevel=2)


def _starts_with_units(body: list[Row]) -> bool:
    """Whether the first row has only the likes of (kg), [m/s] or %, above numbers."""
    if len(body) < 3:
        return False
    cells = zip(*(row for _, row in body[:3]), strict=False)
    filled = [(str(a).strip(), str(b), str(c)) for a, b, c in cells if str(a).strip(" -")]
    only_units = all(_UNIT.fullmatch(unit) and not is_number(unit) for unit, _, _ in filled)
    return only_units and any(is_number(b) or is_number(c) for _, b, c in filled)


def _is_total(cell: Any) -> bool:
    return str(cell).strip(" :").lower() in _TOTALS


def _ends_in_totals(cells: np.ndarray) -> bool:
    if len(cells) < 3 or not _is_total(cells[-1, 0]):
        return False
    rest = [str(cell).strip() for cell in cells[-1, 1:]]
    only_sums = any(rest) and all(is_number(cell) for cell in rest if cell)
    return only_sums and cells[-1, 0] not in cells[:-1, 0].tolist()
