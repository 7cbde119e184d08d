"""A tariff's workbook: the rows of its CSV file on one sheet, and notes on another."""

import io
from collections.abc import Mapping, Sequence
from itertools import groupby
from textwrap import wrap
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side

from auction_core._api.errors import DataError
from auction_core._formats import limits
from auction_core._formats.opening import PathLike
from auction_core._formats.output import atomic_write
from auction_core._tasks.table.tariff import layout

_GUIDE = (
    "A number belongs to the row where from <= number < below. A blank end is open.",
    "A level belongs to the row that lists it, or else to (other). An empty cell is (missing).",
    "You may change a value, move an edge, merge rows or delete a table. Then run: auction import",
    "Exposure and the 95% interval from low to high describe the fit, and an import ignores them.",
    "The hidden column origin holds the model that was exported. Leave it as it is.",
)
_FORMATS = {"exposure": "#,##0", "levels": "@", "levels_2": "@"}  # A level 1-2 is then no date.
_WIDEST, _LINE, _MOST_LINES, _GREY = 44, 15, 25, "5B6775"


def write_workbook(
    names: Sequence[str], rows: Sequence[Mapping[str, Any]], notes: Sequence[str], path: PathLike
) -> None:
    book = Workbook()
    sheet, about = book.active, book.create_sheet("about")
    sheet.title, sheet.freeze_panes, sheet.print_title_rows = layout.SHEET, "B2", "1:1"
    for row, values in enumerate([names, *([own.get(name) for name in names] for own in rows)], 1):
        for column, value in enumerate(values, 1):
            _put(sheet, row, column, value, path)
    for row, line in enumerate([*notes, "", *_GUIDE], 1):
        _put(about, row, 1, line or None, path)
    about.column_dimensions["A"].width = 140
    for title, *cells in sheet.iter_cols():
        _style_column(sheet, title, cells)
    last = 1
    for _, own in groupby(row["table"] for row in rows):
        for cell in sheet[last := last + len(list(own))]:
            cell.border = Border(bottom=Side("thin", _GREY))
    for page in (sheet, about):
        _fit_to_page(page)
    book.save(packed := io.BytesIO())
    with atomic_write(path) as out:
        out.write(packed.getbuffer())


def _put(sheet: Any, row: int, column: int, value: Any, path: PathLike) -> Any:
    text = isinstance(value, str)
    if text and (len(value) > limits.CELL_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(value)):
        cause = "is too long for a worksheet, or has a control character"
        raise DataError(f"cannot write {path}: the text of row {row} {cause}; write CSV instead")
    cell = sheet.cell(row, column, value)
    if text:
        cell.data_type = "s"  # openpyxl would store "=..." as a formula.
    return cell


def _style_column(sheet: Any, title: Any, cells: Sequence[Any]) -> None:
    name, column = title.value, sheet.column_dimensions[title.column_letter]
    if name.startswith(layout.ORIGIN):
        column.hidden = True
        return
    numeric = name.startswith(("from", "below")) or name in ("value", "exposure", "low", "high")
    side = {"horizontal": "right"} if numeric else {"horizontal": "left", "indent": 1}
    alignment = Alignment(vertical="top", wrap_text=not numeric, **side)
    title.font, title.fill = _font(bold=True, color="FFFFFF"), PatternFill("solid", "1F3F77")
    title.alignment = alignment
    column.width = min(max(len(str(cell.value or "")) for cell in (title, *cells)), _WIDEST) + 4
    for cell in cells:
        cell.alignment, cell.number_format = alignment, _FORMATS.get(name, "General")
        if name == "value":
            cell.font, cell.fill = _font(bold=True), PatternFill("solid", "FFF6DD")
        elif name in ("exposure", "low", "high", "note"):
            cell.font = _font(color=_GREY)
        # Not every spreadsheet makes room for wrapped text by itself.
        row, lines = sheet.row_dimensions[cell.row], len(wrap(str(cell.value), _WIDEST - 4))
        row.height = max(row.height or 0, _LINE * min(lines, _MOST_LINES))


def _font(**style: Any) -> Font:
    return Font("Calibri", 11, **style)


def _fit_to_page(sheet: Any) -> None:
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
