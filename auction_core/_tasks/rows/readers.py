"""How each task on rows reads later data: first as columns, and then as the model's Table."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.opening import PathLike
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.source import DataFile
from auction_core._formats.tables.cells import as_text, is_missing
from auction_core._formats.tables.grid import CellGrid, name_key, object_array
from auction_core._formats.tables.learnt import Reading, respellings
from auction_core._formats.tables.reading import (
    Columns,
    convert_as_learnt,
    find_column,
    grid_of,
    note_format,
    read_grid,
)
from auction_core._model.parts import Schema
from auction_core._recipes.table import Table
from auction_core._tasks.rows.labels import take_single_labels
from auction_core._tasks.rows.marks import INDEX, TOKENS, Mark, marked
from auction_core._tasks.rows.schema import (
    warn_of_blanks,
    warn_of_empty,
    warn_of_outliers,
    warn_of_unseen,
)
from auction_core._tasks.rows.texts import TEXT

ROW = "<row>"
"""A model with no terms needs no column, but a Table does."""


def is_table(data: Any) -> bool:
    """Whether `data` is a path, a frame or a mapping, as against a sequence of texts."""
    return isinstance(data, str | os.PathLike | Mapping) or hasattr(data, "columns")


def sized(values: Any) -> Any:
    """A column from any iterable. One that has a length keeps its type."""
    return values if hasattr(values, "__len__") else list(values)


@dataclass(frozen=True)
class Rows:
    """Reads a file, a frame or a mapping, with its columns typed as they were in training."""

    schema: Schema
    labels: tuple[Any, ...]

    def columns(self, data: Any, options: GridOptions) -> Columns:
        return self._found(self._read(data, options))

    def table(self, columns: Any) -> Table:
        needed = {name: columns[name] for name in self.schema.kinds}
        strata = self.schema.roles.get("strata")  # Its family says what a new one lacks.
        warn_of_unseen(needed, {k: v for k, v in self.schema.levels.items() if k != strata})
        warn_of_outliers(needed, self.schema.ranges)
        warn_of_blanks(needed, self.schema.complete)
        # A model with no terms needs no column, but still has to count the rows.
        rows = np.arange(next(iter(columns.values())).shape[0])
        return Table({ROW: rows} | needed)

    def named(self, values: Any) -> dict[str, Any]:
        """A sequence of texts as the one column that the model needs."""
        name, *others = self.schema.kinds or [TEXT]
        if others:
            raise DataError(
                f"the model needs the columns {quote_all([name, *others])}, so give it a data "
                "frame or a dict of columns"
            )
        return {name: sized(values)}

    def shown(self, columns: Columns, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Some rows as a person would want to see them."""
        return {name: np.asarray(cells.take(rows)) for name, cells in columns.grid.cells.items()}

    def passages(self, columns: Columns, texts: Sequence[str]) -> list[str]:
        """The text of each row, from its columns `texts` or else from `text`."""
        texts = texts or [find_column(columns, TEXT, source=columns.grid.problems.name)]
        parts = zip(*(columns[name].tolist() for name in texts), strict=True)
        return ["\n\n".join(filter(None, map(_as_prose, own))) for own in parts]

    def truth(self, columns: Columns) -> np.ndarray:
        """The response, with each label spelt as it was in training."""
        target = self.schema.target
        find_column(columns, target, source=columns.grid.problems.name)
        take_single_labels(columns, target, self.labels)
        self._respell(columns, target, list(map(as_text, self.labels)))
        return columns[target]

    def _read(self, data: Any, options: GridOptions) -> Columns:
        if isinstance(data, Columns):
            return data
        if not isinstance(data, str | os.PathLike):
            grid = grid_of(data)
        else:
            grid = read_grid(self.source(data, options))
        columns = self.converted(grid, options)
        if grid.format != "frame":
            note_format(grid)
        # One row from a program may well lack a value.
        if len(grid.lines) > (grid.format == "frame"):
            warn_of_empty(self.empty(columns), grid.problems.name)
        return columns

    def source(self, path: PathLike, options: GridOptions) -> DataFile:
        return DataFile(path, options, self._learnt)

    def empty(self, columns: Columns) -> set[str]:
        """The columns that the model needs and that have no value."""
        present = (name for name in self.schema.kinds if name in columns)
        return {name for name in present if is_missing(columns[name]).all()}

    def converted(
        self, grid: CellGrid, options: GridOptions, shown: Mapping[str, Any] | None = None
    ) -> Columns:
        """What earlier batches have `shown` of a column's Reading counts for more than training."""
        own = {
            name: self._learnt[name].model_copy(update=new) for name, new in (shown or {}).items()
        }
        columns = convert_as_learnt(grid, options, self._learnt | own, self.schema.kinds)
        for name, levels in self.schema.levels.items():
            self._respell(columns, name, levels)
        return columns

    def _respell(self, columns: Columns, name: str, levels: Sequence[str]) -> None:
        if self.schema.readings is None or name not in columns or columns[name].dtype != object:
            return
        values = columns[name].tolist()
        if spelt := respellings(_strings(values), levels):
            columns[name] = object_array([spelt.get(value, value) for value in values])
            pairs = ", ".join(f"{quote(a)} as {quote(spelt[a])}" for a in sorted(spelt)[:4])
            logging.getLogger("auction").info("%s: read %s", name, pairs)

    @cached_property
    def _learnt(self) -> dict[str, Reading]:
        schema = self.schema
        numeric = not self.labels or type(self.labels[0]) in (int, float)
        weight = {schema.weight: "number"} if schema.weight else {}
        kinds = {schema.target: "number" if numeric else "text", **schema.kinds, **weight}
        shown = {name: dict(reading) for name, reading in (schema.readings or {}).items()}
        return {
            name: Reading.model_validate(shown.get(name, {}) | {"kind": kind})
            for name, kind in kinds.items()
        }

    def _found(self, columns: Columns) -> Columns:
        for name in filterfalse(columns.__contains__, self.schema.kinds):
            find_column(columns, name, source=columns.grid.problems.name)
        return columns


