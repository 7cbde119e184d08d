"""The learner of curves, level effects and surfaces."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field, PositiveInt

from auction_core._api.errors import PluginError
from auction_core._api.feature import Feature
from auction_core._api.learner import Learner, Lesson
from auction_core._api.view import View
from auction_core._recipes.shapes import Axis, Grid, axis_of, shape_name
from auction_core._stats.additive.grid import GridBlock, Side, steadied
from auction_core._stats.additive.loops import pair_evidence
from auction_core._stats.dependence import DesignEffects

_SCREEN_BINS, _SCREEN_CELLS = 6, 2e7  # the second bounds pairs x rows x scores
_FEWEST_SCREENED = 2_000
# The evidence that a further shape needs, over the log of their number. On few rows a doubtful
# curve is left to the dense ridge. On many it still helps to predict.
_OF_SURFACE, _OF_CURVE, _OF_CURVE_ON_FEW_ROWS, _FEW_ROWS = 1.0, 0.02, 0.25, 1_500


class Shapes(Learner):
    """Learns a smooth curve of a number, shrunken effects of levels, or a surface over two inputs.

    Given more inputs than one shape needs, it keeps the shape with the most evidence on its
    training rows, and any others whose evidence stands out among so many. Offer it with `on`.
    """

    kind = "shapes"
    _on_threads = True
    folds: int = Field(default=5, ge=2)
    ways: Literal[1, 2] = 1
    """How many inputs one shape reads."""
    most: PositiveInt = 1
    """The most shapes to keep."""
    knots: int = Field(default=32, ge=3, le=128)
    """The most knots along a number."""
    levels: PositiveInt = 100_000
    """The most levels of a factor that get an effect of their own."""
    attempt: int = 0
    """Makes it a new candidate, so that it can be offered on the same inputs again."""
    sides: tuple[tuple[int, bool], ...] = ()
    """Set by `on`: each input's number of places, and whether they are in order."""
    needed: float = _OF_SURFACE
    """Set by `on`: the evidence that a further shape needs."""

    def on(self, view: View, features: Sequence[Feature]) -> Feature:
        """The candidate for single columns of numbers or text, each cut up once for all folds."""
        axes = [axis_of(view, item, knots=self.knots, levels=self.levels) for item in features]
        sides = [(a.size, a.graded) for axis in axes if isinstance(a := axis.transform, Axis)]
        of_curve = _OF_CURVE_ON_FEW_ROWS if view.rows < _FEW_ROWS else _OF_CURVE
        needed = of_curve if self.ways == 1 else _OF_SURFACE
        return self.model_copy(update={"sides": tuple(sides), "needed": needed}).of(*axes)

    def describe(self, inputs: Sequence[Feature]) -> str:
        if len(inputs) == self.ways:
            return shape_name(inputs)
        return f"{'curves' if self.ways == 1 else 'surfaces'}({len(inputs)} columns)"

    def fit(self, lesson: Lesson) -> Grid:
        if not self.ways <= len(self.sides) == len(lesson.inputs):
            raise PluginError(f"offer it with `on`, and on at least {self.ways} columns")
        sides = [Side(x, *side) for x, side in zip(lesson.inputs, self.sides, strict=True)]
        weights = np.asfortranarray(lesson.weights, float) + 1e-12
        residuals = np.asfortranarray(lesson.residuals * weights)
        dispersion = max(np.square(residuals).sum() / weights.sum(), 1e-200)
        weights = steadied(residuals, weights, dispersion)
        residuals -= weights * (residuals.sum(axis=0) / weights.sum(axis=0))
        steady = steadied(residuals, weights, dispersion)
        effects = DesignEffects(lesson.response)
        noise = effects.correlations(residuals)
        inflations: dict[tuple[int, ...], float] = {}

        def fitted(part: tuple[int, ...]) -> GridBlock:
            block = GridBlock([sides[at] for at in part], weights.shape[1])
            if noise.any() and part not in inflations:
                inflations[part] = 1 + effects.overlap(block.wiggle()) @ noise
            block.inflation = inflations.get(part, 1.0)
            values, constant = block.solve(residuals, steady, dispersion, self.ways == 1)
            block.values = values + constant
            return block

        if len(sides) == self.ways:
            parts = [tuple(range(self.ways))]
        elif self.ways == 1:
            parts = sorted(((at,) for at in range(len(sides))), key=lambda p: -fitted(p).evidence)
        else:
            parts = _screened(sides, residuals, weights * dispersion, self.most + 2)
        needed = math.log(math.comb(len(sides), self.ways)) * self.needed
        kept: dict[tuple[int, ...], np.ndarray] = {}
        misses = 0
        for part in parts:
            part = tuple(sorted(part, key=lambda at: sides[at].graded))
            if (block := fitted(part)).evidence > needed or not kept:
                kept[part] = block.values.reshape(*block.sizes, -1)
                if len(kept) < min(self.most, len(parts)):
                    residuals -= weights * block.dot(block.values)
                    steady = steadied(residuals, weights, dispersion)
            misses = 0 if block.evidence > needed else misses + 1
            if len(kept) == self.most or misses > 2 + len(kept):
                break
        return Grid(parts=tuple(kept), values=tuple(kept.values()))


def _screened(
    sides: Sequence[Side], residuals: np.ndarray, variances: np.ndarray, most: int
) -> list[tuple[int, ...]]:
    """The most promising pairs, in order, judged on coarse cells and on evenly spaced rows."""
    pairs = np.column_stack(np.triu_indices(len(sides), 1))
    count = max(_SCREEN_CELLS / (len(pairs) * residuals.shape[1]), _FEWEST_SCREENED)
    rows = slice(None, None, math.ceil(len(residuals) / count))
    shrink = [min(_SCREEN_BINS / side.size, 1) if side.graded else 1 for side in sides]
    bins = np.empty((len(sides), len(residuals[rows])), np.uint32)
    for side, by, out in zip(sides, shrink, bins, strict=True):
        np.multiply(side.places[rows], by, out=out, casting="unsafe")
    sums, sizes = (np.ascontiguousarray(part[rows]) for part in (residuals, variances))
    found = pair_evidence(bins, bins.max(axis=1).astype(int) + 1, pairs, sums, sizes)
    return list(map(tuple, pairs[np.argsort(-found, kind="stable")[:most]].tolist()))
