"""Checks a model that was read from a file, before any compiled loop trusts its arrays."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel

from auction_core._api.component import encode
from auction_core._api.feature import in_order
from auction_core._model.next_word import NextWord
from auction_core._model.record import Record
from auction_core._plugins.discovery import DISTRIBUTION

_INFINITIES = {"thresholds": np.inf, "transitions": -np.inf}  # that these fields may hold


def check_digests(arrays: Mapping[str, np.ndarray]) -> None:
    """An array's name is a digest of its content, and so outlasts a zip's own checksum."""
    for name, array in arrays.items():
        if not name.startswith("ledger.") and encode(array) != {"$array": name}:
            raise ValueError(f"the array {name} has been changed")


def check_record(record: Record) -> None:
    """Raises a ValueError that names the first flaw."""
    (width,) = record.intercept.shape
    for feature, weights in record.weighted:
        if weights.shape != (feature.width, width) or not _is_finite(weights):
            raise ValueError(f"the weights of {feature.name} do not fit it")
    for step in in_order([*record.features, *filter(None, [record.ceiling])]):
        transform = step.transform  # A plugin's may have its own use for NaN.
        is_ours = record.providers.get(transform.kind) == DISTRIBUTION
        if not transform.is_sound(step.inputs) or (is_ours and not _is_finite(transform)):
            raise ValueError(f"the fields of {step.name} ({transform.kind}) do not fit together")
    family = record.family if record.providers.get(record.family.kind) == DISTRIBUTION else None
    labels = len(record.labels)
    cuts = len(getattr(family, "thresholds", ()))
    is_cut_right = cuts in (0, labels if width == labels else labels - 1)
    is_scored = not family or width == labels or (width == 1 and (labels <= 2 or family.joint))
    flaws = {
        "it does not say how to read data": record.schema is None and record.chain is None,
        "its scores do not fit its labels": not is_scored,
        "its thresholds do not fit its labels": not is_cut_right,
        "its transitions do not fit its labels": record.chain
        and record.chain.transitions.shape != (width + 1,) * 2,
        "its profile does not fit its terms": len(record.profile.effects)
        not in (0, len(record.terms)),
        "its next words do not fit together": record.next_word and not _fits(record.next_word),
        "it holds what is not a number": not _is_finite(
            (record.intercept, family, record.clip, record.chain, record.next_word)
        ),
    }
    for cause, is_found in flaws.items():
        if is_found:
            raise ValueError(cause)


def _is_finite(value: Any, name: str = "") -> bool:
    """A lone infinity is a bound that is not there."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind != "f":
            return True
        numbers = value[value != _INFINITIES[name]] if name in _INFINITIES else value
        return bool(np.isfinite(numbers).all())
    if isinstance(value, BaseModel):
        return all(_is_finite(getattr(value, key), key) for key in type(value).model_fields)
    if isinstance(value, tuple) and value and not isinstance(value[0], str):
        return all(_is_finite(item, name) for item in value)
    return not (isinstance(value, float) and math.isnan(value))


def _fits(model: NextWord) -> bool:
    words, (base, rank), trigrams = len(model.words), model.states.shape, model.trigrams
    shapes = base, model.transition.shape, model.bias.shape, model.counts.shape
    return (
        shapes == (words + 2, (2 * rank, rank), (words,), (len(trigrams),))
        and trigrams.dtype.kind == "i"
        and bool((np.diff(trigrams, prepend=-1, append=base**3) > 0).all())
        and bool((trigrams % base < words).all() and (model.counts > 0).all())
    )
