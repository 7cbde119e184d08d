"""The parts of a chain's training text, and the batches of sentences that are drawn from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from auction_core._runtime.threads import ahead
from auction_core._stats.chain.loops import Matrix, copy_dense, copy_sparse
from auction_core._stats.columns import BlockColumns, Scaling

BATCH_TOKENS = 512
UNSEEN = 2
_LONGEST_SENTENCE = 2000
_MASK_LENGTH = 1 << 16


@dataclass(frozen=True)
class SentenceColumns(BlockColumns):
    """The columns of whole sentences, with what they are to predict."""

    states: np.ndarray
    bounds: np.ndarray
    held_out: np.ndarray
    """Whether each sentence is kept from the first epochs."""
    unseen: np.ndarray
    """Whether each token is a word that only those sentences have."""

    @classmethod
    def of(
        cls,
        columns: BlockColumns,
        states: np.ndarray,
        bounds: np.ndarray,
        held_out: np.ndarray,
        legal: np.ndarray,
    ) -> "SentenceColumns":
        """`held_out` marks tokens with 1, or UNSEEN, and a sentence goes by its first."""
        bounds, own = _with_long_ones_cut(bounds, legal[states, -1]), columns.narrowed()
        marks = held_out[bounds[:-1]] > 0, held_out == UNSEEN
        return cls(own.blocks, own.indicators, own.used, states, bounds, *marks)


class Batch(NamedTuple):
    sentences: np.ndarray
    rows: np.ndarray
    edges: np.ndarray
    """Of the sentences, among `rows`."""
    thick: np.ndarray
    thin: Matrix


class Batches:
    """Gathers scaled columns, and hides each value with the chance `dropout`."""

    def __init__(
        self, scaling: Scaling, steady: int, dropout: float, rng: np.random.Generator
    ) -> None:
        """The first `steady` dense blocks are never hidden."""
        self._centres, self._units = scaling.centres, 1 / scaling.scales[: scaling.width]
        self._steady, self.rng, self.kept = steady, rng, 1 - dropout
        kept = rng.random(2 * _MASK_LENGTH + scaling.width) >= dropout
        self._masks = (kept / self.kept).astype(np.float32)

    def of(
        self, part: SentenceColumns, order: np.ndarray, scales: np.ndarray, *, hide: bool = True
    ) -> tuple[int, Iterator[Batch]]:
        """How many batches the sentences in `order` make, and the batches.

        `scales` are those of the part's sparse columns.
        """
        rows, edges = rows_of(part.bounds, order)
        cuts = np.unique([*np.searchsorted(edges, range(0, edges[-1], BATCH_TOKENS)), len(order)])
        ones = np.ones_like(self._masks)
        offsets = self.rng.integers(_MASK_LENGTH, size=len(rows)) if hide else 0 * rows
        masks, units = (
            self._masks if hide else ones,
            scales[:0] if (scales == 1).all() else 1 / scales,
        )
        by_block = [ones if at < self._steady else masks for at in range(len(part.blocks))]

        def batch(first: int, last: int) -> Batch:
            own = slice(edges[first], edges[last])
            thick = self._thick(part, rows[own], by_block, offsets[own])
            thin = _thin(part, rows[own], units, masks[offsets[own.start] + _MASK_LENGTH // 2 :])
            return Batch(
                order[first:last], rows[own], edges[first : last + 1] - own.start, thick, thin
            )

        return len(cuts) - 1, ahead(starmap(batch, pairwise(cuts)), rows=len(part.states))

    def _thick(
        self, part: SentenceColumns, rows: np.ndarray, masks: list[np.ndarray], offsets: np.ndarray
    ) -> np.ndarray:
        out, edge = np.empty((len(rows), len(self._centres)), np.float32), 0
        for (table, codes), own in zip(part.blocks, masks, strict=True):
            copy_dense(table, codes[rows], self._centres, self._units, own, offsets, out, edge)
            edge += table.shape[1]
        return out


def _thin(part: SentenceColumns, rows: np.ndarray, units: np.ndarray, masks: np.ndarray) -> Matrix:
    data, indices, indptr = part.indicators.data, part.indicators.indices, part.indicators.indptr
    size = (indptr[rows + 1] - indptr[rows]).sum()
    edges = np.empty(len(rows) + 1, indptr.dtype)
    out = np.empty(size, np.float32), np.empty(size, indices.dtype), edges
    copy_sparse((data, indices, indptr), rows, units, masks, out)
    return out


def rows_of(bounds: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of some of the runs between `bounds`, in turn, and their edges among those rows."""
    lengths = bounds[chosen + 1] - bounds[chosen]
    edges = np.concatenate([[0], np.cumsum(lengths)])
    return np.arange(edges[-1]) + np.repeat(bounds[chosen] - edges[:-1], lengths), edges


def _with_long_ones_cut(bounds: np.ndarray, may_end: np.ndarray) -> np.ndarray:
    """Cut very long sentences between spans, or each would be one huge step of training."""
    ends, cuts = np.append(np.flatnonzero(may_end) + 1, bounds[-1]), [bounds]
    for at in np.flatnonzero(np.diff(bounds) > _LONGEST_SENTENCE):
        wanted = np.arange(bounds[at] + BATCH_TOKENS, bounds[at + 1], BATCH_TOKENS)
        cuts.append(ends[np.searchsorted(ends, wanted)])
    return np.unique(np.concatenate(cuts))
