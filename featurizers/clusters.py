"""Word classes: indicators of the k-means centres nearest to a latent state."""

import warnings
from collections.abc import Sequence

import numpy as np
from pydantic import Field, PositiveInt
from scipy import sparse

from auction_core import Feature, Featurizer, Group, Transform, View

_SAMPLE_ROWS = 100_000
_CHUNK_CELLS = 1 << 19


class Nearest(Transform):
    """A sparse column for each centre, which is 1 for the `count` centres nearest to the row."""

    kind = "nearest.v1"
    rowwise = True
    centres: np.ndarray
    count: int

    def apply(self, x: np.ndarray) -> sparse.csr_array:
        points = x[:, None] if x.ndim == 1 else x
        columns = np.empty((len(points), self.count), np.int32)
        offsets, step = np.square(self.centres).sum(axis=1) / 2, _CHUNK_CELLS // len(self.centres)
        for at in range(0, len(points), step + 1):
            closeness = points[at : at + step + 1] @ self.centres.T
            closeness -= offsets
            for rank in range(self.count):
                columns[at : at + step + 1, rank] = nearest = closeness.argmax(axis=1)
                closeness[np.arange(len(nearest)), nearest] = -np.inf
        edges = np.arange(0, columns.size + 1, self.count, dtype=np.int32)
        parts = np.ones(columns.size, np.float32), np.sort(columns).ravel(), edges
        return sparse.csr_array(parts, shape=(len(points), len(self.centres)))

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.centres)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"[class{len(self.centres)}({inputs[0].name})]"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return f"[class{len(self.centres)}({inputs[0].name}) = {index}]"


class Classes(Featurizer):
    """For each block of a group, indicators of its k-means classes, the most populous first."""

    kind = "classes"
    group: Group
    sizes: tuple[PositiveInt, ...] = Field(default=(100, 500), min_length=1)
    """The number of classes at each level of detail."""
    nearest: int = Field(default=1, ge=1)
    """How many classes each row belongs to."""

    def features(self, view: View) -> list[Feature]:
        rows = np.sort(view.rng.choice(view.rows, min(_SAMPLE_ROWS, view.rows), replace=False))
        blocks = []
        for feature in view.group(self.group):
            points = distinct(view.values(feature, rows=rows).reshape(len(rows), -1), view.rng)
            for size in sorted({min(size, len(points) // 4) for size in self.sizes} - {0}):
                centres, _ = k_means(points, size, view.rng)
                blocks.append(Nearest(centres=centres, count=min(self.nearest, size)).of(feature))
        return blocks


def distinct(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each distinct row once, or else all the centres would sit on the commonest words."""
    points = points.astype(np.result_type(points.dtype, np.float32), copy=False)
    keys = np.einsum("ij,j->i", points, rng.random(points.shape[1]))
    return points[np.sort(np.unique(keys, return_index=True)[1])]


def k_means(points: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """Centres, the most populous first, and the mean squared distance to the nearest."""
    from sklearn.cluster import KMeans

    seed = int(rng.integers(2**31))
    with warnings.catch_warnings(action="ignore"):
        means = KMeans(count, init="random", n_init=1, max_iter=10, random_state=seed).fit(points)
    order = np.argsort(-np.bincount(means.labels_, minlength=count), kind="stable")
    return means.cluster_centers_[order], float(means.inertia_) / len(points)


COMPONENTS = (Classes, Nearest)
