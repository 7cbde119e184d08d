"""The experts that offer learned shapes: curves, pooled levels, surfaces and boosted trees."""

import math
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import islice
from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from auction_core import Boosting, Expert, Feature, Groups, Shapes, Verdict, View, install_command
from experts._offers import features_of
from experts._pieces import single_columns

_ROWS_PER_KNOT = 4
_MAP_KNOTS = 48


class _OfColumns(Expert):
    group: Groups
    """The group, or a list of groups."""
    limit: PositiveInt = 500
    """The most columns to take from `group`, those that the model uses first."""

    def _columns(self, view: View) -> list[Feature]:
        """Single numbers, and for a block of a factor's indicators, the factor's own text."""
        group = features_of(view, self.group)
        factors = {item.inputs[0] for item in group if _is_factor(item)}
        blocks = {item for item in group if item.width > 1 and not _is_factor(item)}
        singles = [
            item.inputs[0] if _is_factor(item) else item
            for item in group
            if item not in blocks and not item.uses_fit
        ]
        members = factors | set(singles)
        used = [
            step
            for step in _steps(view.accepted, {})
            if step in members or (step.width == 1 and blocks.intersection(step.inputs))
        ]
        others = single_columns([item for item in group if item in blocks], self.limit)
        found = (item for item in dict.fromkeys([*used, *singles, *others]) if _varies(view, item))
        return list(islice(found, self.limit))


class _Repeated(_OfColumns):
    """Offers one candidate on all the columns, and another whenever that is accepted."""

    attempts: PositiveInt
    """The most candidates to offer."""

    def start(self, view: View) -> Iterator[Feature]:
        attempt = view.state["attempt"] = view.state.get("attempt", 0) + 1
        if attempt <= self.attempts and (offer := self._offer(view, attempt)) is not None:
            view.state["inputs"] = offer.inputs
            yield offer

    @property
    def heeds_refusals(self) -> bool:
        return False

    def react(self, view: View, verdict: Verdict) -> Iterable[Feature]:
        ours = verdict.accepted and verdict.group == view.state.get("inputs")
        return self.start(view) if ours else ()

    def _offer(self, view: View, attempt: int) -> Feature | None:
        raise NotImplementedError


