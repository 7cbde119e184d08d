"""Indicators of missing values."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from auction_core import Feature, Sql, Transform, View
from featurizers.tables._tabular import DATES, NUMBERS, TEXT, OfColumns, is_missing


class IsMissing(Transform):
    """1 where the input is missing, and 0 elsewhere."""

    kind = "is_missing.v1"
    rowwise = True
    reads_values = False

    def apply(self, x: np.ndarray) -> np.ndarray:
        return is_missing(x)

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return sql.indicator(x.is_(None))

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"[{inputs[0].name} is missing]"


def gaps(column: Feature, values: np.ndarray) -> Feature | None:
    """The indicator, for a single column in which some but not all values are missing."""
    partly = column.width == 1 and 0 < is_missing(values).sum() < len(values)
    return IsMissing().of(column) if partly else None


class Missing(OfColumns):
    """An indicator for each column that has gaps in training."""

    kind = "missing"

    def features(self, view: View) -> Iterator[Feature]:
        for column, values in self._chosen(view, NUMBERS + TEXT + DATES):
            if (indicator := gaps(column, values)) is not None:
                yield indicator


COMPONENTS = (Missing, IsMissing)
