"""The steps of a compiled tagger that call Transforms. Each runs once over a text."""

from collections.abc import Callable
from typing import Any

import numpy as np

from auction_core._api.feature import Feature
from auction_core._arrays import as_block
from auction_core._kernels import tokens
from auction_core._model.tokens.word_steps import on_arrays
from auction_core._recipes.evaluator import Evaluator

Step = tokens.Loop | Callable[[tokens.Text, np.ndarray], None]
"""Adds to the scores that it is given."""


def by_recipe(recipe: Feature, columns: slice, text: tokens.Text, total: np.ndarray) -> None:
    if Evaluator not in text.values:
        text.values[Evaluator] = Evaluator(text.table())
    total[:, columns] += as_block(text.values[Evaluator].once(recipe))


def summed(columns: slice, text: tokens.Text) -> np.ndarray:
    return text.scores(columns)


def transformed(feature: Feature, places: list[int], text: tokens.Text) -> Any:
    return on_arrays(feature, *map(text.values.__getitem__, places))
