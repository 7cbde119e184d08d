"""Compiled sums into a block of scores, which spare prediction its large temporary arrays."""

import numba
import numpy as np

_jit = numba.njit(cache=True, nogil=True)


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
