"""The test of one column given the others, and the estimate of its effect."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, special

from auction_core._distributed.rowwise import numbered
from auction_core._fitting.findings.controls import SPANNED, Controls
from auction_core._fitting.findings.expansions import Candidate, Expansion
from auction_core._fitting.findings.working import OVERFIT, Levels, Working
from auction_core._stats.dependence import effective_rows, score_covariance
from auction_core._stats.leave_out import leave_out

_LINE, _SHAPE, _PRODUCT = 0.7, 0.2, 0.1
"""The shares of a test's level."""
_SIDE = 0.25  # the share of an aspect such as gaps, beside 1 for the value itself
_LEAST_LEFT = 0.01
"""A direction with less of its variance left is mostly the error of the controls' own curves."""
_HOPEFUL, _BENT = 0.1, 0.005  # p-values: of a possible finding, and of a curve beside its line
_MOST_ADDED, _BEYOND_DOUBT = 60, 1e-6


@dataclass(frozen=True)
class Estimate:
    coefficients: np.ndarray
    covariance: np.ndarray
    freedom: float
    least_error: float
    """The standard error that a standardised column would have, were it unlike all the others."""

    def bends(self, level: float) -> bool:
        """Whether the terms after the first add to it."""
        if not len(others := self.coefficients[1:]):
            return False
        statistic = others @ np.linalg.lstsq(self.covariance[1:, 1:], others, rcond=1e-14)[0]
        return bool(special.chdtrc(len(others), statistic) < level)


@dataclass(frozen=True, kw_only=True)
class Partner:
    """The other column in a product."""

    name: str
    aspect: Expansion
    line: int
    own_line: int
    """Which of the partner's lines, and of the tested aspect's, are multiplied."""
    tries: int
    """How many such products there were to choose from."""
    p_value: float

    @staticmethod
    def bounded(line: np.ndarray) -> np.ndarray:
        """A partner's outliers would decide the product."""
        return line.clip(-3, 3)


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What one aspect of a candidate showed."""

    p_value: float
    candidate: int
    aspect: Expansion
    line: Estimate
    """The coefficients of the aspect's lines."""
    shape: Estimate
    """Those of all its tested terms."""
    bent: bool = False
    """A line does not describe it, so `shape` has every curve that there is."""
    partner: Partner | None = None
    """What its effect varies with most, if anything showed a sign of that."""
    product: Estimate | None = None
    """If only a product shows the effect: its coefficient, for each unit of the two lines."""
    label: int | None = None
    """The position of the class, where each is tested against the rest."""


