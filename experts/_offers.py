"""Ways to lay out candidates that several experts share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from auction_core import Feature, View


def features_of(view: View, groups: Sequence[str]) -> list[Feature]:
    return [feature for name in groups for feature in view.group(name)]


def abridged(features: Sequence[Feature]) -> str:
    return ", ".join([feature.name for feature in features[:3]] + ["..."] * (len(features) > 3))


@dataclass(frozen=True)
class Slices:
    """Features cut into bundles of `width` columns: the first of each, then the second, and so on.

    Blocks put their most promising columns first, so this is the order of promise. The slices
    are made only as they are drawn, yet their number is known, which bidders use.
    """

    features: Sequence[Feature]
    width: int
    limit: int | None = None

    def __len__(self) -> int:
        return sum(-(-self._end(feature) // self.width) for feature in self.features)

    def __iter__(self) -> Iterator[Feature]:
        features, start = self.features, 0
        while features := [feature for feature in features if self._end(feature) > start]:
            for feature in features:
                yield feature[start : min(start + self.width, self._end(feature))]
            start += self.width

    def _end(self, feature: Feature) -> int:
        return min(feature.width, self.limit or feature.width)
