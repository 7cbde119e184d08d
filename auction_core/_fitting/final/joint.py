"""A table's final fit: all the readable terms at once, each with a penalty of its own."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
from pydantic import Field

from auction_core._api.feature import Feature, columns_used
from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._api.term import Term
from auction_core._fitting.final.arrangement import Arrangement, axis_in, columns_read
from auction_core._fitting.final.shrinkage import refitted
from auction_core._fitting.final.stacking import held_out_scores, stacked
from auction_core._fitting.units import units_of
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.shapes import Grid, Knots, axis_for
from auction_core._stats.additive.formulas import FormulaBlock
from auction_core._stats.additive.grid import GridBlock, Side
from auction_core._stats.additive.joint import Additive
from auction_core._stats.additive.loss import Loss
from auction_core._stats.dependence import DesignEffects

Axes: TypeAlias = tuple[Feature, ...]
Weighted: TypeAlias = tuple[Term, np.ndarray]

_SWEEPS, _MOST_SWEEPS, _STEPS, _LAST_STEPS = 3, 30, 6, 100
_SETTLED = 0.5  # the change in penalised log-likelihood at which penalties are left alone
_OCCAM, _OCCAM_OF_CLASSES = 0.7, 0.4
_PILE, _PILE_GAIN = 0.05, 0.02
_FINER, _FINER_EVIDENCE, _FINEST, _FINEST_MAP = 2, 50.0, 60, 96
_CLEARLY_MORE, _BEND = 5.0, 1.0  # the evidence that finer cells, and a bend, have to add
_FLAT = 1e-7
_MERGE_LOSS = 2.0  # the log-likelihood that one term fewer is worth


class Joint(FinalFit):
    """Refits curves, surfaces, level effects and formulas together, and drops what is redundant.

    Each penalty maximises the marginal likelihood of the training data. Trees are then blended in.
    """

    kind = "joint"
    shrink: bool = True
    """Penalise formulas too. Shapes always are."""
    prune: bool = True
    """Drop terms that the others have made redundant, and merge a formula into its shape."""
    ridge: float = Field(default=0.1, gt=0)
    """The least penalty on a formula, unless the loss is squared error."""

    def fit(self, selection: Selection) -> Coefficients:
        sample = selection._evaluator.sample
        sorted_terms = Arrangement(sample, sample.table.monotone)
        sorted_terms.add(selection.terms)
        work = _Work(self, selection, sorted_terms)
        work.converge()
        intercept, weighted = work.terms()
        # A model with the effects of entities or of a map is for more rows of the same ones.
        response = selection.response
        if located := [axes for axes in work.fit.grids if work.locates(axes)]:
            response = response.for_columns(columns_used(located[0]))
        units = units_of(selection._evaluator, response)
        losses, held_out = None, partial(held_out_scores, work.fit, units)
        if trees := sorted_terms.trees:
            scores = [selection._dense(term.feature) for term in trees]
            shift, (share, *shares), losses, blend = stacked(held_out(), scores)
            held_out = partial(copy, blend)
            intercept, identity = shift + share * intercept, np.eye(len(intercept))
            weighted = [(term, share * weights) for term, weights in weighted]
            weighted += [(term, own * identity) for term, own in zip(trees, shares, strict=True)]
            weighted = [pair for pair in weighted if pair[1].any() or pair[0].expert is None]
        weighted.sort(key=lambda pair: pair[0].round or 0)
        terms, weights = [term for term, _ in weighted], [weights for _, weights in weighted]
        fitted = Coefficients(intercept=intercept, weights=weights, terms=terms)
        fitted = refitted(selection, fitted, self.ridge)
        return replace(fitted, _bounds=work.fit.loss.bounds, _losses=losses, _held_out=held_out)


def grid_block(axes: Axes, evaluator: Evaluator, terms: Arrangement, width: int) -> GridBlock:
    """The block that fits a shape over these axes, in any direction that is asked of them."""
    sides = [
        Side(evaluator.rows(a), axis_in(a).size, axis_in(a).graded, terms.sign(a)) for a in axes
    ]
    return GridBlock(sides, width, _OCCAM_OF_CLASSES if width > 1 and len(axes) > 1 else _OCCAM)


class _Work:
    """The fit of the readable terms."""

    def __init__(self, options: Joint, selection: Selection, terms: Arrangement) -> None:
        self._options, self._selection, self._terms = options, selection, terms
        family, response = selection.family, selection.response
        self._width = len(selection.start.intercept)
        blocks = [selection._dense(term.feature) for term in terms.formulas]
        shrunk = [options.shrink and term.expert is not None for term in terms.formulas]
        ridge = 0.0 if family.quadratic else options.ridge
        formulas = FormulaBlock(blocks, shrunk, response.values, self._width, ridge)
        loss = Loss(family, family.encode(response, float), response.shares)
        self.fit = Additive(loss, formulas, {axes: self._block(axes) for axes in terms.shapes})
        self._effects = DesignEffects(response)
        self._overlaps: dict[Axes, np.ndarray] = {}
        self.fit.shift(selection.start.intercept + self._mean_score())

    def converge(self) -> None:
        fit, before = self.fit, np.inf
        for sweep in range(_MOST_SWEEPS):
            self._allow_for_dependence()
            fit.sweep(tune=sweep > 0, orders=sweep in (0, _SWEEPS - 1))
            fit.descend(_STEPS)
            if sweep == 1:
                self._bound_piles()
                self._refine()
                self._straighten()
            if sweep >= _SWEEPS and not self._prune():
                slow = any(grid.constrained for grid in fit.grids.values())
                if abs(before - fit.objective) < _SETTLED * fit.dispersion or sweep > 4 + 8 * slow:
                    break
            before = fit.objective
        fit.descend(_LAST_STEPS)
        while self._drop_contrary():
            fit.descend(_LAST_STEPS)

    def terms(self) -> tuple[np.ndarray, list[Weighted]]:
        """The intercept, and each term with its weights. Shapes have a mean of zero."""
        fit, formulas = self.fit, self._terms.formulas
        intercept, weights = fit.formulas.in_own_units()
        weighted: list[Weighted] = []
        for axes, grid in fit.grids.items():
            values = grid.exactly_monotone().reshape(grid.values.shape)
            for at, extra in list(self._merged(axes, weights)):
                values = values + extra
                del weights[at]
            if np.ptp(values, axis=0).max() < _FLAT * np.sqrt(fit.dispersion):
                intercept = intercept + values[0]  # It ran against its direction.
                continue
            term = replace(self._terms.shapes[axes], pooled=len(axes))
            if grid.sizes == (2,) and isinstance(line := axes[0].transform, Knots):
                slope = np.diff(values, axis=0) / np.diff(line.knots)
                intercept = intercept + values[0] - line.knots[0] * slope[0]
                weighted.append((replace(term, feature=axes[0].inputs[0]), slope))
                continue
            mean = fit.loss.shares @ grid.dot(values) / fit.loss.shares.sum()
            table = np.ascontiguousarray((values - mean).reshape(*grid.sizes, -1))
            shape = Grid(parts=(tuple(range(len(axes))),), values=(table,)).of(*axes)
            intercept = intercept + mean
            weighted.append((replace(term, feature=shape), np.eye(self._width)))
        return intercept, [(formulas[at], own) for at, own in weights.items()] + weighted

    def locates(self, axes: Axes) -> bool:
        """Whether a shape is that of a map, or the effects of an entity."""
        response = self._selection.response
        return response.for_columns(columns_used(axes)) is not response

    def _allow_for_dependence(self) -> None:
        """A column that is constant within clusters has only as many points as clusters."""
        fit, effects = self.fit, self._effects
        if not (effects and fit.grids):
            return
        noise = effects.correlations(fit.point.residuals)
        for axes, grid in fit.grids.items():
            if axes not in self._overlaps:
                self._overlaps[axes] = effects.overlap(grid.wiggle()) * (not self.locates(axes))
            grid.inflation = 1 + float(self._overlaps[axes] @ noise)

    def _block(self, axes: Axes) -> GridBlock:
        return grid_block(axes, self._selection._evaluator, self._terms, self._width)

    def _mean_score(self) -> np.ndarray:
        selection = self._selection
        means = (selection._dense(term.feature).mean(axis=0) for term in selection.terms)
        return sum(map(np.matmul, means, selection.start.weights), np.zeros(self._width))

    def _bound_piles(self) -> None:
        """Where many responses lie on the least or the greatest value, and the sum of the terms
        often passes it, predictions stop there. The terms then need not flatten out themselves."""
        fit, (family, response) = self.fit, (self._selection.family, self._selection.response)
        if not (family.quadratic and fit.grids):
            return
        y, (lowest, highest) = response.values, family.bounds(response) or (-np.inf, np.inf)
        low = float(y.min()) if (y == y.min()).mean() >= _PILE else lowest
        high = float(y.max()) if (y == y.max()).mean() >= _PILE else highest
        if fit.loss.at(fit.point.scores.clip(low, high)).loss < (1 - _PILE_GAIN) * fit.point.loss:
            fit.bound((low, high))

    def _refine(self) -> None:
        """Halve the cells of a strong surface, for as long as that raises its evidence."""
        fit, shapes, rows = self.fit, self._terms.shapes, self._selection._evaluator.sample.rows

        def finer(axis: Feature, most: int) -> Feature:
            knots = _FINER * axis_in(axis).size
            if not axis_in(axis).graded or knots > most:
                return axis
            return axis_for(rows(axis.inputs[0]), knots=knots, levels=0).of(axis.inputs[0])

        for axes in [axes for axes, grid in fit.grids.items() if not grid.constrained]:
            while (
                len(axes) == 2 and self._width == 1 and fit.grids[axes].evidence > _FINER_EVIDENCE
            ):
                other = tuple(
                    finer(axis, _FINEST_MAP if self.locates(axes) else _FINEST) for axis in axes
                )
                if other in fit.grids or not fit.swap(
                    axes, other, self._block(other), _CLEARLY_MORE
                ):
                    break
                shapes[other], axes = shapes[axes], other

    def _straighten(self) -> None:
        """Put a line in the place of each curve that has hardly more evidence."""
        fit, shapes, rows = self.fit, self._terms.shapes, self._selection._evaluator.rows
        for (axis, *others), grid in list(fit.grids.items()):
            curve = axis.transform
            if others or grid.constrained or not (isinstance(curve, Knots) and curve.graded):
                continue
            line = Knots(knots=curve.knots[[0, -1]]).of(axis.inputs[0])
            block = GridBlock([Side(rows(line), 2, True)], self._width, _OCCAM)
            if (line,) not in fit.grids and fit.swap((axis,), (line,), block, -_BEND):
                shapes[line,] = shapes[axis,]

    def _prune(self) -> bool:
        if not self._options.prune:
            return False
        tested = [at for at, term in enumerate(self._terms.formulas) if term.expert is not None]
        shapes = [axes for axes, term in self._terms.shapes.items() if term.expert is not None]
        return self.fit.prune_formulas(tested) | self.fit.prune_grids(shapes)

    def _drop_contrary(self) -> bool:
        """Drop a column whose slope goes against `model.monotone`: its best allowed one is zero."""
        for at, weights in self.fit.formulas.in_own_units()[1].items():
            if self._terms.sign(self._terms.formulas[at].feature) * weights[0, 0] < 0:
                self.fit.drop_formula(at)
                return True
        return False

    def _merged(
        self, axes: Axes, weights: dict[int, np.ndarray]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """The formulas in a shape's own columns that its grid can stand for, as values on it."""
        fit, grid, columns = self.fit, self.fit.grids[axes], columns_read(axes)
        for at, own in weights.items() if self._options.prune and not grid.constrained else ():
            term = self._terms.formulas[at]
            if term.expert is None or columns_read([term.feature]) != columns:
                continue
            values: np.ndarray = self._selection._dense(term.feature).astype(float)
            near = grid.nearest(values)
            error = grid.dot(near) - values
            if (np.square(error).mean(axis=0) <= 0.01 * values.var(axis=0)).all():
                rise = fit.loss.at(fit.point.scores + error @ own).loss - fit.point.loss
                if rise <= _MERGE_LOSS * fit.dispersion:
                    yield at, near @ own
