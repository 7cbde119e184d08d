"""Hard rules, which join a finished model as terms that outweigh all the others."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._api.feature import Feature, in_order
from auction_core._api.term import Term
from auction_core._api.view import unknown
from auction_core._config.rule_options import Rule
from auction_core._fitting.rules.features import RuleFeatures
from auction_core._formats.tables.cells import as_text
from auction_core._model.record import Record
from auction_core._plugins.discovery import DISTRIBUTION
from auction_core._recipes.ceiling import OVERWHELMING


def check_labels(rules: Iterable[Rule], labels: Sequence[Any]) -> None:
    """A classifier can give only the labels that it was trained on."""
    known = list(map(as_text, labels))
    for rule in rules:
        if rule.options.hard and not known:
            raise rule.error("a hard rule gives a label, and this model predicts a number")
        if rule.options.hard and rule.options.label not in known:
            raise rule.error(unknown("label", str(rule.options.label), known))


def with_hard_labels(record: Record, rules: RuleFeatures, *, exclusive: bool) -> Record:
    """If a text has one label, the first hard rule that fires gives it."""
    known, width = list(map(as_text, record.labels)), len(record.intercept)
    # The one score of two classes is the second's.
    scores = np.array([[-1.0], [1.0]]) if width < len(known) else np.eye(width)
    weighted = [
        (feature, scores[[known.index(str(rule.options.label))]])
        for rule, feature in rules.hard(exclusive=exclusive)
    ]
    return with_overrides(record, weighted)


def with_overrides(record: Record, weighted: Sequence[tuple[Feature, np.ndarray]]) -> Record:
    """The record with an untested term for each Feature, whose weights are in units that win."""
    features, dtype = [feature for feature, _ in weighted], record.intercept.dtype
    kinds = {step.transform.kind: DISTRIBUTION for step in in_order(features)}
    return replace(
        record,
        terms=(*map(Term, features), *record.terms),
        weights=(*((OVERWHELMING * own).astype(dtype) for _, own in weighted), *record.weights),
        providers=kinds | record.providers,
    )
