"""Compiled sums into a block of scores, which spare prediction its large temporary arrays."""

import numpy as np

from auction_core._api.jit import jit

_jit = jit()


@_jit
def add_rows(total: np.ndarray, table: np.ndarray, codes: np.ndarray) -> None:
    """total += table[codes]"""
    for row in range(len(total)):
        target, source = total[row], table[codes[row]]
        for k in range(len(target)):
            target[k] += source[k]


@_jit
def add_product(
    total: np.ndarray,
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    weights: np.ndarray,
) -> None:
    """total += matrix @ weights, for a CSR matrix."""
    for row in range(len(total)):
        target = total[row]
        for entry in range(indptr[row], indptr[row + 1]):
            value, source = data[entry], weights[indices[entry]]
            for k in range(len(target)):
                target[k] += value * source[k]


@_jit
def add_leaves(
    total: np.ndarray,
    x: np.ndarray,
    roots: np.ndarray,
    scores: np.ndarray,
    leaves: np.ndarray,
    splits: tuple[np.ndarray, ...],
) -> None:
    """total[:, scores[t]] += the leaf of tree t that each row of x reaches, as `Trees` says."""
    reads, thresholds, sets, members, left, right = splits
    for first in range(0, len(x), 256):  # A block of rows stays in the cache for every tree.
        for tree in range(len(roots)):
            for row in range(first, min(first + 256, len(x))):
                node = roots[tree]
                while node >= 0:
                    value, among = x[row, reads[node]], sets[node]
                    goes = value <= thresholds[node] if among < 0 else members[among, int(value)]
                    node = left[node] if goes else right[node]
                total[row, scores[tree]] += leaves[-1 - node]
