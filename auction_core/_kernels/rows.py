"""Arithmetic on one row of a matrix, in which `chain.py` and `runs.py` are written.

This module is never compiled. Compiled code has the inline loops of `rows.pxd` in its place.
"""

import numpy as np


def add(x: np.ndarray, t: int, share: float, y: np.ndarray, s: int, column: int) -> None:
    x[t] += share * y[s, column : column + x.shape[1]]


def blend(x: np.ndarray, t: int, keep: float, y: np.ndarray, s: int, column: int) -> None:
    x[t] = keep * x[t] + (1 - keep) * y[s, column : column + x.shape[1]]


def clear(x: np.ndarray, t: int) -> None:
    x[t] = 0


def scale(x: np.ndarray, t: int, factor: float) -> None:
    x[t] *= factor


def to_odds(x: np.ndarray, lowest: float) -> float:
    """Turns every row of log odds into odds against its best, and returns the sum of those bests.

    None counts as further than `lowest` from the best.
    """
    tops = x.max(axis=1, keepdims=True)
    np.exp(np.maximum(x - tops, lowest), out=x)
    return tops.sum()


def multiply(x: np.ndarray, t: int, y: np.ndarray, s: int) -> None:
    x[t] *= y[s]


def dot(x: np.ndarray, t: int, y: np.ndarray, s: int) -> float:
    return x[t].dot(y[s])


def product(
    x: np.ndarray, t: int, y: np.ndarray, s: int, matrix: np.ndarray, reach: np.ndarray
) -> None:
    """Row j of the matrix is 0 outside the columns from `reach[j, 0]` to `reach[j, 1]`."""
    x[t] = y[s].dot(matrix)


def max_sum(
    x: np.ndarray, t: int, y: np.ndarray, s: int, matrix: np.ndarray, reach: np.ndarray
) -> None:
    """As `product`, for logarithms and with the maximum in place of the sum."""
    x[t] = (y[s, :, None] + matrix).max(axis=0)


def argmax_sum(x: np.ndarray, t: int, y: np.ndarray, s: int) -> int:
    return (x[t] + y[s]).argmax()
