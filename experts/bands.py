"""The experts of a tariff: bands of a number, and the cells where two columns' bands meet."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from auction_core import Expert, Feature, Groups, Sql, Transform, Verdict, View, round_edges
from experts._offers import features_of
from featurizers import tamed

_FIRST, _FINEST, _NEARBY = 4, 100, 2


class Stairs(Transform):
    """One height for each band. A band runs from its edge up to, but not including, the next."""

    kind = "stairs.v1"
    rowwise = True
    edges: tuple[float, ...]
    heights: tuple[float, ...]

    def apply(self, x: np.ndarray) -> np.ndarray:
        if len(self.edges) == 1:
            return np.where(x < self.edges[0], *self.heights)
        return np.take(self.heights, np.searchsorted(self.edges, x, "right"))

    def to_sql(self, sql: Sql, x: Any) -> Any:
        below = zip((x < edge for edge in self.edges), self.heights, strict=False)
        return sql.case(below, self.heights[-1])

    def describe(self, inputs: Sequence[Feature]) -> str:
        name, first, last = inputs[0].name, self.edges[0], self.edges[-1]
        if first == last:
            return f"[{name} {'<' if self.heights[0] else '>='} {first:.10g}]"
        return f"trend({name}, from {first:.10g} to {last:.10g})"

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return len(self.heights) == len(self.edges) + 1 and list(self.edges) == sorted(self.edges)


class Trends(Expert):
    """Offer each number as a trend: bands with round edges, whose heights lie on a line.

    Once a number is in the model, offer its trend over the low and the high bands alone.
    """

    kind = "trends"
    group: Groups
    """The numbers."""
    bands: int = Field(default=25, ge=2, le=50)
    """The most bands in a trend."""

    @property
    def heeds_refusals(self) -> bool:
        return False

    def start(self, view: View) -> list[Feature]:
        found = (self._trend(view, number) for number in features_of(view, self.group))
        return [trend for trend in found if trend is not None]

    def react(self, view: View, verdict: Verdict) -> list[Feature]:
        number = _newly_used(view, verdict)
        if number is None or (trend := self._trend(view, number)) is None:
            return []
        edges, heights = (dict(trend.transform)[name] for name in ("edges", "heights"))
        knees = sorted({len(edges) * quarter // 4 for quarter in (1, 2, 3)} - {0, 1})
        low = [Stairs(edges=edges[:at], heights=heights[: at + 1]) for at in knees]
        high = [Stairs(edges=edges[-at:], heights=heights[-at - 1 :]) for at in knees]
        return [stairs.of(number) for stairs in low + high]

    def _trend(self, view: View, number: Feature) -> Feature | None:
        if not (edges := _edges(view, number, self.bands)):
            return None
        if len(edges) == 1:
            return _step(view, number, edges[0])
        values = view.values(number)
        bands = np.searchsorted(edges, values, "right")
        heights = np.bincount(bands, view.values(tamed(number, values))) / np.bincount(bands)
        return Stairs(edges=tuple(edges), heights=tuple(heights.tolist())).of(number)


class Edges(Expert):
    """Offer to cut each number at round edges, the roundest first.

    A number starts with its quartiles and its tails. Once it is in the model, finer edges follow,
    and an accepted edge brings its neighbours.
    """

    kind = "edges"
    group: Groups
    """The numbers."""
    bands: int = Field(default=25, ge=2, le=_FINEST)
    """How many bands the finer edges make."""

    @property
    def heeds_refusals(self) -> bool:
        return False

    def start(self, view: View) -> list[Feature]:
        steps = []
        for number in features_of(view, self.group):
            fine = _edges(view, number, self.bands)
            steps += _steps(view, number, [*_edges(view, number, _FIRST), *fine[:1], *fine[-1:]])
        return steps

    def react(self, view: View, verdict: Verdict) -> list[Feature]:
        if not (verdict.accepted and isinstance(stairs := verdict.features[0].transform, Stairs)):
            return []
        number, edges = verdict.features[0].inputs[0], []
        finest = _edges(view, number, _FINEST)
        if _newly_used(view, verdict) is not None:
            edges += [*_edges(view, number, 10), *_edges(view, number, self.bands)]
            edges += [*finest[:1], *finest[-1:]]
        if len(stairs.edges) == 1:
            here = int(np.searchsorted(finest, stairs.edges[0]))
            edges += finest[max(here - _NEARBY, 0) : here + _NEARBY + 1]
        return _steps(view, number, edges)


class Crossings(Expert):
    """Offer the cells where two columns meet: each accepted edge or level, with each of those
    that the model has in another column. A trend counts as the edges of its quartiles."""

    kind = "crossings"

    @property
    def heeds_refusals(self) -> bool:
        return False

    def start(self, view: View) -> list[Feature]:
        return [cell for term in view.accepted for cell in self._cross(view, term)]

    def react(self, view: View, verdict: Verdict) -> list[Feature]:
        return self._cross(view, verdict.features[0]) if verdict.accepted else []

    def _cross(self, view: View, term: Feature) -> list[Feature]:
        met: dict[Feature, set[Feature]] = view.state.setdefault("met", {})
        if term.uses_fit or term.width > 1 or len(columns := _columns(term)) != 1:
            return []
        sides, values = [term], view.values(term)
        if ((values != 0) & (values != 1)).any():
            number = term.inputs[0] if isinstance(term.transform, Stairs) else term
            sides = _steps(view, number, _edges(view, number, _FIRST))
        sides = [side for side in sides if side not in met]
        cells = [side * other for side in sides for other, read in met.items() if read != columns]
        met.update(dict.fromkeys(sides, columns))
        return cells


def _newly_used(view: View, verdict: Verdict) -> Feature | None:
    """The number that an accepted candidate cuts, if this expert had not yet seen it cut."""
    term, used = verdict.features[0], view.state.setdefault("used", set())
    if not (verdict.accepted and isinstance(term.transform, Stairs)) or term.inputs[0] in used:
        return None
    used.add(term.inputs[0])
    return term.inputs[0]


def _edges(view: View, number: Feature, count: int) -> list[float]:
    known = view.facts("round edges")
    if (number, count) not in known:
        plain = number.width == 1 and not number.uses_fit
        known[number, count] = round_edges(view.values(number), count) if plain else []
    return known[number, count]


def _steps(view: View, number: Feature, edges: Iterable[float]) -> list[Feature]:
    return [_step(view, number, edge) for edge in dict.fromkeys(edges)]


def _step(view: View, number: Feature, edge: float) -> Feature:
    """1 on the side with fewer rows, so that a product of two steps marks the smallest corner."""
    below = float((view.values(number) < edge).mean() < 0.5)
    return Stairs(edges=(edge,), heights=(below, 1 - below)).of(number)


def _columns(feature: Feature) -> set[Feature]:
    return set().union(*map(_columns, feature.inputs)) if feature.inputs else {feature}


COMPONENTS = (Trends, Edges, Crossings, Stairs)
