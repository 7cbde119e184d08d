"""The steps of a compiled tagger, each of which runs once over a text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from auction_core._api.feature import SEQUENCE, Feature
from auction_core._arrays import as_block, dense
from auction_core._model.tokens import loops
from auction_core._model.tokens.memory import WordCache
from auction_core._model.tokens.words import add_product
from auction_core._recipes.evaluator import Evaluator, applied
from auction_core._recipes.table import Table
from auction_core._runtime.native import compiled
from auction_core._stats.chain.inference import below_the_best

_LOWEST_GAP = -30.0  # As in InverseLink.


@dataclass(slots=True)
class CallState:
    """The state of one call."""

    known: WordCache
    rows: np.ndarray
    edges: dict[Any, np.ndarray]
    table: Callable[[], Table]
    scores: np.ndarray
    """All the sums, side by side."""
    values: dict[Any, Any]


Step = Callable[[CallState, np.ndarray], None]
"""Adds to the scores that it is given."""
Mover = Callable[[CallState, np.ndarray, np.ndarray, np.ndarray], None]
"""Adds to the scores, given the `source` and the `rows` that `loops.py` describes."""


def shifts(run: Any, slots: np.ndarray, text: CallState, *arrays: np.ndarray) -> None:
    compiled(loops.add_shifted)(*arrays, text.edges[run], slots)


def smooths(run: Any, slots: np.ndarray, shares: np.ndarray, text: CallState, *arrays: Any) -> None:
    compiled(loops.add_smooths)(*arrays, text.edges[run], slots, shares)


def mentions(key: tuple[Any, int], column: int, text: CallState, *arrays: np.ndarray) -> None:
    """`key` is the run, and the column of the words' numbers."""
    if key not in text.values:
        (run, number), numbers = key, text.known.numbers
        text.values[key] = groups = np.empty((len(text.rows), 2), np.int64)
        seen = np.empty(len(numbers), np.int64)
        compiled(loops.find_mentions)(groups, numbers, text.rows, text.edges[run], number, seen)
    compiled(loops.add_mentions)(*arrays, text.values[key], column, np.empty_like(arrays[0]))


def joints(tables: tuple[np.ndarray, ...], text: CallState, total: np.ndarray) -> None:
    found, edges = np.empty((len(total), 3), np.int64), text.edges[SEQUENCE]
    compiled(loops.add_joints)(total, found, text.known.numbers, text.rows, edges, *tables)


def of_words(move: Mover, text: CallState, total: np.ndarray) -> None:
    move(text, total, text.known.scores, text.rows)


def of_steps(move: Mover, steps: list[Step], text: CallState, total: np.ndarray) -> None:
    inner = np.zeros(total.shape, np.float32)
    for step in steps:
        step(text, inner)
    move(text, total, inner, np.arange(len(inner)))


def weighted(place: int, weights: np.ndarray, text: CallState, total: np.ndarray) -> None:
    add_product(total, text.values[place], weights)


def by_recipe(recipe: Feature, columns: slice, text: CallState, total: np.ndarray) -> None:
    if Evaluator not in text.values:
        text.values[Evaluator] = Evaluator(text.table())
    total[:, columns] += as_block(text.values[Evaluator].once(recipe))


def keep(place: int, value: Callable[[CallState], Any], text: CallState, total: np.ndarray) -> None:
    text.values[place] = value(text)


def summed(columns: slice, text: CallState) -> np.ndarray:
    return text.scores[:, columns].copy()


def softmax(columns: slice, text: CallState) -> np.ndarray:
    odds = np.empty((len(text.rows), columns.stop - columns.start), np.float32)
    compiled(below_the_best)(odds, text.scores, columns.start, _LOWEST_GAP)
    compiled(loops.share_out)(np.exp(odds, out=odds))
    return odds


def square(place: int, text: CallState) -> np.ndarray:
    return np.square(dense(text.values[place]))


def transformed(feature: Feature, places: list[int], text: CallState) -> Any:
    return applied(feature, [text.values[place] for place in places], len(text.rows))
