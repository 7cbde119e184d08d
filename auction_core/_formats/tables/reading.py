"""The way in for tables and labelled documents, from a file, a folder or a data frame."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import partial
from itertools import filterfalse
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.reader import Reader
from auction_core._formats.opening import PathLike, format_suffix
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import Problems, note_detected, quote, quote_all
from auction_core._formats.source import DataFile, reads
from auction_core._formats.tables.columns import Columns
from auction_core._formats.tables.delimited import read_delimited
from auction_core._formats.tables.frames import frame_grid, records_grid
from auction_core._formats.tables.grid import CellGrid, name_key
from auction_core._formats.tables.kinds import Converter
from auction_core._formats.tables.learnt import Reading
from auction_core._formats.tables.readers import TABLE_READERS, Csv, Folder

SUFFIXES = {suffix: reader.kind for reader in TABLE_READERS for suffix in reader.suffixes}
_NOT_READ = {
    **dict.fromkeys((".rds", ".rda", ".rdata"), "R's own format"),
    **dict.fromkeys((".feather", ".arrow"), "Arrow's own format"),
    **dict.fromkeys((".pkl", ".pickle"), "a pickle, which can run code,"),
    **dict.fromkeys((".sqlite", ".db", ".duckdb", ".mdb", ".accdb"), "a database"),
    **dict.fromkeys((".mat", ".h5", ".hdf5", ".npy", ".npz"), "a file of arrays"),
    ".zip": "a zip archive",
}


def read_table(
    path: PathLike, options: GridOptions, *, kinds: Mapping[str, str] | None = None
) -> Columns:
    """Read a table of any format that has a reader.

    `kinds` maps names to "number", "text" or "date". A column that matches one of those names, in
    any letter case, takes that spelling and that kind. A name that matches no column is ignored.
    """
    columns = convert(read_grid(DataFile(path, options, kinds or ())), options, kinds)
    note_format(columns.grid)
    return columns


def note_format(grid: CellGrid) -> None:
    note_detected(grid.problems.name, {"format": grid.format, **grid.detected})


def as_columns(
    data: Any, options: GridOptions | None = None, *, kinds: Mapping[str, str] | None = None
) -> Columns:
    """What `read_table` gives, from a pandas or polars frame or a dict of columns."""
    return convert(grid_of(data), options or GridOptions(), kinds)


def grid_of(data: Any) -> CellGrid:
    return frame_grid(data, Problems("the data", "row index"), first=0)


def find_column(names: Iterable[str], wanted: str, *, source: str = "the data") -> str:
    """The one of `names` that is `wanted` but for letter case and spacing, or a DataError."""
    names = list(names)
    if (found := _matches(names, [wanted]).get(wanted)) is not None:
        return found
    near = get_close_matches(wanted, names, 1)
    hint = f"did you mean {quote(near[0])}?" if near else f"it has {quote_all(names)}"
    raise DataError(f"{source} has no column {quote(wanted)}; {hint}")


def _matches(names: Collection[str], wanted: Collection[str]) -> dict[str, str]:
    """The column for each wanted name: the exact one, or else the only one that is like it."""
    found = {name: name for name in wanted if name in names}
    alike: dict[str, list[str]] = {}
    for name in filterfalse(found.__contains__, names) if len(found) < len(wanted) else ():
        alike.setdefault(name_key(name), []).append(name)
    for name in filterfalse(found.__contains__, wanted):
        if len(columns := alike.pop(name_key(name), [])) == 1:
            found[name] = columns[0]
    return found


def read_grid(source: DataFile) -> CellGrid:
    """The cells of a table, from the reader of its format."""
    stated = source.options.format
    reader = None if stated in ("columns", "conllu") else source.reader("table")
    if stated and not (reader and reads(reader, "table")):
        cause = f"the format {stated} is for tagging, and this task needs a table"
        raise DataError(f"{source.name}: {cause}")
    if source.path.is_dir() and (reader is None or isinstance(reader, Csv)):
        reader = Folder()
    if reader:
        with source.blaming(reader):
            grid = _as_grid(reader.table(source), reader, source)
    else:
        refuse_unread(source)
        grid = read_delimited(source, None)
    grid.detected |= source.detected
    return grid


def refuse_unread(source: DataFile) -> None:
    """Name a well-known format that has no reader, which would otherwise be taken for CSV."""
    if package := _NOT_READ.get(format_suffix(source.path)):
        raise DataError(f"{source.name}: {package} is not read; save the table as CSV or Parquet")
    if format_suffix(source.path) in (".xls", ".xlsb", ".ods", ".numbers"):
        cause = "this kind of spreadsheet is not read; save it as xlsx or CSV"
        raise DataError(f"{source.name}: {cause}")


def _as_grid(table: Any, reader: Reader, source: DataFile) -> CellGrid:
    if isinstance(table, CellGrid):
        table.format = reader.kind if table.format == "frame" else table.format
        return table
    if not (isinstance(table, Mapping) or hasattr(table, "columns")):
        return records_grid(reader.kind, source.numbered(reader, table), source.problems)
    source.problems.raise_any()
    grid = frame_grid(table, Problems(source.name, "row"), first=1)
    grid.format, grid.strings = reader.kind, set()  # Its strings are read as a CSV file's cells.
    return grid


def convert(
    grid: CellGrid, options: GridOptions, kinds: Mapping[str, str] | None = None
) -> Columns:
    """Give each column its kind, and raise every problem that the table has."""
    _require_rows(grid, bool(kinds))
    if kinds is None:
        for name in options.kinds:
            find_column(grid.cells, name, source=grid.problems.name)
    known = kinds or {}
    spelling = {name: wanted for wanted, name in _matches(grid.cells, known).items()}
    forced = declared_kinds(grid, options) | {
        name: known[wanted] for name, wanted in spelling.items()
    }
    converter, columns = Converter(grid, options), Columns()
    for name in grid.cells:
        wanted = spelling.get(name, name)
        columns[wanted] = values = converter.convert(name, forced.get(name))
        columns.readings[wanted] = converter.reading(name, values)
    grid.problems.raise_any()
    columns.grid = grid
    return columns


def convert_as_learnt(
    grid: CellGrid,
    options: GridOptions,
    learnt: Mapping[str, Reading],
    needed: Collection[str] = (),
) -> Columns:
    """Read the `needed` columns as training did, and leave the others unread until they are."""
    _require_rows(grid, True)
    spelling = {name: wanted for wanted, name in _matches(grid.cells, learnt).items()}
    if "text" in learnt and "text" not in spelling.values() and "data" in grid.cells:
        spelling.setdefault("data", "text")  # Some versions of doccano call it so.
    readings = {name: learnt[wanted] for name, wanted in spelling.items()}
    kinds = declared_kinds(grid, options) | {
        name: reading.kind for name, reading in readings.items()
    }
    converter = Converter(grid, options, readings)

    def late(name: str) -> np.ndarray:
        values = converter.convert(name, kinds.get(name))
        grid.problems.raise_any()
        return values

    names = {spelling.get(name, name): name for name in grid.cells}
    read = {n: converter.convert(own, kinds.get(own)) for n, own in names.items() if n in needed}
    grid.problems.raise_any()
    columns = Columns(dict.fromkeys(names, np.empty(len(grid.lines), object)) | read)
    columns.unread = {n: partial(late, own) for n, own in names.items() if n not in read}
    columns.readings = {
        n: converter.reading(names[n], read[n]) for n in read if names[n] in converter.found
    }
    columns.grid = grid
    return columns


def declared_kinds(grid: CellGrid, options: GridOptions) -> dict[str, str]:
    """The kinds that the source or the user states."""
    texts = ["text"] if grid.format in ("folder", "text", "fasttext") else []
    stated = {name: options.kinds[n] for n, name in _matches(grid.cells, options.kinds).items()}
    return {**dict.fromkeys([*grid.factors, *texts], "text"), **stated}


def _require_rows(grid: CellGrid, predicting: bool) -> None:
    # An empty batch in memory is fine to predict on.
    if not (grid.cells and (grid.lines or (predicting and grid.format == "frame"))):
        grid.problems.raise_any()
        raise DataError(f"{grid.problems.name} has no rows")
