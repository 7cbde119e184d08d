"""The most that a classifier may trust its answer, given how like its training texts a text is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from auction_core._api.feature import Feature, Transform
from auction_core._arrays import is_sparse

OVERWHELMING = 1000.0
"""The weight of a hard rule, which no other term and no ceiling undoes."""


class Ceiling(Transform):
    """A probability: the logistic function of `intercept + slope * likeness`.

    A vector's likeness to a class is its cosine with the class's mean, plus that with the nearest
    of the class's examples. The likest class counts. Dense vectors are centred first. Sparse ones
    come at unit length, and have no examples.
    """

    kind = "ceiling.v1"
    rowwise = takes_sparse = True
    centre: np.ndarray | None
    means: np.ndarray
    """Shape (K, d), at unit length. Columns of the input after the first d are not read."""
    examples: np.ndarray | None
    """Shape (K, m, d), at unit length. A class with fewer repeats some."""
    intercept: float
    slope: float

    def apply(self, x: Any) -> np.ndarray:
        x = x[:, : self.means.shape[1]] if self.centre is None else unit_rows(x - self.centre)
        likeness = x @ self.means.T.astype(np.float32)
        for at, own in enumerate(() if self.examples is None else self.examples):
            likeness[:, at] += (x @ own.T.astype(np.float32)).max(axis=1)
        return 1 / (1 + np.exp(-(self.intercept + self.slope * likeness.max(axis=1)).clip(-20, 20)))

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return 1

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        classes, width = self.means.shape
        centred = self.centre is None or self.centre.shape == (width,)
        whole = self.examples is None or self.examples.shape[::2] == (classes, width)
        return centred and whole and width <= inputs[0].width


def unit_rows(x: Any) -> np.ndarray:
    x = x.toarray() if is_sparse(x) else np.asarray(x)
    return x / np.linalg.norm(x, axis=-1, keepdims=True).clip(min=1e-12)


def under_ceiling(scores: np.ndarray, ceiling: np.ndarray) -> np.ndarray:
    """Classes' scores, with their probabilities mixed with even ones so far that the greatest is
    at most 1/K + (1 - 1/K) ceiling. Their order stays. The one score of two is the second's."""
    both = np.column_stack([0 * scores, scores]) if scores.shape[1] == 1 else scores
    odds = np.exp(both - both.max(axis=1, keepdims=True))
    chances, even = odds / odds.sum(axis=1, keepdims=True), 1 / both.shape[1]
    kept = ((1 - even) * ceiling / np.maximum(chances.max(axis=1) - even, 1e-12))[:, None]
    lowered = (kept < 1) & (np.ptp(both, axis=1, keepdims=True) < OVERWHELMING / 2)
    kept = np.minimum(kept, 1 - 1e-12)
    mixed = np.log(kept * chances + (1 - kept) * even)
    return np.where(lowered, np.diff(mixed, axis=1) if scores.shape[1] == 1 else mixed, scores)
