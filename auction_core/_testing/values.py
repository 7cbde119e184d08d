"""Computes and compares the values of Features, whatever their form."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from auction_core._api.feature import Feature
from auction_core._arrays import dense
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.table import Table
from auction_core._testing.samples import part_of

_TOLERANCE = 1e-4  # of the largest value, which leaves room for sums in float32


def evaluator_of(table: Table) -> Evaluator:
    """As in prediction: with nothing remembered, and no held-out values."""
    return Evaluator(part_of(table, slice(None)))


def values_of(features: Sequence[Feature], table: Table) -> list[np.ndarray]:
    evaluator = evaluator_of(table)
    with np.errstate(all="ignore"):
        return [dense(evaluator.rows(feature)) for feature in features]


def is_numeric(values: np.ndarray) -> bool:
    return values.dtype.kind in "biuf"


def same(whole: Any, second: Any, *, rows: np.ndarray | slice = slice(None)) -> bool:
    """Whether the given rows of `whole` equal `second`, but for rounding."""
    whole, second = dense(whole), dense(second)
    first = whole[rows]
    if first.shape != second.shape:
        return False
    if not (is_numeric(first) and is_numeric(second)):
        return first.tolist() == second.tolist()
    scale = np.abs(whole[np.isfinite(whole)].astype(float)).max(initial=0)
    return np.allclose(first, second, rtol=0, atol=_TOLERANCE * scale, equal_nan=True)
