"""Recipes on all the rows of a pool, beside the sample of them that the driver holds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from auction_core._api.errors import ConfigError
from auction_core._api.feature import DOCUMENT, SEQUENCE, Feature, in_order
from auction_core._api.response import Response
from auction_core._arrays import as_block, dense
from auction_core._distributed.partition import INDEX, UNIT, Partition
from auction_core._distributed.pool import Pool
from auction_core._recipes.evaluator import Evaluator, numeric
from auction_core._recipes.table import Table

_TRIED_ROWS = 1000


@dataclass(frozen=True)
class Whole:
    """All the rows of a fit whose Table is only a sample of them."""

    pool: Pool
    response: Response
    """Of PartitionedArrays. Its clusters, if it has any, are the column UNIT."""
    sample_rows: np.ndarray
    """The INDEX of each row of the sample, rising."""

    @property
    def digest(self) -> str:
        """Stands for the rows that the sample lacks, in a checkpoint."""
        return str(self.pool.checksums) if len(self.sample_rows) < self.pool.rows else ""

    @cached_property
    def units(self) -> Any:
        """For each row, the number of its cluster, or else its own."""
        return self.pool.column(INDEX if self.response.clusters is None else UNIT)

    @cached_property
    def unit_count(self) -> int:
        return int(self.units.max()) + 1

    @cached_property
    def sample_units(self) -> np.ndarray:
        return self.sample_rows if self.response.clusters is None else self.units[self.sample_rows]


class WholeEvaluator(Evaluator):
    """Gives a Feature's values as a dense PartitionedArray. Each part evaluates the recipe."""

    def __init__(self, sample: Evaluator, whole: Whole) -> None:
        super().__init__(sample.table)
        self._sample, self.whole = sample, whole
        self.held_out: dict[Feature, Any] = {}
        """As in a Table, for all the rows."""
        self._tried: set[Feature] = set()

    @property
    def sample(self) -> Evaluator:
        return self._sample

    def value(self, feature: Feature) -> Any:
        if feature in self.held_out:
            return self.held_out[feature].copy()
        dtype = self._sample.rows(feature, np.arange(1)).dtype
        width = None if feature.width == 1 else feature.width
        return self.made(_dense_value, [feature], width=width, dtype=dtype)

    def rows(self, feature: Feature, rows: np.ndarray | None = None) -> Any:
        """Chosen rows come to the driver."""
        return self.value(feature) if rows is None else self.value(feature)[rows]

    def entered(self, scores: Any, chosen: Any, feature: Feature, blamed: Feature) -> Any:
        """`scores` (n, K) with a Feature's values in the rows that the mask `chosen` marks."""
        options = {"width": scores.shape[1], "dtype": scores.dtype}
        return self.made(_entered, [feature], scores, chosen, blamed, **options)

    def made(
        self, function: Callable[..., Any], features: Sequence[Feature], *args: Any, **shape: Any
    ) -> Any:
        """The Spread of `function(evaluator, features, *args)`, with each part's own Evaluator."""
        steps = in_order(features)
        for step in steps:
            if step.inputs and not step.transform.rowwise and step not in self._tried:
                self._try(step)
        held = [(step, self.held_out[step]) for step in steps if step in self.held_out]
        return self.whole.pool.made(_with_evaluator, function, held, features, *args, **shape)

    def _try(self, step: Feature) -> None:
        """A Transform that is not declared rowwise must give a part what it gave the sample."""
        self._tried.add(step)
        count = len(self.whole.sample_rows)
        some = np.arange(0, count, -(-count // _TRIED_ROWS))
        expected = dense(self._sample.rows(step, some))
        if expected.dtype.kind not in "biuf":
            return
        found = self.rows(step, self.whole.sample_rows[some])
        if not np.allclose(found, expected, equal_nan=True):
            raise ConfigError(f"a fit in parts does not cover {step.name}, which looks across rows")


class PartTable(Table):
    """Reads a part's columns only as they are asked for. Its text is Coded."""

    def __init__(self, part: Partition) -> None:
        super().__init__({INDEX: part[INDEX]}, sequences=part[INDEX])
        self._part = part

    def __getitem__(self, name: str) -> Any:
        if name in self._part:
            return self._part[name]
        return self[SEQUENCE] if name == DOCUMENT else super().__getitem__(name)

    def __contains__(self, name: str) -> bool:
        return name in self._part or super().__contains__(name)


def _with_evaluator(
    part: Partition, function: Callable[..., Any], held: Iterable[tuple[Feature, Any]], *args: Any
) -> Any:
    if Evaluator not in part.notes:
        part.notes[Evaluator] = Evaluator(PartTable(part))
    part.notes[Evaluator].table.held_out.update(held)
    return function(part.notes[Evaluator], *args)


def _dense_value(evaluator: Evaluator, features: Sequence[Feature]) -> np.ndarray:
    return dense(evaluator.rows(features[0]))


def _entered(
    evaluator: Evaluator,
    features: Sequence[Feature],
    scores: np.ndarray,
    chosen: np.ndarray,
    blamed: Feature,
) -> np.ndarray:
    scores = scores.copy("K")
    if len(rows := np.flatnonzero(chosen)):
        values = as_block(dense(evaluator.rows(features[0], rows)))
        scores[rows] = numeric(values, blamed, scores.dtype.type)
    return scores
