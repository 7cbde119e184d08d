"""Reads a worksheet as it is shown: with merged cells filled, and codes with their zeros."""

import io
import re
import warnings
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any
from zipfile import ZipFile

import numpy as np
from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from auction_core._api.errors import DataError
from auction_core._formats import limits
from auction_core._formats.archive import check_unpacked_size
from auction_core._formats.problems import Problems, quote_all
from auction_core._formats.source import DataFile
from auction_core._formats.tables.grid import CellGrid, object_array
from auction_core._formats.tables.headings import Row
from auction_core._formats.tables.sheets import find_layout
from auction_core._formats.tables.totals import without_totals

SHOWN_DIGITS = 15
"""A longer whole number is written as text, unless a worksheet had it as a number."""
_RECOMPUTE = "open the workbook in a spreadsheet, recalculate it and save it"
_CODE = re.compile(r'(?:"[A-Za-z-]+")?00+(?:(?:\\?[- ]|"-")0+)*')  # 00000, 000-00-0000, "A"000


@dataclass(frozen=True, slots=True)
class Styled:
    """A cell's value with its number format, such as 0.12 with 0%."""

    value: Any
    format: str

    @property
    def shown(self) -> Any:
        """The value, or its digits if the format pads them as those of a postcode are."""
        if type(self.value) is not int or self.value < 0 or not _CODE.fullmatch(self.format):
            return self.value
        first, *rest = re.sub(r'["\\]', "", self.format).split("0")
        digits = str(self.value).zfill(len(rest))
        extra = len(digits) - len(rest)
        return first + digits[:extra] + "".join(map(str.__add__, digits[extra:], rest))


