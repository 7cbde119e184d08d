"""Predicts a few rows in memory without the work that reading a whole table takes.

It answers only where the usual way would give the same, and otherwise leaves the rows to that way,
which has the messages.
"""

import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from math import nan
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionError
from auction_core._api.feature import in_order
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.cells import composed
from auction_core._formats.tables.grid import unique_names
from auction_core._formats.tables.reading import Columns, grid_of
from auction_core._model.one_row import RowProgram
from auction_core._model.record import Record
from auction_core._runtime.notices import held_back, warn
from auction_core._tasks.rows import roles
from auction_core._tasks.rows.readers import Rows
from auction_core._tasks.rows.schema import warn_of_outliers, warn_of_unseen

_MOST_ROWS = 16
_LARGEST = sys.float_info.max
_NUMBERS = frozenset([float, int, np.float64, np.int64])
_SEQUENCES = frozenset([list, tuple])


def is_few(data: Any) -> bool:
    """Whether it is a dict of columns or a data frame, and has few rows."""
    if type(data) is dict:
        first = next(iter(data.values()), None)
        if type(first) is np.ndarray:
            return first.size <= _MOST_ROWS
        return isinstance(first, (list, tuple)) and len(first) <= _MOST_ROWS
    package = type(data).__module__.partition(".")[0]
    framed = type(data).__name__ == "DataFrame" and package in ("pandas", "polars")
    return framed and len(data) <= _MOST_ROWS


class FewRows:
    """Plain numbers and known levels are taken as they are. Other cells are converted as usual."""

    def __init__(self, record: Record, rows: Rows, options: GridOptions) -> None:
        self._record, self._rows, self._options = record, rows, options
        schema = rows.schema
        self._names = tuple(schema.kinds)
        self._program = RowProgram(record, self._names)
        rowwise = all(step.transform.rowwise for step in in_order(record.features) if step.inputs)
        self._most = _MOST_ROWS if rowwise else 1
        self._roles = {role: name for role, name in schema.roles.items() if role != roles.EVENT}
        self._numbers: list[tuple[int, float, float]] = []
        self._texts: list[tuple[int, frozenset[str]]] = []
        self._others: list[int] = []
        # With `data.missing` of -99, a plain number may not be what it seems.
        coded = any(character.isdigit() for mark in options.missing for character in mark)
        for at, (name, kind) in enumerate(schema.kinds.items()):
            if name in self._roles.values() or kind == "date" or (kind == "number" and coded):
                self._others.append(at)
            elif kind == "number":
                self._numbers.append((at, *schema.ranges.get(name, (-_LARGEST, _LARGEST))))
            else:
                levels = filter(_is_tidy, schema.levels.get(name, ()))
                self._texts.append((at, frozenset(levels).difference(options.missing)))

    def predicted(self, data: Any) -> np.ndarray | None:
        """What the family predicts for each row, or None if the rows must go the usual way."""
        if not (rows := _rows_of(data, self._names, self._most)):
            return None
        odd, outlying = set(self._others), set[int]()
        for row in rows:
            self._take_plain(row, odd, outlying)
        try:
            if odd or outlying or len(rows) > 1:
                return self._with_care(data, rows, sorted(odd), outlying)
            scores = np.array([self._program.scores(rows[0])])
        except (AuctionError, ArithmeticError, ValueError, TypeError):
            return None
        return self._record.family.predict(scores)

    def _take_plain(self, row: list[Any], odd: set[int], outlying: set[int]) -> None:
        """Make the row's numbers floats, and note the columns that need more than that."""
        for at, low, high in self._numbers:
            if type(cell := row[at]) is float and low <= cell <= high:
                continue
            if cell is None or (type(cell) is float and cell != cell):
                row[at] = nan
            elif type(cell) in _NUMBERS and -_LARGEST <= cell <= _LARGEST:
                row[at] = cell = float(cell)
                if cell < low or cell > high:
                    outlying.add(at)
            else:
                odd.add(at)
        for at, levels in self._texts:
            if type(cell := row[at]) is str and cell in levels:
                continue
            if cell is None or (type(cell) is float and cell != cell):
                row[at] = None
            else:
                odd.add(at)

    def _with_care(
        self, data: Any, rows: list[list[Any]], odd: Sequence[int], outlying: set[int]
    ) -> np.ndarray | None:
        schema, names = self._rows.schema, self._names
        for at, name in enumerate(names if odd or len(rows) > 1 else ()):
            if len(rows) > 1 and all(_is_blank(row[at]) for row in rows):
                return None
            # What mark a text has for its decimals may depend on any other column.
            if schema.kinds[name] == "number" and any(isinstance(row[at], str) for row in rows):
                return None
        with held_back() as notices:
            columns = self._converted(data, rows, odd)
            if len(rows) > 1 and self._rows.empty(columns):
                return None
            if levels := {name: schema.levels[name] for name in columns if name in schema.levels}:
                levels.pop(schema.roles.get("strata", ""), None)
                warn_of_unseen(columns, levels)
            doubted = {names[at]: at for at in (*odd, *outlying) if names[at] in schema.ranges}
            numbers = {name: np.array([row[at] for row in rows]) for name, at in doubted.items()}
            warn_of_outliers(numbers, {n: schema.ranges[n] for n in sorted(doubted)})
            scores = np.array(list(map(self._program.scores, rows)))
            given = roles.fields_of(columns, self._roles, np.arange(len(rows))) if odd else {}
        for notice in notices:
            warn(notice)
        if (offset := given.get("offset")) is not None:
            scores += offset[:, None]
        return self._record.family.predict(scores)

    def _converted(self, data: Any, rows: list[list[Any]], odd: Sequence[int]) -> Columns:
        """The odd columns as they are usually read, which also take their places in the rows."""
        if not odd:
            return Columns()
        names = [self._names[at] for at in odd]
        columns = self._rows.converted(grid_of({n: data[n] for n in names}), self._options)
        for at, name in zip(odd, names, strict=True):
            values = columns[name]
            cells = values if values.dtype.kind == "M" else values.tolist()
            for row, cell in zip(rows, cells, strict=True):
                row[at] = cell
        return columns


