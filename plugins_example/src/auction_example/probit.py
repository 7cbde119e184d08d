"""A family of the example's own: two classes, with a normal threshold in place of a logistic."""

import numpy as np
from scipy import special

from auction_core import DataError, Family, Response


class Probit(Family):
    """Two classes. The second has the probability Phi(score)."""

    kind = "example.probit"
    classes = True
    unit = "probits"

    def suited_to(self, response: Response) -> Family:
        if len(response.labels) != 2:
            raise DataError(f"a probit needs two classes, and {response.name} has more")
        return self

    def evaluate(self, scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sign = 2 * y - 1
        return -special.log_ndtr(sign * scores)[:, 0], sign * _hazard(sign * scores)

    def information(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        return _hazard(scores) * _hazard(-scores)

    def third_moments(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.information(scores, y) * (_hazard(scores) - _hazard(-scores))

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return special.ndtr(np.hstack([-scores, scores]))

    def describe(self, name: str, labels: tuple[str, ...]) -> str:
        return f"The probit of {name} = {labels[1]}"


def _hazard(scores: np.ndarray) -> np.ndarray:
    """phi / Phi, in a form that holds far into either tail."""
    return np.sqrt(2 / np.pi) / special.erfcx(-scores / np.sqrt(2))
