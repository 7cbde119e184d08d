"""The scavenger that multiplies the parts of the fit that come from different groups."""

from itertools import combinations

from pydantic import Field

from auction_core import Feature, Group, View
from experts._of_the_fit import OfTheFit


class ScoreProducts(OfTheFit):
    """Offer products of the groups' fitted scores, and then their squares.

    One term stands for all the interactions between two groups.
    """

    kind = "score_products"
    groups: tuple[Group, ...] = Field(min_length=1)
    """A group's score is the part of the fit from terms that are built on that group alone."""

    def _offers(self, view: View, terms: list[Feature]) -> list[Feature]:
        scores = []
        for name in self.groups:
            members = set(view.group(name))
            if own := [term for term in terms if _is_built_on(term, members)]:
                scores.append(view.fitted_part(own).named(f"fit[{name}: {len(own)} terms]"))
        return [a * b for a, b in combinations(scores, 2)] + [score * score for score in scores]


def _is_built_on(feature: Feature, members: set[Feature]) -> bool:
    if feature in members:
        return True
    return bool(feature.inputs) and all(_is_built_on(item, members) for item in feature.inputs)


COMPONENTS = (ScoreProducts,)
