"""The model under construction: its terms as recipes, and the regression on their values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auction_core._api.family import Family
from auction_core._api.feature import SEQUENCE, Feature
from auction_core._api.term import Term
from auction_core._arrays import Coded, as_block, dense, dense_rows
from auction_core._config.schema import Procedure
from auction_core._distributed.rowwise import filled, per_row, rows_at_once, summed
from auction_core._distributed.whole import WholeEvaluator
from auction_core._recipes.evaluator import Evaluator, numeric
from auction_core._recipes.linear import fold
from auction_core._runtime.memory import fits, require
from auction_core._stats.basis import Remainder
from auction_core._stats.regression import Regression, Sample
from auction_core._stats.thinning import draw_rows

_INTERCEPT = 100.0  # A large constant column all but escapes the ridge.
_ROOM_COLUMNS = 16
_OPINION_COLUMNS = 32  # what a learned term counts for, in deciding when to draw rows again


@dataclass(frozen=True)
class Scaled:
    """A Feature's values on the sampled rows, with what standardises them."""

    raw: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    @property
    def values(self) -> np.ndarray:
        return (self.raw - self.centre) / self.scale


@per_row
def _ones(like: np.ndarray, width: int, dtype: type) -> np.ndarray:
    return np.ones((len(like), width), dtype)


