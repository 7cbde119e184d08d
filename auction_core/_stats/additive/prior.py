"""What a grid's values are thought to be like before any data: the penalty on them."""

import math
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse

# The distance over which values stay alike, as a share of an axis.
_CURVE_REACH = {1: 1.0, 2: 0.5}
_SURFACE_REACH = 0.25


class Prior(NamedTuple):
    """A precision P, scaled so that the values have a mean variance of 1."""

    matrix: sparse.csr_array
    bands: np.ndarray
    """`bands[j, d]` is P[j + d, j]."""
    log_determinant: float


@lru_cache(maxsize=512)
def prior(sizes: tuple[int, ...], graded: tuple[bool, ...], order: int) -> Prior:
    """Along a graded axis, order 1 allows jumps and order 2 is smooth. Levels are independent."""
    reach = _CURVE_REACH[order] if len(sizes) == 1 else _SURFACE_REACH
    sides = [_side(size, order * each, reach) for size, each in zip(sizes, graded, strict=True)]
    matrix = sparse.csr_array(reduce(sparse.kron, [side for side, _ in sides]))
    matrix.eliminate_zeros()
    lower, cells = sparse.tril(matrix, format="coo"), math.prod(sizes)
    bands = np.zeros((cells, (lower.row - lower.col).max() + 1))
    bands[lower.col, lower.row - lower.col] = lower.data
    return Prior(matrix, bands, sum(log * cells / side.shape[0] for side, log in sides))


def _side(size: int, order: int, reach: float) -> tuple[sparse.csr_array, float]:
    """A Matérn precision on equally spaced places, (D'D + k^2)^order, and its log determinant."""
    if not order:
        return sparse.eye_array(size, format="csr"), 0.0
    steps = np.diff(np.eye(size), axis=0)
    base = steps.T @ steps + np.eye(size) * (2 * order - 1) / (reach * (size - 1)) ** 2
    precision = np.linalg.matrix_power(base, order)
    precision *= np.diag(np.linalg.inv(precision)).mean()
    return sparse.csr_array(precision), float(np.linalg.slogdet(precision)[1])
