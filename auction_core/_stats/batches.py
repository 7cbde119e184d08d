"""The columns of a final fit, held in the forms that are cheapest to take batches of rows from."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from auction_core._api.jit import jit

_jit = jit(fastmath=True)


@dataclass(frozen=True)
class Batches:
    """Dense blocks `table[codes]` side by side, and one sparse block, all in float32."""

    blocks: list[tuple[np.ndarray, np.ndarray]]
    """(table, codes). A block that depends on one word has a row for each distinct word."""
    indicators: sparse.csr_array
    steady: int = 0
    """So many of the first blocks are never masked."""

    @property
    def matrix(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.indicators.data, self.indicators.indices, self.indicators.indptr

    @property
    def width(self) -> int:
        return sum(table.shape[1] for table, _ in self.blocks)

    def mean_squares(self) -> np.ndarray:
        """Of each dense column."""
        parts = [np.empty(0, np.float32)]
        for table, codes in self.blocks:
            shares = (np.bincount(codes, minlength=len(table)) / len(codes)).astype(np.float32)
            parts.append(np.einsum("i,ij,ij->j", shares, table, table))
        return np.concatenate(parts)

    def gather(self, rows: np.ndarray, masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The dense columns on `rows`, each row times a random stretch of `masks`."""
        out, edge = np.empty((len(rows), self.width), np.float32), 0
        offsets = rng.integers(0, len(masks) - self.width, len(rows))
        for at, (table, codes) in enumerate(self.blocks):
            if at < self.steady:
                out[:, edge : edge + table.shape[1]] = table[codes[rows]]
            else:
                _copy_masked(table, codes[rows], masks, offsets, out, edge)
            edge += table.shape[1]
        return out


@_jit
def _copy_masked(
    table: np.ndarray,
    codes: np.ndarray,
    masks: np.ndarray,
    offsets: np.ndarray,
    out: np.ndarray,
    edge: int,
) -> None:
    width = table.shape[1]
    for row in range(len(codes)):
        source, target = table[codes[row]], out[row, edge : edge + width]
        mask = masks[offsets[row] + edge : offsets[row] + edge + width]
        for column in range(width):
            target[column] = source[column] * mask[column]


@_jit
def add_sparse_scores(
    scores: np.ndarray,
    rows: np.ndarray,
    matrix: tuple[np.ndarray, np.ndarray, np.ndarray],
    masks: np.ndarray,
    weights: np.ndarray,
) -> None:
    """scores += (matrix[rows] * masks) @ weights, with `masks` read in turn and cyclically."""
    data, indices, indptr = matrix
    drawn = 0
    for at in range(len(rows)):
        target = scores[at]
        for entry in range(indptr[rows[at]], indptr[rows[at] + 1]):
            value = data[entry] * masks[drawn]
            drawn = drawn + 1 if drawn + 1 < len(masks) else 0
            if value:
                source = weights[indices[entry]]
                for k in range(len(target)):
                    target[k] += value * source[k]


@_jit
def sparse_adagrad_step(
    gradient: np.ndarray,
    counts: np.ndarray,
    rows: np.ndarray,
    matrix: tuple[np.ndarray, np.ndarray, np.ndarray],
    masks: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
    decay: np.ndarray,
    spreads: np.ndarray,
    rate: float,
) -> None:
    """The update that goes with `add_sparse_scores`, with one step size for each column.

    `decay` is a column's ridge divided by its number of entries, so an epoch applies it once.
    `counts` says how many rows each row stands for.
    """
    data, indices, indptr = matrix
    drawn = 0
    for at in range(len(rows)):
        slope, size = gradient[at], np.float32(0)
        for k in range(len(slope)):
            size += slope[k] * slope[k]
        for entry in range(indptr[rows[at]], indptr[rows[at] + 1]):
            value, column = data[entry] * masks[drawn], indices[entry]
            drawn = drawn + 1 if drawn + 1 < len(masks) else 0
            if value:
                squares[column] += value * value * size
                step = np.float32(rate) * spreads[column] / np.sqrt(squares[column])
                keep = np.float32(1) / (np.float32(1) + step * decay[column] * counts[at])
                target = weights[column]
                for k in range(len(slope)):
                    target[k] = (target[k] - step * value * slope[k]) * keep
