"""What a worker finds in a converted batch: the rows that a fit takes, and their outline."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._distributed.partition import coded
from auction_core._formats.problems import quote
from auction_core._formats.tables.cells import is_missing, kind_of
from auction_core._formats.tables.columns import Columns
from auction_core._formats.tables.grid import CellGrid, is_arrow
from auction_core._formats.tables.staging import Staged
from auction_core._runtime.notices import Notice, held_back
from auction_core._tasks.rows import inputs, labels, roles
from auction_core._tasks.rows.config import TableData
from auction_core._tasks.rows.inputs import Named
from auction_core._tasks.rows.response import MAX_CLASSES
from auction_core._tasks.table.parts.kept import REFUSED, Kept

SPELT = ("spelt",)
"""The key of a batch's clusters as the source spells them."""


class Taken(NamedTuple):
    """It stays beside its batch."""

    rows: np.ndarray
    response: Any
    """Of all the batch's rows."""


class Outline(NamedTuple):
    rows: int
    kept: Kept
    firsts: dict[Any, int]
    """The first row with each value of the response, for as many as may be classes."""
    most: int
    """How many those are."""
    clusters: dict[Any, tuple[np.ndarray, np.ndarray]]
    """The sorted ids and their counts, under the column's name and perhaps under SPELT."""
    said: list[str | Notice]


@dataclass(frozen=True)
class Checker:
    named: Named
    options: TableData
    family: Family | None
    source: str

    def note(self, grid: CellGrid) -> dict[Any, Any]:
        columns = Columns(grid.cells)
        columns.grid = grid
        noted = {REFUSED: labels.turned_down(columns, self.named.target)}
        for name in self.named.ways:
            if is_arrow(cells := grid.cells[name]) or cells.dtype == object:
                noted[SPELT] = np.array(inputs.spelt_ids(cells), object)
        return noted

    def amend(self, columns: Columns, name: str) -> None:
        if self.family and self.family.classes and name == self.named.target:
            inputs.keep_spellings(columns, name, self.options)

    def __call__(self, read: tuple[Staged, Any]) -> tuple[Taken, Outline]:
        piece, named = read[0], self.named
        names = {named.target, named.weight, *named.ways, *named.roles.values()}
        columns = piece.columns([name for name in names if name])
        kept = Kept(named.target, named.weight, self.source)
        with held_back() as said:
            rows = self._rows(columns, kept, piece[REFUSED])
        values = columns[named.target][rows]
        classes = values.dtype == object or (self.family and self.family.classes)
        most = MAX_CLASSES + 1 if classes else 3
        places = np.sort(np.unique(values, return_index=True)[1])[: 2 * most].tolist()
        keys = (key for key in (*named.ways, SPELT) if key in piece.values)
        clusters = {key: _counted(piece[key][rows], key) for key in keys}
        outline = Outline(len(rows), kept, {values[at]: at for at in places}, most, clusters, said)
        return Taken(rows, coded(columns[named.target])), outline

    def _rows(self, columns: Columns, kept: Kept, refused: np.ndarray) -> np.ndarray:
        named, family, target = self.named, self.family, self.named.target
        if kind_of(columns[target]) == "text":
            labels.take_single_labels(columns, target)
        rows = kept.rows(columns, refused)
        for name in named.ways:
            roles.note_rows(columns, rows[is_missing(columns[name][rows])], name, "is missing")
        values = columns[target][rows]
        if family and not family.classes and kind_of(values) == "number":
            roles.check_values(columns, rows, family, Response(values=values, name=target))
        if len(rows):
            roles.fields_of(columns, named.roles, rows)
        columns.grid.problems.raise_any()
        return rows


def _counted(ids: np.ndarray, key: Any) -> tuple[np.ndarray, np.ndarray]:
    if len(ids) and isinstance(ids[0], list):
        raise DataError(f"the clusters in {quote(key)} are lists")
    return np.unique(ids, return_counts=True)
