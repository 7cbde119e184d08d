"""Writes a table back with its predictions: its own cells unchanged, and none a formula."""

import json
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._formats.opening import PathLike, format_suffix
from auction_core._formats.output import atomic_write
from auction_core._formats.problems import Problems, quote
from auction_core._formats.tables.cells import kind_of
from auction_core._formats.tables.dates import coarsest
from auction_core._formats.tables.grid import CellGrid, Cells, as_objects, is_arrow, object_array
from auction_core._formats.tables.parquet_output import arrow_table, write_parquet
from auction_core._formats.tables.reading import SUFFIXES, Columns
from auction_core._formats.tables.spelling import as_json, guarded, spelt, typed

_WRITTEN = ("csv", "tsv", "jsonl", "parquet", "xlsx")
_BATCH_CELLS = 100_000
_MAYBE_FORMULA = re.compile(r"\0\s*(?:[=+@]|-(?![0-9.]+\0))")


def output_format(source: str, path: PathLike) -> str:
    """That of the suffix of `path`, or else the source's own if we write it, or else CSV.

    Standard output, "-", takes CSV in place of Parquet and xlsx.
    """
    format = SUFFIXES.get(format_suffix(path), "jsonl" if source == "text" else source)
    binary = os.fspath(path) == "-" and format in ("parquet", "xlsx")
    return format if format in _WRITTEN and not binary else "csv"


def check_room(grid: CellGrid, added: int, path: PathLike) -> None:
    """Refuse an output that cannot hold the table and `added` more columns."""
    if output_format(grid.format, path) == "xlsx":
        from auction_core._formats.tables.workbook import check_fits

        cells = grid.own() if grid.own and grid.format == "folder" else grid.cells
        check_fits(os.fspath(path), cells, len(grid.lines), added)


def is_appendable(source: str, path: PathLike) -> bool:
    """Whether a table of this format can be written to `path` a batch at a time.

    The other formats need a type for each column, which only the whole column shows.
    """
    return (format := output_format(source, path)) in (
        "csv",
        "tsv",
    ) or format == source == "parquet"


def write_batches(batches: Iterable[tuple[CellGrid, Mapping[str, Any]]], path: PathLike) -> None:
    """Write the cells of each batch and then its predictions, where that `is_appendable`."""
    rest = ((grid, new_columns(grid, predictions)) for grid, predictions in batches)
    first = next(rest)
    format, extended = output_format(first[0].format, path), chain([first], rest)
    with atomic_write(path) as out:
        if format == "parquet":
            write_parquet((_extended(grid.origin, added) for grid, added in extended), out)
        else:
            _write_delimited(first[0], extended, format, out)


def write_table(table: Columns, predictions: Mapping[str, Any], path: PathLike = "-") -> None:
    """Write the table's own cells and then the columns of `predictions`, one value for each row."""
    grid = table.grid
    check_room(grid, len(predictions), path)
    for name in grid.flaws.keys() & table.unread.keys():
        where = f"{grid.problems.name}: the column {quote(name)}"
        warnings.warn(f"{where} {grid.flaws[name]}", AuctionWarning, stacklevel=2)
    if is_appendable(grid.format, path):
        write_batches([(grid, predictions)], path)
        return
    format, added = output_format(grid.format, path), new_columns(grid, predictions)
    with atomic_write(path) as out:
        if format == "jsonl" and isinstance(grid.origin, list):
            _extend_records(grid.origin, added, out)
        else:
            _write_typed(table, format, added, out)


def _extended(stored: Any, added: dict[str, np.ndarray]) -> Any:
    return arrow_table(stored, {name: _values(column) for name, column in added.items()})


def write_columns(columns: Mapping[str, Any], path: PathLike) -> None:
    """Write a table that has no source, as CSV unless the suffix of `path` names a format."""
    table, rows = Columns(), len(next(iter(columns.values())))
    table.grid = CellGrid("csv", {}, range(rows), Problems(os.fspath(path)))
    write_table(table, columns, path)