def _strings(values: list[Any]) -> Iterable[str]:
    try:
        distinct: Iterable[Any] = set(values)
    except TypeError:  # It has lists.
        distinct = values
    return (value for value in distinct if isinstance(value, str))


def _as_prose(text: Any) -> str:
    return " ".join(map(as_text, text)) if isinstance(text, list) else as_text(text)


@dataclass(frozen=True)
class MarkedRows(Rows):
    """Its data has `tokens` and `index`, or texts that each have one mark."""

    mark: Mark
    tokenizer: Tokenizer

    def columns(self, data: Any, options: GridOptions) -> Columns:
        return self._read(data, options)

    @cached_property
    def _learnt(self) -> dict[str, Reading]:
        return {TEXT: Reading(kind="text"), **super()._learnt}

    def table(self, columns: Any) -> Table:
        return super().table(self._found(marked(columns, self.mark, self.tokenizer)))

    def named(self, values: Any) -> dict[str, Any]:
        return {TEXT: sized(values)}

    def shown(self, columns: Columns, rows: np.ndarray) -> dict[str, np.ndarray]:
        cells = super().shown(columns, rows)
        others = {n: own for n, own in cells.items() if name_key(n) not in (TEXT, TOKENS, INDEX)}
        return {TEXT: object_array(self.passages(columns, ()))[rows], **others}

    def passages(self, columns: Columns, texts: Sequence[str]) -> list[str]:
        """Each text as it was given, or else its tokens with the mark put in."""
        if not {TOKENS, INDEX} <= set(map(name_key, columns)):
            return super().passages(columns, ())
        found = marked(columns, self.mark, self.tokenizer)
        return [
            " ".join(
                [*tokens[:at], f"[[{tokens[at]}]]" if tokens[at] else "___", *tokens[at + 1 :]]
            )
            for tokens, at in zip(found[TOKENS], found[INDEX].astype(int), strict=True)
        ]
