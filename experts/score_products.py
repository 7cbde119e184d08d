"""The scavenger that multiplies the parts of the fit that come from different groups."""

import math
from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement

from pydantic import Field

from auction_core import Expert, Feature, Group, Verdict, View


class ScoreProducts(Expert):
    """Offer products of the fitted scores of groups: each group's with itself and with the others.

    One term stands for all the interactions between two groups. As with `calibration`, the test
    is approximate, so they are offered only while the model's columns number at most the square
    root of the rows.
    """

    kind = "score_products"
    groups: tuple[Group, ...] = Field(min_length=1)
    """A group's score is the part of the fit from terms that are built on that group alone."""
    growth: float = Field(default=1.5, ge=1)
    """Offer again once the model has this many times the columns that it had the last time."""

    def start(self, view: View) -> Iterator[Feature]:
        return self._offer(view)

    def react(self, view: View, verdict: Verdict) -> Iterable[Feature]:
        return self._offer(view) if verdict.accepted else ()

    def _offer(self, view: View) -> Iterator[Feature]:
        terms = [term for term in view.accepted if not term.uses_fit]
        columns, last = sum(term.width for term in terms), view.state.get("columns", 0)
        if not (last < columns <= math.isqrt(view.rows) and columns >= self.growth * last):
            return
        view.state["columns"], scores = columns, []
        for name in self.groups:
            members = set(view.group(name))
            if own := [term for term in terms if _is_built_on(term, members)]:
                scores.append(view.fitted_part(own).named(f"fit[{name}: {len(own)} terms]"))
        pairs = sorted(combinations_with_replacement(scores, 2), key=lambda two: two[0] == two[1])
        yield from (first * second for first, second in pairs)


def _is_built_on(feature: Feature, members: set[Feature]) -> bool:
    if feature in members:
        return True
    return bool(feature.inputs) and all(_is_built_on(item, members) for item in feature.inputs)


COMPONENTS = (ScoreProducts,)
