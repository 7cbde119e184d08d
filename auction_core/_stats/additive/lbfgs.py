"""The search directions of a preconditioned L-BFGS.

On a quadratic they are those of conjugate gradients. Those forget their earlier steps, and so
magnify rounding until a change in the last bit of the data shows in the third digit of a fit.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

_MOST_STEPS, _MOST_NUMBERS = 100, 10_000_000


class _CorrectionPair(NamedTuple):
    step: np.ndarray
    gradient_change: np.ndarray
    preconditioned_change: np.ndarray
    curvature: float


class LBFGS:
    def __init__(self) -> None:
        self._pairs: deque[_CorrectionPair] = deque()
        self._last: tuple[np.ndarray, ...] = ()

    def direction(
        self, descent: np.ndarray, preconditioned: np.ndarray, values: np.ndarray
    ) -> np.ndarray:
        """The two-loop recursion at `values`, where `descent` is the negative gradient."""
        shape = descent.shape
        descent, preconditioned, values = (a.ravel() for a in (descent, preconditioned, values))
        if last := self._last:
            self._remember(values - last[0], last[1] - descent, last[2] - preconditioned)
        self._last = values, descent, preconditioned
        rest, direction, alphas = descent.copy(), preconditioned.copy(), []
        for pair in reversed(self._pairs):
            alphas.append(alpha := _dot(pair.step, rest) / pair.curvature)
            rest -= alpha * pair.gradient_change
            direction -= alpha * pair.preconditioned_change
        for pair, alpha in zip(self._pairs, reversed(alphas), strict=True):
            beta = _dot(pair.gradient_change, direction) / pair.curvature
            direction += (alpha - beta) * pair.step
        return direction.reshape(shape)

    def _remember(self, step: np.ndarray, change: np.ndarray, preconditioned: np.ndarray) -> None:
        if not (curvature := _dot(step, change)) > 0:
            self._pairs.clear()
            return
        self._pairs.append(_CorrectionPair(step, change, preconditioned, curvature))
        if len(self._pairs) > min(_MOST_STEPS, max(_MOST_NUMBERS // (3 * len(step)), 1)):
            self._pairs.popleft()


def _dot(first: np.ndarray, second: np.ndarray) -> float:
    """Not by BLAS, whose sum would depend on its threads."""
    return float(np.einsum("i,i->", first, second))
