"""The kind of a response: its loss, what the test needs of it, and its predictions."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import numpy as np

from auction_core._api.chart import Chart
from auction_core._api.component import Component
from auction_core._api.errors import AuctionError
from auction_core._api.feature import Transform
from auction_core._api.metrics import class_scores, number_scores
from auction_core._api.response import Response
from auction_core._api.sql import Sql


class Family(Component):
    """Define `evaluate`, `information`, `third_moments` and `predict`. The rest have defaults.

    `scores` is the linear predictor, of shape (n, K), and `y` is what `encode` made of the
    response. K is 1 unless `width` says otherwise.
    """

    classes: ClassVar[bool] = False
    """The response is a label, not a number, and `predict` gives probabilities."""

    quadratic: ClassVar[bool] = False
    """The loss is quadratic in the scores, so that one step fits it, with no ridge."""

    joint: ClassVar[bool] = False
    """`evaluate` fits parameters of its own to all the rows that it is given, such as thresholds.
    They take the intercept's place, `fitted` keeps them, and `auction.sample` does not apply."""

    takes: ClassVar[tuple[str, ...]] = ()
    """Which of `data.exposure`, `offset`, `event` and `strata` it reads from the Response. No
    `scores` hold the offset, but those given to `predict`."""

    unit: ClassVar[str] = "units of the score"
    """What the scores are measured in, for the report."""

    _softmax: ClassVar[bool] = False
    """The residuals are `y` less a softmax of the scores, whose whole Hessian is known."""

    _ratio: ClassVar[str] = ""
    """What its field calls the factors that terms multiply a prediction by, if they do."""

    _changes: ClassVar[str] = "the score of {name} {verb}s"
    """How a finding says what a column does. The verb is such as "rise", and `label` a class."""

    _in_logs: ClassVar[bool] = False
    """The score is the log of what `_changes` names, so that an effect is a share of it."""

    def evaluate(self, scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's loss (n,), which is its negative log-likelihood up to a constant, and its
        residuals (n, K), which are minus the slope of that loss in the scores."""
        raise NotImplementedError("a Family must define evaluate")

    def information(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The working weights (n, K): the variance of the residuals, less any `dispersion`."""
        raise NotImplementedError("a Family must define information")

    def third_moments(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The expected cubes of the residuals (n, K), for the test's guard against skew."""
        raise NotImplementedError("a Family must define third_moments")

    def predict(self, scores: np.ndarray) -> np.ndarray:
        """A number for each row (n,), or the probability of each class (n, classes)."""
        raise NotImplementedError("a Family must define predict")

    def to_sql(self, sql: Sql, scores: list[Any]) -> Any:
        """`predict` for one row of K expressions, if the model is to be exported: an expression
        for a number, or a list with the probability of each class."""
        raise NotImplementedError

    def suited_to(self, response: Response) -> "Family":
        """The family to fit, usually this one. Raises DataError if the response is unfit."""
        return self

    def faults(self, response: Response) -> Iterable[tuple[np.ndarray, str]]:
        """Masks of the rows whose value is impossible, each with a cause such as "is negative"."""
        return ()

    def arrange(self, labels: tuple[str, ...], name: str) -> list[int]:
        """The positions of the sorted labels, in the order that the classes are to have."""
        return list(range(len(labels)))

    def start(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray | float:
        """The score, one or (K,), from which a fit to these rows should set out."""
        return 0.0

    def fitted(self, scores: np.ndarray, response: Response) -> "Family":
        """A `joint` family with its own parameters in its fields, given the final scores."""
        return self

    def outputs(self, scores: np.ndarray, strata: np.ndarray | None) -> dict[str, np.ndarray]:
        """More columns for `auction predict` to write, by name."""
        return {}

    def width(self, response: Response) -> int:
        """K, the number of scores in a row."""
        return 1

    def encode(self, response: Response, dtype: type) -> np.ndarray:
        """`y`, an array with a row for each row of the response."""
        return response.values.astype(dtype)[:, None]

    def curvature(self, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """C, of trace 1, for which the Hessian is about X'WX (x) C when W sums the information."""
        return np.eye(scores.shape[1]) / scores.shape[1]

    def moments_along(
        self, scores: np.ndarray, y: np.ndarray, direction: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For K above 1: the variance and the third moment (n,) of `direction . residuals`."""
        squares = np.square(direction)
        second, third = self.information(scores, y), self.third_moments(scores, y)
        return (second * squares).sum(axis=1), (third * squares * direction).sum(axis=1)

    def dispersion(
        self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray, freedom: int
    ) -> float | None:
        """The estimated factor on `information`, or None if it is known to be 1."""
        return None

    def skew(self, cubes: np.ndarray, third_moments: np.ndarray) -> float:
        """How far the score leans the way that makes a test too bold, from the cubes (n,) of a
        candidate that is scaled to give the score unit variance and a positive sign."""
        return max(0.0, -float(cubes @ third_moments))

    def exact_tail(self, y: np.ndarray, surplus: float) -> float:
        """A two-sided p-value for rows whose residuals sum to `surplus`, or 1 if there is no exact
        one. `y` is one column of theirs. It gives power to rare indicators."""
        return 1.0

    def inverse_link(self) -> Transform | None:
        """What makes `View.fitted_mean` of `View.fitted`, if they differ."""
        return None

    def bounds(self, response: Response) -> tuple[float, float] | None:
        """The range that a table model's scores are kept in, if any."""
        return None

    def metrics(self, scores: np.ndarray, truth: Response) -> dict[str, float]:
        """What `evaluate` reports. A label that training never saw has the code -1."""
        return (class_scores if self.classes else number_scores)(truth, self.predict(scores))

    def describe(self, name: str, labels: tuple[str, ...]) -> str:
        """What the score is, as the start of a sentence."""
        return f"The score of {name}"

    def to_statsmodels(self, x: Any, response: Response) -> Any:
        """The results of a statsmodels fit, with robust errors, to a data frame of the terms."""
        raise AuctionError(f"the family {self.kind} has no statsmodels counterpart")

    def _notes(self, labels: tuple[str, ...]) -> list[str]:
        """Lines for `auction show` to print after the formula."""
        return []

    def _charts(self, scores: np.ndarray, truth: Response) -> tuple[Chart, ...]:
        """The plots that its field expects of a report."""
        return ()

    def _outputs_to_sql(
        self, sql: Sql, scores: list[Any], within: Callable[[str], Any] | None
    ) -> dict[str, Any]:
        """`outputs` for one row. `within` gives the condition that it is in a named stratum."""
        return {}

    def _derivatives(
        self, x: np.ndarray, scores: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The loss's Hessian (q, q) in the coefficients of `x`, and each row's weighted slopes
        (n, q), where `information` and the residuals alone do not give them."""
        return None
