"""Weighs the readable terms against boosted trees, on rows that neither was fitted to."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import optimize

from auction_core._distributed.rowwise import filled
from auction_core._fitting.units import FoldAssigner
from auction_core._stats.additive.joint import Additive
from auction_core._stats.additive.loss import Loss

_FOLDS, _STEPS, _ENOUGH_ROWS = 5, 20, 50_000


class StackedFit(NamedTuple):
    intercept: np.ndarray
    weights: np.ndarray
    """Of the readable terms together, and then of each term of trees. None is negative."""
    losses: tuple[float, float, float]
    """The mean held-out loss of a constant, of the readable terms alone, and of the blend."""


def stacked(fit: Additive, trees: Sequence[np.ndarray], units: np.ndarray) -> StackedFit:
    """`trees` holds each term's cross-fitted scores."""
    readable, held = fit.point.scores.copy(), filled(units, False, bool)
    folds = FoldAssigner(units.max() + 1, _FOLDS, np.random.default_rng(0)).folds(units)
    for fold in range(folds.max() + 1):
        if held.sum() < _ENOUGH_ROWS:
            rows = folds == fold
            readable[rows], held[rows] = fit.held_out(rows, _STEPS), True
    loss = replace(fit.loss, y=fit.loss.y[held], shares=fit.loss.shares[held])
    level = readable.mean(axis=0)
    columns = np.stack([scores[held] for scores in (readable, *trees)])
    _, _, flat = _weighed(loss, level, columns[:0], fit.dispersion)
    intercept, weights, blended = _weighed(loss, level, columns, fit.dispersion)
    rows, alone = loss.shares.sum(), loss.at(columns[0]).loss
    return StackedFit(intercept, weights, (flat / rows, alone / rows, blended / rows))


def _weighed(
    loss: Loss, level: np.ndarray, columns: np.ndarray, dispersion: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """The best intercept, the best weights of at least zero, and their loss."""
    centres, count, unit = columns.mean(axis=1), len(columns), np.sqrt(dispersion)
    columns, scale = columns - centres[:, None], dispersion * len(loss.shares)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        found = loss.at(np.tensordot(point[:count], columns, 1) + level + unit * point[count:])
        slopes = np.append(np.tensordot(columns, found.residuals), unit * found.residuals.sum(0))
        return found.loss / scale, -slopes / scale

    start = np.append(np.ones(count) / max(count, 1), np.zeros_like(level))
    bounds = [(0, None)] * count + [(None, None)] * len(level)
    best = optimize.minimize(objective, start, jac=True, bounds=bounds, method="L-BFGS-B")
    weights = best.x[:count]
    return level + unit * best.x[count:] - weights @ centres, weights, best.fun * scale
