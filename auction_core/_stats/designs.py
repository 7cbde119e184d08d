"""Columns that answer the same few products, however they are stored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from auction_core._arrays import Coded, as_block


class Design(ABC):
    """A matrix X of shape (n, width). Every answer is dense, and is a sum over rows or has a row
    for each, so that a Design whose rows lie in several places could give it too."""

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def times(self, weights: np.ndarray) -> np.ndarray:
        """X B, for B of shape (width, K)."""

    @abstractmethod
    def sums(self, values: Any) -> np.ndarray:
        """X'V, for a dense or sparse V of shape (n, K)."""

    @abstractmethod
    def squares(self, weights: np.ndarray) -> np.ndarray:
        """The diagonal of X'WX for each column W of `weights` (n, K), shape (width, K)."""

    @abstractmethod
    def gram(self, weights: np.ndarray) -> np.ndarray:
        """X'WX, for weights of shape (n,)."""

    def cluster_sums(self, values: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """The sum of `values[i] * X[i]` within each cluster, shape (clusters, width)."""
        return self.sums(sparse.csr_array((values, (np.arange(len(values)), clusters)))).T


@dataclass(frozen=True)
class Stored(Design):
    """A dense or a sparse matrix."""

    matrix: Any

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    def times(self, weights: np.ndarray) -> np.ndarray:
        return self.matrix @ weights.astype(self.matrix.dtype, copy=False)

    def sums(self, values: Any) -> np.ndarray:
        return _dense(self.matrix.T @ values.astype(self.matrix.dtype, copy=False))

    def squares(self, weights: np.ndarray) -> np.ndarray:
        return Stored(self.matrix * self.matrix).sums(weights)

    def gram(self, weights: np.ndarray) -> np.ndarray:
        scaled = self.matrix * np.sqrt(weights).astype(self.matrix.dtype)[:, None]
        return _dense(scaled.T @ scaled)


@dataclass(frozen=True)
class LookedUp(Design):
    """The rows `table[codes]`, such as a vector for each word, without their copies."""

    table: Design
    codes: np.ndarray
    levels: int

    @property
    def width(self) -> int:
        return self.table.width

    def times(self, weights: np.ndarray) -> np.ndarray:
        return self.table.times(weights)[self.codes]

    def sums(self, values: Any) -> np.ndarray:
        return self.table.sums(self._members @ values)

    def squares(self, weights: np.ndarray) -> np.ndarray:
        return self.table.squares(self._members @ weights)

    def gram(self, weights: np.ndarray) -> np.ndarray:
        return self.table.gram(self._members @ weights)

    @cached_property
    def _members(self) -> sparse.csr_array:
        rows = np.arange(len(self.codes))
        ones = np.ones(len(rows), np.float32)
        return sparse.csr_array((ones, (self.codes, rows)), shape=(self.levels, len(rows)))


@dataclass(frozen=True)
class Joined(Design):
    """Designs side by side."""

    parts: Sequence[Design]

    @property
    def width(self) -> int:
        return sum(part.width for part in self.parts)

    def split(self, weights: np.ndarray) -> list[np.ndarray]:
        """The rows of `weights` that belong to each part."""
        return np.split(weights, np.cumsum([part.width for part in self.parts])[:-1])

    def times(self, weights: np.ndarray) -> np.ndarray:
        first, *rest = (p.times(w) for p, w in zip(self.parts, self.split(weights), strict=True))
        return sum(rest, first)

    def sums(self, values: Any) -> np.ndarray:
        return np.vstack([part.sums(values) for part in self.parts])

    def squares(self, weights: np.ndarray) -> np.ndarray:
        return np.vstack([part.squares(weights) for part in self.parts])

    def gram(self, weights: np.ndarray) -> np.ndarray:
        if len(self.parts) == 1:
            return self.parts[0].gram(weights)
        scaled = (part.times(np.eye(part.width)) * weights[:, None] for part in self.parts)
        return np.hstack([self.sums(columns) for columns in scaled])


def design_of(value: Any) -> Design:
    """The Design of a Feature's value, which is dense, sparse or Coded."""
    if isinstance(value, Coded):
        return LookedUp(design_of(value.levels), value.codes, value.levels.shape[0])
    return Stored(as_block(value))


def _dense(product: Any) -> np.ndarray:
    return product.toarray() if sparse.issparse(product) else product