def _is_tidy(level: str) -> bool:
    return bool(level) and level == composed(level.strip()).replace("\u00a0", " ")


def _is_blank(cell: Any) -> bool:
    return cell is None or (type(cell) is float and cell != cell)


def _rows_of(data: Any, names: tuple[str, ...], most: int) -> list[list[Any]] | None:
    """The named cells of each row, if there are few rows and nothing is amiss with the columns."""
    if type(data) is dict:
        places = _places(tuple(data), names)
        rows = None if places is None else _transposed([*data.values()], most)
    elif len(data) > most:
        return None
    elif hasattr(data, "iloc"):
        places, rows = _places(tuple(data.columns.tolist()), names), data.to_numpy(object).tolist()
    else:
        places = _places(tuple(data.columns), names)
        columns = [data.get_column(name).to_list() for name in names] if places else []
        return list(map(list, zip(*columns, strict=True)))
    if places is None or rows is None:
        return None
    return [[*map(row.__getitem__, places)] for row in rows]


def _transposed(columns: list[Any], most: int) -> list[Any] | None:
    if not _SEQUENCES.issuperset(map(type, columns)):
        for at, column in enumerate(columns):
            if type(column) is np.ndarray and column.ndim == 1 and len(column) <= most:
                # As Python values, the finest times would be whole numbers.
                columns[at] = list(column) if column.dtype.kind in "mM" else column.tolist()
            elif type(column) not in _SEQUENCES:
                return None
    if columns and len(columns[0]) <= most:
        with suppress(ValueError):
            return list(zip(*columns, strict=True))
    return None


@lru_cache(maxsize=64)
def _places(given: tuple[Any, ...], names: tuple[str, ...]) -> tuple[int, ...] | None:
    """Where each name is among those given, if these are all spelt as they would be read."""
    with held_back():
        places = {name: at for at, name in enumerate(unique_names(given, ""))}
    if tuple(places) != given or not all(name in places for name in names):
        return None
    return tuple(map(places.__getitem__, names))
