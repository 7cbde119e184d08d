"""A table of any size as one stream of batches: from Parquet or CSV files, or from a frame."""

import glob
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from auction_core._api.errors import ConfigError, DataError
from auction_core._formats.opening import (
    PathLike,
    as_path,
    display_name,
    format_suffix,
    is_url,
    open_binary,
)
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import Problems, quote, quote_all
from auction_core._formats.source import DataFile
from auction_core._formats.tables import grid as grids
from auction_core._formats.tables import parquet
from auction_core._formats.tables.delimited import stream_delimited
from auction_core._formats.tables.folders import is_pattern
from auction_core._formats.tables.frames import is_dask_frame
from auction_core._formats.tables.grid import CellGrid
from auction_core._formats.tables.readers import Csv, Parquet, Tsv
from auction_core._formats.tables.reading import grid_of, refuse_unread

if TYPE_CHECKING:
    from auction_core._distributed.context import ComputeContext

Shard: TypeAlias = Callable[..., Iterator[CellGrid]]
"""Gives the batches of a run of rows that can be read apart from the rest."""
_STREAMED = (Csv.kind, Tsv.kind, Parquet.kind, None)
"""The formats that can be read a batch at a time. None is delimited text that nothing names."""


def files_at(place: PathLike) -> list[Path]:
    """The file at a path or a URL, or else those of a folder or a pattern, in order."""
    path: Any = as_path(place)
    name = display_name(path)
    if is_folder := path.is_dir():
        found = parquet.parts_of(path)
    elif not is_pattern(Path(name)):
        return [path]
    else:
        found = [file for file in _matching(path) if file.is_file() and file.name[0] != "_"]
    if not found:
        raise DataError(f"there are no files {'in' if is_folder else 'that match'} {name}")
    return found


def _matching(pattern: Any) -> Iterable[Path]:
    if not is_url(pattern):
        return map(Path, sorted(glob.glob(str(pattern), recursive=True)))  # noqa: PTH207
    top = next(folder for folder in pattern.parents if not is_pattern(Path(folder.path)))
    return sorted(top.glob(str(pattern.relative_to(top))), key=str)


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
        shards = parquet.stored_in(source).shards(grids.BATCH_CELLS)
        return _checked((grid for shard in shards for grid in shard()), source.name)
    return _checked(stream_delimited(source, format, grids.BATCH_CELLS), source.name)


def with_rows(batches: Iterable[CellGrid]) -> Iterator[CellGrid]:
    for grid in batches:
        if len(grid.lines):
            yield grid
        else:
            grid.problems.raise_any()


def like(first: CellGrid, grid: CellGrid) -> CellGrid:
    """A batch with its columns in the order of the first's."""
    if odd := grid.cells.keys() ^ first.cells.keys():
        raise DataError(
            f"{grid.problems.name} and {first.problems.name} must have the same columns, but only "
            f"one has {quote_all(sorted(odd))}"
        )
    return replace(grid, cells={name: grid.cells[name] for name in first.cells})


def no_rows(name: str) -> DataError:
    return DataError(f"{name} has no rows")


def _checked(batches: Iterable[CellGrid], name: str) -> Iterator[CellGrid]:
    first: CellGrid | None = None
    for grid in with_rows(batches):
        first = first or grid.detached(slice(0))
        yield like(first, grid)
    if first is None:
        raise no_rows(name)


def frame_batches(cells: int, first: int, frame: Any) -> Iterator[CellGrid]:
    """Those of a frame whose rows count from `first`."""
    grid = grid_of(frame)
    grid.lines = range(first, first + len(grid.lines))
    step = max(cells // max(len(grid.cells), 1), 1)
    for at in range(0, len(grid.lines), step):
        problems = Problems(grid.problems.name, grid.problems.unit)
        yield replace(grid.rows(slice(at, at + step)), problems=problems)


@dataclass(frozen=True)
class Files:
    """A file, a folder or a pattern. A worker that is sent this can read it as the driver would."""

    place: str
    """A URL, or an absolute path."""
    name: str
    """As the user wrote it."""
    options: GridOptions
    expected: Collection[str]
    cells: int
    option: str
    """How messages name the request to read in parts."""

    def outline(self) -> list[tuple[str, int]] | None:
        """Each file's path and size, or None if this process does not find them."""
        try:
            return [(str(file), file.stat().st_size) for file in files_at(self.place)]
        except (DataError, OSError):
            return None

    def format_and_shards(self) -> tuple[str, list[Shard]]:
        files = files_at(self.place)
        formats = {format_of(self._source(file)): file for file in files}
        for format in formats.keys() - _STREAMED:
            what = f"the format {format} of {self._source(formats[format]).name}"
            raise ConfigError(f"{self.option} does not cover {what}; use Parquet or CSV")
        if Parquet.kind not in formats:
            return next(iter(formats)) or Csv.kind, [partial(self._text, file) for file in files]
        if len(formats) > 1:
            one, other = (quote(file.name) for file in list(formats.values())[:2])
            raise DataError(f"{self.name} has files of two formats, such as {one} and {other}")
        stored = parquet.ParquetFiles(self.name, files, files != [as_path(self.place)])
        return Parquet.kind, list(stored.shards(self.cells))

    def _text(self, file: Path) -> Iterator[CellGrid]:
        return stream_delimited(source := self._source(file), format_of(source), self.cells)

    def _source(self, file: Path) -> DataFile:
        source = DataFile(file, self.options, self.expected)
        if str(file) == self.place:
            source.name = source.problems.name = self.name
        return source


class Batches:
    """Any source of a run in parts. Going through it reads it in this process.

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
        self.data, self.cells, self._context = data, scale * grids.BATCH_CELLS, context
        self.name, self.files = "the data", None
        if isinstance(data, str | os.PathLike):
            self.name, place = display_name(data), self._place()
            self.files = Files(place, self.name, options, [*expected], self.cells, context.option)

    def __iter__(self) -> Iterator[CellGrid]:
        shards = self._opened[1] if self.files else [self._of_frames]
        return _checked((grid for shard in shards for grid in shard()), self.name)

    @property
    def format(self) -> str:
        return self._opened[0] if self.files else "frame"

    @cached_property
    def _opened(self) -> tuple[str, list[Shard]]:
        assert self.files
        return self.files.format_and_shards()

    def _place(self) -> str:
        if is_url(self.data):
            return str(self.data)
        if str(path := Path(self.data)) != "-" and not path.is_fifo():
            return str(path.absolute())
        copy = self._context.folder() / f"piped{format_suffix(path)}"
        with copy.open("wb") as out:
            out.writelines(_blocks(path))
        return str(copy)

    def _of_frames(self) -> Iterator[CellGrid]:
        """Those of Dask one at a time: on the cluster that was named, or wherever Dask would."""
        frames, first = [self.data], 0
        if is_dask_frame(self.data):
            client = self._context.tasks.client if self._context.scheduled else None
            frames = (own.compute(scheduler=client) for own in self.data.to_delayed())  # type: ignore[assignment]
        for frame in frames:
            for grid in frame_batches(self.cells, first, frame):
                first += len(grid.lines)
                yield grid


def _blocks(path: Path) -> Iterator[bytes]:
    """Apart from their writer, whose faults would otherwise be blamed on this file."""
    with open_binary(path) as stream:
        while block := stream.read(1 << 20):
            yield block
