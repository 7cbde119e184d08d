"""Numeric columns: as they are, as ranks, and with long tails drawn in."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from auction_core import Feature, Sql, Transform, View
from featurizers.tables._tabular import NUMBERS, OfColumns

_RANK_POINTS = 129
_SKEWED = 1.5
_LONG_TAILED = 12.0  # kurtosis: 3 for a normal variable, and 9 for an exponential one


class Number(Transform):
    """The input held between `low` and `high`, with `fill` where it is missing."""

    kind = "number.v1"
    rowwise = keeps_values = True
    fill: float
    low: float
    high: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        held = x.astype(float, copy=False).clip(self.low, self.high)
        held[np.isnan(x)] = self.fill
        return held

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return sql.fill(sql.clip(x, self.low, self.high), self.fill)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return inputs[0].name


class Log(Transform):
    """The natural logarithm of the input, which is first raised to `floor`."""

    kind = "log.v1"
    rowwise = True
    floor: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(x, self.floor))

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return sql.call("LN", sql.clip(x, self.floor))

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"log({inputs[0].name})"


class Rank(Transform):
    """The share of training values below the input, ties counting half, by interpolation."""

    kind = "rank.v1"
    rowwise = True
    points: np.ndarray
    shares: np.ndarray

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.interp(x, self.points, self.shares)

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return sql.interp(x, self.points, self.shares)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"rank({inputs[0].name})"

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return self.points.shape == self.shares.shape and bool((np.diff(self.points) >= 0).all())


def number(column: Feature, values: np.ndarray, reach: float = 1.0) -> Feature | None:
    """The median fills gaps, and later data may go `reach` training ranges beyond each end."""
    known = values[~np.isnan(values)]
    if not len(known) or (low := float(known.min())) == (high := float(known.max())):
        return None
    reach *= high - low
    return Number(fill=float(np.median(known)), low=low - reach, high=high + reach).of(column)


def rank(feature: Feature, values: np.ndarray) -> Feature:
    ordered = np.sort(values).astype(float)
    points = np.unique(ordered[np.linspace(0, len(ordered) - 1, _RANK_POINTS).round().astype(int)])
    below, through = (np.searchsorted(ordered, points, side) for side in ("left", "right"))
    return Rank(points=points, shares=(below + through) / (2 * len(ordered))).of(feature)


def tamed(feature: Feature, values: np.ndarray) -> Feature:
    """The feature if its tails are short, else its logarithm if that will do, or its rank."""
    skew, kurtosis = _shape(values)
    if (abs(skew) < _SKEWED and kurtosis < _LONG_TAILED) or len(np.unique(values)) <= 2:
        return feature
    if skew > 0 and (floor := float(values.min())) > 0:
        skew, kurtosis = _shape(np.log(values))
        if abs(skew) < _SKEWED and kurtosis < _LONG_TAILED:
            return Log(floor=floor).of(feature)
    return rank(feature, values)


def _shape(values: np.ndarray) -> tuple[float, float]:
    """Skewness and kurtosis."""
    if not (span := float(np.ptp(values))):
        return 0.0, 0.0
    centred = (values - values.mean(dtype=float)) / span
    squares = centred * centred
    variance = squares.mean()
    return (squares * centred).mean() / variance**1.5, (squares * squares).mean() / variance**2


class Numbers(OfColumns):
    """Each numeric column in its own units. The training median fills its gaps."""

    kind = "numbers"
    reach: float = Field(default=1.0, ge=0)
    """How far beyond either end of its training range a number counts, as a share of that range."""

    def features(self, view: View) -> Iterator[Feature]:
        for column, values in self._chosen(view, NUMBERS):
            if column.width == 1 and (feature := number(column, values, self.reach)) is not None:
                yield feature


class Ranks(Numbers):
    """Each numeric column's rank among its training values, from 0 to 1."""

    kind = "ranks"

    def features(self, view: View) -> Iterator[Feature]:
        return (rank(feature, view.values(feature)) for feature in super().features(view))


class Tamed(Numbers):
    """The logarithm, or failing that the rank, of each numeric column that has a long tail."""

    kind = "tamed"

    def features(self, view: View) -> Iterator[Feature]:
        for feature in super().features(view):
            if (form := tamed(feature, view.values(feature))) != feature:
                yield form


COMPONENTS = (Numbers, Ranks, Tamed, Number, Log, Rank)
