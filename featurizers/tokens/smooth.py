"""Exponential smooths along a sentence or a document."""

from typing import Annotated, Literal

from pydantic import Field

from auction_core import Feature, Featurizer, Group, View
from auction_core.transforms import Smooth

Side = Literal["left", "right"]


class TokenSmooths(Featurizer):
    """Exponential smooths of a group, of several lengths and to either side of the row."""

    kind = "smooth"
    group: Group
    """The group to smooth."""
    lengths: tuple[Annotated[float, Field(ge=1)], ...] = Field(default=(3.0, 10.0), min_length=1)
    """The mean distance, in rows, that each smooth reaches. At least 1."""
    sides: tuple[Side, ...] = Field(default=("left", "right"), min_length=1)
    """Whether to smooth the rows before, the rows after, or both apart."""
    within: Literal["sequence", "document"] = "sequence"
    """Where a smooth stops."""

    def features(self, view: View) -> list[Feature]:
        ids = view.sequences if self.within == "sequence" else view.documents
        return [
            Smooth(length=length, side=side).of(feature, ids)
            for length in self.lengths
            for side in self.sides
            for feature in view.group(self.group)
        ]


COMPONENTS = (TokenSmooths,)
