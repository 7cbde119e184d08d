"""The directions of a preconditioned L-BFGS.

On a quadratic they are those of conjugate gradients. Those forget their earlier steps, and so
magnify rounding until a change in the last bit of the data shows in the third digit of a fit.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

_MOST_STEPS, _MOST_NUMBERS = 100, 10_000_000


class _Step(NamedTuple):
    move: np.ndarray
    fall: np.ndarray
    """Of the slope."""
    solved_fall: np.ndarray
    curvature: float


class History:
    def __init__(self) -> None:
        self._steps: deque[_Step] = deque()
        self._last: tuple[np.ndarray, ...] = ()

    def way(self, slope: np.ndarray, solved: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Where to go from `values`. `slope` points downhill, and `solved` is it preconditioned."""
        shape = slope.shape
        slope, solved, values = (each.ravel() for each in (slope, solved, values))
        if self._last:
            self._note(values - self._last[0], self._last[1] - slope, self._last[2] - solved)
        self._last = values, slope, solved
        rest, way, shares = slope.copy(), solved.copy(), []
        for step in reversed(self._steps):
            shares.append(share := _dot(step.move, rest) / step.curvature)
            rest -= share * step.fall
            way -= share * step.solved_fall
        for step, share in zip(self._steps, reversed(shares), strict=True):
            way += (share - _dot(step.fall, way) / step.curvature) * step.move
        return way.reshape(shape)

    def _note(self, move: np.ndarray, fall: np.ndarray, solved_fall: np.ndarray) -> None:
        if not (curvature := _dot(move, fall)) > 0:
            self._steps.clear()
            return
        self._steps.append(_Step(move, fall, solved_fall, curvature))
        if len(self._steps) > min(_MOST_STEPS, max(_MOST_NUMBERS // (3 * len(move)), 1)):
            self._steps.popleft()


def _dot(first: np.ndarray, second: np.ndarray) -> float:
    """Not by BLAS, whose sum would depend on its threads."""
    return float(np.einsum("i,i->", first, second))
