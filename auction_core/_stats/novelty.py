"""What a learner's predictions hold that the model does not."""

import numpy as np

from auction_core._parts.rowwise import summed
from auction_core._stats.regression import Regression

_PASSES = 4


def what_is_new(fit: Regression, predictions: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The predictions (n, K) less their projection on the model's columns and opinions.

    Rows that have no prediction take the projection's own value, pass by pass. Were they left at
    zero, a learner of the whole response would seem to disagree wildly with the model there.
    """
    rivals = [fit.basis.without(opinion) for opinion in fit.opinions]
    weights = fit.family.information(fit.scores, fit.y) * fit.weights[:, None] if rivals else None
    left = predictions - predictions[known].mean(axis=0) if known.any() else predictions.copy()
    size = np.abs(left).max()
    for _ in range(_PASSES):
        left[~known] = 0
        left = fit.basis.without(left)
        if weights is not None:
            left = _less_opinions(left, rivals, weights)
    # Of predictions that the model spans, only rounding is left.
    return left * (np.abs(left).max() > np.sqrt(np.finfo(left.dtype).eps) * size)


def _less_opinions(
    block: np.ndarray, opinions: list[np.ndarray], weights: np.ndarray
) -> np.ndarray:
    """Weighted least squares."""
    gram = _gram_of([block, *opinions], weights)
    slopes = np.linalg.lstsq(gram[1:, 1:], gram[1:, 0], rcond=1e-6)[0]
    for opinion, slope in zip(opinions, slopes.tolist(), strict=True):
        block = block - slope * opinion
    return block


@summed
def _gram_of(blocks: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """What all the classes of a row share counts for nothing."""
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    flat = np.array(
        [
            ((item - (shares * item).sum(axis=1, keepdims=True)) * np.sqrt(weights)).ravel()
            for item in blocks
        ]
    )
    return (flat @ flat.T).astype(float)
