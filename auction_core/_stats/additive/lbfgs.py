"""The search directions of a preconditioned L-BFGS.

On a quadratic they are those of conjugate gradients. Those forget their earlier steps, and so
magnify rounding until a change in the last bit of the data shows in the third digit of a fit.
"""

import numpy as np

from auction_core._api.jit import jit

_MOST_STEPS, _MOST_NUMBERS = 100, 10_000_000

# Not BLAS, whose sums would depend on its threads.
_jit = jit(fastmath={"contract", "reassoc"})


class LBFGS:
    def __init__(self) -> None:
        self._pairs = np.empty((0, 3, 0))
        """A ring of steps, each with its change of the gradient, plain and preconditioned."""
        self._curvatures = np.empty(0)
        self._count = 0
        """The pairs since it last forgot them all."""
        self._last: tuple[np.ndarray, ...] = ()

    def direction(
        self, descent: np.ndarray, preconditioned: np.ndarray, values: np.ndarray
    ) -> np.ndarray:
        """The two-loop recursion at `values`, where `descent` is the negative gradient."""
        shape = descent.shape
        descent, preconditioned, values = (a.ravel() for a in (descent, preconditioned, values))
        if last := self._last:
            self._remember(values - last[0], last[1] - descent, last[2] - preconditioned)
        else:
            room = min(_MOST_STEPS, max(_MOST_NUMBERS // (3 * len(values)), 1))
            self._pairs, self._curvatures = np.empty((room, 3, len(values))), np.empty(room)
        self._last = values, descent, preconditioned
        direction = preconditioned.copy()
        _two_loops(self._pairs, self._curvatures, self._count, descent.copy(), direction)
        return direction.reshape(shape)

    def _remember(self, step: np.ndarray, change: np.ndarray, preconditioned: np.ndarray) -> None:
        if not (curvature := _dot(step, change)) > 0:
            self._count = 0
            return
        at, self._count = self._count % len(self._pairs), self._count + 1
        self._pairs[at], self._curvatures[at] = (step, change, preconditioned), curvature


@_jit
def _two_loops(
    pairs: np.ndarray, curvatures: np.ndarray, count: int, rest: np.ndarray, direction: np.ndarray
) -> None:
    room = len(pairs)
    first, alphas = max(count - room, 0), np.empty(room)
    for turn in range(count - 1, first - 1, -1):
        at = turn % room
        alphas[at] = alpha = _dot(pairs[at, 0], rest) / curvatures[at]
        for i in range(len(rest)):
            rest[i] -= alpha * pairs[at, 1, i]
            direction[i] -= alpha * pairs[at, 2, i]
    for turn in range(first, count):
        at = turn % room
        share = alphas[at] - _dot(pairs[at, 1], direction) / curvatures[at]
        for i in range(len(rest)):
            direction[i] += share * pairs[at, 0, i]


@_jit
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total
