"""Featurizers that learn from the response, and the cross-fitting that keeps them honest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from auction_core._api.errors import ConfigError, PluginError
from auction_core._api.feature import Feature, Transform
from auction_core._api.learner import Learner, Lesson
from auction_core._api.progress import progress
from auction_core._api.view import View
from auction_core._arrays import as_block, read_only
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.learners.classes import Widened, class_scores
from auction_core._fitting.selection import Supervised
from auction_core._fitting.units import folds_of
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.linear import HeldOut


class Scorer(Supervised):
    """A classifier or a regression whose scores are a feature. Define `inputs` and `fit`.

    In training, each row gets its score from a fit to the other folds, so no row sees its own
    label. Later rows get theirs from a fit to all the training rows. The scale of the scores
    should therefore not depend on the number of rows.
    """

    folds: int = Field(default=5, ge=2)
    """How many parts the training rows are cut into, each scored by a fit to the others."""
    forward: bool = False
    """Make it a learned candidate: trained only when it is offered, and tested once, with each
    part scored by a fit to those before it. Otherwise its test is approximate."""

    def inputs(self, view: View) -> Feature:
        """The block to learn from."""
        raise NotImplementedError("a Scorer must define inputs")

    def fit(self, x: Any, y: np.ndarray, weights: np.ndarray) -> Transform:
        """A Transform from rows of the block to scores, larger for a likelier class.

        `x` is dense or sparse, of shape (n, width). `y` holds floats, which want one column of
        scores, or the integers 0..K-1, all present, which want K. `weights` has mean 1.
        """
        raise NotImplementedError("a Scorer must define fit")

    def _cross_fit(
        self, name: str, view: View, evaluator: Evaluator, data: Dataset
    ) -> list[Feature]:
        """The scorer's candidate, or its Feature with the held-out scores as training values."""
        block = self.inputs(view)
        if block.uses_fit:
            raise ConfigError(
                f"{block.name} has seen the response, so nothing can be held out from it"
            )
        if self.forward:
            return [_Scoring(scorer=self, method=self.kind, folds=self.folds).of(block).named(name)]
        x, response = as_block(evaluator.rows(block)), data.response
        classes = len(response.labels)
        y = response.values.astype(np.intp if classes else float)
        weights = np.ones(len(y)) if response.weights is None else response.weights
        # One seed for all scorers gives them the same folds, and so the same fits to vary with.
        folds = folds_of(response, self.folds)
        scores = np.zeros((len(y), max(classes, 1)))
        with progress(name, total=folds.max() + 2) as advance:
            for fold in range(folds.max() + 1):
                inside = folds == fold
                scores[inside] = _held_out(self, x, y, weights, inside, classes)
                advance()
            fitted = self.fit(read_only(x), y, weights / weights.mean()).of(block)
        if fitted.width != scores.shape[1]:
            raise PluginError(f"it gives {fitted.width} scores, where {scores.shape[1]} were due")
        labels = tuple(map(str, response.labels)) if classes > 2 else ()
        mark = HeldOut(name=name, labels=labels, contrast=classes == 2)
        feature = mark.of(fitted)
        evaluator.table.held_out[feature] = mark.apply(scores if classes else scores[:, 0])
        return [feature]


class _Scoring(Learner):
    """A Scorer as a learner of the whole response."""

    _stratified = True
    scorer: Scorer
    method: str

    @property
    def kind(self) -> str:  # type: ignore[override]
        return self.method

    def _recipe(self, lesson: Lesson, inputs: Sequence[Feature]) -> Feature:
        response = lesson.response

        def fit(y: np.ndarray) -> Feature:
            scores = self.scorer.fit(lesson.x, y, response.shares).of(*inputs)
            if scores.width != (due := y.max() + 1 if response.labels else 1):
                raise PluginError(f"it gives {scores.width} scores, where {due} were due")
            return scores

        if not response.labels:
            return fit(response.values.astype(float))
        return class_scores(response, fit, inputs)


def _held_out(
    scorer: Scorer, x: Any, y: np.ndarray, weights: np.ndarray, inside: np.ndarray, classes: int
) -> np.ndarray:
    """Scores for the rows `inside`. A class that the other rows lack gets the lowest score."""
    others, own = np.flatnonzero(~inside), np.flatnonzero(inside)
    seen, response = np.unique(y[others], return_inverse=True)
    if len(seen) < (2 if classes else 1):
        return np.zeros((len(own), max(classes, 1)))
    weights = weights[others] / weights[others].mean()
    fitted = scorer.fit(x[others], response if classes else y[others], weights)
    scores = as_block(fitted.apply(x[own]))
    return Widened(seen=seen, classes=classes).apply(scores) if classes else scores
