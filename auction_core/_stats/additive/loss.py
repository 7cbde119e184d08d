"""A family's loss on weighted rows, as a penalised fit needs it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from auction_core._api.family import Family
from auction_core._distributed.rowwise import summed

# A row that is beyond its bound has no curvature, but a step could well bring it back.
_WEIGHT_BEYOND = 0.1
_LEAST_WEIGHT = 1e-9


class Point(NamedTuple):
    scores: np.ndarray
    loss: float
    residuals: np.ndarray
    """Minus the slope of `loss` in the scores."""


@dataclass(frozen=True)
class Loss:
    family: Family
    y: np.ndarray
    shares: np.ndarray
    bounds: tuple[float, float] | None = None
    """Predictions will be clipped to these, so a response that lies on one is met by any score
    beyond it. For a quadratic family only."""

    @property
    def quadratic(self) -> bool:
        return self.family.quadratic and self.bounds is None

    def at(self, scores: np.ndarray) -> Point:
        with np.errstate(over="ignore", invalid="ignore"):  # A trial step may be far too long.
            losses, residuals = self.family.evaluate(self._met(scores), self.y)
            return Point(scores, float(losses @ self.shares), residuals * self.shares[:, None])

    def weights(self, scores: np.ndarray) -> np.ndarray:
        weights = np.maximum(self.family.information(scores, self.y), _LEAST_WEIGHT)
        if self.bounds:
            weights = np.where(self._met(scores) == scores, weights, _WEIGHT_BEYOND * weights)
        return weights * self.shares[:, None]

    def dispersion(self, scores: np.ndarray, penalty: float, free: int) -> float:
        """The variance of a sum of residuals over its weight. `penalty`, the size of the penalised
        values, makes up for what they have taken from the residuals; `free` counts the others."""
        met = self._met(scores)
        # A row beyond its bound has no residual, and counting it would make the noise seem small.
        beyond, first, second = _outline(scores, met)
        freedom = max(len(scores) - beyond - free, 1)
        found = self.family.dispersion(met, self.y, self.shares, freedom)
        if found is None:
            return self._unequal
        spread = second / scores.size - (first / scores.size) ** 2
        return self._unequal * max(found + penalty / freedom, 1e-20 * spread, 1e-200)

    @cached_property
    def _unequal(self) -> float:
        return float(np.square(self.shares).mean())

    def _met(self, scores: np.ndarray) -> np.ndarray:
        if self.bounds is None:
            return scores
        clipped = scores.clip(*self.bounds)
        return np.where(clipped == self.y, clipped, scores)


@summed
def _outline(scores: np.ndarray, met: np.ndarray) -> tuple[int, float, float]:
    """How many scores are beyond a bound, and the sums of them all and of their squares."""
    return int((met != scores).sum()), float(scores.sum()), float(np.square(scores).sum())
