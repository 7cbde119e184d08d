"""A tariff's workbook: the rows of its CSV file on one sheet, and notes on another."""

import io
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter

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
_WIDEST, _GREY = 44, "5B6775"


def write_workbook(
    names: Sequence[str], rows: Sequence[Mapping[str, Any]], notes: Sequence[str], path: PathLike
) -> None:
    book = Workbook()
    sheet, about = book.active, book.create_sheet("about")
    sheet.title, sheet.freeze_panes = layout.SHEET, "B2"
    for row, values in enumerate([names, *([own.get(name) for name in names] for own in rows)], 1):
        for column, value in enumerate(values, 1):
            _put(sheet, row, column, value, path)
    for row, line in enumerate([*notes, "", *_GUIDE], 1):
        _put(about, row, 1, line or None, path).alignment = Alignment(wrap_text=True)
    about.column_dimensions["A"].width = 110
    _style(sheet, names, rows)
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


def _style(sheet: Any, names: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
    for name, (title, *cells) in zip(names, sheet.iter_cols(), strict=True):
        numeric = name.startswith(("from", "below")) or name in ("value", "exposure", "low", "high")
        title.font, title.fill = Font(bold=True, color="FFFFFF"), PatternFill("solid", "1F3F77")
        title.alignment = Alignment(horizontal="right" if numeric else "left", indent=not numeric)
        longest = max(len(str(cell.value or "")) for cell in (title, *cells[name == "note" :]))
        column = sheet.column_dimensions[get_column_letter(title.column)]
        column.width = max(min(longest, _WIDEST) + 4, 26 * (name == "note"))
        column.hidden = name.startswith(layout.ORIGIN)
        for cell in cells:
            wraps = name.startswith("levels") or name == "note"
            cell.alignment = Alignment(
                wrap_text=wraps,
                vertical="top",
                indent=not numeric,
                horizontal="right" if numeric else "left",
            )
            if name == "value":
                cell.font, cell.fill = Font(bold=True), PatternFill("solid", "FFF6DD")
            elif name in ("exposure", "low", "high", "note"):
                cell.font = Font(color=_GREY)
            if name == "exposure":
                cell.number_format = "#,##0"
            elif name.startswith("levels"):
                cell.number_format = "@"  # So that a level typed as 1-2 does not become a date.
    last = 1
    for _, own in groupby(row["table"] for row in rows):
        for cell in sheet[last := last + len(list(own))]:
            cell.border = Border(bottom=Side("thin", _GREY))
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage, sheet.print_title_rows = True, "1:1"
