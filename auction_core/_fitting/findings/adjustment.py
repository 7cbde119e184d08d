"""Takes the other columns out of one column, and out of the response."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import linalg

from auction_core._api.response import Response
from auction_core._fitting.findings.controls import SPANNED, Controls
from auction_core._fitting.findings.expansions import Candidate, Expansion
from auction_core._fitting.findings.sums import Noise
from auction_core._fitting.findings.terms import Levels
from auction_core._fitting.findings.working import Working
from auction_core._stats.leave_out import leave_out

_MOST_ADDED, _PROJECTIONS = 60, 2
_FIRST_CURVES, _CURVE_BAR = 3, 2.0  # The bar is Akaike's, low enough to leave little bias.
_SLIGHT = 0.08
"""A curve or a product that explains less of a column joins only if it predicts the response. The
bias in t from leaving it out is its correlation with the column times its own, small t. Lines are
not left out so, since many slight ones may add up."""
_WITHIN_ENTITIES = 0.05  # A column with less of its variance there belongs to the entity.


class Adjuster:
    """Chooses the controls of each test, around one working model."""

    def __init__(
        self, working: Working, candidates: Sequence[Candidate], *, room: float, cost: float
    ) -> None:
        """Every line is a control if all of them take at most `room` of the rows. Terms that only
        seem by chance to predict a tested column may take `cost` of its variance."""
        self.working, self.terms, self._candidates = working, working.terms, candidates
        self.correlations, self.scales = working.correlations()
        self._controls = controls = Controls(self.correlations, np.append(self._base(room), False))
        self._line_bars, self._response_bars = working.bars(cost), working.bars()
        self._slopes = working.coefficients
        lost = self.remainders(controls.base, controls.coefficients[:, -1:], [-1])[0]
        residuals = working.residuals + working.weights * lost
        self._dispersion = working.dispersion(residuals, len(controls.base))
        self._allowance = self._for_leverage(residuals)
        self._rules = {at: one for at, one in enumerate(candidates) if one.inputs is not None}
        self._factors = {
            at: Levels(one.codes[self.terms.rows], working.weights)
            for at, one in enumerate(candidates)
            if one.codes is not None and one.inputs is None
        }

    def adjustments(self, at: int, group: Sequence[int]) -> Iterator["Adjustment"]:
        """Each aspect of a candidate, given all that is outside its group."""
        one, working = self._candidates[at], self.working
        barred = np.append(self._barred(at, group), True)
        response = working.response.for_columns(one.columns)
        for aspect, start in zip(one.aspects, self.terms.starts[at], strict=True):
            own = barred.copy()
            own[start : start + len(aspect.block)] = True
            aspect = aspect.plain() if one.forced else aspect
            targets = [*range(start, start + aspect.tested), len(own) - 1]
            bar = (working.high_bar + 2 * np.log(aspect.tested)) / working.rows
            bars = np.full((len(targets), len(own)), bar)
            bars[0] = self._line_bars if aspect.lines == 1 else bar
            bars[:, :-1] = np.maximum(bars[:, :-1], _SLIGHT * ~self.terms.lines)
            bars[-1] = self._response_bars
            most = min(_MOST_ADDED, int(working.rows / 5) + 1)
            used = self._controls.choose(own, targets, bars, most)
            yield Adjustment(self, aspect, targets, used, self._absorbed(start, group), response)

    def noise(self, residuals: np.ndarray, response: Response) -> Noise:
        """A few curves of unrelated columns can fit all that entities or neighbours share. The
        working model is guarded against that, so its residuals still show it."""
        alike = response.entities is not None or response.places is not None
        unshrunk = self.working.residuals if alike else residuals + self._allowance
        return Noise(self.working, response, residuals, unshrunk, self._dispersion)

    def remainders(self, used: np.ndarray, slopes: np.ndarray, targets: list[int]) -> np.ndarray:
        """Shape (t, n): each target less its fit to the `used` terms, whose `slopes` are on the
        scale of correlations. The last target is z, for which the working model's score stands."""
        coefficients = np.zeros((len(targets), len(self._slopes)))
        coefficients[np.arange(len(targets) - 1), targets[:-1]] = 1
        coefficients[-1] = self._slopes
        scales = np.where(np.isfinite(self.scales[targets]), self.scales[targets], 0)
        coefficients[:, used] -= (slopes * scales / self.scales[used, None]).T
        return self.working.strata.centred(self.terms.times(coefficients))

    def _base(self, room: float) -> np.ndarray:
        """The controls of every test: the working model, and as much else as the rows afford.
        What a screen kept is no fair sample of the columns, and joins only by selection."""
        terms, working = self.terms, self.working
        base = terms.forced.copy()
        base[working.chosen] = True
        levels = terms.of(terms.owners[0, base & terms.lines]) & terms.lines
        curves = terms.of(terms.owners[0, base & ~terms.lines & ~terms.products]) & ~terms.products
        wanted = [(levels, 0.25), (curves, 0.1)]
        if not working.unseen:
            wanted = [(terms.lines, room), *wanted, (~terms.products, 0.1)]
        costs = working.design_effects[:-1] * ~terms.aside
        for more, share in wanted:
            if costs @ (base | more) <= share * working.rows:
                base |= more
        return base & ~terms.aside

    def _barred(self, at: int, group: Sequence[int]) -> np.ndarray:
        """The terms that may not be controls, besides those of the aspect itself."""
        terms, candidates = self.terms, self._candidates
        barred = terms.of([own for own in group if own != at]) | (terms.of([at]) & ~terms.lines)
        names = {name for own in group for name in candidates[own].columns}
        if candidates[at].inputs is None:
            rules = [own for own, one in self._rules.items() if names.intersection(one.columns)]
            return np.asarray(barred | terms.aside | terms.of(rules))
        # A rule is a function of its columns, so it is held against their lines alone.
        inputs = np.array([one.inputs is None and one.name in names for one in candidates])
        return np.asarray(barred | terms.aside | (inputs[terms.owners].all(axis=0) & ~terms.lines))

    def _absorbed(self, line: int, group: Sequence[int]) -> list[Levels]:
        """The factors whose levels are too many to be terms. Where the rows cluster in an entity,
        a column that never varies within one is compared between them."""
        found, values = [], self.terms.values[[line]]
        names = {name for own in group for name in self._candidates[own].columns}
        for at, levels in self._factors.items():
            one = self._candidates[at]
            between = not one.is_plain and levels.centred(values).var() < _WITHIN_ENTITIES
            found += [] if between or one.name in names else [levels]
        return found

    def _for_leverage(self, residuals: np.ndarray) -> np.ndarray:
        """What the fit of the base took from the residuals. Half of the step that leaves a row
        or a cluster out restores their variance, as in HC2, and stays finite for an outlier.
        Clusters are fewer, and selection fits them too, so they take most of the step."""
        base, working = self._controls.base, self.working
        if not len(base):
            return np.zeros_like(residuals)
        whitening = self._controls.whitening / self.scales[base, None]
        whitening *= np.sqrt(0.5 if working.response.clusters is None else 0.85)
        vectors = whitening.T @ working.strata.centred(self.terms.values[base])
        left_out = leave_out(
            residuals[:, None], vectors.T, working.weights, working.response.clusters
        )
        return np.asarray(left_out[:, 0] - residuals)


