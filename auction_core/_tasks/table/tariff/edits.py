"""Compares imported tables with those that were exported, and makes the model that they mean."""

import math
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from auction_core._api.errors import AuctionWarning
from auction_core._formats.opening import PathLike
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.tables.grid import name_key
from auction_core._formats.tables.learnt import Reading
from auction_core._model.baseline import Histogram
from auction_core._model.history import Event
from auction_core._model.record import Record
from auction_core._model.tariff import BASE, Cell, RateTable, Tariff, meet
from auction_core._tasks.rows.roles import EVENT

_SLIP = 50  # A relativity that changes so many times over may be 1,750 for 1.750, or 90 for 90%.


def known_columns(record: Record) -> dict[str, Histogram]:
    """The columns that a table may be of: those of numbers or levels that the fit could use."""
    assert record.schema and record.tariff
    known = dict(record.baseline.columns) if record.baseline else {}
    for table in record.tariff.tables:
        for name, side in zip(table.columns, table.sides, strict=True):
            old = known.get(name) or Histogram(
                reading=Reading(kind="number" if side[0].band else "text")
            )
            listed = (level for span in side for level in span.levels)
            levels = dict.fromkeys([*old.levels, *record.schema.levels.get(name, ()), *listed])
            known[name] = old.model_copy(update={"levels": tuple(levels)})
    return {name: own for name, own in known.items() if own.reading.kind != "date"}


def namesake(tariff: Tariff, table: RateTable) -> RateTable | None:
    key = table.name.casefold(), table.columns
    return next((old for old in tariff.tables if (old.name.casefold(), old.columns) == key), None)


def edited(record: Record, base: float, tables: Sequence[RateTable], path: PathLike) -> Record:
    """`base` and the tables' values are as the file shows them."""
    old = record.tariff
    assert old
    found = _Comparison(old)
    new = old.model_copy(
        update={
            "base": found.revalued(old.base, base, BASE),
            "tables": tuple(map(found.table, tables)),
            "points": None,
        }
    )
    kept = {own.name for table in tables if (own := namesake(old, table))}
    found.changes += [
        f"{table.name}: the table was deleted" for table in old.tables if table.name not in kept
    ]
    found.changes += ["Every value was rounded to whole points"] * bool(old.points)
    _warn_of_directions(new, record.config["model"].get("monotone") or {})
    name = "standard input" if os.fspath(path) == "-" else Path(path).name
    history = record.history.then(Event(action="imported", data=name, changes=tuple(found.changes)))
    baseline = record.baseline
    if baseline and found.changes and not baseline.scorer:
        baseline = baseline.model_copy(update={"scorer": old.model_copy(update={"points": None})})
    made = _reading(record, {name for table in new.tables for name in table.columns})
    return replace(made.with_tariff(new), history=history, baseline=baseline)


