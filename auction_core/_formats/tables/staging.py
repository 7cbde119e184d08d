"""Converts a table piece by piece on to disk, with each column read as the whole would read it.

Every piece is first read by itself. Where the pieces disagree on a column, one piece of each
opinion is put into a single column, and those that differ from its reading are read again.
"""

import pickle
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from auction_core._api.progress import progress
from auction_core._arrays import factorize, take
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import FileProblems, Problems
from auction_core._formats.tables import dates
from auction_core._formats.tables.cells import kind_of
from auction_core._formats.tables.columns import Columns
from auction_core._formats.tables.grid import CellGrid
from auction_core._formats.tables.kinds import Converter
from auction_core._formats.tables.learnt import Reading
from auction_core._formats.tables.reading import (
    declared_kinds,
    find_column,
    note_format,
    warn_of_serials,
)
from auction_core._runtime.notices import held_back, warn

_HEAD_ROWS = 10_000
_WITNESS_ROWS = 500_000
_INFINITE = re.compile(r"(.* has )([\d,]+)( infinite values.*)", re.DOTALL)
_DETAILS = re.compile(r"(?<=because of ).*|(?<=units ).*|(?<=in case: ).*|(?<=but ).*", re.DOTALL)

Amend = Callable[[Columns, str], None]
"""Is given each column as it has just been read, and may read it otherwise."""


class Staged:
    """One piece on disk. Its `grid` has the lines of its rows, and no cells."""

    def __init__(self, folder: Path, grid: CellGrid) -> None:
        folder.mkdir()
        self._folder, self._files = folder, dict[Any, Path]()
        self._grid, self.rows = replace(_bare(grid), lines=()), len(grid.lines)
        self[None] = grid.lines

    @property
    def grid(self) -> CellGrid:
        return _bare(replace(self._grid, lines=self[None]))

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

    def columns(self, names: Iterable[str], rows: np.ndarray | None) -> Columns:
        columns = Columns((name, self._taken(name, rows)) for name in names)
        columns.grid = self.grid
        return columns

    def delete(self) -> None:
        for path in self._files.values():
            path.unlink()


class _Opinion(NamedTuple):
    """How some cells were read. What they did not show is None."""

    kind: str
    decimal: str | None
    date_order: str | None
    century: int | None
    faulty: bool

    def fits(self, verdict: "_Opinion") -> bool:
        conventions = zip(self[1:4], verdict[1:4], strict=True)
        same = self.kind == verdict.kind and all(a in (None, b) for a, b in conventions)
        return same and not self.faulty


@dataclass
class _Column:
    """What the pieces have shown of one column. The keys are the numbers of the pieces."""

    opinions: dict[int, _Opinion] = field(default_factory=dict)
    notices: dict[int, list[str]] = field(default_factory=dict)
    witnesses: dict[_Opinion, np.ndarray] = field(default_factory=dict)
    short_years: set[int] = field(default_factory=set)
    landmarks: dict[int, np.ndarray] = field(default_factory=dict)
    """The extremes of its dates, or enough of its numbers to tell if they may be serial days."""
    ruling: list[str] | None = None
    """What was said on reading the witnesses, if the pieces disagreed."""

    def told(self) -> Iterator[str]:
        """Of the choice of a kind, the ruling has the last word."""
        yield from (text for text in self.ruling or () if not _INFINITE.fullmatch(text))
        for own in self.notices.values():
            yield from (text for text in own if self.ruling is None or "is read as " not in text)


class _PieceConverter(Converter):
    def __init__(self, grid: CellGrid, options: GridOptions, head: Converter) -> None:
        super().__init__(grid, options)
        self._head, self.short_years = head, set[int]()
        self.century: int | None = None

    @cached_property
    def _evident_decimal(self) -> str | None:
        return self._head._evident_decimal

    def _first_year(self, name: str, years: set[int]) -> int:
        with held_back():  # The years of all the pieces give the one warning.
            self.short_years, self.century = years, super()._first_year(name, years)
        return self.century


