"""A tagger's hard rules, which may give labels that training never met."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from auction_core._config.rule_options import Rule
from auction_core._fitting.rules.features import RuleFeatures
from auction_core._fitting.rules.hard import with_overrides
from auction_core._formats.problems import quote_all
from auction_core._formats.text.schemes import OUTSIDE
from auction_core._model.record import Record
from auction_core._recipes.ceiling import OVERWHELMING
from auction_core._tasks.tagging.tagset import Tagset


def check_labels(rules: Iterable[Rule], tagset: Tagset) -> None:
    """A new label is allowed, but not one that is a known one spelt otherwise."""
    known = {label.casefold(): label for label in (*tagset.names[:1], *tagset.labels)}
    for rule in rules:
        if rule.options.hard and (label := str(rule.options.label)) not in known.values():
            bare = re.sub(r"^[BIES]-", "", label) if tagset.spans else label
            if (meant := known.get(bare.casefold(), bare)) != label:
                raise rule.error(f"write the label {label!r} as {meant!r}")


def with_hard_rules(record: Record, rules: RuleFeatures, tagset: Tagset) -> Record:
    hard = [(str(rule.options.label), feature) for rule, feature in rules.hard(exclusive=True)]
    known = {*tagset.labels, *tagset.names[:1]}
    if new := sorted({label for label, _ in hard} - known):
        logging.getLogger("auction").info("only hard rules give the labels %s", quote_all(new))
        record = _widened(record, tagset := Tagset((*tagset.labels, *new), tagset.spans))
    return with_overrides(record, [(feature, _weights(label, tagset)) for label, feature in hard])


def _weights(label: str, tagset: Tagset) -> np.ndarray:
    """Of a match's three columns: 1 for the state that suits a token, and at most 0 for others."""
    weights = np.zeros((3, len(tagset.names)))
    if not tagset.spans or label == OUTSIDE:
        weights[0, tagset.names.index(label)] = 1
        return weights
    first = 1 + 4 * tagset.labels.index(label)
    # The columns are in, begins and ends, and the states begin, inside, end and single.
    weights[:, first : first + 4] = [[0, 1, 0, -1], [1, -1, -1, 1], [-1, -1, 1, 1]]
    return weights


def _widened(record: Record, tagset: Tagset) -> Record:
    """The record with more states at the end, which no term but a hard rule can bring about."""
    assert record.chain
    known, more = len(record.intercept), len(tagset.names) - len(record.intercept)

    def padded(weights: np.ndarray) -> np.ndarray:
        return np.pad(weights, [(0, 0), (0, more)])

    transitions = np.where(tagset.legal(), 0, -np.inf).astype(record.chain.transitions.dtype)
    old = [*range(known), len(tagset.names)]  # The sentence's edge is last.
    transitions[np.ix_(old, old)] = record.chain.transitions
    return replace(
        record,
        labels=tagset.names,
        intercept=np.pad(record.intercept, (0, more), constant_values=-OVERWHELMING / 2),
        weights=tuple(map(padded, record.weights)),
        background=tuple((feature, padded(own)) for feature, own in record.background),
        chain=record.chain.model_copy(update={"labels": tagset.labels, "transitions": transitions}),
    )
