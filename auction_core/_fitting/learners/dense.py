"""Learners that are a whole model of all the columns, and the ridge among them."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np

from auction_core._api.feature import Column, Feature, Stack, columns_used, plain_column, stack
from auction_core._api.learner import Learner, Lesson, Proposal
from auction_core._api.view import View
from auction_core._arrays import as_block, dense
from auction_core._fitting.learners.boosting import flat_scores
from auction_core._recipes.linear import Combine
from auction_core._stats.additive.loss import Loss
from auction_core._stats.dense_ridge import ridge_slopes

_MOST_LEVELS = 100
_MOST_COLUMNS = 20_000
_MOST_WORK = 3e9  # rows x columns x the smaller of the two
_MANY_ROWS = 1_000
_LEAST_WEIGHT = 0.1  # of the mean. It bounds the pull of a confident mistake.


class Dense(Learner):
    """A model of all the columns at once. Offer it with `on`.

    In a table's auction it is tested like any learner, but it never joins the model that later
    candidates face, so it takes no power from single columns. The final fit blends it in.
    """

    signs: tuple[int, ...] = ()
    """Set by `on`: the direction that `model.monotone` gives each column."""

    def on(self, view: View, features: Sequence[Feature]) -> Feature | None:
        """The candidate, or None if there are no columns, or too many to hold densely."""
        found: dict[Feature, int] = {}
        for feature in features:
            sign = view.monotone.get(plain_column(feature) or "", 0)
            unruly = view.monotone and not sign and columns_used([feature]) & view.monotone.keys()
            if not (unruly or feature.uses_fit):
                found[_commonest_levels(view, feature)] = sign
        width = sum(feature.width for feature in found)
        if not 0 < width <= _MOST_COLUMNS or view.rows * width * min(view.rows, width) > _MOST_WORK:
            return None
        signs = tuple(sign for feature, sign in found.items() for _ in range(feature.width))
        folds = self.folds if view.rows < _MANY_ROWS else min(self.folds, 5)
        learner = self.model_copy(update={"signs": signs * any(signs), "folds": folds})
        return learner._of_columns(list(found))

    def describe(self, inputs: Sequence[Feature]) -> str:
        width = sum(feature.width for feature in inputs)
        return f"{self.kind.removeprefix('dense_')}({width:,} columns)"

    def _of_columns(self, features: Sequence[Feature]) -> Feature:
        return self.of(*features)

    def _forms(self) -> list[Self]:
        """The learners whose fits the final blend weighs."""
        return [self]


class DenseRidge(Dense):
    """A ridge regression on standardised columns, with the penalty of least leave-one-out error."""

    kind = "dense_ridge"
    learn: Literal["response", "residuals"] = "residuals"
    """Learn the response afresh, or what the model so far has left of it."""

    def fit(self, lesson: Lesson) -> Combine:
        x, (target, weights) = as_block(dense(lesson.x)), working_response(lesson, self.learn)
        signs = np.array(self.signs or [0] * x.shape[1])
        slopes, free = np.zeros((x.shape[1], target.shape[1])), np.ones(x.shape[1], bool)
        while free.any():
            slopes[free] = ridge_slopes(x if free.all() else x[:, free], target, weights)
            if not (contrary := signs * slopes[:, 0] < 0).any():
                break
            slopes[contrary], free[contrary] = 0, False
        intercept = weights @ (target - x @ slopes) / weights.sum()
        return Combine(weights=(slopes,), intercept=intercept)

    def _of_columns(self, features: Sequence[Feature]) -> Feature:
        """One block is cut into folds far more quickly than a thousand columns."""
        return self.of(stack(features))

    def _forms(self) -> list[Self]:
        """Few rows may be served best by a rival to the tested terms, and many by an addition."""
        return [self.model_copy(update={"learn": learn}) for learn in ("response", "residuals")]


def dense_learner(candidate: Feature) -> Dense | None:
    learner = candidate.transform.learner if isinstance(candidate.transform, Proposal) else None
    return learner if isinstance(learner, Dense) else None


def columns_of(candidate: Feature) -> Sequence[Feature]:
    """The Features that a dense candidate was offered on."""
    first = candidate.inputs[0]
    return first.inputs if isinstance(first.transform, Stack) else candidate.inputs


def working_response(lesson: Lesson, learn: str) -> tuple[np.ndarray, np.ndarray]:
    """The target (n, K) and the weights (n,) for which least squares is one Newton step, from the
    model's scores or, to learn the response, from the best constant."""
    pulls, weights = lesson.residuals * lesson.weights, lesson.weights.mean(axis=1)
    if learn == "response" and lesson.family.quadratic:
        return lesson.scores + lesson.residuals, weights
    if learn == "response":
        response = lesson.response
        loss = Loss(lesson.family, lesson.family.encode(response, float), response.shares)
        scores = flat_scores(loss, lesson.scores)
        pulls, weights = loss.at(scores).residuals, loss.weights(scores).mean(axis=1)
    shares = lesson.response.shares
    weights = np.maximum(weights, _LEAST_WEIGHT * weights.mean() * shares) + 1e-300
    return pulls / weights[:, None], weights


def _commonest_levels(view: View, feature: Feature) -> Feature:
    """A factor's indicators come commonest first, and the rest are left to `levels` terms."""
    if feature.width <= _MOST_LEVELS or isinstance(feature.transform, Column):
        return feature
    return feature[:_MOST_LEVELS] if view._evaluator.is_sparse(feature) else feature
