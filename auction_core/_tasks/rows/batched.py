"""Applies a model to one batch of a table after another, here or on Dask workers."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from auction_core._api.errors import DataError
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import quote
from auction_core._formats.tables.grid import CellGrid, name_key
from auction_core._formats.tables.learnt import Reading
from auction_core._formats.tables.reading import note_format
from auction_core._runtime.notices import Notice, held_back, warn_once
from auction_core._tasks.rows.schema import warn_of_empty

if TYPE_CHECKING:
    from auction_core._distributed.context import ComputeContext


def applied(
    model: Any,
    method: str,
    batches: Iterable[CellGrid],
    name: str,
    options: GridOptions,
    context: "ComputeContext | None" = None,
) -> Iterator[tuple[CellGrid, Any]]:
    """Each batch, with what a method of a RowModel makes of its columns. Warnings come last."""
    job = _Job(type(model)(model._record) if context else model, method, options)
    answers: Iterable[tuple[CellGrid, _Answer]] = ((grid, job(grid)) for grid in batches)
    if context:
        from auction_core._distributed.relay import relayed

        answers = relayed(job, iter(batches), context, job.packed)
    rows, notices, empty = 0, list[str | Notice](), set(model._schema.kinds)
    for grid, answer in answers:
        if not rows and grid.format != "frame":
            note_format(grid)
        rows += len(grid.lines)
        notices += answer.notices
        empty &= answer.empty
        job.heed(answer.readings, name)
        yield grid, answer.value
    warn_of_empty(empty, name)
    warn_once(notices, rows)


@dataclass(frozen=True)
class _Answer:
    value: Any
    notices: list[str | Notice]
    empty: set[str]
    readings: dict[str, Reading]


@dataclass(frozen=True)
class _Job:
    model: Any
    method: str
    options: GridOptions
    shown: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The decimal mark or order of dates that each column has had so far."""

    def __call__(self, grid: CellGrid) -> _Answer:
        reader = self.model._rows
        with held_back() as notices:
            columns = reader.columns(reader.converted(grid, self.options, self.shown), self.options)
            value = getattr(self.model, self.method)(columns)
        return _Answer(value, notices, reader.empty(columns), columns.readings)

    def heed(self, readings: dict[str, Reading], source: str) -> None:
        """Refuse a batch that is read otherwise than those before it."""
        for name, reading in readings.items():
            for key in ("decimal", "date_order"):
                value = getattr(reading, key)
                if value and self.shown.setdefault(name, {}).setdefault(key, value) != value:
                    cause = f"{quote(name)} can be read in two ways; set data.{key}"
                    raise DataError(f"{source}: {cause}")

    def packed(self, grid: CellGrid) -> bytes:
        """A batch with only the columns that the model reads, and one to count the rows by."""
        keys = {*map(name_key, [*self.model._schema.kinds, next(iter(grid.cells))])}
        cells = {name: values for name, values in grid.cells.items() if name_key(name) in keys}
        return pickle.dumps(replace(grid, cells=cells).detached())
