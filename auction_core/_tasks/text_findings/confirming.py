"""Ends the fit of a text task by confirming its words, phrases, affixes, shapes and rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from auction_core._api.feature import DOCUMENT, SEQUENCE, Feature
from auction_core._api.progress import progress
from auction_core._api.response import Response
from auction_core._arrays import as_block, take
from auction_core._config.plan import Plan
from auction_core._config.rules.bidding import TESTED
from auction_core._fitting.findings.texts import confirm_texts
from auction_core._fitting.findings.tokens import confirm_tokens
from auction_core._fitting.selection import Selector
from auction_core._model.cues import LIST, RULE, Cues, Slot, cues_of_texts
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.table import Table
from auction_core._tasks.rows.marks import INDEX, TOKENS
from auction_core._tasks.tagging.inputs import WORD
from auction_core._tasks.tagging.tagset import Tagset

_MOST_TEXTS, _MOST_TOKENS = 100_000, 400_000
_RULE_COLUMNS = 30

Groups = Mapping[str, Sequence[Feature]]


def with_text_findings(
    record: Record,
    selector: Selector[Any],
    evaluator: Evaluator,
    groups: Groups,
    response: Response,
) -> Record:
    """For rows that have lists of tokens, and perhaps other columns."""
    if not selector.confirms(record):
        return record
    table, plan, rules = evaluator.table, selector.plan, selector.plan.config.auction
    rows = _sampled(np.arange(table.rows), _MOST_TEXTS, rules.seed)
    columns = {name: take(table[name], rows) for name in table.names}
    texts = {name: own for name, own in columns.items() if _holds_lists(own)}
    if not texts:
        return record
    marks = table[INDEX][rows] if list(texts) == [TOKENS] and INDEX in table else None
    lists = [[tokens or [] for tokens in own] for own in texts.values()]
    with progress("Confirming", total=1):
        cues = cues_of_texts(lists, marks, _originals(table, rows))
        cues += _ideas(plan, evaluator, groups, rows)
        others = _controls([own for name, own in columns.items() if name not in texts], len(rows))
        found = confirm_texts(cues, others, response.take(rows), rate=rules.alpha, seed=rules.seed)
    return replace(record, findings=found.noting_sample(len(rows), table.rows, "texts"))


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
    rows = _sampled(clusters, _MOST_TOKENS, rules.seed)
    classes = (states[rows] - 1) // 4 % (len(tagset.labels) + 1) if tagset.spans else states[rows]
    with progress("Confirming", total=1):
        tokens = Slot.of(take(table[WORD], rows).tolist())
        found = confirm_tokens(
            tokens,
            tokens.disclosed(table[DOCUMENT][rows], _originals(table, rows)),
            table[SEQUENCE][rows],
            np.unique(clusters[rows], return_inverse=True)[1],
            classes,
            tagset.labels,
            list(_ideas(plan, evaluator, groups, rows)),
            rate=rules.alpha,
            seed=rules.seed,
        )
    return replace(record, findings=found.noting_sample(len(rows), len(states), "tokens"))


def _sampled(units: np.ndarray, most: int, seed: int) -> np.ndarray:
    """The rows of whole units, drawn at random, up to about so many rows."""
    if len(units) <= most:
        return np.arange(len(units))
    places = np.random.default_rng([seed, 5]).permutation(units.max() + 1)[units]
    return np.flatnonzero(places <= np.partition(places, most)[most])


def _originals(table: Table, rows: np.ndarray) -> np.ndarray | None:
    return None if table.originals is None else table.originals[rows]


def _holds_lists(values: np.ndarray) -> bool:
    return values.dtype == object and any(isinstance(value, list) for value in values)


def _ideas(
    plan: Plan[Any], evaluator: Evaluator, groups: Groups, rows: np.ndarray
) -> Iterator[Cues]:
    """The user's rules and lists. One that gives a number is present where that is high."""
    listing = [name for name, own in plan.featurizers.items() if own.marks_a_list]
    lists = [block[0].named(block.name) for name in listing for block in groups[name]]
    for kind, features in ((RULE, groups.get(TESTED, ())), (LIST, lists)):
        for feature in features:
            columns = list(feature[:_RULE_COLUMNS])
            values = as_block(evaluator.rows(feature[:_RULE_COLUMNS], rows))
            values = values.toarray() if sparse.issparse(values) else values
            in_unit_range = ((values >= 0) & (values <= 1)).all(axis=0)
            high = values > np.where(in_unit_range, 0.5, np.median(values, axis=0))
            names = [feature.name] if feature.width == 1 else [own.name for own in columns]
            yield Cues(kind, names, sparse.csc_array(high, dtype=np.float32))


def _controls(columns: Sequence[np.ndarray], rows: int) -> Any:
    """A sparse block with each number or date standardised, and each factor's indicators."""
    blocks = [sparse.csr_array((rows, 0), dtype=np.float32)]
    for values in columns:
        if values.dtype == object:
            blocks.append(Slot.of(str(value or "") for value in values).cues("").present)
        elif not (gaps := np.isnan(values := as_block(values))).all(axis=0).any():
            numbers = np.where(gaps, np.nan, values.astype(float))
            spread = np.nanstd(numbers, axis=0)
            scaled = (numbers - np.nanmean(numbers, axis=0)) / np.where(spread > 0, spread, 1)
            blocks.append(sparse.csr_array(np.nan_to_num(scaled).clip(-4, 4)))
    return sparse.hstack(blocks, format="csr")
