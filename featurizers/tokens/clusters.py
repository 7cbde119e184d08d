"""Word classes: indicators of the k-means centre nearest to a latent state."""

import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from auction_core import Feature, Featurizer, Group, Transform, View
from featurizers import _sparse as sparse
from featurizers.tokens.indicators import one_hot

_SAMPLE_ROWS = 100_000
_CHUNK_CELLS = 1 << 19


class Nearest(Transform):
    """A sparse column for each centre, which is 1 where that centre is the nearest to the row."""

    kind = "nearest.v1"
    rowwise = True
    centres: np.ndarray

    def apply(self, x: np.ndarray) -> "sparse.csr_array":
        points = x[:, None] if x.ndim == 1 else x
        columns, offsets = np.empty(len(points), np.int32), np.square(self.centres).sum(axis=1) / 2
        step = 1 + _CHUNK_CELLS // len(self.centres)
        for at in range(0, len(points), step):
            closeness = points[at : at + step] @ self.centres.T - offsets
            columns[at : at + step] = closeness.argmax(axis=1)
        return one_hot(columns, len(self.centres))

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
    """The group whose blocks to cluster."""
    sizes: tuple[PositiveInt, ...] = Field(default=(100, 500), min_length=1)
    """The number of classes at each level of detail."""

    def features(self, view: View) -> list[Feature]:
        rows = view.sample(_SAMPLE_ROWS)
        blocks = []
        for feature in view.group(self.group):
            points = distinct_rows(
                view.values(feature, rows=rows).reshape(len(rows), -1), rng=view.rng
            )
            for size in sorted({min(size, len(points) // 4) for size in self.sizes} - {0}):
                centres, _ = k_means(points, size, rng=view.rng)
                blocks.append(Nearest(centres=centres).of(feature))
        return blocks


def distinct_rows(points: np.ndarray, *, rng: np.random.Generator) -> np.ndarray:
    """Each distinct row once, or else all the centres would sit on the commonest words."""
    points = points.astype(np.result_type(points.dtype, np.float32), copy=False)
    keys = np.einsum("ij,j->i", points, rng.random(points.shape[1]))
    return points[np.sort(np.unique(keys, return_index=True)[1])]


def k_means(
    points: np.ndarray, count: int, *, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Centres, the most populous first, and the mean squared distance to the nearest."""
    from sklearn.cluster import KMeans

    seed = int(rng.integers(2**31))
    # Each thread would sum its own rows, and their number would show in the centres' last bits.
    threads = 1 if points.dtype == np.float64 else None
    with warnings.catch_warnings(action="ignore"), _libraries().limit(limits=threads):
        means = KMeans(count, init="random", n_init=1, max_iter=10, random_state=seed).fit(points)
    order = np.argsort(-np.bincount(means.labels_, minlength=count), kind="stable")
    return means.cluster_centers_[order], float(means.inertia_) / len(points)


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


COMPONENTS = (Classes, Nearest)
