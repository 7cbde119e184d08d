"""Makes a fitted tagger smaller, at almost no cost in accuracy."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, cast

import numpy as np

from auction_core._api.feature import Feature, Transform, in_order
from auction_core._model.record import Record
from auction_core._model.steps import FINE, rounded
from auction_core._recipes.linear import Combine

_EXACT_WORDS = 10_000
_INDICATORS = ("one_hot.v1", "joint.v1", "nearest.v1")
_LOCATE, _STATES, _STATISTICS = (f"dictionary.{x}.v1" for x in ("locate", "states", "statistics"))
_ROUGH_STATES = "dictionary.states.v2"


def compacted(record: Record) -> Record:
    return _with_rough_vectors(_with_rounded_weights(record), _EXACT_WORDS)


def _with_rounded_weights(record: Record) -> Record:
    """Weights of indicators and spellings, and centres, become whole steps, which a file packs."""

    def change(feature: Feature) -> Transform:
        transform: Any = feature.transform
        if isinstance(transform, Combine):
            return _with(
                transform, weights=tuple(map(_of_block, feature.inputs, transform.weights))
            )
        if transform.kind == _STATES:
            return _with(transform, effects=rounded(transform.effects))
        if transform.kind == "nearest.v1":
            return _with(transform, centres=rounded(transform.centres, FINE))
        return transform

    background = tuple((item, _of_block(item, weights)) for item, weights in record.background)
    return _rebuilt(replace(record, background=background), change)


def _with_rough_vectors(record: Record, exact: int) -> Record:
    """Each dictionary keeps exact vectors only for its `exact` commonest words, and for those that
    have indicators. One that is too small to gain by this is left as it is."""
    steps = in_order(record.features)
    found: list[Any] = [step.transform for step in steps if step.transform.kind == "one_hot.v1"]
    own = [level for transform in found for level in transform.levels]
    orders = {}
    for step in (step for step in steps if step.transform.kind == _LOCATE):
        readers: list[Any] = [item.transform for item in steps if step in item.inputs]
        if {reader.kind for reader in readers} - {_STATISTICS} == {_STATES}:
            needed = cast(Any, step.transform)._needed(exact, own)
            if all(r._gains((~needed).sum()) for r in readers if r.kind == _STATES):
                orders[step] = np.argsort(~needed, kind="stable"), needed.sum()

    def change(feature: Feature) -> Transform:
        transform: Any = feature.transform
        locate = feature.inputs[0] if transform.kind in (_STATES, _STATISTICS) else feature
        return transform._reordered(*orders[locate]) if locate in orders else transform

    if not orders:
        return record
    providers = record.providers | {_ROUGH_STATES: record.providers[_STATES]}
    return _rebuilt(replace(record, providers=providers), change)


def _of_block(block: Feature, weights: Any) -> Any:
    while block.transform.kind in ("shift.v1", "split.v1", "pick.v1"):
        block = block.inputs[0]
    is_due = block.transform.kind in _INDICATORS and weights is not None
    return rounded(weights) if is_due else weights


def _with(transform: Transform, **changes: Any) -> Transform:
    """Unlike `model_copy`, this leaves cached properties behind."""
    return type(transform)(
        **{name: getattr(transform, name) for name in type(transform).model_fields} | changes
    )


def _rebuilt(record: Record, change: Callable[[Feature], Transform]) -> Record:
    @cache
    def made(feature: Feature, label: str | None) -> Feature:
        transform = change(feature)
        inputs = tuple(made(item, item._label) for item in feature.inputs)
        if transform is feature.transform and inputs == feature.inputs:
            return feature
        return transform.of(*inputs).named(label) if label else transform.of(*inputs)

    terms = tuple(replace(t, feature=made(t.feature, t.feature._label)) for t in record.terms)
    background = tuple((made(item, item._label), weights) for item, weights in record.background)
    return replace(record, terms=terms, background=background)
