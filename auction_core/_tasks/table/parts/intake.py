"""Has the workers read a table for a fit. Its rows go into parts, and only a sample comes here."""

import logging
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise, starmap
from typing import Any

import numpy as np

from auction_core._api.family import Family
from auction_core._arrays import take
from auction_core._distributed.context import ComputeContext
from auction_core._distributed.partition import UNIT
from auction_core._distributed.whole import Whole
from auction_core._fitting.selection import Selector
from auction_core._formats.problems import Problems
from auction_core._formats.tables.grid import CellGrid
from auction_core._formats.tables.reading import Columns
from auction_core._formats.tables.staging import Stage, Staged
from auction_core._formats.tables.stream import Batches
from auction_core._runtime.notices import warn_once
from auction_core._tasks.rows import inputs
from auction_core._tasks.rows.config import TableData
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.table.config import TableConfig
from auction_core._tasks.table.parts import cutting
from auction_core._tasks.table.parts.checking import SPELT, Checker, Outline, Taken
from auction_core._tasks.table.parts.cutting import OFFSET, VALUES, Cutter, Piece, Units
from auction_core._tasks.table.parts.kept import Kept
from auction_core._tasks.table.wide import WIDE

SAMPLE_ROWS, SAMPLE_CELLS = 1_000_000, 20_000_000
_FIXED_BYTES, _ROOMY_BYTES = 0.9e9, 3e9
"""The sample and the parts shrink under a cap below the second."""
_BATCH_SCALE = 4
"""Each batch takes several tasks, so a fit reads larger ones than a prediction does."""


def read_in_parts(
    data: Any, selector: Selector[TableConfig], context: ComputeContext
) -> tuple[Training, Whole | None]:
    """The sample as a fit in memory would take it, and all the rows, unless they need no parts."""
    config, family = selector.plan.config, selector.plan.family
    spare = (context.memory or _ROOMY_BYTES) - _FIXED_BYTES
    share = min(spare / (_ROOMY_BYTES - _FIXED_BYTES), 1)
    batches = Batches(data, config.data, context, scale=max(int(share * _BATCH_SCALE), 1))
    intake = _Intake(batches, config.data, family, context)
    rows = intake.sample_rows(config.auction.seed, share)
    if len(rows) < intake.rows:
        note = "testing and fitting on %s rows; experts learn from a sample of %s"
        logging.getLogger("auction").info(note, f"{intake.rows:,}", f"{len(rows):,}")
    training, codes = intake.training(rows)
    units = intake.units()
    fits = not context.memory or intake.rows <= cutting.PART_ROWS / 2
    if len(rows) == intake.rows and fits and not (context.scheduled or units):
        return training, None
    named, total = intake.named, intake.rows
    parts = Cutter(named, list(intake.readings), codes).parts(
        context.tasks, intake.pieces, units, share
    )
    del intake  # Dask then frees each batch as soon as it has been cut.
    pool, sample = context.pool(parts), training.response
    column: Any = pool.column
    response = replace(
        sample,
        values=column(VALUES),
        weights=column(named.weight) if named.weight else None,
        clusters=column(UNIT) if units else None,
        offset=None if sample.offset is None else column(OFFSET),
    )
    if units:
        training = replace(training, response=replace(sample, clusters=column(UNIT)[rows]))
    if len(rows) < total:
        training = replace(training, family=training.family.suited_to(response))
    return training, Whole(pool, response, rows)


