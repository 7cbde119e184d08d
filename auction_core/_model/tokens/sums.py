"""Pushes weights through the linear steps of recipes, and sorts what they come to rest on."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from auction_core._api.feature import DOCUMENT, SEQUENCE, Column, Feature, Pick, Shift, Stack
from auction_core._recipes.indicators import Conjunction, Which
from auction_core._recipes.linear import Combine, HeldOut, Penalised
from auction_core._recipes.runs import MentionIds, OtherMentions, Smooth
from auction_core._recipes.words import Letters, Uncased

_SUMS = (Combine, Penalised, HeldOut)
_LANES = 8


class Move(NamedTuple):
    """A shift, a smooth or a mean of other mentions, with the Feature that groups its rows."""

    transform: Any
    within: Feature


class Share(NamedTuple):
    """Weights of shape (width, k), for the k scores from `column` on."""

    column: int
    weights: np.ndarray


@dataclass
class Sum:
    """Scores for each token. The block None is the constant 1."""

    of_word: dict[Feature | None, list[Share]] = field(default_factory=lambda: defaultdict(list))
    joints: dict[Feature, list[Share]] = field(default_factory=lambda: defaultdict(list))
    moved: dict[Move, "Sum"] = field(default_factory=lambda: defaultdict(Sum))


class Rest(NamedTuple):
    """A term that no table can hold, under some moves, the outermost first."""

    moves: tuple[Move, ...]
    feature: Feature
    weights: np.ndarray


class Sorter:
    """Gathers several linear recipes side by side in one Sum, so that one pass gives them all."""

    def __init__(self, word: str) -> None:
        self.word = Column(name=word).of()
        self.root, self.width = Sum(), 0
        self.is_of_word = cache(self._is_of_word)

    def add(
        self, terms: list[tuple[Feature, np.ndarray]], intercept: np.ndarray
    ) -> tuple[slice, list[Rest]]:
        """The columns that the terms are given, and what has still to be added to them."""
        rest: list[Rest] = []
        self._rest_on(None, intercept[None], (), rest)
        for feature, weights in terms:
            self._push(feature, weights, (), rest)
        self.width += len(intercept)
        return slice(self.width - len(intercept), self.width), rest

    def _is_of_word(self, feature: Feature) -> bool:
        if feature == self.word or is_flag(feature, self.word):
            return True
        rowwise = feature.transform.rowwise and bool(feature.inputs)
        return rowwise and all(map(self.is_of_word, feature.inputs))

    def _push(
        self, feature: Feature, weights: np.ndarray, moves: tuple[Move, ...], rest: list[Rest]
    ) -> None:
        transform: Any = feature.transform
        kind, inputs = type(transform), feature.inputs
        if len(weights) != feature.width:
            raise ValueError(f"the weights of {feature.name} have shape {weights.shape}")
        if kind is Stack:
            edges = np.cumsum([part.width for part in inputs])[:-1]
            for part, share in zip(inputs, np.split(weights, edges), strict=True):
                self._push(part, share, moves, rest)
        elif kind is Pick:
            whole = np.zeros((inputs[0].width, weights.shape[1]), weights.dtype)
            np.add.at(whole, list(transform.columns), weights)
            self._push(inputs[0], whole, moves, rest)
        elif kind is HeldOut:
            signed = np.vstack([-weights, weights]) if transform.contrast else weights
            self._push(inputs[0], signed, moves, rest)
        elif kind in _SUMS:
            self._rest_on(None, transform.intercept[None] @ weights, moves, rest)
            same = np.array_equal(weights, np.eye(len(weights)))
            for part, own in zip(inputs, transform.weights, strict=True):
                inner = weights if own is None else own if same else own @ weights
                self._push(part, inner, moves, rest)
        elif self._is_move(feature) and self._gains(inputs[0]):
            self._push(inputs[0], weights, (*moves, Move(transform, inputs[1])), rest)
        else:
            self._rest_on(feature, weights, moves, rest)

    def _rest_on(
        self, block: Feature | None, weights: np.ndarray, moves: tuple[Move, ...], rest: list[Rest]
    ) -> None:
        if block is not None and not (self.is_of_word(block) or self._is_joint(block)):
            rest.append(Rest(moves, block, weights))
        elif weights.any():
            node = self.root
            for move in moves:
                node = node.moved[move]
            share = Share(self.width, weights)
            if block is None or self.is_of_word(block):
                node.of_word[block].append(share)
            else:
                node.joints[block].append(share)

    def _gains(self, feature: Feature) -> bool:
        """Whether any of it can be compiled. If not, the recipes move it at no more cost."""
        if self.is_of_word(feature) or self._is_joint(feature) or is_of_sums(feature):
            return True
        passes = type(feature.transform) in (Stack, Pick) or self._is_move(feature)
        return passes and self._gains(feature.inputs[0])

    def _is_move(self, feature: Feature) -> bool:
        kind, within = type(feature.transform), feature.inputs[1:]
        if kind is OtherMentions and type(within[0].transform) is MentionIds:
            words, runs = within[0].inputs
            return self.is_of_word(words) and words.width == 1 and bool(run_of(runs))
        return kind in (Shift, Smooth) and bool(run_of(within[0]))

    def _is_joint(self, feature: Feature) -> bool:
        if type(feature.transform) is not Conjunction:
            return False
        digits = [unshifted(digit)[1] for digit in feature.inputs]
        return all(type(item.transform) is Which and self.is_of_word(item) for item in digits)


def is_flag(feature: Feature, word: Feature) -> bool:
    """Whether it tells if the sentence is in one case. A word has a row for either answer."""
    if type(feature.transform) is not Uncased:
        return False
    letters, within = feature.inputs
    of_word = type(letters.transform) is Letters and letters.inputs == (word,)
    return of_word and run_of(within) == SEQUENCE


def run_of(feature: Feature) -> str | None:
    """SEQUENCE or DOCUMENT, if the Feature is that column."""
    column = feature.transform
    return (
        column.name if isinstance(column, Column) and column.name in (SEQUENCE, DOCUMENT) else None
    )


def unshifted(feature: Feature) -> tuple[int, Feature]:
    """The offset of a shift within the sentence and its input, or else 0 and the Feature."""
    transform: Any = feature.transform
    if type(transform) is Shift and run_of(feature.inputs[1]) == SEQUENCE:
        return transform.offset, feature.inputs[0]
    return 0, feature


def bounded(offset: int) -> int:
    """No text is so long that this matters, and with it the loops' sums cannot overflow."""
    return max(-(1 << 40), min(offset, 1 << 40))


def is_sum(feature: Feature) -> bool:
    return type(feature.transform) in _SUMS


def is_of_sums(feature: Feature) -> bool:
    """Whether each row is a function of fitted scores alone, as a fit's probabilities are."""
    rowwise = feature.transform.rowwise and bool(feature.inputs)
    return is_sum(feature) or (rowwise and all(map(is_of_sums, feature.inputs)))


def padded(width: int) -> int:
    """Rows of whole vectors are quicker to add."""
    return -(-width // _LANES) * _LANES


def spread(shares: Iterable[Share], rows: int, width: int) -> np.ndarray:
    """The weights of one block, each in its place among `width` columns."""
    table = np.zeros((rows, width), np.float32)
    for column, weights in shares:
        table[:, column : column + weights.shape[1]] += weights
    return table
