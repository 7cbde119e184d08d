"""Scores tokens: one pass over the rows of their words, and then the terms that are left."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from auction_core._api.evaluator import Evaluator, applied
from auction_core._api.feature import Column, Feature, columns_used
from auction_core._api.linear import fold
from auction_core._api.native import compiled
from auction_core._api.table import DOCUMENT, SEQUENCE, Table
from auction_core._api.values import as_block
from auction_core._model.record import Record
from auction_core._model.tokens import loops
from auction_core._model.tokens.memory import Memory, Rows
from auction_core._model.tokens.sums import (
    Move,
    Share,
    Sorter,
    Sum,
    is_of_sums,
    is_sum,
    run_of,
    side_by_side,
    unshifted,
)
from auction_core._model.tokens.words import Slot, WordProgram, product

_LANES = 8
_FARTHEST = 1 << 40  # A shift goes no farther than any text is long, so its sums cannot overflow.


@dataclass
class _Text:
    """The state of one call."""

    known: Rows
    rows: np.ndarray
    edges: dict[Any, np.ndarray]
    table: Callable[[], Table]
    first_pass: np.ndarray
    values: dict[Any, Any] = field(default_factory=dict)


Step = Callable[[_Text, np.ndarray], None]
"""Adds to the scores that it is given."""
Mover = Callable[[_Text, np.ndarray, np.ndarray, np.ndarray, int], None]
"""Adds to the scores, given the `source`, `rows` and `column` that `loops.py` describes."""
Value = Callable[[_Text], Any]


class TokenProgram:
    """Gives what `Predictor.sums` gives, in single precision. Threads may share it."""

    def __init__(self, record: Record, word: str) -> None:
        self._sorter = Sorter(word)
        self._slots: list[Slot] = []
        self._numbered: dict[tuple[Feature, bool], int] = {}
        self._values: dict[Feature, Value] = {}
        self.columns: set[str] = set()
        """The columns that are read by terms which run as recipes."""
        self._scores = self._sum(record.weighted, record.intercept)
        self._width = -(-self._sorter.width // _LANES) * _LANES
        self._steps = self._steps_of(self._sorter.root)
        numbered = [feature for feature, _ in self._numbered]
        words = WordProgram(self._sorter, self._slots, numbered, self._width)
        self._memory = Memory(words, [named for _, named in self._numbered])
        self._sorter.root, self._slots = Sum(), []  # These hold copies of weights.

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
        text = _Text(known, rows, {SEQUENCE: sentences, DOCUMENT: documents}, table, total)
        for step in self._steps:
            step(text, total)
        return self._scores(text)

    def _sum(self, terms: list[tuple[Feature, np.ndarray]], intercept: np.ndarray) -> Value:
        columns, rest = self._sorter.add(terms, intercept)
        parts: list[tuple[tuple[Move, ...], Value]] = []
        foreign = defaultdict(list)
        for moves, feature, weights in rest:
            if is_of_sums(feature):
                singles = np.ascontiguousarray(weights, np.float32)
                parts.append((moves, partial(_weighted, self._value(feature), singles)))
            else:
                foreign[moves].append((feature, weights))
        for moves, own in foreign.items():
            recipe = fold(own, np.zeros_like(intercept), Column(name=SEQUENCE).of())
            self.columns |= columns_used([recipe])
            parts.append((moves, partial(_by_recipe, recipe)))
        late = [(value, list(map(self._mover, reversed(moves)))) for moves, value in parts]
        return partial(_finished, columns, late)

    def _value(self, feature: Feature) -> Value:
        if feature not in self._values:
            if is_sum(feature):
                same = np.eye(feature.width, dtype=np.float32)
                value = self._sum([(feature, same)], np.zeros(feature.width, np.float32))
            else:
                value = partial(_applied, feature, list(map(self._value, feature.inputs)))
            self._values[feature] = partial(_once, value)
        return self._values[feature]

    def _steps_of(self, node: Sum) -> list[Step]:
        steps: list[Step] = [self._joint(*joint) for joint in node.joints.items()]
        shifts = [(0, self._slot(node))] if node.of_word else []
        for move, inner in node.moved.items():
            if inner.joints or inner.moved:
                steps.append(partial(_move_sum, self._mover(move), self._steps_of(inner)))
            elif move.transform.kind == "shift.v1" and run_of(move.within) == SEQUENCE:
                shifts.append((_bounded(move.transform.offset), self._slot(inner)))
            else:
                steps.append(partial(_move_slot, self._mover(move), self._slot(inner)))
        return [partial(_add_slots, np.array(shifts, np.int64)), *steps] if shifts else steps

    def _slot(self, node: Sum) -> int:
        """The column at which a word's row will hold the node's terms."""
        self._slots.append(node.of_word)
        return (len(self._slots) - 1) * self._width

    def _number(self, feature: Feature, *, named: bool) -> int:
        return self._numbered.setdefault((feature, named), len(self._numbered))

    def _mover(self, move: Move) -> Mover:
        transform, within = move
        if transform.kind == "shift.v1":
            return partial(_shift, run_of(within), _bounded(transform.offset))
        if transform.kind == "smooth.v1":
            keep, step = np.float32(1 - 1 / transform.length), 1 if transform.side == "left" else -1
            return partial(_smooth, run_of(within), step, np.array([keep, 1 - keep], np.float32))
        words, runs = within.inputs
        return partial(_mentions, (run_of(runs), self._number(words, named=True)))

    def _joint(self, feature: Feature, shares: list[Share]) -> Step:
        joint: Any = feature.transform
        digits = [
            (_bounded(offset), self._number(which, named=False))
            for offset, which in map(unshifted, feature.inputs)
        ]
        cells = joint.cells.astype(np.int64).reshape(feature.width)
        bits = len(cells).bit_length()
        hashes = ((cells * loops.SCATTER).view(np.uint64) >> np.uint64(64 - bits)).astype(np.int64)
        order = np.argsort(hashes)
        buckets = np.append(0, np.bincount(hashes, minlength=1 << bits).cumsum())
        weights = side_by_side([shares], len(cells), self._width)[order]
        table = np.array(digits, np.int64), joint.base, 64 - bits, buckets, cells[order], weights
        return partial(_add_joint, table)


def _bounded(offset: int) -> int:
    return max(-_FARTHEST, min(offset, _FARTHEST))


def _add_slots(slots: np.ndarray, text: _Text, total: np.ndarray) -> None:
    compiled(loops.add_shifted)(total, text.known.scores, text.rows, text.edges[SEQUENCE], slots)


def _add_joint(table: tuple[Any, ...], text: _Text, total: np.ndarray) -> None:
    compiled(loops.add_joint)(total, text.known.numbers, text.rows, text.edges[SEQUENCE], *table)


def _move_slot(move: Mover, column: int, text: _Text, total: np.ndarray) -> None:
    move(text, total, text.known.scores, text.rows, column)


def _move_sum(move: Mover, steps: list[Step], text: _Text, total: np.ndarray) -> None:
    inner = np.zeros(total.shape, np.float32)
    for step in steps:
        step(text, inner)
    move(text, total, inner, np.arange(len(inner)), 0)


def _shift(run: Any, offset: int, text: _Text, *arguments: Any) -> None:
    *arrays, column = arguments
    compiled(loops.add_shifted)(*arrays, text.edges[run], np.array([[offset, column]], np.int64))


def _smooth(run: Any, step: int, shares: np.ndarray, text: _Text, *arguments: Any) -> None:
    total, source, rows, column = arguments
    state = np.empty(total.shape[1], np.float32)
    compiled(loops.add_smooth)(total, source, rows, text.edges[run], column, step, shares, state)


def _mentions(key: tuple[Any, int], text: _Text, *arguments: Any) -> None:
    total, source, rows, column = arguments
    if key not in text.values:
        (run, number), numbers = key, text.known.numbers
        text.values[key] = groups = np.empty((len(total), 2), np.int64)
        seen = np.empty(len(numbers), np.int64)
        compiled(loops.find_mentions)(groups, numbers, text.rows, text.edges[run], number, seen)
    sums = np.zeros(total.shape, np.float32)
    compiled(loops.add_mentions)(total, source, rows, text.values[key], column, sums)


def _finished(columns: slice, late: list[tuple[Value, list[Mover]]], text: _Text) -> np.ndarray:
    total = text.first_pass[:, columns].copy()
    for value, moves in late:
        part = value(text)
        for move in moves:
            source, part = part, np.zeros(part.shape, np.float32)
            move(text, part, source, np.arange(len(part)), 0)
        total += part
    return total


def _once(value: Value, text: _Text) -> Any:
    if value not in text.values:
        text.values[value] = value(text)
    return text.values[value]


def _applied(feature: Feature, inputs: list[Value], text: _Text) -> Any:
    return applied(feature, [value(text) for value in inputs], len(text.rows))


def _weighted(value: Value, weights: np.ndarray, text: _Text) -> np.ndarray:
    return product(value(text), weights)


def _by_recipe(recipe: Feature, text: _Text) -> np.ndarray:
    if Evaluator not in text.values:
        text.values[Evaluator] = Evaluator(text.table())
    return np.ascontiguousarray(as_block(text.values[Evaluator].once(recipe)), np.float32)
