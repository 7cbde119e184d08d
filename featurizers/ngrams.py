"""Indicators of what stands at several positions at once."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field
from scipy import sparse

from auction_core import ConfigError, Feature, Featurizer, Group, Transform, View
from featurizers.indicators import one_hot


class Joint(Transform):
    """A sparse column for each listed combination of the inputs, which are blocks of indicators.

    `cells` numbers the combinations in mixed radix, with digit 0 for a row of zeros.
    """

    kind = "joint.v1"
    rowwise = takes_sparse = True
    cells: np.ndarray

    def apply(self, *blocks: sparse.csr_array) -> sparse.csr_array:
        order, found = np.argsort(self.cells), _cells(blocks)
        nearest = order[np.searchsorted(self.cells[order], found).clip(max=len(order) - 1)]
        return one_hot(np.where(self.cells[nearest] == found, nearest, -1), len(order))

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.cells)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return " & ".join(block.name for block in inputs)

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        digits = np.unravel_index(self.cells[index], [block.width + 1 for block in inputs])
        return " & ".join(
            block[int(digit) - 1].name if digit else f"no {block.name}"
            for block, digit in zip(inputs, digits, strict=True)
        )


def _cells(blocks: Sequence[sparse.csr_array]) -> np.ndarray:
    cells = np.zeros(blocks[0].shape[0], np.int64)
    for block in blocks:
        filled = np.diff(block.indptr) > 0
        cells *= block.shape[1] + 1
        cells[filled] += block.indices[block.indptr[:-1][filled]] + 1
    return cells


class Ngrams(Featurizer):
    """Indicators of the combinations that a group of indicators takes at several offsets."""

    kind = "ngrams"
    group: Group
    offsets: tuple[tuple[int, ...], ...] = Field(default=((-1, 0), (0, 1)), min_length=1)
    """Each list of offsets makes one block. Past the end of a sentence counts as a value."""
    min_count: int = Field(default=2, ge=1)
    """Leave out combinations that occur less often in training."""

    def features(self, view: View) -> list[Feature]:
        blocks = []
        for offsets in self.offsets:
            for feature in view.group(self.group):
                parts = [feature.shift(offset, within=view.sequences) for offset in offsets]
                values = [view.values(part, sparse=True) for part in parts]
                if not values or not all(map(sparse.issparse, values)):
                    raise ConfigError(f"it needs indicators and offsets, but got {feature.name}")
                if (feature.width + 1) ** len(parts) >= 2**63:
                    raise ConfigError(f"{len(parts)} offsets are too many for {feature.name}")
                cells, counts = np.unique(_cells(values), return_counts=True)
                order = np.argsort(-counts, kind="stable")[: (counts >= self.min_count).sum()]
                if len(order):
                    blocks.append(Joint(cells=cells[order]).of(*parts))
        return blocks


COMPONENTS = (Ngrams, Joint)
