"""Parquet files and partitioned folders of them, checked against the limits before unpacking."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats import limits
from auction_core._formats.problems import Problems
from auction_core._formats.source import DataFile
from auction_core._formats.tables.folders import files_under
from auction_core._formats.tables.footer import declared_size
from auction_core._formats.tables.frames import frame_grid
from auction_core._formats.tables.grid import CellGrid, object_array
from auction_core._runtime import memory
from auction_core._runtime.forks import with_polars

SUFFIXES = (".parquet", ".pq")
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}|__HIVE_DEFAULT_PARTITION__")
_BYTES_PER_TEXT = 50
_BYTES_PER_VALUE = 24
"""A number is held by polars, by the grid and by its converted column."""


@dataclass(frozen=True)
class ParquetFiles:
    """The bytes of one file, or files whose folders may be `partitioned` by columns."""

    name: str
    parts: bytes | list[Path]
    partitioned: bool = True
    rows: range | None = None
    """Which of them, if not all."""

    def scan(self) -> Any:
        lazy = self._scan_all()
        return lazy if self.rows is None else lazy.slice(self.rows.start, len(self.rows))

    def _scan_all(self) -> Any:
        import polars as pl

        if isinstance(self.parts, bytes):
            return pl.scan_parquet(io.BytesIO(self.parts))
        # Left to itself, polars would take the folder zip=00501 for the number 501.
        kinds = {
            key: pl.Int64 if all(map(_WHOLE.fullmatch, values)) else pl.String
            for key, values in self._partitions().items()
            if self.partitioned
        }
        return pl.scan_parquet(
            self.parts, hive_partitioning=bool(kinds), hive_schema=kinds or None, glob=False
        )

    def _partitions(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for folder in (name for part in self.parts for name in Path(str(part)).parent.parts):
            key, equals, value = folder.partition("=")
            if equals:
                found.setdefault(key, set()).add(value)
        return found

    def metadata(self) -> dict[str, str]:
        """What pandas and others noted about the columns."""
        import polars as pl

        first = io.BytesIO(self.parts) if isinstance(self.parts, bytes) else self.parts[0]
        return {k: v for k, v in pl.read_parquet_metadata(first).items() if k != "ARROW:schema"}

    @contextmanager
    def reading(self) -> Iterator[None]:
        import polars as pl

        try:
            yield
        except DataError:
            raise
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as e:
            cause = str(e).partition("\n")[0]
            raise DataError(f"{self.name} is not a Parquet file, or is damaged ({cause})") from None


def parts_of(folder: Path) -> list[Path]:
    """The files of a partitioned table, without those such as _SUCCESS that Spark adds."""
    files = [file for file in files_under(folder) if not file.name.startswith("_")]
    return [folder / file for file in files if file.parts[0] != "_temporary"]


def read_parquet(source: DataFile) -> CellGrid:
    stored = ParquetFiles(
        source.name, parts_of(source.path) if source.path.is_dir() else source.contents()
    )
    if stored.parts == []:
        raise DataError(f"{source.name} holds no Parquet files")
    grid = with_polars(_grid, stored)
    grid.origin, grid.own = stored, partial(with_polars, _own_cells, stored, grid.titles)
    return grid


def read_parts(source: DataFile, cells: int) -> Iterator[CellGrid]:
    """The table in parts of about this many cells."""
    folder = source.path.is_dir()
    whole = ParquetFiles(source.name, parts_of(source.path) if folder else [source.path], folder)
    return slices(whole, cells) if whole.parts else iter(())


def checked_extent(whole: ParquetFiles) -> tuple[int, int]:
    """The rows, and the values in a row."""
    with whole.reading():
        size = _declared(whole)
        _check_size(whole.name, size, held=False)
    return size["rows"], ceil(size["values"] / max(size["rows"], 1))


def slices(whole: ParquetFiles, cells: int) -> Iterator[CellGrid]:
    rows, width = checked_extent(whole)
    step = max(cells // max(width, 1), 1)
    for start in range(0, rows, step):
        stored = replace(whole, rows=range(start, start + step))
        grid = _grid(stored)
        grid.origin, grid.own = stored, partial(_own_cells, stored, grid.titles)
        grid.lines = range(start + 1, start + 1 + len(grid.lines))
        yield grid


def _grid(stored: ParquetFiles) -> CellGrid:
    with stored.reading():
        frame = _checked(stored)
        pandas = json.loads(stored.metadata().get("pandas", "{}"))
        index = _index_columns(pandas, frame.columns)
        # pandas saves its index last, where it would pass for the response.
        names = [*index, *(name for name in frame.columns if name not in index)]
        read = {name: frame[name] for name in names if not _UNNAMED_INDEX.fullmatch(name)}
        grid = frame_grid(read, Problems(stored.name, "row"), first=1)
    grid.format, declared = "parquet", _categoricals(pandas)
    grid.factors |= {name for name, title in grid.titles.items() if title in declared}
    return grid


def _declared(stored: ParquetFiles) -> Counter[str]:
    import polars as pl

    size: Counter[str] = Counter()
    for part in [stored.parts] if isinstance(stored.parts, bytes) else stored.parts:
        with io.BytesIO(part) if isinstance(part, bytes) else part.open("rb") as stream:
            size += declared_size(stream)
            size["packed"] += stream.seek(0, 2)
    lazy = stored.scan()
    size["rows"] = lazy.select(pl.len()).collect().item()
    size["values"] = max(size["values"], size["rows"] * len(lazy.collect_schema()))
    return size


def _checked(stored: ParquetFiles) -> Any:
    size = _declared(stored) if stored.rows is None else Counter[str]()
    _check_size(stored.name, size)
    frame = stored.scan().collect()
    # The metadata counts a text that is repeated only once, and so does polars. Python does not.
    size["bytes"] = sum(map(_text_bytes, frame.get_columns()))
    _check_size(stored.name, size)
    return frame


def _text_bytes(column: Any) -> int:
    import polars as pl

    if isinstance(column.dtype, pl.Struct):
        return sum(map(_text_bytes, column.struct.unnest().get_columns()))
    if column.dtype.is_nested():
        is_map = type(column.dtype).__name__ == "Map"  # Older versions of polars have no such type.
        return _text_bytes((column.map.entries() if is_map else column).explode())
    if column.dtype == pl.Binary:
        sizes = column.bin.size()
    elif column.dtype in (pl.String, pl.Categorical, pl.Enum):
        sizes = (column.str if column.dtype == pl.String else column.cat).len_bytes()
    else:
        return 0
    return sizes.cast(pl.Int64).sum() + _BYTES_PER_TEXT * len(column)


def _check_size(name: str, size: Counter[str], *, held: bool = True) -> None:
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


def _own_cells(stored: ParquetFiles, titles: Mapping[str, str]) -> dict[str, np.ndarray]:
    """The cells for another format, with every digit of a number and the zone of a time."""
    import polars as pl

    names, cells = {title: name for name, title in titles.items()}, {}
    with stored.reading():
        for column in stored.scan().collect().get_columns():
            kind = column.dtype
            if kind == pl.Float32:
                column = column.cast(pl.String).cast(pl.Float64)
            elif kind == pl.Datetime and (kind.time_zone or (column.dt.nanosecond() % 1000).any()):
                column = column.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + "%:z" * bool(kind.time_zone))
            cells[names.get(column.name, column.name)] = object_array(column.to_list())
    return cells
