"""Weighs the readable terms against other models, on rows that none of them was fitted to."""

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


class HeldOutFit(NamedTuple):
    """A model's scores on some rows, each from a fit that left it out."""

    rows: np.ndarray
    """A mask of all the rows."""
    scores: np.ndarray
    loss: Loss
    dispersion: float


class Weighing(NamedTuple):
    intercept: np.ndarray
    weights: np.ndarray
    cost: float
    """The loss and any charges, in units of log-likelihood."""


class StackedFit(NamedTuple):
    intercept: np.ndarray
    weights: np.ndarray
    """Of the readable terms together, and then of each term of trees. None is negative."""
    losses: tuple[float, float, float]
    """The mean held-out loss of a constant, of the readable terms alone, and of the blend."""
    blend: HeldOutFit


def held_out_scores(fit: Additive, units: np.ndarray) -> HeldOutFit:
    scores, held = fit.point.scores.copy(), filled(units, False, bool)
    folds = FoldAssigner(units.max() + 1, _FOLDS, np.random.default_rng(0)).folds(units)
    for fold in range(folds.max() + 1):
        if held.sum() < _ENOUGH_ROWS:
            rows = folds == fold
            scores[rows], held[rows] = fit.held_out(rows, _STEPS), True
    loss = replace(fit.loss, y=fit.loss.y[held], shares=fit.loss.shares[held])
    return HeldOutFit(held, scores[held], loss, fit.dispersion)


def stacked(readable: HeldOutFit, trees: Sequence[np.ndarray]) -> StackedFit:
    """`trees` holds each term's cross-fitted scores on all the rows."""
    columns = np.stack([readable.scores, *(scores[readable.rows] for scores in trees)])
    flat, best = weighed(readable, columns[:0]), weighed(readable, columns)
    rows, unit = readable.loss.shares.sum(), readable.dispersion
    losses = flat.cost * unit, readable.loss.at(columns[0]).loss, best.cost * unit
    blend = readable._replace(scores=np.tensordot(best.weights, columns, 1) + best.intercept)
    first, second, third = (loss / rows for loss in losses)
    return StackedFit(best.intercept, best.weights, (first, second, third), blend)


def weighed(
    fit: HeldOutFit,
    columns: np.ndarray,
    *,
    first: tuple[float, float | None] = (0, None),
    charge: float = 0.0,
    stiffness: float = 0.0,
    offset: np.ndarray | float = 0.0,
) -> Weighing:
    """The intercept, and the weights w >= 0 on some columns (m, n, K), that minimise

        loss(offset + intercept + w . columns) / dispersion
            + charge w_0 + stiffness (sum w - 1)^2 / 2

    with w_0 within the bounds `first`.
    """
    loss, level, count = fit.loss, (fit.scores - offset).mean(axis=0), len(columns)
    centres, unit, rows = columns.mean(axis=1), np.sqrt(fit.dispersion), len(loss.shares)
    columns, charges = columns - centres[:, None], charge * (np.arange(count) == 0)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, shift = point[:count], level + unit * point[count:]
        found = loss.at(np.tensordot(weights, columns, 1) + shift + offset)
        excess = weights.sum() - 1
        pulls = np.append(np.tensordot(columns, found.residuals), unit * found.residuals.sum(0))
        slopes = -pulls / fit.dispersion
        slopes[:count] += charges + stiffness * excess
        cost = found.loss / fit.dispersion + charges @ weights + stiffness * excess**2 / 2
        return cost / rows, slopes / rows

    start = np.append(np.ones(count) / max(count, 1), np.zeros_like(level))
    bounds = [first, *[(0, None)] * count][:count] + [(None, None)] * len(level)
    best = optimize.minimize(objective, start, jac=True, bounds=bounds, method="L-BFGS-B")
    weights = best.x[:count]
    return Weighing(level + unit * best.x[count:] - weights @ centres, weights, best.fun * rows)
