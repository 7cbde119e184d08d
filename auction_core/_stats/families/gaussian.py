"""Least squares."""

from typing import Any

import numpy as np

from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._api.sql import Sql
from auction_core._distributed.rowwise import summed
from auction_core._stats.families._statsmodels import outcome, robust


class Gaussian(Family):
    """A number, fitted by least squares."""

    kind = "gaussian"
    quadratic = True
    unit = "units of the response"
    _changes = "{name} {verb}s"

    def evaluate(self, scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        residuals = y - scores
        return 0.5 * residuals[:, 0] ** 2, residuals

    def information(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.ones_like(scores)

    def third_moments(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        errors = (y - scores).astype(float, copy=False)
        return np.full_like(scores, np.mean(np.square(errors) * errors), float)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0].astype(float)

    def to_sql(self, sql: Sql, scores: list[Any]) -> Any:
        return scores[0]

    def dispersion(
        self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray, freedom: int
    ) -> float:
        squares, size = _sums_of_squares(scores, y, weights)
        # Once the fit is exact, what is left is rounding, and is no evidence for anything.
        rounding = (100 * np.finfo(scores.dtype).eps) ** 2 * (size / len(y))
        return max(squares / freedom, 1e4 * rounding)

    def skew(self, cubes: np.ndarray, third_moments: np.ndarray) -> float:
        """One estimate stands for all the rows, so none may cancel another, and it is doubled."""
        return 2 * float(np.maximum(-third_moments * cubes, 0).sum())

    def bounds(self, response: Response) -> tuple[float, float]:
        """One training range beyond each end."""
        low, high = float(response.values.min()), float(response.values.max())
        return low - (high - low), high + (high - low)

    def describe(self, name: str, labels: tuple[str, ...]) -> str:
        return name

    def to_statsmodels(self, x: Any, response: Response) -> Any:
        import statsmodels.api as sm

        y, weights = outcome(response), response.weights
        model = sm.OLS(y, x) if weights is None else sm.WLS(y, x, weights)
        return model.fit(**robust(response, "HC3"))


@summed
def _sums_of_squares(scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[Any, Any]:
    """Of the residuals, weighted, and of the response."""
    residuals = y - scores
    return np.vdot(residuals * weights[:, None], residuals), np.sum(y**2)