@summed
def _sizes(raw: np.ndarray, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = np.abs(raw - centre)
    return size.sum(axis=0, dtype=float), np.square(size).sum(axis=0, dtype=float)


class Fit:
    """Grows by terms. With `auction.sample` it works on drawn rows, and draws again as it grows."""

    def __init__(
        self, evaluator: Evaluator, family: Family, data: Sample, rules: Procedure, dtype: type
    ) -> None:
        self.everywhere, self.evaluator = evaluator, evaluator.sample
        """For all the rows, and for those that experts see. They differ if rows lie in parts."""
        self.family, self.dtype = family, dtype
        self._data, self._rules = data, rules
        self._rng = np.random.default_rng([rules.seed, 0])
        self.terms: list[Term] = []
        self.version = 0
        """Counts refits, so that a score or a price can tell whether it still holds."""
        self.rows: np.ndarray | None = None
        self._centre, self._scale = np.zeros(1), np.array([1 / _INTERCEPT])
        self._frozen: tuple[int, Feature] | None = None
        self._drawn_at = 0
        self._opinions: list[Feature] = []
        """The learned terms of several scores, which have one weight each and no columns."""
        self.regression = self._first_regression()
        self._redraw_if_due()

    @property
    def screened(self) -> Evaluator:
        """What gives the screen its blocks."""
        return self.evaluator

    @property
    def accepted(self) -> list[Feature]:
        return [term.feature for term in self.terms]

    @property
    def units(self) -> np.ndarray:
        """For each of all the rows in memory, the number of its cluster, or else its own."""
        if isinstance(self.everywhere, WholeEvaluator):
            return self.everywhere.whole.sample_units
        clusters = self._data.clusters
        return np.arange(len(self._data.y)) if clusters is None else clusters

    def scaled(self, feature: Feature) -> Scaled:
        require(
            self.bytes_for(feature.width),
            f"testing {feature.name}, which has {feature.width:,} columns,",
            "offer it in parts with the expert's `bundle` option",
        )
        raw = as_block(self._finite_rows(feature)).astype(self.dtype, copy=False)
        centre = raw.mean(axis=0, dtype=float).astype(raw.dtype)
        # sum z^2 / sum |z| is about 1/2 for any indicator, so a ridge holds rare ones back.
        spread, squares = _sizes(raw, centre)
        scale = squares / np.where(spread > 0, spread, 1)
        return Scaled(raw, centre, np.where(scale > 0, scale, 1).astype(raw.dtype))

    def bytes_for(self, columns: int) -> float:
        """About the memory that it takes to test so many more columns and to admit them."""
        rows, width = rows_at_once(self.regression.y), len(self._scale) + columns
        cells = rows * (1.4 * width + 5 * columns)
        return cells * np.dtype(self.dtype).itemsize + 5 * 8 * width**2

    def has_room(self) -> bool:
        """Whether the model can grow, and still leave room for a final fit on all the rows."""
        final = rows_at_once(self._data.y) * len(self._scale) * np.dtype(self.dtype).itemsize
        return fits(max(self.bytes_for(_ROOM_COLUMNS), final))

    def admit(self, term: Term, scaled: Scaled, remainder: Remainder) -> bool:
        """Add a term's unspanned columns, if it has any. The fit is stale until `refit`."""
        kept = self.regression.basis.extend(remainder)
        if kept:
            feature = term.feature if len(kept) == term.feature.width else term.feature[kept]
            self.terms.append(replace(term, feature=feature))
            self._centre = np.append(self._centre, scaled.centre[kept])
            self._scale = np.append(self._scale, scaled.scale[kept])
        return bool(kept)

    def admit_learned(self, term: Term) -> bool:
        """As `admit`, for a learner's scores."""
        if term.feature.width == 1:
            scaled = self.scaled(term.feature)
            admitted = self.admit(term, scaled, self.regression.basis.remove(scaled.values))
            # On a handful of rows the held-out values are constant, yet a locked learner must stay.
            if admitted or term.expert is not None:
                return admitted
        self.regression.add_opinion(as_block(self.everywhere.rows(term.feature, self.rows)))
        self._opinions.append(term.feature)
        self.terms.append(term)
        return True

    def lock(self, features: Sequence[Feature]) -> None:
        for feature in features:
            scaled = self.scaled(feature)
            self.admit(Term(feature), scaled, self.regression.basis.remove(scaled.values))
        if features:
            self.refit()

    def refit(self) -> None:
        self.regression.refit()
        self.version += 1
        self._redraw_if_due()

    def release(self) -> None:
        """Free the regression, once only the terms are needed."""
        del self.regression

    def coefficients(self) -> tuple[np.ndarray, list[np.ndarray]]:
        """The intercept (K,), and each term's weights (width, K), in the data's own units."""
        weights = self.regression.coefficients / self._scale[:, None]
        edges = np.cumsum([1, *(feature.width for feature in self._columns)])
        own, shares = iter(np.split(weights, edges)[1:-1]), iter(self.regression.shares)
        return weights[0] - self._centre @ weights, [
            next(shares) * np.eye(feature.width) if feature in self._opinions else next(own)
            for feature in self.accepted
        ]

    @property
    def _columns(self) -> list[Feature]:
        return [feature for feature in self.accepted if feature not in self._opinions]

    def scores(self, terms: Iterable[Feature] | None = None) -> Feature:
        if terms is None and self._frozen and self._frozen[0] == self.version:
            return self._frozen[1]
        intercept, weights = self.coefficients()
        pairs = list(zip(self.accepted, weights, strict=True))
        if terms is not None:
            wanted = set(terms)
            pairs, intercept = [pair for pair in pairs if pair[0] in wanted], 0 * intercept
        scores = fold(pairs, intercept.astype(self.dtype), self.evaluator.table.feature(SEQUENCE))
        if terms is not None:
            return scores.named(f"fit[{len(pairs)} of {len(self.terms)} terms]")
        self._frozen = self.version, scores.named(f"fit[{len(self.terms)} terms]")
        return self._frozen[1]

    def mean(self) -> Feature:
        link = self.family.inverse_link()
        return self.scores() if link is None else link.of(self.scores())

    def _finite_rows(self, feature: Feature) -> np.ndarray:
        value = self.everywhere.value(feature)
        # A term must be finite on the rows that were not drawn as well.
        numeric(value.levels if isinstance(value, Coded) else value, feature, self.dtype)
        return dense_rows(value, self.rows)

    def _first_regression(self) -> Regression:
        data = self._data
        weights = filled(data.y, 1) if data.weights is None else data.weights
        start = np.full((1, data.width), self.family.start(data.y, weights) / _INTERCEPT)
        return self._regression_on(data, start)

    def _redraw_if_due(self) -> None:
        budget, data = self._rules.sample, self._data
        width = len(self._scale) + _OPINION_COLUMNS * len(self._opinions)
        if budget is None or not self.family.classes or self.family.joint or len(data.y) <= budget:
            return
        if self._drawn_at and width < 2 * max(self._drawn_at, 16):
            return
        sample = self._draw(self._losses())
        start, shares = self.regression.coefficients, self.regression.shares.tolist()
        del self.regression  # Its columns are the largest thing in memory.
        self.regression = self._regression_on(sample, start, shares)
        self._drawn_at, self._frozen = width, None

    def _losses(self) -> np.ndarray:
        """Of all the rows."""
        scores = as_block(self.everywhere.rows(self.scores()))
        return self.family.evaluate(np.asfortranarray(scores), self._data.y)[0]

    def _draw(self, losses: np.ndarray) -> Sample:
        assert self._rules.sample
        self.rows, inflation = draw_rows(losses, self._rules.sample, self._rng)
        return self._data.drawn(self.rows, inflation.astype(self.dtype))

    def _regression_on(
        self, sample: Sample, start: np.ndarray | None, shares: Sequence[float] = ()
    ) -> Regression:
        columns = _ones(sample.y, len(self._scale), self.dtype)
        edge = 1
        for feature in self._columns:
            values = dense(self.everywhere.rows(feature, self.rows))
            columns[:, edge : edge + feature.width] = as_block(values)
            edge += feature.width
        columns -= self._centre.astype(self.dtype)
        columns /= self._scale.astype(self.dtype)
        scores = (self.everywhere.rows(feature, self.rows) for feature in self._opinions)
        opinions, ridge = list(zip(scores, shares, strict=True)), self._rules.ridge
        return Regression(self.family, sample, columns, ridge=ridge, start=start, opinions=opinions)