class _Sheet(WorkSheetParser):
    """openpyxl's own parser, since its worksheets either fill every gap or hide merged cells."""

    def __init__(self, sheet: Any, name: str) -> None:
        book = sheet.parent
        super().__init__(
            sheet._get_source(),
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        self.sheet, self.name = sheet, name
        self.formulas: dict[tuple[int, int], Any] = {}
        self.styled: dict[tuple[int, int], Styled] = {}
        self.banners: set[int] = set()
        self._formats: dict[int, str] = {}

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        place, style = (cell["row"], cell["column"] - 1), cell["style_id"]
        if element.find(FORMULA_TAG) is not None and element.get("t") != "str":
            self.formulas[place] = cell["value"]
        if style and cell["value"] is not None and not isinstance(cell["value"], str):
            if style not in self._formats:
                self._formats[style] = ReadOnlyCell(self.sheet, **cell).number_format
            if self._formats[style] != "General":
                self.styled[place] = Styled(cell["value"], self._formats[style])
                cell["value"] = self.styled[place].shown
        if isinstance(cell["value"], int) and abs(cell["value"]) >= 10**SHOWN_DIGITS:
            self.styled.setdefault(place, Styled(cell["value"], "General"))
        return cell

    def rows(self) -> Iterator[tuple[int, list[Any]]]:
        """The rows that hold a value. An empty cell counts for nothing, however it is coloured."""
        width = 1
        for number, cells in self.parse():
            if values := {c["column"]: c["value"] for c in cells if c["value"] is not None}:
                width = max(width, *values)
                self._check_size(number, number * width)
                yield number, [values.get(column, "") for column in range(1, max(values) + 1)]

    def filled(self) -> list[Row]:
        """The rows, with the value of a merged cell in every place that it covers."""
        rows = dict(self.rows())
        numbers, count = sorted(rows), 0
        for merge in self.merged_cells.mergeCell if self.merged_cells else ():
            left, top, right, bottom = range_boundaries(merge.ref)
            value = rows.get(top, [])[left - 1 : left]
            if right > left and not (_has_number(rows.get(top, [])) and top > numbers[0]):
                right = left  # A title, a heading or a note is not repeated across.
                self.banners.add(top)
            covered = numbers[bisect_left(numbers, top) : bisect_left(numbers, bottom + 1)]
            self._check_size(top, count := count + len(covered) * right)
            for number in covered if value else ():
                rows[number] += [""] * (right - len(rows[number]))
                rows[number][left - 1 : right] = value * (right - left + 1)
                if style := self.styled.get((top, left - 1)):
                    self.styled |= {(number, k): style for k in range(left - 1, right)}
        return list(rows.items())

    def under_banners(self, rows: list[Row]) -> list[Row]:
        """Without the merged headings that group columns, if names and then numbers follow."""
        start = next((k for k, (number, _) in enumerate(rows) if number not in self.banners), 0)
        follows = [_has_number(cells) for _, cells in rows[start : start + 2]] == [False, True]
        return rows[start:] if follows else rows

    def _check_size(self, row: int, cells: int) -> None:
        if row > limits.SHEET_ROWS or cells > limits.SHEET_CELLS:
            raise DataError(
                f"{self.name}, row {row}: the worksheet is over the limit of "
                f"{limits.SHEET_ROWS:,} rows or {limits.SHEET_CELLS:,} cells; save it as CSV"
            )


def _has_number(cells: Sequence[Any]) -> bool:
    return any(type(cell) in (int, float) for cell in cells)


def read_xlsx(source: DataFile) -> CellGrid:
    problems, data = Problems(source.name, "row"), source.contents()
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            check_unpacked_size(archive, len(data), source.name)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions.
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheet = _Sheet(_choose(book.worksheets, source.options.sheet, source.name), source.name)
            rows = sheet.filled()
            rows = sheet.under_banners(rows) if source.options.header is None else rows
    except (DataError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise DataError(f"{source.name} is not an xlsx file, or is damaged ({error})") from error
    grid = _table_in(rows, problems, source.options.header)
    grid = without_totals(grid, [grid], source.options)
    grid.detected["sheet"] = sheet.sheet.title
    grid.flaws = _uncomputed(sheet.formulas, grid)
    styled = sheet.styled
    grid.own = lambda: {name: _with_styles(grid, name, styled) for name in grid.cells}
    return grid


def _table_in(rows: list[Row], problems: Problems, header: int | None) -> CellGrid:
    layout = find_layout("xlsx", rows, problems, header)
    titles, start = layout.titles, layout.start
    fitted = layout.fitted(row for row in rows if start and row[0] >= start)
    body = {line: cells for line, cells in fitted if len(titles) == 1 or cells != titles}
    columns = [object_array([cells[at] for cells in body.values()]) for at in range(len(titles))]
    return layout.grid(list(body), columns)


def _with_styles(grid: CellGrid, name: str, styled: dict[tuple[int, int], Styled]) -> np.ndarray:
    column, cells = grid.positions[name], zip(grid.lines, grid.cells[name], strict=True)
    return object_array([styled.get((row, column), None if v == "" else v) for row, v in cells])


def _uncomputed(formulas: dict[tuple[int, int], Any], grid: CellGrid) -> dict[str, str]:
    """Libraries that write workbooks save no value for a formula, or save 0 for every one."""
    zeros = len(formulas) > 1 and set(formulas.values()) == {0}
    names, rows = {k: name for name, k in grid.positions.items()}, set(grid.lines)
    cause = "all hold 0, as if they were never computed" if zeros else "were never computed"
    return {
        names[k]: f"has formulas, as in {get_column_letter(k + 1)}{row}, that {cause}; {_RECOMPUTE}"
        for (row, k), value in reversed(formulas.items())
        if (zeros or value is None) and k in names and row in rows
    }


def _choose(sheets: list[Any], title: str | None, name: str) -> Any:
    if title is None:
        shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        chosen = [sheet for sheet in shown if _holds_table(sheet, name)] or shown
    else:
        chosen = [sheet for sheet in sheets if sheet.title.casefold() == title.casefold()]
    if len(chosen) != 1:
        titles = quote_all(sheet.title for sheet in sheets)
        raise DataError(f"{name} has the worksheets {titles}; choose with --set data.sheet=NAME")
    return chosen[0]


def _holds_table(sheet: Any, name: str) -> bool:
    """Whether a sheet is more than notes: it has two rows of two cells or more."""
    head = islice(_Sheet(sheet, name).rows(), 50)
    return sum(sum(cell != "" for cell in cells) > 1 for _, cells in head) > 1
