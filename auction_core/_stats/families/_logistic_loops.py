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
    chances, tops, totals = _softmax(columns, lowest)
    losses = np.log(totals) - _less_truth(columns, truth, tops, chances)
    return losses, chances.T


@per_row
def chances_of_many(scores: np.ndarray, lowest: float) -> np.ndarray:
    return _softmax(np.ascontiguousarray(scores.T), lowest)[0].T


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
def _softmax(scores: np.ndarray, lowest: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For scores (K, n): the chances, each row's top score, and its total odds beside that."""
    classes, rows = scores.shape
    chances, tops, totals = np.empty((classes, rows)), scores[0].copy(), np.zeros(rows)
    for first in range(0, rows, _RUN):
        run = slice(first, first + _RUN)
        top, total = tops[run], totals[run]
        for k in range(1, classes):
            own = scores[k, run]
            for i in range(len(top)):
                top[i] = max(top[i], own[i])
        for k in range(classes):
            own, out = scores[k, run], chances[k, run]
            for i in range(len(top)):
                out[i] = odds = _exp(max(own[i] - top[i], lowest))
                total[i] += odds
        for k in range(classes):
            out = chances[k, run]
            for i in range(len(top)):
                out[i] /= total[i]
    return chances, tops, totals


@_jit
def _less_truth(
    scores: np.ndarray, y: np.ndarray, tops: np.ndarray, chances: np.ndarray
) -> np.ndarray:
    """Turn the chances into residuals, and return the true class's score less the top one."""
    found = np.zeros(len(tops))
    for k in range(len(scores)):
        own, truth, out = scores[k], y[k], chances[k]
        for i in range(len(tops)):
            found[i] += (own[i] - tops[i]) * truth[i]
            out[i] = truth[i] - out[i]
    return found
