"""Transforms as functions of a few words' values, with as few calls of numpy as may be."""

from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from auction_core._api.feature import Feature
from auction_core._arrays import as_block, is_sparse
from auction_core._kernels import tokens as kernels
from auction_core._lazy import sparse
from auction_core._model.preparation import Lower
from auction_core._recipes.evaluator import applied
from auction_core._recipes.indicators import NearestCentre, OneHot, Split, Which
from auction_core._recipes.words import Form


class Held(Enum):
    """How a Feature's values are held."""

    TEXT = "a list of strings"
    FLAG = "a list of bools"
    COLUMN = "for indicators, a list of the columns that are set, or -1"
    NUMBER = "a list of ints"
    ANY = "whatever `apply` returns"


def step_for(feature: Feature, inputs: list[Held]) -> tuple[Callable[..., Any], Held]:
    """A function of the inputs' values, and how its result is held."""
    transform: Any = feature.transform
    signature = type(transform), *inputs
    if signature in ((Form, Held.TEXT), (Lower, Held.TEXT)):
        return transform._on_words, Held.TEXT
    if signature == (OneHot, Held.TEXT):
        return partial(kernels.columns_of, transform._columns), Held.COLUMN
    if signature == (NearestCentre, Held.ANY):
        return _Nearest(transform.centres), Held.COLUMN
    if signature == (Which, Held.COLUMN):
        return _numbers_of, Held.NUMBER
    if signature == (Split, Held.COLUMN, Held.FLAG):
        return partial(_split_columns, feature.inputs[0].width), Held.COLUMN
    if signature == (Split, Held.ANY, Held.FLAG):
        return partial(_split_block, feature), Held.ANY
    return partial(_through_arrays, feature, inputs), Held.ANY


def singles(block: Any) -> np.ndarray:
    """A dense block of shape (n, width), as the kernels take it."""
    return np.ascontiguousarray(block.toarray() if is_sparse(block) else as_block(block), "f")


def _numbers_of(columns: list[int]) -> list[int]:
    return [column + 1 for column in columns]


def _split_columns(width: int, columns: list[int], flags: list[bool]) -> list[int]:
    return [c + width if flag and c >= 0 else c for c, flag in zip(columns, flags, strict=True)]


def _split_block(feature: Feature, block: Any, flags: list[bool]) -> Any:
    if any(flags) or is_sparse(block):
        return _through_arrays(feature, [Held.ANY, Held.FLAG], block, flags)
    halves = np.zeros((len(block), feature.width), np.float32)
    halves[:, : feature.width // 2] = as_block(block)
    return halves


class _Nearest:
    def __init__(self, centres: np.ndarray) -> None:
        self._centres = kernels.Matrix(centres.T)
        self._start = singles(np.square(centres).sum(axis=1)[None] / -2)

    def __call__(self, x: Any) -> list[int]:
        closeness = self._start.repeat(x.shape[0], axis=0)
        self._centres.add_product(closeness, singles(x))
        return closeness.argmax(axis=1).tolist()


def _through_arrays(feature: Feature, held: list[Held], *values: Any) -> Any:
    inputs = list(map(as_array, values, held, feature.inputs))
    return applied(feature, inputs, inputs[0].shape[0])


def as_array(value: Any, held: Held, feature: Feature) -> Any:
    """The value as the evaluator would hold it."""
    if held is Held.ANY:
        return value
    if held is Held.COLUMN:
        (rows,) = ((columns := np.array(value, np.int32)) >= 0).nonzero()
        ones = np.ones(len(rows), np.float32)
        return sparse.csr_array((ones, (rows, columns[rows])), (len(value), feature.width))
    dtype = object if held is Held.TEXT else np.float32 if held is Held.FLAG else np.int64
    return np.fromiter(value, dtype, len(value))
