"""Values that occur far too often to be measurements, such as a zero, a cap or a code."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from auction_core import Feature, Sql, Transform, View
from featurizers.tables._tabular import NUMBERS, OfColumns

_MOST_IN_A_COLUMN = 50


class Equals(Transform):
    """1 where the input is exactly `value`, and 0 elsewhere."""

    kind = "equals.v1"
    rowwise = True
    value: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        return x == self.value

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return sql.indicator(x.eq(self.value))

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"[{inputs[0].name} = {self.value:.10g}]"


class Spikes(OfColumns):
    """An indicator for each value of a numeric column that is far commoner than those near it."""

    kind = "spikes"
    min_count: int = Field(default=20, ge=2)
    """The fewest training rows that make a spike."""
    ratio: float = Field(default=3.0, ge=0)
    """How many times as common it must be as the median of the two values on either side."""

    def features(self, view: View) -> Iterator[Feature]:
        for column, x in self._chosen(view, NUMBERS):
            if column.width == 1:
                yield from (Equals(value=value).of(column) for value in self._spikes(x))

    def _spikes(self, x: np.ndarray) -> list[float]:
        """The commonest first. Of two values alone, the column is the indicator already."""
        values, counts = np.unique(x[~np.isnan(x)], return_counts=True)
        common = np.flatnonzero(counts >= self.min_count)
        if len(values) <= 2 or not len(common):
            return []
        padded = np.pad(counts.astype(float), 2, constant_values=np.nan)
        usual = np.nanmedian(padded[common[:, None] + np.array([0, 1, 3, 4])], axis=1)
        found = common[counts[common] >= self.ratio * usual]
        return values[found[np.argsort(-counts[found], kind="stable")][:_MOST_IN_A_COLUMN]].tolist()


COMPONENTS = (Spikes, Equals)
