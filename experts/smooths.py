"""The source expert that offers smooths of a group along a context variable."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from scipy import ndimage

from auction_core import ConfigError, Expert, Feature, Groups, Sql, Transform, View
from experts._offers import features_of
from experts._pieces import single_columns
from featurizers import Smooth, Year

_MOST_POINTS = 2_000


class Interpolation(Transform):
    """Linear interpolation in a curve that is flat past its ends. NaN gives `fill`."""

    kind = "curve.v1"
    rowwise = True
    points: np.ndarray
    heights: np.ndarray
    fill: float
    label: str

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(x), self.fill, np.interp(x, self.points, self.heights))

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return sql.fill(sql.interp(x, self.points, self.heights), self.fill)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return self.label

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return self.points.shape == self.heights.shape and bool((np.diff(self.points) >= 0).all())


class Smooths(Expert):
    """Offer smooths of a group's features at several lengths, along the text or along a column."""

    kind = "smooths"
    group: Groups
    """The group, or a list of groups, to smooth."""
    along: str | None = None
    """A column of numbers or dates. Each smooth is then a curve, learnt from the training rows
    on both sides of a point. By default, smooths run left and right within each document."""
    lengths: tuple[PositiveFloat, ...] = Field(default=(100, 30, 10), min_length=1)
    """The mean distance, in rows, that each smooth reaches."""
    limit: PositiveInt = 100
    """With `along`, the most columns to smooth."""

    def start(self, view: View) -> Iterator[Feature]:
        features = features_of(view, self.group)
        if self.along is not None:
            return self._curves(view, list(single_columns(features, self.limit)), self.along)
        return (
            Smooth(length=max(length, 1), side=side).of(feature, view.documents)
            for length in self.lengths
            for feature in features
            for side in ("left", "right")
        )

    def _curves(self, view: View, features: list[Feature], along: str) -> Iterator[Feature]:
        context = view.column(along)
        if (kind := view.values(context).dtype.kind) == "O" or context.width > 1:
            raise ConfigError(f"`along` needs a column of numbers or dates, and {along!r} is not")
        context = Year().of(context) if kind == "M" else context
        where = view.values(context).astype(float)
        if not len(known := np.flatnonzero(~np.isnan(where))):
            return
        points, codes, counts = np.unique(where[known], return_inverse=True, return_counts=True)
        kept = np.unique(np.linspace(0, len(points) - 1, _MOST_POINTS).round().astype(int))
        for length in self.lengths:
            reach = min(length / counts.mean(), len(points))
            totals = _blurred(counts, reach)
            for feature in features:
                sums = np.bincount(codes, view.values(feature)[known])
                yield Interpolation(
                    points=points[kept],
                    heights=(_blurred(sums, reach) / totals)[kept],
                    fill=float(sums.sum() / len(known)),
                    label=f"smooth({feature.name}, along {along} {length:g})",
                ).of(context)


def _blurred(values: np.ndarray, reach: float) -> np.ndarray:
    """A Gaussian filter whose mean absolute distance is `reach`."""
    return ndimage.gaussian_filter1d(values.astype(float), 1.25 * reach, mode="constant")


COMPONENTS = (Smooths, Interpolation)
