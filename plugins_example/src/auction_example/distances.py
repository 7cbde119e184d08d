"""A featurizer for rows that have a place, such as houses or branches."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import Field

from auction_core import Feature, Featurizer, Transform, View


class LogDistance(Transform):
    """log(1 + distance / unit) from the point (x, y). A row with no place gets `fill`."""

    kind = "example.log_distance.v1"
    rowwise = True
    x: float
    y: float
    unit: float
    fill: float = np.nan

    def apply(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.nan_to_num(np.log1p(np.hypot(x - self.x, y - self.y) / self.unit), nan=self.fill)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"log_distance({inputs[0].name} = {self.x:.5g}, {inputs[1].name} = {self.y:.5g})"


class Distances(Featurizer):
    """How far each row lies from each of the places where rows gather, the busiest first."""

    kind = "example.distances"
    coordinates: tuple[str, str]
    """The two numeric columns that place a row."""
    places: int = Field(default=50, ge=1)
    """How many places to find."""

    def features(self, view: View) -> Iterator[Feature]:
        from sklearn.cluster import KMeans  # Here, or loading any model would import it.

        axes = [view.column(name) for name in self.coordinates]
        points = np.column_stack([view.values(axis) for axis in axes])
        points = points[np.isfinite(points).all(axis=1)]
        if (count := min(self.places, len(np.unique(points, axis=0)) // 2)) < 1:
            return
        means = KMeans(count, random_state=int(view.rng.integers(2**31))).fit(points)
        unit = float(np.sqrt(means.inertia_ / len(points)))
        for x, y in means.cluster_centers_[np.argsort(-np.bincount(means.labels_), kind="stable")]:
            usual = np.median(LogDistance(x=x, y=y, unit=unit).apply(*points.T))
            yield LogDistance(x=x, y=y, unit=unit, fill=usual).of(*axes)
