"""The scavenger that multiplies accepted terms by other features."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field, PositiveInt

from auction_core import Expert, Feature, Groups, Verdict, View
from experts._offers import features_of
from experts._pieces import (
    Centred,
    PieceIndex,
    can_meet,
    factors_of,
    is_simple,
    product,
    single_columns,
    terms_of,
)

_RARE = 0.03


class Products(Expert):
    """Offer each accepted term times the features that the model uses, or those it has refused.

    Factors are centred and bounded, and a long-tailed one enters as its logarithm or its rank.
    """

    kind = "products"
    partners: Literal["accepted", "refused"] = "accepted"
    """What to multiply by: the features in any accepted term, or those that were refused."""
    group: Groups | None = None
    """Multiply by these groups' features instead, but for indicators of under 3% of the rows."""
    degree: int = Field(default=3, ge=2)
    """The most factors in a product."""
    limit: PositiveInt = 500
    """The most features to multiply by."""

    @property
    def heeds_refusals(self) -> bool:
        return self.partners == "refused" and not self.group

    def react(self, view: View, verdict: Verdict) -> list[Feature]:
        if not verdict.accepted and (self.partners == "accepted" or self.group):
            return []
        pieces = PieceIndex(view)
        terms: dict[Feature, None] = view.state.setdefault("terms", {})
        partners: dict[Feature, None] = view.state.setdefault("partners", {})
        fresh = [item for item in self._partners(view, verdict) if item not in partners]
        fresh = list(dict.fromkeys(fresh))[: self.limit - len(partners)]
        pairs = [(term, partner) for term in terms for partner in fresh]
        partners.update(dict.fromkeys(fresh))
        for term in self._terms(pieces, verdict):
            if term not in terms and len(factors_of(term)) < self.degree:
                terms[term] = None
                pairs += [(term, partner) for partner in partners]
        return [term * partner for term, partner in pairs if can_meet(pieces, term, partner)]

    @staticmethod
    def _terms(pieces: PieceIndex, verdict: Verdict) -> Iterator[Feature]:
        """An accepted term in its bounded form, and each of its factors alone."""
        for term in terms_of(verdict) if verdict.accepted else ():
            if all(map(is_simple, factors_of(term))):
                factors = pieces.of(term)
                yield from (product(factors), *factors, *map(pieces.centred, factors))

    def _partners(self, view: View, verdict: Verdict) -> list[Feature]:
        pieces = PieceIndex(view)
        if len(view.state["partners"]) >= self.limit:
            return []
        if self.group:
            first = not view.state["partners"]
            roots = single_columns(features_of(view, self.group), self.limit * first)
            found = [root for root in roots if not _is_rare(view, root)]
        elif self.partners == "accepted":
            found = [f for term in terms_of(verdict) for f in factors_of(term) if is_simple(f)]
        else:
            found = [] if verdict.accepted else list(filter(is_simple, terms_of(verdict)))
        return [pieces.centred(feature) for feature in found]


def _is_rare(view: View, root: Feature) -> bool:
    pieces = PieceIndex(view)
    return not pieces.is_graded(root) and pieces.share_raised(root) < _RARE


COMPONENTS = (Products, Centred)
