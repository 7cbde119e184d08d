"""Classes, by their log odds."""

from functools import partial
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionError, DataError
from auction_core._api.family import Family
from auction_core._api.feature import Transform
from auction_core._api.response import Response
from auction_core._api.sql import Sql
from auction_core._lazy import special
from auction_core._recipes.linear import InverseLink
from auction_core._stats.families._statsmodels import outcome, robust

# Beyond this, probabilities are flushed: float32 denormals would slow every product after them.
_LOWEST_SCORE = -25.0


class _Logistic(Family):
    classes = True
    unit = "log odds"
    _changes, _in_logs = "the odds of {name} = {label} {verb}", True

    def information(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        mean = self._mean(scores)
        return mean * (1 - mean)

    def third_moments(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        mean = self._mean(scores)
        return mean * (1 - mean) * (1 - 2 * mean)

    def exact_tail(self, y: np.ndarray, surplus: float) -> float:
        """The binomial tail of the events among the rows."""
        if abs(surplus) < 1:
            return 1.0
        events, count = int(y.sum()), len(y)
        rate = float(np.clip((events - surplus) / count, 0, 1))
        tails = special.bdtr(events, count, rate), special.bdtrc(events - 1, count, rate)
        return float(2 * min(tails))

    def _mean(self, scores: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class Binomial(_Logistic):
    """Two classes, fitted by logistic regression. Any offset is a second column of `y`."""

    kind = "binomial"
    takes = ("offset",)

    def suited_to(self, response: Response) -> Family:
        if (count := len(response.labels)) > 2:
            raise DataError(
                f"the family binomial needs two classes, but the response {response.name!r} has "
                f"{count:,}"
            )
        return self

    def encode(self, response: Response, dtype: type) -> np.ndarray:
        if response.offset is None:
            return super().encode(response, dtype)
        return np.stack([response.values, response.offset], dtype=dtype).T

    def start(self, y: np.ndarray, weights: np.ndarray) -> float:
        return 0.0 if y.shape[1] == 1 else -float(y[:, 1].mean())

    def information(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        return super().information(*_with_offset(scores, y))

    def third_moments(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        return super().third_moments(*_with_offset(scores, y))

    def metrics(self, scores: np.ndarray, truth: Response) -> dict[str, float]:
        return super().metrics(
            scores if truth.offset is None else scores + truth.offset[:, None], truth
        )

    def evaluate(self, scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores, y = _with_offset(scores, y)
        if loops := _loops_for(scores, y):
            return loops.of_two(scores, y, _LOWEST_SCORE)
        return np.logaddexp(0, (1 - 2 * y) * scores)[:, 0], y - self._mean(scores)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return special.expit(np.hstack([-scores, scores], dtype=float))

    def to_sql(self, sql: Sql, scores: list[Any]) -> Any:
        return [sql.expit(-scores[0]), sql.expit(scores[0])]

    def inverse_link(self) -> Transform:
        return InverseLink(link="logit")

    def describe(self, name: str, labels: tuple[str, ...]) -> str:
        return f"The log-odds of {name} = {labels[1]}"

    def to_statsmodels(self, x: Any, response: Response) -> Any:
        import statsmodels.api as sm

        model = sm.GLM(
            outcome(response),
            x,
            sm.families.Binomial(),
            offset=response.offset,
            var_weights=response.weights,
        )
        return model.fit(**robust(response))

    def _mean(self, scores: np.ndarray) -> np.ndarray:
        if loops := _loops_for(scores):
            return loops.chance_of_two(scores, _LOWEST_SCORE)
        return special.expit(np.clip(scores, _LOWEST_SCORE, -_LOWEST_SCORE))


class Multinomial(_Logistic):
    """Any number of classes, fitted by a softmax. Two are fitted as `binomial`."""

    kind = "multinomial"
    _softmax = True

    def suited_to(self, response: Response) -> Family:
        return self if len(response.labels) > 2 else Binomial()

    def width(self, response: Response) -> int:
        return len(response.labels)

    def encode(self, response: Response, dtype: type) -> np.ndarray:
        return (np.arange(len(response.labels))[:, None] == response.values).T.astype(dtype)

    def evaluate(self, scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if loops := _loops_for(scores, y):
            return loops.of_many(scores, y, _LOWEST_SCORE)
        centred = scores - scores.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(centred, _LOWEST_SCORE))
        total = odds.sum(axis=1, keepdims=True)
        return np.log(total[:, 0]) - (centred * y).sum(axis=1), y - odds / total

    def moments_along(
        self, scores: np.ndarray, y: np.ndarray, direction: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        mean = self._mean(scores)
        centred = direction - (mean * direction).sum(axis=1, keepdims=True)
        weighted = mean * np.square(centred)
        return weighted.sum(axis=1), (weighted * centred).sum(axis=1)

    def curvature(self, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        mean = self._mean(scores)
        weighted = mean * weights[:, None]
        summed = np.diag(weighted.sum(axis=0)) - weighted.T @ mean
        return summed / max(np.trace(summed), 1e-12)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        scores = scores.astype(float)
        return special.softmax(scores, axis=1) if len(scores) else scores

    def to_sql(self, sql: Sql, scores: list[Any]) -> Any:
        return sql.softmax(scores)

    def inverse_link(self) -> Transform:
        return InverseLink(link="softmax")

    def describe(self, name: str, labels: tuple[str, ...]) -> str:
        return f"The score of each class of {name}"

    def to_statsmodels(self, x: Any, response: Response) -> Any:
        import pandas as pd
        import statsmodels.api as sm

        if response.weights is not None:
            raise AuctionError("statsmodels has no multinomial model with case weights")
        names = list(map(str, response.labels))
        y = pd.DataFrame(self.encode(response, float), columns=names)
        results = sm.MNLogit(y, x).fit(disp=False, **robust(response))
        # statsmodels would number the classes. The first is the baseline, and has no coefficients.
        data = results.model.data
        data.attach_columns = partial(_by_class, data.attach_columns, names[1:])
        results.predict = partial(_by_class, results.predict, names)
        return results

    def _mean(self, scores: np.ndarray) -> np.ndarray:
        if loops := _loops_for(scores):
            return loops.chances_of_many(scores, _LOWEST_SCORE)
        odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), _LOWEST_SCORE))
        return odds / odds.sum(axis=1, keepdims=True)


def _with_offset(scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (scores, y) if y.shape[1] == 1 else (scores + y[:, 1:], y[:, :1])


def _loops_for(*arrays: np.ndarray) -> Any:
    """The compiled loops, if they suit. They are imported late, as predicting needs no compiler."""
    if any(array.dtype != np.float64 for array in arrays):
        return None
    from auction_core._stats.families import _logistic_loops

    return _logistic_loops


def _by_class(function: Any, names: list[str], *args: Any, **options: Any) -> Any:
    table = function(*args, **options)
    fits = hasattr(table, "columns") and len(table.columns) == len(names)
    return table.set_axis(names, axis=1) if fits else table
