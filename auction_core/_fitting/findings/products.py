"""Searches all the products of two columns for those that predict something."""

import numpy as np

_ROWS = 4_000


class Products:
    def __init__(self, lines: np.ndarray, owners: np.ndarray) -> None:
        """`lines` (m, n) are standardised, and `owners` (m,) has the candidate of each."""
        self.owners, self._lines = owners, lines.astype(np.float32)
        self._sample = np.sort(np.random.default_rng(0).permutation(lines.shape[1])[:_ROWS])
        self._few = self._lines[:, self._sample]
        squares = np.square(self._few)
        sizes = np.sqrt(squares @ squares.T / len(self._sample) + 1e-3)
        self._scales = np.triu(owners != owners[:, None]) / sizes
        self._taken: set[tuple[int, int]] = set()

    def best(
        self, values: np.ndarray, count: int, *, bar: float, without: int | None = None
    ) -> list[tuple[int, int]]:
        """Of the `count` pairs that best predict `values` (n,), those that are new and have a t
        above `bar`. A search `without` a candidate is for a near copy, which a sample shows."""
        lines = self._lines if without is None else self._few
        values = values if without is None else values[self._sample]
        unit = (values - values.mean()) / max(float(np.linalg.norm(values)), 1e-300)
        scores = np.abs((lines * unit.astype(np.float32)) @ lines.T) * self._scales
        scores[self.owners == without] = scores[:, self.owners == without] = 0
        above = np.flatnonzero(scores > bar)
        top = above[np.argsort(-scores.ravel()[above], kind="stable")[:count]]
        pairs = [divmod(at, len(lines)) for at in top.tolist()]
        pairs = [pair for pair in pairs if pair not in self._taken]
        self._taken.update(pairs)
        return pairs
