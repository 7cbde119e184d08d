"""The working model: a sparse fit around which every test is a weighted regression."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._fitting.findings.controls import Controls, bar_for, forward
from auction_core._fitting.findings.expansions import Candidate, Expansion
from auction_core._fitting.findings.searches import Searches, Step
from auction_core._stats.basis import weighted_gram
from auction_core._stats.regression import Regression, Sample

_LOWEST_BAR = 5.0
_ROUNDS, _MOST_TERMS, _NEW_PRODUCTS, _PARTNERS = 3, 150, 10, 3
OVERFIT = 0.015
"""The share of the noise that terms selected by chance may fit."""
_RIDGE, _INTERCEPT = 0.5, 100.0  # A large constant column all but escapes the ridge.


class Terms:
    """Every row of the candidates' expansions, and the products and steps that searches have added."""

    def __init__(self, candidates: Sequence[Candidate], rows: np.ndarray | slice) -> None:
        self.rows = rows
        self.values = np.vstack([a.block[:, rows] for one in candidates for a in one.aspects])
        """Shape (q, n)."""
        self.starts: list[list[int]] = []
        """For each candidate, the first term of each of its aspects."""
        self.partner_lines: list[tuple[str, Expansion, int]] = []
        """For each of `partners`: its column's name, its aspect, and its place there."""
        owners, lines, partners = list[int](), list[bool](), list[int]()
        for at, one in enumerate(candidates):
            self.starts.append([])
            for aspect in one.aspects:
                self.starts[at].append(start := len(owners))
                owners += [at] * len(aspect.block)
                lines += [row < aspect.lines for row in range(len(aspect.block))]
                if one.hopeful and one.inputs is None and aspect.aspect != "gaps":
                    for line in range(min(aspect.lines, _PARTNERS)):
                        partners.append(start + line)
                        self.partner_lines.append((one.name, aspect, line))
        self.owners = np.array([owners, owners])
        """Shape (2, q): the candidates that each term is made of, which differ for a product."""
        self.lines = np.array(lines)
        """Marks the terms that a plain regression would have."""
        self.partners = np.array(partners, np.intp)
        """The terms that products and steps are made of."""
        self.curved = np.array([len(a.block) > a.lines + 5 for _, a, _ in self.partner_lines], bool)
        """Marks those among them that have values enough for a step to be news."""
        self.steps: dict[int, dict[int, float]] = {}
        """For the term of a line, the terms of its steps with their cuts."""

    @property
    def products(self) -> np.ndarray:
        return np.asarray(self.owners[0] != self.owners[1])

    def of(self, candidates: Sequence[int] | np.ndarray) -> np.ndarray:
        """Marks the terms that any of the candidates is in."""
        marked = np.zeros(len(self.starts), bool)
        marked[candidates] = True
        return np.asarray(marked[self.owners].any(axis=0))

    def add(self, pairs: Sequence[tuple[int, int]], steps: Sequence[Step]) -> None:
        """Products and steps, by the positions of their lines among `partners`."""
        ends = self.partners[np.array([*pairs, *((line, line) for line, _ in steps)], np.intp)]
        rows = [self.values[first] * self.values[second] for first, second in ends[: len(pairs)]]
        for (term, _), step in zip(ends[len(pairs) :].tolist(), steps, strict=True):
            self.steps.setdefault(term, {})[len(self.values) + len(rows)] = step.cut
            rows.append(self.values[term] > step.cut)
        if rows:
            self.values = np.vstack([self.values, *rows])
            self.owners = np.hstack([self.owners, self.owners[0, ends.T]])
            self.lines = np.pad(self.lines, (0, len(rows)))

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """`coefficients @ values`, for coefficients (t, q) that may be mostly zero."""
        used = np.flatnonzero(coefficients.any(axis=0))
        if 3 * len(used) > len(self.values):
            return coefficients @ self.values
        return coefficients[:, used] @ self.values[used]


class Levels:
    """Takes the weighted mean of each level of a factor away."""

    def __init__(self, codes: np.ndarray, weights: np.ndarray) -> None:
        self._codes = np.unique(codes, return_inverse=True)[1]
        self.totals = np.bincount(self._codes, weights)
        self._shares = weights / self.totals[self._codes]

    def means(self, values: np.ndarray) -> np.ndarray:
        """Shape (t, levels), for values (t, n)."""
        if len(self.totals) == 1:
            return values @ self._shares[:, None]
        places = np.arange(len(self._codes)), self._codes
        return np.asarray(values @ sparse.csr_array((self._shares, places)))

    def centred(self, values: np.ndarray) -> np.ndarray:
        means = self.means(values)
        return values - (means if len(self.totals) == 1 else means[:, self._codes])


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
        self._unseen = unseen
        self.chosen = np.zeros(0, np.intp)
        self._gram = np.zeros((0, 0))
        self._fit(self.chosen)
        searches = Searches(terms.values[terms.partners], terms.owners[0, terms.partners])
        for turn in range(_ROUNDS):
            chosen = self._select(kept)
            if turn and set(chosen) == set(self.chosen):
                break
            self._fit(chosen)
            curved = np.isin(terms.owners[0, terms.partners], terms.owners[0, chosen]) & terms.curved
            terms.add(
                searches.products(self.residuals, _NEW_PRODUCTS, bar=3),
                searches.steps(self.residuals, np.flatnonzero(curved), bar=1.2),
            )
        terms.add(*self._imitated(searches))

    @property
    def rows(self) -> float:
        """The number of rows of equal weight that would tell as much."""
        return float(self.weights.sum() ** 2 / np.square(self.weights).sum())

    def bars(self, cost: float, lowest: float = 0) -> np.ndarray:
        """For each term and for z, the squared partial correlation at which it is selected. A line
        is likelier to matter than a curve or a product, and so has a lower bar."""
        lines, rows = np.append(self.terms.lines, False), self.rows
        bar = bar_for(lines.sum() + self._unseen, rows, cost)
        return np.where(lines, np.clip(bar, lowest, self.high_bar), self.high_bar) / rows

    @property
    def high_bar(self) -> float:
        """About the largest squared t of as many unrelated terms as there are."""
        return float(2 * np.log(len(self.terms.values) + self._unseen + 10))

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
        bars, barred = self.bars(OVERFIT, _LOWEST_BAR)[None], np.arange(last + 1) == last
        if len(kept):
            wanted = np.isin(np.arange(last + 1), kept)
            return Controls(correlations, wanted).choose(barred, [last], bars, most)
        row = correlations.__getitem__
        return np.array(forward(row, correlations.diagonal(), ~barred, [last], bars, most), np.intp)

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
            steps += searches.steps(added, likest[self.terms.curved[likest]], bar=5)
        return pairs, steps
