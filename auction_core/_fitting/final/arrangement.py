"""Sorts the accepted terms by how the final fit treats them: formulas, shapes and trees."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from auction_core._api.errors import AuctionWarning
from auction_core._api.feature import Column, Feature, Transform, in_order, plain_column
from auction_core._api.term import Term
from auction_core._formats.problems import quote_all
from auction_core._model.preparation import Fill
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.linear import Combine, HeldOut
from auction_core._recipes.shapes import Axis, Grid, axis_for
from auction_core._recipes.trees import Trees

_KNOTS, _LEVELS = {1: 32, 2: 12}, 20  # for a shape that stands in for a formula


@dataclass
class Arrangement:
    """Under `monotone`, all that is left of a constrained column is in shapes and in trees that
    obey it, unless the column itself is the one term that reads it."""

    evaluator: Evaluator
    monotone: Mapping[str, int]
    formulas: list[Term] = field(default_factory=list)
    shapes: dict[tuple[Feature, ...], Term] = field(default_factory=dict)
    """The axes of each curve or surface, with the first term that held it."""
    trees: list[Term] = field(default_factory=list)

    def add(self, terms: Sequence[Term]) -> None:
        unruly: list[tuple[Term, Sequence[Feature]]] = []
        for term in terms:
            learnt = learnt_parts(term.feature)
            if learnt and all(isinstance(item.transform, Trees) for item in learnt):
                if all(map(self._obeys, learnt)):
                    self.trees.append(term)
                else:
                    unruly.append((term, [term.feature]))
            elif parts := _parts(learnt):
                for axes in parts:
                    if all(self.sign(axis) or not self._constrained([axis]) for axis in axes):
                        self._add_shape(axes, term)
                    else:
                        unruly.append((term, axes))
            elif self._constrained([term.feature]):
                unruly.append((term, [term.feature]))
            else:
                self.formulas.append(term)
        self._tame(unruly)

    def sign(self, feature: Feature) -> int:
        """The direction asked of a column, or of an Axis along one. 0 for any other Feature."""
        column = feature.inputs[0] if isinstance(feature.transform, Axis) else feature
        return self.monotone.get(plain_column(column) or "", 0)

    def _tame(self, unruly: Sequence[tuple[Term, Sequence[Feature]]]) -> None:
        """A product or a hinge cannot be held to a direction, but the shape of its columns can."""
        readers = [columns_read(item) for item in (*self.shapes, *(item for _, item in unruly))]
        dropped = []
        for term, features in unruly:
            columns = columns_read(features)
            if self.sign(term.feature) and sum(columns <= other for other in readers) == 1:
                self.formulas.append(term)
            elif not any(columns == columns_read(axes) for axes in self.shapes):
                if axes := self._axes_for(features, columns):
                    self._add_shape(axes, term)
                else:
                    dropped.append(term.feature.name)
        if dropped:
            message = f"model.monotone cannot hold for {quote_all(dropped)}, so they are left out"
            warnings.warn(message, AuctionWarning, stacklevel=2)

    def _axes_for(self, features: Sequence[Feature], columns: set[Feature]) -> list[Feature]:
        steps = in_order(features)
        steps = [step for step in steps if step.inputs and not isinstance(step.transform, HeldOut)]
        if len(columns) > 2 or not all(step.transform.rowwise for step in steps):
            return []
        axes = []
        for column in sorted(columns, key=lambda column: column.name):
            if column.width > 1 or (x := self.evaluator.rows(column)).dtype.kind == "M":
                return []
            if x.dtype != object:
                column = Fill(value=float(np.nanmedian(x))).of(column)
            axis = axis_for(self.evaluator.rows(column), knots=_KNOTS[len(columns)], levels=_LEVELS)
            axes += [axis.of(column)] * (axis.size > 1)
        return axes

    def _add_shape(self, axes: Sequence[Feature], term: Term) -> None:
        ordered = sorted(axes, key=lambda axis: (axis_in(axis).graded, axis.name))
        self.shapes.setdefault(tuple(ordered), term)

    def _constrained(self, features: Sequence[Feature]) -> bool:
        return any(column.name in self.monotone for column in columns_read(features))

    def _obeys(self, trees: Feature) -> bool:
        return all(
            not self._constrained([item]) or (sign and sign == self.sign(item))
            for item, sign in zip(trees.inputs, dict(trees.transform)["signs"], strict=True)
        )


def axis_in(feature: Feature) -> Axis:
    assert isinstance(feature.transform, Axis)
    return feature.transform


def columns_read(features: Sequence[Feature]) -> set[Feature]:
    """The columns whose values the Features depend on. Asking if one is missing does not count."""
    found: set[Feature] = set()
    for feature in features:
        transform: Transform = feature.transform
        if isinstance(transform, Column):
            found.add(transform.of())
        elif transform.reads_values:
            found |= columns_read(feature.inputs)
    return found


def learnt_parts(feature: Feature) -> Sequence[Feature]:
    """What a learner made, or each of its bagged fits. Nothing for any other Feature."""
    if not isinstance(feature.transform, HeldOut):
        return []
    whole = feature.inputs[0]
    return whole.inputs if type(whole.transform) is Combine else [whole]


def _parts(learnt: Sequence[Feature]) -> list[list[Feature]]:
    """The axes of each shape, if what was learnt is a Grid."""
    if len(learnt) != 1 or not isinstance(grid := learnt[0].transform, Grid):
        return []
    return [[learnt[0].inputs[at] for at in part] for part in grid.parts]