def new_columns(grid: CellGrid, predictions: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """The predictions, under names that the table does not have."""
    added: dict[str, np.ndarray] = {}
    for name, values in predictions.items():
        if len(values) != len(grid.lines):
            raise DataError(f"there are {len(grid.lines)} rows but {len(values)} values of {name}")
        while name in grid.cells or name in added:
            name += "_"
        added[name] = values if isinstance(values, np.ndarray) else object_array(values)
    return added


def _values(column: Cells, *, styles: bool = False) -> list[Any]:
    """Python values, with None for what is missing."""
    if is_arrow(column):
        return column.tolist()
    if column.dtype.kind == "m":
        column = as_objects(column)
    if column.dtype.kind == "M" and column.dtype != "M8[D]":
        column = coarsest(column)
    if column.dtype == np.float32:
        column = column.astype(str).astype(float)
    values = column.tolist()
    if column.dtype == object and set(map(type, values)) == {str}:
        return values
    if column.dtype == object:
        values = [v.item() if isinstance(v, np.generic) else v for v in values]
        values = values if styles else [getattr(value, "shown", value) for value in values]
    gaps = column.dtype == object or (column.dtype.kind == "f" and np.isnan(column).any())
    return [None if isinstance(v, float) and v != v else v for v in values] if gaps else values


def _write_typed(table: Columns, format: str, added: dict[str, np.ndarray], out: BinaryIO) -> None:
    grid = table.grid
    numeric = {
        n
        for n, column in zip(grid.cells, table.values(), strict=False)
        if kind_of(column) == "number"
    }
    columns = {
        name: typed(cells.tolist(), numeric=name in numeric)
        if is_arrow(cells)
        else _values(cells, styles=format == "xlsx")
        for name, cells in ((grid.own() if grid.own else grid.cells) | added).items()
    }
    if format == "xlsx":
        from auction_core._formats.tables.workbook import write_xlsx

        write_xlsx([grid.titles.get(name, name) for name in columns], [*columns.values()], out)
    elif format == "parquet":
        write_parquet([arrow_table(None, columns)], out)
    else:
        for row in zip(*columns.values(), strict=True):
            out.write(_encoded([as_json(dict(zip(columns, row, strict=True)))]))


def _extend_records(texts: list[str], added: dict[str, np.ndarray], out: BinaryIO) -> None:
    """Add keys to the text of each record, which keeps every number as it was spelt."""
    columns = {name: _values(column) for name, column in added.items()}
    for row, text in enumerate(texts):
        if text.startswith("["):  # spaCy's pair of a text and its annotations
            first, annotations = json.loads(text)
            text = as_json({"text": first, **annotations})
        own = text[:-1].rstrip()
        new = as_json({name: values[row] for name, values in columns.items()})[1:]
        out.write(_encoded([own + ", " * (own != "{" and bool(columns)) + new]))


def _write_delimited(
    first: CellGrid,
    batches: Iterable[tuple[CellGrid, dict[str, np.ndarray]]],
    format: str,
    out: BinaryIO,
) -> None:
    delimiter = (first.format == format and first.delimiter) or {"csv": ",", "tsv": "\t"}[format]
    mark = "," if first.detected.get("decimal mark") == "comma" and delimiter != "," else "."
    names: list[str] = []
    for grid, added in batches:
        columns = (grid.own() if grid.own else grid.cells) | added
        if not names:
            names = list(columns)
            titles = object_array([grid.titles.get(name, name) for name in names])
            out.write(_encoded([delimiter.join(_fields(titles, delimiter, "."))]))
        step = _BATCH_CELLS // len(names) + 1
        for at in range(0, len(grid.lines), step):
            fields = [_fields(columns[name][at : at + step], delimiter, mark) for name in names]
            out.write(_encoded(map(delimiter.join, zip(*fields, strict=True))))


def _fields(column: Cells, delimiter: str, mark: str) -> list[str]:
    """A column's cells as CSV holds them. One look at them all shows that most need nothing."""
    texts = _values(column)
    whole = not is_arrow(column) and column.dtype.kind in "iuf" and not np.isnan(column).any()
    if whole and delimiter not in ".-+e" + mark:
        joined = "\n".join([*map(repr, texts), ""])
        return joined.replace(".0\n", "\n").replace(".", mark).split("\n")[:-1]
    if set(map(type, texts)) != {str}:
        texts = [_decimal(v, mark) if isinstance(v, float) else spelt(v) for v in texts]
    joined = "\0".join(["", *texts, ""])
    if any(sign in joined for sign in "=+@-") and _MAYBE_FORMULA.search(joined):
        texts = list(map(guarded, texts))
    if any(character in joined for character in f'"\r\n{delimiter}'):
        special = re.compile(f'["\r\n{re.escape(delimiter)}]').search
        texts = ['"' + t.replace('"', '""') + '"' if special(t) else t for t in texts]
    return texts


def _decimal(number: float, mark: str) -> str:
    return repr(number).removesuffix(".0").replace(".", mark)


def _encoded(lines: Iterable[str]) -> bytes:
    return "\n".join([*lines, ""]).encode(errors="replace")
