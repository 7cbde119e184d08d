"""Reads a tariff's file back into tables, and names every cell that is at fault."""

import math
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._api.view import unknown
from auction_core._config.plan import read_options
from auction_core._formats.opening import PathLike, format_suffix
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.source import DataFile
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.grid import CellGrid, name_key
from auction_core._formats.tables.learnt import Reading, respellings
from auction_core._formats.tables.reading import convert_as_learnt, find_column, read_grid
from auction_core._formats.tables.spelling import unguarded
from auction_core._model.record import Record
from auction_core._model.tariff import BASE, Cell, RateTable, Span, covered
from auction_core._plugins.registry import Registry
from auction_core._tasks.table.tariff import edits, layout, origin

_NUMBERS = ("value", *(name for side in layout.SIDES for name in side[1:3]))
_TEXTS = ("table", *(name for side in layout.SIDES for name in side[::3]))


@dataclass(frozen=True)
class _Row:
    line: int
    cells: Mapping[str, Any]
    """Text, which is empty for a blank, and numbers, which are NaN."""


def import_tables(path: PathLike, settings: Mapping[str, Any], registry: Registry) -> Record:
    options = read_options(GridOptions, {}, settings)
    grid = _grid_of(path, options)
    source, grouped = grid.problems.name, dict[str, list[_Row]]()
    for row in _rows_of(grid, options):
        grouped.setdefault(row.cells["table"].casefold(), []).append(row)
    for row in grouped.pop("", ()):
        grid.problems.add(row.line, "the cell has no name under `table`")
    if not (bases := grouped.pop(BASE, [])):
        raise DataError(f"{source} has no row for the table {quote(BASE)}")
    pieces = (text for name, text in bases[0].cells.items() if name.startswith(layout.ORIGIN))
    reader = _Reader(origin.unpacked(pieces, registry, source), grid)
    for row in bases[1:]:
        grid.problems.add(row.line, f"the table {quote(BASE)} has only one row")
    base, tables = reader.value(bases[0]), [reader.table(rows) for rows in grouped.values()]
    grid.problems.raise_any()
    return edits.edited(reader.record, base, [table for table in tables if table], path)


def _grid_of(path: PathLike, options: GridOptions) -> CellGrid:
    """A workbook's sheet is the one that an export writes, or else its only table."""
    if format_suffix(path) == ".xlsx" and options.sheet is None:
        with suppress(DataError):
            return _grid_of(path, options.model_copy(update={"sheet": layout.SHEET}))
    return read_grid(DataFile(path, options, {*_NUMBERS, *_TEXTS}))


def _rows_of(grid: CellGrid, options: GridOptions) -> list[_Row]:
    for name in ("table", "value"):
        find_column(grid.cells, name, source=grid.problems.name)
    learnt = dict.fromkeys(_NUMBERS, Reading(kind="number"))
    numbers, count = convert_as_learnt(grid, options, learnt, _NUMBERS), len(grid.lines)
    columns = {
        name: numbers[name].tolist() if name in numbers else [math.nan] * count for name in _NUMBERS
    }
    columns |= {name: [""] * count for name in _TEXTS}
    for name, cells in grid.cells.items():
        if (key := name_key(name).replace(" ", "_")) in _TEXTS or key.startswith(layout.ORIGIN):
            columns[key] = [unguarded(as_text(cell).strip()) for cell in cells.tolist()]
    rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    return [
        _Row(line, row)
        for line, row in zip(grid.lines, rows, strict=True)
        if any(row[name] for name in _TEXTS) or not math.isnan(row["value"])
    ]


class _Fault(Exception):
    """What is wrong with one row."""


