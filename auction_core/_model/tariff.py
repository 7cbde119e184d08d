"""A tariff: a model that is a base and some tables, each of one or two columns.

The tables are the model. Its recipes are made from them, and from nothing else.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from auction_core._api.family import Family
from auction_core._api.feature import Column, Feature
from auction_core._api.term import Term
from auction_core._model.parts import Part
from auction_core._recipes.cells import Bands, LevelGroups
from auction_core._recipes.shapes import Grid

BASE, MISSING, OTHER = "base", "(missing)", "(other)"
_DIGITS = 5  # A spreadsheet shows and saves so many, so that passing through one changes nothing.


class Span(Part):
    """The values of one column that a cell takes in."""

    band: tuple[float, float] | None = None
    """The numbers from the first up to, but not including, the second."""
    levels: tuple[str, ...] = ()
    other: bool = False
    """Any level that the table does not list."""
    missing: bool = False

    def __add__(self, more: "Span") -> "Span":
        """Two groups, or two neighbouring bands, as one."""
        ends = [*(self.band or ()), *(more.band or ())]
        return Span(
            band=(min(ends), max(ends)) if ends else None,
            levels=tuple(sorted(self.levels + more.levels)),
            other=self.other or more.other,
            missing=self.missing or more.missing,
        )

    def __str__(self) -> str:
        names = [*self.levels[:6], *["..."] * (len(self.levels) > 6)]
        if self.band:
            low, high = self.band
            ends = [f"from {low:.12g}"] * (low > -math.inf) + [f"below {high:.12g}"] * (
                high < math.inf
            )
            names = [", ".join(ends) or "any number"]
        return " | ".join([*names, *[OTHER] * self.other, *[MISSING] * self.missing])


class Cell(Part):
    spans: tuple[Span, ...] = ()
    """One for each column of its table."""
    value: float = 0.0
    """A relativity if the tariff multiplies, and otherwise what it adds to the score."""
    exposure: float | None = None
    interval: tuple[float, float] | None = None
    loadings: tuple[float, ...] = ()
    """The cell's height in each of its table's terms. A fit weighs these to get its score."""
    mark: Literal["", "edited", "reshaped", "offset"] = ""
    """Its value was set by hand, only its spans were, or it is of the fit's offset."""

    @property
    def held(self) -> bool:
        """Whether a refit leaves its value alone."""
        return self.mark in ("edited", "offset")


class RateTable(Part):
    name: str
    columns: tuple[str, ...]
    cells: tuple[Cell, ...]
    penalties: tuple[float, ...] = ()
    """How far a fit pulls each of the table's terms towards zero, in standard errors."""
    won: tuple[str, int, float] | None = None
    """The expert, the round and the p-value of its first term. An edit takes these away."""
    edited: bool = False

    def label(self, spans: Sequence[Span]) -> str:
        """Some values of its columns, in words."""
        return " and ".join(
            f"{name} {span}" for name, span in zip(self.columns, spans, strict=True)
        )

    @cached_property
    def sides(self) -> list[list[Span]]:
        """For each column, the coarsest pieces that no cell cuts through."""
        return [pieces(spans) for spans in zip(*(cell.spans for cell in self.cells), strict=True)]

    @cached_property
    def axes(self) -> list[Feature]:
        """What gives each row of data its piece of each side."""
        return [
            axis_of(side).of(Column(name=name).of())
            for name, side in zip(self.columns, self.sides, strict=True)
        ]

    @cached_property
    def owners(self) -> np.ndarray:
        """The cell of each piece, or of each pair of pieces."""
        owners = np.zeros([len(side) for side in self.sides], np.intp)
        for at, cell in enumerate(self.cells):
            owners[covered(self.sides, cell)] = at
        return owners

    def feature(self, scores: np.ndarray) -> Feature:
        """The recipe that gives each row the score of its cell."""
        values = scores[self.owners][..., None]
        grid = Grid(parts=(tuple(range(len(self.columns))),), values=(values,)).of(*self.axes)
        return grid.named(f"table({self.name}){' [edited]' * self.edited}")

    def with_cells(self, cells: Sequence[Cell]) -> "RateTable":
        """Unlike `model_copy`, this forgets what was worked out from the old cells."""
        fields = {name: getattr(self, name) for name in RateTable.model_fields}
        fields["cells"] = tuple(cells)
        return RateTable(**fields)


