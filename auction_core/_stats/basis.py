"""The model's columns, kept orthonormal so that projecting on them is two matrix products."""

from dataclasses import dataclass
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np
from scipy import linalg, sparse

from auction_core._distributed.array import PartitionedArray
from auction_core._distributed.rowwise import column_major, in_place, per_row, summed
from auction_core._runtime.threads import by_runs, each

_CHUNK_ROWS = 4096
# Up to this width the store is column-major, which is about three times as quick against a dense
# column. Wider models come of sparse candidates, which read whole rows.
_NARROW = 128


def row_chunks(count: int) -> list[slice]:
    """Runs of rows so short that temporary arrays stay in the cache."""
    return [slice(at, at + _CHUNK_ROWS) for at in range(0, count, _CHUNK_ROWS)]


@summed
def weighted_gram(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """X'WX, summed in double precision."""

    def of_run(run: slice) -> np.ndarray:
        own, roots = columns[run], np.sqrt(weights[run, None])
        gram = np.zeros((columns.shape[1],) * 2)
        for rows in row_chunks(len(own)):
            scaled = own[rows] * roots[rows]
            gram += scaled.T @ scaled
        return gram

    return reduce(iadd, by_runs(of_run, len(columns)))


@summed
def coordinates_of(block: Any, weights: np.ndarray, store: np.ndarray, width: int) -> np.ndarray:
    """V'WZ, shape (q, m), for a dense or sparse Z (n, m). V is the first columns of `store`."""
    vectors = store[:, :width]
    if sparse.issparse(block):
        weighted = sparse.csr_array(block.T.multiply(weights))
        if not store.flags.c_contiguous:
            return np.array([weighted @ column for column in vectors.T])
        # scipy would copy a strided view, so the unused columns are multiplied too.
        return (weighted @ store)[:, :width].T

    def of_run(run: slice) -> np.ndarray:
        return (block[run].T * weights[run]) @ vectors[run]

    if block.shape[1] == 1:
        return reduce(iadd, by_runs(of_run, len(block))).T
    return reduce(iadd, each(of_run, row_chunks(len(block)), rows=len(block))).T


@in_place
def _rotate(store: np.ndarray, rotation: np.ndarray) -> None:
    vectors = store[:, : len(rotation)]

    def turn(rows: slice) -> None:
        np.matmul(vectors[rows].copy("K"), rotation, out=vectors[rows])

    list(each(turn, row_chunks(len(vectors)), rows=len(vectors)))


@per_row
def _beside(block: np.ndarray, more: np.ndarray) -> np.ndarray:
    wider = np.empty((len(block), block.shape[1] + more.shape[1]), block.dtype, "F")
    return np.concatenate([block, more], axis=1, out=wider)


@dataclass
class Remainder:
    """What is left of m columns Z after projection: `values = Z - X @ taken`."""

    values: np.ndarray
    """Shape (m, n), so that each column of Z is contiguous."""
    taken: np.ndarray
    """Shape (q, m)."""
    size: np.ndarray
    """Each column's weighted sum of squares before projection."""

    def part(self, columns: slice) -> "Remainder":
        return Remainder(self.values[columns], self.taken[:, columns], self.size[columns])


class Basis:
    """V = X T, with T upper triangular and V'WV + ridge T'T = I.

    The weights W stay fixed until `reweight`, so a new column costs O(nq) and not O(nq^2).
    """

    def __init__(self, columns: np.ndarray, weights: np.ndarray, ridge: float) -> None:
        """Take over `columns`, the matrix X of shape (n, q), as storage."""
        self._store = columns
        self.width: int = columns.shape[1]
        self.ridge = ridge
        self.to_columns = np.eye(self.width)
        """T, which turns coefficients of V into coefficients of X."""
        self.tolerance = 1e-10 if columns.dtype == np.float64 else 1e-4
        self.reweight(weights)

    @property
    def vectors(self) -> np.ndarray:
        return self._store[:, : self.width]

    @property
    def frame(self) -> tuple[np.ndarray, np.ndarray, int]:
        """The arguments of `coordinates_of` after the block."""
        return self.weights, self._store, self.width

    def reweight(self, weights: np.ndarray) -> np.ndarray:
        """Orthonormalise under new weights. Returns R: old coefficients b become R @ b."""
        vectors = self.vectors
        self.weights = weights.astype(vectors.dtype)
        gram = self.ridge * (self.to_columns.T @ self.to_columns)
        root = cholesky(gram + weighted_gram(vectors, self.weights))
        inverse, _ = linalg.lapack.dtrtri(root)
        _rotate(self._store, inverse.astype(vectors.dtype))
        self.to_columns = self.to_columns @ inverse
        return root

    def coordinates(self, block: Any) -> np.ndarray:
        """V'WZ, shape (q, m), for a dense or sparse Z of shape (n, m)."""
        return coordinates_of(block, *self.frame)

    def is_spanned(self, coordinates: np.ndarray, size: np.ndarray) -> np.ndarray:
        """Which columns add nothing to the model, from their coordinates and sums of squares."""
        left = size - np.square(coordinates, dtype=float).sum(axis=0)
        if self.ridge:
            close = left < 0.5 * size
            left[close] -= 2 * self._ridge_share(self.to_columns @ coordinates[:, close])
        return left <= self.tolerance * size

    def remove(self, block: np.ndarray) -> Remainder:
        """Project the model out of a dense block of shape (n, m)."""
        coordinates = self.coordinates(block)
        values, size = self._less(block, coordinates), self.weights @ np.square(block)
        return Remainder(values.T, self.to_columns @ coordinates, size)

    def without(self, block: np.ndarray) -> np.ndarray:
        """The values alone of `remove`, in the block's own shape."""
        return self._less(block, self.coordinates(block))

    def remove_again(self, remainder: Remainder, first: int) -> Remainder:
        """Project out the columns from `first` on, which may have joined since `remove`."""
        taken = np.pad(remainder.taken, [(0, self.width - len(remainder.taken)), (0, 0)])
        vectors, to_columns = self.vectors[:, first:], self.to_columns[:, first:]
        coordinates = (
            remainder.values * self.weights
        ) @ vectors - self.ridge * taken.T @ to_columns
        values = remainder.values - coordinates.astype(vectors.dtype) @ vectors.T
        return Remainder(values, taken + to_columns @ coordinates.T, remainder.size)

    def extend(self, remainder: Remainder) -> list[int]:
        """Add the columns that the model and earlier ones do not span, and return their indices."""
        if self._store.dtype == np.float64:
            remainder = self.remove_again(remainder, 0)  # A second pass mends rounding.
        values, taken = remainder.values, remainder.taken
        gram = ((values * self.weights) @ values.T).astype(float)
        kept = _independent(gram, self.tolerance * remainder.size + self._ridge_share(taken))
        if not kept:
            return kept
        values, taken, identity = values[kept], taken[:, kept], np.eye(len(kept))
        gram = gram[np.ix_(kept, kept)] + self.ridge * (taken.T @ taken + identity)
        inverse, _ = linalg.lapack.dtrtri(cholesky(gram))
        old, new = self.width, self.width + len(kept)
        self._append(values.T @ inverse.astype(values.dtype))
        self.to_columns = np.block(
            [[self.to_columns, -taken @ inverse], [np.zeros((len(kept), old)), inverse]]
        )
        self.width = new
        return kept

    def _ridge_share(self, taken: np.ndarray) -> np.ndarray:
        """A ridge leaves a trace of a spanned column, and this bounds its sum of squares."""
        return self.ridge * np.square(taken).sum(axis=0)

    def _less(self, block: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
        return column_major((block.T - coordinates.T @ self.vectors.T).T)

    def _append(self, vectors: np.ndarray) -> None:
        if isinstance(self._store, PartitionedArray):  # Its parts are never written to.
            self._store = _beside(self._store, vectors)
            return
        width = self.width + vectors.shape[1]
        if width > self._store.shape[1]:
            shape = len(self._store), width + width // 3 + 8
            store = np.zeros(shape, self._store.dtype, "F" if width <= _NARROW else "C")
            store[:, : self.width] = self.vectors
            self._store = store
        self._store[:, self.width : width] = vectors


def cholesky(gram: np.ndarray) -> np.ndarray:
    """The upper factor, with just enough added to the diagonal to outweigh rounding."""
    for jitter in (0, 1e-12, 1e-9, 1e-6):
        try:
            raised = gram + np.diag(jitter * gram.diagonal()) if jitter else gram
            return linalg.cholesky(raised, check_finite=False)
        except linalg.LinAlgError:
            continue
    return linalg.cholesky(gram + 1e-4 * gram.diagonal().max() * np.eye(len(gram)))


def _independent(gram: np.ndarray, floors: np.ndarray) -> list[int]:
    """Columns, in order, whose sum of squares stays above its floor once those before are out."""
    gram, kept = gram.copy(), []
    for index, floor in enumerate(floors):
        if gram[index, index] > floor:
            kept.append(index)
            pivot = gram[index, index:] / np.sqrt(gram[index, index])
            gram[index:, index:] -= np.outer(pivot, pivot)
    return kept
