"""Transforms as functions of a few words' values, with as few calls of numpy as may be."""

from collections.abc import Callable
from enum import Enum
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from auction_core._api.feature import Feature
from auction_core._lazy import sparse
from auction_core._model.tokens import word_loops
from auction_core._model.tokens.sums import padded
from auction_core._recipes.evaluator import applied
from auction_core._runtime.native import compiled


class Held(Enum):
    """How a Feature's values are held."""

    TEXT = "a list of strings"
    FLAG = "a list of bools"
    COLUMN = "for indicators, a list of the columns that are set, or -1"
    NUMBER = "a list of ints"
    PLACES = "the array that a dictionary's `locate` gives"
    BLOCK = "a dense array of shape (n, width)"
    ANY = "whatever `apply` returns"


def step_for(feature: Feature, inputs: list[Held]) -> tuple[Callable[..., Any], Held]:
    """A function of the inputs' values, and how its result is held."""
    transform: Any = feature.transform
    match transform.kind, *inputs:
        case "form.v1" | "lower.v1", Held.TEXT:
            return transform._on_words, Held.TEXT
        case "dictionary.locate.v1", Held.TEXT:
            return transform._on_words, Held.PLACES
        case "dictionary.states.v1" | "dictionary.states.v2", Held.PLACES:
            return _States(transform), Held.BLOCK
        case "dictionary.statistics.v1", Held.PLACES:
            return transform.apply, Held.BLOCK
        case "one_hot.v1", Held.TEXT:
            return partial(_columns_of, transform._columns.get), Held.COLUMN
        case "nearest.v1", Held.BLOCK:
            return _Nearest(transform.centres), Held.COLUMN
        case "which.v1", Held.COLUMN:
            return _numbers_of, Held.NUMBER
        case "split.v1", Held.COLUMN, Held.FLAG:
            return partial(_split_columns, feature.inputs[0].width), Held.COLUMN
        case "split.v1", Held.BLOCK, Held.FLAG:
            return _split_block, Held.BLOCK
    return partial(_through_arrays, feature, inputs), Held.ANY


def singles(block: np.ndarray, rows: int, width: int) -> np.ndarray:
    """The loops check nothing, so a block of another size has to fail here."""
    block = np.ascontiguousarray(block, np.float32)
    return block if block.shape == (rows, width) else block.reshape(rows, width)


def _columns_of(find: Callable[..., int], texts: list[str]) -> list[int]:
    return list(map(find, texts, repeat(-1)))


def _numbers_of(columns: list[int]) -> list[int]:
    return [column + 1 for column in columns]


def _split_columns(width: int, columns: list[int], flags: list[bool]) -> list[int]:
    return [c + width if flag and c >= 0 else c for c, flag in zip(columns, flags, strict=True)]


def _split_block(block: np.ndarray, flags: list[bool]) -> np.ndarray:
    rows, width = block.shape
    halves = np.zeros((rows, 2, width), np.float32)
    if any(flags):
        halves[np.arange(rows), np.array(flags, np.intp)] = block
    else:
        halves[:, 0] = block
    return halves.reshape(rows, 2 * width)


class _States:
    def __init__(self, table: Any) -> None:
        every = np.arange(256, dtype=np.uint8)
        halves = table.codes.dtype == np.uint8
        levels = np.column_stack([every >> 4, every & 15] if halves else [every.view(np.int8)])
        self._rank = rank = len(table.step)
        codes = np.ascontiguousarray(table.codes).view(np.uint8)
        if codes.shape[1:] != (-(-rank // levels.shape[1]),) or not len(table.effects):
            raise ValueError("the vectors of a dictionary do not fit its scales")
        choices, summands = np.empty((0, 0), np.uint8), np.empty(0)
        if table.kind.endswith(".v2"):
            choices, summands = np.ascontiguousarray(table.choices, np.uint8), table._summands
        _, groups = choices.shape
        self._tables = (
            codes,
            levels.astype(np.float32),
            singles(np.array([table.step, table.centre]), 2, rank),
            choices,
            singles(summands, 256 * groups, rank),
            singles(table.effects, len(table.effects), rank),
            np.array([1, *table._part_weights], np.float32),
            len(table.effects) > 1,
        )

    def __call__(self, places: np.ndarray) -> np.ndarray:
        vectors = np.empty((len(places), self._rank), np.float32)
        held = np.empty(self._rank + 1, np.float32)
        compiled(word_loops.states_of)(vectors, places.astype(np.int64), *self._tables, held)
        return vectors


class _Nearest:
    def __init__(self, centres: np.ndarray) -> None:
        count, rank = centres.shape
        self._centres = np.zeros((rank, padded(count)), np.float32)
        self._centres[:, :count] = centres.T
        self._start = np.full((1, padded(count)), -np.inf, np.float32)
        self._start[0, :count] = np.square(centres).sum(axis=1) / -2

    def __call__(self, x: np.ndarray) -> list[int]:
        rank, count = self._centres.shape
        closeness, points = np.empty((len(x), count), np.float32), singles(x, len(x), rank)
        compiled(word_loops.product_of)(closeness, points, self._centres, self._start)
        return closeness.argmax(axis=1).tolist()


def _through_arrays(feature: Feature, held: list[Held], *values: Any) -> Any:
    inputs = list(map(as_array, values, held, feature.inputs))
    return applied(feature, inputs, inputs[0].shape[0])


def as_array(value: Any, held: Held, feature: Feature) -> Any:
    """The value as the evaluator would hold it."""
    if held == Held.COLUMN:
        (rows,) = ((columns := np.array(value, np.int32)) >= 0).nonzero()
        ones = np.ones(len(rows), np.float32)
        return sparse.csr_array((ones, (rows, columns[rows])), (len(value), feature.width))
    dtype = {Held.TEXT: object, Held.FLAG: np.float32, Held.NUMBER: np.int64}.get(held)
    return value if dtype is None else np.fromiter(value, dtype, len(value))
