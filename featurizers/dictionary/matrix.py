"""The scaled matrix of words by contexts, held as sparse square blocks."""

from itertools import pairwise

import numpy as np
from numba import njit
from scipy import sparse

from featurizers.dictionary.counts import Counts
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.settings import Settings


class ContextMatrix:
    """C = [C_k for each offset k], where C_k[w, c] = (N_k[w, c] / sqrt(n(w) m_k(c)^p))^r.

    N_k counts c at k places after w, and n and m are the totals of rows and columns. Plain `cca`
    has p = r = 1; `sqrt` has r = 1/2, and the preset's smoothing as p. The blocks S_k = N_k^r are
    stored unscaled, so that S_-k, the transpose of S_k, serves for C'. A bag has only k = 0.
    """

    def __init__(self, counts: Counts, settings: Settings, resources: Resources) -> None:
        self.size = len(counts.words)
        self._resources = resources
        self._blocks: dict[int, sparse.csr_array] = {}
        for index in range(counts.blocks):
            block = _block(counts, index)
            if counts.positional:
                self._blocks |= {index + 1: block, -index - 1: block.T.tocsr()}
            else:
                self._blocks[0] = block + block.T
        ones = np.ones(self.size, np.float32)
        totals = {offset: block @ ones for offset, block in self._blocks.items()}
        root, smoothing = (0.5, settings.smoothing) if settings.scaling == "sqrt" else (1.0, 1.0)
        for block in self._blocks.values():
            block.data **= root
        self._rows = _inverse_power(np.sum(list(totals.values()), axis=0), root / 2)
        self._columns = {k: _inverse_power(totals[-k], root * smoothing / 2) for k in totals}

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
        at, end, factor = pointers[row], pointers[row + 1], scale[row]
        # Four rows at a time, so that their fetches from memory overlap.
        while at + 4 <= end:
            a, b, c, d = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
            u, v, w, x = values[at], values[at + 1], values[at + 2], values[at + 3]
            for j in range(out.shape[1]):
                four = u * dense[a, j] + v * dense[b, j] + w * dense[c, j] + x * dense[d, j]
                out[row, j] += factor * four
            at += 4
        for rest in range(at, end):
            a, u = columns[rest], factor * values[rest]
            for j in range(out.shape[1]):
                out[row, j] += u * dense[a, j]
