"""Converts a table's batches on the workers, with each column read as the whole would read it.

Every batch is first read by itself. Where the batches disagree on a column, one batch of each
opinion is put into a single column, and its reading is then imposed on them all.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from auction_core._api.progress import progress
from auction_core._arrays import take
from auction_core._distributed.context import ComputeContext
from auction_core._distributed.partition import coded
from auction_core._distributed.tasks import Future
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import FileProblems, Problems
from auction_core._formats.tables.columns import Columns
from auction_core._formats.tables.grid import CellGrid, Cells, concatenated
from auction_core._formats.tables.kinds import Converter
from auction_core._formats.tables.learnt import Reading
from auction_core._formats.tables.reading import declared_kinds, find_column, note_format
from auction_core._formats.tables.scanning import Place, Scanner
from auction_core._formats.tables.stream import Batches, like
from auction_core._runtime.notices import Notice, held_back, warn_once

_WITNESS_ROWS = 500_000

Amend = Callable[[Columns, str], None]
"""Is given each column as it has just been read, and may read it otherwise."""
Note = Callable[[CellGrid], Mapping[Any, Any]]
"""Is given each batch's cells, and gives more values to keep with its columns."""
Said = list[str | Notice]


class Staged:
    """One converted batch: its columns by name, and whatever else was noted."""

    def __init__(self, grid: CellGrid, values: Mapping[Any, Any]) -> None:
        self.values = {key: coded(own) for key, own in values.items()}
        self.lines: Any = grid.lines if isinstance(grid.lines, range) else np.array(grid.lines)
        self._place = grid.problems.name, grid.problems.unit

    def __getitem__(self, key: Any) -> Any:
        return take(self.values[key], None)

    def columns(self, names: Iterable[str], rows: np.ndarray | None = None) -> Columns:
        columns = Columns((name, take(self.values[name], rows)) for name in names)
        columns.grid = CellGrid("frame", {}, self.lines, Problems(*self._place))
        return columns


class _Opinion(NamedTuple):
    """How some cells were read. Their first and last `years` bear on the century."""

    reading: Reading
    dtype: np.dtype
    years: tuple[int, ...]
    doubts: frozenset[str]
    faulty: bool


class _Report(NamedTuple):
    rows: int
    opinions: dict[str, _Opinion]
    notices: dict[str, Said]
    detected: dict[str, str]


@dataclass(frozen=True)
class _Conversion:
    """The workers' side. `head` is the first batch, without its rows."""

    head: CellGrid
    shown: Mapping[str, bool]
    options: GridOptions
    amend: Amend
    note: Note

    def staged(self, grid: CellGrid) -> tuple[Staged, _Report]:
        grid = like(self.head, grid)
        grid.problems.raise_any()
        values, report = dict(self.note(grid)), _Report(len(grid.lines), {}, {}, {})
        for name in grid.cells:
            found = self._read_freely(replace(grid, detected=report.detected), name)
            values[name], report.opinions[name], report.notices[name] = found
        return Staged(grid, values), report

    def verdict(
        self, name: str, counts: Sequence[int], *witnesses: tuple[dict[str, Cells], None]
    ) -> tuple[_Opinion, Said, dict[str, str]]:
        """The reading of cells of each opinion, about so many of each."""
        pairs = zip((own[name] for own, _ in witnesses), counts, strict=True)
        cells = concatenated([own.take(np.arange(max(len(own), n)) % len(own)) for own, n in pairs])
        grid = replace(self.head, cells={name: cells}, lines=range(len(cells)), detected={})
        _, verdict, notices = self._read_freely(grid, name)
        return verdict, list(filter(_is_doubt, notices)), grid.detected

    def imposed(
        self, verdicts: Mapping[str, _Opinion], grid: CellGrid, earlier: tuple[Staged, Any]
    ) -> tuple[Staged, dict[str, Said]]:
        """The batch with the columns that were in dispute, or that have problems, read again."""
        values, notices = dict(earlier[0].values), {}
        with held_back():
            for name in (name for name in verdicts if verdicts[name].faulty):
                # With nothing imposed, a problem has the best advice.
                Converter(grid, self.options, shown=self.shown).convert(
                    name, self._declared.get(name)
                )
        grid.problems.raise_any()
        for name, (reading, dtype, *_) in verdicts.items():
            stated = reading.model_dump(include={"decimal", "date_order"}, exclude_none=True)
            converter = Converter(grid, self.options.model_copy(update=stated), {name: reading})
            with held_back() as said:
                values[name] = converter.convert(name, reading.kind).astype(dtype, copy=False)
            notices[name] = [each for each in said if not _is_doubt(each)]
        grid.problems.raise_any()
        return Staged(grid, values), notices

    def _read_freely(self, grid: CellGrid, name: str) -> tuple[np.ndarray, _Opinion, Said]:
        """With nothing settled, and with any problems kept from the user."""
        columns, problems = Columns(), Problems(grid.problems.name)
        columns.grid = replace(grid, problems=problems)
        converter = Converter(columns.grid, self.options, shown=self.shown)
        with held_back() as notices:
            try:
                columns[name] = converter.convert(name, self._declared.get(name))
            except FileProblems:  # There are too many to go on.
                columns[name] = np.full(len(grid.lines), np.nan)
            self.amend(columns, name)
        values, years = columns[name], np.empty(0, int)
        if values.dtype.kind == "M":
            years = values[~np.isnat(values)].astype("M8[Y]").astype(int)
        doubts = frozenset(each.wording for each in notices if _is_doubt(each))
        ends = (years.min(), years.max()) if len(years) else ()
        reading = converter.reading(name, values)
        return values, _Opinion(reading, values.dtype, ends, doubts, bool(problems)), notices

    @cached_property
    def _declared(self) -> Mapping[str, str]:
        return declared_kinds(self.head, self.options)


