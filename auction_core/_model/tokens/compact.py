"""Makes a fitted tagger smaller, at almost no cost in accuracy."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from auction_core._api.feature import Feature, Transform, in_order
from auction_core._api.linear import Combine
from auction_core._model.record import Record
from auction_core._model.steps import rounded

_INDICATORS = ("one_hot.v1", "joint.v1", "nearest.v1")
_LOCATE, _STATES, _STATISTICS = (f"dictionary.{x}.v1" for x in ("locate", "states", "statistics"))


def with_rounded_weights(record: Record) -> Record:
    """The weights of indicators and of spellings become whole steps, which a file packs."""

    def change(feature: Feature) -> Transform:
        transform: Any = feature.transform
        if isinstance(transform, Combine):
            return _with(
                transform, weights=tuple(map(_of_block, feature.inputs, transform.weights))
            )
        if transform.kind == _STATES:
            return _with(transform, effects=rounded(transform.effects))
        return transform

    background = tuple((item, _of_block(item, weights)) for item, weights in record.background)
    return _rebuilt(replace(record, background=background), change)


def with_vocabulary(record: Record, size: int) -> Record:
    """Each dictionary keeps its `size` commonest words, and those that have indicators."""
    steps = in_order(record.features)
    found: list[Any] = [step.transform for step in steps if step.transform.kind == "one_hot.v1"]
    own = [level for transform in found for level in transform.levels]
    kept = {}
    for step in (step for step in steps if step.transform.kind == _LOCATE):
        readers = {item.transform.kind for item in steps if step in item.inputs}
        locate: Any = step.transform
        if readers <= {_STATES, _STATISTICS} and not (rows := locate._needed(size, own)).all():
            kept[step] = rows
            note = "Keeping %s of a dictionary's %s words, as model.vocabulary asks."
            logging.getLogger("auction").info(note, f"{rows.sum():,}", f"{len(rows):,}")

    def change(feature: Feature) -> Transform:
        transform: Any = feature.transform
        locate = feature.inputs[0] if transform.kind in (_STATES, _STATISTICS) else feature
        return _with(transform, **transform._cut(kept[locate])) if locate in kept else transform

    return _rebuilt(record, change) if kept else record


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