class Points(Part):
    """The scale of a scorecard."""

    score: float
    odds: float
    """The odds of the good class at `score`."""
    doubling: float
    """The points that double those odds."""
    good: int
    """The position of the good class among the labels."""

    @property
    def factor(self) -> float:
        """Points for each unit of the model's log odds."""
        return self.doubling / math.log(2) * (1 if self.good else -1)

    @property
    def at_evens(self) -> float:
        return self.score - self.doubling * math.log2(self.odds)


class Tariff(Part):
    multiplies: bool
    """Whether the values are relativities."""
    base: Cell
    tables: tuple[RateTable, ...]
    places: int = _DIGITS
    """The decimal places of fitted values that add."""
    commoner: int = 1
    """Of two classes, the position of the one that had more training rows."""
    points: Points | None = None
    """The scale that its file is in, while it travels in a scorecard."""

    def shown(self, value: float, *, base: bool = False) -> float:
        """A value as its file has it."""
        if (points := self.points) is None:
            return value
        return round(value * points.factor + base * points.at_evens)

    def meant(self, shown: float, *, base: bool = False) -> float:
        """The value that a figure in its file stands for."""
        if (points := self.points) is None:
            return shown
        return (shown - base * points.at_evens) / points.factor

    @property
    def cells(self) -> int:
        return 1 + sum(len(table.cells) for table in self.tables)

    def scores(self, cells: Sequence[Cell]) -> np.ndarray:
        """The cells' values on the scale of the link."""
        values = np.array([cell.value for cell in cells])
        return np.log(values) if self.multiplies else values

    def value(self, score: float) -> float:
        """The rounded value that stands for a score."""
        if self.multiplies:
            return float(f"{math.exp(min(max(score, -700), 700)):.{_DIGITS}g}")
        return round(float(score), self.places) + 0.0

    def shifted(self, shift: float) -> Self:
        """With every score raised by the same amount."""

        def moved(value: float) -> float:
            return self.value((math.log(value) if self.multiplies else value) + shift)

        interval = self.base.interval and tuple(map(moved, self.base.interval))
        base = self.base.model_copy(update={"value": moved(self.base.value), "interval": interval})
        return self.model_copy(update={"base": base})

    def terms(self) -> Iterator[Term]:
        """One for each table. Their weights are 1, and the base is the intercept."""
        for table in self.tables:
            yield Term(table.feature(self.scores(table.cells)), *(table.won or ()))


def pieces(spans: Sequence[Span]) -> list[Span]:
    """Spans of one column, cut until any two are the same or apart, in the order of `axis_of`."""
    gap = Span(missing=True)
    if ends := {end for span in spans for end in span.band or ()}:
        return [*(Span(band=band) for band in pairwise(sorted(ends | {-math.inf, math.inf}))), gap]
    holders: dict[str, list[int]] = {}
    for at, levels in enumerate(dict.fromkeys(span.levels for span in spans)):
        for level in levels:
            holders.setdefault(level, []).append(at)
    groups: dict[tuple[int, ...], list[str]] = {}
    for level, among in holders.items():
        groups.setdefault(tuple(among), []).append(level)
    return [*(Span(levels=tuple(group)) for group in groups.values()), Span(other=True), gap]


def axis_of(side: Sequence[Span]) -> Bands | LevelGroups:
    if side[0].band:
        return Bands(edges=tuple(span.band[0] for span in side[1:] if span.band))
    return LevelGroups(groups=tuple(span.levels for span in side[:-2]))


def covered(sides: Sequence[Sequence[Span]], cell: Cell) -> tuple[np.ndarray, ...]:
    """The index of the pieces that a cell takes in."""
    pairs = zip(sides, cell.spans, strict=True)
    return np.ix_(*(np.array([meet(piece, span) for piece in side]) for side, span in pairs))


def meet(first: Span, second: Span) -> bool:
    """Whether some value is in both."""
    if (
        first.band
        and second.band
        and first.band[0] < second.band[1]
        and second.band[0] < first.band[1]
    ):
        return True
    both = (first.other and second.other) or (first.missing and second.missing)
    return both or not set(first.levels).isdisjoint(second.levels)


def multiplies(family: Family) -> bool:
    """Whether a family's prediction is a product of relativities."""
    return bool(family._ratio) and not family.classes
