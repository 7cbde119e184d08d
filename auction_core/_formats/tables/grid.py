"""A table's cells as the source holds them, and where a sheet's header is."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._formats.problems import Problems, quote
from auction_core._formats.tables.numerals import is_number

Row = tuple[int, Sequence[Any]]
"""A row's line and its cells. An empty cell is an empty string."""

_HEAD_ROWS = 200
_BATCH_CELLS = 200_000
_UNIT = re.compile(r"\(.*\)|\[.*\]|[$€£¥%]|°[CF]")
_TOTALS = ("total", "totals", "grand total", "sum")


@dataclass
class Grid:
    """Named columns of uninterpreted cells, with the line of each row."""

    format: str
    cells: dict[str, np.ndarray]
    lines: Sequence[int]
    problems: Problems
    delimiter: str | None = None
    detected: dict[str, str] = field(default_factory=dict)
    records: list[dict[str, Any]] | None = None
    """What to write back for each row, where that is not `cells`."""


def name_key(name: str) -> str:
    """Column names match whatever their letter case, accents and spacing."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def object_array(values: Sequence[Any]) -> np.ndarray:
    """A one-dimensional array, even of lists that have the same length."""
    return np.fromiter(values, object, len(values))


def unique_names(names: Iterable[object], source: str) -> list[str]:
    """Tidy the names, call a column with none `column_N`, and number the repeats."""
    result: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = " ".join(unicodedata.normalize("NFC", str(given)).split()) or f"column_{position}"
        if name in result:
            repeated = name
            while name in result:
                name = f"{name}_{position}"
            message = f"{source} repeats the column {quote(repeated)}; it is read as {quote(name)}"
            warnings.warn(message, AuctionWarning, stacklevel=2)
        result[name] = None
    return list(result)


def sheet_grid(
    format: str, rows: Iterator[Row], problems: Problems, header: int | None, dtype: Any
) -> Grid:
    """Find the header under any title, skip empty rows, and check the width of the others."""
    rows = (row for row in rows if _extent(row[1]))
    if header:
        rows = (row for row in rows if row[0] >= header)
    head = list(islice(rows, _HEAD_ROWS))
    if not head:
        problems.raise_any()
        raise DataError(f"{problems.name} has no rows")
    if header is None:
        head = head[_title_rows(head) :]
        _refuse_data_as_header(head, problems)
    line, names = (0, [""] * len(head[0][1])) if header == 0 else head.pop(0)
    if header != 0 and _starts_with_units(head):
        _warn_skipped(problems, head.pop(0)[0], "units")
    if format == "xlsx":  # A worksheet stores no empty cells at the end of a row.
        names = [*names, *[""] * (max((len(row) for _, row in head), default=0) - len(names))]
    needed = 0 if format == "xlsx" else _extent(names) or len(names)
    lines: list[int] = []
    body = _whole_rows(chain(head, rows), names, needed, problems, lines)
    batches = iter(lambda: list(islice(body, _BATCH_CELLS // len(names) + 1)), [])
    cells = np.concatenate(
        [np.empty((0, len(names)), dtype), *(np.array(b, dtype) for b in batches)]
    )
    if _ends_in_totals(cells):
        _warn_skipped(problems, lines.pop(), "totals")
        cells = cells[:-1]
    columns = {
        name: cells[:, k]
        for k, name in enumerate(unique_names(names, problems.name))
        if _extent([names[k]]) or _extent(cells[:, k].tolist())
    }
    where = f"{problems.unit} {line}" if line else "none"
    return Grid(format, columns, lines, problems, detected={"header": where})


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
    recurs = len(first) <= 3 and any(
        name and sum(name in cells[k : k + 1] for cells in others) >= max(2, len(others) / 25)
        for k, name in enumerate(first)
    )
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
    rows: Iterable[Row], names: Sequence[Any], needed: int, problems: Problems, lines: list[int]
) -> Iterator[Sequence[Any]]:
    """The rows that fit the header, at its width. Their lines are added to `lines`."""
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
            lines.append(line)
            yield cells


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


def _ends_in_totals(cells: np.ndarray) -> bool:
    if len(cells) < 3 or str(cells[-1, 0]).strip(" :").lower() not in _TOTALS:
        return False
    rest = [str(cell).strip() for cell in cells[-1, 1:]]
    only_sums = any(rest) and all(is_number(cell) for cell in rest if cell)
    return only_sums and cells[-1, 0] not in cells[:-1, 0].tolist()
