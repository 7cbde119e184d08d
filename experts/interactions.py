"""The source expert that offers products within a group, or between two."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from pydantic import Field

from auction_core import Expert, Feature, Group, View
from experts._pieces import PieceIndex, can_meet, single_columns


class Interactions(Expert):
    """Offer products of a group's features with each other, or with those of another group.

    Pairs come in the order of their summed positions, so the leading columns meet first.
    """

    kind = "interactions"
    group: Group
    """The group of the first factor."""
    other: Group | None = None
    """The group of the second factor, if it is not the same."""
    pairs: Literal["all", "matching"] = "all"
    """`matching` multiplies blocks column by column, as suits two words' latent states."""
    bundle: int = Field(default=1, ge=1)
    """How many products to offer as one candidate."""
    limit: int | None = Field(default=None, ge=1)
    """Use only so many leading columns of each block."""
    centered: int | None = Field(default=None, ge=1)
    """Use so many single columns of each group, centred and bounded, as suits a table."""

    def start(self, view: View) -> Iterable[Feature]:
        first = [feature[: self.limit] for feature in view.group(self.group)]
        second = [feature[: self.limit] for feature in view.group(self.other or self.group)]
        if self.centered:
            return _centred(PieceIndex(view), first, second, self.centered)
        if self.pairs == "matching":
            return self._matching(first, second)
        return _diagonally(_cut(first, 1), _cut(second, self.bundle), self._is_symmetric)

    @property
    def _is_symmetric(self) -> bool:
        return self.other in (None, self.group) and self.bundle == 1

    def _matching(self, first: Sequence[Feature], second: Sequence[Feature]) -> Iterator[Feature]:
        pairs = [(a, b) for a in first for b in second if a != b]
        for start in range(0, max((a.width for a in first), default=0), self.bundle):
            for a, b in pairs:
                if (stop := min(start + self.bundle, a.width, b.width)) > start:
                    yield a[start:stop] * b[start:stop]


def _centred(
    pieces: PieceIndex, first: Sequence[Feature], second: Sequence[Feature], count: int
) -> list[Feature]:
    left, right = (list(map(pieces.centred, single_columns(g, count))) for g in (first, second))
    products = _diagonally(_cut(left, 1), _cut(right, 1), left == right)
    return [item for item in dict.fromkeys(products) if can_meet(pieces, *item.inputs)]


def _cut(features: Sequence[Feature], width: int) -> list[tuple[Feature, slice]]:
    """Where each slice lies, the leading ones first. A Feature is made only when it is offered."""
    cuts = [
        (item, slice(at, at + width)) for item in features for at in range(0, item.width, width)
    ]
    return sorted(cuts, key=lambda cut: cut[1].start)


def _diagonally(
    first: Sequence[tuple[Feature, slice]], second: Sequence[tuple[Feature, slice]], symmetric: bool
) -> Iterator[Feature]:
    for total in range(len(first) + len(second) - 1):
        last = min(total // 2 if symmetric else total, len(first) - 1)
        for at in range(max(0, total - len(second) + 1), last + 1):
            (a, columns_a), (b, columns_b) = first[at], second[total - at]
            yield a[columns_a] * b[columns_b]


COMPONENTS = (Interactions,)
