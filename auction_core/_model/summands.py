"""A model's score as a flat sum."""

from collections.abc import Iterable

import numpy as np

from auction_core._api.feature import Feature
from auction_core._model.record import Record
from auction_core._recipes.linear import Combine, HeldOut, by_block

Weighted = tuple[Feature, np.ndarray]


def summands(record: Record) -> tuple[np.ndarray, list[Weighted]]:
    """A constant, and blocks with their weights. A term that is a sum itself is taken apart."""
    constant, found = record.intercept.astype(float), list[Weighted]()

    def add(terms: Iterable[Weighted]) -> None:
        for feature, weights in by_block(terms, np.dtype(float)).items():
            transform = feature.transform
            if isinstance(transform, HeldOut) and not transform.contrast:
                add([(feature.inputs[0], weights)])
            elif isinstance(transform, Combine):
                constant[:] += transform.intercept @ weights
                inner = [weights if w is None else w @ weights for w in transform.weights]
                add(zip(feature.inputs, inner, strict=True))
            else:
                found.append((feature, weights))

    add(record.weighted)
    return constant, list(by_block(found, np.dtype(float)).items())
