"""Indicators of what stands at several positions at once."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from auction_core import ConfigError, Feature, Featurizer, Group, View
from auction_core.transforms import Conjunction, Which
from featurizers import _sparse as sparse


class Ngrams(Featurizer):
    """Indicators of the combinations that a group of indicators takes at several offsets."""

    kind = "ngrams"
    group: Group
    """A group of indicators."""
    offsets: tuple[tuple[int, ...], ...] = Field(default=((-1, 0), (0, 1)), min_length=1)
    """Each list of offsets makes one block. Past the end of a sentence counts as a value."""
    min_count: int = Field(default=2, ge=1)
    """Leave out combinations that occur less often in training."""

    def features(self, view: View) -> list[Feature]:
        blocks = [
            self._block(view, feature, offsets)
            for offsets in self.offsets
            for feature in view.group(self.group)
        ]
        return [block for block in blocks if block is not None]

    def _block(self, view: View, feature: Feature, offsets: Sequence[int]) -> Feature | None:
        if not offsets or not sparse.issparse(view.values(feature, sparse=True)):
            raise ConfigError(f"it needs indicators and offsets, but got {feature.name}")
        if (base := feature.width + 1) ** len(offsets) >= 2**63:
            raise ConfigError(f"{len(offsets)} offsets are too many for {feature.name}")
        digits = [Which().of(feature).shift(offset, within=view.sequences) for offset in offsets]
        found = Conjunction.cells_of([view.values(digit) for digit in digits], base)
        cells, counts = np.unique(found, return_counts=True)
        order = np.argsort(-counts, kind="stable")[: (counts >= self.min_count).sum()]
        return Conjunction(base=base, cells=cells[order]).of(*digits) if len(order) else None


COMPONENTS = (Ngrams,)