class Tester:
    """Tests candidates around one working model."""

    def __init__(
        self, working: Working, candidates: Sequence[Candidate], base: np.ndarray, cost: float
    ) -> None:
        """`base` marks the terms that are controls in every test that may have them. Those
        that seem by chance to predict the tested column may take `cost` of its variance."""
        self._working, self._candidates = working, candidates
        self._bars = working.bars(cost), working.bars(OVERFIT, 5)
        self._terms, self._weights = working.terms, working.weights
        self._correlations, self._scales = working.correlations()
        self._controls = controls = Controls(self._correlations, np.append(base, False))
        self._slopes, self._rows = working.coefficients, working.rows
        slopes = self._residual_of(controls.base, controls.coefficients[:, -1:], [-1])
        residuals = self._residuals(self._values_of(slopes)[0])
        self._dispersion = working.dispersion(residuals, len(controls.base))
        self._allowance = self._for_leverage(residuals)
        self._many_levelled = {
            at: Levels(one.aspects[0].codes[working.terms.rows], self._weights)
            for at, one in enumerate(candidates)
            if one.aspects[0].codes is not None
        }

    def test(self, at: int, group: Sequence[int]) -> Evidence:
        """The strongest aspect of a candidate, given all that is outside its group."""
        found = self.aspects(at, group)
        shares = np.array([1.0] + [_SIDE] * (len(found) - 1))
        p_values = np.array([own.p_value for own in found]) / (shares / shares.sum())
        return replace(found[p_values.argmin()], p_value=min(float(p_values.min()), 1.0))

    def aspects(self, at: int, group: Sequence[int]) -> list[Evidence]:
        one, terms = self._candidates[at], self._terms
        barred = self._barred(at, group)
        absorbed = [levels for own, levels in self._many_levelled.items() if own not in group]
        found = []
        for aspect, start in zip(one.aspects, terms.starts[at], strict=True):
            own = np.append(barred, True)
            own[start : start + len(aspect.block)] = True
            aspect = aspect.plain() if one.forced else aspect
            targets = [*range(start, start + aspect.tested), len(barred)]
            found.append(self._evidence(at, aspect, targets, own, absorbed))
        return found

    def _barred(self, at: int, group: Sequence[int]) -> np.ndarray:
        """The terms that may not be controls, besides those of the aspect itself."""
        terms, candidates = self._terms, self._candidates
        barred = terms.of([own for own in group if own != at]) | (terms.of([at]) & ~terms.lines)
        names = {name for own in group for name in candidates[own].columns}
        if candidates[at].inputs is None:
            rules = [n for n, one in self._rules.items() if names.intersection(one.columns)]
            return barred | terms.of(rules)
        # A rule is a function of its columns, so it is held against their lines alone.
        inputs = np.array([one.inputs is None and one.name in names for one in candidates])
        return barred | (inputs[terms.owners].all(axis=0) & ~terms.lines)

    @cached_property
    def _rules(self) -> dict[int, Candidate]:
        return {at: one for at, one in enumerate(self._candidates) if one.inputs is not None}

    def _evidence(
        self,
        at: int,
        aspect: Expansion,
        targets: list[int],
        barred: np.ndarray,
        absorbed: Sequence[Levels],
    ) -> Evidence:
        bars = np.empty((len(targets), len(barred)))
        bars[:] = (self._working.high_bar + 2 * np.log(aspect.tested)) / self._rows
        bars[0], bars[-1] = self._bars[0] if aspect.lines == 1 else bars[0], self._bars[1]
        most = min(_MOST_ADDED, int(self._rows / 5) + 1)
        used = self._controls.choose(barred, targets, bars, most)
        gram = self._correlations[np.ix_(used, used)] + SPANNED * 1e-4 * np.eye(len(used))
        factor = linalg.cho_factor(gram, check_finite=False)
        slopes = linalg.cho_solve(factor, self._correlations[np.ix_(used, targets)])

        def projected(values: np.ndarray) -> np.ndarray:
            """Values (t, n) less their projection on the controls."""
            values, scales = self._working.strata.centred(values), self._scales[used, None]
            cross = (self._terms.values @ (values * self._weights).T)[used]
            coefficients = np.zeros((len(values), len(self._slopes)))
            coefficients[:, used] = (linalg.cho_solve(factor, cross / scales) / scales).T
            return values - self._values_of(coefficients)

        def absorbing(values: np.ndarray) -> np.ndarray:
            """And less the means of the levels that have no terms, by alternating projections."""
            for turn in range(3 if absorbed else 0):
                values = projected(values) if turn else values
                for levels in absorbed:
                    values = levels.centred(values)
            return values

        values = self._values_of(self._residual_of(used, slopes, targets))
        if absorbed:
            values[-1] += self._working.residuals / self._weights
            values = absorbing(values)
            values[-1] -= self._working.residuals / self._weights
        new, residuals = values[:-1], self._residuals(values[-1])
        before = self._working.gram[np.ix_(targets[:-1], targets[:-1])]
        sums = Sums(self, new, residuals, self._candidates[at])
        plain = sums.estimate(slice(aspect.lines))
        shape = plain if aspect.lines == aspect.tested else sums.estimate(slice(None))
        found = Evidence(p_value=1.0, candidate=at, aspect=aspect, line=plain, shape=shape)
        if self._candidates[at].forced:
            return found
        least = _LEAST_LEFT if self._candidates[at].inputs is None else 1e-5
        p_value = self._main_p_value(sums, aspect, least * before)
        found = replace(found, p_value=p_value / (1 - _PRODUCT))
        if p_value < _HOPEFUL and shape.bends(_BENT) and aspect.ranks is not None:
            # The few curves that make a strong test would make a biased picture.
            steps = self._terms.steps.get(targets[0], {})
            every = [*range(targets[0], targets[0] + len(aspect.block)), *steps, targets[-1]]
            slopes = linalg.cho_solve(factor, self._correlations[np.ix_(used, every)])
            curves = absorbing(self._values_of(self._residual_of(used, slopes, every)[:-1]))
            points = np.hstack([aspect.at, aspect.at[:, :1] > np.array([*steps.values()])])
            shape = Sums(self, curves, residuals, self._candidates[at]).estimate(slice(None))
            found = replace(found, aspect=replace(aspect, at=points), shape=shape, bent=True)
        spare = sums.gram.diagonal() > least * before.diagonal()
        if (best := self._best_product(at, new[: aspect.lines], spare, residuals)) is None:
            return found
        line_at, partner_at, tries = best
        product = absorbing(projected(new[[line_at]] * self._partners[partner_at]))
        sums = Sums(self, product, residuals, self._candidates[at])
        p_value = tries * sums.wald_p_value(0)
        name, other, line = self._terms.partner_lines[partner_at]
        partner = Partner(
            name=name, aspect=other, line=line, own_line=line_at, tries=tries, p_value=p_value
        )
        found = replace(found, partner=partner)
        # A main effect that is beyond doubt is the plainer thing to report.
        if p_value / _PRODUCT >= found.p_value or found.p_value < _BEYOND_DOUBT:
            return found
        return replace(found, p_value=p_value / _PRODUCT, product=sums.estimate(slice(None)))

    def _main_p_value(self, sums: "Sums", aspect: Expansion, least: np.ndarray) -> float:
        """Each line alone, and then the curves or the levels together."""
        spare = np.flatnonzero((sums.gram.diagonal() > least.diagonal())[: aspect.lines])
        hopes = np.square(sums.scores[spare]) / sums.sandwich.diagonal()[spare]
        unit = np.eye(aspect.tested)
        alone = aspect.lines * sums.wald_p_value(int(spare[hopes.argmax()])) if len(spare) else 1
        if aspect.tested == 1:
            return alone
        axes = unit[:, 1:] if aspect.ranks is not None and aspect.tested > 3 else unit
        floor = axes.T @ (least + (SPANNED * least.trace() + 1e-200) * unit) @ axes
        left, turned = linalg.eigh(axes.T @ sums.gram @ axes, floor, check_finite=False)
        together = sums.p_value(axes @ turned[:, left > 1]) if left[-1] > 1 else 1.0
        first, second = (_SHAPE, _LINE) if aspect.ranks is None else (_LINE, _SHAPE)
        return (_LINE + _SHAPE) * min(alone / first, together / second)

    def _best_product(
        self, at: int, lines: np.ndarray, spare: np.ndarray, residuals: np.ndarray
    ) -> tuple[int, int, int] | None:
        """The line and the partner whose product has most hope, if any has, and the number of
        such pairs. What is new in the line is unrelated to the other columns, and so is its
        product with any of them, however they act on the response."""
        others = self._terms.owners[0, self._terms.partners] != at
        if not others.any() or self._candidates[at].inputs is not None:
            return None
        pulls = (lines[:3] * spare[: len(lines[:3]), None] * residuals).astype(np.float32)
        sizes = np.square(pulls) @ self._partner_squares.T
        hopes = np.square(pulls @ self._partners.T) / np.where(sizes > 0, sizes, np.inf) * others
        line, partner = divmod(int(hopes.argmax()), len(others))
        tries = len(pulls) * (int(others.sum()) + sum(not one.hopeful for one in self._candidates))
        return (line, partner, tries) if hopes.max() > 2 * np.log(tries) + 2 else None

    @cached_property
    def _partners(self) -> np.ndarray:
        return Partner.bounded(self._terms.values[self._terms.partners]).astype(np.float32)

    @cached_property
    def _partner_squares(self) -> np.ndarray:
        return np.square(self._partners)

    def _residual_of(self, used: np.ndarray, slopes: np.ndarray, targets: list[int]) -> np.ndarray:
        """The coefficients (t, q) of each target less its fit, given `slopes` on the scale of
        correlations. The last target is z, for which the working model's score stands."""
        coefficients = np.zeros((len(targets), len(self._slopes)))
        coefficients[np.arange(len(targets) - 1), targets[:-1]] = 1
        coefficients[-1] = self._slopes
        scales = np.nan_to_num(self._scales[targets], posinf=0)
        coefficients[:, used] -= (slopes * scales / self._scales[used, None]).T
        return coefficients

    def _values_of(self, coefficients: np.ndarray) -> np.ndarray:
        return self._working.strata.centred(self._terms.times(coefficients))

    def _residuals(self, lost: np.ndarray) -> np.ndarray:
        """Those of a fit whose score is the working model's less `lost`."""
        return self._working.residuals + self._weights * lost

    def _for_leverage(self, residuals: np.ndarray) -> np.ndarray:
        """What the fit of the base took from the residuals. Half of the step that leaves a row
        or a cluster out restores their variance, as in HC2, and stays finite for an outlier."""
        base, clusters = self._controls.base, self._working.response.clusters
        whitening = self._controls.whitening / self._scales[base, None] / np.sqrt(2)
        vectors = whitening.T @ self._working.strata.centred(self._terms.values[base])
        clusters = None if clusters is None else numbered(clusters)
        return leave_out(residuals[:, None], vectors.T, self._weights, clusters)[:, 0] - residuals


