"""Writes a worksheet in which text stays text and a number keeps its digits and its format."""

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.utils import get_column_letter

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._formats import limits
from auction_core._formats.problems import quote
from auction_core._formats.tables.grid import is_arrow
from auction_core._formats.tables.numerals import Numeral
from auction_core._formats.tables.spelling import fits_float, spelt
from auction_core._formats.tables.xlsx import SHOWN_DIGITS, Styled

_ELSEWHERE = "write CSV or Parquet instead"


def check_fits(path: str, columns: Mapping[str, Any], rows: int, added: int) -> None:
    """Refuse a table that Excel would cut. `added` columns are yet to come."""
    sizes = (
        (rows + 1, limits.SHEET_ROWS, "rows"),
        (len(columns) + added, limits.SHEET_COLUMNS, "columns"),
    )
    for count, limit, what in sizes:
        if count > limit:
            cause = f"it would have {count:,} {what}, and a worksheet holds {limit:,}"
            raise DataError(f"cannot write {path}: {cause}; {_ELSEWHERE}")
    for k, (name, values) in enumerate(columns.items(), 1):
        for row, value in enumerate(
            values.tolist() if is_arrow(values) or values.dtype == object else (), 2
        ):
            if isinstance(value, str | list | dict):  # noqa: SIM102
                if (length := len(spelt(value))) > limits.CELL_CHARACTERS:
                    raise DataError(
                        f"cannot write {path}: the cell {get_column_letter(k)}{row}, in the column "
                        f"{quote(name)}, has {length:,} characters, and a worksheet's cell holds "
                        f"{limits.CELL_CHARACTERS:,}; {_ELSEWHERE}"
                    )


def write_xlsx(titles: Sequence[Any], columns: Sequence[list[Any]], out: BinaryIO) -> None:
    book = Workbook(write_only=True)
    sheet = book.create_sheet("predictions")
    altered: list[str] = []

    def cell(value: Any, row: int, column: int) -> Any:
        if isinstance(value, Styled):
            if type(value.value) is int:
                (made := WriteOnlyCell(sheet, str(value.value))).data_type = "n"
            else:
                made = cell(value.value, row, column)
            made = made if hasattr(made, "data_type") else WriteOnlyCell(sheet, made)
            made.number_format = value.format
            return made
        if value is None or _is_native(value):
            return value
        number = _is_number(value)
        text = repr(float(value)) if number else spelt(value)
        safe = ILLEGAL_CHARACTERS_RE.sub("\ufffd", text).replace("\uffff", "\ufffd")
        if (safe := safe.replace("\ufffe", "\ufffd")) != text:
            altered.append(f"{get_column_letter(column)}{row}")
        made = WriteOnlyCell(sheet, safe)
        # openpyxl would store "=..." as a formula, and round a number to 16 digits.
        made.data_type = "n" if number else "s"
        return made if safe else None

    try:
        for row, values in enumerate([titles, *zip(*columns, strict=True)], 1):
            sheet.append([cell(value, row, column) for column, value in enumerate(values, 1)])
        sheet.close()
    except OSError:
        _abandon(sheet)
        raise
    book.save(packed := io.BytesIO())  # openpyxl leaves an archive open if it cannot be written.
    out.write(packed.getbuffer())
    if altered:
        cause = "a worksheet cannot hold control characters, so \ufffd stands for them"
        message = f"{cause} in {len(altered):,} cells, the first {altered[0]}"
        warnings.warn(message, AuctionWarning, stacklevel=2)


def _abandon(sheet: Any) -> None:
    """Close openpyxl's temporary file now, or it would fail again, with a traceback, at exit."""
    for writer in filter(None, (sheet._rows, sheet._writer)):
        with suppress(Exception):
            writer.close()


def _is_native(value: Any) -> bool:
    if isinstance(value, date):
        return value.year >= 1900 and not (isinstance(value, datetime) and value.tzinfo)
    whole = isinstance(value, int) and abs(value) < 10**SHOWN_DIGITS
    return whole or isinstance(value, time | timedelta)


def _is_number(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, Numeral | Decimal) and fits_float(value)
