"""Fits the model of a table."""

from dataclasses import replace
from typing import Any

from auction_core._api.evaluator import Evaluator
from auction_core._api.feature import columns_used
from auction_core._api.table import Table
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.final.nuisance import with_family_fitted
from auction_core._fitting.final.shrinkage import Shrinkage
from auction_core._fitting.selection import Selector
from auction_core._model.record import Record
from auction_core._tasks.rows import inputs
from auction_core._tasks.rows.assessment import profiled
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.rows.response import in_declared_order
from auction_core._tasks.rows.schema import schema_of
from auction_core._tasks.table import wide
from auction_core._tasks.table.census import with_census
from auction_core._tasks.table.config import TableConfig
from auction_core._tasks.table.stability import with_stability


def train(data: Any, selector: Selector[TableConfig]) -> Record:
    config = selector.plan.config
    if not isinstance(data, Training):
        columns = inputs.load(data, config.data)
        last, family = list(columns)[-1], selector.plan.family
        if hasattr(data, "iloc"):
            family = in_declared_order(family, data.get(config.data.target or last))
        data = inputs.read_training(columns, last, config.data, family)
    return with_stability(_train, data, selector)


def _train(data: Training, selector: Selector[TableConfig]) -> Record:
    config = selector.plan.config
    training = wide.packed(data, config.data.force)
    table, response = Table(training.columns, hidden=training.hidden), training.response
    proceeds = selector.select(Dataset(table, training.family, response))
    record = selector.finish(proceeds, Shrinkage(enabled=config.model.shrinkage))
    evaluator = proceeds.fit.evaluator
    record = with_family_fitted(record, response, evaluator)
    if training.packed:
        record, used = wide.unpacked(record, training)
        training = replace(training, columns=training.columns | used)
        evaluator = Evaluator(Table(training.columns))
    schema = schema_of(training, columns_used(record.features), config.data.weight)
    record = profiled(replace(record, schema=schema), response, evaluator)
    record = with_census(record, data, evaluator)
    return record.clipped(training.family.bounds(response))
