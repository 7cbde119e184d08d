"""What a learner's predictions hold that the model does not."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from auction_core._distributed.rowwise import by_part, per_row, summed
from auction_core._stats import opinions
from auction_core._stats.regression import Regression

_PASSES = 4


class Novelty:
    """For one state of a fit."""

    def __init__(self, fit: Regression) -> None:
        self._basis = fit.basis
        self._rivals = [fit.basis.without(opinion) for opinion in fit.opinions]
        if self._rivals:
            self._weights = fit.family.information(fit.scores, fit.y) * fit.weights[:, None]
            self._gram = _gram_of(self._rivals, self._weights)

    def of(self, predictions: np.ndarray, known: np.ndarray) -> np.ndarray:
        """The predictions (n, K) less their projection on the model's columns and opinions.

        Rows that have no prediction take the projection's own value, pass by pass. Were they left
        at zero, a learner of the whole response would seem to disagree wildly with the model there.
        """
        counts, sums, lows, highs = zip(*by_part(_outline, predictions, known), strict=True)
        mean = np.asarray(sum(sums) / max(sum(counts), 1), predictions.dtype)
        left, size = predictions - mean, np.abs(np.array([*lows, *highs]) - mean).max()
        for _ in range(_PASSES):
            left = self._basis.without(left * known[:, None])
            if self._rivals:  # Weighted least squares.
                products = opinions.products(self._rivals, _pulls(left, self._weights))
                slopes = np.linalg.lstsq(self._gram, products, rcond=1e-6)[0]
                left = opinions.plus(left, self._rivals, (-slopes).tolist())
        # Of predictions that the model spans, only rounding is left.
        return left * (np.abs(left).max() > np.sqrt(np.finfo(left.dtype).eps) * size)


def _outline(predictions: np.ndarray, known: np.ndarray) -> tuple[Any, ...]:
    """How many are known and their sums, and the range of each column."""
    ends = predictions.min(axis=0), predictions.max(axis=0)
    return int(np.count_nonzero(known)), known.astype(float) @ predictions, *ends


@per_row
def _pulls(block: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The block, weighted. What all the classes of a row share counts for nothing."""
    mean = np.einsum("ik,ik->i", block, weights) / np.maximum(weights.sum(axis=1), 1e-30)
    return (block - mean[:, None]) * weights


@summed
def _gram_of(blocks: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    gram = np.zeros((len(blocks),) * 2)
    for at, block in enumerate(blocks):
        gram[at, at:] = gram[at:, at] = opinions.products(blocks[at:], _pulls(block, weights))
    return gram