class Stage:
    """A converted table. `note` is given each piece and its Grid, to store more beside it."""

    def __init__(
        self,
        grids: Iterable[CellGrid],
        options: GridOptions,
        folder: Path,
        amend: Amend,
        note: Callable[[Staged, CellGrid], None],
    ) -> None:
        self.pieces: list[Staged] = []
        self._options, self._amend = options, amend
        with held_back() as said, progress("Reading") as advance:
            for number, grid in enumerate(grids):
                if not number:
                    self._begin(grid)
                self.pieces.append(piece := Staged(folder / str(number), grid))
                note(piece, grid)
                for name in self._columns:
                    self._store(number, grid, name, None)
                advance(note=f"{self.rows:,} rows")
        verdicts = {name: self._verdict(name, said) for name in self._columns}
        self._read_again(grids, verdicts)
        self.readings = {name: self._reading(name, verdicts[name], said) for name in verdicts}
        note_format(self._head.grid)
        for message in dict.fromkeys(said):
            warn(message)

    @property
    def rows(self) -> int:
        return sum(piece.rows for piece in self.pieces)

    def columns(
        self, piece: Staged, names: Collection[str], rows: np.ndarray | None = None
    ) -> Columns:
        """Some columns of a piece, with dates in the unit that the whole column needs."""
        columns = piece.columns(names, rows)
        for name in names:
            if self.readings[name].kind == "date":
                columns[name] = columns[name].astype(self._landmarks(name).dtype)
        columns.readings = self.readings
        return columns

    def _begin(self, grid: CellGrid) -> None:
        for name in self._options.kinds:
            find_column(grid.cells, name, source=grid.problems.name)
        cells = {name: values[:_HEAD_ROWS].copy() for name, values in grid.cells.items()}
        self._head = Converter(replace(_bare(grid), cells=cells), self._options)
        self._declared = declared_kinds(grid, self._options)
        self._columns = {name: _Column() for name in grid.cells}

    def _read(
        self, grid: CellGrid, name: str, verdict: _Opinion | None
    ) -> tuple[np.ndarray, _Opinion, _PieceConverter]:
        """By the verdict, with problems going to the Grid's own; or else freely, in private."""
        options, kind = self._options, self._declared.get(name)
        if verdict is None:
            grid = replace(grid, problems=Problems(grid.problems.name, grid.problems.unit))
        else:
            stated = dict(zip(("decimal", "date_order", "first_year"), verdict[1:4], strict=True))
            options = options.model_copy(update={k: v for k, v in stated.items() if v})
            kind = verdict.kind
        grid = replace(grid, detected=self._head.grid.detected)
        converter, columns = _PieceConverter(grid, options, self._head), Columns()
        columns.grid = grid
        try:
            columns[name] = converter.convert(name, kind)
        except FileProblems:
            if verdict is not None:
                raise
            columns[name] = np.full(len(grid.lines), np.nan)
        if verdict is None:
            self._amend(columns, name)
        kind = kind_of(columns[name])
        found = converter.found.get(name, {}) if kind != "text" else {}
        conventions = found.get("decimal"), found.get("date_order"), converter.century
        return columns[name], _Opinion(kind, *conventions, bool(grid.problems)), converter

    def _store(self, number: int, grid: CellGrid, name: str, verdict: _Opinion | None) -> None:
        column = self._columns[name]
        with held_back() as column.notices[number]:
            values, opinion, converter = self._read(grid, name, verdict)
        self.pieces[number][name], column.landmarks[number] = values, _landmarks_of(values)
        column.opinions[number] = opinion
        column.short_years |= converter.short_years
        if verdict is None and opinion not in column.witnesses:
            column.witnesses[opinion] = grid.cells[name].copy()

    def _verdict(self, name: str, said: list[str]) -> _Opinion:
        column = self._columns[name]
        verdict, *others = column.witnesses
        if others:
            cells = self._witness(column)
            grid = replace(self._head.grid, cells={name: cells}, lines=range(len(cells)))
            with held_back() as column.ruling:
                _, verdict, converter = self._read(grid, name, None)
            column.short_years |= converter.short_years
        column.witnesses.clear()
        if verdict.kind == "date" and column.short_years:
            with held_back() as notices:
                verdict = verdict._replace(century=self._head._first_year(name, column.short_years))
            said += notices
        return verdict

    def _witness(self, column: _Column) -> np.ndarray:
        """Cells of each opinion, in about the proportions of the whole."""
        rows: Counter[_Opinion] = Counter()
        for number, opinion in column.opinions.items():
            rows[opinion] += self.pieces[number].rows
        share = min(_WITNESS_ROWS / self.rows, 1)
        cells = [
            own[np.arange(max(len(own), int(share * rows[opinion]))) % len(own)]
            for opinion, own in column.witnesses.items()
        ]
        mixed = len({own.dtype for own in cells}) > 1
        return np.concatenate([_as_objects(own) for own in cells] if mixed else cells)

    def _read_again(self, grids: Iterable[CellGrid], verdicts: Mapping[str, _Opinion]) -> None:
        wrong: dict[int, list[str]] = {}
        for name, column in self._columns.items():
            for number, opinion in column.opinions.items():
                if not opinion.fits(verdicts[name]):
                    wrong.setdefault(number, []).append(name)
        for number, grid in _first(grids, max(wrong, default=-1) + 1):
            for name in wrong.get(number, ()):
                if self._columns[name].opinions[number] == verdicts[name]:
                    self._add_problems(grid, name)
                if not grid.problems:
                    self._store(number, grid, name, verdicts[name])
            grid.problems.raise_any()

    def _add_problems(self, grid: CellGrid, name: str) -> None:
        """Those that the cells have when nothing is forced on them, which have the best advice."""
        with held_back():
            _PieceConverter(grid, self._options, self._head).convert(name, self._declared.get(name))

    def _landmarks(self, name: str) -> np.ndarray:
        return np.concatenate(list(self._columns[name].landmarks.values()))

    def _reading(self, name: str, verdict: _Opinion, said: list[str]) -> Reading:
        said += _merged(self._columns[name].told())
        found: dict[str, Any] = {"decimal": verdict.decimal, "date_order": verdict.date_order}
        if verdict.kind == "date":
            century = dates.century_around(self._landmarks(name))
            found["first_year"] = self._options.first_year or century
        elif verdict.kind == "number" and name not in self._declared:
            with held_back() as notices:
                warn_of_serials(self._head, name, self._landmarks(name))
            said += notices
        return Reading.model_validate({"kind": verdict.kind, **found})


