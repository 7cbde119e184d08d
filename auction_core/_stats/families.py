"""Response families. Scores, means and responses all have shape (n, K).

K is 1 for gaussian and binomial, and the number of classes for multinomial.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

import numpy as np
from scipy import special

# Beyond this, probabilities are flushed: float32 denormals would slow every product after them.
_LOWEST_SCORE = -25.0


class Family(ABC):
    name: ClassVar[str]
    link: ClassVar[Literal["logit", "softmax"] | None] = None

    def encode(self, response: np.ndarray, dtype: type = float) -> np.ndarray:
        """Shape (n, K) from numbers or class codes."""
        return response.astype(dtype)[:, None]

    @abstractmethod
    def evaluate(self, scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The means, and each row's loss: its negative log-likelihood up to a constant."""

    def variance(self, mean: np.ndarray) -> np.ndarray:
        """Each class's variance function, shape (n, K)."""
        return mean * (1 - mean)

    def curvature(self, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """C, of trace 1, for which the Hessian is about X'WX (x) C when W sums the variances."""
        return np.ones((1, 1))


class Gaussian(Family):
    name = "gaussian"

    def evaluate(self, scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return scores, 0.5 * (y - scores)[:, 0] ** 2

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return np.ones_like(mean)


class Binomial(Family):
    name = "binomial"
    link = "logit"

    def evaluate(self, scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = special.expit(np.clip(scores, _LOWEST_SCORE, -_LOWEST_SCORE))
        return mean, np.logaddexp(0, (1 - 2 * y) * scores)[:, 0]


class Multinomial(Family):
    name = "multinomial"
    link = "softmax"

    def encode(self, response: np.ndarray, dtype: type = float) -> np.ndarray:
        return (np.arange(response.max() + 1)[:, None] == response).T.astype(dtype)

    def evaluate(self, scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centred = scores - scores.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(centred, _LOWEST_SCORE))
        total = odds.sum(axis=1, keepdims=True)
        return odds / total, np.log(total[:, 0]) - (centred * y).sum(axis=1)

    def curvature(self, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
        weighted = mean * weights[:, None]
        summed = np.diag(weighted.sum(axis=0)) - weighted.T @ mean
        return summed / max(np.trace(summed), 1e-12)


FAMILIES: dict[str, Family] = {item.name: item for item in (Gaussian(), Binomial(), Multinomial())}
