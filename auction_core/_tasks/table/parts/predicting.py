"""Applies a table's model to one piece of the data after another, here or on Dask workers."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from auction_core._distributed.context import ComputeContext
from auction_core._distributed.relay import relayed
from auction_core._formats.options import GridOptions
from auction_core._formats.output import atomic_write, check_output
from auction_core._formats.tables import parquet_output
from auction_core._formats.tables.columns import Columns
from auction_core._formats.tables.grid import CellGrid, name_key
from auction_core._formats.tables.pieces import Pieces
from auction_core._formats.tables.reading import note_format
from auction_core._formats.tables.streaming import check_conventions, summed
from auction_core._formats.tables.writing import (
    new_columns,
    output_format,
    write_delimited,
    write_table,
)
from auction_core._runtime.notices import held_back, warn
from auction_core._tasks.rows.model import RowModel
from auction_core._tasks.rows.schema import warn_of_empty

_PIECE_CELLS = 1_000_000


def pieces_for(model: RowModel, data: Any, options: GridOptions, context: ComputeContext) -> Pieces:
    return Pieces(data, options, context, model._rows._learnt, _PIECE_CELLS)


def predict_file(
    model: RowModel, path: str, options: GridOptions, output: str, context: ComputeContext
) -> None:
    pieces = pieces_for(model, path, options, context)
    check_output(output, inputs=pieces.files)
    format = output_format(pieces.format, output)
    if format not in ("csv", "tsv", pieces.format):
        raise context.refuse(f"writing {pieces.format} as {format}; write CSV")
    found = applied(model, "_prediction_columns", pieces, options, context)
    first, predictions = next(found)
    with atomic_write(output) as out:
        if format == "parquet":
            folder, files = context.folder(), []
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
    model: RowModel, method: str, pieces: Pieces, options: GridOptions, context: ComputeContext
) -> Iterator[tuple[CellGrid, Any]]:
    """Each piece, with what a method of the model makes of its columns. Warnings come last."""
    if not model._streams:
        warn(
            f"the model looks across rows, as a lag does, and with {context.option} it sees only "
            "those in the same piece of the data"
        )
    rows, notices, empty = 0, list[str](), set(model._schema.kinds)
    shown: dict[tuple[str, str], Any] = {}
    job = _Job(type(model)(model._record), method, options)
    for grid, answer in relayed(job, iter(pieces), context, job.packed):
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

    def __call__(self, grid: CellGrid) -> _Answer:
        reader = self.model._rows
        with held_back() as notices:
            columns = reader.columns(reader.converted(grid, self.options), self.options)
            value = getattr(self.model, self.method)(columns)
        return _Answer(value, notices, reader.empty(columns), columns.readings)

    def packed(self, grid: CellGrid) -> bytes:
        """A piece with only the columns that the model reads, and one to count the rows by."""
        keys = {*map(name_key, [*self.model._schema.kinds, next(iter(grid.cells))])}
        cells = {name: values for name, values in grid.cells.items() if name_key(name) in keys}
        return pickle.dumps(replace(grid, cells=cells, own=None, origin=None))
