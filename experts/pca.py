"""The source expert that offers the principal components of a group."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import PositiveInt
from scipy import sparse

from auction_core import Expert, Feature, Groups, Sql, Transform, View
from experts._offers import Slices, abridged, features_of

_SAMPLE_CELLS = 20_000_000
_MIN_SAMPLE_ROWS = 200
_WIDEST_EXACT, _CHUNK_ROWS = 1000, 2048


class Projection(Transform):
    """`x @ loadings - offsets`, with x the inputs side by side."""

    kind = "projection.v1"
    rowwise = takes_sparse = True
    loadings: np.ndarray
    offsets: np.ndarray

    def apply(self, *columns: Any) -> np.ndarray:
        return _side_by_side(columns) @ self.loadings - self.offsets

    def to_sql(self, sql: Sql, *columns: Any) -> Any:
        x, pairs = sql.columns(*columns), zip(self.loadings.T, self.offsets.tolist(), strict=True)
        return [sql.dot(x, loadings) - offset for loadings, offset in pairs]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.offsets)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"pca({abridged(inputs)})"


class Pca(Expert):
    """Offer the principal components of a group, the largest first."""

    kind = "pca"
    group: Groups
    """The group, or a list of groups, whose columns together make the space."""
    components: PositiveInt = 10
    """How many components."""
    standardize: bool = True
    """Give every dense column the same spread first. Sparse blocks are left as they are."""
    bundle: PositiveInt = 1
    """How many components to offer as one candidate."""

    def start(self, view: View) -> Iterator[Feature]:
        features = features_of(view, self.group)
        block = principal_components(view, features, self.components, standardize=self.standardize)
        return iter(Slices([] if block is None else [block], self.bundle))


def principal_components(
    view: View, features: Sequence[Feature], count: int, *, standardize: bool = True
) -> Feature | None:
    """A block of up to `count` components with unit variance, or None if nothing varies."""
    width = sum(feature.width for feature in features)
    rows = view.sample(max(_SAMPLE_CELLS // max(width, 1), _MIN_SAMPLE_ROWS))
    if (count := min(count, width - 1, len(rows) - 1)) < 1:
        return None
    blocks = [view.values(feature, rows=rows, sparse=True) for feature in features]
    seed, points = int(view.rng.integers(2**31)), _side_by_side(blocks)
    if (points[1:] != points[:-1]).sum() == 0:
        return None
    if sparse.issparse(points) or width > min(_WIDEST_EXACT, len(rows) // 10):
        spread = np.concatenate([_spread(block, standardize) for block in blocks])
        mean, variances, axes = _by_sketch(points.astype(float) * (1 / spread), count, seed)
    else:
        spread, mean, variances, axes = _by_covariance(points, count, standardize)
    kept = variances > 1e-10 * variances[0]
    axes = axes[kept].T / np.sqrt(variances[kept])
    return Projection(loadings=axes / spread[:, None], offsets=mean @ axes).of(*features)


def _by_sketch(points: Any, count: int, seed: int) -> tuple[np.ndarray, ...]:
    from sklearn.decomposition import PCA

    fitted = PCA(count, random_state=seed).fit(
        points.tocsr() if sparse.issparse(points) else points
    )
    return fitted.mean_, fitted.explained_variance_, fitted.components_


def _by_covariance(points: np.ndarray, count: int, standardize: bool) -> tuple[np.ndarray, ...]:
    """Each column's unit, and in those units the mean and the leading variances and axes."""
    mean, gram = points.mean(axis=0, dtype=float), np.zeros((points.shape[1],) * 2)
    for at in range(0, len(points), _CHUNK_ROWS):
        centred = points[at : at + _CHUNK_ROWS] - mean
        gram += centred.T @ centred
    spread = np.sqrt(np.diag(gram) / len(points))
    spread = np.where(standardize & (spread > 0), spread, 1)
    variances, axes = np.linalg.eigh(gram / np.outer(spread, spread) / (len(points) - 1))
    axes = axes.T[::-1][:count]
    axes *= np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])[:, None]
    return spread, mean / spread, variances[::-1][:count], axes


def _spread(block: Any, standardize: bool) -> np.ndarray:
    if sparse.issparse(block) or not standardize:
        return np.ones(block.shape[1] if block.ndim == 2 else 1)
    spread = np.atleast_1d(block.std(axis=0, dtype=float))
    return np.where(spread > 0, spread, 1)


def _side_by_side(blocks: Sequence[Any]) -> Any:
    if not any(map(sparse.issparse, blocks)):
        return np.column_stack(blocks)
    parts = [sparse.csr_array(block.reshape(block.shape[0], -1)) for block in blocks]
    return sparse.hstack(parts, format="csr")


COMPONENTS = (Pca, Projection)
