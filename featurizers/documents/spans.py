"""The tokens around a marked word or a blank."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from auction_core import Feature, Featurizer, Transform, View

_EDGE = "<edge>"


class TokenSpan(Transform):
    """The tokens from `first` to `last` places after an index, as a list or as one joined token."""

    kind = "span.v1"
    rowwise = True
    first: int
    last: int
    join: bool

    def apply(self, texts: np.ndarray, indexes: np.ndarray) -> np.ndarray:
        spans = map(self._span, texts.tolist(), indexes.astype(int).tolist())
        return np.fromiter(spans, object, len(texts))

    def _span(self, tokens: list[str], index: int) -> list[str]:
        start, stop = index + self.first, index + self.last + 1
        inside = tokens[max(start, 0) : max(stop, 0)]
        if not self.join:
            return inside
        return [" ".join([_EDGE] * (start < 0) + inside + [_EDGE] * (stop > len(tokens)))]

    def describe(self, inputs: Sequence[Feature]) -> str:
        reach = f"..{self.last:+d}" if self.last != self.first else ""
        return f"{inputs[0].name}@{self.first:+d}{reach}"


class Spans(Featurizer):
    """Stretches of the tokens around a marked place, for `bag` or `pooled` to work on."""

    kind = "spans"
    spans: tuple[tuple[int, int], ...] = Field(min_length=1)
    """Each is [first, last], counted from the marked place: [-2, -1] is the two words before."""
    join: bool = False
    """Make each stretch one token, so that `bag` counts whole phrases."""
    column: str = "tokens"
    """The column with lists of tokens."""
    index: str = "index"
    """The column with the marked place in each list, from 0."""

    @model_validator(mode="after")
    def _spans_run_forwards(self) -> Self:
        for first, last in self.spans:
            if first > last:
                raise ValueError(f"the span [{first}, {last}] ends before it starts")
        return self

    def features(self, view: View) -> list[Feature]:
        inputs = view.column(self.column), view.column(self.index)
        return [TokenSpan(first=a, last=b, join=self.join).of(*inputs) for a, b in self.spans]


COMPONENTS = (Spans, TokenSpan)
