"""The scavenger that lets a feature's effect bend or jump."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveInt

from auction_core import Expert, Feature, Groups, Sql, Verdict, View
from experts._knots import GRID, evenly, knots_of
from experts._offers import features_of
from experts._pieces import (
    Piece,
    PieceIndex,
    factors_of,
    is_simple,
    minus,
    product,
    root_of,
    single_columns,
    terms_of,
)

Shape = Literal["hinge", "step"]

_NEARBY = (-8, 8, -3, 3, -1, 1)


class Hinge(Piece):
    """How far the input lies beyond `knot`, in the direction of `end` and at most up to it."""

    kind = "hinge.v1"
    knot: float
    end: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        beyond = x - self.knot if self.end > self.knot else self.knot - x
        return beyond.clip(0, abs(self.end - self.knot), out=beyond)

    def to_sql(self, sql: Sql, x: Any) -> Any:
        beyond = x - self.knot if self.end > self.knot else self.knot - x
        return sql.clip(beyond, 0.0, abs(self.end - self.knot))

    def describe(self, inputs: Sequence[Feature]) -> str:
        name = inputs[0].name
        beyond = minus(name, self.knot) if self.end > self.knot else f"{self.knot:.10g} - {name}"
        return f"max({beyond}, 0)"


class Step(Piece):
    """1 where the input is above `knot`, and 0 elsewhere."""

    kind = "step.v1"
    knot: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        return x > self.knot

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return sql.indicator(x > self.knot)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"[{inputs[0].name} > {self.knot:.10g}]"


class Segments(Expert):
    """Offer hinges and steps in each feature that the model uses, at its quantiles.

    An accepted knot brings its neighbours, and an accepted product brings bends in its factors.
    """

    kind = "segments"
    shapes: tuple[Shape, ...] = Field(default=("hinge", "step"), min_length=1)
    """A hinge is `max(x - knot, 0)` or its mirror image, and a step is `[x > knot]`."""
    knots: int = Field(default=7, ge=1, lt=GRID)
    """How many evenly spaced quantiles to try at first."""
    group: Groups | None = None
    """Offer segments of these groups' features instead, whether or not the model uses them."""
    limit: PositiveInt = 500
    """The most features to take from `group`."""

    def start(self, view: View) -> list[Feature]:
        roots = single_columns(features_of(view, self.group or ()), self.limit)
        return [item for root in roots for item in self._cut(view, root, _spread(self.knots))]

    @property
    def heeds_refusals(self) -> bool:
        return False

    def react(self, view: View, verdict: Verdict) -> list[Feature]:
        if self.group or not verdict.accepted:
            return []
        terms = [term for term in terms_of(verdict) if all(map(is_simple, factors_of(term)))]
        return [item for term in terms for item in self._variants(view, PieceIndex(view).of(term))]

    def _variants(self, view: View, factors: list[Feature]) -> Iterator[Feature]:
        met: set[Feature] = view.state.setdefault("met", set())
        for at, factor in enumerate(factors):
            root, others = root_of(factor), factors[:at] + factors[at + 1 :]
            if root not in met:
                met.add(root)
                yield from self._cut(view, root, _spread(self.knots))
            if isinstance(factor.transform, Hinge | Step):
                here = int(np.searchsorted(knots_of(view, factor.inputs[0]), factor.transform.knot))
                cuts = self._cut(view, root, [here + offset for offset in _NEARBY])
                if others:
                    cuts = [cut for cut in cuts if type(cut.transform) is type(factor.transform)]
            else:
                cuts = self._cut(view, root, _spread(3) if others else ())
            yield from (product([*others, cut]) for cut in cuts)

    def _cut(self, view: View, root: Feature, positions: Iterable[int]) -> list[Feature]:
        """The segments of `root` at the given positions on its grid of knots."""
        pieces, cuts = PieceIndex(view), []
        if not pieces.is_graded(root):
            return []
        positions = [at for at in positions if 0 <= at < GRID]
        if "hinge" in self.shapes:
            form = pieces.form(root)
            for knot in knots_of(view, form)[positions].tolist():
                cuts += [Hinge(knot=knot, end=end).of(form) for end in pieces.ends(root)]
        if "step" in self.shapes:
            cuts += [Step(knot=knot).of(root) for knot in knots_of(view, root)[positions].tolist()]
        return list(dict.fromkeys(cuts))


def _spread(count: int) -> list[int]:
    """Evenly spaced positions, the middle first, and with several of them one in each tail."""
    tails = [GRID // 32, GRID - GRID // 32, 0] * (count > 3)
    return sorted(evenly(count), key=lambda at: abs(at - GRID // 2)) + tails


COMPONENTS = (Segments, Hinge, Step)
