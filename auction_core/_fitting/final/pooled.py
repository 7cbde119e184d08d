"""Opens the terms that a ridge won, so that a final fit can refit their groups jointly."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from auction_core._api.feature import SEQUENCE, Column, Feature
from auction_core._api.final import Selection
from auction_core._api.term import Term
from auction_core._recipes.linear import Combine, Penalised, fold


def opened(selection: Selection) -> tuple[dict[Feature, np.ndarray], np.ndarray]:
    """The auction's weights and intercept, with each ridge's term replaced by its inputs."""
    found: dict[Feature, np.ndarray] = {}
    intercept = selection.start.intercept
    for term, weights in zip(selection.terms, selection.start.weights, strict=True):
        parts = [(term.feature, weights)]
        if term.penalty is not None:
            ridge = term.feature.inputs[0].transform
            assert isinstance(ridge, Combine)
            pairs = zip(term.group, ridge.weights, strict=True)
            parts = [(item, own @ weights) for item, own in pairs if own is not None]
            intercept = intercept + ridge.intercept @ weights
        for feature, own in parts:
            found[feature] = found.get(feature, 0) + own
    return found, intercept


def closed(
    terms: Sequence[Term], fitted: Mapping[Feature, np.ndarray]
) -> tuple[list[Term], list[np.ndarray]]:
    """The terms and their weights, from weights on what `opened` gave.

    A ridge's term becomes the sum over its group. An input of several terms counts in the first.
    """
    left, whole, weights = dict(fitted), [], []

    def claim(feature: Feature) -> np.ndarray:
        return left.pop(feature) if feature in left else 0 * fitted[feature]

    for term in terms:
        if term.penalty is None:
            whole.append(replace(term, feature=_quickened(term.feature)))
            weights.append(claim(term.feature))
            continue
        own = tuple(map(claim, term.group))
        total = Combine(weights=own, intercept=0 * own[0][0]).of(*term.group)
        whole.append(replace(term, feature=total.named(term.feature.name)))
        weights.append(np.eye(total.width, dtype=own[0].dtype))
    return whole, weights


def _quickened(feature: Feature) -> Feature:
    """The same values, with each ridge that a frozen fit holds folded into its inputs."""
    if not feature.uses_fit:
        return feature
    transform, inputs = feature.transform, [_quickened(item) for item in feature.inputs]
    if isinstance(transform, Penalised):
        pairs = zip(inputs, transform.weights, strict=True)
        weighted = [(item, own) for item, own in pairs if own is not None]
        return fold(weighted, transform.intercept, Column(name=SEQUENCE).of())
    made = transform.of(*inputs)
    return made.named(feature._label) if feature._label else made
