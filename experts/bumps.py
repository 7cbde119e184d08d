"""The scavenger that draws a surface over two features, such as a map over two coordinates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from auction_core import Expert, Feature, Sql, Verdict, View
from experts._pieces import Piece, PieceIndex, factors_of, is_simple, root_of, roundest, terms_of

_SAMPLE_ROWS = 20_000
_FIRST_DEPTH = 3
_MIN_ROWS = 20


class Bump(Piece):
    """`exp(-sum_j ((x_j - centres_j) / widths_j)^2 / 2)`."""

    kind = "bump.v1"
    centres: tuple[float, ...]
    widths: tuple[float, ...]

    def apply(self, *columns: np.ndarray) -> np.ndarray:
        total: Any = None
        for x, centre, width in zip(columns, self.centres, self.widths, strict=True):
            gap = (x - centre) * (1 / width)
            gap *= gap
            total = gap if total is None else total + gap
        np.minimum(total, 60, out=total)
        total *= -0.5
        return np.exp(total, out=total)

    def to_sql(self, sql: Sql, *columns: Any) -> Any:
        parts = zip(columns, self.centres, self.widths, strict=True)
        gaps = [(x - centre) * (1 / width) for x, centre, width in parts]
        return sql.call("EXP", sql.clip(sql.sum(gap * gap for gap in gaps), high=60.0) * -0.5)

    def describe(self, inputs: Sequence[Feature]) -> str:
        parts = zip(inputs, self.centres, self.widths, strict=True)
        return f"near({', '.join(f'{x.name} = {c:.10g} ± {w:.10g}' for x, c, w in parts)})"

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return len(self.centres) == len(self.widths) == len(inputs) and all(self.widths)


class Bumps(Expert):
    """Offer Gaussian bumps over the plane of any two features whose product is accepted.

    The plane is cut into cells with equal numbers of rows, and each cell has a bump. Whenever one
    is accepted, the cells are halved.
    """

    kind = "bumps"
    depth: int = Field(default=8, ge=_FIRST_DEPTH, le=12)
    """The most times that the plane is halved."""
    bandwidth: float = Field(default=1.5, gt=0)
    """A bump's width, in standard deviations of its cell."""

    @property
    def heeds_refusals(self) -> bool:
        return False

    def react(self, view: View, verdict: Verdict) -> list[Feature]:
        if not verdict.accepted:
            return []
        pieces, offers = PieceIndex(view), []
        for term in terms_of(verdict):
            if isinstance(term.transform, Bump):
                offers += self._finer(view, term.inputs)
                continue
            roots = dict.fromkeys(map(root_of, factors_of(term)))
            axes = [pieces.form(r) for r in roots if is_simple(r) and pieces.is_graded(r)]
            if len(axes) == 2 and frozenset(axes) not in view.state.get("planes", ()):
                offers += self._finer(view, axes)
        return offers

    def _finer(self, view: View, axes: Sequence[Feature]) -> list[Feature]:
        depths: dict[frozenset[Feature], int] = view.state.setdefault("planes", {})
        depth = depths[frozenset(axes)] = depths.get(frozenset(axes), _FIRST_DEPTH - 1) + 1
        if depth > self.depth or view.rows < _MIN_ROWS * 2**depth:
            return []
        rows = view.sample(_SAMPLE_ROWS) if view.rows > _SAMPLE_ROWS else None
        points = np.array([view.values(axis, rows=rows) for axis in axes], float)
        spread = np.maximum(points.std(axis=1), 1e-300)[:, None]
        edges = np.array([0, points.shape[1]])
        for _ in range(depth):
            points, edges = _halved(points, edges, spread)
        means, deviations = _moments(points, edges)
        own = deviations / spread
        widths = self.bandwidth * spread * np.maximum(own, np.maximum(own.max(axis=0) / 3, 1e-3))
        return [
            _bump(*cell).of(*axes) for cell in zip(means.T.tolist(), widths.T.tolist(), strict=True)
        ]


def _bump(means: list[float], widths: list[float]) -> Bump:
    pairs = zip(means, widths, strict=True)
    return Bump(
        centres=tuple([roundest(mean - width / 10, mean + width / 10) for mean, width in pairs]),
        widths=tuple([roundest(0.9 * width, 1.1 * width) for width in widths]),
    )


def _moments(points: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means and standard deviations (axes, cells) of the runs of points between edges."""
    starts, sizes = edges[:-1], np.diff(edges)
    means = np.add.reduceat(points, starts, axis=1) / sizes
    squares = np.square(points - means.repeat(sizes, axis=1))
    return means, np.sqrt(np.add.reduceat(squares, starts, axis=1) / sizes)


def _halved(
    points: np.ndarray, edges: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Split each cell at the median of the axis along which it is longest."""
    # At first the axes are equally long, and rounding must not be what picks one.
    axes = (_moments(points, edges)[1] / spread).round(9).argmax(axis=0).tolist()
    cells = zip(axes, edges.tolist(), edges[1:].tolist(), strict=False)
    order = [start + points[axis, start:end].argsort(kind="stable") for axis, start, end in cells]
    middles = (edges[:-1] + edges[1:] + 1) // 2
    return points[:, np.concatenate(order)], np.sort(np.append(edges, middles))


COMPONENTS = (Bumps, Bump)