def _bare(grid: CellGrid) -> CellGrid:
    problems = Problems(grid.problems.name, grid.problems.unit)
    return replace(grid, cells={}, problems=problems, own=None, origin=None)


def _first(grids: Iterable[CellGrid], count: int) -> Iterator[tuple[int, CellGrid]]:
    """Without a word, since these have been read before."""
    rest = iter(grids)
    for number in range(count):
        with held_back():
            grid = next(rest)
        yield number, grid


def _as_objects(cells: np.ndarray) -> np.ndarray:
    return (cells.astype("M8[us]") if cells.dtype.kind == "M" else cells).astype(object)


def _landmarks_of(values: np.ndarray) -> np.ndarray:
    if values.dtype == object:
        return np.empty(0)
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    if values.dtype.kind == "f" and 38_000 <= ends[0] <= ends[1] < 50_000:
        return np.unique(values[: None if (values % 1 == 0).all() else _HEAD_ROWS])
    return ends


def _merged(notices: Iterable[str]) -> Iterator[str]:
    """The first of each kind, with the counts added up."""
    first: dict[str, str] = {}
    infinite: Counter[tuple[str, str]] = Counter()
    for notice in notices:
        if match := _INFINITE.fullmatch(notice):
            infinite[match[1], match[3]] += int(match[2].replace(",", ""))
        else:
            first.setdefault(_DETAILS.sub("", notice), notice)
    yield from first.values()
    yield from (f"{start}{count:,}{end}" for (start, end), count in infinite.items())
