"""New coefficients for a saved model's terms, on other rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from auction_core._api.feature import Feature
from auction_core._api.term import Term
from auction_core._arrays import as_block, dense
from auction_core._fitting.final.arrangement import Arrangement
from auction_core._fitting.final.joint import grid_block
from auction_core._fitting.final.tariff.estimation import Estimation, Experience
from auction_core._model.record import Record
from auction_core._model.tariff import Tariff
from auction_core._recipes.shapes import Grid
from auction_core._stats.additive.formulas import FormulaBlock
from auction_core._stats.additive.joint import Additive

_SWEEPS, _STEPS, _LAST_STEPS = 6, 6, 100


def refitted_tariff(tariff: Tariff, data: Experience) -> Tariff:
    return Estimation(tariff, data).tariff(rebase=False)


def is_kept(term: Term) -> bool:
    """Trees and pooled terms hold more than coefficients, and stay as they are. On rows that they
    were fitted to, even their weights would come out too large."""
    return term.learner not in (None, "shapes") and not _is_shape(term.feature)


def refitted_terms(record: Record, data: Experience, *, shrink: bool) -> Record:
    """Formulas get new coefficients, and curves and surfaces new values at the knots they have."""
    rows, width, terms = data.evaluator.rows, len(record.intercept), record.terms
    directions = Arrangement(data.evaluator, data.evaluator.table.monotone)
    free = [at for at, term in enumerate(terms) if not is_kept(term)]
    formulas = [at for at in free if not _is_shape(terms[at].feature)]
    block = FormulaBlock(
        [as_block(dense(rows(terms[at].feature))) for at in formulas],
        [shrink and terms[at].expert is not None for at in formulas],
        data.loss.y,
        width,
        data.ridge * (not data.family.quadratic),
    )
    shapes = (at for at in free if at not in formulas)
    grids = {
        at: grid_block(terms[at].feature.inputs, data.evaluator, directions, width) for at in shapes
    }
    fit = Additive(replace(data.loss, bounds=record.profile.bounds), block, grids)
    fixed = [pair for at, pair in enumerate(record.weighted) if at not in free]
    scores = sum((as_block(rows(item)) @ weights for item, weights in fixed), fit.point.scores)
    fit.point = fit.loss.at(np.asarray(scores))
    fit.shift(data.start[0] - fit.point.scores.mean(axis=0))
    for sweep in range(_SWEEPS):
        fit.sweep(tune=sweep > 0, orders=sweep in (0, 2))
        fit.descend(_STEPS)
    fit.descend(_LAST_STEPS)
    for own, at in enumerate(formulas):
        if directions.sign(terms[at].feature) * block.in_own_units()[1][own][0, 0] < 0:
            fit.drop_formula(own)
            fit.descend(_LAST_STEPS)
    return _with_values(record, fit, formulas)


def _with_values(record: Record, fit: Additive[int], formulas: Sequence[int]) -> Record:
    terms, weights = list(record.terms), list(record.weights)
    intercept, found = fit.formulas.in_own_units()
    for own, at in enumerate(formulas):
        weights[at] = found.get(own, 0 * weights[at])
    for at, grid in fit.grids.items():
        values, old = grid.exactly_monotone().reshape(grid.values.shape), terms[at].feature
        mean = fit.loss.shares @ grid.dot(values) / fit.loss.shares.sum()
        table = np.ascontiguousarray((values - mean).reshape(*grid.sizes, -1))
        shape = old.transform.model_copy(update={"values": (table,)}).of(*old.inputs)
        terms[at] = replace(terms[at], feature=shape.named(old.name))
        weights[at], intercept = np.eye(len(intercept)), intercept + mean
    return replace(record, terms=tuple(terms), weights=tuple(weights), intercept=intercept)


def _is_shape(feature: Feature) -> bool:
    grid = feature.transform
    return isinstance(grid, Grid) and grid.parts == (tuple(range(len(feature.inputs))),)
