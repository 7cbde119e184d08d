"""Transforms that average along a sentence or a document."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from auction_core._api.feature import Feature, Transform
from auction_core._arrays import as_block
from auction_core._kernels import runs


class Smooth(Transform):
    """The rows to one side, within a run of ids, weighted by `(1 - 1/length)^distance / length`."""

    kind = "smooth.v1"
    linear = True
    length: float = Field(ge=1)
    side: Literal["left", "right"]

    def apply(self, x: np.ndarray, ids: np.ndarray) -> np.ndarray:
        starts = np.flatnonzero(np.append(len(ids) > 0, ids[1:] != ids[:-1]))
        operands = _operands(x, ids)
        runs.add_smooth(*operands, np.append(starts, len(ids)), *self._recurrence)
        return operands[0]

    @property
    def _recurrence(self) -> tuple[float, int]:
        """The share of the smooth that each row keeps, and the direction in which it moves."""
        return 1 - 1 / self.length, 1 if self.side == "left" else -1

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return inputs[0].width

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"smooth({inputs[0].name}, {self.side} {self.length:g})"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return self.describe([inputs[0][index]])


class MentionIds(Transform):
    """A number for each distinct word of each document."""

    kind = "mention_ids.v1"

    def apply(self, words: np.ndarray, documents: np.ndarray) -> np.ndarray:
        items = words.tolist()
        numbers = {word: number for number, word in enumerate(dict.fromkeys(items))}
        codes = np.fromiter(map(numbers.__getitem__, items), np.int64, len(items))
        return np.unique(documents * len(numbers) + codes, return_inverse=True)[1]


class OtherMentions(Transform):
    """The mean of the other rows that have this row's id, or zero if there are none."""

    kind = "other_mentions.v1"
    linear = True

    def apply(self, x: np.ndarray, ids: np.ndarray) -> np.ndarray:
        operands, order = _operands(x, ids), np.argsort(ids, kind="stable")
        alike = ids[order[1:]] == ids[order[:-1]]
        earlier, later, following = order[:-1][alike], order[1:][alike], np.full(len(ids), -1)
        following[earlier] = later
        runs.add_mentions(*operands, np.setdiff1d(earlier, later, assume_unique=True), following)
        return operands[0]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return inputs[0].width

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"elsewhere({inputs[0].name})"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return self.describe([inputs[0][index]])


def _operands(
    x: np.ndarray, ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int, np.ndarray]:
    """The first five arguments of a loop of `runs`. The first is the result."""
    if ids.shape != (len(x),):
        raise ValueError("there must be one id for each row")
    source = np.ascontiguousarray(as_block(x), np.result_type(x.dtype, np.float32))
    held = np.empty((1, source.shape[1]), source.dtype)
    return np.zeros(source.shape, source.dtype), source, np.arange(len(x), dtype=np.int64), 0, held
