"""A final fit in which each block of class scores has one weight, shared by all classes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from auction_core._api.family import Family
from auction_core._stats.designs import Design


class Blend(NamedTuple):
    """The scores are `intercept + sum_s shares[s] * opinions[s] + sum_b blocks[b] @ weights[b]`."""

    shares: np.ndarray
    weights: list[np.ndarray]
    intercept: np.ndarray


def fit_blend(
    family: Family,
    y: np.ndarray,
    case_weights: np.ndarray,
    opinions: Sequence[np.ndarray],
    blocks: Sequence[Design],
    *,
    ridge: float,
    shift: bool = True,
) -> Blend:
    """Fit `y` (n, K) on opinions (n, K) and on blocks of columns.

    With m opinions, and a_s the share of opinion s times its spread, this minimises

        loss + sum_s (a_s - 1/m)^2 / 2 + ridge |weights|^2 / 2 + |intercept|^2 / 2,   a_s >= 0.1/m.

    So a handful of rows can neither overrule nor reverse a classifier, and many rows decide
    freely. A number is standardised first. Without `shift`, the intercept is zero.
    """
    classes, count = y.shape[1], len(opinions)
    centre, unit = (y.mean() * shift, float(y.std()) or 1.0) if family.quadratic else (0.0, 1.0)
    y = (y - centre) / unit
    origins = np.array([scores.mean() * (shift and family.quadratic) for scores in opinions])
    spreads = np.array([_spread(scores) for scores in opinions])
    standard = [(s - o) / spread for s, o, spread in zip(opinions, origins, spreads, strict=True)]
    edges = np.cumsum([count, classes, *(block.width * classes for block in blocks)])
    prior, penalty = np.zeros(edges[-1]), np.full(edges[-1], ridge)
    prior[:count], penalty[: edges[1]] = 1 / max(count, 1), 1

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        shares, intercept, *weights = np.split(point, edges[:-1])
        scores = np.tile(intercept, (len(y), 1))
        for share, opinion in zip(shares, standard, strict=True):
            scores += share * opinion
        for block, own in zip(blocks, weights, strict=True):
            scores += block.times(own.reshape(-1, classes))
        losses, residuals = family.evaluate(scores, y)
        errors = -residuals * case_weights[:, None]
        slopes = [[np.vdot(opinion, errors) for opinion in standard], errors.sum(axis=0) * shift]
        slopes += [block.sums(errors).ravel() for block in blocks]
        pull = penalty * (point - prior)
        return case_weights @ losses + pull @ (point - prior) / 2, np.concatenate(slopes) + pull

    floor = np.where(np.arange(len(prior)) < count, 0.1 * prior, -np.inf)
    options = {"maxiter": 300, "ftol": 1e-7}
    bounds = optimize.Bounds(floor, np.inf)
    best = optimize.minimize(objective, prior, jac=True, bounds=bounds, options=options).x
    shares, intercept, *weights = np.split(best * unit, edges[:-1])
    shares = shares / spreads
    weights = [own.reshape(-1, classes) for own in weights]
    return Blend(shares, weights, intercept + centre - shares @ origins)


def _spread(scores: np.ndarray) -> float:
    """What all classes share in a row changes no probability, so it does not count."""
    shared = scores.mean(axis=1, keepdims=True) if scores.shape[1] > 1 else 0
    return float((scores - shared).std()) or 1.0
