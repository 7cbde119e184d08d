"""Parquet files and partitioned folders of them, checked against the limits before unpacking."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from math import ceil
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats import limits
from auction_core._formats.opening import display_name, is_url
from auction_core._formats.problems import Problems
from auction_core._formats.source import DataFile
from auction_core._formats.tables.folders import files_under
from auction_core._formats.tables.frames import frame_grid
from auction_core._formats.tables.grid import CellGrid, object_array
from auction_core._lazy import pa, pc
from auction_core._runtime import memory

SUFFIXES = (".parquet", ".pq")
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_BYTES_PER_TEXT = 50
_BYTES_PER_VALUE = 24
"""A number is held by Arrow, by the grid and by its converted column."""


@dataclass(frozen=True)
class ParquetFiles:
    """The bytes of one file, or files whose folders may be `partitioned` by columns."""

    name: str
    parts: list[Any]
    partitioned: bool = False

    def whole(self) -> CellGrid:
        with _reading(self.name):
            self._size(held=True)
            tables = []
            for part, keys in zip(self.parts, self._partitions(), strict=True):
                with _opened(part) as file:
                    tables.append(_with_keys(file.read(use_threads=False), keys))
            return _grid(pa.concat_tables(tables, promote_options="permissive"), self.name, 1)

    def shards(self, cells: int) -> list["RowGroups"]:
        """Runs of row groups that can be read apart, in batches of about this many cells."""
        rows, first, found = max(cells // max(self.extent()[1], 1), 1), 1, []
        with _reading(self.name):
            for part, keys in zip(self.parts, self._partitions(), strict=True):
                with _opened(part) as file:
                    groups = map(file.metadata.row_group, range(file.num_row_groups))
                    starts = np.cumsum([0, *(group.num_rows for group in groups)]).tolist()
                for _, run in groupby(range(len(starts) - 1), lambda at: starts[at] // rows):  # noqa: B023
                    own = list(run)
                    found.append(
                        RowGroups(self.name, part, keys, own, first + starts[own[0]], rows)
                    )
                first += starts[-1]
        return found

    def extent(self) -> tuple[int, int]:
        """The rows, and the values in a row."""
        with _reading(self.name):
            size = self._size(held=False)
        return size["rows"], ceil(size["values"] / max(size["rows"], 1))

    def schema(self) -> Any:
        with _reading(self.name), _opened(self.parts[0]) as file:
            return file.schema_arrow

    def _partitions(self) -> list[dict[str, Any]]:
        """Left to itself, pyarrow would take the folder zip=00501 for the number 501."""
        if not self.partitioned:
            return [{} for _ in self.parts]
        paths = [Path(display_name(part)) for part in self.parts]
        top = Path(os.path.commonpath([path.parent for path in paths]))
        while "=" in top.name:
            top = top.parent
        folders = (path.parent.relative_to(top).parts for path in paths)
        found = [dict(name.split("=", 1) for name in own if "=" in name) for own in folders]
        pairs = [pair for own in found for pair in own.items() if pair[1] != _NO_VALUE]
        texts = {key for key, value in pairs if not _WHOLE.fullmatch(value)}

        def scalar(key: str, value: str) -> Any:
            text = pa.scalar(None if value == _NO_VALUE else unquote(value), pa.string())
            return text if key in texts else text.cast(pa.int64())

        return [{key: scalar(key, value) for key, value in own.items()} for own in found]

    def _size(self, *, held: bool) -> Counter[str]:
        size = sum(map(_declared, self.parts), Counter[str]())
        _check_size(self.name, size, held=held)
        size["bytes"] += sum(map(_repeated_bytes, self.parts))  # This unpacks a little of it.
        _check_size(self.name, size, held=held)
        return size


@dataclass(frozen=True)
class RowGroups:
    name: str
    part: bytes | Path
    keys: dict[str, Any]
    """The columns that its folders give."""
    groups: list[int]
    first: int
    """The number of its first row in the whole table."""
    batch_rows: int

    def __call__(self) -> Iterator[CellGrid]:
        first = self.first
        with _reading(self.name), _opened(self.part) as file:
            for batch in file.iter_batches(self.batch_rows, self.groups, use_threads=False):
                yield _grid(_with_keys(pa.table(batch), self.keys), self.name, first)
                first += len(batch)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (DataError, MemoryError, GeneratorExit):
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        unknown = isinstance(error, NotImplementedError)
        fault = "has a type that is not read" if unknown else "is not a Parquet file, or is damaged"
        raise DataError(f"{name} {fault} ({cause})") from None


def _with_keys(table: Any, keys: Mapping[str, Any]) -> Any:
    for key in (key for key in keys if key not in table.column_names):
        table = table.append_column(key, pa.repeat(keys[key], len(table)))
    return table


def parts_of(folder: Path) -> list[Path]:
    """The files of a partitioned table, without those such as _SUCCESS that Spark adds."""
    files = [file for file in files_under(folder) if not file.name.startswith("_")]
    return [folder.joinpath(*file.parts) for file in files if file.parts[0] != "_temporary"]


def stored_in(source: DataFile) -> ParquetFiles:
    if not source.path.is_dir():
        seekable = source.path.is_file() and source.path.suffix.lower() in SUFFIXES
        return ParquetFiles(source.name, [source.path if seekable else source.contents()])
    if not (parts := parts_of(source.path)):
        raise DataError(f"{source.name} holds no Parquet files")
    return ParquetFiles(source.name, parts, partitioned=True)


@contextmanager
def _opened(part: bytes | Path, **options: Any) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    with ExitStack() as stack:
        source: Any = pa.BufferReader(part) if isinstance(part, bytes) else part
        if is_url(part):  # Each column is read in its own place, so reading ahead would be waste.
            source = stack.enter_context(source.open("rb", cache_type="none"))
        yield stack.enter_context(
            ParquetFile(source, pre_buffer=False, buffer_size=1 << 20, **options)
        )


def _grid(table: Any, name: str, first: int) -> CellGrid:
    table.validate(full=True)
    notes = table.schema.pandas_metadata
    index = _index_columns(notes, table.column_names)
    # pandas saves its index last, where it would pass for the response.
    titles = [*index, *(title for title in table.column_names if title not in index)]
    read = table.select([title for title in titles if not _UNNAMED_INDEX.fullmatch(title)])
    grid = frame_grid(read, Problems(name, "row"), first=first)
    grid.format, declared = "parquet", _categoricals(notes)
    grid.factors |= {name for name, title in grid.titles.items() if title in declared}
    grid.origin, grid.own = table, partial(_own_cells, table, grid.titles)
    return grid


def _chunks(file: Any) -> Iterator[tuple[int, Any]]:
    """What the metadata says of each column in each group of rows."""
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        yield from ((number, group.column(at)) for at in range(group.num_columns))


def _declared(part: bytes | Path) -> Counter[str]:
    """The `values`, counting those in lists, and their `bytes`, unpacked and `packed`."""
    size = Counter(packed=len(part) if isinstance(part, bytes) else part.stat().st_size)
    with _opened(part) as file:
        for _, chunk in _chunks(file):
            texts = abs(chunk.num_values) * (chunk.physical_type == "BYTE_ARRAY")
            size["values"] += abs(chunk.num_values)
            size["bytes"] += abs(chunk.total_uncompressed_size) + _BYTES_PER_TEXT * texts
        size["rows"] = file.metadata.num_rows
        size["values"] = max(size["values"], size["rows"] * len(file.schema_arrow))
    return size


def _repeated_bytes(part: bytes | Path) -> int:
    """The metadata counts a text only once, however many rows repeat it."""
    with _opened(part) as file:
        coded = [
            (group, chunk.path_in_schema)
            for group, chunk in _chunks(file)
            if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page
        ]
    with _opened(part, read_dictionary={path for _, path in coded}) as file:
        tables = (file.read_row_group(group, [path], use_threads=False) for group, path in coded)
        return sum(_text_bytes(each) for own in tables for cells in own for each in cells.chunks)


def _text_bytes(cells: Any) -> int:
    if pa.types.is_dictionary(cells.type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    if pa.types.is_struct(cells.type):
        return sum(map(_text_bytes, cells.flatten()))
    return _text_bytes(cells.values) if pa.types.is_nested(cells.type) else 0


def _check_size(name: str, size: Counter[str], *, held: bool) -> None:
    if held and size["values"] > limits.PARQUET_CELLS:
        limit = f"{limits.PARQUET_CELLS:,}"
        raise DataError(f"{name} has {size['values']:,} cells, over the limit of {limit}")
    needed = 2 * size["bytes"] + _BYTES_PER_VALUE * size["values"]
    allowed = limits.ARCHIVE_GROWTH_BYTES + limits.PARQUET_GROWTH * size["packed"]
    if needed > allowed or (held and not memory.fits(needed)):
        limit = f"{min(allowed, memory.free_bytes()) / 1e9:.1f} GB"
        reason = "for a file of its size" if needed > allowed else "that free memory sets"
        raise DataError(
            f"{name} would take about {needed / 1e9:.1f} GB once unpacked, over the limit of "
            f"{limit} {reason}; save fewer rows or columns"
            + ", or use --memory"
            * (needed <= allowed)
        )


def _categoricals(pandas: Any) -> list[Any]:
    """Only pandas' notes tell a categorical of numbers from the numbers themselves."""
    match pandas:
        case {"columns": list(columns)}:
            return [c.get("field_name") for c in columns if c.get("pandas_type") == "categorical"]
    return []


def _index_columns(pandas: Any, names: list[str]) -> list[str]:
    match pandas:
        case {"index_columns": list(index)}:
            return [name for name in names if name in index]
    return []


def _own_cells(table: Any, titles: Mapping[str, str]) -> dict[str, np.ndarray]:
    """The cells for another format, with every digit of a number and the zone of a time."""
    names, cells = {title: name for name, title in titles.items()}, {}
    for title, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_float32(column.type):
            column = column.cast(pa.string()).cast(pa.float64())
        values = column.to_pylist()
        timed = pa.types.is_timestamp(column.type)
        if timed and (column.type.tz or any(getattr(value, "nanosecond", 0) for value in values)):
            values = [value and value.isoformat(" ") for value in values]
        cells[names.get(title, title)] = object_array(values)
    return cells
