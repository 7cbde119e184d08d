"""Reads a table of any size for a fit: its rows go into parts, and a sample stays in memory."""

import logging
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.family import Family
from auction_core._api.progress import progress
from auction_core._api.response import Response
from auction_core._arrays import Coded, factorize
from auction_core._distributed.context import ComputeContext
from auction_core._distributed.spool import INDEX, UNIT, Spool
from auction_core._distributed.whole import Whole
from auction_core._fitting.selection import Selector
from auction_core._formats.problems import Problems, quote
from auction_core._formats.tables.cells import is_missing, kind_of
from auction_core._formats.tables.grid import CellGrid, is_arrow
from auction_core._formats.tables.reading import Columns
from auction_core._formats.tables.staging import Stage, Staged
from auction_core._formats.tables.stream import Batches
from auction_core._runtime.threads import ahead, each
from auction_core._tasks.rows import inputs, labels, roles
from auction_core._tasks.rows.config import TableData
from auction_core._tasks.rows.inputs import Named, Training
from auction_core._tasks.rows.response import MAX_CLASSES
from auction_core._tasks.table.config import TableConfig
from auction_core._tasks.table.parts import cutting
from auction_core._tasks.table.parts.kept import REFUSED, Kept
from auction_core._tasks.table.wide import WIDE

SAMPLE_ROWS, SAMPLE_CELLS = 1_000_000, 20_000_000
_FIXED_BYTES, _ROOMY_BYTES = 0.9e9, 3e9
"""The sample shrinks under a cap below the second, since the driver must hold it."""
_BATCH_SCALE = 4
"""Each batch takes a file for each column, so a fit reads larger ones than a prediction does."""
_VALUES, _OFFSET = "<response>", "<offset>"
_ROWS, _SPELT = ("rows",), ("spelt",)
"""Keys of a staged piece: the rows that are kept, and their clusters as the source spells them."""


def read_in_parts(
    data: Any, selector: Selector[TableConfig], context: ComputeContext
) -> tuple[Training, Whole]:
    """The sample as a fit in memory would take it, and all the rows."""
    config, family = selector.plan.config, selector.plan.family
    batches = Batches(data, config.data, context, scale=_BATCH_SCALE)
    context.client  # noqa: B018  An unreachable scheduler is reported before the long read.
    intake = _Intake(batches, config.data, family, context)
    rows = intake.sample_rows(config.auction.seed)
    if len(rows) < intake.rows:
        note = "testing and fitting on %s rows; experts learn from a sample of %s"
        logging.getLogger("auction").info(note, f"{intake.rows:,}", f"{len(rows):,}")
    training, codes = intake.training(rows)
    spool, units = Spool(context.folder()), intake.units()
    fragments = ahead(intake.fragments(codes, units), rows=intake.rows)
    width, sizes = len(intake.stage.readings), units.sizes if units else None
    with progress("Cutting", total=intake.rows) as advance:
        for part in cutting.parts(fragments, intake.rows, width, sizes, context.folder()):
            spool.add(part)
            advance(len(part[INDEX]))
    pool, sample = context.pool(spool), training.response
    column: Any = pool.column
    response = replace(
        sample,
        values=column(_VALUES),
        weights=column(intake.named.weight) if intake.named.weight else None,
        clusters=column(UNIT) if units else None,
        offset=None if sample.offset is None else column(_OFFSET),
    )
    if units:
        training = replace(training, response=replace(sample, clusters=column(UNIT)[rows]))
    if len(rows) == intake.rows:
        return training, Whole(pool, response, rows)
    training = replace(training, family=training.family.suited_to(response))
    return training, Whole(pool, response, rows, intake.digest())


@dataclass(frozen=True)
class _Units:
    ids: np.ndarray
    """Sorted."""
    sizes: np.ndarray
    key: Any
    """Where a staged piece has them."""


