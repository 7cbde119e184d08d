"""Converts a stream of batches on to disk, with each column read as the whole would read it.

Every batch is first read by itself. Where the batches disagree on a column, one batch of each
opinion is put into a single column, and its reading is then imposed on them all.
"""

import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from auction_core._api.progress import progress
from auction_core._arrays import factorize, take
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import FileProblems, Problems
from auction_core._formats.tables.columns import Columns
from auction_core._formats.tables.grid import CellGrid, Cells, concatenated
from auction_core._formats.tables.kinds import Converter
from auction_core._formats.tables.learnt import Reading
from auction_core._formats.tables.reading import declared_kinds, find_column, note_format
from auction_core._runtime.notices import Notice, held_back, warn_once

_WITNESS_ROWS = 500_000

Amend = Callable[[Columns, str], None]
"""Is given each column as it has just been read, and may read it otherwise."""


class Staged:
    """One batch on disk, with a file for each key. The key None holds the lines of its rows."""

    def __init__(self, folder: Path, grid: CellGrid) -> None:
        folder.mkdir()
        self._folder, self._files = folder, dict[Any, Path]()
        self._place, self.rows = (grid.problems.name, grid.problems.unit), len(grid.lines)
        self[None] = grid.lines

    def __setitem__(self, key: Any, values: Any) -> None:
        path = self._files.setdefault(key, self._folder / str(len(self._files)))
        text = isinstance(values, np.ndarray) and values.dtype == object
        with path.open("wb") as out:
            pickle.dump(factorize(values) if text else values, out, pickle.HIGHEST_PROTOCOL)

    def __getitem__(self, key: Any) -> Any:
        return self._taken(key, None)

    def _taken(self, key: Any, rows: np.ndarray | None) -> Any:
        with self._files[key].open("rb") as stream:
            return take(pickle.load(stream), rows)

    def __contains__(self, key: Any) -> bool:
        return key in self._files

    def columns(self, names: Iterable[str], rows: np.ndarray | None = None) -> Columns:
        columns = Columns((name, self._taken(name, rows)) for name in names)
        columns.grid = CellGrid("frame", {}, self[None], Problems(*self._place))
        return columns

    def delete(self) -> None:
        for path in self._files.values():
            path.unlink()


class _Opinion(NamedTuple):
    """How some cells were read. Their first and last `years` bear on the century."""

    reading: Reading
    dtype: np.dtype
    years: tuple[int, ...]
    doubts: frozenset[str]
    faulty: bool


class Stage:
    """A converted table. `note` is given each batch on disk and its cells, to store more."""

    def __init__(
        self,
        batches: Iterable[CellGrid],
        options: GridOptions,
        folder: Path,
        amend: Amend,
        note: Callable[[Staged, CellGrid], None],
    ) -> None:
        self.pieces: list[Staged] = []
        self._options, self._amend = options, amend
        self._votes: dict[str, Counter[_Opinion]] = defaultdict(Counter)
        self._witnesses: dict[tuple[str, _Opinion], Cells] = {}
        self._notices: dict[str, list[str | Notice]] = defaultdict(list)
        with held_back() as said, progress("Reading") as advance:
            for grid in batches:
                grid.problems.raise_any()
                if not self.pieces:
                    self._begin(grid)
                self.pieces.append(piece := Staged(folder / str(len(self.pieces)), grid))
                note(piece, grid)
                for name, cells in grid.cells.items():
                    piece[name], opinion = self._read_freely(grid, name)
                    self._votes[name][opinion] += piece.rows
                    self._witnesses.setdefault((name, opinion), cells)
                advance(note=f"{self.rows:,} rows")
        verdicts = {name: self._verdict(name) for name in self._votes}
        self._impose(batches, verdicts)
        self.readings = {name: verdict.reading for name, verdict in verdicts.items()}
        note_format(self._head.grid)
        warn_once([*said, *(each for own in self._notices.values() for each in own)], self.rows)
        del self._witnesses, self._head

    @property
    def rows(self) -> int:
        return sum(piece.rows for piece in self.pieces)

    def _begin(self, grid: CellGrid) -> None:
        for name in self._options.kinds:
            find_column(grid.cells, name, source=grid.problems.name)
        self._head = Converter(grid, self._options)
        self._declared = declared_kinds(grid, self._options)

    def _read_freely(self, grid: CellGrid, name: str) -> tuple[np.ndarray, _Opinion]:
        """With nothing settled, and with any problems kept from the user."""
        columns, problems = Columns(), Problems(grid.problems.name)
        columns.grid = replace(grid, problems=problems, detected=self._head.grid.detected)
        converter = Converter(columns.grid, self._options, head=self._head)
        with held_back() as notices:
            try:
                columns[name] = converter.convert(name, self._declared.get(name))
            except FileProblems:  # There are too many to go on.
                columns[name] = np.full(len(grid.lines), np.nan)
            self._amend(columns, name)
        self._notices[name] += notices
        values, years = columns[name], np.empty(0, int)
        if values.dtype.kind == "M":
            years = values[~np.isnat(values)].astype("M8[Y]").astype(int)
        doubts = frozenset(each.wording for each in notices if _is_doubt(each))
        ends = (years.min(), years.max()) if len(years) else ()
        reading = converter.reading(name, values)
        return values, _Opinion(reading, values.dtype, ends, doubts, bool(problems))

    def _verdict(self, name: str) -> _Opinion:
        """The reading of cells of each opinion, in about the proportions of the whole."""
        if len(votes := self._votes[name]) == 1:
            return next(iter(votes))
        share, chosen = min(_WITNESS_ROWS / self.rows, 1), []
        for opinion, rows in votes.items():
            own = self._witnesses[name, opinion]
            chosen.append(own.take(np.arange(max(len(own), int(share * rows))) % len(own)))
        cells = concatenated(chosen)
        self._notices[name] = []
        grid = replace(self._head.grid, cells={name: cells}, lines=range(len(cells)))
        _, verdict = self._read_freely(grid, name)
        self._notices[name] = list(filter(_is_doubt, self._notices[name]))
        return verdict

    def _impose(self, batches: Iterable[CellGrid], verdicts: dict[str, _Opinion]) -> None:
        """Read the source again for the columns that were in dispute, or that have problems."""
        names = [name for name, own in verdicts.items() if own.faulty or len(self._votes[name]) > 1]
        with held_back():  # What the source itself has to say has been heard.
            for piece, grid in zip(self.pieces, batches if names else (), strict=False):
                for name in (name for name in names if verdicts[name].faulty):
                    # With nothing imposed, a problem has the best advice.
                    free = Converter(grid, self._options, head=self._head)
                    free.convert(name, self._declared.get(name))
                grid.problems.raise_any()
                for name in names:
                    piece[name] = self._read_as(verdicts[name], grid, name)
                grid.problems.raise_any()

    def _read_as(self, verdict: _Opinion, grid: CellGrid, name: str) -> np.ndarray:
        reading = verdict.reading
        stated = reading.model_dump(include={"decimal", "date_order"}, exclude_none=True)
        converter = Converter(grid, self._options.model_copy(update=stated), {name: reading})
        with held_back() as notices:
            values = converter.convert(name, reading.kind)
        self._notices[name] += (each for each in notices if not _is_doubt(each))
        return values.astype(verdict.dtype, copy=False)


def _is_doubt(notice: str | Notice) -> TypeGuard[Notice]:
    """Whether it is about how the column is read, as against a count of some of its cells."""
    return isinstance(notice, Notice) and not notice.count
