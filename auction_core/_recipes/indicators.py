"""Transforms that make and combine sparse blocks of indicators."""

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from auction_core._api.feature import Feature, Transform
from auction_core._api.sql import Sql
from auction_core._lazy import sparse

_CHUNK_CELLS = 1 << 17


class OneHot(Transform):
    """A sparse column for each level. Any other value gives a row of zeros."""

    kind = "one_hot.v1"
    rowwise = True
    levels: tuple[str, ...]

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {level: column for column, level in enumerate(self.levels)}

    def apply(self, text: np.ndarray) -> "sparse.csr_array":
        found = map(self._columns.get, text.tolist(), repeat(-1))
        return _one_hot(np.fromiter(found, np.int32, len(text)), len(self.levels))

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return [sql.indicator(x.eq(level)) for level in self.levels]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.levels)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"[{inputs[0].name}]"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return f"[{inputs[0].name} = {self.levels[index]}]"


class NearestCentre(Transform):
    """A sparse column for each centre, which is 1 where that centre is the nearest to the row."""

    kind = "nearest.v1"
    rowwise = True
    centres: np.ndarray

    def apply(self, x: np.ndarray) -> "sparse.csr_array":
        return _one_hot(_nearest(x[:, None] if x.ndim == 1 else x, self.centres), len(self.centres))

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.centres)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"[class{len(self.centres)}({inputs[0].name})]"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return f"[class{len(self.centres)}({inputs[0].name}) = {index}]"

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return self.centres.shape[1:] == (inputs[0].width,)


class Split(Transform):
    """A block twice: where the flag is 0, and then where it is 1. It is zero elsewhere."""

    kind = "split.v1"
    rowwise = takes_sparse = True

    def apply(self, block: Any, flag: np.ndarray) -> Any:
        if isinstance(block, np.ndarray):
            block = block[:, None] if block.ndim == 1 else block
            return np.hstack([block * (1 - flag[:, None]), block * flag[:, None]])
        if ((flag != 0) & (flag != 1)).any():  # A compiled loop will trust the moved indices.
            raise ValueError("the column that splits a block must be 0 or 1")
        rows, width = block.shape
        moves = np.repeat(width * flag.astype(block.indices.dtype), np.diff(block.indptr))
        return sparse.csr_array(
            (block.data, block.indices + moves, block.indptr), (rows, 2 * width)
        )

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return 2 * inputs[0].width

    def describe(self, inputs: Sequence[Feature]) -> str:
        return inputs[0].name

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        flagged, column = divmod(index, inputs[0].width)
        return inputs[0][column].name + f"({inputs[1].name})" * flagged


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

    @staticmethod
    def cells_of(digits: Sequence[np.ndarray], base: int) -> np.ndarray:
        """The number of each row's combination."""
        cells = digits[0].astype(np.int64)
        for digit in digits[1:]:
            cells = cells * base + digit
        return cells

    def apply(self, *digits: np.ndarray) -> "sparse.csr_array":
        (cells, order), found = self._sorted, self.cells_of(digits, self.base)
        nearest = np.searchsorted(cells, found).clip(max=len(cells) - 1)
        return _one_hot(np.where(cells[nearest] == found, order[nearest], -1), len(cells))

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.cells)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return " & ".join(digit.name for digit in inputs)

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        values = np.unravel_index(self.cells[index], [self.base] * len(inputs))
        return " & ".join(map(_describe_value, inputs, map(int, values)))

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        cells, is_whole = self.cells, self.cells.ndim == 1 and self.cells.dtype.kind == "i"
        return is_whole and bool(0 <= cells.min() <= cells.max() < self.base ** len(inputs))


def _one_hot(columns: np.ndarray, width: int) -> "sparse.csr_array":
    """A one in the given column of each row, or in none where it is -1."""
    present = columns >= 0
    edges = np.zeros(len(columns) + 1, np.int32)
    np.cumsum(present, out=edges[1:])
    parts = np.ones(edges[-1], np.float32), columns[present].astype(np.int32), edges
    return sparse.csr_array(parts, shape=(len(columns), width))


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For each point, the number of the nearest centre."""
    owners, offsets = np.empty(len(points), np.int32), np.square(centres).sum(axis=1) / 2
    step = 64 + _CHUNK_CELLS // len(centres)
    for at in range(0, len(points), step):
        closeness = points[at : at + step] @ centres.T
        closeness -= offsets
        owners[at : at + step] = closeness.argmax(axis=1)
    return owners


def _describe_value(digit: Feature, value: int) -> str:
    which = digit if isinstance(digit.transform, Which) else digit.inputs[0]
    offset = digit.name.removeprefix(which.name)
    return which.inputs[0][value - 1].name + offset if value else f"no {digit.name}"