class Stage:
    """A converted table. Its `head` is known at once, and the rest after `convert`."""

    pieces: list[Future]
    """In the order of the rows. The value of each is a pair, of which the first is Staged."""
    readings: dict[str, Reading]

    def __init__(self, batches: Batches, options: GridOptions, context: ComputeContext) -> None:
        self._tasks, self._options = context.tasks, options
        with held_back() as self._said:
            self._scanner = Scanner(batches, context)
        self.head, self._shown = self._scanner.first(partial(_head, options))
        for name in options.kinds:
            find_column(self.head.cells, name, source=self.head.problems.name)

    def convert(self, amend: Amend, note: Note) -> None:
        conversion = _Conversion(self.head, self._shown, self._options, amend, note)
        scanned, rows = [], 0
        with progress("Reading") as advance:
            for piece in self._scanner.scan(conversion.staged):
                scanned.append(piece)
                advance(note=f"{(rows := rows + piece.report.rows):,} rows")
        scanned.sort(key=lambda piece: piece.place)
        votes: dict[str, Counter[_Opinion]] = defaultdict(Counter)
        witnesses: dict[tuple[str, _Opinion], Place] = {}
        notices: dict[str, Said] = defaultdict(list)
        for place, _, report in scanned:
            self.head.detected |= report.detected
            for name, opinion in report.opinions.items():
                votes[name][opinion] += report.rows
                witnesses.setdefault((name, opinion), place)
                notices[name] += report.notices[name]
        verdicts = {name: next(iter(own)) for name, own in votes.items()}
        disputed = {name: own for name, own in votes.items() if len(own) > 1}
        for name, found in self._verdicts(conversion, disputed, witnesses, rows).items():
            verdicts[name], notices[name], detected = found
            self.head.detected |= detected
        if due := {name: own for name, own in verdicts.items() if own.faulty or name in disputed}:
            job = partial(conversion.imposed, due)
            scanned = self._scanner.again("reread", [(p, (job, own)) for p, own, _ in scanned])
            for piece in scanned:
                for name, said in piece.report.items():
                    notices[name] += said
        self.pieces = [piece.future for piece in scanned]
        self.readings = {name: verdict.reading for name, verdict in verdicts.items()}
        note_format(self.head)
        said = [*self._said, *self._scanner.said]
        warn_once([*said, *(each for own in notices.values() for each in own)], rows)
        del self._scanner  # It may hold the partitions of a frame.

    def _verdicts(
        self,
        conversion: _Conversion,
        votes: Mapping[str, Counter[_Opinion]],
        witnesses: Mapping[tuple[str, _Opinion], Place],
        rows: int,
    ) -> dict[str, tuple[_Opinion, Said, dict[str, str]]]:
        """Each opinion's cells are given about the share that they have in the whole."""
        wanted: dict[Place, list[str]] = defaultdict(list)
        for (name, _), place in witnesses.items():
            if name in votes:
                wanted[place].append(name)
        asked = [(place, (partial(_cells, wanted[place]),)) for place in sorted(wanted)]
        cells = {place: own for place, own, _ in self._scanner.again("witness", asked)}
        share, calls = min(_WITNESS_ROWS / rows, 1), []
        for name, own in votes.items():
            job = partial(conversion.verdict, name, [int(share * count) for count in own.values()])
            calls.append((job, *(cells[witnesses[name, opinion]] for opinion in own)))
        return dict(zip(votes, self._tasks.run("verdict", calls), strict=True))


def _head(options: GridOptions, grid: CellGrid) -> tuple[None, tuple[CellGrid, dict[str, bool]]]:
    grid.problems.raise_any()
    return None, (grid.detached(slice(0)), Converter(grid, options).marks_shown())


def _cells(names: Iterable[str], grid: CellGrid) -> tuple[dict[str, Cells], None]:
    return {name: grid.cells[name] for name in names}, None


def _is_doubt(notice: str | Notice) -> TypeGuard[Notice]:
    """Whether it is about how the column is read, as against a count of some of its cells."""
    return isinstance(notice, Notice) and not notice.count
