"""Units, which are blocks, clusters or else rows, and how they are dealt into folds."""

import numpy as np

from auction_core._api.response import Response
from auction_core._distributed.rowwise import numbered, per_row
from auction_core._distributed.whole import WholeEvaluator
from auction_core._recipes.evaluator import Evaluator
from auction_core._stats.clustering import cells_of

_MOST_SHUFFLED = 1 << 19


def units_of(evaluator: Evaluator, response: Response) -> np.ndarray:
    """For each of all the rows, the number of its unit in the whole data."""
    if isinstance(evaluator, WholeEvaluator):
        return evaluator.whole.units
    return ways_of(response)[0]


def ways_of(response: Response) -> list[np.ndarray]:
    """Each row's unit, numbered from 0. A panel has a second way, which cuts across the first."""
    found = (
        response.clusters if response.entities is None else response.entities,
        response.crossed,
        response.blocks,
    )
    ways = [numbered(ids) for ids in found if ids is not None]
    if response.blocks is not None and cells_of(ways[0], ways[-1]).max() == ways[0].max():
        return ways[-1:]  # No cluster lies in two blocks.
    return ways or [np.arange(len(response.values))]


def unit_name(response: Response) -> str:
    if response.blocks is not None and len(ways_of(response)) == 1:
        return "blocks of rows"
    return "rows" if response.clusters is None and response.entities is None else "clusters"


def folds_of(response: Response, count: int, seed: int = 0) -> np.ndarray:
    """A fold for each row, such that rows which depend on each other share one."""
    classes = response.values if response.labels and response.values.ndim == 1 else None
    return assign_folds(classes, ways_of(response)[0], len(response.values), count, seed)


def assign_folds(
    classes: np.ndarray | None, clusters: np.ndarray | None, rows: int, count: int, seed: int = 0
) -> np.ndarray:
    """Clusters stay whole, and are dealt out evenly within the class of their first rows."""
    ids = np.arange(rows) if clusters is None else clusters
    _, firsts, units = np.unique(ids, return_index=True, return_inverse=True)
    order = np.random.default_rng(seed).permutation(len(firsts))
    if classes is not None:
        order = order[np.argsort(classes[firsts][order], kind="stable")]
    return (np.argsort(order) % count)[units]


class FoldAssigner:
    """Deals units evenly by a shuffle. Of very many, each one's number is hashed instead, so that
    a part needs no table of them all. Either way a fold owes nothing to where a row lies."""

    def __init__(self, units: int, count: int, rng: np.random.Generator) -> None:
        self._count, self._table, self._key = count, None, 0
        if units <= _MOST_SHUFFLED:
            self._table = (rng.permutation(units) % count).astype(np.int32)
        else:
            self._key = int(rng.integers(1 << 62))

    def folds(self, units: np.ndarray) -> np.ndarray:
        if self._table is None:
            return _hashed(units, self._key, self._count)
        return _looked_up(units, self._table)


@per_row
def _looked_up(units: np.ndarray, table: np.ndarray) -> np.ndarray:
    return table[units]


@per_row
def _hashed(units: np.ndarray, key: int, count: int) -> np.ndarray:
    """The high half of SplitMix64's output at each unit's place, scaled to the folds."""
    mixed = units.astype(np.uint64)
    mixed *= np.uint64(0x9E3779B97F4A7C15)
    mixed += np.uint64(key)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return ((mixed >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)).astype(np.int32)
