"""Makes a fitted tagger smaller, at almost no cost in accuracy."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from auction_core._api.feature import Feature, Pick, Shift, Transform, in_order
from auction_core._model.record import Record
from auction_core._model.steps import FINE, rounded
from auction_core._recipes.indicators import Conjunction, NearestCentre, OneHot, Split
from auction_core._recipes.linear import Combine


def compacted(record: Record) -> Record:
    """Weights of indicators, and centres, become whole steps, which a file packs. Any other
    Transform may offer smaller stand-ins."""
    steps, smaller, providers = in_order(record.features), {}, dict(record.providers)
    for step in steps:
        for feature, stand_in in step.transform.compacted(step, steps).items():
            smaller[feature] = stand_in
            if stand_in.kind not in providers:
                providers[stand_in.kind] = providers[step.transform.kind]

    def change(feature: Feature) -> Transform:
        transform = smaller.get(feature, feature.transform)
        if isinstance(transform, Combine):
            return _with(
                transform, weights=tuple(map(_of_block, feature.inputs, transform.weights))
            )
        if type(transform) is NearestCentre:
            return _with(transform, centres=rounded(transform.centres, FINE))
        return transform

    background = tuple((item, _of_block(item, weights)) for item, weights in record.background)
    return _rebuilt(replace(record, background=background, providers=providers), change)


def _of_block(block: Feature, weights: Any) -> Any:
    while isinstance(block.transform, Shift | Split | Pick):
        block = block.inputs[0]
    is_due = isinstance(block.transform, OneHot | Conjunction | NearestCentre)
    return rounded(weights) if is_due and weights is not None else weights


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
