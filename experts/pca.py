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

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return self.loadings.shape == (sum(item.width for item in inputs), *self.offsets.shape)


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
    from sklearn.decomposition import PCA

    width = sum(feature.width for feature in features)
    rows = view.sample(max(_SAMPLE_CELLS // max(width, 1), _MIN_SAMPLE_ROWS))
    if (count := min(count, width - 1, len(rows) - 1)) < 1:
        return None
    blocks = [view.values(feature, rows=rows, sparse=True) for feature in features]
    seed, points = int(view.rng.integers(2**31)), _side_by_side(blocks)
    if (points[1:] != points[:-1]).sum() == 0:
        return None
    spread = np.concatenate([_spread(block, standardize) for block in blocks])
    points = points.astype(float) * (1 / spread)
    # A large mean would cost the covariance its digits. Sparse columns have none.
    shift = np.zeros(width) if sparse.issparse(points) else points.mean(axis=0)
    points = points.tocsr() if sparse.issparse(points) else points - shift
    fitted = PCA(count, random_state=seed).fit(points)
    variances = fitted.explained_variance_
    kept = variances > 1e-10 * variances[0]
    axes = fitted.components_[kept].T / np.sqrt(variances[kept])
    offsets = (fitted.mean_ + shift) @ axes
    return Projection(loadings=axes / spread[:, None], offsets=offsets).of(*features)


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
