"""Scores tokens: one pass over the rows of their words, and then the terms that are left."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from auction_core._api.feature import DOCUMENT, SEQUENCE, Column, Feature, Shift, columns_used
from auction_core._kernels import matrices
from auction_core._kernels import tokens as kernels
from auction_core._model.record import Record
from auction_core._model.tokens import passes
from auction_core._model.tokens.memory import Memory
from auction_core._model.tokens.passes import Step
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
from auction_core._model.tokens.words import Slot, WordProgram
from auction_core._recipes.linear import InverseLink, fold
from auction_core._recipes.runs import Smooth
from auction_core._recipes.table import Table

_LOWEST_GAP = -30.0  # As in InverseLink.
_STILL = Move(Shift(offset=0), Column(name=SEQUENCE).of())


class TokenProgram:
    """Gives what `Predictor.sums` gives, in single precision. Threads may share it."""

    def __init__(self, record: Record, word: str) -> None:
        compiler = _Compiler(record, word)
        self._steps, self._memory = compiler.steps, Memory(compiler.words)
        self._width, self._depth, self._result = compiler.width, compiler.depth, compiler.result
        self._flagged = compiler.words.flagged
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
        text = kernels.Text(tokens, sentences, documents, table, self._flagged)
        self._memory.find(text)
        text.run(self._steps, self._width, self._depth)
        return text.scores(self._result)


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
        self.depth = 0
        """The most moves of sums that lie one within another."""
        self.result = self._sum(record.weighted, record.intercept)
        self.width = padded(self._sorter.width)
        self.steps = self._steps_of(self._sorter.root)
        self.steps += [step for make in self._later for step in make()]
        self.words = WordProgram(self._sorter.word, self._slots, list(self._numbered), self.width)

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
                own = self._columns_of(first)
                value = partial(kernels.softmax, own.start, own.stop, _LOWEST_GAP)
            else:
                value = partial(passes.transformed, feature, list(map(self._place, feature.inputs)))
            self._places[feature] = place = len(self._places)
            self._later.append(lambda: [kernels.Keep(place, value)])
        return self._places[feature]

    def _finish(self, columns: slice, rest: list[Rest]) -> list[Step]:
        parts: list[tuple[tuple[Move, ...], Step]] = []
        foreign = defaultdict(list)
        for moves, feature, weights in rest:
            if feature in self._places:
                wide = spread([Share(columns.start, weights)], feature.width, self.width)
                parts.append(
                    (moves, kernels.Weighted(self._places[feature], matrices.Matrix(wide)))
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
            self.depth = max(self.depth, len(moves))
            for move in reversed(moves):
                step = self._moved([(move, 0)], [step])
            steps.append(step)
        return steps

    def _steps_of(self, node: Sum, depth: int = 0) -> list[Step]:
        self.depth = max(self.depth, depth)
        steps: list[Step] = [self._combinations(*joint) for joint in node.joints.items()]
        alike: dict[Any, list[tuple[Move, int]]] = defaultdict(list)
        for move, inner in [(_STILL, Sum(node.of_word)), *node.moved.items()]:
            if inner.joints or inner.moved:
                steps.append(self._moved([(move, 0)], self._steps_of(inner, depth + 1)))
            elif inner.of_word:
                alike[type(move.transform), move.within].append(
                    (move, len(self._slots) * self.width)
                )
                self._slots.append(inner.of_word)
        return steps + [self._moved(own, []) for own in alike.values()]

    def _moved(self, moves: Sequence[tuple[Move, int]], inner: list[Step]) -> Step:
        """One loop for moves of one kind along the same runs, each with the column it reads.

        They move the sum of the `inner` steps or, if there are none, the rows of the words.
        """
        (transform, within), column = moves[0]
        if type(transform) is Shift:
            offsets = [(bounded(move.transform.offset), at) for move, at in moves]
            return kernels.Shifts(inner, run_of(within) == DOCUMENT, offsets)
        if type(transform) is Smooth:
            smooths: list[Any] = [(*move.transform._recurrence, at) for move, at in moves]
            return kernels.Smooths(inner, run_of(within) == DOCUMENT, smooths)
        words, runs = within.inputs
        number = self._number(words, named=True)
        return kernels.Means(inner, run_of(runs) == DOCUMENT, number, column)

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
