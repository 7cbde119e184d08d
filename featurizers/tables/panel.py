"""Panels, such as counties by quarter: lags within a unit, and means over its neighbours.

Both are computed from the rows at hand, so data to predict on must bring its own history and
neighbours. Where they are absent, the training median stands in, and a warning counts them.
"""

import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from pydantic import Field, PositiveInt

from auction_core import AuctionWarning, ConfigError, Feature, Transform, View
from featurizers.tables._tabular import NUMBERS, TEXT, OfColumns, is_missing
from featurizers.tables.numeric import number


class Lag(Transform):
    """The input's mean at the unit's `lag`-th latest earlier time, or NaN if there is none.

    The inputs are the value, the time and, if there is more than one unit, the unit.
    """

    kind = "lag.v1"
    lag: PositiveInt

    def apply(self, x: np.ndarray, time: np.ndarray, *unit: np.ndarray) -> np.ndarray:
        times, units = _codes(time), _codes(unit[0]) if unit else np.zeros(len(x), int)
        rows = np.flatnonzero((times >= 0) & (units >= 0))
        cells, cell_of = np.unique(units[rows] * len(x) + times[rows], return_inverse=True)
        seen = ~np.isnan(x[rows])
        sums, counts = (np.bincount(cell_of, w) for w in (np.where(seen, x[rows], 0), seen))
        source = np.maximum(cell_of - self.lag, 0)
        found = (cell_of >= self.lag) & (cells[source] // len(x) == units[rows])
        result = np.full(len(x), np.nan)
        result[rows[found]] = _mean(sums, counts)[source[found]]
        _warn_of_absent(len(x) - int(found.sum()), len(x), f"history for a lag of {self.lag}")
        return result

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"lag({inputs[0].name}, {self.lag})"


class NeighbourMean(Transform):
    """The input's mean over the `count` nearest other rows of the same time, or NaN.

    The inputs are the value, the time if `timed`, and the coordinates.
    """

    kind = "neighbour_mean.v1"
    count: PositiveInt
    timed: bool

    def apply(self, x: np.ndarray, *where: np.ndarray) -> np.ndarray:
        points = np.column_stack(where[self.timed :]).astype(float)
        times = _codes(where[0]) if self.timed else np.zeros(len(x), int)
        # Sorting by place and value settles ties, so that the order of the rows plays no part.
        rows = np.lexsort([x, *points.T, times])
        rows = rows[(times[rows] >= 0) & ~np.isnan(points[rows]).any(axis=1)]
        edges = [0, *(np.flatnonzero(np.diff(times[rows])) + 1), len(rows)]
        result = np.full(len(x), np.nan)
        sizes = np.diff(edges)
        _warn_of_absent(len(x) - int(sizes[sizes > 1].sum()), len(x), "neighbour")
        for start, stop in pairwise(edges):
            if len(period := rows[start:stop]) > 1:
                values = x[period][_nearest(points[period], self.count)]
                result[period] = _mean(np.nansum(values, axis=1), (~np.isnan(values)).sum(axis=1))
        return result

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"neighbors({inputs[0].name}, {self.count})"


def _warn_of_absent(count: int, rows: int, what: str) -> None:
    if count:
        message = f"{count:,} of {rows:,} rows have no {what}, so the training median stands in"
        warnings.warn(message, AuctionWarning, stacklevel=1)


def _nearest(points: np.ndarray, count: int) -> np.ndarray:
    """The positions of each point's nearest others, shape (n, min(count, n - 1))."""
    from scipy.spatial import KDTree

    found = KDTree(points).query(points, min(count + 1, len(points)))[1]
    itself = found == np.arange(len(points))[:, None]
    itself[~itself.any(axis=1), -1] = True  # Among many rows at one place it may not be found.
    return found[~itself].reshape(len(points), -1)


def _codes(values: np.ndarray) -> np.ndarray:
    """Each value's position among the distinct ones in order, or -1 if it is missing."""
    codes, known = np.full(len(values), -1), ~is_missing(values)
    codes[known] = np.unique(values[known], return_inverse=True)[1]
    return codes


def _mean(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)


class _OfPanel(OfColumns):
    works_in_parts = False

    def _derived(
        self, view: View, transforms: Sequence[Transform], keys: Sequence[Feature]
    ) -> Iterator[Feature]:
        columns = [column for column, _ in self._chosen(view, NUMBERS) if column not in keys]
        for transform in transforms:
            for gappy in (transform.of(column, *keys) for column in columns if column.width == 1):
                if (feature := number(gappy, view.values(gappy))) is not None:
                    yield feature


class Lags(_OfPanel):
    """Each numeric column at earlier times in the same unit. Rows may come in any order."""

    kind = "lags"
    time: str
    """The column of numbers or dates that orders the rows."""
    unit: str | None = None
    """The column that names the unit, if there is more than one."""
    lags: tuple[PositiveInt, ...] = Field(default=(1, 2), min_length=1)
    """How far to look back, counted in the unit's own distinct times."""

    def features(self, view: View) -> Iterator[Feature]:
        keys = [view.column(name) for name in (self.time, self.unit) if name is not None]
        if view.values(keys[0]).dtype.kind == TEXT:
            raise ConfigError(
                f"the time {self.time!r} is text, whose order is unknown; give numbers or dates"
            )
        return self._derived(view, [Lag(lag=lag) for lag in self.lags], keys)


class Neighbours(_OfPanel):
    """Each numeric column's mean over the nearest other rows, at the same time."""

    kind = "neighbors"
    coordinates: tuple[str, ...] = Field(min_length=1)
    """The numeric columns that place a row. Distance is Euclidean, in their own units."""
    time: str | None = None
    """Only rows that agree in this column are neighbours."""
    counts: tuple[PositiveInt, ...] = Field(default=(5,), min_length=1)
    """How many neighbours to average."""

    def features(self, view: View) -> Iterator[Feature]:
        keys = [view.column(name) for name in self.coordinates]
        if wrong := [key.name for key in keys if view.values(key).dtype.kind not in NUMBERS]:
            raise ConfigError(f"the coordinate {wrong[0]!r} does not hold numbers")
        times = [] if self.time is None else [view.column(self.time)]
        means = [NeighbourMean(count=count, timed=bool(times)) for count in self.counts]
        return self._derived(view, means, times + keys)


COMPONENTS = (Lags, Neighbours, Lag, NeighbourMean)
