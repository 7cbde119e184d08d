"""The screen's sums for a table's candidates, in as few passes over their values as possible."""

from functools import reduce
from operator import add
from typing import Any

import numpy as np

from auction_core._api.jit import jit
from auction_core._arrays import is_sparse
from auction_core._runtime.threads import by_runs

_jit = jit(fastmath={"contract", "reassoc"})


def suits(block: Any) -> bool:
    """Whether it is in double precision, with each column's values together."""
    by_column = block.format == "csc" if is_sparse(block) else block.flags.f_contiguous
    return bool(by_column and block.dtype == np.float64)


@_jit
def centre(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Take from each row of `columns` its first value and then its mean, and return both."""
    firsts, means = np.empty(len(columns)), np.empty(len(columns))
    for j in range(len(columns)):
        column = columns[j]
        firsts[j] = first = column[0]
        for i in range(len(column)):
            column[i] -= first
        total = 0.0
        for i in range(len(column)):
            total += column[i]
        means[j] = mean = total / len(column)
        for i in range(len(column)):
            column[i] -= mean
    return firsts, means


def for_screen(
    block: Any,
    weighted: np.ndarray,
    variances: np.ndarray,
    weights: np.ndarray,
    vectors: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """For Z (n, m): weights' Z^2, variances' Z^2, vectors' W Z and weighted' Z."""
    errors, spreads = np.ascontiguousarray(weighted.T), np.ascontiguousarray(variances.T)
    if is_sparse(block):
        values, rows, edges = block.data, block.indices.astype(np.uint64), block.indptr.astype(int)
        squares, pulls = values * values, values * weights.take(block.indices)
        return (
            _sparse_sums(squares, rows, edges, np.ascontiguousarray(weights[None]))[0],
            _sparse_sums(squares, rows, edges, spreads),
            _sparse_sums(pulls, rows, edges, vectors.T),
            _sparse_sums(values, rows, edges, errors),
        )

    def of_run(run: slice) -> tuple[np.ndarray, ...]:
        pulls = np.empty((block.shape[1], run.stop - run.start))
        size, variance, score = _dense_sums(block.T, weights, spreads, errors, run.start, pulls)
        return size, variance, (pulls @ vectors[run]).T, score

    return tuple(reduce(add, own) for own in zip(*by_runs(of_run, len(block)), strict=True))


@_jit
def _dense_sums(
    columns: np.ndarray,
    weights: np.ndarray,
    spreads: np.ndarray,
    errors: np.ndarray,
    first: int,
    pulls: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For as many rows from `first` as `pulls` has room for, which it fills with W Z."""
    shape, run = (len(errors), len(columns)), slice(first, first + pulls.shape[1])
    weights = weights[run]
    sizes, variances, scores = np.empty(len(columns)), np.empty(shape), np.empty(shape)
    for j in range(len(columns)):
        column, pull, size = columns[j, run], pulls[j], 0.0
        for i in range(len(column)):
            pull[i] = value = column[i] * weights[i]
            size += value * column[i]
        sizes[j] = size
        for k in range(len(errors)):
            spread, error, variance, score = spreads[k, run], errors[k, run], 0.0, 0.0
            for i in range(len(column)):
                variance += column[i] * column[i] * spread[i]
                score += column[i] * error[i]
            variances[k, j], scores[k, j] = variance, score
    return sizes, variances, scores


@_jit
def _sparse_sums(
    values: np.ndarray, rows: np.ndarray, edges: np.ndarray, others: np.ndarray
) -> np.ndarray:
    """others @ Z, for Z in CSC form."""
    out = np.empty((len(others), len(edges) - 1))
    for k in range(len(others)):
        other = others[k]
        for j in range(len(edges) - 1):
            total = 0.0
            for entry in range(np.uint64(edges[j]), np.uint64(edges[j + 1])):
                total += values[entry] * other[rows[entry]]
            out[k, j] = total
    return out
