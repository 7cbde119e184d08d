"""Ends a tagger's fit by confirming its words, affixes, shapes and rules."""

from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._api.feature import DOCUMENT, SEQUENCE
from auction_core._api.progress import progress
from auction_core._arrays import take
from auction_core._fitting.findings.sources import Groups, ideas_of, originals_of, sampled_units
from auction_core._fitting.findings.tokens import confirm_tokens
from auction_core._fitting.selection import Selector
from auction_core._model.cues import Slot
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator
from auction_core._tasks.tagging.inputs import WORD
from auction_core._tasks.tagging.tagset import Tagset

_MOST_TOKENS = 400_000


def with_token_findings(
    record: Record,
    selector: Selector[Any],
    evaluator: Evaluator,
    groups: Groups,
    tagset: Tagset,
    states: np.ndarray,
    clusters: np.ndarray,
) -> Record:
    """For the first rows of the evaluator's Table, which have these `states` and `clusters`."""
    if not selector.confirms(record):
        return record
    table, plan, rules = evaluator.table, selector.plan, selector.plan.config.auction
    rows = sampled_units(clusters, _MOST_TOKENS, rules.seed)
    classes = (states[rows] - 1) // 4 % (len(tagset.labels) + 1) if tagset.spans else states[rows]
    with progress("Confirming", total=1):
        tokens = Slot.of(take(table[WORD], rows).tolist())
        found = confirm_tokens(
            tokens,
            tokens.disclosed(table[DOCUMENT][rows], originals_of(table, rows)),
            table[SEQUENCE][rows],
            np.unique(clusters[rows], return_inverse=True)[1],
            classes,
            tagset.labels,
            list(ideas_of(plan, evaluator, groups, rows)),
            rate=rules.alpha,
            seed=rules.seed,
        )
    return replace(record, findings=found.noting_sample(len(rows), len(states), "tokens"))