class _Comparison:
    def __init__(self, tariff: Tariff) -> None:
        self._tariff = tariff
        self.changes: list[str] = []

    def revalued(self, old: Cell, shown: float, name: str) -> Cell:
        """A cell with the spans that it had."""
        base = not old.spans
        before = self._tariff.shown(old.value, base=base)
        if _same(before, shown):
            return old.model_copy(update={"value": self._tariff.meant(before, base=base)})
        self.changes.append(f"{name}: {before:.10g} was changed to {shown:.10g}")
        if self._tariff.multiplies and not 1 / _SLIP < shown / before < _SLIP:
            warnings.warn(f"{self.changes[-1]}; check its decimal mark", AuctionWarning, 2)
        value = self._tariff.meant(shown, base=base)
        return old.model_copy(update={"value": value, "interval": None, "mark": "edited"})

    def table(self, table: RateTable) -> RateTable:
        if (old := namesake(self._tariff, table)) is None:
            self.changes.append(f"{table.name}: the table was added")
            cells = [
                Cell(spans=c.spans, value=self._tariff.meant(c.value), mark="edited")
                for c in table.cells
            ]
            return table.with_cells(cells).model_copy(update={"edited": True})
        count, cells = len(self.changes), list(self._cells(table, old))
        marks = {"won": None, "edited": True} if len(self.changes) > count else {}
        return old.with_cells(cells).model_copy(update=marks)

    def _cells(self, table: RateTable, old: RateTable) -> Iterator[Cell]:
        by_spans = {cell.spans: cell for cell in old.cells}
        for cell in table.cells:
            name = table.label(cell.spans)
            if same := by_spans.get(cell.spans):
                yield self.revalued(same, cell.value, name)
                continue
            under = [own for own in old.cells if all(map(meet, own.spans, cell.spans))]
            under = under or [old.cells[int(np.argmax([c.exposure or 0 for c in old.cells]))]]
            like = [own for own in under if _same(self._tariff.shown(own.value), cell.value)]
            were = (f"{old.label(c.spans)!r} at {self._tariff.shown(c.value):.10g}" for c in under)
            self.changes.append(f"{name}: a new cell at {cell.value:.10g}, over {', '.join(were)}")
            # A refit goes on estimating a cell that has kept the value of one that it replaces.
            source = (like or under)[0]
            yield Cell(
                spans=cell.spans,
                value=self._tariff.meant(cell.value),
                exposure=_exposure(under, table, cell),
                loadings=source.loadings,
                mark="reshaped" if like and not source.held else "edited",
            )


def _same(first: float, second: float) -> bool:
    """A spreadsheet saves ten to fifteen digits."""
    return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-300)


def _exposure(under: Sequence[Cell], table: RateTable, cell: Cell) -> float | None:
    """It is known only if the cell is the whole of those that it replaces."""
    others = [own for own in table.cells if own is not cell]
    shared = any(all(map(meet, own.spans, other.spans)) for own in under for other in others)
    amounts = [own.exposure for own in under if own.exposure is not None]
    return None if shared or len(amounts) < len(under) else float(f"{sum(amounts):.8g}")


def _reading(record: Record, columns: set[str]) -> Record:
    """The record, made to ask later data for just these columns and those of its family."""
    schema, census, known = record.schema, record.census, known_columns(record)
    assert schema and census
    needed = columns | {name for role, name in schema.roles.items() if role != EVENT}
    new = {name: known[name] for name in sorted(needed - set(schema.kinds))}
    fields = {
        key: {name: value for name, value in getattr(schema, key).items() if name in needed}
        for key in ("kinds", "levels", "ranges")
    }
    fields["kinds"] |= {name: own.reading.kind for name, own in new.items()}
    fields["levels"] |= {name: sorted(own.levels) for name, own in new.items() if own.levels}
    fields["readings"] = (schema.readings or {}) | {name: own.reading for name, own in new.items()}
    complete = tuple(name for name in schema.complete if name in needed)
    typical = {name: value for name, value in census.typical.items() if name in needed}
    typical |= {name: own.typical for name, own in new.items()}
    return replace(
        record,
        schema=schema.model_copy(update={**fields, "complete": complete}),
        census=census.model_copy(update={"typical": typical}),
    )


def _warn_of_directions(tariff: Tariff, monotone: dict[str, str]) -> None:
    for column, direction in monotone.items():
        sign, against = 1 if direction == "increasing" else -1, []
        for table in tariff.tables:
            grid = tariff.scores(table.cells)[table.owners]
            for at, name in enumerate(table.columns):
                rises = sign * np.diff(np.moveaxis(grid, at, 0)[:-1], axis=0)
                against += [table.name] * bool(
                    name_key(name) == name_key(column) and (rises < 0).any()
                )
        if against:
            cause = (
                f"the fit kept {quote(column)} {direction}, and {quote_all(against)} no longer does"
            )
            warnings.warn(cause, AuctionWarning, stacklevel=2)
