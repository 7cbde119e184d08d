"""The learner of boosted trees. LightGBM grows them, on the slopes of any family's loss."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveInt

from auction_core._api.feature import Feature, plain_column
from auction_core._api.learner import Learner, Lesson
from auction_core._api.view import View
from auction_core._arrays import dense
from auction_core._fitting.learners.lightgbm_text import no_trees, trees_from
from auction_core._fitting.learners.scikit_fits import gaps_last
from auction_core._fitting.units import ways_of
from auction_core._formats.problems import counted
from auction_core._recipes.shapes import Levels, axis_of
from auction_core._recipes.trees import Trees
from auction_core._stats.additive.loss import Loss

_LEVELS = 254
_ASIDE = 8  # one cluster in so many decides when to stop
_MANY_ROWS = 20_000  # beyond which steps lengthen, so that time grows more slowly than the rows
_BINS = 63, 255  # of a number. On few rows, searching more cuts would be most of the time.
_MOST_STEP = 3.0  # for a row with next to no curvature, in standard deviations of its residual


class Boosting(Learner):
    """Boosted trees, stopped early on a part of their training rows. Offer it with `on`."""

    kind = "boosting"
    bagged = _on_threads = True
    folds: int = Field(default=3, ge=2)
    learn: Literal["response", "residuals"] = "response"
    """Learn the response afresh, or what the model so far has left of it."""
    leaves: int = Field(default=31, ge=2)
    """The most leaves in a tree."""
    rate: float = Field(default=0.1, gt=0, le=1)
    """The learning rate, which is raised on more than 20,000 rows."""
    rounds: PositiveInt = 1000
    """The most rounds of boosting."""
    signs: tuple[int, ...] = ()
    """Set by `on`: the direction that `model.monotone` gives each input."""
    factors: tuple[int, ...] = ()
    """Set by `on`: the inputs that are codes of levels."""

    def on(self, view: View, features: Sequence[Feature]) -> Feature:
        """The candidate for some single columns of numbers or text."""
        inputs = [
            axis_of(view, item, knots=2, levels=_LEVELS) if _is_text(view, item) else item
            for item in features
        ]
        factors = tuple(at for at, item in enumerate(inputs) if isinstance(item.transform, Levels))
        signs = tuple(view.monotone.get(plain_column(item) or "", 0) for item in inputs)
        return self.model_copy(update={"signs": signs, "factors": factors}).of(*inputs)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"{'residual ' * (self.learn == 'residuals')}trees({counted(len(inputs), 'column')})"

    def fit(self, lesson: Lesson) -> Trees:
        import lightgbm

        x = gaps_last(np.column_stack(list(map(dense, lesson.inputs))))
        width = lesson.scores.shape[1]
        signs = self.signs or (0,) * x.shape[1]
        aside = _set_aside(lesson)
        losses = [_loss_on(lesson, rows) for rows in (~aside, aside)]
        scores = (
            lesson.scores if self.learn == "residuals" else flat_scores(losses[0], lesson.scores)
        )
        rate = min(self.rate * max(len(x) / _MANY_ROWS, 1) ** 0.5, max(self.rate, 0.2))

        def objective(found: np.ndarray, _: Any) -> tuple[np.ndarray, ...]:
            slopes = _slopes(losses[0], found.reshape(-1, width))
            return tuple(part.reshape(found.shape) for part in slopes)

        options = {
            "objective": objective,
            "num_class": width,
            "metric": "None",
            "num_leaves": self.leaves,
            "learning_rate": rate,
            "feature_fraction_bynode": 0.5,
            "min_data_in_leaf": max(min(len(x) // 30, 10), len(x) // 2_000, 2),
            "lambda_l2": 0.1 * float(lesson.weights.mean()),
            "max_bin": int(np.clip(math.sqrt(len(x)), *_BINS)),
            "monotone_constraints": list(signs),
            "use_missing": False,
            "feature_pre_filter": False,
            # Its threads wait for each other by spinning, which stalls a busy machine. The folds
            # are fitted side by side instead.
            "num_threads": 1,
            "deterministic": True,
            "force_row_wise": True,
            "seed": int(lesson.rng.integers(2**31 - 1)),
            "verbose": -1,
        }
        scores = scores[:, 0] if width == 1 else scores
        data = lightgbm.Dataset(
            x[~aside],
            init_score=scores[~aside],
            categorical_feature=list(self.factors),
            params=options | {"objective": "none"},
        ).construct()
        if all(data.feature_num_bin(at) < 2 for at in range(x.shape[1])):
            return no_trees(width, signs)
        booster = lightgbm.train(
            options,
            data,
            self.rounds,
            [data.create_valid(x[aside], init_score=scores[aside])],
            feval=lambda found, _: ("loss", losses[1].at(found.reshape(-1, width)).loss, False),
            callbacks=[_EarlyStop(rate)],
            keep_training_booster=True,  # Or else it writes the model out and reads it back.
        )
        gains = booster.feature_importance("gain")
        return trees_from(booster.model_to_string(), width, _LEVELS + 1, signs, gains)


class _EarlyStop:
    """Ends at the round of least loss. The longer that took to reach, the slower the loss was
    falling, and so the longer it waits for a better one."""

    def __init__(self, rate: float) -> None:
        self._fewest, self._most = max(0.5 / rate, 5), max(round(3 / rate), 5)
        self._least, self._best = math.inf, 0

    def __call__(self, state: Any) -> None:
        from lightgbm.callback import EarlyStopException

        if (loss := state.evaluation_result_list[0][2]) < self._least:
            self._least, self._best = loss, state.iteration
        patience = min(self._fewest + self._best / 4, self._most)
        if state.iteration - self._best >= patience or state.iteration + 1 == state.end_iteration:
            raise EarlyStopException(self._best, state.evaluation_result_list)


def _is_text(view: View, feature: Feature) -> bool:
    return view.values(feature, rows=np.arange(1)).dtype == object


def _set_aside(lesson: Lesson) -> np.ndarray:
    units = ways_of(lesson.response)[0]
    if not units.any():
        units = np.arange(len(units))
    return lesson.rng.permutation(units.max() + 1)[units] % _ASIDE == 0


def _loss_on(lesson: Lesson, rows: np.ndarray) -> Loss:
    y = lesson.family.encode(lesson.response, float)
    return Loss(lesson.family, y[rows], lesson.response.shares[rows])


def flat_scores(loss: Loss, scores: np.ndarray) -> np.ndarray:
    """The same scores for every row, near the best such, by damped Newton steps."""
    level, rows = scores.mean(axis=0, dtype=float), (len(loss.shares), 1)
    for _ in range(0 if loss.family.joint else 12):
        slopes, weights = _slopes(loss, np.tile(level, rows))
        level = level - slopes.sum(axis=0) / weights.sum(axis=0) / (2 if len(level) > 1 else 1)
    return np.tile(level, (len(scores), 1))


def _slopes(loss: Loss, scores: np.ndarray) -> tuple[Any, Any]:
    """The gradient, and a curvature that keeps a step within reach of the quadratic."""
    residuals, weights = loss.at(scores).residuals, loss.weights(scores)
    if not loss.family.quadratic:
        weights = np.maximum(weights, np.abs(residuals) / _MOST_STEP**2)
    return -residuals, weights
