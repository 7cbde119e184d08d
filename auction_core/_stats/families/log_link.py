"""Counts and amounts: the log of the mean is the score, and the variance is a power of the mean."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field
from scipy import special

from auction_core._api.chart import Chart
from auction_core._api.errors import DataError
from auction_core._api.family import Family
from auction_core._api.feature import Transform
from auction_core._api.metrics import number_scores
from auction_core._api.response import Response
from auction_core._api.sql import Sql
from auction_core._recipes.linear import InverseLink
from auction_core._stats.families import _charts
from auction_core._stats.families._statsmodels import outcome, robust

_WIDEST = 80.0  # A trial step of a fit may go anywhere, and its loss must stay finite.
_SHORTFALL = 0.25  # the least of 1/4, 1/2 and 1 tried; with none, patchy counts exceed their size


class _LogLink(Family):
    """The columns of `y` are the response and its offset. Only the mean has to be right: the
    size and the skew of the noise are estimated."""

    takes = ("exposure", "offset")
    unit = "log relativities"
    _ratio = "relativities"
    _changes, _in_logs = "the mean of {name} {verb}s", True
    _noun: ClassVar[str]

    if TYPE_CHECKING:
        power: float

    def faults(self, response: Response) -> Iterator[tuple[np.ndarray, str]]:
        yield response.values < 0, f"is negative, which {self._noun} cannot be"
        if self.power == 2:
            yield response.values == 0, "is 0, and gamma needs amounts above 0; tweedie takes zeros"

    def suited_to(self, response: Response) -> Family:
        if not response.values.any():
            raise DataError(f"there is nothing to learn: {response.name!r} is 0 in every row")
        return self

    def encode(self, response: Response, dtype: type) -> np.ndarray:
        offset = np.zeros_like(response.values) if response.offset is None else response.offset
        return np.stack([response.values, offset], dtype=dtype).T

    def start(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        shift = y[:, 1].max()
        exposure = np.exp(y[:, 1] - shift)
        weights = weights * exposure ** (1 - self.power)
        return np.log([max(weights @ y[:, 0] / (weights @ exposure), 1e-30)]) - shift

    def evaluate(self, scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logs, values, power = self._logs(scores, y), y[:, 0], self.power
        if power == 1:
            if level := self._level:
                logs, values = logs - level, values / math.exp(level)
            expected = np.exp(logs)
            losses = np.subtract(expected, np.multiply(values, logs, out=logs), out=logs)
            return losses, np.subtract(values, expected, out=expected)[:, None]
        if power == 2:
            ratios = values * np.exp(-logs)
            return ratios + logs, (ratios - 1)[:, None]
        expected = self.information(scores, y)[:, 0]
        observed = expected * values * np.exp(-logs)
        return observed / (power - 1) + expected / (2 - power), (observed - expected)[:, None]

    def information(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        logs = self._logs(scores, y)
        logs -= self._level
        logs *= 2 - self.power
        return np.exp(logs, out=logs)[:, None]

    def dispersion(
        self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray, freedom: int
    ) -> float:
        """A ratio of sums. Pearson's mean of ratios would be ruled by claims on tiny exposures."""
        information = weights @ self.information(scores, y)[:, 0]
        squares = weights @ np.square(self.evaluate(scores, y)[1][:, 0])
        # Once the fit is exact, what is left is rounding, and is no evidence for anything.
        floor = 1e-8 * information / len(y)
        return float(max(squares / information * len(y) / freedom, floor))

    def third_moments(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The larger of what the residuals show and what their dispersion implies.

        Where a few rows are far noisier than the rest and their long tail happens not to show,
        their large shortfalls are the only sign of it. So each shortfall adds to its own row.
        """
        information, residuals = self.information(scores, y), self.evaluate(scores, y)[1]
        squares = residuals * residuals
        second, third = np.array([squares.sum(), np.vdot(squares, residuals)]) / information.sum()
        shortfalls = np.maximum(-residuals, 0)
        return information * max(third, self.power * second**2) + _SHORTFALL * squares * shortfalls

    def skew(self, cubes: np.ndarray, third_moments: np.ndarray) -> float:
        """Doubled, as the skew is an estimate. Its sign is known, so rows may cancel."""
        return 2 * super().skew(cubes, third_moments)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(scores[:, 0], dtype=float)

    def to_sql(self, sql: Sql, scores: list[Any]) -> Any:
        return sql.exp(scores[0])

    def inverse_link(self) -> Transform:
        return InverseLink(link="log")

    def bounds(self, response: Response) -> tuple[float, float]:
        """Well beyond every rate in training, so that only a wild input meets them."""
        y = self.encode(response, float)
        rates = np.log(y[y[:, 0] > 0, 0]) - y[y[:, 0] > 0, 1]
        overall = float(self.start(y, response.shares)[0])
        return min(float(rates.min()), overall) - 10, max(float(rates.max()), overall) + 2

    def metrics(self, scores: np.ndarray, truth: Response) -> dict[str, float]:
        """`d2` is the share of the deviance of one rate for all rows that the model removes."""
        y, weights = self.encode(truth, float), truth.shares
        means = np.exp(self._logs(scores, y))
        flat = np.exp(self.start(y, weights) + y[:, 1])
        deviance, null = (self._deviance(y[:, 0], mean) @ weights for mean in (means, flat))
        d2 = {"d2": float(1 - deviance / null)} if null > 1e-9 * deviance and y[:, 0].any() else {}
        return {"deviance": float(deviance / len(y)), **d2, **number_scores(truth, means)}

    def describe(self, name: str, labels: tuple[str, ...]) -> str:
        return f"The log of the mean of {name}"

    def to_statsmodels(self, x: Any, response: Response) -> Any:
        import statsmodels.api as sm

        log = sm.families.links.Log()
        named = {1.0: sm.families.Poisson(log), 2.0: sm.families.Gamma(log)}
        family = named.get(self.power) or sm.families.Tweedie(log, var_power=self.power)
        options = {"offset": response.offset, "var_weights": response.weights}
        return sm.GLM(outcome(response), x, family, **options).fit(**robust(response))

    def _charts(self, scores: np.ndarray, truth: Response) -> tuple[Chart, ...]:
        if not truth.shares @ truth.values:
            return ()
        rows = self.predict(scores), np.exp(self.encode(truth, float)[:, 1]), truth
        return _charts.actual_and_expected(*rows), _charts.lorenz(*rows)

    def _derivatives(
        self, x: np.ndarray, scores: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        residuals = self.evaluate(scores, y)[1]
        observed = self.information(scores, y) + (self.power - 1) * residuals
        return x.T @ (x * (observed * weights[:, None])), x * (residuals * weights[:, None])

    @property
    def _level(self) -> float:
        """The log of the unit in which the loss takes the response."""
        return 0.0

    def _logs(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        logs = scores[:, 0] + y[:, 1]
        return logs.clip(-_WIDEST, _WIDEST, out=logs)

    def _deviance(self, values: np.ndarray, means: np.ndarray) -> np.ndarray:
        if self.power == 1:
            return 2 * special.kl_div(values, means)
        if self.power == 2:
            return 2 * (values / means - np.log(values / means) - 1)
        a, b = 1 - self.power, 2 - self.power
        return 2 * (values**b / (a * b) - values * means**a / a + means**b / b)


class Poisson(_LogLink):
    """A count, or a rate. The test allows for overdispersion."""

    kind = "poisson"
    power: ClassVar[float] = 1.0  # type: ignore[misc]
    _noun = "a count"
    _ratio = "rate relativities"
    scale: float = Field(default=1.0, gt=0)
    """Set by the fit: the mean, for a rate. The loss is in this unit, so that none is special."""

    def suited_to(self, response: Response) -> Family:
        super().suited_to(response)
        values = response.values
        are_counts = not (values % 1).any()
        return self.model_copy(update={"scale": 1.0 if are_counts else float(values.mean())})

    @property
    def _level(self) -> float:
        return math.log(self.scale)


class Gamma(_LogLink):
    """An amount above zero, whose spread grows in proportion to its mean."""

    kind = "gamma"
    power: ClassVar[float] = 2.0  # type: ignore[misc]
    _noun = "an amount"


class Tweedie(_LogLink):
    """An amount that is often zero, such as a policy's total loss."""

    kind = "tweedie"
    _noun = "an amount"
    power: float = Field(default=1.5, ge=1, le=2)
    """The variance grows as this power of the mean: 1 is poisson's, and 2 is gamma's."""
    scale: float = Field(default=1.0, gt=0)
    """Set by the fit: the mean amount. The loss is in this unit, so that no currency is special."""

    def suited_to(self, response: Response) -> Family:
        super().suited_to(response)
        return self.model_copy(update={"scale": float(response.values.mean())})

    @property
    def _level(self) -> float:
        return math.log(self.scale)
