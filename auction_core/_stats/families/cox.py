"""Time to an event, by proportional hazards."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat

from auction_core._api.chart import Chart
from auction_core._api.errors import AuctionError, DataError
from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._api.sql import Sql
from auction_core._runtime.notices import warn
from auction_core._stats.families import _charts
from auction_core._stats.risk_sets import RiskSets, concordance, encode_times


class Cox(Family):
    """The time to an event, or to censoring, by Cox's partial likelihood with Efron's ties."""

    kind = "cox"
    joint = True
    takes = ("event", "strata")
    unit = "log hazard ratios"
    _ratio = "hazard ratios"
    _changes, _in_logs = "the hazard {verb}s", True

    times: tuple[NonNegativeFloat, ...] = ()
    """When to predict survival. By default, at about the quartiles of the events' times."""
    baselines: dict[str, np.ndarray] = {}  # noqa: RUF012
    """Set by the fit: each stratum's times, over the cumulative hazards at a score of zero."""

    def faults(self, response: Response) -> Iterator[tuple[np.ndarray, str]]:
        yield response.values < 0, "is negative, which a time cannot be"

    def suited_to(self, response: Response) -> Family:
        if response.events is None:
            raise DataError(
                "the family cox needs data.event, the column that is 1 where the time ended in "
                "the event and 0 where it was censored"
            )
        if not response.events.any():
            raise DataError("there is nothing to learn: every row is censored")
        return self

    def encode(self, response: Response, dtype: type) -> np.ndarray:
        assert response.events is not None
        strata = _strata(response.strata, len(response.values))[1]
        return encode_times(response.values, response.events, response.shares, strata)

    def evaluate(self, scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The residuals are the martingale's: events less expected events."""
        sets = RiskSets(scores[:, 0], y)
        return sets.losses, (y[:, 1] - sets.expected)[:, None]

    def information(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Expected events. They leave out what estimating the baseline takes from the variance,
        and so err on the safe side."""
        return RiskSets(scores[:, 0], y).expected[:, None]

    def third_moments(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        """With w the expected events, a residual's cube has the mean of w - 1.5 w^2: it leans right
        under heavy censoring, and left under none. A row's own w depends on its outcome, so the
        lean is pooled over each fifth of the scores."""
        expected = self.information(scores, y)[:, 0]
        fifths = np.searchsorted(np.quantile(scores, [0.2, 0.4, 0.6, 0.8]), scores[:, 0])
        squares, sums = np.bincount(fifths, expected**2), np.bincount(fifths, expected)
        return (expected * (1 - 1.5 * squares / np.maximum(sums, 1e-300))[fifths])[:, None]

    def fitted(self, scores: np.ndarray, response: Response) -> Family:
        y, times = self.encode(response, float), response.values
        sets = RiskSets(scores[:, 0], y)
        table = np.array([times, sets.hazards() * np.exp(-sets.top)])
        # A stratum's last time is kept too, since nothing is known of survival after it.
        ordered = np.lexsort((y[:, 1], sets.steps))
        ends = np.diff(y[ordered, 3], append=np.inf) > 0
        last = np.diff(sets.steps[ordered], append=np.inf) > 0
        kept = ends | (last & (y[ordered, 1] == 1))
        parts = np.split(table[:, ordered[kept]], np.flatnonzero(ends[kept])[:-1] + 1, axis=1)
        baselines = dict(zip(_strata(response.strata, len(y))[0], parts, strict=True))
        quartiles = np.quantile(times[y[:, 1] == 1], [0.25, 0.5, 0.75])
        usual = sorted({min(float(f"{time:.2g}"), float(times.max())) for time in quartiles})
        return self.model_copy(update={"baselines": baselines, "times": self.times or tuple(usual)})

    def predict(self, scores: np.ndarray) -> np.ndarray:
        """The hazard, relative to that of the average training row in the same stratum."""
        return np.exp(scores[:, 0], dtype=float)

    def to_sql(self, sql: Sql, scores: list[Any]) -> Any:
        return sql.exp(scores[0])

    def outputs(self, scores: np.ndarray, strata: np.ndarray | None) -> dict[str, np.ndarray]:
        """Survival at each of `times`."""
        chances = self._survival(scores, strata, np.array(self.times))
        if unknown := int(np.isnan(chances).any(axis=1).sum()):
            whom = "anyone" if strata is None else "anyone in their stratum"
            warn(
                f"{unknown:,} of {len(scores):,} rows lack a survival, as training did not follow "
                f"{whom} for so long"
            )
        return dict(zip(self._headings(), chances.T, strict=True))

    def bounds(self, response: Response) -> tuple[float, float]:
        return -30.0, 30.0

    def metrics(self, scores: np.ndarray, truth: Response) -> dict[str, float]:
        if (found := concordance(scores[:, 0], self.encode(truth, float))) is None:
            raise DataError(
                "there is no concordance, as no row is known to outlast another's event"
            )
        return {"concordance": found}

    def describe(self, name: str, labels: tuple[str, ...]) -> str:
        return "The log of the relative hazard"

    def to_statsmodels(self, x: Any, response: Response) -> Any:
        from statsmodels.duration.hazard_regression import PHReg

        if response.weights is not None:
            raise AuctionError("statsmodels has no Cox model with case weights")
        if response.crossed is not None:
            raise AuctionError("statsmodels has no Cox model with two-way clusters")
        # One who left before the first event tells nothing, and makes PHReg's robust errors NaN.
        at_risk = self.information(np.zeros((len(x), 1)), self.encode(response, float))[:, 0] > 0
        x, response = x[at_risk], response.take(np.flatnonzero(at_risk))
        rows, clusters = len(x), response.clusters
        strata = _strata(response.strata, rows)[1]
        model = PHReg(response.values, x.iloc[:, 1:], response.events, strata=strata, ties="efron")
        ids = np.arange(rows) if clusters is None else np.unique(clusters, return_inverse=True)[1]
        return model.fit(groups=ids)

    def _outputs_to_sql(
        self, sql: Sql, scores: list[Any], within: Callable[[str], Any] | None
    ) -> dict[str, Any]:
        risk, columns = sql.keep(sql.exp(scores[0])), {}
        table = {
            name: self._hazards(name, np.array(self.times)).tolist() for name in self.baselines
        }
        for at, heading in enumerate(self._headings()):
            known = {name: -row[at] for name, row in table.items() if np.isfinite(row[at])}
            if within is None:
                hazard = sql.case([], known.get(""))
            else:
                hazard = sql.case([(within(name), value) for name, value in known.items()], None)
            columns[heading] = sql.exp(risk * hazard)
        return columns

    def _charts(self, scores: np.ndarray, truth: Response) -> tuple[Chart, ...]:
        times, middle = np.linspace(0, truth.values.max(), 60), self.times[len(self.times) // 2]
        chances = self._survival(scores, truth.strata, np.r_[times, middle])
        curves = _charts.survival_curves(scores[:, 0], times, chances[:, :-1], truth)
        if not (truth.shares @ np.isfinite(chances[:, -1])):
            return (curves,)
        return curves, _charts.risk_by_decile(middle, chances[:, -1], truth)

    def _survival(
        self, scores: np.ndarray, strata: np.ndarray | None, times: np.ndarray
    ) -> np.ndarray:
        names, codes = _strata(strata, len(scores))
        hazards = np.reshape([self._hazards(name, times) for name in names], (-1, len(times)))
        return np.exp(-hazards[codes] * np.exp(scores))

    def _hazards(self, stratum: str, times: np.ndarray) -> np.ndarray:
        """The baseline at each of `times`. It is NaN after a stratum's last, and in a new one."""
        known, sums = self.baselines.get(stratum, np.full((2, 1), -1.0))
        found = np.r_[0, sums][np.searchsorted(known, times, side="right")]
        return np.where(times <= known[-1], found, np.nan)

    def _headings(self) -> list[str]:
        return [f"survival({str(time).removesuffix('.0')})" for time in self.times]

    def _derivatives(
        self, x: np.ndarray, scores: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return RiskSets(scores[:, 0], y).derivatives(x)


def _strata(strata: np.ndarray | None, rows: int) -> tuple[list[str], np.ndarray]:
    """Their names, and each row's position among them."""
    if strata is None:
        return [""], np.zeros(rows, np.intp)
    names, codes = np.unique(strata, return_inverse=True)
    return names.tolist(), codes
