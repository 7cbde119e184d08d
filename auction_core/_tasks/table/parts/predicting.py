"""Applies a table's model to one piece of the data after another, here or on Dask workers."""

import pickle
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from auction_core._api.errors import AuctionError
from auction_core._api.notices import held_back, warn
from auction_core._formats.options import GridOptions
from auction_core._formats.output import atomic_write, check_output
from auction_core._formats.tables import parquet_output
from auction_core._formats.tables.columns import Columns
from auction_core._formats.tables.grid import Grid, name_key
from auction_core._formats.tables.pieces import Pieces
from auction_core._formats.tables.reading import note_format
from auction_core._formats.tables.streaming import check_conventions, summed
from auction_core._formats.tables.writing import (
    new_columns,
    output_format,
    write_delimited,
    write_table,
)
from auction_core._parts.site import Site
from auction_core._tasks.rows.model import RowModel
from auction_core._tasks.rows.schema import warn_of_empty

_PIECE_CELLS = 1_000_000
_AHEAD = 8
"""The most pieces that are away at once. The driver holds each until its answer is back."""


def pieces_for(model: RowModel, data: Any, options: GridOptions, site: Site) -> Pieces:
    return Pieces(data, options, site, model._rows._learnt, _PIECE_CELLS)


def predict_file(model: RowModel, path: str, options: GridOptions, output: str, site: Site) -> None:
    pieces = pieces_for(model, path, options, site)
    check_output(output, inputs=pieces.files)
    format = output_format(pieces.format, output)
    if format not in ("csv", "tsv", pieces.format):
        raise site.refuse(f"writing {pieces.format} as {format}; write CSV")
    found = applied(model, "_prediction_columns", pieces, options, site)
    first, predictions = next(found)
    with atomic_write(output) as out:
        if format == "parquet":
            folder, files = site.folder(), []
            for number, (grid, own) in enumerate(chain([(first, predictions)], found)):
                (table := Columns()).grid = grid
                files.append(folder / f"{number}.parquet")
                write_table(table, own, files[-1])
            parquet_output.join(files, first.origin, out)
            return
        write_delimited(first, format, new_columns(first, predictions), out, header=True)
        for grid, own in found:
            grid.delimiter, grid.detected = first.delimiter, first.detected
            write_delimited(grid, format, new_columns(grid, own), out, header=False)


def applied(
    model: RowModel, method: str, pieces: Pieces, options: GridOptions, site: Site
) -> Iterator[tuple[Grid, Any]]:
    """Each piece, with what a method of the model makes of its columns. Warnings come last."""
    if not model._streams:
        warn(
            f"the model looks across rows, as a lag does, and with {site.option} it sees only "
            "those in the same piece of the data"
        )
    rows, notices, empty = 0, list[str](), set(model._schema.kinds)
    shown: dict[tuple[str, str], Any] = {}
    for grid, answer in _answers(_Job(model, method, options), iter(pieces), site):
        if not rows and grid.format != "frame":
            note_format(grid)
        rows += len(grid.lines)
        notices += answer.notices
        empty &= answer.empty
        check_conventions(answer.readings, shown, pieces.name)
        yield grid, answer.value
    warn_of_empty(empty, pieces.name)
    for message in summed(notices, rows):
        warn(message)


@dataclass(frozen=True)
class _Answer:
    value: Any
    notices: list[str]
    empty: set[str]
    readings: dict[str, Any]


@dataclass(frozen=True)
class _Job:
    model: RowModel
    method: str
    options: GridOptions

    def do(self, grid: Grid) -> _Answer:
        reader = self.model._rows
        with held_back() as notices:
            columns = reader.columns(reader.converted(grid, self.options), self.options)
            value = getattr(self.model, self.method)(columns)
        return _Answer(value, notices, reader.empty(columns), columns.readings)

    def packed(self, grid: Grid) -> bytes:
        """A piece with only the columns that the model reads, and one to count the rows by."""
        keys = {*map(name_key, [*self.model._schema.kinds, next(iter(grid.cells))])}
        cells = {name: values for name, values in grid.cells.items() if name_key(name) in keys}
        return pickle.dumps(replace(grid, cells=cells, own=None, origin=None))


def _answers(job: _Job, grids: Iterator[Grid], site: Site) -> Iterator[tuple[Grid, _Answer]]:
    if (client := site.client) is None:
        yield from ((grid, job.do(grid)) for grid in grids)
        return
    import cloudpickle
    import dask

    sent = cloudpickle.dumps(replace(job, model=type(job.model)(job.model._record)))
    # The first piece is done here with all its columns, so that a fault has its usual advice.
    yield (grid := next(grids)), job.do(grid)
    away: deque[tuple[Grid, Any]] = deque()
    held = None
    for grid in grids:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "100GB"}):
            held = held or client.submit(_Held, sent, pure=False)
            away.append((grid, client.submit(_Held.do, held, job.packed(grid), pure=False)))
        if len(away) > min(site.workers, _AHEAD):
            yield _received(*away.popleft())
    while away:
        yield _received(*away.popleft())


class _Held:
    """A job on a worker. It is unpacked only there, where the lack of a plugin can be named."""

    def __init__(self, sent: bytes) -> None:
        self._sent, self._job = sent, None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Held, (self._sent,)

    def do(self, piece: bytes) -> _Answer | AuctionError:
        """A fault of the data is returned, since Dask would log it if it were raised."""
        try:
            job = self._job = self._job or pickle.loads(self._sent)
        except (ImportError, AttributeError) as error:
            lacks = f"a worker lacks a plugin that this model uses ({error})"
            return AuctionError(f"{lacks}; install the same packages on every worker")
        try:
            return job.do(pickle.loads(piece))
        except AuctionError as error:
            return error


def _received(grid: Grid, future: Any) -> tuple[Grid, _Answer]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        answer = future.result()
    except KilledWorker:
        cause = "workers keep being lost, perhaps for want of memory; see their logs"
        raise AuctionError(cause) from None
    except (CancelledError, OSError) as error:
        raise AuctionError("the connection to the scheduler was lost") from error
    if isinstance(answer, AuctionError):
        raise answer
    return grid, answer
