"""When to offer candidates that are built from the fit."""

import math
from collections.abc import Iterable, Iterator

from pydantic import Field

from auction_core import Expert, Feature, Verdict, View


class OfTheFit(Expert):
    """Makes its offers each time the model has grown enough.

    Their test is approximate, and fails as the model's columns approach the rows, so they are
    offered only while the columns number at most the square root of the rows.
    """

    growth: float = Field(default=1.5, ge=1)
    """Offer again once the model has this many times the columns that it had the last time."""
    once: bool = False
    """Offer only when it first bids, even if every term is learned. Give it a late `from_pass`."""

    def start(self, view: View) -> Iterator[Feature]:
        return self._when_due(view)

    def react(self, view: View, verdict: Verdict) -> Iterable[Feature]:
        return self._when_due(view) if verdict.accepted and not self.once else ()

    def _when_due(self, view: View) -> Iterator[Feature]:
        terms = [term for term in view.accepted if not term.uses_fit]
        columns, last = sum(term.width for term in terms), view.state.get("columns", 0)
        columns = sum(term.width for term in view.accepted) if self.once else columns
        if last < columns <= math.isqrt(view.rows) and columns >= self.growth * last:
            view.state["columns"] = columns
            yield from self._offers(view, terms)

    def _offers(self, view: View, terms: list[Feature]) -> Iterable[Feature]:
        """The candidates, given the model's terms that are not themselves built from the fit."""
        raise NotImplementedError
