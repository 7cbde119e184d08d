"""A table's columns as they are, made numeric and complete."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from auction_core import Feature, Transform, View
from featurizers._tabular import OfColumns, note_ignored
from featurizers.indicators import OneHot


class Number(Transform):
    """The input held between `low` and `high`, with `fill` where it is missing."""

    kind = "number.v1"
    rowwise = True
    fill: float
    low: float
    high: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(x), self.fill, np.clip(x.astype(float), self.low, self.high))

    def describe(self, inputs: Sequence[Feature]) -> str:
        return inputs[0].name


def number(column: Feature, values: np.ndarray) -> Feature | None:
    """The median fills gaps, and later data may reach one training range beyond each end."""
    known = values[~np.isnan(values)]
    if not len(known) or (low := float(known.min())) == (high := float(known.max())):
        return None
    reach = high - low
    return Number(fill=float(np.median(known)), low=low - reach, high=high + reach).of(column)


def levels(column: Feature, values: np.ndarray, min_count: int) -> Feature | None:
    """An indicator for each level that is common enough, the commonest first."""
    counts = Counter(value for value in values.tolist() if isinstance(value, str)).most_common()
    kept = tuple(level for level, count in counts if min_count <= count < len(values))
    return OneHot(levels=kept).of(column) if kept else None


class Columns(OfColumns):
    """Each column as it is: a number, or a block of indicators for a factor's levels."""

    kind = "columns"

    def features(self, view: View) -> list[Feature]:
        features, ignored, seen = [], defaultdict(list), set()
        for column, values in self._chosen(view, "biufO"):
            feature = self._feature(column, values)
            if feature is None:
                ignored["constant, an id or free text"].append(column.name)
            elif values.ndim == 1 and (digest := _digest(values)) in seen:
                ignored["a duplicate"].append(column.name)
            else:
                features.append(feature)
                seen.add(digest if values.ndim == 1 else b"")
        for why, names in ignored.items():
            note_ignored(view, why, names)
        return features

    @staticmethod
    def _feature(column: Feature, values: Any) -> Feature | None:
        if values.ndim == 2:
            return column
        return levels(column, values, 2) if values.dtype == object else number(column, values)


def _digest(values: np.ndarray) -> bytes:
    content = ascii(values.tolist()).encode() if values.dtype == object else values.tobytes()
    return hashlib.sha256(content).digest()


COMPONENTS = (Columns, Number)