class _Intake:
    def __init__(
        self, batches: Batches, options: TableData, family: Family | None, context: ComputeContext
    ) -> None:
        self._tasks, stage = context.tasks, Stage(batches, options, context)
        if len(names := stage.head.cells) > WIDE:
            raise context.refuse(f"a wide table, of more than {WIDE:,} columns")
        target = options.target or list(names)[-1]
        self.named = inputs.named_in(names, target, options, batches.name)
        self._checker = checker = Checker(self.named, options, family, batches.name)
        stage.convert(checker.amend, checker.note)
        self.readings = stage.readings
        taken = self._tasks.submit("check", [(checker, piece) for piece in stage.pieces])
        self._outlines: list[Outline] = self._tasks.reports(taken)
        sizes = [outline.rows for outline in self._outlines]
        self.pieces = list(map(Piece, stage.pieces, taken, accumulate(sizes, initial=0), sizes))
        self.rows, kept = sum(sizes), Kept(self.named.target, self.named.weight, batches.name)
        for outline in self._outlines:
            kept.add(outline.kept)
        warn_once((each for outline in self._outlines for each in outline.said), self.rows)
        kept.conclude()

    def sample_rows(self, seed: int, share: float) -> np.ndarray:
        """They owe nothing to the pieces or the workers. Every class is among them."""
        count = int(share * min(SAMPLE_ROWS, SAMPLE_CELLS // len(self.readings)))
        if self.rows <= count:
            return np.arange(self.rows)
        firsts: dict[Any, int] = {}
        for piece, outline in zip(self.pieces, self._outlines, strict=True):
            for value, at in outline.firsts.items():
                if len(firsts) < outline.most:
                    firsts.setdefault(value, piece.first + at)
        drawn = np.random.default_rng([seed, 18]).choice(self.rows, count, replace=False)
        return np.union1d(drawn, list(firsts.values()))

    def training(self, rows: np.ndarray) -> tuple[Training, dict[Any, int] | None]:
        """That of the sample, and the code of each value of the response if it has classes."""
        columns, checker, target = Columns(), self._checker, self.named.target
        starts = [*(piece.first for piece in self.pieces), self.rows]
        spans = list(starmap(slice, pairwise(np.searchsorted(rows, starts))))
        job = partial(_sampled, list(self.readings), target)
        calls = [
            (partial(job, rows[span] - piece.first), piece.staged, piece.taken)
            for piece, span in zip(self.pieces, spans, strict=True)
        ]
        futures = self._tasks.submit("sample", calls)[::-1]
        for span in spans:  # One at a time, so that the sample is never here twice.
            for name, values in self._tasks.results([futures.pop()])[0].items():
                if name not in columns:
                    columns[name] = np.empty(len(rows), values.dtype)
                columns[name][span] = values
        columns.grid = CellGrid("frame", {}, range(len(rows)), Problems(checker.source))
        columns.readings = self.readings
        training = inputs.training_of(columns, target, checker.options, checker.family)
        if not training.response.labels:
            return training, None
        codes = zip(columns[target].tolist(), training.response.values.tolist(), strict=True)
        return training, dict(codes)

    def units(self) -> Units | None:
        """As numbers, unless those would join ids such as 1.1 and 1.10."""
        if not self.named.ways:
            return None
        units = self._counted(name := self.named.ways[0])
        is_spelt = all(SPELT in outline.clusters for outline in self._outlines)
        if self.readings[name].kind == "number" and is_spelt:
            spelt = self._counted(SPELT)
            return spelt if len(spelt.sizes) > len(units.sizes) else units
        return units

    def _counted(self, key: Any) -> Units:
        ids, counts = zip(*(outline.clusters[key] for outline in self._outlines), strict=True)
        places = np.unique(np.concatenate(ids), return_inverse=True)[1]
        sizes = np.bincount(places, np.concatenate(counts)).astype(np.int64)
        return Units(key, sizes, np.split(places, np.cumsum(list(map(len, ids)))[:-1]))


def _sampled(
    names: list[str],
    target: str,
    chosen: np.ndarray,
    staged: tuple[Staged, Any],
    taken: tuple[Taken, Any],
) -> dict[str, np.ndarray]:
    rows, response = taken[0].rows[chosen], taken[0].response
    return dict(staged[0].columns(names, rows)) | {target: take(response, rows)}
