"""The learner of extremely randomised trees, which need far fewer rows than boosting."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, PositiveInt

from auction_core._api.feature import Feature
from auction_core._api.learner import Lesson
from auction_core._arrays import as_block, dense
from auction_core._fitting.learners.dense import Dense, working_response
from auction_core._fitting.learners.scikit_fits import forest_of, grown

_MOST_COLUMNS = 200
_MOST_LEAVES = 200
_MOST_TREES = 160  # in one fit, counting a tree once for each score


class Forest(Dense):
    """The mean of deep trees with random cuts, grown on the response. Offer it with `on`."""

    kind = "forest"
    bagged = True
    folds: int = Field(default=5, ge=2)
    trees: PositiveInt = 30
    """The trees in each of the five bagged fits. Many classes get fewer."""

    def _recipe(self, lesson: Lesson, inputs: Sequence[Feature]) -> Feature:
        from sklearn.ensemble import ExtraTreesRegressor

        x, (target, weights) = as_block(dense(lesson.x)), working_response(lesson, "response")
        used, width = _strongest(x, target * weights[:, None]), target.shape[1]
        # scikit-learn takes values within 1e-7 for equal, and small sums of squares for zero.
        origin, unit = x[:, used].min(axis=0), np.ptp(x[:, used], axis=0)
        unit[unit == 0], spread = 1, float(target.std()) or 1.0
        count = min(self.trees, max(_MOST_TREES // width, 5))
        forest = ExtraTreesRegressor(
            count,
            max_features=1 / 3,
            min_samples_leaf=-(-len(x) // _MOST_LEAVES),
            monotonic_cst=np.array(self.signs)[used] if self.signs else None,
            random_state=int(lesson.rng.integers(2**31 - 1)),
        )
        scaled = target[:, 0] / spread if width == 1 else target / spread
        forest.fit((x[:, used] - origin) / unit, scaled, weights / weights.mean())
        trees = []
        for member in forest.estimators_:
            reads = member.tree_.feature.clip(0)
            cuts = origin[reads] + unit[reads] * member.tree_.threshold
            for score in range(width):
                tree = grown(member, score, member.tree_.value[:, score, 0] * spread / count)
                trees.append(tree._replace(reads=used[reads], thresholds=cuts))
        return forest_of(trees, inputs)[0]


def _strongest(x: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """The columns that are most correlated with the target, if there are too many for them all."""
    sizes = np.square((pulls - pulls.mean(axis=0)).T @ x).sum(axis=0) / (x.var(axis=0) + 1e-300)
    return np.sort(np.argsort(-sizes * (np.ptp(x, axis=0) > 0), kind="stable")[:_MOST_COLUMNS])
