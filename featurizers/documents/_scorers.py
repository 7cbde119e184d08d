"""What the built-in classifiers share: their inputs as one block, and linear scores."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat
from scipy import sparse

from auction_core import ConfigError, DataError, Feature, Group, Transform, View
from auction_core.text import Scorer


def _weighted(value: Any) -> Any:
    value = [value] if isinstance(value, str) else value
    names = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    return dict.fromkeys(value, 1.0) if names else value


WeightedGroups: TypeAlias = Annotated[
    dict[Group, PositiveFloat], BeforeValidator(_weighted), Field(min_length=1)
]


class SparseBlocks(Transform):
    """The blocks side by side as one sparse block, each as `(block - centre) * scale`."""

    kind = "joined.v1"
    rowwise = takes_sparse = True
    centres: tuple[np.ndarray | None, ...]
    scales: tuple[float, ...]

    def apply(self, *blocks: Any) -> sparse.csr_array:
        parts = []
        for block, centre, scale in zip(blocks, self.centres, self.scales, strict=True):
            block = block if centre is None else block - centre
            block = block[:, None] if block.ndim == 1 else block
            parts.append(sparse.csr_array(block, dtype=np.float32) * np.float32(scale))
        return sparse.hstack(parts, format="csr")

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return sum(feature.width for feature in inputs)

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        blocks = zip(inputs, self.centres, self.scales, strict=True)
        return all(centre is None or centre.shape == (item.width,) for item, centre, _ in blocks)


class Linear(Transform):
    """`x @ weights + intercept`."""

    kind = "linear.v1"
    rowwise = takes_sparse = True
    weights: np.ndarray
    intercept: np.ndarray

    def apply(self, x: Any) -> np.ndarray:
        return x @ self.weights + self.intercept

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.intercept)

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return self.weights.shape == (inputs[0].width, *self.intercept.shape)


def linear(weights: np.ndarray, intercept: np.ndarray) -> Linear:
    """From weights of shape (width, K)."""
    weights = np.ascontiguousarray(weights, np.float32)
    return Linear(weights=weights, intercept=np.asarray(intercept, float))


def discriminant(weights: np.ndarray, intercept: np.ndarray) -> Linear:
    """As `linear`, but one column is taken for the second of two classes against the first."""
    if weights.shape[1] > 1:
        return linear(weights, intercept)
    return linear(weights * [-0.5, 0.5], intercept * [-0.5, 0.5])


class OfGroups(Scorer):
    """A scorer that learns from whole groups of features."""

    group: WeightedGroups
    """A group, a list of groups, or a mapping from groups to their weights."""
    standardize: bool = False
    """Centre dense features, and scale each so that its group's rows are about as long as the
    group's weight."""

    def inputs(self, view: View) -> Feature:
        features, centres, scales = [], [], []
        for name, weight in self.group.items():
            for feature in (members := view.group(name)):
                centre, length = _spread(view, feature) if self.standardize else (None, 1.0)
                features.append(feature)
                centres.append(centre)
                scales.append(weight / length / (len(members) ** 0.5 if self.standardize else 1))
        if not features:
            raise DataError(f"there is nothing to learn from: {', '.join(self.group)} is empty")
        return SparseBlocks(centres=tuple(centres), scales=tuple(scales)).of(*features)


def _spread(view: View, feature: Feature) -> tuple[np.ndarray | None, float]:
    """The centre of a dense feature, and the root mean square length of the rows that have any."""
    values = view.values(feature, sparse=True)
    if values.dtype.kind not in "biuf":
        raise ConfigError(f"{feature.name} holds text or dates, not numbers")
    if sparse.issparse(values):
        centre, rows, entries = None, int(np.count_nonzero(np.diff(values.indptr))), values.data
    else:
        centre = np.atleast_1d(values.mean(axis=0, dtype=float)).astype(
            np.result_type(values, np.float32)
        )
        rows, entries = len(values), values - centre
    length = float(np.sqrt(np.square(entries).sum(dtype=float) / max(rows, 1)))
    # Scaled up, the rounding error of a constant would swamp every other feature.
    rounding = 0.0 if centre is None else 1e-6 * float(np.linalg.norm(centre))
    return centre, length if length > rounding else math.inf


def require_classes(y: np.ndarray) -> None:
    if y.dtype.kind == "f":
        raise ConfigError(
            "it needs classes, and the response is a number; use `regression`, or the "
            "`documents` preset"
        )


def members_of(y: np.ndarray) -> np.ndarray:
    """Shape (n, K): whether each row is of each class."""
    require_classes(y)
    return y[:, None] == np.arange(y.max() + 1)


def class_sums(x: Any, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Shape (width, K): the weighted sum of each class's rows."""
    members = sparse.csr_array(members_of(y).T * weights.astype(np.float32))
    return sparse.csr_array(members @ x).toarray().T
