"""The parts of a chain's text: made from stretches of it, and held in memory or by a pool."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from auction_core._api.evaluator import Evaluator
from auction_core._api.table import SEQUENCE, Table
from auction_core._fitting.final.layout import Layout
from auction_core._stats.batches import InMemory, Part, Parts


@dataclass(frozen=True)
class Stretch:
    """Whole documents, with each token's state, and whether the chain meets it only late."""

    table: Table
    states: np.ndarray
    held_out: np.ndarray

    def part(self, layout: Layout, legal: np.ndarray) -> Part:
        ids = self.table[SEQUENCE]
        bounds = np.append(np.flatnonzero(np.diff(ids, prepend=-1)), len(ids))
        columns = layout.columns(Evaluator(self.table))
        return Part.of(columns, self.states, bounds, self.held_out, legal)


class Keeper(Protocol):
    def __call__(
        self, stretches: Iterable[Stretch], layout: Layout, legal: np.ndarray
    ) -> AbstractContextManager[Parts]: ...


@contextmanager
def in_memory(stretches: Iterable[Stretch], layout: Layout, legal: np.ndarray) -> Iterator[Parts]:
    stretches = list(stretches)
    layout.require(sum(stretch.table.rows for stretch in stretches))
    yield InMemory(stretch.part(layout, legal) for stretch in stretches)
