"""Writes a table back with its predictions, so that no text in it can act as a formula."""

import codecs
import csv
import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, BinaryIO

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats.jsonlines import to_line
from auction_core._formats.opening import PathLike, format_suffix
from auction_core._formats.output import atomic_write
from auction_core._formats.tables.grid import Grid, object_array
from auction_core._formats.tables.kinds import DATE, as_text
from auction_core._formats.tables.numerals import is_number
from auction_core._formats.tables.reading import SUFFIXES, Columns

_OWN_FORMATS = {"text": "jsonl"} | {name: name for name in ("tsv", "jsonl", "parquet", "xlsx")}
_BATCH_ROWS = 2_000


def write_table(table: Columns, predictions: Mapping[str, Any], path: PathLike = "-") -> None:
    """Write the table's own cells and then the columns of `predictions`, one value for each row.

    The format is that of the suffix of `path`, or else the table's own. Standard output, "-", takes
    CSV in place of Parquet and xlsx.
    """
    grid = table.grid
    format = SUFFIXES.get(format_suffix(path)) or _OWN_FORMATS.get(grid.format, "csv")
    if os.fspath(path) == "-" and format in ("parquet", "xlsx"):
        format = "csv"
    own = _own_cells(table, typed=format not in ("csv", "tsv"))
    added: dict[str, np.ndarray] = {}
    for name, values in predictions.items():
        if len(values) != len(grid.lines):
            raise DataError(f"there are {len(grid.lines)} rows but {len(values)} values of {name}")
        while name in own or name in added:
            name += "_"
        added[name] = values if isinstance(values, np.ndarray) else object_array(values)
    with atomic_write(path) as out:
        if format == "jsonl":
            _write_json(grid, own, added, out)
        elif format == "parquet":
            _write_parquet(own | added, out)
        elif format == "xlsx":
            _write_xlsx(own | added, out)
        else:
            _write_delimited(grid, format, own, added, out)


def _own_cells(table: Columns, *, typed: bool) -> dict[str, np.ndarray]:
    grid = table.grid
    if grid.format == "folder" and grid.records:
        return {key: object_array([r[key] for r in grid.records]) for key in grid.records[0]}
    if typed and grid.format in ("csv", "tsv"):
        return dict(zip(grid.cells, table.values(), strict=True))
    return grid.cells


def _values(column: np.ndarray) -> list[Any]:
    """Python values, with None for what is missing."""
    if column.dtype.kind == "M":
        column = column.astype(DATE)
    values = [v.item() if isinstance(v, np.generic) else v for v in column.tolist()]
    return [None if isinstance(v, float) and v != v else v for v in values]


def _rows(columns: Mapping[str, np.ndarray]) -> Iterator[Sequence[Any]]:
    for start in range(0, max(map(len, columns.values())), _BATCH_ROWS):
        batch = [_values(column[start : start + _BATCH_ROWS]) for column in columns.values()]
        yield from zip(*batch, strict=True)


def _inert(text: str) -> str:
    """A spreadsheet runs a CSV cell that starts like a formula, unless an apostrophe leads."""
    start = text.lstrip()
    risky = len(start) > 1 and start[0] in "=+-@" and not is_number(text)
    return "'" + text if risky else text


def _write_delimited(
    grid: Grid, format: str, own: dict[str, np.ndarray], added: dict[str, np.ndarray], out: BinaryIO
) -> None:
    delimiter = (grid.format == format and grid.delimiter) or {"csv": ",", "tsv": "\t"}[format]
    mark = "," if grid.detected.get("decimal mark") == "comma" else "."

    def text(value: Any) -> str:
        return (
            as_text(value).replace(".", mark)
            if isinstance(value, float)
            else _inert(as_text(value))
        )

    writer = csv.writer(
        codecs.getwriter("utf-8")(out, "replace"), delimiter=delimiter, lineterminator="\n"
    )
    writer.writerow(map(_inert, own | added))
    writer.writerows(map(text, row) for row in _rows(own | added))


def _write_json(
    grid: Grid, own: dict[str, np.ndarray], added: dict[str, np.ndarray], out: BinaryIO
) -> None:
    records = grid.records or (dict(zip(own, row, strict=True)) for row in _rows(own))
    for record, row in zip(records, _rows(added), strict=True):
        out.write(to_line(record | dict(zip(added, row, strict=True))).encode(errors="replace"))


def _write_parquet(columns: dict[str, np.ndarray], out: BinaryIO) -> None:
    import polars as pl

    values = {name: _values(column) for name, column in columns.items()}
    pl.DataFrame(values, strict=False).write_parquet(out)


def _write_xlsx(columns: dict[str, np.ndarray], out: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def cell(value: Any) -> Any:
        if isinstance(value, int | float | timedelta) or (
            isinstance(value, datetime) and not value.tzinfo
        ):
            return value
        made = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", as_text(value)))
        made.data_type = "s"  # openpyxl would store "=..." as a formula.
        return made if made.value else None

    sheet.append([cell(name) for name in columns])
    for row in _rows(columns):
        sheet.append([cell(value) for value in row])
    book.save(out)
