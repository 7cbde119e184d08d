"""Decides whether a column holds numbers, dates or text, and converts its cells."""

import re
from collections import Counter
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from auction_core._formats.problems import quote, quote_all
from auction_core._formats.tables import conventions, dates
from auction_core._formats.tables.cells import (
    as_text,
    composed,
    is_missing,
    kind_of,
    spells_missing,
)
from auction_core._formats.tables.conventions import Trials, try_each
from auction_core._formats.tables.grid import object_array
from auction_core._formats.tables.numerals import parse_number, plain_numbers
from auction_core._formats.tables.settling import Settler

__all__ = ["Converter", "as_text", "is_missing", "kind_of"]

_FEW_LEVELS = 25
_RETURN = re.compile(r"\r\n?")
_FRACTIONS = (float, np.floating, Decimal)
_BITS = {"true": "1", "false": "0"}


class Converter(Settler):
    """Converts the columns of one table."""

    def convert(self, name: str, kind: str | None) -> np.ndarray:
        """The column as float64, datetime64, or objects: strings and None, or lists."""
        cells = self.grid.cells[name]
        if name in self.grid.flaws:
            self.warn(name, self.grid.flaws[name])
        if cells.dtype.kind == "M":
            if kind in (None, "date"):
                return self._moments(name, cells)
            cells = dates.coarsest(cells)
        if cells.dtype.kind in "iuf" and self._stays_numeric(cells, kind):
            return self._finite(name, cells.astype(np.float64))
        values = cells.tolist()
        if cells.dtype.kind == "T":
            return self._from_text(name, values, kind)
        return self._from_objects(name, values, kind)

    def _stays_numeric(self, cells: np.ndarray, kind: str | None) -> bool:
        inexact = cells.dtype.kind != "f" and bool((np.abs(cells) > 2**53).any())
        return not self.options.missing and (kind == "number" or (kind is None and not inexact))

    def _from_objects(self, name: str, values: list[Any], kind: str | None) -> np.ndarray:
        if (types := set(map(type, values))) == {str}:
            return self._from_text(name, values, kind)
        if (types := types - {type(None)}) == {str}:
            return self._from_text(name, [value or "" for value in values], kind)
        if kind in (None, "text") and any(issubclass(t, list | tuple | np.ndarray) for t in types):
            return self._lists(name, values)
        if list in types:  # doccano puts even one label in a list.
            values = [v[0] if isinstance(v, list) and len(v) == 1 else v for v in values]
        if kind is None and any(issubclass(t, date) for t in types):
            kind = "date"
        texts = [as_text(value) for value in values]
        typed = [row for row, value in enumerate(values) if isinstance(value, _FRACTIONS)]
        cells = list(texts)
        for row in typed if kind != "text" else ():
            cells[row] = conventions.without_mark(texts[row])
        column = self._from_text(name, cells, kind)
        if kind != "text" and kind_of(column) == "text":
            column[typed] = [texts[row] or None for row in typed]
        return column

    def _lists(self, name: str, values: list[Any]) -> np.ndarray:
        lists: list[list[Any] | None] = []
        for line, value in zip(self.grid.lines, values, strict=True):
            if isinstance(value, list | tuple | np.ndarray):
                lists.append([composed(item) if isinstance(item, str) else item for item in value])
            else:
                lists.append(None)
                if as_text(value):
                    cause = f"the column {quote(name)} holds lists, but this is {quote(value)}"
                    self.grid.problems.add(line, cause)
        return object_array(lists)

    def _from_text(self, name: str, cells: list[str], kind: str | None) -> np.ndarray:
        if missing := set(self.options.missing):
            cells = ["" if cell.strip() in missing else cell for cell in cells]
        if kind is None and conventions.are_codes(cells):
            kind = "text"
            if dates.may_be_nanoseconds(cells):
                settle = f"--set 'data.kinds={{{name}: date}}' or 'data.kinds={{{name}: number}}'"
                note = f"is text, as ids are; if it has times since 1970, {settle}"
                self.grid.detected[f"column {name}"] = note
        mark = self.options.decimal or self._learnt(name, "decimal") or self._usual_decimal
        if kind in (None, "number") and mark == "." and (plain := plain_numbers(cells)) is not None:
            if any("." in cell for cell in cells):
                self.found[name] = {"decimal": "."}
            return self._finite(name, plain)
        tidy = {cell: composed(cell.strip()).replace("\u00a0", " ") for cell in set(cells)}
        if self.grid.format in ("csv", "tsv"):  # A cell's line breaks change with its file's.
            tidy |= {c: _RETURN.sub("\n", text) for c, text in tidy.items() if "\r" in c}
        if kind == "number":
            tidy = {cell: _BITS.get(text.lower(), text) for cell, text in tidy.items()}
        cells = list(map(tidy.__getitem__, cells))
        counts = Counter({c: n for c, n in Counter(cells).items() if c and not spells_missing(c)})
        if not counts and kind is None:
            kind = "text" if any(cells) else "number"
        if kind is None and not self.options.decimal and conventions.are_choices(counts):
            kind = self._choices_or_decimals(name, counts)
        if kind in (None, "number"):
            trials = try_each(counts, parse_number, self.options.decimal or ".,", kind)
            if self._holds("number", name, cells, counts, trials, kind):
                return self._numbers(name, cells, trials)
        if kind in (None, "date"):
            orders = [self.options.date_order] if self.options.date_order else dates.orders(counts)
            parse = partial(dates.parse_date, counted=kind == "date")
            trials = try_each(counts, parse, orders, kind)
            if self._holds("date", name, cells, counts, trials, kind):
                return self._dates(name, cells, trials)
        if len(counts) <= _FEW_LEVELS and name not in self.learnt:  # noqa: SIM102
            if twins := conventions.case_twins(counts):
                self.warn(name, f"has values that differ only in case: {quote_all(twins)}")
        return object_array([cell or None for cell in cells] if "" in tidy.values() else cells)

    def _choices_or_decimals(self, name: str, counts: Counter[str]) -> str | None:
        if any(cell.count(",") > 1 for cell in counts):
            return "text"
        kind, other = ("text", "number") if self._usual_decimal else ("number", "text")
        cell = next(cell for cell in counts if "," in cell)
        doubt = f"is read as {kind}, but {quote(cell)} may be a list of choices or a decimal"
        self.warn(name, f"{doubt}; to change that, --set 'data.kinds={{{name}: {other}}}'")
        return kind

    def _holds(
        self,
        what: str,
        name: str,
        cells: list[str],
        counts: Counter[str],
        trials: Trials,
        kind: str | None,
    ) -> bool:
        """Whether the column is of the kind `what`. If so, cells that are not are reported."""
        best = max(trials.values(), key=len, default={})
        if trials and len(best) == len(counts):
            return True
        share = sum(counts[cell] for cell in best) / counts.total()
        strays = {cell: None for cell in counts if cell not in best}
        if kind is None and (share < 0.8 or len(best) < 10):
            if share > 0.5:
                self.warn(name, f"is read as text, because of {quote_all(strays, 3)}")
            return False
        hint = "mend it, or use --set 'data.missing=[VALUE]'"
        if kind is None:
            hint += f" or --set 'data.kinds={{{name}: text}}'"
        for line, cell in zip(self.grid.lines, cells, strict=True):
            if cell in strays:
                cause = f"{quote(cell)} in the column {quote(name)} is not a {what} like the rest"
                self.grid.problems.add(line, f"{cause}; {hint}")
        return True
