"""Decides whether a column holds numbers, dates or text, and converts its cells."""

import re
from collections import Counter
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from auction_core._formats.problems import quote
from auction_core._formats.tables import conventions, dates, spans, zones
from auction_core._formats.tables.casting import HEAD, any_match, as_type, distinct, listed
from auction_core._formats.tables.cells import (
    as_text,
    composed,
    kind_of,
    spells_missing,
)
from auction_core._formats.tables.conventions import FEW_LEVELS, Trials, try_each
from auction_core._formats.tables.grid import Cells, as_objects, is_arrow, object_array
from auction_core._formats.tables.numerals import parse_number
from auction_core._formats.tables.settling import Settler, Spellings
from auction_core._formats.tables.spelling import spelt
from auction_core._lazy import pa, pc

_RETURN = re.compile(r"\r\n?")
_FRACTIONS = (float, np.floating, Decimal)
_SPANS = (time, timedelta)
_BITS = {"true": "1", "false": "0"}
_FEW_TIMES = 10
"""So few times of day in text are the levels of a factor, as the starts of shifts are."""


class Converter(Settler):
    """Converts the columns of one table, or of one batch."""

    def convert(self, name: str, kind: str | None) -> np.ndarray:
        """The column as float64, datetime64, or objects: strings and None, or lists."""
        if name in self.grid.flaws:
            self.warn(name, self.grid.flaws[name])
        column = self._converted(name, self.grid.cells[name], kind)
        if kind is None and kind_of(column) == "number" and dates.may_be_serials(column):
            settle = f"{_setting(name, 'date')} or {_setting(name, 'number')}"
            self.warn(name, f"is read as numbers, but may be a spreadsheet's dates; --set {settle}")
        return column

    def _converted(self, name: str, cells: Cells, kind: str | None) -> np.ndarray:
        if is_arrow(cells):
            return self._from_text(name, cells.fill_null("") if cells.null_count else cells, kind)
        sort = cells.dtype.kind
        if sort in "iuf" and self._stays_numeric(cells, kind):
            numbers = cells.astype(np.float64)
            return self._finite(name, numbers) if sort == "f" else numbers
        if sort == "M" and kind in (None, "date"):
            zone = self.grid.zones.get(name)
            return self._moments(name, cells, zones.offsets_at(cells, zone) if zone else None)
        if sort == "m" and kind in (None, "number"):
            return cells / np.timedelta64(spans.SECONDS[self._unit(name, "days")], "s")
        return self._from_objects(
            name, (as_objects(cells) if sort in "mM" else cells).tolist(), kind
        )

    def _stays_numeric(self, cells: np.ndarray, kind: str | None) -> bool:
        if self.options.missing or kind not in (None, "number"):
            return False
        return kind == "number" or cells.dtype.kind == "f" or not (np.abs(cells) > 2**53).any()

    def _from_objects(self, name: str, values: list[Any], kind: str | None) -> np.ndarray:
        if (types := set(map(type, values)) - {type(None)}) == {str}:
            return self._from_text(name, [value or "" for value in values], kind)
        if kind == "number" and types <= {int, float} and not self.options.missing:
            with suppress(OverflowError):
                return self._finite(name, np.array(values, np.float64))
        if kind in (None, "text") and any(issubclass(t, list | tuple | np.ndarray) for t in types):
            return self._lists(name, values)
        if list in types:  # doccano puts even one label in a list.
            values = [v[0] if isinstance(v, list) and len(v) == 1 else v for v in values]
        if kind is None and any(issubclass(t, date) for t in types):
            kind = "date"
        elif kind is None and all(isinstance(v, _SPANS) or not as_text(v) for v in values):
            kind = "number"
        zoned = kind == "date" and any(issubclass(t, datetime) for t in types)
        texts = list(map(spelt if zoned else as_text, values))
        typed = [row for row, value in enumerate(values) if isinstance(value, _FRACTIONS)]
        cells = list(texts)
        for row in typed if kind != "text" else ():
            cells[row] = conventions.without_mark(texts[row])
        column = self._from_text(name, cells, kind, mixed=True)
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

    def _from_text(
        self, name: str, cells: Any, kind: str | None, *, mixed: bool = False
    ) -> np.ndarray:
        """`cells` is a list or an Arrow array of strings. If `mixed`, some were of other types."""
        if missing := set(self.options.missing):
            cells = ["" if cell.strip() in missing else cell for cell in listed(cells)]
        if kind is None and self._are_names(name, cells, name in self.grid.strings and not mixed):
            kind = "text"
        if kind != "text" and (column := self._cast(name, cells, kind)) is not None:
            return column
        texts, codes = distinct(cells)
        texts = [composed(text.strip()).replace("\u00a0", " ") for text in texts]
        if self.grid.format in ("csv", "tsv"):  # A cell's line breaks change with its file's.
            texts = [_RETURN.sub("\n", text) if "\r" in text else text for text in texts]
        if kind == "number":
            texts = [_BITS.get(text.lower(), text) for text in texts]
        column = None if kind == "text" else self._parsed(name, Spellings(texts, codes), kind)
        if column is not None:
            return column
        if name not in self.learnt and len(levels := set(texts)) <= FEW_LEVELS:
            levels = {level for level in levels if not spells_missing(level)}
            if twins := conventions.twins(levels):
                self.warn(
                    name, "has values that differ only in case or punctuation: {names}", names=twins
                )
        return object_array([text or None for text in texts])[codes]

    def _are_names(self, name: str, cells: Any, declared: bool) -> bool:
        """Whether numerals are to stay text. A look at the first cells rules most columns out."""
        head = listed(cells[:HEAD])
        framed = declared and (not any(head) or conventions.are_labels({*head}))
        digits = all(cell.isdecimal() for cell in head if cell)
        if not (
            framed or (digits and any_match(pc.match_substring_regex, cells, conventions.CODE))
        ):
            return False
        texts = listed(cells)
        if conventions.are_codes(texts):
            if dates.may_be_nanoseconds(texts):
                settle = f"--set {_setting(name, 'date')} or {_setting(name, 'number')}"
                note = f"is text, as ids are; if it has times since 1970, {settle}"
                self.grid.detected[f"column {name}"] = note
            return True
        if not (framed and conventions.are_labels(levels := set(texts))):
            return False
        if len(levels) > FEW_LEVELS:
            settle = f"if it holds amounts, --set {_setting(name, 'number')}"
            self.warn(name, f"is read as text, which is its type in the data; {settle}")
        return True

    def _cast(self, name: str, cells: Any, kind: str | None) -> np.ndarray | None:
        """The column, if Arrow reads all of it as plain numbers or as ISO dates with no zone."""
        mark = self.options.decimal or self._learnt(name, "decimal") or self._usual_decimal
        if kind != "date" and (numbers := as_type(cells, pa.float64())) is not None:
            dotted = "." in "".join(listed(cells[:HEAD])) or any_match(
                pc.match_substring, cells, "."
            )
            if not dotted or (mark == "." and not self._may_group(cells)):
                self.found[name] = {"decimal": "."} if dotted else {}
                return self._finite(name, numbers)
        if kind != "number" and (moments := as_type(cells, pa.timestamp("us"))) is not None:
            return self._moments(name, moments, None)
        return None

    def _may_group(self, cells: Any) -> bool:
        """Whether the point in 2.850 may mark thousands, as other columns have decimal commas."""
        head = filter(None, listed(cells[:HEAD]))
        grouped = all(spells_missing(c) or parse_number(c, ",") is not None for c in head)
        return grouped and not self.options.decimal and self._is_shown(",")

    def _parsed(self, name: str, cells: Spellings, kind: str | None) -> np.ndarray | None:
        """Numbers or dates as people write them, or None if the column is text."""
        counts: Counter[str] = Counter()
        for text, count in zip(cells.texts, np.bincount(cells.codes).tolist(), strict=True):
            if text and not spells_missing(text):
                counts[text] += count
        if not counts and kind is None:
            kind = "text" if any(cells.texts) else "number"
        if kind is None and not self.options.decimal and conventions.are_choices(counts):
            kind = self._choices_or_decimals(name, counts)
        if kind in (None, "number"):
            trials = self._spans(name, counts, kind)
            if trials and self._holds("duration or time", name, cells, counts, trials, kind):
                unit = self._unit(name, spans.unit_for(counts))
                return cells.each(trials["seconds"], np.float64) / spans.SECONDS[unit]
            trials = try_each(counts, parse_number, self.options.decimal or ".,", kind)
            if self._holds("number", name, cells, counts, trials, kind):
                return self._numbers(name, cells, trials)
        if kind in (None, "date"):
            orders = [self.options.date_order] if self.options.date_order else dates.orders(counts)
            parse = partial(dates.parse_date, counted=kind == "date")
            trials = try_each(counts, parse, orders, kind)
            if self._holds("date", name, cells, counts, trials, kind):
                return self._dates(name, cells, trials)
        return None

    def _spans(self, name: str, counts: Counter[str], kind: str | None) -> Trials:
        """Those among the cells, if most are durations or times of day and may be taken so."""
        trials = try_each(counts, spans.parse_span, ["seconds"], None)
        if not trials or 2 * len(trials["seconds"]) <= len(counts):
            return {}
        if kind is None:
            return trials if len(counts) > _FEW_TIMES else {}
        plain = name in self.learnt and not self._learnt(name, "unit")
        return {} if plain and spans.unit_for(counts) == "hours" else trials

    def _choices_or_decimals(self, name: str, counts: Counter[str]) -> str | None:
        if any(cell.count(",") > 1 for cell in counts):
            return "text"
        kind, other = ("text", "number") if self._usual_decimal else ("number", "text")
        cell = next(cell for cell in counts if "," in cell)
        doubt = f"is read as {kind}, but {{names}} may be a list of choices or a decimal"
        self.warn(name, f"{doubt}; to change that, --set {_setting(name, other)}", names=[cell])
        return kind

    def _holds(
        self,
        what: str,
        name: str,
        cells: Spellings,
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
                self.warn(name, "is read as text, because of {names}", names=list(strays)[:3])
            return False
        hint = "mend it, or use --set 'data.missing=[VALUE]'"
        if kind is None:
            hint += f" or --set {_setting(name, 'text')}"
        for row in cells.rows_with(strays):
            cell = quote(cells.texts[cells.codes[row]])
            cause = f"{cell} in the column {quote(name)} is not a {what} like the rest"
            self.grid.problems.add(self.grid.lines[row], f"{cause}; {hint}")
        return True


def _setting(name: str, kind: str) -> str:
    return f"'data.kinds={{{name}: {kind}}}'"