class _Reader:
    """Makes tables of rows. Their values are still as the file shows them."""

    def __init__(self, record: Record, grid: CellGrid) -> None:
        assert record.tariff
        self.record, self._tariff, self._problems = record, record.tariff, grid.problems
        self._known = edits.known_columns(record)

    def value(self, row: _Row) -> float:
        value, where = row.cells["value"], f"in the table {quote(row.cells['table'])}"
        if math.isnan(value):
            self._problems.add(row.line, f"{where}, the cell has no value")
        elif self._tariff.multiplies and value <= 0:
            self._problems.add(row.line, f"{where}, a relativity must be above 0, not {value:g}")
        return value

    def table(self, rows: Sequence[_Row]) -> RateTable | None:
        name, cells = rows[0].cells["table"], []
        columns: tuple[str, ...] = ()
        faults: dict[str, int] = {}  # A column's misspelt name would be in every row.
        for row in rows:
            try:
                own = self._columns(row)
                if own != (columns := columns or own):
                    raise _Fault(
                        f"the cell is of {quote_all(own)}, and those above of {quote_all(columns)}"
                    )
                spans = tuple(map(self._span, [row] * 2, layout.SIDES, columns))
                cells.append(Cell(spans=spans, value=self.value(row)))
            except _Fault as fault:
                faults.setdefault(str(fault), row.line)
        for cause, line in faults.items():
            self._problems.add(line, f"in the table {quote(name)}, {cause}")
        if faults:
            return None
        table = RateTable(name=name, columns=columns, cells=tuple(cells))
        self._check_cover(table, [row.line for row in rows])
        return table

    def _columns(self, row: _Row) -> tuple[str, ...]:
        first, second = (row.cells[side[0]] for side in layout.SIDES)
        spare = (row.cells[name] for name in layout.SIDES[1][1:])
        if not first or (not second and any(cell == cell and cell != "" for cell in spare)):
            raise _Fault(f"the cell names no {'column_2' if first else 'column'}")
        found = []
        for written in filter(None, (first, second)):
            try:
                found.append(find_column(self._known, written))
            except DataError:
                raise _Fault(unknown("column", written, self._known)) from None
        if len(set(found)) < len(found):
            raise _Fault(f"the cell names {quote(first)} twice")
        return tuple(found)

    def _span(self, row: _Row, side: Sequence[str], column: str) -> Span:
        _, low, high, text = (row.cells[name] for name in side)
        span = reduce(add, layout.items_in(text), Span())
        banded = not (math.isnan(low) and math.isnan(high))
        if self._known[column].reading.kind == "text":
            if banded or not text:
                raise _Fault(
                    f"{quote(column)} has levels, so list them under `{side[3]}` and give no edges"
                )
            spelt = respellings(span.levels, self._known[column].levels)
            levels = {spelt.get(level, level) for level in span.levels}
            return span.model_copy(update={"levels": tuple(sorted(levels))})
        if span.levels or span.other:
            raise _Fault(f"{quote(column)} is a number, so it has edges and no level {quote(text)}")
        band = (-math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high)
        if band[0] >= band[1]:
            raise _Fault(f"no number is from {low:.12g} and below {high:.12g}")
        return Span(band=band if banded or not span.missing else None, missing=span.missing)

    def _check_cover(self, table: RateTable, lines: Sequence[int]) -> None:
        """Each value of its columns must be in just one cell."""
        where = f"in the table {quote(table.name)}"
        for at, column in enumerate(table.columns):
            listed = {level for span in table.sides[at] for level in span.levels}
            if self._known[column].reading.kind != "text" and not table.sides[at][0].band:
                self._problems.add(
                    lines[0], f"{where}, there is a gap: no cell has a number of {column}"
                )
                return
            if lost := self._listed_before(table, column) - listed:
                cause = f"there is a gap: no cell lists {column} {quote_all(sorted(lost))}"
                self._problems.add(lines[0], f"{where}, {cause}")
            if new := listed.difference(self._known[column].levels):
                cause = f"the fit saw few or no rows with {column} {quote_all(sorted(new))}"
                warnings.warn(f"{self._problems.name}: {where}, {cause}", AuctionWarning, 2)
        owners = np.full([len(side) for side in table.sides], -1)
        for at, cell in enumerate(table.cells):
            if (other := owners[covered(table.sides, cell)].max()) >= 0:
                cells = (table.label(table.cells[own].spans) for own in (at, other))
                cause = "the cell {} overlaps the cell {}".format(*map(repr, cells))
                self._problems.add(lines[at], f"{where}, {cause}")
            owners[covered(table.sides, cell)] = at
        for place in np.argwhere(owners < 0):
            spans = [side[at] for side, at in zip(table.sides, place, strict=True)]
            beside = owners[tuple(np.maximum(place - np.eye(len(place), dtype=int)[-1], 0))]
            cause = f"there is a gap: no cell has {table.label(spans)!r}"
            self._problems.add(lines[max(beside, 0)], f"{where}, {cause}")

    def _listed_before(self, table: RateTable, column: str) -> set[str]:
        """A level that has lost its row would pass unseen into (other)."""
        old = edits.namesake(self._tariff, table)
        sides = old.sides[old.columns.index(column)] if old else ()
        return {level for span in sides for level in span.levels}
