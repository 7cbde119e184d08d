"""The scavenger that asks what the model thinks of the surrounding text."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from auction_core import Expert, Feature, View
from featurizers import Smooth, other_mentions


class Context(Expert):
    """Offer the fitted probabilities of the same word elsewhere in the document, the same
    for its neighbours, and smooths of the probabilities along the document.

    It freezes the fit once, when it first bids, so give it a late `from_pass`.
    """

    kind = "context"
    column: str = "word"
    """The column whose repeats count as mentions of the same thing."""
    lengths: tuple[Annotated[float, Field(ge=1)], ...] = (10, 100)
    """The lengths, in rows, of the smooths along the document."""

    def start(self, view: View) -> Iterator[Feature]:
        if not view.accepted:
            return
        fit = view.fitted_mean
        elsewhere = other_mentions(view, fit, column=self.column)
        yield elsewhere
        for offset in (-1, 1):
            yield elsewhere.shift(offset, within=view.sequences)
        for length in self.lengths:
            for side in ("left", "right"):
                yield Smooth(length=length, side=side).of(fit, view.documents)


COMPONENTS = (Context,)
