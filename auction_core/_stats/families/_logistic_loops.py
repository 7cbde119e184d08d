"""The logistic families on column-major scores in double precision, in one compiled pass.

NumPy takes a double's exponential and logarithm one value at a time on most processors. Here their
arguments are bounded, so polynomials serve, to about 1e-14, and those are vectorised.
"""

import math

import numba
import numpy as np

from auction_core._api.jit import jit_with
from auction_core._distributed.rowwise import per_row

# With no check for a zero divisor, loops that divide are vectorised.
_jit = jit_with(fastmath={"contract"}, error_model="numpy")
_inline = numba.njit(inline="always")

_EXP = np.array([1 / math.factorial(power) for power in range(12)])
_ATANH = 1 / np.arange(1.0, 32, 2)
_RUN = 256  # rows whose scores stay in the cache


@per_row
def of_two(scores: np.ndarray, y: np.ndarray, lowest: float) -> tuple[np.ndarray, np.ndarray]:
    """The losses and the residuals."""
    losses, residuals = np.empty(len(y)), np.empty((len(y), 1))
    _binomial(scores.ravel(), y.ravel(), lowest, losses, residuals[:, 0])
    return losses, residuals


@per_row
def chance_of_two(scores: np.ndarray, lowest: float) -> np.ndarray:
    _expit(scores.ravel(), lowest, chances := np.empty(len(scores)))
    return chances[:, None]


@per_row
def of_many(scores: np.ndarray, y: np.ndarray, lowest: float) -> tuple[np.ndarray, np.ndarray]:
    """The losses and the residuals."""
    columns, truth = np.ascontiguousarray(scores.T), np.ascontiguousarray(y.T)
    residuals, leads, totals = _softmax(columns, truth, lowest)
    return np.log(totals) - leads, residuals.T


@per_row
def chances_of_many(scores: np.ndarray, lowest: float) -> np.ndarray:
    columns = np.ascontiguousarray(scores.T)
    return _softmax(columns, columns[:0], lowest)[0].T


@_inline
def _exp(x: float) -> float:
    """For x from about -30 to 0."""
    x *= 1 / 128
    square = x * x
    fourth = square * square
    value = _cubic(_EXP, 0, x) + fourth * (_cubic(_EXP, 4, x) + fourth * _cubic(_EXP, 8, x))
    for _ in range(7):
        value *= value
    return value


@_inline
def _log1p(x: float) -> float:
    """For x from 0 to 1. It is 2 atanh(z)."""
    z = x / (2 + x)
    u = z * z
    fourth = (u * u) * (u * u)
    high = _cubic(_ATANH, 8, u) + fourth * _cubic(_ATANH, 12, u)
    return 2 * z * (_cubic(_ATANH, 0, u) + fourth * (_cubic(_ATANH, 4, u) + fourth * high))


@_inline
def _cubic(series: np.ndarray, at: int, x: float) -> float:
    """Four terms of a series. Written out like this, they wait little on each other."""
    return series[at] + x * series[at + 1] + x * x * (series[at + 2] + x * series[at + 3])


@_jit
def _expit(scores: np.ndarray, lowest: float, out: np.ndarray) -> None:
    for i in range(len(scores)):
        odds = _exp(max(-abs(scores[i]), lowest))
        out[i] = (1.0 if scores[i] > 0 else odds) / (1 + odds)


@_jit
def _binomial(
    scores: np.ndarray, y: np.ndarray, lowest: float, losses: np.ndarray, residuals: np.ndarray
) -> None:
    for i in range(len(scores)):
        score = scores[i]
        odds = _exp(max(-abs(score), lowest))
        against = (1 - 2 * y[i]) * score
        losses[i] = _log1p(odds) + 0.5 * (against + abs(against))
        residuals[i] = y[i] - (1.0 if score > 0 else odds) / (1 + odds)


@_jit
def _softmax(
    scores: np.ndarray, y: np.ndarray, lowest: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For scores and y (K, n): the residuals, the true class's score less each row's top one, and
    the row's total odds beside that. For an empty y, the chances stand in the residuals' place."""
    classes, rows = scores.shape
    found, leads, totals = np.empty((classes, rows)), np.zeros(rows), np.zeros(rows)
    for first in range(0, rows, _RUN):
        run = slice(first, first + _RUN)
        top, lead, total = scores[0, run].copy(), leads[run], totals[run]
        for k in range(1, classes):
            own = scores[k, run]
            for i in range(len(top)):
                top[i] = max(top[i], own[i])
        for k in range(classes):
            own, out = scores[k, run], found[k, run]
            for i in range(len(top)):
                out[i] = odds = _exp(max(own[i] - top[i], lowest))
                total[i] += odds
        for k in range(classes):
            out = found[k, run]
            for i in range(len(top)):
                out[i] /= total[i]
        for k in range(len(y)):
            own, truth, out = scores[k, run], y[k, run], found[k, run]
            for i in range(len(top)):
                lead[i] += (own[i] - top[i]) * truth[i]
                out[i] = truth[i] - out[i]
    return found, leads, totals
