"""A table of any size as a series of Grids: from Parquet or CSV files, or from a frame."""

import glob
import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from auction_core._api.errors import ConfigError, DataError
from auction_core._distributed.context import ComputeContext
from auction_core._formats.opening import display_name, format_suffix, open_binary
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import Problems, quote, quote_all
from auction_core._formats.source import DataFile
from auction_core._formats.tables import parquet
from auction_core._formats.tables.delimited import read_delimited
from auction_core._formats.tables.folders import is_pattern
from auction_core._formats.tables.grid import CellGrid
from auction_core._formats.tables.readers import Csv, Parquet, Tsv
from auction_core._formats.tables.reading import grid_of, refuse_unread
from auction_core._runtime.forks import polars_is_stuck

_TYPED_CELLS, _TEXT_CELLS = 4_000_000, 1_000_000
_LEAST_ROWS = 1_000


def is_dask_frame(data: Any) -> bool:
    return hasattr(data, "to_delayed") and hasattr(data, "columns")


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


class Pieces:
    """It can be gone through more than once. Each Grid has a Problems of its own."""

    def __init__(
        self,
        data: Any,
        options: GridOptions,
        context: ComputeContext,
        expected: Collection[str] = (),
        cells: int | None = None,
    ) -> None:
        self._cells = cells or _TYPED_CELLS
        self._options, self._site, self._expected = options, context, expected
        self.name, self.format = "the data", "frame"
        self.files: list[Path] = []
        self._grids: Callable[[], Iterator[CellGrid]] = lambda: self._of_frame(data)
        if isinstance(data, str | os.PathLike):
            self._open(Path(data))

    def __iter__(self) -> Iterator[CellGrid]:
        first: tuple[str, list[str]] | None = None
        for grid in self._grids():
            if not len(grid.lines):
                continue
            first = first or (grid.problems.name, list(grid.cells))
            if odd := grid.cells.keys() ^ set(first[1]):
                raise DataError(
                    f"{grid.problems.name} and {first[0]} must have the same columns, but only "
                    f"one has {quote_all(sorted(odd))}"
                )
            yield replace(grid, cells={name: grid.cells[name] for name in first[1]})
        if first is None:
            raise DataError(f"{self.name} has no rows")

    def _open(self, path: Path) -> None:
        self.name = display_name(path)
        self._piped = str(path) == "-" or path.is_fifo()
        self.files = [self._copied(path)] if self._piped else files_at(path)
        formats = {self._format_of(file): file for file in self.files}
        if "parquet" in formats and len(formats) > 1:
            one, other = (quote(file.name) for file in list(formats.values())[:2])
            raise DataError(f"{self.name} has files of two formats, such as {one} and {other}")
        self.format = next(iter(formats)) or "csv"
        if self.format != "parquet":
            self._grids = self._of_text
            return
        if polars_is_stuck():
            raise ConfigError("a forked process cannot read Parquet in parts; spawn it instead")
        stored = parquet.ParquetFiles(
            self.name, self.files, self.files != [path] and not self._piped
        )
        self._grids = lambda: parquet.slices(stored, self._cells)

    def _copied(self, pipe: Path) -> Path:
        copy = self._site.folder() / f"piped{format_suffix(pipe)}"
        with copy.open("wb") as out:
            out.writelines(_blocks(pipe))
        return copy

    def _source(self, file: Path) -> DataFile:
        source = DataFile(file, self._options, self._expected)
        if self._piped:
            source.name = source.problems.name = self.name
        return source

    def _format_of(self, file: Path) -> str | None:
        """None for delimited text that nothing names."""
        source, stated = self._source(file), self._options.format
        reader = None if stated in ("columns", "conllu") else source.reader("table")
        if reader is None and not stated:
            refuse_unread(source)
        elif type(reader) not in (Csv, Tsv, Parquet):
            kind = reader.kind if reader else stated
            raise self._site.refuse(f"the format {kind} of {source.name}; use Parquet or CSV")
        return reader.kind if reader else None

    def _of_text(self) -> Iterator[CellGrid]:
        for file in self.files:
            source, held = self._source(file), list[CellGrid]()
            for grid in read_delimited(source, self._format_of(file), in_parts=True):
                if sum(len(each.lines) for each in held) * len(grid.cells) >= _TEXT_CELLS:
                    yield _joined(held, source)
                    held = []
                held.append(grid)
            source.problems.raise_any()
            yield _joined(held, source)

    def _of_frame(self, data: Any) -> Iterator[CellGrid]:
        start = 0
        for frame in self._partitions(data) if is_dask_frame(data) else [data]:
            grid = grid_of(frame)
            step = max(self._cells // max(len(grid.cells), 1), _LEAST_ROWS)
            for at in range(0, len(grid.lines), step):
                cells = {name: values[at : at + step] for name, values in grid.cells.items()}
                lines = range(start, start + len(grid.lines))[at : at + step]
                problems = Problems(grid.problems.name, grid.problems.unit)
                yield replace(grid, cells=cells, lines=lines, problems=problems)
            start += len(grid.lines)

    def _partitions(self, frame: Any) -> Iterator[Any]:
        """One at a time: on the cluster that was named, or else wherever Dask would compute it."""
        for partition in frame.to_delayed():
            yield partition.compute(scheduler=self._site.client)


def _blocks(path: Path) -> Iterator[bytes]:
    """Apart from their writer, whose faults would otherwise be blamed on this file."""
    with open_binary(path) as stream:
        while block := stream.read(1 << 20):
            yield block


def _joined(grids: list[CellGrid], source: DataFile) -> CellGrid:
    first = grids[0]
    return replace(
        first,
        cells={name: np.concatenate([grid.cells[name] for grid in grids]) for name in first.cells},
        lines=[line for grid in grids for line in grid.lines],
        problems=Problems(source.name),
        detected=first.detected | source.detected,
    )
