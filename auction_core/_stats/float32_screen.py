"""The screen's sums for single columns, with the costly product taken in single precision.

Each column is read while it is still in the cache. Only its projection on the model is rough, and
that matters little unless the model all but spans it; such a column is handed back.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, reduce
from itertools import compress
from operator import iadd
from typing import Any

import numpy as np

from auction_core._api.jit import jit
from auction_core._runtime.threads import by_runs
from auction_core._stats.basis import Basis

Item = tuple[list[int], Any]
"""Some candidates' positions, and their columns."""

_COLUMNS = 48
_LEAST_LEFT = 0.01  # of a column's sum of squares, beside a rounding error of about 1e-6
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 2_000, 1 << 18, 1 << 24


class Float32Screen:
    """For one state of a fit. `weighted` and `variances` have shape (n, K)."""

    def __init__(self, basis: Basis, weighted: np.ndarray, variances: np.ndarray) -> None:
        self._vectors, self._weights = basis.vectors, basis.weights
        self._errors, self._spreads = (np.ascontiguousarray(x.T) for x in (weighted, variances))

    @staticmethod
    def suits(basis: Basis) -> bool:
        """Whether there is enough to gain, and room for a copy of the basis."""
        vectors = basis.vectors
        if not isinstance(vectors, np.ndarray) or vectors.dtype != np.float64:
            return False
        return _FEWEST_ROWS <= len(vectors) <= _MOST_ROWS and vectors.size <= _MOST_CELLS

    def sift(self, items: Iterable[Item], take: Callable[..., None]) -> Iterator[Item]:
        """Call `take` with the positions and the four sums of the columns that it can settle, and
        yield the other items."""
        held: list[Item] = []
        pulls = np.empty((_COLUMNS, len(self._weights)), np.float32)
        sums = np.empty((_COLUMNS, 1 + 2 * len(self._errors)))
        for item in items:
            if not (isinstance(block := item[1], np.ndarray) and block.shape[1] == 1):
                yield item
                continue
            column, at = np.ascontiguousarray(block[:, 0], float), len(held)
            _read(column, self._weights, self._spreads, self._errors, pulls[at], sums[at])
            held.append(item)
            if len(held) == _COLUMNS:
                yield from self._settle(held, pulls, sums, take)
                held = []
        if held:
            yield from self._settle(held, pulls[: len(held)], sums[: len(held)], take)

    def _settle(
        self, held: list[Item], pulls: np.ndarray, sums: np.ndarray, take: Callable[..., None]
    ) -> list[Item]:
        vectors, classes = self._rough_vectors, len(self._errors)
        products = by_runs(lambda run: vectors[run].T @ pulls[:, run].T, len(vectors))
        shares = reduce(iadd, products).T.astype(float)
        clear = (sums[:, 0] > 0) & (np.square(shares).sum(axis=1) < 1 - _LEAST_LEFT)
        if clear.any():
            own = sums[clear].T
            coordinates = shares[clear].T * np.sqrt(own[0])
            positions = [item[0][0] for item in compress(held, clear.tolist())]
            take(positions, own[0], own[1 : 1 + classes], coordinates, own[1 + classes :])
        return list(compress(held, (~clear).tolist()))

    @cached_property
    def _rough_vectors(self) -> np.ndarray:
        return self._vectors.astype(np.float32)


@jit(fastmath={"contract", "reassoc"})
def _read(
    column: np.ndarray,
    weights: np.ndarray,
    spreads: np.ndarray,
    errors: np.ndarray,
    pulls: np.ndarray,
    sums: np.ndarray,
) -> None:
    """For z, the column less its mean: fill `sums` with weights' z^2, spreads z^2 and errors z, and
    `pulls` with W z over the root of the first. That is 0 if z is too faint or is not finite."""
    total = size = 0.0
    for i in range(len(column)):
        total += column[i]
    mean = total / len(column)
    for i in range(len(column)):
        size += (column[i] - mean) ** 2 * weights[i]
    if not 1e-12 * mean * mean * len(column) + 1e-200 < size < 1e200:
        sums[:], pulls[:] = 0, 0
        return
    sums[0], scale = size, 1 / np.sqrt(size)
    for i in range(len(column)):
        pulls[i] = (column[i] - mean) * weights[i] * scale
    for k in range(len(errors)):
        spread, error, variance, score = spreads[k], errors[k], 0.0, 0.0
        for i in range(len(column)):
            value = column[i] - mean
            variance += value * value * spread[i]
            score += value * error[i]
        sums[1 + k], sums[1 + len(errors) + k] = variance, score
