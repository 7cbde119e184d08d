"""Takes accepted terms apart, and makes the bounded pieces that new terms are built from.

A term is a product of factors. Each factor is a function of one root: a single column of a group.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import islice
from operator import mul
from typing import Any

import numpy as np

from auction_core import Feature, Sql, Transform, Verdict, View
from experts._offers import Slices
from featurizers import tamed

_BLOCK_COLUMNS = 4
_TAMING = ("log.v1", "rank.v1")


class Piece(Transform):
    """A bounded function of one input, which can be a factor of a product as it is."""

    rowwise = True


class Centred(Piece):
    """The input, held within its training range, less a round number near its mean."""

    kind = "centred.v1"
    centre: float
    low: float
    high: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        return x.clip(self.low, self.high) - self.centre

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return sql.clip(x, self.low, self.high) - self.centre

    def describe(self, inputs: Sequence[Feature]) -> str:
        return minus(inputs[0].name, self.centre)


class PieceIndex:
    """What is known of the roots that experts have met."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._known: dict[Feature, tuple[Feature, bool]] = view.facts("pieces")

    def centred(self, feature: Feature) -> Feature:
        """Its root with any long tail drawn in, and centred. An indicator stays 0 or 1."""
        return self._learn(root_of(feature))[0]

    def form(self, feature: Feature) -> Feature:
        """Its root with any long tail drawn in: itself, its logarithm or its rank."""
        return self.centred(feature).inputs[0]

    def ends(self, feature: Feature) -> tuple[float, float]:
        """The highest and the lowest training value of its `form`."""
        bounds = dict(self.centred(feature).transform)
        return bounds["high"], bounds["low"]

    def is_graded(self, feature: Feature) -> bool:
        """Whether its root takes more than two values."""
        root = root_of(feature)
        return not _is_level(root) and self._learn(root)[1]

    def share_raised(self, feature: Feature) -> float:
        """For a root that is not graded, the share of the rows that have its higher value."""
        if _is_level(root := root_of(feature)):
            return self._share_of(root) % 1
        return float((self._view.values(self.centred(root)) != 0).mean())

    def of(self, term: Feature) -> list[Feature]:
        """The factors of a term, each in its bounded form."""
        return [f if isinstance(f.transform, Piece) else self.centred(f) for f in factors_of(term)]

    def _learn(self, root: Feature) -> tuple[Feature, bool]:
        if known := self._known.get(root):
            return known
        if _is_level(root):
            share = self._share_of(root)
            low, high = float(share == 1), float(share > 0)
            self._known[root] = Centred(centre=low, low=low, high=high).of(root), False
        else:
            values = self._view.values(root)
            graded = bool(((values != values.min()) & (values != values.max())).any())
            form = tamed(root, values) if graded else root
            values = self._view.values(form)
            centre = low = float(values.min())
            if graded:
                mean, slack = float(values.mean()), 0.15 * float(values.std())
                centre = roundest(mean - slack, mean + slack)
            centred = Centred(centre=centre, low=low, high=float(values.max()))
            self._known[root] = centred.of(form), graded
        return self._known[root]

    def _share_of(self, level: Feature) -> float:
        """A factor's levels are counted all at once, since it may have thousands."""
        known, block = self._view.facts("shares of levels"), level.inputs[0]
        if block not in known:
            counts = self._view.values(block, sparse=True).astype(float).sum(axis=0)
            known[block] = (counts / self._view.rows).tolist()
        return known[block][dict(level.transform)["columns"][0]]


def _is_level(root: Feature) -> bool:
    picked = root.width == 1 and root.transform.kind == "pick.v1"
    return picked and root.inputs[0].transform.kind == "one_hot.v1" and not root.uses_fit


def single_columns(features: Iterable[Feature], limit: int) -> Iterator[Feature]:
    """Up to `limit` readable columns, taken from each block in turn."""
    return islice(Slices([feature for feature in features if not feature.uses_fit], 1), limit)


def terms_of(verdict: Verdict) -> Iterator[Feature]:
    """The candidate as single columns: a spline's input, or the first few of any other block.

    A learned curve counts as the column that it is a curve of.
    """
    if len(verdict.group) == 1 and verdict.group[0].transform.kind == "knots.v1":
        return single_columns(verdict.group[0].inputs, 1)
    whole = [root_of(item) if item.width > 1 else item for item in verdict.features]
    return single_columns(whole, _BLOCK_COLUMNS)


def is_simple(factor: Feature) -> bool:
    """Whether it is a function of one root, and not a product, a bump or a kernel over several."""
    root = root_of(factor)
    block = root.inputs[0] if root.transform.kind == "pick.v1" else root
    return len(block.inputs) < 2 or not block.transform.rowwise


def factors_of(term: Feature) -> tuple[Feature, ...]:
    return term.inputs if term.transform.kind == "product.v1" else (term,)


def root_of(factor: Feature) -> Feature:
    while len(factor.inputs) == 1 and _keeps_root(type(factor.transform)):
        factor = factor.inputs[0]
    return factor


@lru_cache(maxsize=256)
def _keeps_root(transform: type[Transform]) -> bool:
    return issubclass(transform, Piece) or transform.kind in _TAMING


def can_meet(pieces: PieceIndex, term: Feature, partner: Feature) -> bool:
    """An indicator times itself is nothing new, and times another level of its factor is zero."""
    if pieces.is_graded(partner):
        return True
    block = _level_of(partner)
    return all(f != partner and (block is None or _level_of(f) != block) for f in factors_of(term))


def _level_of(factor: Feature) -> Feature | None:
    """The block of a factor's levels that an indicator was picked from."""
    inputs = root_of(factor).inputs
    return inputs[0] if inputs and inputs[0].transform.kind == "one_hot.v1" else None


def product(factors: Iterable[Feature]) -> Feature:
    return reduce(mul, factors)


def roundest(low: float, high: float) -> float:
    """The number from `low` to `high` that takes the fewest digits to write."""
    if low <= 0 <= high:
        return 0.0
    middle = (low + high) / 2
    coarsest = -math.floor(math.log10(abs(middle)))
    for digits in range(coarsest, coarsest + 17):
        if low <= (value := round(middle, digits)) <= high:
            return value
    return middle


def minus(name: str, number: float) -> str:
    """`name - number` as a person would write it."""
    return f"{name} {'-' if number > 0 else '+'} {abs(number):.10g}" if number else name
