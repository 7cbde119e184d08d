"""Ends a fit to labelled texts by confirming their words, phrases and rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from auction_core._api.progress import progress
from auction_core._api.response import Response
from auction_core._arrays import as_block, holds_lists, take
from auction_core._fitting.findings.sources import Groups, ideas_of, originals_of, sampled_units
from auction_core._fitting.findings.texts import confirm_texts
from auction_core._fitting.selection import Selector
from auction_core._model.cues import Slot, cues_of_texts
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator
from auction_core._tasks.rows.marks import INDEX, TOKENS

_MOST_TEXTS = 100_000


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
    rows = sampled_units(np.arange(table.rows), _MOST_TEXTS, rules.seed)
    columns = {name: take(table[name], rows) for name in table.names}
    texts = {name: own for name, own in columns.items() if holds_lists(own)}
    if not texts:
        return record
    marks = table[INDEX][rows] if list(texts) == [TOKENS] and INDEX in table else None
    lists = [[tokens or [] for tokens in own] for own in texts.values()]
    with progress("Confirming", total=1):
        cues = cues_of_texts(lists, marks, originals_of(table, rows))
        cues += ideas_of(plan, evaluator, groups, rows)
        others = _controls([own for name, own in columns.items() if name not in texts], len(rows))
        found = confirm_texts(cues, others, response.take(rows), rate=rules.alpha, seed=rules.seed)
    return replace(record, findings=found.noting_sample(len(rows), table.rows, "texts"))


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
