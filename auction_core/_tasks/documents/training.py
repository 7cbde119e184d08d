"""Fits the models of labelled texts."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.feature import Column, Transform, columns_used
from auction_core._config.plan import Plan
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.final.blend import Blend
from auction_core._fitting.rules import hard
from auction_core._fitting.selection import AuctionResult, Selector
from auction_core._formats.problems import quote_all
from auction_core._model.preparation import Tokens
from auction_core._model.record import Record
from auction_core._recipes.marks import RAW
from auction_core._recipes.table import Table
from auction_core._tasks.documents import privacy
from auction_core._tasks.documents.classifiers import trimmed
from auction_core._tasks.documents.config import DocumentConfig, DocumentData
from auction_core._tasks.documents.scope import with_ceiling
from auction_core._tasks.rows import inputs, texts
from auction_core._tasks.rows.assessment import profiled
from auction_core._tasks.rows.confirmation import with_text_findings
from auction_core._tasks.rows.examination import examined
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.rows.schema import schema_of


def train(data: Any, selector: Selector[DocumentConfig]) -> Record:
    options = selector.plan.config.data
    columns = inputs.load(data, options)
    training = inputs.read_training(columns, texts.LABEL, options, selector.plan.family)
    split = texts_of(training, options)
    record = fit_texts(examined(training, options, split), selector, split=split)[0]
    values = training.response.values
    return record if record.labels else record.clipped([values.min(), values.max()])


def fit_texts(
    training: Training,
    selector: Selector[Any],
    *,
    split: Collection[str] = (),
    needed: Collection[str] = (),
    dtype: type = np.float64,
    originals: np.ndarray | None = None,
    confirm: bool = True,
) -> tuple[Record, AuctionResult]:
    """Tokenise the columns in `split`, hold the auction, and blend what it accepts.

    Later data must have the `needed` columns, whether or not a term uses them. `originals` is as
    in a Table, if the rows are not the documents.
    """
    selector.plan = trimmed(selector.plan)
    config, response = selector.plan.config, training.response
    table = table_of(training, selector.plan, split, originals)
    result = selector.select(Dataset(table, training.family, response, dtype))
    shift = config.model.classifier is None or not response.labels
    blend = Blend(ridge=config.model.ridge, shift=shift, locked=config.auction.locked)
    record = profiled(selector.finish(result, blend), response, result.fit.evaluator)
    record = with_ceiling(record, selector.plan, result)
    if confirm:
        record = with_text_findings(record, selector, result.fit.evaluator, result.groups, response)
    return reading_texts(record, training, split, needed), result


def texts_of(training: Training, options: DocumentData) -> list[str]:
    """The columns that hold text."""
    shown = {k: v for k, v in training.columns.items() if k not in training.hidden}
    return texts.text_columns(shown, options.text)


def table_of(
    training: Training, plan: Plan[Any], split: Collection[str], originals: np.ndarray | None = None
) -> Table:
    columns = texts.tokenized(training.columns, split, plan.tokenizer)
    if split and not any(any(columns[name]) for name in split):
        raise DataError(f"there is nothing to learn: every text in {quote_all(split)} is empty")
    plan.config.model.check_labels(training.response.labels)
    hard.check_labels(plan.rules, training.response.labels)
    raw = {RAW + name: training.columns[name] for name in split if plan.rules}
    columns, hidden = columns | raw, training.hidden.union(raw)
    if not plan.config.private:
        return Table(columns, hidden=hidden)
    return privacy.private_table(columns, hidden, plan.config.data.force, originals)


def reading_texts(
    record: Record, training: Training, split: Collection[str], needed: Collection[str] = ()
) -> Record:
    """The record of a fit to tokens, made to read later data as it comes."""
    read = (name.removeprefix(RAW) for name in columns_used(record.features))
    used, weight = {*read, *needed}, record.config["data"].get("weight")
    schema = schema_of(training, used, weight, split)
    schema = privacy.private_schema(schema, training) if record.config["private"] else schema
    record = replace(record, schema=schema)
    steps: dict[str, Transform] = dict.fromkeys(split, Tokens(tokenizer=record.tokenizer))
    return record.on_raw_columns(steps | {RAW + name: Column(name=name) for name in split})