class Adjustment:
    """One aspect, and the response, with one set of controls taken out of both."""

    def __init__(
        self,
        adjuster: Adjuster,
        aspect: Expansion,
        targets: list[int],
        used: np.ndarray,
        absorbed: Sequence[Levels],
        response: Response,
    ) -> None:
        self.aspect, self._adjuster, self._targets = aspect, adjuster, targets
        self._used, self._absorbed, self._rows = used, absorbed, adjuster.correlations[used]
        gram = self._rows[:, used] + SPANNED * 1e-4 * np.eye(len(used))
        self._factor = linalg.cho_factor(gram, overwrite_a=True, check_finite=False)
        working, values = adjuster.working, self._remainders(targets)
        values[-1] += working.residuals / working.weights
        values = self._absorbing(values)
        self.new: np.ndarray = values[:-1]
        """What is new in the tested rows of the aspect, shape (t, n)."""
        self.noise = adjuster.noise(values[-1] * working.weights, response)
        self.gram_before: np.ndarray = working.gram[np.ix_(targets[:-1], targets[:-1])]

    def best_curves(self) -> tuple[np.ndarray, Expansion]:
        """What is new in a number's line, its first curves, and whichever of its others and of its
        steps add to them; and the aspect with those rows."""
        aspect, start, working = self.aspect, self._targets[0], self._adjuster.working
        steps = self._adjuster.terms.steps.get(start, {})
        others = self._remainders(
            [*range(start + aspect.tested, start + len(aspect.block)), *steps, -1]
        )
        z = self.noise.residuals / working.weights
        values = np.vstack([self.new, self._absorbing(others[:-1]), z])
        gram = (values * working.weights) @ values.T
        sizes = np.sqrt(gram.diagonal()) + 1e-150
        places = np.arange(len(values))
        bars = np.where(places < len(aspect.block), _CURVE_BAR, working.high_bar) / working.rows
        first = places < min(_FIRST_CURVES, len(aspect.block))
        controls = Controls(gram / sizes / sizes[:, None], first)
        kept = np.union1d(0, controls.choose(places == places[-1], [-1], bars[None], len(values)))
        at = np.hstack([aspect.at, aspect.at[:, :1] > np.array([*steps.values()])])
        return values[kept], replace(aspect, at=at[:, kept])

    def projected(self, values: np.ndarray) -> np.ndarray:
        """Other values (t, n), with the controls taken out."""
        return self._absorbing(self._less_terms(values))

    def _solve(self, cross: np.ndarray) -> np.ndarray:
        return np.asarray(linalg.cho_solve(self._factor, cross, check_finite=False))

    def _remainders(self, targets: list[int]) -> np.ndarray:
        return self._adjuster.remainders(self._used, self._solve(self._rows[:, targets]), targets)

    def _less_terms(self, values: np.ndarray) -> np.ndarray:
        working, terms = self._adjuster.working, self._adjuster.terms
        values, scales = working.strata.centred(values), self._adjuster.scales[self._used, None]
        cross = (terms.values @ (values * working.weights).T)[self._used]
        coefficients = np.zeros((len(values), len(terms.values)))
        coefficients[:, self._used] = (self._solve(cross / scales) / scales).T
        return values - working.strata.centred(terms.times(coefficients))

    def _absorbing(self, values: np.ndarray) -> np.ndarray:
        """Less the means of the absorbed factors' levels, by alternating projections."""
        for turn in range(_PROJECTIONS if self._absorbed else 0):
            values = self._less_terms(values) if turn else values
            for levels in self._absorbed:
                values = levels.centred(values)
        return values
