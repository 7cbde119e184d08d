"""The scavenger that lets a feature's effect bend or jump."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import numpy as np
from pydantic import Field, PositiveInt

from auction_core import Expert, Feature, Verdict, View
from experts._offers import Groups, features_of
from experts._pieces import (
    Piece,
    Pieces,
    is_simple,
    minus,
    product,
    root_of,
    roundest,
    single_columns,
    terms_of,
)

Shape = Literal["hinge", "step"]

_GRID = 128
"""Knots lie near the quantiles 1/128 to 127/128."""
_NEARBY = (-8, 8, -3, 3, -1, 1)
_MIN_ROWS = 5


class Hinge(Piece):
    """How far the input lies beyond `knot`, in the direction of `end` and at most up to it."""

    kind = "hinge.v1"
    knot: float
    end: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        beyond = x - self.knot if self.end > self.knot else self.knot - x
        return np.clip(beyond, 0, abs(self.end - self.knot))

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

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"[{inputs[0].name} > {self.knot:.10g}]"


class Segments(Expert):
    """Offer hinges and steps in each feature that the model uses, at its quantiles.

    An accepted knot brings its neighbours, and an accepted product brings bends in its factors.
    """

    kind = "segments"
    shapes: tuple[Shape, ...] = Field(default=("hinge", "step"), min_length=1)
    """A hinge is `max(x - knot, 0)` or its mirror image, and a step is `[x > knot]`."""
    knots: int = Field(default=7, ge=1, lt=_GRID)
    """How many evenly spaced quantiles to try at first."""
    group: Groups | None = None
    """Offer segments of these groups' features instead, whether or not the model uses them."""
    limit: PositiveInt = 500
    """The most features to take from `group`."""

    def start(self, view: View) -> list[Feature]:
        roots = single_columns(features_of(view, self.group or ()), self.limit)
        return [item for root in roots for item in self._cut(view, root, _spread(self.knots))]

    def react(self, view: View, verdict: Verdict) -> list[Feature]:
        if self.group or not verdict.accepted:
            return []
        terms = terms_of(verdict)
        return [item for term in terms for item in self._variants(view, Pieces(view).of(term))]

    def _variants(self, view: View, factors: list[Feature]) -> Iterator[Feature]:
        met: set[Feature] = view.state.setdefault("met", set())
        for at, factor in enumerate(factors):
            root, others = root_of(factor), factors[:at] + factors[at + 1 :]
            if not is_simple(root):
                continue
            if root not in met:
                met.add(root)
                yield from self._cut(view, root, _spread(self.knots))
            if isinstance(factor.transform, Hinge | Step):
                here = int(np.searchsorted(_knots(view, factor.inputs[0]), factor.transform.knot))
                cuts = self._cut(view, root, [here + offset for offset in _NEARBY])
                if others:
                    cuts = [cut for cut in cuts if type(cut.transform) is type(factor.transform)]
            else:
                cuts = self._cut(view, root, _spread(3) if others else ())
            yield from (product([*others, cut]) for cut in cuts)

    def _cut(self, view: View, root: Feature, positions: Iterable[int]) -> list[Feature]:
        """The segments of `root` at the given positions on its grid of knots."""
        pieces, cuts = Pieces(view), []
        if not pieces.is_graded(root):
            return []
        positions = [at for at in positions if 0 <= at < _GRID]
        if "hinge" in self.shapes:
            form, bounds = pieces.form(root), dict(pieces.centred(root).transform)
            for knot in _knots(view, form)[positions].tolist():
                cuts += [Hinge(knot=knot, end=bounds[end]).of(form) for end in ("high", "low")]
        if "step" in self.shapes:
            cuts += [Step(knot=knot).of(root) for knot in _knots(view, root)[positions].tolist()]
        return list(dict.fromkeys(cuts))


def _spread(count: int) -> list[int]:
    """Evenly spaced positions, the middle first, and with several of them one in each tail."""
    positions = [round(_GRID * (at + 1) / (count + 1)) for at in range(count)]
    tails = [_GRID // 32, _GRID - _GRID // 32, 0] * (count > 3)
    return sorted(positions, key=lambda at: abs(at - _GRID // 2)) + tails


def _knots(view: View, feature: Feature) -> np.ndarray:
    """Round numbers near the quantiles, each with enough rows on both sides.

    A value that fills many rows counts for only a few, or most knots would fall on it.
    """
    known: dict[Feature, np.ndarray] = view.state.setdefault("knots", {})
    if feature not in known:
        values, counts = np.unique(view.values(feature).astype(float), return_counts=True)
        spare = min(_MIN_ROWS, view.rows // 2)
        through = np.cumsum(counts)
        first, last = np.searchsorted(through, [spare, view.rows - spare + 1])
        mass = np.cumsum(np.minimum(counts, max(np.sort(counts)[-2:][0], 1)))
        gaps = np.searchsorted(mass, mass[-1] * np.arange(_GRID) / _GRID)
        gaps = np.clip(np.clip(gaps, first, last - 1), 0, len(values) - 2)
        reach = len(values) // (4 * _GRID)
        lows, highs = (
            values[np.maximum(gaps - reach, 0)],
            values.take(gaps + 1 + reach, mode="clip"),
        )
        edges = zip(lows.tolist(), np.nextafter(highs, -np.inf).tolist(), strict=True)
        known[feature] = np.array([roundest(low, high) for low, high in edges])
    return known[feature]


COMPONENTS = (Segments, Hinge, Step)
