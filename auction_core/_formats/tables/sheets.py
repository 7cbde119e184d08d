"""Finds the table among the rows of a sheet or a delimited file: its header, and its first row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from auction_core._api.errors import DataError
from auction_core._formats.problems import Problems, quote
from auction_core._formats.tables.grid import CellGrid, Cells, unique_names
from auction_core._formats.tables.headings import (
    HEAD_ROWS,
    Row,
    extent,
    lacks_corner,
    refuse_data_as_header,
    skip_subheadings,
    title_rows,
)


@dataclass
class Layout:
    """Where a table lies. `start` is the line of its first row, or None if it has only names."""

    format: str
    titles: Sequence[Any]
    start: int | None
    problems: Problems
    detected: dict[str, str]
    _kept: dict[str, int] | None = None

    def fitted(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows that are not blank and fit the header, at its width."""
        width = len(self.titles)
        # A worksheet stores no empty cells at the end of a row.
        needed = 0 if self.format == "xlsx" else extent(self.titles) or width
        for line, cells in rows:
            if (filled := extent(cells)) and (len(cells) < needed or filled > width):
                self.problems.add(
                    line,
                    f"expected {width} fields but found {len(cells)} in {quote(cells, 60)}; "
                    "mend the row, or see data.delimiter, data.quoting and data.header",
                )
            elif filled:
                yield line, [*cells[:width], *[""] * (width - len(cells))]

    def grid(self, lines: Sequence[int], columns: Sequence[Cells]) -> CellGrid:
        """A batch. A column with no title is left out if the first batch has nothing in it."""
        bare = [at for at, title in enumerate(self.titles) if not extent([title])]
        extents = {at: extent(columns[at].tolist()) for at in bare}
        if self._kept is None:
            names = unique_names(self.titles, self.problems.name)
            self._kept = {name: at for at, name in enumerate(names) if extents.get(at, True)}
        for at in extents.keys() - self._kept.values():
            if extents[at]:
                cause = f"field {at + 1} has a value but no name; give it one in the header"
                self.problems.add(lines[extents[at] - 1], cause)
        cells = {name: columns[at] for name, at in self._kept.items()}
        grid = CellGrid(self.format, cells, lines, self.problems, detected=self.detected)
        grid.positions = self._kept
        if self.detected["header"] != "none":
            grid.titles = {name: self.titles[at] for name, at in self._kept.items()}
        return grid


def find_layout(
    format: str,
    rows: Iterable[Row],
    problems: Problems,
    header: int | None,
    *,
    row_names: bool = False,
) -> Layout:
    """Find the header under any title, from the first rows.

    With `row_names`, the header may have no field for the first column, as R writes it.
    """
    filled = (row for row in rows if row[0] >= (header or 0) and extent(row[1]))
    if not (head := list(islice(filled, HEAD_ROWS))):
        problems.raise_any()
        raise DataError(f"{problems.name} has no rows")
    detected = {}
    if row_names and header != 0 and lacks_corner(head):
        head[0] = head[0][0], ["", *head[0][1]]
        detected["row names"] = "in the first column, as the header is one field short"
    if header is None:
        head = head[title_rows(head) :]
        refuse_data_as_header(head, problems)
    line, titles = (0, [""] * len(head[0][1])) if header == 0 else head.pop(0)
    if header != 0:
        skip_subheadings(head, problems)
    if format == "xlsx":
        titles = [*titles, *[""] * (max((len(row) for _, row in head), default=0) - len(titles))]
    detected = {"header": f"{problems.unit} {line}" if line else "none", **detected}
    return Layout(format, titles, head[0][0] if head else None, problems, detected)
