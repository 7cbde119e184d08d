"""Indicators of what stands at several positions at once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from pydantic import Field

from auction_core import ConfigError, Feature, Featurizer, Group, Transform, View
from featurizers import _sparse as sparse
from featurizers.tokens.indicators import one_hot


class Which(Transform):
    """The number, from 1, of the first indicator that is set in each row, or 0 if none is."""

    kind = "which.v1"
    rowwise = takes_sparse = True

    def apply(self, block: "sparse.csr_array") -> np.ndarray:
        numbers, filled = np.zeros(block.shape[0], np.int64), np.diff(block.indptr) > 0
        numbers[filled] = block.indices[block.indptr[:-1][filled]] + 1
        return numbers

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return 1

    def describe(self, inputs: Sequence[Feature]) -> str:
        return inputs[0].name


class Conjunction(Transform):
    """A sparse column for each listed combination of its inputs, each a Which or a shifted one.

    `cells` numbers the combinations, with the inputs as digits in base `base`.
    """

    kind = "joint.v1"
    rowwise = True
    base: int
    cells: np.ndarray

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.cells)
        return self.cells[order], order

    def apply(self, *digits: np.ndarray) -> "sparse.csr_array":
        (cells, order), found = self._sorted, _cells(digits, self.base)
        nearest = np.searchsorted(cells, found).clip(max=len(cells) - 1)
        return one_hot(np.where(cells[nearest] == found, order[nearest], -1), len(cells))

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.cells)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return " & ".join(digit.name for digit in inputs)

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        values = np.unravel_index(self.cells[index], [self.base] * len(inputs))
        return " & ".join(map(_describe_value, inputs, map(int, values)))


def _describe_value(digit: Feature, value: int) -> str:
    which = digit if isinstance(digit.transform, Which) else digit.inputs[0]
    offset = digit.name.removeprefix(which.name)
    return which.inputs[0][value - 1].name + offset if value else f"no {digit.name}"


def _cells(digits: Sequence[np.ndarray], base: int) -> np.ndarray:
    cells = digits[0].astype(np.int64)
    for digit in digits[1:]:
        cells = cells * base + digit
    return cells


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
        found = _cells([view.values(digit) for digit in digits], base)
        cells, counts = np.unique(found, return_counts=True)
        order = np.argsort(-counts, kind="stable")[: (counts >= self.min_count).sum()]
        return Conjunction(base=base, cells=cells[order]).of(*digits) if len(order) else None


COMPONENTS = (Ngrams, Conjunction, Which)
