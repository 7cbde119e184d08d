"""Finds the table among the rows of a sheet: its header, and what is not data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats.problems import Problems, quote
from auction_core._formats.tables.grid import CellGrid, unique_names
from auction_core._formats.tables.headings import (
    HEAD_ROWS,
    Row,
    extent,
    lacks_corner,
    refuse_data_as_header,
    skip_subheadings,
    title_rows,
    warn_skipped,
)
from auction_core._formats.tables.numerals import is_number

_BATCH_CELLS = 200_000
_TOTALS = ("total", "totals", "grand total", "sum")
_MAYBE_TOTAL = re.compile("|".join(_TOTALS), re.IGNORECASE).search


def sheet_grids(
    format: str,
    rows: Iterator[Row],
    problems: Problems,
    header: int | None,
    dtype: Any,
    *,
    in_parts: bool = False,
    row_names: bool = False,
) -> Iterator[CellGrid]:
    """Find the header under any title, skip empty rows, and check the width of the others.

    The table comes whole, or `in_parts` of a bounded size. With `row_names`, the header may have
    no field for the first column, as R writes it.
    """
    rows = (row for row in rows if extent(row[1]))
    if header:
        rows = (row for row in rows if row[0] >= header)
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        problems.raise_any()
        raise DataError(f"{problems.name} has no rows")
    detected = {}
    if row_names and header != 0 and lacks_corner(head):
        head[0] = head[0][0], ["", *head[0][1]]
        detected["row names"] = "in the first column, as the header is one field short"
    if header is None:
        head = head[title_rows(head) :]
        refuse_data_as_header(head, problems)
    line, names = (0, [""] * len(head[0][1])) if header == 0 else head.pop(0)
    if header != 0:
        skip_subheadings(head, problems)
    if format == "xlsx":  # A worksheet stores no empty cells at the end of a row.
        names = [*names, *[""] * (max((len(row) for _, row in head), default=0) - len(names))]
    needed = 0 if format == "xlsx" else extent(names) or len(names)
    body = _whole_rows(chain(head, rows), names, needed, problems)
    detected = {"header": f"{problems.unit} {line}" if line else "none", **detected}
    unique = unique_names(names, problems.name)
    whole = not (in_parts and all(extent([name]) for name in names[1:]))
    for lines, cells in _blocks(body, len(names), dtype, problems, whole):
        kept = {
            name: k
            for k, name in enumerate(unique)
            if not whole or extent([names[k]]) or extent(cells[:, k].tolist())
        }
        columns = {name: cells[:, k] for name, k in kept.items()}
        grid = CellGrid(format, columns, lines, problems, detected=dict(detected), positions=kept)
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
            named_total |= any(map(is_total, filter(_MAYBE_TOTAL, firsts)))
            lines, blocks = [], []
        lines += numbers
        blocks.append(np.array(flat, dtype).reshape(-1, width))
    cells = np.concatenate(blocks)
    if not named_total and _ends_in_totals(cells):
        warn_skipped(problems, lines.pop(), "totals")
        cells = cells[:-1]
    yield lines, cells


def _whole_rows(
    rows: Iterable[Row], names: Sequence[Any], needed: int, problems: Problems
) -> Iterator[Row]:
    """The rows that fit the header, at its width."""
    width = len(names)
    for line, cells in rows:
        if len(cells) != width:
            if len(cells) < needed or extent(cells) > width:
                problems.add(
                    line,
                    f"expected {width} fields but found {len(cells)} in {quote(cells, 60)}; "
                    "mend the row, or see data.delimiter, data.quoting and data.header",
                )
                continue
            cells = [*cells[:width], *[""] * (width - len(cells))]
        if width == 1 or cells != names:  # Files joined with `cat` repeat their header.
            yield line, cells


def is_total(cell: Any) -> bool:
    return str(cell).strip(" :").lower() in _TOTALS


def _ends_in_totals(cells: np.ndarray) -> bool:
    if len(cells) < 3 or not is_total(cells[-1, 0]):
        return False
    rest = [str(cell).strip() for cell in cells[-1, 1:]]
    only_sums = any(rest) and all(is_number(cell) for cell in rest if cell)
    return only_sums and cells[-1, 0] not in cells[:-1, 0].tolist()
