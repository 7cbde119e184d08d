"""Transforms as functions of a few words' values, with as few calls of numpy as may be."""

from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from auction_core._api.feature import Feature
from auction_core._arrays import dense, is_sparse
from auction_core._kernels import forms, levels, matrices
from auction_core._kernels import words as kernels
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


def affix_step(feature: Feature) -> tuple[Feature, Callable[..., Any]] | None:
    """For indicators of an affix: the Feature of the whole words, and a function of its text."""
    if type(block := feature.transform) is not OneHot:
        return None
    (text,) = feature.inputs
    if type(form := text.transform) is not Form or not form._affix:
        return None
    return text.inputs[0], levels.Levels(block.levels, form._affix)


def step_for(feature: Feature, inputs: list[Held]) -> tuple[Callable[..., Any], Held] | None:
    """A function of the inputs' values and how its result is held, or None if it takes arrays."""
    transform: Any = feature.transform
    signature = type(transform), *inputs
    if signature == (Lower, Held.TEXT):
        return forms.lowered, Held.TEXT
    if signature == (Form, Held.TEXT):
        return transform._on_words, Held.TEXT
    if signature == (OneHot, Held.TEXT):
        return levels.Levels(transform.levels), Held.COLUMN
    if signature == (NearestCentre, Held.ANY):
        return matrices.Nearest(transform.centres), Held.COLUMN
    if signature == (Which, Held.COLUMN):
        return kernels.numbers_of, Held.NUMBER
    if signature == (Split, Held.COLUMN, Held.FLAG):
        return partial(kernels.split_columns, feature.inputs[0].width), Held.COLUMN
    if signature == (Split, Held.ANY, Held.FLAG):
        return partial(_split_block, feature), Held.ANY
    return None


def _split_block(feature: Feature, block: Any, flags: list[bool]) -> Any:
    if is_sparse(block):
        return on_arrays(feature, block, np.array(flags, np.float32))
    return kernels.split_block(block, flags)


def on_arrays(feature: Feature, *inputs: Any) -> Any:
    return applied(feature, inputs, inputs[0].shape[0])


def as_list(value: Any) -> list[Any]:
    return dense(value).tolist()


def array_maker(held: Held, width: int) -> Callable[[list[Any]], Any]:
    """A function from a list to the value as the evaluator would hold it."""
    if held is Held.COLUMN:
        return partial(_indicators, width)
    dtype = object if held is Held.TEXT else np.float32 if held is Held.FLAG else np.int64
    return partial(np.array, dtype=np.dtype(dtype))


def _indicators(width: int, value: list[int]) -> "sparse.csr_array":
    (rows,) = ((columns := np.array(value, np.int32)) >= 0).nonzero()
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_array((ones, (rows, columns[rows])), (len(value), width))
