"""What a grid's values are thought to be like before any data: the penalty on them."""

import math
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

# The distance over which values stay alike, as a share of an axis.
_CURVE_REACH = {1: 1.0, 2: 0.5}
_SURFACE_REACH = 0.25


class Prior(NamedTuple):
    """A precision P, scaled so that the values have a mean variance of 1."""

    bands: np.ndarray
    """`bands[j, d]` is P[j + d, j]."""
    used: np.ndarray
    """The values of d for which that is not all zero."""
    log_determinant: float


@lru_cache(maxsize=512)
def prior(sizes: tuple[int, ...], graded: tuple[bool, ...], order: int) -> Prior:
    """Along a graded axis, order 1 allows jumps and order 2 is smooth. Levels are independent."""
    reach = _CURVE_REACH[order] if len(sizes) == 1 else _SURFACE_REACH
    sides = [_side(size, order * each, reach) for size, each in zip(sizes, graded, strict=True)]
    cells = math.prod(sizes)
    diagonals, stride = {0: np.ones(1)}, cells
    for size, (own, _) in zip(sizes, sides, strict=True):  # The Kronecker product, by diagonals.
        stride //= size
        outer, diagonals = diagonals, {}
        for (at, first), (step, second) in product(outer.items(), own.items()):
            place = at + step * stride
            diagonals[place] = diagonals.get(place, 0) + np.outer(first, second).ravel()
    used = np.array(sorted(at for at, entries in diagonals.items() if at >= 0 and entries.any()))
    bands = np.zeros((cells, used[-1] + 1))
    for at in used.tolist():
        bands[:, at] = diagonals[at]
    logs = (log * cells / size for size, (_, log) in zip(sizes, sides, strict=True))
    return Prior(bands, used, sum(logs))


@lru_cache(maxsize=512)
def _side(size: int, order: int, reach: float) -> tuple[dict[int, np.ndarray], float]:
    """A Matérn precision on equally spaced places, (D'D + k^2)^order, and its log determinant.

    The precision is given by its diagonals: at [d][j], the entry (j + d, j), or else zero.
    """
    if not order:
        return {0: np.ones(size)}, 0.0
    steps = np.diff(np.eye(size), axis=0)
    base = steps.T @ steps + np.eye(size) * (2 * order - 1) / (reach * (size - 1)) ** 2
    precision = np.linalg.matrix_power(base, order)
    precision *= np.diag(np.linalg.inv(precision)).mean()
    padded = np.pad(precision, [(order, order), (0, 0)])
    diagonals = {d: padded.diagonal(-order - d)[:size] for d in range(-order, order + 1)}
    return diagonals, float(np.linalg.slogdet(precision)[1])