class _Intake:
    named: Named

    def __init__(
        self, batches: Batches, options: TableData, family: Family | None, context: ComputeContext
    ) -> None:
        self._name, self._options, self._family, self._site = batches.name, options, family, context
        self._sums: dict[str, int] = {}
        self.stage = Stage(batches, options, context.folder(), self._amend, self._note)
        self._firsts: dict[Any, int] = {}
        """The first row with each value of the response, for as many as may be classes."""
        self.rows, kept = 0, Kept(self.named.target, self.named.weight, self._name)
        for piece in self.stage.pieces:
            piece[_ROWS] = rows = self._checked(piece, kept)
            self.rows += len(rows)
        kept.conclude()

    def _note(self, piece: Staged, grid: CellGrid) -> None:
        if not hasattr(self, "named"):
            if len(grid.cells) > WIDE:
                raise self._site.refuse(f"a wide table, of more than {WIDE:,} columns")
            target = self._options.target or list(grid.cells)[-1]
            self.named = inputs.named_in(grid.cells, target, self._options, self._name)
        columns = Columns(grid.cells)
        columns.grid = grid
        piece[REFUSED] = labels.turned_down(columns, self.named.target)
        for name in self.named.ways:
            if is_arrow(cells := grid.cells[name]) or cells.dtype == object:
                piece[_SPELT] = np.array(inputs.spelt_ids(cells), object)

    def _amend(self, columns: Columns, name: str) -> None:
        if self._family and self._family.classes and name == self.named.target:
            inputs.keep_spellings(columns, name, self._options)

    def _checked(self, piece: Staged, kept: Kept) -> np.ndarray:
        """The rows of a piece that the fit takes."""
        named, family, target = self.named, self._family, self.named.target
        names = {target, named.weight, *named.ways, *named.roles.values()}
        columns = piece.columns([name for name in names if name])
        if kind_of(columns[target]) == "text":
            labels.take_single_labels(columns, target)
            piece[target] = columns[target]
        rows = kept.rows(columns, piece[REFUSED])
        for name in named.ways:
            roles.note_rows(columns, rows[is_missing(columns[name][rows])], name, "is missing")
        values = columns[target][rows]
        if family and not family.classes and kind_of(values) == "number":
            roles.check_values(columns, rows, family, Response(values=values, name=target))
        if len(rows):
            roles.fields_of(columns, named.roles, rows)
        columns.grid.problems.raise_any()
        most = MAX_CLASSES + 1 if values.dtype == object or (family and family.classes) else 3
        if len(self._firsts) < most:
            for at in np.sort(np.unique(values, return_index=True)[1])[: 2 * most].tolist():
                if len(self._firsts) < most:
                    self._firsts.setdefault(values[at], self.rows + at)
        return rows

    def sample_rows(self, seed: int) -> np.ndarray:
        """They owe nothing to the pieces or the workers. Every class is among them."""
        spare = (self._site.memory or _ROOMY_BYTES) - _FIXED_BYTES
        share = min(spare / (_ROOMY_BYTES - _FIXED_BYTES), 1)
        count = int(share * min(SAMPLE_ROWS, SAMPLE_CELLS // len(self.stage.readings)))
        if self.rows <= count:
            return np.arange(self.rows)
        drawn = np.random.default_rng([seed, 18]).choice(self.rows, count, replace=False)
        return np.union1d(drawn, list(self._firsts.values()))

    def training(self, rows: np.ndarray) -> tuple[Training, dict[Any, int] | None]:
        """That of the sample, and the code of each value of the response if it has classes."""
        columns, stage = Columns(), self.stage
        starts = np.cumsum([0, *(len(piece[_ROWS]) for piece in stage.pieces)])
        spans = list(starmap(slice, pairwise(np.searchsorted(rows, starts))))

        def sampled(at: int) -> Columns:
            piece = stage.pieces[at]
            return piece.columns(stage.readings, piece[_ROWS][rows[spans[at]] - starts[at]])

        for span, own in zip(spans, each(sampled, range(len(spans)), rows=self.rows), strict=True):
            for name, values in own.items():
                if name not in columns:
                    columns[name] = np.empty(len(rows), values.dtype)
                columns[name][span] = values
        columns.grid = CellGrid("frame", {}, range(len(rows)), Problems(self._name))
        columns.readings, target = self.stage.readings, self.named.target
        training = inputs.training_of(columns, target, self._options, self._family)
        if not training.response.labels:
            return training, None
        codes = zip(columns[target].tolist(), training.response.values.tolist(), strict=True)
        return training, dict(codes)

    def units(self) -> _Units | None:
        """As numbers, unless those would join ids such as 1.1 and 1.10."""
        if not self.named.ways:
            return None
        units = self._counted(name := self.named.ways[0])
        if self.stage.readings[name].kind == "number" and all(
            _SPELT in piece for piece in self.stage.pieces
        ):
            spelt = self._counted(_SPELT)
            return spelt if len(spelt.ids) > len(units.ids) else units
        return units

    def _counted(self, key: Any) -> _Units:
        found = []
        for piece in self.stage.pieces:
            if len(ids := piece[key][piece[_ROWS]]) and isinstance(ids[0], list):
                raise DataError(f"the clusters in {quote(key)} are lists")
            found.append(np.unique(ids, return_counts=True))
        seen, counts = map(np.concatenate, zip(*found, strict=True))
        ids, places = np.unique(seen, return_inverse=True)
        return _Units(ids, np.bincount(places, counts).astype(np.int64), key)

    def fragments(
        self, codes: dict[Any, int] | None, units: _Units | None
    ) -> Iterator[dict[str, np.ndarray]]:
        """The kept rows of each piece, as a part holds them. The piece is then deleted."""
        start = 0
        for piece in self.stage.pieces:
            if len(rows := piece[_ROWS]):
                columns = piece.columns(self.stage.readings)
                chosen = slice(None) if len(rows) == piece.rows else rows
                own = {name: values[chosen] for name, values in columns.items()}
                self._add_to_digest(own)
                values = own.pop(self.named.target)
                own[_VALUES] = _looked_up(values, codes) if codes else values
                own[INDEX] = np.arange(start, start := start + len(rows))
                if self.named.roles:
                    own[_OFFSET] = roles.fields_of(columns, self.named.roles, rows)["offset"]
                if units:
                    ids, places = np.unique(piece[units.key][rows], return_inverse=True)
                    own[UNIT] = np.searchsorted(units.ids, ids)[places]
                yield own
            piece.delete()

    def _add_to_digest(self, columns: dict[str, np.ndarray]) -> None:
        for name, values in columns.items():
            if isinstance(coded := factorize(values) if values.dtype == object else None, Coded):
                values = _checksums(coded.levels)[coded.codes]
            elif coded is not None:
                values = _checksums(values)
            self._sums[name] = zlib.crc32(values.view(np.uint8).data, self._sums.get(name, 0))

    def digest(self) -> str:
        """Of all the rows, however the source had them partitioned."""
        return ascii((self.rows, sorted(self._sums.items())))


def _checksums(values: np.ndarray) -> np.ndarray:
    return np.array([zlib.crc32(ascii(value).encode()) for value in values.tolist()], np.uint32)


def _looked_up(values: np.ndarray, codes: dict[Any, int]) -> np.ndarray:
    return np.fromiter(map(codes.__getitem__, values.tolist()), np.intp, len(values))
