"""Tests the shortcuts that a Transform allows the evaluator, since a false one is silent."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from auction_core._api.feature import Column, Feature, Shift, in_order
from auction_core._arrays import as_block, dense
from auction_core._recipes.evaluator import applied
from auction_core._testing.trial import Trial
from auction_core._testing.values import evaluator_of, same


def rowwise(trial: Trial) -> Iterator[str]:
    count = trial.table.rows
    some = np.random.default_rng(0).choice(count, count // 2 + 1)
    for feature, inputs in _claiming(trial, "rowwise"):
        whole = dense(applied(feature, inputs, count))
        for rows in (some, some[:1]):
            if not same(whole, applied(feature, [x[rows] for x in inputs], len(rows)), rows=rows):
                yield f"{_who(feature)} claims `rowwise`, but a row's value depends on other rows"


def linear(trial: Trial) -> Iterator[str]:
    count = trial.table.rows
    for feature, (first, *rest) in _claiming(trial, "linear"):
        block = as_block(dense(first))
        mix = np.random.default_rng(0).normal(size=(block.shape[1], 3))
        mixed = feature.transform.of(Column(name="x @ B", width=3).of(), *feature.inputs[1:])
        keeps_width = (feature.width, mixed.width) == (block.shape[1], 3)
        if not keeps_width or not same(
            applied(mixed, [block @ mix, *rest], count),
            as_block(applied(feature, [first, *rest], count)) @ mix,
        ):
            yield f"{_who(feature)} claims `linear`, but apply(x @ B) is not apply(x) @ B"


def commutative(trial: Trial) -> Iterator[str]:
    count = trial.table.rows
    for feature, inputs in _claiming(trial, "commutative"):
        if not same(applied(feature, inputs, count), applied(feature, inputs[::-1], count)):
            yield f"{_who(feature)} claims `commutative`, but the order of its inputs matters"


def _claiming(trial: Trial, claim: str) -> Iterator[tuple[Feature, list[Any]]]:
    """Each step of the recipes whose Transform makes the claim, with its inputs' values."""
    evaluator = evaluator_of(trial.table)
    for feature in in_order(trial.features):
        transform = feature.transform
        if getattr(transform, claim) and feature.inputs and not isinstance(transform, Shift):
            yield feature, [evaluator.rows(item) for item in feature.inputs]


def _who(feature: Feature) -> str:
    return f"the transform {feature.transform.kind!r}"
