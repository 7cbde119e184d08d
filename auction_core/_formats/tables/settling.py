"""Settles the decimal mark, order of dates and century of a column, or says that it cannot."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from auction_core._formats.options import GridOptions
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.tables import conventions, dates
from auction_core._formats.tables.cells import (
    as_text,
    spells_missing,
)
from auction_core._formats.tables.conventions import Trials, best_of
from auction_core._formats.tables.grid import CellGrid
from auction_core._formats.tables.learnt import Reading
from auction_core._formats.tables.numerals import parse_number, unit_of
from auction_core._runtime.notices import warn


class Settler:
    """`learnt` settles what the options and a column's own cells leave open."""

    def __init__(
        self, grid: CellGrid, options: GridOptions, learnt: Mapping[str, Reading] | None = None
    ) -> None:
        self.grid = grid
        self.options = options
        self.learnt = learnt or {}
        self.found: dict[str, dict[str, Any]] = {}
        """The fields of each column's Reading that its cells have shown."""

    def _learnt(self, name: str, field: str) -> Any:
        return getattr(self.learnt.get(name), field, None)

    @property
    def _usual_decimal(self) -> str | None:
        """Semicolons come from places where 1.234 may mean a thousand and more."""
        return None if self.grid.delimiter == ";" else "."

    def _numbers(self, name: str, cells: list[str], trials: Trials) -> np.ndarray:
        mark, doubt = best_of(trials)
        if doubt is not None:
            # A comma inside a field of a comma-separated file is most likely a group mark.
            usual = self._usual_decimal if "." in doubt or self.grid.delimiter == "," else None
            learnt = self._learnt(name, "decimal")
            mark = self._evident_decimal or learnt or usual or ""
            if not mark:
                self._ambiguous(name, cells, doubt, "data.decimal=. or data.decimal=,")
            elif mark == learnt and not self._evident_decimal and (mark == ",") != ("," in doubt):
                read = f"{quote(doubt)} as {as_text(trials[mark][doubt])}"
                self.warn(name, f"takes {read}, by training's decimal mark; see data.decimal")
        if mark == ",":
            self.grid.detected["decimal mark"] = "comma"
        values = trials[mark or "."]
        if mark and (self.options.decimal or any("." in c or "," in c for c in values)):
            self.found[name] = {"decimal": mark}
        units = sorted({unit_of(cell, mark or ".") for cell, value in values.items() if value})
        if len(units) > 1 and ("%" in units or len(units) > 2 or units[0]):
            self.warn(name, f"mixes the units {quote_all(units)}")
        return self._finite(name, np.array([values.get(cell, math.nan) for cell in cells]))

    def _dates(self, name: str, cells: list[str], trials: Trials) -> np.ndarray:
        (order, doubt), learnt = best_of(trials), self._learnt(name, "date_order")
        if learnt in trials and len(trials[learnt]) == len(trials[order]):
            order = learnt
        elif doubt is not None:
            choices = " or ".join(f"data.date_order={order}" for order in trials)
            self._ambiguous(name, cells, doubt, choices)
        elif learnt and not self.options.date_order and any(map(dates.has_order, trials[order])):
            self.warn(name, f"has its dates in the order {order}, and training's were {learnt}")
        values = trials[order]
        if self.options.date_order or any(map(dates.has_order, values)):
            self.found[name] = {"date_order": order}
        if short := [cell for cell in values if dates.has_short_year(cell, order)]:
            first = self._first_year(name, {values[cell].year for cell in short})
            values |= {cell: dates.in_century(values[cell], first) for cell in short}
        return self._moments(name, np.array([values.get(cell) for cell in cells], "M8[us]"))

    def _first_year(self, name: str, years: set[int]) -> int:
        if stated := self.options.first_year or self._learnt(name, "first_year"):
            return stated
        first, sure = dates.likely_first_year(years)
        first = dates.FIRST_YEAR if name in self.learnt else first
        if not sure:
            read = sorted(first + (year - first) % 100 for year in years)
            span = f"has years of two digits, which are read as {read[0]} to {read[-1]}"
            self.warn(name, f"{span}; --set data.first_year=YEAR names the earliest possible")
        return first

    def _moments(self, name: str, column: np.ndarray) -> np.ndarray:
        if name in self.learnt and not self._learnt(name, "first_year"):
            return column.astype("M8[s]")  # The model is from before fractions were kept.
        first = self.options.first_year or dates.century_around(column)
        self.found.setdefault(name, {})["first_year"] = first
        return dates.coarsest(column)

    @cached_property
    def _evident_decimal(self) -> str | None:
        """The decimal mark, if the table's columns of numbers show just one."""
        marks = set()
        marked = any(reading.decimal for reading in self.learnt.values())
        numbers = [name for name, reading in self.learnt.items() if reading.kind == "number"]
        for name in numbers if marked else self.grid.cells:
            cells = self.grid.cells[name][:10_000].tolist()
            texts = {cell.strip() for cell in cells if isinstance(cell, str)}
            texts = {text for text in texts if text and not spells_missing(text)}
            fit = [m for m in ".," if all(parse_number(text, m) is not None for text in texts)]
            marks |= set(fit) if len(fit) == 1 and not conventions.are_choices(texts) else set()
        return marks.pop() if len(marks) == 1 else None

    def _ambiguous(self, name: str, cells: list[str], cell: str, choices: str) -> None:
        cause = f"{quote(cell)} in the column {quote(name)} can be read in two ways"
        self.grid.problems.add(self.grid.lines[cells.index(cell)], f"{cause}; --set {choices}")

    def _finite(self, name: str, numbers: np.ndarray) -> np.ndarray:
        if (infinite := np.isinf(numbers)).any():
            self.warn(name, f"has {infinite.sum():,} infinite values, which are read as missing")
            numbers[infinite] = np.nan
        return numbers

    def warn(self, name: str, message: str) -> None:
        where = f"{self.grid.problems.name}: the column {quote(name)}"
        warn(f"{where} {message}")