class Sums:
    """The scores of some directions that are orthogonal to the controls, with their variances."""

    def __init__(
        self, tester: Tester, new: np.ndarray, residuals: np.ndarray, one: Candidate
    ) -> None:
        """`new` has shape (t, n), and `residuals` (n,) are from the fit of the controls alone."""
        self._working = working = tester._working
        self._new, self._residuals = new, residuals + tester._allowance
        self._response = working.response
        weighted = new * working.weights
        self.scores = new @ residuals
        floor = 1e-12 * working.weights.sum() * np.eye(len(new))
        self.gram = weighted @ new.T + floor
        model = self.gram
        if working.response.weights is not None:
            model = (weighted * working.shares) @ new.T + floor
        self._stretch = 1.0
        if working.family.joint:
            # Fitting a baseline or thresholds takes information that the weights do not show.
            own = working.family._derivatives(new[:1].T, working.scores, working.y, working.shares)
            self._stretch = max(self.gram[0, 0] / (own[0][0, 0] + floor[0, 0]), 1.0) if own else 1.0
        self._least_error = float(np.sqrt(tester._dispersion / working.weights.sum()))
        self._model = model * tester._dispersion * self._stretch

    @cached_property
    def sandwich(self) -> np.ndarray:
        return self._sandwich(self._new, self._residuals) + 1e-9 * self._model

    def _sandwich(self, new: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        return score_covariance(self._response, new.T, residuals) * self._stretch

    def p_value(self, axes: np.ndarray) -> float:
        """The chi-square test along the combinations `axes` (t, d).

        In each direction the variance is the larger of the model's and the sandwich's, and the
        statistic is guarded against skew, as in the auction's own test.
        """
        ratios, turned = _ratios(axes.T @ self.sandwich @ axes, axes.T @ self._model @ axes)
        axes = axes @ turned
        statistics = self._guarded(axes / np.sqrt(ratios))
        return float(special.chdtrc(len(statistics), statistics @ statistics))

    def wald_p_value(self, at: int) -> float:
        """Student's t for one direction. A score test could not pass a column of few large values."""
        estimate = self.estimate(slice(at, at + 1))
        axis = np.eye(len(self.scores))[:, [at]] / np.sqrt(estimate.covariance) / self.gram[at, at]
        return float(2 * special.stdtr(estimate.freedom, -self._guarded(axis)[0]))

    def _guarded(self, axes: np.ndarray) -> np.ndarray:
        """The sizes of the scores along axes of unit variance, pulled in for their skew."""
        scores, working = self.scores @ axes, self._working
        units = (axes * np.sign(scores)).T @ self._new * working.shares
        skews = [working.family.skew(u * u * u, working.third_moments) for u in units]
        bends = np.maximum(2 * np.array(skews) / 3, 1e-9)
        return np.asarray(np.log1p(bends * np.abs(scores)) / bends)

    def estimate(self, terms: slice) -> Estimate:
        """The coefficients of some of the directions, with the residuals from after they join."""
        new, weights = self._new[terms], self._working.weights
        inverse = np.linalg.inv(self.gram[terms, terms])
        coefficients = inverse @ self.scores[terms]
        residuals = self._residuals - weights * (coefficients @ new)
        model = self._model[terms, terms]
        ratios, turned = _ratios(self._sandwich(new, residuals), model)
        root = inverse @ model @ turned * np.sqrt(ratios)
        # Satterthwaite's: a variance that rests on a few rows or clusters is itself uncertain.
        parts, clusters = weights * np.square(new[0]) + 1e-100, self._response.clusters
        parts = parts if clusters is None else np.bincount(numbered(clusters), parts)
        freedom = min(
            parts.sum() ** 2 / (parts @ parts) + 2, max(effective_rows(self._response, new[0], residuals) - 1, 1)
        )
        return Estimate(coefficients, root @ root.T, freedom, self._least_error)


def _ratios(sandwich: np.ndarray, model: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The larger variance over the model's, along axes in which the model's is the identity."""
    ratios, axes = linalg.eigh(sandwich, model, check_finite=False)
    return np.maximum(ratios, 1), axes
