"""Deals a training text into stretches of documents, and holds them in memory or in a pool.

The stretches depend on nothing but the text and the seed, and all work on every token is done
stretch by stretch. So a fit gives the same model wherever they are held.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from auction_core._api.feature import DOCUMENT, SEQUENCE
from auction_core._distributed.context import ComputeContext
from auction_core._distributed.holders import Holder, InMemory, RemoteHolder
from auction_core._distributed.partition import INDEX, Partition, coded
from auction_core._distributed.stretches import Stretch
from auction_core._distributed.whole import PartTable
from auction_core._recipes.evaluator import CACHE_BYTES
from auction_core._recipes.table import Table
from auction_core._tasks.tagging.text import Text

STRETCH_TOKENS = 1 << 16
SAMPLE_TOKENS = 1 << 20
_CACHE_IN_A_POOL = 64 << 20


def dealt(text: Text, rng: np.random.Generator) -> list[np.ndarray]:
    """The documents, drawn at random into even stretches of about STRETCH_TOKENS or fewer."""
    sizes = np.diff(text.bounds)
    order = rng.permutation(len(sizes))
    marks = np.linspace(0, text.size, -(-text.size // STRETCH_TOKENS) + 1)[1:-1]
    runs = np.split(order, np.searchsorted(np.cumsum(sizes[order]), marks))
    return [np.sort(run) for run in runs if len(run)]


def sample_rows(text: Text, stretches: list[np.ndarray], least: int) -> np.ndarray:
    """The rows of as many stretches as hold SAMPLE_TOKENS, or `least` if that is more."""
    sizes = np.diff(text.bounds)
    ends = np.cumsum([sizes[documents].sum() for documents in stretches])
    count = np.searchsorted(ends, max(SAMPLE_TOKENS, least)) + 1
    return text.rows(np.sort(np.concatenate(stretches[:count])))


def tables(
    text: Text, stretches: list[np.ndarray], more: Callable[[np.ndarray], dict[str, np.ndarray]]
) -> Iterator[Table]:
    """`more` gives the further columns of some rows."""
    for rows in map(text.rows, stretches):
        yield text.table(rows, {INDEX: rows, **more(rows)})


def in_memory(tables: Iterable[Table]) -> Holder:
    tables = list(tables)
    room, rows = CACHE_BYTES // len(tables), sum(table.rows for table in tables)
    return InMemory((Stretch(table, room) for table in tables), rows)


def in_a_pool(tables: Iterable[Table], context: ComputeContext) -> Holder:
    marks = INDEX, SEQUENCE, DOCUMENT
    parts = ({name: coded(own[name]) for name in (*marks, *own.all_names)} for own in tables)
    return RemoteHolder.of(context.pool([(dict, context.tasks.put(own)) for own in parts]), _opened)


def _opened(part: Partition) -> Stretch:
    return Stretch(PartTable(part), _CACHE_IN_A_POOL)
