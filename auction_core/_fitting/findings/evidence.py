"""The test of one column given the others, and the estimate of its effect."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from auction_core._fitting.findings.adjustment import Adjuster, Adjustment
from auction_core._fitting.findings.controls import SPANNED
from auction_core._fitting.findings.expansions import Candidate, Expansion
from auction_core._fitting.findings.sums import Estimate, Sums

_LINE, _SHAPE, _PRODUCT = 0.7, 0.2, 0.1
"""The shares of a test's level. For a factor the first two change places."""
_SIDE = 0.25  # the share of an aspect such as gaps, beside 1 for the value itself
_LEAST_LEFT, _LEAST_OF_RULE = 0.01, 1e-5
"""A direction with less of its variance left is mostly the error of the controls' own curves."""
_HOPEFUL, _BENT, _BEYOND_DOUBT = 0.1, 0.005, 1e-6
"""P-values: of a possible finding, of a curve beside its line, and of a plain effect."""
_LINES_IN_PRODUCTS = 3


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

    p_value: float = 1.0
    candidate: int
    aspect: Expansion
    line: Estimate
    """The coefficients of the aspect's lines."""
    shape: Estimate | None = None
    """For a number that may be a finding, those of its line and curves."""
    bent: bool = False
    """A line does not describe it."""
    partner: Partner | None = None
    """What its effect varies with most, if anything showed a sign of that."""
    product: Estimate | None = None
    """If the product shows the effect best: its coefficient, for each unit of the two lines."""
    label: int | None = None
    """The position of the class, where each is tested against the rest."""


class Tester:
    def __init__(self, adjuster: Adjuster, candidates: Sequence[Candidate], unseen: int) -> None:
        self._adjuster, self._candidates = adjuster, candidates
        self._terms = terms = adjuster.terms
        self._partners = Partner.bounded(terms.values[terms.partners]).astype(np.float32)
        self._squares = np.square(self._partners)
        self._passed_over = unseen + sum(not one.hopeful for one in candidates)

    def test(self, at: int, group: Sequence[int]) -> Evidence:
        """The strongest aspect of a candidate, given all that is outside its group."""
        found = [self._evidence(at, own) for own in self._adjuster.adjustments(at, group)]
        shares = np.array([1.0] + [_SIDE] * (len(found) - 1))
        p_values = np.array([own.p_value for own in found]) / (shares / shares.sum())
        return replace(found[p_values.argmin()], p_value=min(float(p_values.min()), 1.0))

    def _evidence(self, at: int, adjusted: Adjustment) -> Evidence:
        aspect, is_rule = adjusted.aspect, self._candidates[at].inputs is not None
        sums = Sums(adjusted.new, adjusted.noise)
        least = adjusted.gram_before * (_LEAST_OF_RULE if is_rule else _LEAST_LEFT)
        spare = np.flatnonzero((sums.gram.diagonal() > least.diagonal())[: aspect.lines])
        p_value = _main_p_value(sums, aspect, spare, least)
        line = sums.estimate(0, aspect.lines)
        found = Evidence(p_value=p_value, candidate=at, aspect=aspect, line=line)
        if p_value < _HOPEFUL and aspect.tested > aspect.lines:
            found = replace(found, shape=(shape := sums.estimate(0, aspect.tested)))
            if shape.bends(_BENT):  # The curves that make a strong test may not draw it well.
                curves, aspect = adjusted.best_curves()
                shape = Sums(curves, adjusted.noise).estimate(0, len(curves))
                found = replace(found, aspect=aspect, shape=shape, bent=True)
        return found if is_rule else self._with_product(found, adjusted, sums, spare)

    def _with_product(
        self, found: Evidence, adjusted: Adjustment, sums: Sums, spare: np.ndarray
    ) -> Evidence:
        """What is new in a line is unrelated to the other columns, and so is its product with any
        of them, however they act on the response. The best product pays for all that were tried."""
        others = self._terms.owners[0, self._terms.partners] != found.candidate
        if not others.any() or not len(spare := spare[:_LINES_IN_PRODUCTS]):
            return found
        # The column's own effect is taken out first, or it would seem to vary with its proxies.
        new, weights = adjusted.new, adjusted.noise.working.weights
        inverse = np.linalg.inv(sums.gram)
        residuals = adjusted.noise.residuals - weights * (inverse @ sums.scores @ new)
        pulls = (new[spare] * residuals / (np.abs(residuals).max() or 1)).astype(np.float32)
        sizes = np.square(pulls) @ self._squares.T
        hopes = np.square(pulls @ self._partners.T) / np.where(sizes > 0, sizes, np.inf) * others
        tries = len(spare) * (int(others.sum()) + self._passed_over)
        if hopes.max() < 2 * np.log(tries) + 2:
            return found
        own, other = divmod(int(hopes.argmax()), len(others))
        product = adjusted.projected(adjusted.new[spare[[own]]] * self._partners[other])
        product -= (product * weights) @ new.T @ inverse @ new
        unshrunk = adjusted.noise.unshrunk - weights * (
            inverse @ (new @ adjusted.noise.unshrunk) @ new
        )
        sums = Sums(product, replace(adjusted.noise, unshrunk=unshrunk))
        p_value, (name, aspect, line) = (
            tries * sums.wald_p_value(0),
            self._terms.partner_lines[other],
        )
        partner = Partner(
            name=name, aspect=aspect, line=line, own_line=spare[own], tries=tries, p_value=p_value
        )
        plainer = found.p_value < max(_BEYOND_DOUBT, p_value / _PRODUCT)
        return replace(
            found,
            p_value=min(found.p_value, p_value / _PRODUCT),
            partner=partner,
            product=None if plainer else sums.estimate(0, 1),
        )


def _main_p_value(sums: Sums, aspect: Expansion, spare: np.ndarray, least: np.ndarray) -> float:
    """Each of the `spare` lines alone, and then the curves or the levels together."""
    hopes = np.square(sums.scores[spare]) / sums.gram.diagonal()[spare]
    alone = aspect.lines * sums.wald_p_value(int(spare[hopes.argmax()])) if len(spare) else 1.0
    if aspect.tested == 1:
        return alone / (_LINE + _SHAPE)
    first, second = (_SHAPE, _LINE) if aspect.ranks is None else (_LINE, _SHAPE)
    unit = np.eye(aspect.tested)
    axes = unit[:, 1:] if aspect.ranks is not None and aspect.tested > 3 else unit
    floor = axes.T @ (least + (SPANNED * least.trace() + 1e-200) * unit) @ axes
    left, turned = linalg.eigh(axes.T @ sums.gram @ axes, floor, check_finite=False)
    axes = axes @ turned[:, left > 1]
    if not axes.size or sums.least_p_value(axes) / second >= min(alone / first, 1):
        return alone / first
    return min(alone / first, sums.p_value(axes) / second)
