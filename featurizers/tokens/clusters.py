"""Word classes: indicators of the k-means centre nearest to a latent state."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, PositiveInt

from auction_core import Feature, Featurizer, Group, Transform, View
from featurizers import _sparse as sparse
from featurizers.tokens.indicators import one_hot

_SAMPLE_ROWS = 100_000
_CHUNK_CELLS = 1 << 17
_MOST_STEPS, _SETTLED = 10, 1e-4


class NearestCentre(Transform):
    """A sparse column for each centre, which is 1 where that centre is the nearest to the row."""

    kind = "nearest.v1"
    rowwise = True
    centres: np.ndarray

    def apply(self, x: np.ndarray) -> "sparse.csr_array":
        return one_hot(_nearest(x[:, None] if x.ndim == 1 else x, self.centres), len(self.centres))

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
                blocks.append(NearestCentre(centres=centres).of(feature))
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
    points = np.asarray(points)
    points = points.astype(points.dtype if points.dtype == np.float32 else float, copy=False)
    points = points - (mean := points.mean(axis=0))
    size, spread = len(points), points.var(axis=0).mean()
    # These are the draws of scikit-learn's KMeans, so a seed finds the centres that it would.
    draws = np.random.RandomState(int(rng.integers(2**31)))
    centres = points[draws.choice(size, count, replace=False, p=np.full(size, 1 / size))]
    for _ in range(_MOST_STEPS):
        before, centres = centres, _moved(points, centres)
        if np.square(centres - before).sum() <= _SETTLED * spread:
            break
    owners = _nearest(points, centres)
    order = np.argsort(-np.bincount(owners, minlength=count), kind="stable")
    return centres[order] + mean, float(np.square(points - centres[owners]).sum(dtype=float)) / size


def _moved(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The mean of each centre's points. One that has none takes a point that lies far out."""
    owners, count = _nearest(points, centres), len(centres)
    if len(empty := np.setdiff1d(np.arange(count), owners)):
        distances = np.square(points - centres[owners]).sum(axis=1)
        owners[np.argsort(-distances, kind="stable")[: len(empty)]] = empty
    sizes = np.bincount(owners, minlength=count).astype(points.dtype)[:, None]
    return np.where(sizes > 0, one_hot(owners, count).T @ points / np.maximum(sizes, 1), centres)


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    owners, offsets = np.empty(len(points), np.int32), np.square(centres).sum(axis=1) / 2
    step = 64 + _CHUNK_CELLS // len(centres)
    for at in range(0, len(points), step):
        closeness = points[at : at + step] @ centres.T
        closeness -= offsets
        owners[at : at + step] = closeness.argmax(axis=1)
    return owners


COMPONENTS = (Classes, NearestCentre)
