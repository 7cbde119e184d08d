"""Settles a column's decimal mark, order of dates, century, zone and unit, if it can."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from auction_core._formats.options import GridOptions
from auction_core._formats.problems import quote
from auction_core._formats.tables import conventions, dates, zones
from auction_core._formats.tables.cells import kind_of
from auction_core._formats.tables.conventions import Trials, best_of
from auction_core._formats.tables.grid import CellGrid
from auction_core._formats.tables.learnt import Reading
from auction_core._formats.tables.numerals import unit_of
from auction_core._runtime.notices import Notice, warn

_EVIDENCE = 10_000
_BRACE = re.compile(r"(\{(?:names|count)\})|([{}])")
_reading = cache(Reading)
"""A wide table has few different readings."""


class Spellings(NamedTuple):
    """A column's distinct texts, and which of them each row has."""

    texts: list[str]
    codes: np.ndarray

    def each(self, values: Mapping[str, Any], dtype: Any) -> np.ndarray:
        """The value of each row's text, which is missing if the text has none."""
        return np.array([values.get(text) for text in self.texts], dtype)[self.codes]

    def rows_with(self, texts: Collection[str]) -> list[int]:
        return np.flatnonzero(self.each(dict.fromkeys(texts, True), bool)).tolist()


class Settler:
    """`learnt` settles what the options and a column's own cells leave open.

    `shown` is the `marks_shown` of the table's first batch, if this is one of several.
    """

    def __init__(
        self,
        grid: CellGrid,
        options: GridOptions,
        learnt: Mapping[str, Reading] | None = None,
        shown: Mapping[str, bool] | None = None,
    ) -> None:
        self.grid = grid
        self.options = options
        self.learnt = learnt or {}
        self.found: dict[str, dict[str, Any]] = {}
        """The fields of each column's Reading that its cells have shown."""
        self._shown = dict(shown or {})

    def reading(self, name: str, values: np.ndarray) -> Reading:
        """How the column was read into these values."""
        kind = kind_of(values)
        return _reading(kind=kind, **(self.found.get(name, {}) if kind != "text" else {}))

    def marks_shown(self) -> dict[str, bool]:
        return {mark: self._is_shown(mark) for mark in ".,"}

    def _learnt(self, name: str, field: str) -> Any:
        return getattr(self.learnt.get(name), field, None)

    @property
    def _usual_decimal(self) -> str | None:
        """Semicolons come from places where 1.234 may mean a thousand and more."""
        return None if self.grid.delimiter == ";" else "."

    def _numbers(self, name: str, cells: Spellings, trials: Trials) -> np.ndarray:
        mark, doubt = best_of(trials)
        if doubt is not None:
            # A comma inside a field of a comma-separated file is most likely a group mark.
            usual = self._usual_decimal if "." in doubt or self.grid.delimiter == "," else None
            learnt, shown = self._learnt(name, "decimal"), list(filter(self._is_shown, ".,"))
            mark = shown[0] if len(shown) == 1 else learnt or (not shown and usual) or ""
            if not mark:
                self._ambiguous(name, cells, doubt, "data.decimal=. or data.decimal=,")
            elif mark == learnt and len(shown) != 1 and (mark == ",") != ("," in doubt):
                read = "a comma" if mark == "," else "a point"
                cause = f"is read with {read} as its decimal mark, as in training"
                self.warn(name, cause + ", even in {names}; see data.decimal", names=[doubt])
        if mark == ",":
            self.grid.detected["decimal mark"] = "comma"
        values = trials[mark or "."]
        if mark and (self.options.decimal or any("." in c or "," in c for c in values)):
            self.found[name] = {"decimal": mark}
        units = sorted({unit_of(cell, mark or ".") for cell, value in values.items() if value})
        if len(units) > 1 and ("%" in units or len(units) > 2 or units[0]):
            self.warn(name, "mixes the units {names}", names=units)
        return self._finite(name, cells.each(values, np.float64))

    def _dates(self, name: str, cells: Spellings, trials: Trials) -> np.ndarray:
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
        clocks = cells.each({c: at.replace(tzinfo=None) for c, at in values.items()}, "M8[us]")
        offsets = cells.each({cell: at.utcoffset() for cell, at in values.items()}, "m8[s]")
        return self._moments(name, np.where(np.isnat(offsets), clocks, clocks - offsets), offsets)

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

    def _moments(self, name: str, times: np.ndarray, offsets: np.ndarray | None) -> np.ndarray:
        """`times` are in UTC where they have an offset, and elsewhere as the clock showed them."""
        if name in self.learnt and not self._learnt(name, "first_year"):
            return times.astype("M8[s]")  # The model is from before fractions were kept.
        offsets = np.full(len(times), "NaT", "m8[s]") if offsets is None else offsets
        found, zoned = self.found.setdefault(name, {}), ~np.isnat(offsets)
        found["zone"] = self.grid.zones.get(name) or zones.commonest(offsets)
        zone = self._learnt(name, "zone") if name in self.learnt else found["zone"]
        times, bare = times.astype("M8[us]"), ~zoned & ~np.isnat(times)
        if zone == zones.LOCAL and zoned.any():
            times[zoned] += offsets[zoned]
            cause = (
                "times with a zone, which are read as their clocks show, since training's had none"
            )
            self.warn(name, "has {count} " + cause, count=zoned.sum())
        elif zone and zone != zones.LOCAL and bare.any():
            times[bare] = zones.to_utc(times[bare], zone)
            cause = f"times with no zone, which are read in {zone}, the zone of those in training"
            self.warn(name, "has {count} " + cause, count=bare.sum())
        found["first_year"] = self.options.first_year or dates.century_around(times)
        return dates.coarsest(times)

    def _unit(self, name: str, usual: str) -> str:
        """What durations or times of day are counted in."""
        if name not in self.learnt:
            self.found[name] = {"unit": usual}
            self.grid.detected[f"column {name}"] = f"is counted in {usual}"
            return usual
        if not (unit := self._learnt(name, "unit")):
            self.warn(name, "has durations, which are read in seconds, as training showed no unit")
        return unit or "seconds"

    def _is_shown(self, mark: str) -> bool:
        """Whether some column of the table reads as numbers under this decimal mark alone."""
        if mark not in self._shown:
            marked = any(reading.decimal for reading in self.learnt.values())
            numbers = [name for name, reading in self.learnt.items() if reading.kind == "number"]
            columns = (self.grid.cells[name] for name in (numbers if marked else self.grid.cells))
            self._shown[mark] = any(
                conventions.shows(mark, own[:_EVIDENCE].tolist()) for own in columns
            )
        return self._shown[mark]

    def _ambiguous(self, name: str, cells: Spellings, cell: str, choices: str) -> None:
        cause = f"{quote(cell)} in the column {quote(name)} can be read in two ways"
        self.grid.problems.add(
            self.grid.lines[cells.rows_with([cell])[0]], f"{cause}; --set {choices}"
        )

    def _finite(self, name: str, numbers: np.ndarray) -> np.ndarray:
        if count := np.count_nonzero(infinite := np.isinf(numbers)):
            self.warn(name, "has {count} infinite values, which are read as missing", count=count)
            numbers[infinite] = np.nan
        return numbers

    def warn(self, name: str, wording: str, *, count: Any = 0, names: Iterable[str] = ()) -> None:
        """`wording` may hold {count} and {names}. Its other braces are text."""
        subject = f"{self.grid.problems.name}: the column {quote(name)}"
        wording = "{subject} " + _BRACE.sub(r"\1\2\2", wording)
        warn(Notice(wording, subject, int(count), names=Counter(map(quote, names))))
