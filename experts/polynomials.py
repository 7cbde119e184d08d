"""The scavenger that offers powers of a feature."""

from pydantic import Field, PositiveInt

from auction_core import Expert, Feature, Groups, Verdict, View
from experts._offers import features_of
from experts._pieces import PieceIndex, factors_of, is_simple, product, single_columns, terms_of


class Polynomials(Expert):
    """Offer the square, the cube and so on of each feature that the model uses, once centred."""

    kind = "polynomials"
    degree: int = Field(default=3, ge=2, le=6)
    """The highest power."""
    group: Groups | None = None
    """Offer powers of these groups' features instead, whether or not the model uses them."""
    limit: PositiveInt = 500
    """The most features to take from `group`."""

    def start(self, view: View) -> list[Feature]:
        roots = single_columns(features_of(view, self.group or ()), self.limit)
        return self._powers(PieceIndex(view), list(roots))

    @property
    def heeds_refusals(self) -> bool:
        return False

    def react(self, view: View, verdict: Verdict) -> list[Feature]:
        if self.group or not verdict.accepted:
            return []
        factors = [factor for term in terms_of(verdict) for factor in factors_of(term)]
        return self._powers(PieceIndex(view), list(filter(is_simple, factors)))

    def _powers(self, pieces: PieceIndex, features: list[Feature]) -> list[Feature]:
        bases = dict.fromkeys(map(pieces.centred, filter(pieces.is_graded, features)))
        return [product([base] * power) for power in range(2, self.degree + 1) for base in bases]


COMPONENTS = (Polynomials,)
