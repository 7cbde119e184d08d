"""The scaled matrix of words by contexts, held as sparse square blocks."""

from itertools import pairwise

import numpy as np
from numba import njit
from scipy import sparse

from featurizers.dictionary.counts import Counts
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.settings import Scaling

_CONTEXT_POWER = {"sqrt": 0.75, "cca": 1.0}


class ContextMatrix:
    """C = [C_k for each offset k], where C_k[w, c] = S_k[w, c] / sqrt(n(w) m_k(c)^p).

    S holds the counts (`cca`, with p = 1) or their square roots (`sqrt`, with p = 0.75), and n and
    m are its row and column totals. As S_-k is the transpose of S_k, the blocks also serve for C'.
    A bag has the one symmetric block k = 0.
    """

    def __init__(self, counts: Counts, scaling: Scaling, resources: Resources) -> None:
        self.size = len(counts.words)
        self._resources = resources
        self._blocks: dict[int, sparse.csr_array] = {}
        for index in range(counts.blocks):
            block = _block(counts, index)
            if counts.positional:
                self._blocks |= {index + 1: block, -index - 1: block.T.tocsr()}
            else:
                self._blocks[0] = block + block.T
        if scaling == "sqrt":
            for block in self._blocks.values():
                np.sqrt(block.data, out=block.data)
        ones = np.ones(self.size, np.float32)
        totals = {offset: block @ ones for offset, block in self._blocks.items()}
        self._rows = _inverse_power(np.sum(list(totals.values()), axis=0), 0.5)
        power = _CONTEXT_POWER[scaling] / 2
        self._columns = {offset: _inverse_power(totals[-offset], power) for offset in totals}

    def contexts(self, offset: int, words: np.ndarray) -> np.ndarray:
        """C_k' X, for X of shape (words, width)."""
        result = np.zeros_like(words)
        self._add(-offset, self._columns[offset], words * self._rows[:, None], result)
        return result

    def gram(self, words: np.ndarray) -> np.ndarray:
        """C C' X, one block at a time, so that C' X is never held whole."""
        scaled = words * self._rows[:, None]
        result, contexts = np.zeros_like(words), np.empty_like(words)
        for offset, scale in self._columns.items():
            contexts.fill(0)
            self._add(-offset, scale**2, scaled, contexts)
            self._add(offset, self._rows, contexts, result)
        return result

    def _add(self, offset: int, scale: np.ndarray, dense: np.ndarray, out: np.ndarray) -> None:
        """out += diag(scale) S_k dense, with the rows shared among the threads."""
        block = self._blocks[offset]
        shares = np.linspace(0, block.nnz, 8 * self._resources.workers, endpoint=False)
        edges = np.unique([0, *np.searchsorted(block.indptr, shares), self.size])

        def work(rows: tuple[int, int]) -> None:
            _add_rows(*rows, block.indptr, block.indices, block.data, scale, dense, out)

        list(self._resources.map(work, pairwise(edges)))


def _inverse_power(totals: np.ndarray, power: float) -> np.ndarray:
    return np.power(totals, -power, out=np.zeros_like(totals), where=totals > 0)


def _block(counts: Counts, index: int) -> sparse.csr_array:
    size = len(counts.words)
    first_cells = (np.arange(size) * counts.blocks + index) * size
    starts = np.searchsorted(counts.cells, first_cells)
    pointers = np.append(0, np.cumsum(np.searchsorted(counts.cells, first_cells + size) - starts))
    columns, values = _gather(counts.cells, counts.values, first_cells, starts, pointers)
    if pointers[-1] < 2**31:
        pointers = pointers.astype(np.int32)  # Else scipy widens the columns to match.
    return sparse.csr_array((values, columns, pointers), shape=(size, size))


@njit(cache=True, nogil=True)
def _gather(
    cells: np.ndarray,
    counts: np.ndarray,
    first_cells: np.ndarray,
    starts: np.ndarray,
    pointers: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    columns, values = np.empty(pointers[-1], np.int32), np.empty(pointers[-1], np.float32)
    for row in range(len(starts)):
        for target in range(pointers[row], pointers[row + 1]):
            source = starts[row] + target - pointers[row]
            columns[target], values[target] = cells[source] - first_cells[row], counts[source]
    return columns, values


@njit(cache=True, nogil=True, fastmath=True)
def _add_rows(
    first: int,
    last: int,
    pointers: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    scale: np.ndarray,
    dense: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(first, last):
        total, at, end = out[row], pointers[row], pointers[row + 1]
        # Four rows at a time, so that their fetches from memory overlap.
        while at + 4 <= end:
            a, b = dense[columns[at]], dense[columns[at + 1]]
            c, d = dense[columns[at + 2]], dense[columns[at + 3]]
            u, v, w, x = values[at], values[at + 1], values[at + 2], values[at + 3]
            for j in range(len(total)):
                total[j] += scale[row] * (u * a[j] + v * b[j] + w * c[j] + x * d[j])
            at += 4
        for rest in range(at, end):
            a, u = dense[columns[rest]], scale[row] * values[rest]
            for j in range(len(total)):
                total[j] += u * a[j]
