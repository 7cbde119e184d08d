"""The test on few rows of a number, where a score statistic cannot exceed about sqrt(n).

It takes the residuals from after the candidate is added, the larger of the model's and the HC3
variance, and Student's t with Satterthwaite's degrees of freedom.
"""

from typing import NamedTuple

import numpy as np

from auction_core._stats.regression import Regression
from auction_core._stats.skew import local_skew

_FEW_ROWS = 60
MOST_ROWS = 300
"""Beyond this the score test has the same power."""


class Wald(NamedTuple):
    statistic: float
    skew: float
    freedom: float


def applies_to(fit: Regression) -> bool:
    sample = fit.sample
    independent = sample.clusters is None and sample.entities is None and sample.places is None
    return fit.family.quadratic and independent and len(fit.y) <= MOST_ROWS


def wald(fit: Regression, width: int, r: np.ndarray) -> Wald:
    """For a candidate r (n,) that is orthogonal to the first `width` columns of the basis."""
    family, weights, freedom = fit.family, fit.weights, len(r) - width - 1
    pulls, size = r * weights, float(np.square(r) @ weights)
    if freedom < 1 or not size:
        return Wald(0.0, 0.0, 1.0)
    score = float(pulls @ fit.residuals[:, 0])
    scores = fit.scores + r[:, None] * (score / size)
    residuals = family.evaluate(scores, fit.y)[1][:, 0]
    vectors = np.column_stack([fit.basis.vectors[:, :width], r / np.sqrt(size)])
    vectors = vectors * np.sqrt(weights)[:, None]
    leverage = np.square(vectors).sum(axis=1)
    # The sandwich is e'Ae, for A = diag(shares) and e = (I - VV') noise.
    shares = np.square(pulls / np.maximum(1 - leverage, 1e-4))
    spread = shares**2 @ (1 - 2 * leverage) + np.square((vectors.T * shares) @ vectors).sum()
    dispersion = family.dispersion(scores, fit.y, weights, freedom) or 1.0
    model = max(dispersion * float(pulls @ pulls), 1e-200)
    cubes = (pulls * np.copysign(model**-0.5, score)) ** 3
    skew = family.skew(cubes, family.third_moments(scores, fit.y)[:, 0])
    statistic = abs(score) / np.sqrt(max(model, shares @ np.square(residuals)))
    if len(r) > _FEW_ROWS:  # On fewer, Student's tails are guard enough.
        skew = max(skew, local_skew(r * np.sign(score), fit.residuals[:, 0], weights, statistic))
    return Wald(
        statistic,
        skew,
        float(np.clip((shares @ (1 - leverage)) ** 2 / max(spread, 1e-300), 1, freedom)),
    )


def classical_t(score_statistic: np.ndarray | float, freedom: int) -> np.ndarray:
    """The least-squares t of a score statistic. No Wald statistic is larger."""
    left = np.maximum(freedom + 1 - np.square(score_statistic), 1e-30)
    return score_statistic * np.sqrt(max(freedom, 0) / left)
