"""Weights of their own for sentences whose letter case says nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from auction_core import Feature, Featurizer, Group, Transform, View
from featurizers import _sparse as sparse


class Letters(Transform):
    """Two columns: whether a word has a capital, and whether it has a small letter."""

    kind = "letters.v1"
    rowwise = True

    def apply(self, words: np.ndarray) -> np.ndarray:
        items = [word or "" for word in words.tolist()]
        found = [(word != word.lower(), word != word.upper()) for word in items]
        return np.array(found, bool).reshape(-1, 2)

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return 2


class Uncased(Transform):
    """1 throughout a sentence that lacks either capitals or small letters."""

    kind = "uncased.v1"

    def apply(self, letters: np.ndarray, sequences: np.ndarray) -> np.ndarray:
        capitals, small = (np.bincount(sequences, column) > 0 for column in letters.T)
        return ~(capitals & small)[sequences]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return 1

    def describe(self, inputs: Sequence[Feature]) -> str:
        return "uncased"


class Split(Transform):
    """A block twice: where the flag is 0, and then where it is 1. It is zero elsewhere."""

    kind = "split.v1"
    rowwise = takes_sparse = True

    def apply(self, block: Any, flag: np.ndarray) -> Any:
        if isinstance(block, np.ndarray):
            block = block[:, None] if block.ndim == 1 else block
            return np.hstack([block * (1 - flag[:, None]), block * flag[:, None]])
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


class ByCase(Featurizer):
    """A group with two sets of columns: for sentences in mixed case, and for those in one case."""

    kind = "by_case"
    group: Group
    """The group whose meaning depends on letter case, such as shapes."""
    column: str = "word"
    """The column of words."""

    def features(self, view: View) -> list[Feature]:
        uncased = Uncased().of(Letters().of(view.column(self.column)), view.sequences)
        return [Split().of(feature, uncased) for feature in view.group(self.group)]


COMPONENTS = (ByCase, Letters, Uncased, Split)
