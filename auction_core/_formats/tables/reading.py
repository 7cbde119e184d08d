"""The way in for tables and labelled documents, from a file, a folder or a data frame."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.reader import Reader
from auction_core._formats.opening import PathLike, format_suffix
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import Problems, note_detected, quote, quote_all
from auction_core._formats.source import DataFile, reads
from auction_core._formats.tables import sources
from auction_core._formats.tables.delimited import read_delimited
from auction_core._formats.tables.grid import Grid, name_key
from auction_core._formats.tables.kinds import Converter
from auction_core._formats.tables.readers import TABLE_READERS, Csv, Folder

SUFFIXES = {suffix: reader.kind for reader in TABLE_READERS for suffix in reader.suffixes}


class Columns(dict[str, np.ndarray]):
    """A table by column name. `grid` has the source's own cells and the line of each row.

    A column is float64 with NaN, datetime64[s] with NaT, or objects with None: strings, or lists
    where the source has lists.
    """

    grid: Grid


def read_table(
    path: PathLike, options: GridOptions, *, kinds: Mapping[str, str] | None = None
) -> Columns:
    """Read CSV, TSV, JSON Lines, Parquet, xlsx, lines of text, or a folder for each class.

    `kinds` maps names to "number", "text" or "date". A column that matches one of those names, in
    any letter case, takes that spelling and that kind. A name that matches no column is ignored.
    """
    columns = convert(read_grid(DataFile(path, options, kinds or ())), options, kinds)
    grid = columns.grid
    note_detected(grid.problems.name, {"format": grid.format, **grid.detected})
    return columns


def as_columns(
    data: Any, options: GridOptions | None = None, *, kinds: Mapping[str, str] | None = None
) -> Columns:
    """What `read_table` gives, from a pandas or polars frame or a dict of columns."""
    grid = sources.frame_grid(data, Problems("the data", "row index"), first=0)
    return convert(grid, options or GridOptions(), kinds)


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
    exact = set(names) & set(wanted)
    alike: dict[str, list[str]] = {}
    for name in names:
        if name not in exact:
            alike.setdefault(name_key(name), []).append(name)
    found = {name: [name] if name in exact else alike.pop(name_key(name), []) for name in wanted}
    return {name: columns[0] for name, columns in found.items() if len(columns) == 1}


def read_grid(source: DataFile) -> Grid:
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
    elif format_suffix(source.path) in (".xls", ".ods", ".numbers"):
        cause = "this kind of spreadsheet is not read; save it as xlsx or CSV"
        raise DataError(f"{source.name}: {cause}")
    else:
        grid = read_delimited(source, source.options, None, source.expected)
    grid.detected |= source.detected
    return grid


def _as_grid(table: Any, reader: Reader, source: DataFile) -> Grid:
    if isinstance(table, Grid):
        return table
    if not (isinstance(table, Mapping) or hasattr(table, "columns")):
        return sources.records_grid(reader.kind, source.numbered(reader, table), source.problems)
    source.problems.raise_any()
    grid = sources.frame_grid(table, Problems(source.name, "row"), first=1)
    grid.format = reader.kind
    return grid


def convert(grid: Grid, options: GridOptions, kinds: Mapping[str, str] | None = None) -> Columns:
    """Give each column its kind, and raise every problem that the table has."""
    source = grid.problems.name
    # An empty batch in memory is fine to predict on.
    if not (grid.cells and (grid.lines or (kinds and grid.format == "frame"))):
        grid.problems.raise_any()
        raise DataError(f"{source} has no rows")
    known = kinds or {}
    forced: dict[str, str] = {"text": "text"} if grid.format in ("folder", "text") else {}
    if kinds is None:
        forced |= {find_column(grid.cells, n, source=source): k for n, k in options.kinds.items()}
    else:
        forced |= {
            name: options.kinds[n] for n, name in _matches(grid.cells, options.kinds).items()
        }
    spelling = {name: wanted for wanted, name in _matches(grid.cells, known).items()}
    forced |= {name: known[wanted] for name, wanted in spelling.items()}
    converter = Converter(grid, options)
    columns = Columns(
        (spelling.get(name, name), converter.convert(name, forced.get(name))) for name in grid.cells
    )
    grid.problems.raise_any()
    columns.grid = grid
    return columns
