"""Ordered grades, by proportional odds."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import linalg, special

from auction_core._api.chart import Chart
from auction_core._api.errors import AuctionError, DataError
from auction_core._api.family import Family
from auction_core._api.metrics import class_scores
from auction_core._api.response import Response
from auction_core._api.sql import Sql
from auction_core._stats.families import _charts
from auction_core._stats.families._statsmodels import outcome, robust

_MOST_STEPS = 50
_MOST_GRADES = 100


class Ordinal(Family):
    """Ordered grades: the odds of a grade above the k-th are exp(score - thresholds[k])."""

    kind = "ordinal"
    classes = True
    joint = True
    unit = "log odds of a higher grade"
    _ratio = "odds ratios"
    _changes, _in_logs = "the odds of a higher {name} {verb}", True

    levels: tuple[str, ...] = ()
    """The grades, from the lowest to the highest. Numbers need none."""
    thresholds: tuple[float, ...] = ()
    """Set by the fit."""

    def arrange(self, labels: tuple[str, ...], name: str) -> list[int]:
        if len(labels) > _MOST_GRADES:
            raise DataError(
                f"{name!r} has {len(labels):,} grades, over the limit of {_MOST_GRADES}; "
                "group them, or fit it as a number"
            )
        if not self.levels:
            with suppress(ValueError):
                values = [0, 1] if labels == ("False", "True") else list(map(float, labels))
                if len(set(values)) == len(values):
                    return np.argsort(values).tolist()
        if left := [label for label in labels if label not in self.levels]:
            raise DataError(
                f"the order of the grades {', '.join(map(repr, left[:12]))} of {name!r} is not "
                "known; list every grade in model.levels, from the lowest to the highest"
            )
        return sorted(range(len(labels)), key=lambda at: self.levels.index(labels[at]))

    def encode(self, response: Response, dtype: type) -> np.ndarray:
        """The grade's position, and the case weight, which the thresholds depend on."""
        return np.array([response.values, response.shares], dtype).T

    def evaluate(self, scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cuts = _Cuts.best(scores, y)
        return cuts.losses.astype(scores.dtype), cuts.residuals[:, None].astype(scores.dtype)

    def information(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self._moment(scores, y, 2)

    def third_moments(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self._moment(scores, y, 3)

    def fitted(self, scores: np.ndarray, response: Response) -> Family:
        cuts = _Cuts.best(scores, self.encode(response, float))
        return self.model_copy(update={"thresholds": tuple(cuts.thresholds.tolist())})

    def predict(self, scores: np.ndarray) -> np.ndarray:
        gaps = np.array([-np.inf, *self.thresholds, np.inf]) - scores
        # As a product, the chance of a grade far out in either tail keeps its precision.
        return special.expit(gaps[:, 1:]) * special.expit(-gaps[:, :-1]) * self._widths()

    def to_sql(self, sql: Sql, scores: list[Any]) -> Any:
        upto = [*(sql.expit(cut - scores[0]) for cut in self.thresholds), 1.0]
        above = [1.0, *(sql.expit(scores[0] - cut) for cut in self.thresholds)]
        return [a * b * w for a, b, w in zip(upto, above, self._widths().tolist(), strict=True)]

    def metrics(self, scores: np.ndarray, truth: Response) -> dict[str, float]:
        """`mae` is in the grades' own units if they are numbers, and otherwise in steps."""
        chances, known = self.predict(scores), truth.values >= 0
        found = class_scores(truth, chances)
        if known.any():
            numbers = type(truth.labels[0]) in (int, float)
            places = np.array(truth.labels if numbers else range(len(truth.labels)), float)
            gaps = np.abs(places[chances.argmax(axis=1)] - places[truth.values])
            found["mae"] = float(np.average(gaps[known], weights=truth.shares[known]))
        return found

    def describe(self, name: str, labels: tuple[str, ...]) -> str:
        return f"The log-odds of a higher {name}"

    def _notes(self, labels: tuple[str, ...]) -> list[str]:
        cuts = zip(labels, self.thresholds, strict=False)
        listed = ", ".join(f"{label}: {threshold:+.5g}" for label, threshold in cuts)
        return [f"Thresholds, to take from the sum for the log-odds above each grade: {listed}"]

    def to_statsmodels(self, x: Any, response: Response) -> Any:
        from statsmodels.miscmodels.ordinal_model import OrderedModel

        if response.weights is not None:
            raise AuctionError("statsmodels has no ordinal model with case weights")
        model = OrderedModel(outcome(response), x.iloc[:, 1:], distr="logit")
        return model.fit(method="newton", maxiter=100, disp=False, **robust(response))

    def _charts(self, scores: np.ndarray, truth: Response) -> tuple[Chart, ...]:
        if (truth.values < 0).all():
            return ()
        return (_charts.grades_by_decile(scores[:, 0], self.predict(scores), truth),)

    def _derivatives(
        self, x: np.ndarray, scores: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return _Cuts.best(scores, y).derivatives(x)

    def _widths(self) -> np.ndarray:
        return -np.expm1(-np.diff([-np.inf, *self.thresholds, np.inf]))

    def _moment(self, scores: np.ndarray, y: np.ndarray, order: int) -> np.ndarray:
        total, below = np.zeros(scores.shape), np.zeros(scores.shape)
        for threshold in (*_Cuts.best(scores, y).thresholds, np.inf):
            upto = special.expit(threshold - scores)
            residuals = upto + below - 1
            total += (upto - below) * residuals * residuals * (residuals if order == 3 else 1)
            below = upto
        return total.astype(scores.dtype)


class _Cuts:
    """The loss at given thresholds, and its derivatives in them."""

    def __init__(
        self, thresholds: np.ndarray, scores: np.ndarray, grades: np.ndarray, weights: np.ndarray
    ) -> None:
        self.thresholds, self._grades, self._weights = thresholds, grades, weights
        edges = np.r_[-np.inf, thresholds, np.inf]
        # A grade's chance is (1 - beyond) (1 - below) (1 - exp(-its width)).
        self._beyond = special.expit(np.minimum(scores - edges[1:][grades], 30))
        self._below = special.expit(np.minimum(edges[:-1][grades] - scores, 30))
        with np.errstate(over="ignore"):
            self._pull = 1 / np.expm1(np.diff(edges))
        self.residuals = self._below - self._beyond
        self.losses = np.log1p(self._pull)[grades] - np.log((1 - self._beyond) * (1 - self._below))
        self.loss = float(weights @ self.losses)

    @classmethod
    def best(cls, scores: np.ndarray, y: np.ndarray) -> "_Cuts":
        """Newton's method. A grade that these rows lack has no threshold."""
        grades, weights, scores = y[:, 0].astype(np.intp), y[:, 1].astype(float), scores[:, 0]
        grades = (np.cumsum(np.bincount(grades) > 0) - 1)[grades]
        shares = np.cumsum(np.bincount(grades, weights))[:-1] / weights.sum()
        start = special.logit(shares) * np.sqrt(1 + 0.35 * scores.var()) + scores.mean()
        cuts = cls(start, scores, grades, weights)
        for _ in range(_MOST_STEPS if len(start) else 0):
            slopes = cuts._slopes()
            step = -np.linalg.solve(cuts._curvature(), slopes)
            decrement = -float(step @ slopes)
            if decrement < 1e-10:
                break
            for length in 0.5 ** np.arange(40):
                trial = cuts.thresholds + length * step
                if (np.diff(trial) > 0).all():
                    moved = cls(trial, scores, grades, weights)
                    if moved.loss < cuts.loss or decrement < 1e-4:  # Rounding may hide a gain.
                        cuts = moved
                        break
            else:
                break
        return cuts

    def derivatives(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those in the coefficients of `x`, with the thresholds following them."""
        grades, weights = self._grades, self._weights
        upper, lower = self._beyond * (1 - self._beyond), self._below * (1 - self._below)
        cross = np.array([self._by_threshold(upper * column, lower * column) for column in x.T]).T
        follow = np.pad(linalg.solve(self._curvature(), cross), [(1, 1), (0, 0)])
        hessian = x.T @ (x * (weights * (upper + lower))[:, None]) - cross.T @ follow[1:-1]
        slopes = x * self.residuals[:, None]
        slopes += follow[grades + 1] * (self._beyond + self._pull[grades])[:, None]
        slopes -= follow[grades] * (self._below + self._pull[grades])[:, None]
        return hessian, slopes * weights[:, None]

    def _by_threshold(self, upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
        """Weighted sums over the rows that have each threshold as their upper or lower edge."""
        above, below = (np.bincount(self._grades, self._weights * v) for v in (upper, lower))
        return above[:-1] + below[1:]

    def _slopes(self) -> np.ndarray:
        pull = np.bincount(self._grades, self._weights) * self._pull
        return self._by_threshold(-self._beyond, self._below) + np.diff(pull)

    def _curvature(self) -> np.ndarray:
        link = np.bincount(self._grades, self._weights) * self._pull * (1 + self._pull)
        own = self._by_threshold(self._beyond * (1 - self._beyond), self._below * (1 - self._below))
        beside = np.diag(link[1:-1], 1)
        return np.diag(own + link[:-1] + link[1:] + 1e-12) - beside - beside.T
