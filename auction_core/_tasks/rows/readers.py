"""How each task on rows reads later data: first as columns, and then as the model's Table."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.table import Table
from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import quote_all
from auction_core._formats.tables.reading import Columns, find_column
from auction_core._model.parts import Schema
from auction_core._tasks.rows import inputs
from auction_core._tasks.rows.marks import Mark, marked
from auction_core._tasks.rows.schema import warn_of_unseen
from auction_core._tasks.rows.texts import TEXT

_ROW = "<row>"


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
        return self._found(inputs.load(data, options, self._kinds()))

    def table(self, columns: Any) -> Table:
        warn_of_unseen(columns, self.schema.levels)
        # A model with no terms needs no column, but still has to count the rows.
        rows = np.arange(next(iter(columns.values())).shape[0])
        return Table({_ROW: rows} | {name: columns[name] for name in self.schema.kinds})

    def named(self, values: Any) -> dict[str, Any]:
        """A sequence of texts as the one column that the model needs."""
        name, *others = self.schema.kinds or [TEXT]
        if others:
            raise DataError(
                f"the model needs the columns {quote_all([name, *others])}, so give it a data "
                "frame or a dict of columns"
            )
        return {name: sized(values)}

    def _kinds(self) -> dict[str, str]:
        numeric = not self.labels or type(self.labels[0]) in (int, float)
        weight = {self.schema.weight: "number"} if self.schema.weight else {}
        return {self.schema.target: "number" if numeric else "text", **self.schema.kinds, **weight}

    def _found(self, columns: Columns) -> Columns:
        for name in self.schema.kinds:
            find_column(columns, name, source=columns.grid.problems.name)
        return columns


@dataclass(frozen=True)
class MarkedRows(Rows):
    """Its data has `tokens` and `index`, or texts that each have one mark."""

    mark: Mark
    tokenizer: Tokenizer

    def columns(self, data: Any, options: GridOptions) -> Columns:
        return inputs.load(data, options, {TEXT: "text", **self._kinds()})

    def table(self, columns: Any) -> Table:
        return super().table(self._found(marked(columns, self.mark, self.tokenizer)))

    def named(self, values: Any) -> dict[str, Any]:
        return {TEXT: sized(values)}
