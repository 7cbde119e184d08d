"""The learner that pools rules, many of which may be useless."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from auction_core._api.feature import Feature
from auction_core._api.learner import Lesson
from auction_core._arrays import as_block, dense
from auction_core._fitting.ridge import Ridge

_MORE_THAN_ONE_ROW = 1.5


class ScreenedRidge(Ridge):
    """A ridge on those of its inputs that show some effect in the rows that it learns from.

    The screen is part of the training, so the test on later folds allows for it. Without it, a
    pool that passed on the strength of a few rules would bring all the others into the model.
    """

    def _recipe(self, lesson: Lesson, inputs: Sequence[Feature]) -> Feature:
        scores = lesson.scores.shape[1]
        evidence = np.array([_evidence(lesson, as_block(dense(x))) for x in lesson.inputs])
        kept = np.flatnonzero(evidence > np.log(len(inputs) * scores**2)).tolist()
        kept = kept or [int(evidence.argmax())]
        screened = replace(lesson, _values=[lesson._values[at] for at in kept])
        return self.fit(screened).of(*(inputs[at] for at in kept))


def _evidence(lesson: Lesson, x: np.ndarray) -> float:
    """The largest squared score statistic of a column for a class, unless one row makes it."""
    weights, shares = lesson.weights, lesson.weights.sum(axis=1, dtype=float)
    pulls, x = weights * lesson.residuals, x - shares @ x / shares.sum()
    sums, squares = x.T @ pulls, np.square(x).T
    counts = np.square(sums) > _MORE_THAN_ONE_ROW * (squares @ np.square(pulls))
    if pulls.shape[1] > 1:
        # Any list of words says a little for the class that most rows have, as O is in a tagger.
        sizes = np.bincount(lesson.response.values.astype(int), minlength=pulls.shape[1])
        counts &= (sums > 0) & (sizes < sizes.sum() / 2)
    dispersion = 1.0 if lesson.family.classes else np.mean(pulls * lesson.residuals)
    variances = np.maximum(dispersion * (squares @ weights), 1e-30)
    if not lesson.family.classes:
        return float((counts * np.square(sums) / variances).max())
    # Bennett's bound. For a rare class it is Poisson's deviance, which two hits do not sway.
    reach = np.maximum(np.abs(x).max(axis=0), 1e-30)[:, None]
    excess = np.abs(sums) * reach / variances
    bounds = 2 * variances / reach**2 * ((1 + excess) * np.log1p(excess) - excess)
    return float((counts * bounds).max())
