"""Scores tokens: one pass over the rows of their words, and then the terms that are left."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from auction_core._api.feature import DOCUMENT, SEQUENCE, Column, Feature, Shift, columns_used
from auction_core._kernels import tokens as kernels
from auction_core._model.record import Record
from auction_core._model.tokens import passes
from auction_core._model.tokens.memory import Memory
from auction_core._model.tokens.passes import CallState, Mover, Step
from auction_core._model.tokens.sums import (
    Move,
    Rest,
    Share,
    Sorter,
    Sum,
    bounded,
    is_of_sums,
    is_sum,
    padded,
    run_of,
    spread,
    unshifted,
)
from auction_core._model.tokens.words import Slot, Weights, WordProgram
from auction_core._recipes.linear import InverseLink, fold
from auction_core._recipes.runs import Smooth
from auction_core._recipes.table import Table

_STILL = Move(Shift(offset=0), Column(name=SEQUENCE).of())


class TokenProgram:
    """Gives what `Predictor.sums` gives, in single precision. Threads may share it."""

    def __init__(self, record: Record, word: str) -> None:
        compiler = _Compiler(record, word)
        self._steps, self._memory = compiler.steps, compiler.memory
        self._width, self._result = compiler.width, compiler.result
        self.columns = compiler.columns
        """The columns that are read by terms which run as recipes."""

    def sums(
        self,
        tokens: list[str],
        sentences: np.ndarray,
        documents: np.ndarray,
        table: Callable[[], Table],
    ) -> np.ndarray:
        """`sentences` and `documents` are int64 edges, which must rise from 0 to `len(tokens)`."""
        known, rows = self._memory.find(tokens, sentences)
        total = np.zeros((len(tokens), self._width), np.float32)
        text = CallState(known, rows, {SEQUENCE: sentences, DOCUMENT: documents}, table, total, {})
        for step in self._steps:
            step(text, total)
        return total[:, self._result]


class _Compiler:
    """A model may hold fits within it, as the probabilities of a frozen fit are. All the sums share
    the first pass. Then each is finished in turn, the innermost first."""

    def __init__(self, record: Record, word: str) -> None:
        self._sorter = Sorter(word)
        self._slots: list[Slot] = []
        self._numbered: dict[tuple[Feature, bool], int] = {}
        self._sums: dict[Feature, slice] = {}
        self._places: dict[Feature, int] = {}
        self._later: list[Callable[[], list[Step]]] = []  # They need the width of all the sums.
        self.columns: set[str] = set()
        self.result = self._sum(record.weighted, record.intercept)
        self.width = padded(self._sorter.width)
        self.steps = self._steps_of(self._sorter.root)
        self.steps += [step for make in self._later for step in make()]
        numbered = [feature for feature, _ in self._numbered]
        words = WordProgram(self._sorter.word, self._slots, numbered, self.width)
        self.memory = Memory(words, [named for _, named in self._numbered])

    def _sum(self, terms: list[tuple[Feature, np.ndarray]], intercept: np.ndarray) -> slice:
        columns, rest = self._sorter.add(terms, intercept)
        for term in rest:
            if is_of_sums(term.feature):
                self._place(term.feature)
        self._later.append(partial(self._finish, columns, rest))
        return columns

    def _columns_of(self, feature: Feature) -> slice:
        if feature not in self._sums:
            same = np.eye(feature.width, dtype=np.float32)
            self._sums[feature] = self._sum([(feature, same)], np.zeros(feature.width, np.float32))
        return self._sums[feature]

    def _place(self, feature: Feature) -> int:
        """Where a function of sums is among a text's values, once a step has put it there."""
        if feature not in self._places:
            transform: Any = feature.transform
            first = feature.inputs[0]
            if is_sum(feature):
                value = partial(passes.summed, self._columns_of(feature))
            elif type(transform) is InverseLink and transform.link == "softmax" and is_sum(first):
                value = partial(passes.softmax, self._columns_of(first))
            else:
                value = partial(passes.transformed, feature, list(map(self._place, feature.inputs)))
            self._places[feature] = place = len(self._places)
            self._later.append(lambda: [partial(passes.keep, place, value)])
        return self._places[feature]

    def _finish(self, columns: slice, rest: list[Rest]) -> list[Step]:
        parts: list[tuple[tuple[Move, ...], Step]] = []
        foreign = defaultdict(list)
        for moves, feature, weights in rest:
            if feature in self._places:
                wide = spread([Share(columns.start, weights)], feature.width, self.width)
                parts.append(
                    (moves, partial(passes.weighted, self._places[feature], Weights(wide)))
                )
            else:
                foreign[moves].append((feature, weights))
        for moves, own in foreign.items():
            zero = np.zeros(columns.stop - columns.start, np.float32)
            recipe = fold(own, zero, Column(name=SEQUENCE).of())
            self.columns |= columns_used([recipe])
            parts.append((moves, partial(passes.by_recipe, recipe, columns)))
        steps = []
        for moves, step in parts:
            for move in reversed(moves):
                step = partial(passes.of_steps, self._mover([(move, 0)]), [step])
            steps.append(step)
        return steps

    def _steps_of(self, node: Sum) -> list[Step]:
        steps: list[Step] = []
        if node.joints:
            tables = [self._combinations(*joint) for joint in node.joints.items()]
            steps.append(partial(passes.joints, tables))
        alike: dict[Any, list[tuple[Move, int]]] = defaultdict(list)
        for move, inner in [(_STILL, Sum(node.of_word)), *node.moved.items()]:
            if inner.joints or inner.moved:
                mover = self._mover([(move, 0)])
                steps.append(partial(passes.of_steps, mover, self._steps_of(inner)))
            elif inner.of_word:
                alike[type(move.transform), move.within].append(
                    (move, len(self._slots) * self.width)
                )
                self._slots.append(inner.of_word)
        return steps + [partial(passes.of_words, self._mover(own)) for own in alike.values()]

    def _mover(self, moves: Sequence[tuple[Move, int]]) -> Mover:
        """One loop for moves of one kind along the same runs, each with the column it reads."""
        (transform, within), column = moves[0]
        if type(transform) is Shift:
            offsets = [(bounded(move.transform.offset), at) for move, at in moves]
            return partial(passes.shifts, run_of(within), offsets)
        if type(transform) is Smooth:
            smooths = [(*move.transform._recurrence, at) for move, at in moves]
            return partial(passes.smooths, run_of(within), smooths)
        words, runs = within.inputs
        return partial(passes.mentions, (run_of(runs), self._number(words, named=True)), column)

    def _combinations(self, feature: Feature, shares: list[Share]) -> kernels.Combinations:
        joint: Any = feature.transform
        digits = [
            (bounded(offset), self._number(which, named=False))
            for offset, which in map(unshifted, feature.inputs)
        ]
        cells = joint.cells.astype(np.int64).reshape(feature.width)
        return kernels.Combinations(
            digits, joint.base, cells, spread(shares, feature.width, self.width)
        )

    def _number(self, feature: Feature, *, named: bool) -> int:
        return self._numbered.setdefault((feature, named), len(self._numbered))
