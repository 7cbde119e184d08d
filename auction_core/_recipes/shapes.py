"""Curves, surfaces and tables of levels: values on a grid, with straight lines between them."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import product
from operator import add, mul
from typing import Any

import numpy as np

from auction_core._api.feature import Feature, Transform
from auction_core._api.sql import Sql
from auction_core._api.view import View

_BY_VALUE = 0.25  # Knots at quantiles alone would leave a long tail with none.
_MOST_NAMED = 3


class Axis(Transform):
    """Gives each row its place along one side of a grid, from 0 to `size - 1`."""

    rowwise = True

    @property
    def size(self) -> int:
        raise NotImplementedError

    @property
    def graded(self) -> bool:
        """Whether neighbouring places should have like values."""
        return False

    def describe(self, inputs: Sequence[Feature]) -> str:
        return inputs[0].name


class Knots(Axis):
    """i at the i-th knot, rising in a line to the next, and flat beyond the first and the last."""

    kind = "knots.v1"
    knots: np.ndarray

    @property
    def size(self) -> int:
        return len(self.knots)

    @property
    def graded(self) -> bool:
        return self.size > 2

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.interp(x, self.knots, np.arange(len(self.knots), dtype=float))

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return sql.interp(x, self.knots, range(self.size))

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return bool((np.diff(self.knots) >= 0).all())


class Levels(Axis):
    """i for the i-th level, and `len(levels)` for any other, or for none."""

    kind = "levels.v1"
    levels: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.levels) + 1

    @cached_property
    def _places(self) -> dict[str, int]:
        return {level: at for at, level in enumerate(self.levels)}

    def apply(self, x: np.ndarray) -> np.ndarray:
        places = self._places
        return np.array([places.get(level, len(places)) for level in x.tolist()], float)

    def to_sql(self, sql: Sql, x: Any) -> Any:
        places = [(x.eq(level), float(at)) for at, level in enumerate(self.levels)]
        return sql.case(places, float(len(places)))


class Grid(Transform):
    """A sum of parts, each a table of scores over one or two inputs, which are Axes.

    A place between two whole numbers takes from both in proportion.
    """

    kind = "grid.v1"
    rowwise = True
    parts: tuple[tuple[int, ...], ...]
    """The positions of each part's inputs."""
    values: tuple[np.ndarray, ...]
    """For each part, shape (size, K) or (size, size, K)."""

    def apply(self, *places: np.ndarray) -> np.ndarray:
        total = np.zeros((len(places[0]), self.values[0].shape[-1]))
        for part, values in zip(self.parts, self.values, strict=True):
            table = values.reshape(-1, values.shape[-1])
            for cells, shares in _corners([places[at] for at in part], values.shape[:-1]):
                total += shares[:, None] * table.take(cells, axis=0)
        return total

    def to_sql(self, sql: Sql, *places: Any) -> list[Any]:
        def floor(place: Any, most: int) -> Any:
            return sql.keep(sql.clip(sql.call("FLOOR", place), high=float(most)))

        added = []
        for part, values in zip(self.parts, self.values, strict=True):
            corners = _corners([places[at] for at in part], values.shape[:-1], floor)
            for cell, share in ((sql.keep(cell), sql.keep(share)) for cell, share in corners):
                tables = values.reshape(-1, values.shape[-1]).T
                added.append([share * sql.take(table, cell) for table in tables])
        return [sql.sum(parts) for parts in zip(*added, strict=True)]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return self.values[0].shape[-1]

    def describe(self, inputs: Sequence[Feature]) -> str:
        names = [shape_name([inputs[at] for at in part]) for part in self.parts]
        more = len(names) - _MOST_NAMED
        return " + ".join(names[:_MOST_NAMED] + [f"{more} more"] * (more > 0))

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        axes: list[Any] = [item.transform for item in inputs]
        return all(
            min(part) >= 0
            and values.shape == (*(axes[at].size for at in part), self.values[0].shape[-1])
            for part, values in zip(self.parts, self.values, strict=True)
        )


def _floor(place: np.ndarray, most: int) -> np.ndarray:
    return np.minimum(place.astype(np.intp), most)


def _corners(
    places: Sequence[Any], sizes: Sequence[int], floor: Callable[[Any, int], Any] = _floor
) -> Iterator[tuple[Any, Any]]:
    """For each corner of the rows' cells, its position in the flattened table, and its share."""
    sides = []
    for at, (place, size) in enumerate(zip(places, sizes, strict=True)):
        low, stride = floor(place, size - 2), math.prod(sizes[at + 1 :])
        above = place - low
        low = low * stride if stride > 1 else low
        sides.append([(low, 1 - above), (low + stride, above)])
    for corner in product(*sides):
        cells, shares = zip(*corner, strict=True)
        yield reduce(add, cells), reduce(mul, shares)


def shape_name(axes: Sequence[Feature]) -> str:
    single = "levels" if isinstance(axes[0].transform, Levels) else "curve"
    return f"{single if len(axes) == 1 else 'surface'}({', '.join(axis.name for axis in axes)})"


def axis_of(view: View, feature: Feature, *, knots: int, levels: int) -> Feature:
    """The Axis of a single column, which an expert works out only once."""
    known = view.facts(f"axes of {knots} knots or {levels} levels")
    if feature not in known:
        known[feature] = axis_for(view.values(feature), knots=knots, levels=levels).of(feature)
    return known[feature]


def axis_for(values: np.ndarray, *, knots: int, levels: int) -> Axis:
    """The commonest levels of text, or knots among the values of a number."""
    if values.dtype != object:
        return Knots(knots=_knots(values, knots))
    import pandas as pd

    counts = pd.Series(values).value_counts()
    ranked: list[Any] = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return Levels(levels=tuple(level for level, _ in ranked[:levels]))


def _knots(x: np.ndarray, count: int) -> np.ndarray:
    values, rows = np.unique(x.astype(float), return_counts=True)
    if len(values) <= count:
        return values
    # A value that fills many rows counts for only a few, or most knots would fall on it.
    mass = np.minimum(rows, np.sort(rows)[-2])
    mass = np.minimum(mass, 2 * mass.sum() / count)
    ranks = np.cumsum(mass) - mass / 2
    spread = (1 - _BY_VALUE) * _from_0_to_1(ranks) + _BY_VALUE * _from_0_to_1(values)
    chosen = np.interp(np.linspace(0, 1, count), spread, np.arange(len(values)))
    return values[np.unique(chosen.round().astype(int))]


def _from_0_to_1(rising: np.ndarray) -> np.ndarray:
    return (rising - rising[0]) / (rising[-1] - rising[0])
