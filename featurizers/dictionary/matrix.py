"""The scaled matrix of words by contexts, held as sparse square blocks."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from auction_core import jit
from featurizers.dictionary.counts import Counts
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.settings import Settings


class ContextMatrix:
    """C = [C_k for each offset k], where C_k[w, c] = (N_k[w, c] / sqrt(n(w) m_k(c)^p))^r.

    N_k counts c at k places after w, and n and m are the totals of rows and columns. Plain `cca`
    has p = r = 1; `sqrt` has r = 1/2, and the preset's smoothing as p. The blocks S_k = N_k^r are
    stored unscaled, so that S_-k, the transpose of S_k, serves for C'. A bag has only k = 0.
    """

    def __init__(
        self, blocks: list[sparse.csr_array], settings: Settings, resources: Resources
    ) -> None:
        """Takes over `blocks`, which come from `blocks_of`."""
        self.size = blocks[0].shape[0]
        self._resources = resources
        self._blocks: dict[int, sparse.csr_array] = {}
        if settings.positional:
            for gap, block in enumerate(blocks, 1):
                self._blocks |= {gap: block, -gap: block.T.tocsr()}
        else:
            self._blocks[0] = _symmetric(blocks.pop())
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


def blocks_of(counts: Counts) -> list[sparse.csr_array]:
    return [_block(counts, index) for index in range(counts.blocks)]


def _symmetric(upper: sparse.csr_array) -> sparse.csr_array:
    """upper + upper', in no more memory than the result: scipy's sum would take twice that."""
    sizes = np.diff(upper.indptr) + _column_sizes(upper.indices, upper.shape[0])
    pointers = _narrowed(np.append(0, np.cumsum(sizes - (upper.diagonal() > 0))))
    columns, values = _mirror(upper.indptr, upper.indices, upper.data, pointers)
    return sparse.csr_array((values, columns, pointers), shape=upper.shape)


@jit()
def _column_sizes(indices: np.ndarray, size: int) -> np.ndarray:
    """numpy's bincount would first copy the indices into 64 bits."""
    sizes = np.zeros(size, np.int64)
    for column in indices:
        sizes[column] += 1
    return sizes


@jit()
def _mirror(
    starts: np.ndarray, indices: np.ndarray, data: np.ndarray, pointers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    columns, values = np.empty(pointers[-1], np.int32), np.empty(pointers[-1], np.float32)
    free = pointers.copy()
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            column, value = indices[at], data[at]
            columns[free[row]], values[free[row]] = column, value * (1 + (column == row))
            free[row] += 1
            if column != row:
                columns[free[column]], values[free[column]] = row, value
                free[column] += 1
    return columns, values


def _narrowed(pointers: np.ndarray) -> np.ndarray:
    """In 32 bits if they fit, or else scipy widens the columns to match."""
    return pointers.astype(np.int32) if pointers[-1] < 2**31 else pointers


def _block(counts: Counts, index: int) -> sparse.csr_array:
    size = len(counts.words)
    first_cells = (np.arange(size) * counts.blocks + index) * size
    starts = np.searchsorted(counts.cells, first_cells)
    pointers = np.append(0, np.cumsum(np.searchsorted(counts.cells, first_cells + size) - starts))
    columns, values = _gather(counts.cells, counts.values, first_cells, starts, pointers)
    return sparse.csr_array((values, columns, _narrowed(pointers)), shape=(size, size))


@jit()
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


@jit(fastmath=True)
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
    width = out.shape[1]
    for row in range(first, last):
        at, end, factor = pointers[row], pointers[row + 1], scale[row]
        # Four rows at a time, so that their fetches from memory overlap.
        while at + 4 <= end:
            a, b, c, d = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
            u, v, w, x = values[at], values[at + 1], values[at + 2], values[at + 3]
            for j in range(width):
                four = u * dense[a, j] + v * dense[b, j] + w * dense[c, j] + x * dense[d, j]
                out[row, j] += factor * four
            at += 4
        for rest in range(at, end):
            a, u = columns[rest], factor * values[rest]
            for j in range(width):
                out[row, j] += u * dense[a, j]
