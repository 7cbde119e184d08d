"""A featurizer for values that occur far too often to be measurements."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import Field

from auction_core import Feature, Featurizer, Transform, View


class Equals(Transform):
    kind = "example.equals.v1"
    rowwise = True
    value: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        return (x == self.value).astype(float)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"[{inputs[0].name} = {self.value:g}]"


class Spikes(Featurizer):
    """An indicator for each much-repeated value of a numeric column, such as a cap or a code."""

    kind = "example.spikes"
    min_count: int = Field(default=20, ge=2)
    """The fewest rows that make a spike."""

    def features(self, view: View) -> Iterator[Feature]:
        for column in map(view.column, view.columns):
            if column.uses_fit or column.width > 1:
                continue
            if (x := view.values(column)).dtype.kind == "f":
                values, counts = np.unique(x[np.isfinite(x)], return_counts=True)
                for at in np.argsort(-counts, kind="stable")[: (counts >= self.min_count).sum()]:
                    yield Equals(value=values[at]).of(column)
