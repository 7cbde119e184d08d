"""Searches among more terms than could be held: all products of two columns, and all steps."""

import numpy as np

from auction_core._fitting.findings.terms import Step, Terms

_ROWS, _FEWEST_IN_STEP, _FEW_LINES = 2_000, 5, 80


class Searches:
    """A search gives only what has a t above its `bar`. One that goes `without` a candidate is for
    a near copy of that candidate, which a sample of the rows shows."""

    def __init__(self, terms: Terms) -> None:
        # A number's first curve is its rank, near enough, and so has no outliers.
        ranks = terms.numbers + 1 if len(terms.partners) <= _FEW_LINES else terms.numbers[:0]
        self._terms, self._places = terms, np.r_[terms.partners, ranks]
        self._owners = terms.owners[0, self._places]
        self._values = terms.values[self._places].astype(np.float32)
        self._sample = np.sort(np.random.default_rng(0).permutation(self._values.shape[1])[:_ROWS])
        self._few = self._values.take(self._sample, axis=1)
        squares = np.square(self._few)
        sizes = np.sqrt(squares @ squares.T / len(self._sample) + 1e-3)
        self._scales = np.triu(self._owners != self._owners[:, None]) / sizes
        self._orders: dict[int, np.ndarray] = {}

    def products(
        self, values: np.ndarray, count: int, *, bar: float, without: int | None = None
    ) -> list[tuple[int, int]]:
        """The `count` pairs of terms whose products best predict `values` (n,)."""
        rows = self._values if without is None else self._few
        unit = _unit(values if without is None else values[self._sample])
        scores = np.abs((rows * unit.astype(np.float32)) @ rows.T) * self._scales
        scores[self._owners == without] = scores[:, self._owners == without] = 0
        above = np.flatnonzero(scores > bar)
        top = above[np.argsort(-scores.ravel()[above], kind="stable")[:count]]
        first, second = self._places[np.array(np.unravel_index(top, scores.shape))].tolist()
        return list(zip(first, second, strict=True))

    def steps(self, values: np.ndarray, lines: np.ndarray, *, bar: float) -> list[Step]:
        """For the terms of some numbers' lines, the step in each that best predicts `values`."""
        unit, found = _unit(values), []
        below = np.arange(1, len(unit)) / len(unit)
        scales = np.where(np.minimum(below, 1 - below) * len(unit) < _FEWEST_IN_STEP, 0, 1)
        scales = scales / np.sqrt(below * (1 - below))
        for line in lines.tolist():
            if line not in self._orders:
                self._orders[line] = np.argsort(self._terms.values[line])
            ordered = self._terms.values[line, order := self._orders[line]]
            scores = np.abs(np.cumsum(unit[order][:-1])) * scales * (np.diff(ordered) > 0)
            if scores[best := int(scores.argmax())] > bar:
                found.append(Step(line, float(ordered[best])))
        return found

    def likest(self, values: np.ndarray, *, without: int) -> np.ndarray:
        """The other candidate that is most like `values` (n,), in an array."""
        scores = np.abs(self._few @ _unit(values[self._sample]).astype(np.float32))
        return np.asarray(self._owners[np.argsort(-scores * (self._owners != without))[:1]])


def _unit(values: np.ndarray) -> np.ndarray:
    return np.asarray((values - values.mean()) / max(float(np.linalg.norm(values)), 1e-300))
