"""Applies a table's model to data of any size, within a cap on memory or on Dask workers."""

from collections.abc import Iterator
from typing import Any

from auction_core._distributed.context import ComputeContext
from auction_core._formats.options import GridOptions
from auction_core._formats.output import check_output
from auction_core._formats.tables.grid import CellGrid
from auction_core._formats.tables.stream import Batches
from auction_core._formats.tables.writing import is_appendable, output_format, write_batches
from auction_core._runtime.notices import warn
from auction_core._tasks.rows import batched
from auction_core._tasks.rows.model import RowModel


def pieces_for(
    model: RowModel, data: Any, options: GridOptions, context: ComputeContext
) -> Batches:
    return Batches(data, options, context, model._rows._learnt)


def predict_file(
    model: RowModel, path: str, options: GridOptions, output: str, context: ComputeContext
) -> None:
    batches = pieces_for(model, path, options, context)
    check_output(output, inputs=[path])
    if not is_appendable(batches.format, output):
        format = output_format(batches.format, output)
        raise context.refuse(f"writing {batches.format} as {format}; write CSV")
    write_batches(applied(model, "_prediction_columns", batches, options, context), output)


def applied(
    model: RowModel, method: str, batches: Batches, options: GridOptions, context: ComputeContext
) -> Iterator[tuple[CellGrid, Any]]:
    if not model._streams:
        warn(
            f"the model looks across rows, as a lag does, and with {context.option} it sees only "
            "those in the same piece of the data"
        )
    return batched.applied(model, method, batches, batches.name, options, context)
