"""Cuts converted batches into parts, in a way that depends on neither the files nor the workers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from auction_core._arrays import Coded, take
from auction_core._distributed.partition import INDEX, UNIT
from auction_core._distributed.tasks import Call, Future, Tasks
from auction_core._formats.tables.staging import Staged
from auction_core._tasks.rows import roles
from auction_core._tasks.rows.inputs import Named
from auction_core._tasks.table.parts.checking import Taken

VALUES, OFFSET = "<response>", "<offset>"
PART_ROWS, PART_CELLS = 400_000, 16_000_000
"""The most in a part. Each part costs a task in every round trip, so there are few."""
_LEAST_ROWS, _FEW_PARTS, _LEAST_SHARE = 100_000, 8, 0.25
_HOME = "<home>"
Rows = dict[str, Any]


class Piece(NamedTuple):
    """A batch on its worker: the Futures of pairs that start with a Staged and with a Taken."""

    staged: Future
    taken: Future
    first: int
    """The INDEX of its first row that is taken."""
    rows: int


class Units(NamedTuple):
    key: Any
    """Where a Staged has the clusters."""
    sizes: np.ndarray
    of_pieces: list[np.ndarray]
    """For each piece, the UNIT of each of its sorted ids."""


@dataclass(frozen=True)
class Cutter:
    named: Named
    names: Sequence[str]
    codes: Mapping[Any, int] | None
    """Of the response's values, if it has classes."""

    def parts(
        self, tasks: Tasks, pieces: Sequence[Piece], units: Units | None, share: float
    ) -> list[Call]:
        """A call for each of an even number of about equal parts, of whole clusters.

        `share` is of the largest size, for a small cap on memory.
        """
        rows = sum(piece.rows for piece in pieces)
        most = max(share, _LEAST_SHARE) * min(PART_ROWS, PART_CELLS // len(self.names))
        count = 2 * ceil(rows / min(most, max(rows / _FEW_PARTS, _LEAST_ROWS)) / 2)
        homes = (np.cumsum(units.sizes) - units.sizes) * count // rows if units else np.empty(0)
        calls: list[Call] = []
        for at, piece in enumerate(pieces):
            own = (units.key, units.of_pieces[at], homes[units.of_pieces[at]]) if units else None
            job = partial(self._marked, piece.first, ceil(rows / count), own)
            calls.append((job, piece.staged, piece.taken))
        marks = tasks.submit("mark", calls)
        due = [(at, home) for at, own in enumerate(tasks.reports(marks)) for home in own]
        due.sort(key=lambda pair: pair[1])  # Each part's fragments are then soon joined and freed.
        jobs = {home: partial(self._fragment, home) for _, home in due}
        calls = [(jobs[home], pieces[at].staged, pieces[at].taken, marks[at]) for at, home in due]
        fragments = defaultdict(list)
        for (_, home), future in zip(due, tasks.submit("cut", calls), strict=True):
            fragments[home].append(future)
        return [(_joined, *own) for own in fragments.values()]

    def _marked(
        self,
        first: int,
        size: int,
        units: tuple[Any, np.ndarray, np.ndarray] | None,
        staged: tuple[Staged, Any],
        taken: tuple[Taken, Any],
    ) -> tuple[Rows, list[int]]:
        """The columns that a part adds to the source's, and the parts that the rows go to."""
        piece, (rows, response) = staged[0], taken[0]
        values, index = take(response, rows), np.arange(first, first + len(rows))
        if self.codes:
            values = np.fromiter(map(self.codes.__getitem__, values.tolist()), np.intp, len(rows))
        marks = {VALUES: values, INDEX: index, _HOME: index // size}
        if self.named.roles and len(rows):
            columns = piece.columns(self.named.roles.values())
            marks[OFFSET] = roles.fields_of(columns, self.named.roles, rows)["offset"]
        if units:
            key, numbers, homes = units
            places = np.unique(piece[key][rows], return_inverse=True)[1]
            marks |= {UNIT: numbers[places], _HOME: homes[places]}
        return marks, np.unique(marks[_HOME]).tolist()

    def _fragment(
        self, home: int, staged: tuple[Staged, Any], taken: tuple[Taken, Any], marks: Any
    ) -> Rows:
        chosen = np.flatnonzero(marks[0][_HOME] == home)
        own, rows = staged[0].values, taken[0].rows[chosen]
        names = (name for name in self.names if name != self.named.target)
        added = {name: values[chosen] for name, values in marks[0].items() if name != _HOME}
        return {name: _taken(own[name], rows) for name in names} | added


def _taken(values: Any, rows: np.ndarray) -> Any:
    few = isinstance(values, Coded) and len(values.levels) <= len(rows)
    return Coded(values.codes[rows], values.levels) if few else take(values, rows)


def _joined(*fragments: Rows) -> Rows:
    return {n: np.concatenate([take(own[n], None) for own in fragments]) for n in fragments[0]}
