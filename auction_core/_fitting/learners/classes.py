"""A classifier's scores as a learner's, when the rows of a fold may lack some classes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from auction_core._api.feature import Feature, Transform
from auction_core._api.response import Response
from auction_core._arrays import as_block
from auction_core._recipes.linear import Combine


def class_scores(
    response: Response, fit: Callable[[np.ndarray], Feature], inputs: Sequence[Feature]
) -> Feature:
    """A score for each of the response's classes, or for the second of two against the first.

    `fit` is given the classes as 0, 1, ..., all present, and gives scores in either form.
    """
    (seen, y), classes = np.unique(response.values, return_inverse=True), len(response.labels)
    scores = fit(y) if len(seen) > 1 else _Silent().of(inputs[0])
    if classes == 2:
        return scores if scores.width == 1 else _mixed(scores, [[-1], [1]])
    if len(seen) == 2 and scores.width == 1:
        scores = _mixed(scores, [[-0.5, 0.5]])
    return scores if len(seen) == classes else Widened(seen=seen, classes=classes).of(scores)


def _mixed(scores: Feature, weights: list[list[float]]) -> Feature:
    matrix = np.array(weights, float)
    return Combine(weights=(matrix,), intercept=np.zeros(matrix.shape[1])).of(scores)


class _Silent(Transform):
    """What rows of one class teach. Only a fold can lack a class, so no model holds this."""

    kind = "silent"
    takes_sparse = True

    def apply(self, x: Any) -> np.ndarray:
        return np.zeros((x.shape[0], 1))

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return 1


class Widened(Transform):
    """Scores for all the classes, of which those that were not seen get the row's lowest."""

    kind = "widened"
    seen: np.ndarray
    classes: int

    def apply(self, scores: np.ndarray) -> np.ndarray:
        complete = np.repeat(as_block(scores).min(axis=1, keepdims=True), self.classes, axis=1)
        complete[:, self.seen] = as_block(scores)
        return complete

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return self.classes
