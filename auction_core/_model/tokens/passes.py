"""The steps of a compiled tagger, each of which runs once over a text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from auction_core._api.feature import SEQUENCE, Feature
from auction_core._arrays import as_block
from auction_core._kernels import tokens as kernels
from auction_core._model.tokens.memory import WordCache
from auction_core._model.tokens.words import Weights
from auction_core._recipes.evaluator import Evaluator, applied
from auction_core._recipes.table import Table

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
"""Adds to the scores, given the `source` and the `picks` that `_kernels/tokens.pyx` describes."""


def shifts(
    run: Any,
    slots: list[Any],
    text: CallState,
    total: np.ndarray,
    source: np.ndarray,
    picks: np.ndarray,
) -> None:
    kernels.add_shifted(total, source, picks, text.edges[run], slots)


def smooths(
    run: Any,
    slots: list[Any],
    text: CallState,
    total: np.ndarray,
    source: np.ndarray,
    picks: np.ndarray,
) -> None:
    kernels.add_smooths(total, source, picks, text.edges[run], slots)


def mentions(key: tuple[Any, int], column: int, text: CallState, *arrays: np.ndarray) -> None:
    """`key` is the run, and the column of the words' numbers."""
    if key not in text.values:
        run, number = key
        text.values[key] = kernels.Mentions(text.known.numbers, number, text.rows, text.edges[run])
    text.values[key].add_means(*arrays, column)


def joints(tables: list[kernels.Combinations], text: CallState, total: np.ndarray) -> None:
    kernels.add_combinations(total, text.known.numbers, text.rows, text.edges[SEQUENCE], tables)


def of_words(move: Mover, text: CallState, total: np.ndarray) -> None:
    move(text, total, text.known.scores, text.rows)


def of_steps(move: Mover, steps: list[Step], text: CallState, total: np.ndarray) -> None:
    inner = np.zeros(total.shape, np.float32)
    for step in steps:
        step(text, inner)
    move(text, total, inner, np.arange(len(inner)))


def weighted(place: int, weights: Weights, text: CallState, total: np.ndarray) -> None:
    weights.add_product(total, text.values[place])


def by_recipe(recipe: Feature, columns: slice, text: CallState, total: np.ndarray) -> None:
    if Evaluator not in text.values:
        text.values[Evaluator] = Evaluator(text.table())
    total[:, columns] += as_block(text.values[Evaluator].once(recipe))


def keep(place: int, value: Callable[[CallState], Any], text: CallState, total: np.ndarray) -> None:
    text.values[place] = value(text)


def summed(columns: slice, text: CallState) -> np.ndarray:
    return text.scores[:, columns].copy()


def softmax(columns: slice, text: CallState) -> np.ndarray:
    return kernels.softmax(text.scores[:, columns], _LOWEST_GAP)


def transformed(feature: Feature, places: list[int], text: CallState) -> Any:
    return applied(feature, [text.values[place] for place in places], len(text.rows))
