"""A table of any size as one stream of batches: from Parquet or CSV files, or from a frame."""

import glob
import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from auction_core._api.errors import DataError
from auction_core._formats.opening import display_name, format_suffix, open_binary
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import Problems, quote, quote_all
from auction_core._formats.source import DataFile
from auction_core._formats.tables import grid as grids
from auction_core._formats.tables import parquet
from auction_core._formats.tables.delimited import stream_delimited
from auction_core._formats.tables.folders import is_pattern
from auction_core._formats.tables.grid import CellGrid
from auction_core._formats.tables.readers import Csv, Parquet, Tsv
from auction_core._formats.tables.reading import grid_of, refuse_unread

if TYPE_CHECKING:
    from auction_core._distributed.context import ComputeContext

_STREAMED = (Csv.kind, Tsv.kind, Parquet.kind, None)
"""The formats that can be read a batch at a time. None is delimited text that nothing names."""


def files_at(path: Path) -> list[Path]:
    """The file at a path, or those in a folder, or those that match a pattern, in order."""
    if path.is_dir():
        found = parquet.parts_of(path)
    elif not is_pattern(path):
        return [path]
    else:
        matches = map(Path, sorted(glob.glob(str(path), recursive=True)))  # noqa: PTH207
        found = [file for file in matches if file.is_file() and not file.name.startswith("_")]
    if not found:
        raise DataError(f"there are no files {'in' if path.is_dir() else 'that match'} {path}")
    return found


def format_of(source: DataFile) -> str | None:
    stated = source.options.format
    if reader := None if stated in ("columns", "conllu") else source.reader("table"):
        return reader.kind
    refuse_unread(source)
    return stated


def can_stream(source: DataFile) -> bool:
    """A pipe cannot, since a row of totals is checked by reading the file again."""
    if source.path.is_dir():
        return format_of(source) == Parquet.kind
    return source.path.is_file() and format_of(source) in _STREAMED


def batches_of(source: DataFile) -> Iterator[CellGrid]:
    """Those of one file, or of one folder of Parquet."""
    if (format := format_of(source)) == Parquet.kind:
        return _checked(parquet.stored_in(source).batches(grids.BATCH_CELLS), source.name)
    return _checked(stream_delimited(source, format, grids.BATCH_CELLS), source.name)


def _checked(batches: Iterator[CellGrid], name: str) -> Iterator[CellGrid]:
    """The batches that have rows, all with the columns of the first."""
    first: tuple[str, list[str]] | None = None
    for grid in batches:
        if not len(grid.lines):
            grid.problems.raise_any()
            continue
        first = first or (grid.problems.name, list(grid.cells))
        if odd := grid.cells.keys() ^ set(first[1]):
            raise DataError(
                f"{grid.problems.name} and {first[0]} must have the same columns, but only "
                f"one has {quote_all(sorted(odd))}"
            )
        yield replace(grid, cells={name: grid.cells[name] for name in first[1]})
    if first is None:
        raise DataError(f"{name} has no rows")


class Batches:
    """Any source of a run in parts. It can be gone through more than once.

    A batch has about `scale` times the usual number of cells.
    """

    def __init__(
        self,
        data: Any,
        options: GridOptions,
        context: "ComputeContext",
        expected: Collection[str] = (),
        scale: int = 1,
    ) -> None:
        self._data, self._cells = data, scale * grids.BATCH_CELLS
        self._options, self._context, self._expected = options, context, expected
        self.name, self.format = "the data", "frame"
        self.files: list[Path] = []
        if isinstance(data, str | os.PathLike):
            self._open(Path(data))

    def __iter__(self) -> Iterator[CellGrid]:
        return _checked(self._of_files() if self.files else self._of_frame(), self.name)

    def _open(self, path: Path) -> None:
        self.name = display_name(path)
        self._piped = str(path) == "-" or path.is_fifo()
        self.files = [self._copied(path)] if self._piped else files_at(path)
        formats = {format_of(self._source(file)): file for file in self.files}
        for format in formats.keys() - _STREAMED:
            name = self._source(formats[format]).name
            raise self._context.refuse(f"the format {format} of {name}; use Parquet or CSV")
        if Parquet.kind in formats and len(formats) > 1:
            one, other = (quote(file.name) for file in list(formats.values())[:2])
            raise DataError(f"{self.name} has files of two formats, such as {one} and {other}")
        self.format = next(iter(formats)) or Csv.kind

    def _copied(self, pipe: Path) -> Path:
        copy = self._context.folder() / f"piped{format_suffix(pipe)}"
        with copy.open("wb") as out:
            out.writelines(_blocks(pipe))
        return copy

    def _source(self, file: Path) -> DataFile:
        source = DataFile(file, self._options, self._expected)
        if self._piped:
            source.name = source.problems.name = self.name
        return source

    def _of_files(self) -> Iterator[CellGrid]:
        if self.format == Parquet.kind:
            several = self.files != [Path(self._data)] and not self._piped
            yield from parquet.ParquetFiles(self.name, self.files, several).batches(self._cells)
            return
        for source in map(self._source, self.files):
            yield from stream_delimited(source, format_of(source), self._cells)

    def _of_frame(self) -> Iterator[CellGrid]:
        start = 0
        for grid in map(grid_of, self._frames()):
            grid.lines = range(start, start := start + len(grid.lines))
            step = max(self._cells // max(len(grid.cells), 1), 1)
            for at in range(0, len(grid.lines), step):
                problems = Problems(grid.problems.name, grid.problems.unit)
                yield replace(grid.rows(slice(at, at + step)), problems=problems)

    def _frames(self) -> Iterator[Any]:
        """Those of Dask one at a time: on the cluster that was named, or wherever Dask would."""
        if hasattr(self._data, "to_delayed") and hasattr(self._data, "columns"):
            return (own.compute(scheduler=self._context.client) for own in self._data.to_delayed())
        return iter([self._data])


def _blocks(path: Path) -> Iterator[bytes]:
    """Apart from their writer, whose faults would otherwise be blamed on this file."""
    with open_binary(path) as stream:
        while block := stream.read(1 << 20):
            yield block