class Curves(_OfColumns):
    """Offer a smooth curve of each number, and the shrunken effects of each factor's levels.

    The surface of a map and the effects of an entity come first. Until the model has them, every
    other test must allow for what they would explain. Only a factor that groups the entities, as
    districts do schools, comes before them, or they would take its effect for their own.
    """

    kind = "curves"
    knots: int = Field(default=30, ge=1, le=126)
    """The most inner knots. A table with few rows gets fewer."""

    def start(self, view: View) -> list[Feature]:
        knots, folds, columns = _knots(view, self.knots), _folds(view), self._columns(view)
        learner, named = Shapes(knots=knots, folds=folds), {item.name: item for item in columns}
        fine = min(math.isqrt(view.rows) // 2 + 4, _MAP_KNOTS)
        locators = [[named[n] for n in own] for own in view.locators if named.keys() >= {*own}]
        first = [
            Shapes(ways=2 if own[1:] else 1, knots=fine, folds=folds).on(view, own)
            for own in locators
        ]
        placed = {name for own in view.locators for name in own}
        rest = [item for item in columns if item.name not in placed and _is_graded(view, item)]
        entities = [own[0] for own in locators if len(own) == 1]
        above = [item for item in rest if any(_nests(view, own, item) for own in entities)]
        before, after = (
            [learner.on(view, [item]) for item in rest if (item in above) == side]
            for side in (True, False)
        )
        return [*before, *first, *after]


class PooledCurves(_Repeated):
    """Offer the curves and level effects of all the columns as one candidate.

    Effects that are each too weak to pass can pass together. The learner keeps those that show
    some evidence on its training rows.
    """

    kind = "pooled_curves"
    knots: int = Field(default=30, ge=1, le=126)
    """The most inner knots. A table with few rows gets fewer."""
    attempts: PositiveInt = 2
    """The most candidates to offer: another follows each that is accepted."""

    def _offer(self, view: View, attempt: int) -> Feature | None:
        if len(columns := self._columns(view)) < 2:
            return None
        knots, folds = _knots(view, self.knots), _folds(view)
        learner = Shapes(most=len(columns), knots=knots, folds=folds, attempt=attempt)
        return learner.on(view, columns)


class Surfaces(_Repeated):
    """Offer surfaces over pairs of columns. The learner picks the pairs on its training rows."""

    kind = "surfaces"
    limit: PositiveInt = 30
    """The most columns to pair, those that the model uses first."""
    knots: int = Field(default=12, ge=1, le=62)
    """The most inner knots along a number."""
    levels: PositiveInt = 50
    """The most levels of a factor. The rarer ones share a row of the surface."""
    most: PositiveInt = 6
    """The most surfaces in one candidate."""
    attempts: PositiveInt = 6
    """The most candidates to offer: another follows each that is accepted."""

    def _offer(self, view: View, attempt: int) -> Feature | None:
        if len(columns := self._columns(view)) < 2:
            return None
        knots, folds = _knots(view, self.knots), _folds(view)
        learner = Shapes(
            ways=2, most=self.most, knots=knots, levels=self.levels, folds=folds, attempt=attempt
        )
        return learner.on(view, columns)


class BoostedTrees(_OfColumns):
    """Offer boosted trees over all the columns. It needs the extra `[boost]`."""

    kind = "trees"
    learn: Literal["response", "residuals"] = "response"
    """Learn the response afresh, or what the model so far has left of it."""
    leaves: int = Field(default=31, ge=2)
    """The most leaves in a tree."""
    rate: float = Field(default=0.1, gt=0, le=1)
    """The learning rate, which is raised on more than 20,000 rows."""
    rounds: PositiveInt = 1000
    """The most rounds of boosting."""

    @model_validator(mode="after")
    def _has_lightgbm(self) -> Self:
        if find_spec("lightgbm") is None:
            raise ValueError(f"boosted trees need LightGBM: {install_command('boost')}")
        return self

    def start(self, view: View) -> Iterator[Feature]:
        if columns := self._columns(view):
            options = self.model_dump(include={"learn", "leaves", "rate", "rounds"})
            yield Boosting(**options).on(view, columns)


def _is_factor(feature: Feature) -> bool:
    return feature.transform.kind == "one_hot.v1" and feature.width > 1


def _steps(features: Iterable[Feature], seen: dict[Feature, None]) -> dict[Feature, None]:
    """Each recipe once, before its inputs."""
    for feature in features:
        if feature not in seen:
            seen[feature] = None
            _steps(feature.inputs, seen)
    return seen


def _varies(view: View, feature: Feature) -> bool:
    known = view.facts("varies")
    if feature not in known:
        known[feature] = bool(((x := view.values(feature)) != x[0]).any())
    return known[feature]


def _is_graded(view: View, feature: Feature) -> bool:
    """Whether it has more than two values. Of two, the column itself says all."""
    x = view.values(feature)
    return x.dtype == object or bool(((x != x.min()) & (x != x.max())).any())


def _knots(view: View, inner: int) -> int:
    return 2 + int(np.clip(view.rows // _ROWS_PER_KNOT, 1, inner))


def _folds(view: View) -> int:
    """More folds give the test more power, which few rows need and many rows pay for."""
    return 10 if view.rows < 1_000 else 5 if view.rows < 50_000 else 3


COMPONENTS = (Curves, PooledCurves, Surfaces, BoostedTrees)


def _nests(view: View, entity: Feature, factor: Feature) -> bool:
    """Whether all the rows of an entity have one level of the factor."""
    ids, levels = view.values(entity), view.values(factor)
    return levels.dtype == object and len({*zip(ids, levels, strict=True)}) == len({*ids})
