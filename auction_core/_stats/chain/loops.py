"""The compiled loops of a chain's descent.

They allocate nothing and use no array expressions, which would take numba seconds to compile.
Sparse rows come as CSR parts. Indices are unsigned, which lets the compiler vectorise a row.
"""

import numpy as np

from auction_core._api.jit import jit

Matrix = tuple[np.ndarray, np.ndarray, np.ndarray]
_jit = jit(fastmath=True)
_LANES = 4


def padded(count: int) -> int:
    """The width to give a row of scores or weights, so that it is a whole number of vectors."""
    return -(-count // _LANES) * _LANES


@_jit
def copy_dense(
    table: np.ndarray,
    codes: np.ndarray,
    centres: np.ndarray,
    units: np.ndarray,
    masks: np.ndarray,
    offsets: np.ndarray,
    out: np.ndarray,
    edge: int,
) -> None:
    """out[:, edge:] = (table[codes] - centres) * units, times the masks from each row's offset."""
    width, first = np.uint64(table.shape[1]), np.uint64(edge)
    for row in range(len(codes)):
        code, mask = np.uint64(codes[row]), np.uint64(offsets[row])
        for column in range(width):
            at = first + column
            out[row, at] = (table[code, column] - centres[at]) * units[at] * masks[mask + at]


@_jit
def copy_sparse(
    matrix: Matrix, rows: np.ndarray, units: np.ndarray, masks: np.ndarray, out: Matrix
) -> None:
    """out = matrix[rows] * units * masks, less its zeros. `masks` is read in turn, cyclically."""
    data, indices, indptr = matrix
    values, columns, edges = out
    drawn = count = edges[0] = 0
    for at in range(len(rows)):
        for entry in range(np.uint64(indptr[rows[at]]), np.uint64(indptr[rows[at] + 1])):
            values[count] = data[entry] * masks[drawn]
            columns[count] = indices[entry]
            count += values[count] != 0
            drawn = drawn + 1 if drawn + 1 < len(masks) else 0
        edges[at + 1] = count
    for entry in range(count if len(units) else 0):
        values[entry] *= units[columns[entry]]


@_jit
def add_sparse_scores(scores: np.ndarray, matrix: Matrix, weights: np.ndarray) -> None:
    """scores += matrix @ weights"""
    values, columns, edges = matrix
    width = np.uint64(weights.shape[1])
    for row in range(len(scores)):
        at, end = edges[row], edges[row + 1]
        # Four entries at a time, so that their fetches from memory overlap.
        while at + 4 <= end:
            a, b, c, d = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
            u, v, w, x = values[at], values[at + 1], values[at + 2], values[at + 3]
            for k in range(width):
                scores[row, k] += (
                    u * weights[a, k] + v * weights[b, k] + w * weights[c, k] + x * weights[d, k]
                )
            at += 4
        for entry in range(at, end):
            value, column = values[entry], np.uint32(columns[entry])
            for k in range(width):
                scores[row, k] += value * weights[column, k]


@_jit
def add_sparse_squares(totals: np.ndarray, matrix: Matrix, by_row: np.ndarray) -> None:
    """totals += square(matrix).T @ by_row"""
    values, columns, edges = matrix
    width = np.uint64(totals.shape[1])
    for row in range(len(by_row)):
        for entry in range(edges[row], edges[row + 1]):
            square, column = values[entry] * values[entry], np.uint32(columns[entry])
            for k in range(width):
                totals[column, k] += square * by_row[row, k]


@_jit
def sparse_adagrad_step(
    gradient: np.ndarray,
    counts: np.ndarray,
    matrix: Matrix,
    weights: np.ndarray,
    notes: np.ndarray,
    rate: np.float32,
) -> None:
    """The update that goes with `add_sparse_scores`, with one step size for each column.

    `notes` has each column's sum of squared gradients, its prior's spread, and its ridge divided by
    its number of entries, so that an epoch applies it once. `counts` says how many rows each row
    stands for.
    """
    values, columns, edges = matrix
    width, one = np.uint64(weights.shape[1]), np.float32(1)
    for row in range(len(gradient)):
        size = np.float32(0)
        for k in range(width):
            size += gradient[row, k] * gradient[row, k]
        for entry in range(edges[row], edges[row + 1]):
            value, column = values[entry], np.uint32(columns[entry])
            notes[column, 0] += value * value * size
            step = rate * notes[column, 1] / np.sqrt(notes[column, 0])
            keep = one / (one + step * notes[column, 2] * counts[row])
            pull = -step * value * keep
            for k in range(width):
                weights[column, k] = keep * weights[column, k] + pull * gradient[row, k]
