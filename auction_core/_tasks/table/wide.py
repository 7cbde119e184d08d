"""Holds the many columns of a wide table as one block, for the length of the auction.

The block is only a way to score candidates quickly. The finished model names single columns, so
it needs no more of later data than any other model does.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from auction_core._api.feature import Column, Feature, Pick, columns_used, stack
from auction_core._api.term import Term
from auction_core._arrays import dense
from auction_core._model.preparation import Fill
from auction_core._model.record import Record
from auction_core._recipes.evaluator import picked_columns
from auction_core._tasks.rows.inputs import Training

BLOCK = "<numbers>"
WIDE = 2_000
"""A table with more complete numeric columns than this is wide."""
_PICKED = re.compile(rf"{BLOCK}#(\d+)")


def packed(training: Training, keep: Collection[str]) -> Training:
    """Put a wide table's complete numeric columns, but for `keep`, in a block, and hide them."""
    columns, apart = training.columns, {*training.hidden, *keep}
    if len(columns) <= WIDE:
        return training
    names = [
        name
        for name, values in columns.items()
        if name not in apart and values.dtype.kind == "f" and not np.isnan(values).any()
    ]
    if len(names) <= WIDE:
        return training
    block = np.array([columns[name] for name in names]).T
    hidden = training.hidden | set(names)
    return replace(training, columns=columns | {BLOCK: block}, hidden=hidden, packed=names)


def unpacked(record: Record, training: Training) -> tuple[Record, dict[str, np.ndarray]]:
    """The record with the block's columns under their own names, in its terms and its ledger,
    and the training values of those that it uses."""
    names = training.packed

    def column(index: int) -> Feature:
        return Column(name=names[index]).of()

    @cache
    def rebuilt(feature: Feature) -> Feature:
        if _is_block(feature):
            return stack([column(index) for index in range(len(names))])
        if isinstance(feature.transform, Pick) and _is_block(feature.inputs[0]):
            return stack([column(index) for index in picked_columns(feature)])
        made = feature.transform.of(*map(rebuilt, feature.inputs))
        return made.named(renamed(feature._label)) if feature._label else made

    @cache
    def renamed(text: str) -> str:
        return _PICKED.sub(lambda match: names[int(match[1])], text)

    record.ledger.candidates = list(map(renamed, record.ledger.candidates))
    record.ledger.reads = [
        frozenset(map(renamed, read)).union(names if BLOCK in read else ()) - {BLOCK}
        for read in record.ledger.reads
    ]
    terms = tuple(replace(term, feature=rebuilt(term.feature)) for term in record.terms)
    values = used(terms, training)
    fills = {name: Fill(value=float(np.median(column))) for name, column in values.items()}
    return replace(record, terms=terms).on_raw_columns(fills), values


def used(terms: Sequence[Term], training: Training) -> dict[str, np.ndarray]:
    """The training values of each packed column that unpacked terms use."""
    names = columns_used(term.feature for term in terms)
    return {
        name: dense(training.columns[BLOCK][:, [index]])
        for index, name in enumerate(training.packed)
        if name in names
    }


def _is_block(feature: Feature) -> bool:
    return isinstance(feature.transform, Column) and feature.transform.name == BLOCK
