"""Exponential smooths along a sentence or a document."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from auction_core import Feature, Featurizer, Group, Transform, View

Side = Literal["left", "right"]


class Smooth(Transform):
    """The rows to one side, within a run of ids, weighted by `(1 - 1/length)^distance / length`."""

    kind = "smooth.v1"
    linear = True
    length: float = Field(ge=1)
    side: Side

    def apply(self, x: np.ndarray, ids: np.ndarray) -> np.ndarray:
        from featurizers.tokens._loops import as_floats, exponential_smooth

        block = as_floats(x)
        keep = block.dtype.type(1 - 1 / self.length)
        return exponential_smooth(block, ids, keep, 1 if self.side == "left" else -1)

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return inputs[0].width

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"smooth({inputs[0].name}, {self.side} {self.length:g})"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return self.describe([inputs[0][index]])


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


COMPONENTS = (TokenSmooths, Smooth)
