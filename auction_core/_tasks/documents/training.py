"""Fits the models of labelled texts."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.feature import columns_used
from auction_core._api.table import Table
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.final.blend import Blend
from auction_core._fitting.selection import Proceeds, Selector
from auction_core._formats.problems import quote_all
from auction_core._model.preparation import Tokens
from auction_core._model.record import Record
from auction_core._tasks.documents.classifiers import trimmed
from auction_core._tasks.documents.config import DocumentConfig
from auction_core._tasks.rows import inputs, texts
from auction_core._tasks.rows.assessment import profiled
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.rows.schema import schema_of


def train(data: Any, selector: Selector[DocumentConfig]) -> Record:
    options = selector.plan.config.data
    columns = inputs.load(data, options)
    training = inputs.read_training(columns, texts.LABEL, options, selector.plan.family)
    shown = {k: v for k, v in training.columns.items() if k not in training.hidden}
    names = texts.text_columns(shown, options.text)
    record, values = fit_texts(training, selector, split=names)[0], training.response.values
    return record if record.labels else record.clipped([values.min(), values.max()])


def fit_texts(
    training: Training,
    selector: Selector[Any],
    *,
    split: Collection[str] = (),
    needed: Collection[str] = (),
    dtype: type = np.float64,
) -> tuple[Record, Proceeds]:
    """Tokenise the columns in `split`, hold the auction, and blend what it accepts.

    Later data must have the `needed` columns, whether or not a term uses them.
    """
    selector.plan = trimmed(selector.plan)
    config, response = selector.plan.config, training.response
    columns = texts.tokenized(training.columns, split, selector.plan.tokenizer)
    if split and not any(any(columns[name]) for name in split):
        raise DataError(f"there is nothing to learn: every text in {quote_all(split)} is empty")
    table = Table(columns, hidden=training.hidden)
    proceeds = selector.select(Dataset(table, training.family, response, dtype))
    shift = config.model.classifier is None or not response.labels
    blend = Blend(ridge=config.model.ridge, shift=shift, locked=config.auction.locked)
    record = selector.finish(proceeds, blend)
    used = {*columns_used(record.features), *needed}
    record = replace(record, schema=schema_of(training, used, config.data.weight, split))
    record = profiled(record, response, proceeds.fit.evaluator)
    return record.on_raw_columns(dict.fromkeys(split, Tokens(tokenizer=record.tokenizer))), proceeds
