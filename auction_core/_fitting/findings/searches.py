"""Searches among more terms than could be held: all products of two columns, and all steps."""

from typing import NamedTuple

import numpy as np

_ROWS, _FEWEST_IN_STEP = 4_000, 5


class Step(NamedTuple):
    line: int
    cut: float
    """The term is 1 where the line is above this."""


class Searches:
    """A search gives only what has a t above its `bar`, and no earlier one gave. One that goes
    `without` a candidate is for a near copy of that candidate, which a sample of rows shows."""

    def __init__(self, lines: np.ndarray, owners: np.ndarray) -> None:
        """`lines` (m, n) are standardised, and `owners` (m,) has the candidate of each."""
        self._owners, self._lines = owners, lines.astype(np.float32)
        self._sample = np.sort(np.random.default_rng(0).permutation(lines.shape[1])[:_ROWS])
        self._few = np.ascontiguousarray(self._lines[:, self._sample])
        squares = np.square(self._few)
        sizes = np.sqrt(squares @ squares.T / len(self._sample) + 1e-3)
        self._scales = np.triu(owners != owners[:, None]) / sizes
        self._taken: set[tuple[int, float]] = set()
        self._orders: dict[int, np.ndarray] = {}

    def products(
        self, values: np.ndarray, count: int, *, bar: float, without: int | None = None
    ) -> list[tuple[int, int]]:
        """The `count` pairs of lines whose products best predict `values` (n,)."""
        lines = self._lines if without is None else self._few
        unit = _unit(values if without is None else values[self._sample])
        scores = np.abs((lines * unit.astype(np.float32)) @ lines.T) * self._scales
        scores[self._owners == without] = scores[:, self._owners == without] = 0
        above = np.flatnonzero(scores > bar)
        top = above[np.argsort(-scores.ravel()[above], kind="stable")[:count]]
        pairs = [divmod(at, len(lines)) for at in top.tolist()]
        pairs = [pair for pair in pairs if pair not in self._taken]
        self._taken.update(pairs)
        return pairs

    def steps(self, values: np.ndarray, lines: np.ndarray, *, bar: float) -> list[Step]:
        """For each of the lines, the step that best predicts `values` (n,)."""
        unit, found = _unit(values), []
        below = np.arange(1, len(unit)) / len(unit)
        scales = np.where(np.minimum(below, 1 - below) * len(unit) < _FEWEST_IN_STEP, 0, 1)
        scales = scales / np.sqrt(below * (1 - below))
        for line in lines.tolist():
            if line not in self._orders:
                self._orders[line] = np.argsort(self._lines[line])
            ordered = self._lines[line, order := self._orders[line]]
            scores = np.abs(np.cumsum(unit[order][:-1])) * scales * (np.diff(ordered) > 0)
            best = int(scores.argmax())
            step = Step(line, float(ordered[best : best + 2].mean(dtype=float)))
            if scores[best] > bar and step not in self._taken:
                self._taken.add(step)
                found.append(step)
        return found

    def likest(self, values: np.ndarray, *, without: int) -> np.ndarray:
        """The line of another candidate that is most like `values` (n,), in an array."""
        scores = np.abs(self._few @ _unit(values[self._sample]).astype(np.float32))
        return np.argsort(-scores * (self._owners != without))[:1]


def _unit(values: np.ndarray) -> np.ndarray:
    return np.asarray((values - values.mean()) / max(float(np.linalg.norm(values)), 1e-300))
