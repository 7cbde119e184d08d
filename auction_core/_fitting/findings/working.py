"""The working model: a sparse fit around which every test is a weighted regression."""

from functools import cached_property

import numpy as np
from scipy import special

from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._fitting.findings.controls import Controls, bar_for, forward
from auction_core._fitting.findings.searches import Searches
from auction_core._fitting.findings.terms import Levels, Step, Terms
from auction_core._stats.basis import weighted_gram
from auction_core._stats.dependence import DesignEffects
from auction_core._stats.regression import Regression, Sample

_LOWEST_BAR, _ALIKE = 5.0, 3.0  # A line whose design effect is above the second has the high bar.
_ROUNDS, _MOST_TERMS, _NEW_PRODUCTS, _SURFACES = 3, 150, 12, 4
_OVERFIT = 0.015
"""The share of the noise that terms selected by chance may fit."""
_RIDGE, _INTERCEPT = 0.5, 100.0  # A large constant column all but escapes the ridge.


class Working:
    """A model with one score, chosen by forward selection among the terms.

    With its residuals e and working weights w, the family's loss is close to that of a weighted
    regression of z = score + e / w. So leaving a column out, or adding controls, needs no new fit.
    """

    def __init__(
        self, terms: Terms, family: Family, response: Response, kept: np.ndarray, unseen: int
    ) -> None:
        """The terms `kept` are always in it. `unseen` counts the columns that have no terms."""
        self.terms, self.family, self.response = terms, family, response
        self.y, self.shares = family.encode(response, float), response.shares
        self.unseen = unseen
        self.chosen = np.zeros(0, np.intp)
        self._gram = np.zeros((0, 0))
        self._fit(self.chosen)
        self._design_effects, searches = np.ones(len(terms.starts)), Searches(terms)
        if dependence := DesignEffects(response):
            overlaps = [dependence.overlap(terms.values[own[0], :, None]) for own in terms.starts]
            self._design_effects += overlaps @ dependence.correlations(self.residuals[:, None])
        for turn in range(_ROUNDS):
            chosen = self._select(kept)
            if turn and set(chosen) == set(self.chosen):
                break
            self._fit(chosen)
            pairs = searches.products(self.residuals, _NEW_PRODUCTS, bar=3)
            lines = terms.numbers_of(terms.owners[0, chosen])
            steps = searches.steps(self.residuals, lines, bar=1.2)
            terms.add([*pairs, *terms.surfaces(chosen, _SURFACES)], steps)
        terms.add(*self._imitated(searches))

    def bars(self, cost: float | None = None) -> np.ndarray:
        """For each term and for z, the squared partial correlation at which it is selected. A line
        is likelier to matter than a curve or a product, and so has a lower bar. `cost` is as for
        `bar_for`, when the target is a column and not the response."""
        lines, rows = np.append(self.terms.lines, False), self.rows
        bar = bar_for(lines.sum() + self.unseen, rows, cost or _OVERFIT)
        bar = bar if cost else max(bar, _LOWEST_BAR)
        effects = np.ones(len(lines)) if cost else self.design_effects
        bars = np.where(lines & (effects < _ALIKE), min(bar, self.high_bar), self.high_bar)
        freedom = np.maximum(rows / effects - 2, 1)
        squares = np.square(special.stdtrit(freedom, special.ndtr(-np.sqrt(bars))))
        return np.asarray(squares / (freedom + squares))

    @property
    def design_effects(self) -> np.ndarray:
        """For each term and for z: how many times dependent rows raise the variance of its score.
        Chance would otherwise select terms that fit what neighbours share, and so hide it."""
        return np.append(self._design_effects[self.terms.owners].min(axis=0), 1.0)

    @property
    def high_bar(self) -> float:
        """About the largest squared t of as many unrelated terms as there are."""
        return float(2 * np.log(len(self.terms.values) + self.unseen + 10))

    @property
    def coefficients(self) -> np.ndarray:
        """Of all the terms, shape (q,)."""
        return np.bincount(self.chosen, self._slopes, len(self.terms.values)).astype(float)

    @property
    def gram(self) -> np.ndarray:
        """The weighted sums of products of the terms, each centred within the strata."""
        values, known = self.terms.values, len(self._gram)
        if not known:
            means = self.strata.means(values) * np.sqrt(self.strata.totals)
            self._gram = weighted_gram(values.T, self.weights) - means @ means.T
        elif known < len(values):
            new = (self.strata.centred(values[known:]) * self.weights) @ values.T
            self._gram = np.block([[self._gram, new[:, :known].T], [new]])
        return self._gram

    def correlations(self) -> tuple[np.ndarray, np.ndarray]:
        """Those of the terms and, last, of z; and the scales that they were divided by."""
        gram, slopes = self.gram, self.coefficients
        pulls = self.terms.values @ self.residuals
        cross = gram @ slopes + pulls
        total = slopes @ (cross + pulls) + self.rows * self.dispersion(self.residuals, 0)
        joined = np.block([[gram, cross[:, None]], [cross, total]])
        floors = np.append(np.full(len(gram), 1e-9 * self.weights.sum()), 1e-300)
        scales = np.sqrt(np.where(joined.diagonal() > floors, joined.diagonal(), np.inf))
        return joined / scales / scales[:, None], scales

    def dispersion(self, residuals: np.ndarray, width: int) -> float:
        """The factor on `information`, from the weighted residuals of a fit of so many terms."""
        if self._least_dispersion is None:
            return 1.0
        squares = (np.square(residuals) / self.shares).sum() / self.weights.sum()
        freedom = max(len(residuals) - width - 1, 1)
        return float(max(squares * len(residuals) / freedom, self._least_dispersion))

    def hopeful(self) -> np.ndarray:
        """Marks the candidates that are in the model, or have a term that nearly is."""
        variances = self.gram.diagonal() * self.dispersion(self.residuals, len(self.chosen))
        near = np.square(self.terms.values @ self.residuals) > variances * self.high_bar / 2
        near[self.chosen] = True
        return np.isin(np.arange(len(self.terms.starts)), self.terms.owners[:, near])

    @cached_property
    def third_moments(self) -> np.ndarray:
        return self.family.third_moments(self.scores, self.y)[:, 0]

    def _select(self, kept: np.ndarray) -> np.ndarray:
        correlations, _ = self.correlations()
        last = len(correlations) - 1
        most = min(_MOST_TERMS, int(self.rows / 5) + 1)
        bars, barred = self.bars()[None], np.append(self.terms.aside, True)
        if len(kept):
            wanted = np.isin(np.arange(last + 1), kept)
            return Controls(correlations, wanted).choose(barred, [last], bars, most)
        target = np.array([last], np.intp)
        return np.asarray(forward(correlations, correlations[:0], ~barred, target, bars, most))

    def _fit(self, chosen: np.ndarray) -> None:
        family, count = self.family, len(self.y)
        columns = np.vstack([np.full(count, _INTERCEPT), self.terms.values[chosen]]).T
        start = np.zeros((len(chosen) + 1, 1))
        start[0] = family.start(self.y, self.shares) / _INTERCEPT
        fit = Regression(family, Sample(self.y, self.shares), columns, ridge=_RIDGE, start=start)
        self.chosen, self._slopes, self.scores = chosen, fit.coefficients[1:, 0], fit.scores
        self.residuals: np.ndarray = fit.residuals[:, 0] * self.shares
        information = family.information(fit.scores, self.y)[:, 0]
        self.weights: np.ndarray = np.maximum(information, 1e-10 * information.max()) * self.shares
        self.rows = float(self.weights.sum() ** 2 / np.square(self.weights).sum())
        """The number of rows of equal weight that would tell as much."""
        strata = self.response.strata
        self.strata = Levels(np.zeros(count) if strata is None else strata, self.weights)
        self._least_dispersion = None
        if family.dispersion(fit.scores, self.y, self.shares, count) is not None:
            # Once the fit is all but exact, what is left is rounding, and no evidence.
            self._least_dispersion = max(1e-9 * float(fit.scores.var()), 1e-200)
        if not family.quadratic:
            self._gram = np.zeros((0, 0))

    def _imitated(self, searches: Searches) -> tuple[list[tuple[int, int]], list[Step]]:
        """The products and steps of other columns that a column of the model may stand in for."""
        owners, pairs, steps = self.terms.owners[:, self.chosen], [], []
        values = self.terms.values[self.chosen]
        gram = self.gram[np.ix_(self.chosen, self.chosen)]
        gram = gram + 1e-9 * np.diag(gram.diagonal() + 1)
        inverse = np.linalg.inv(gram)
        for owner in np.unique(owners).tolist():
            own = (owners == owner).any(axis=0)
            new = inverse[:, own] @ np.linalg.solve(inverse[np.ix_(own, own)], self._slopes[own])
            pairs += searches.products(new @ values, 2, bar=5, without=owner)
            added = self._slopes[own] @ values[own]
            likest = searches.likest(added, without=owner)
            steps += searches.steps(added, self.terms.numbers_of(likest), bar=5)
        return pairs, steps
