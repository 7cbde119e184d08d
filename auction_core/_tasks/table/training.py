"""Fits the model of a table."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from auction_core._api.errors import ConfigError
from auction_core._api.feature import columns_used
from auction_core._api.final import FinalFit
from auction_core._distributed.whole import Whole
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.final.joint import Joint
from auction_core._fitting.final.nuisance import with_family_fitted
from auction_core._fitting.final.shrinkage import Shrinkage
from auction_core._fitting.final.tariff.fit import Tabulated
from auction_core._fitting.selection import Selector
from auction_core._formats.problems import quote
from auction_core._formats.tables.cells import kind_of
from auction_core._formats.tables.reading import find_column
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.table import Table
from auction_core._tasks.rows import inputs
from auction_core._tasks.rows.assessment import profiled
from auction_core._tasks.rows.examination import examined, examined_sample
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.rows.response import in_order_of
from auction_core._tasks.rows.schema import ranges_of, schema_of
from auction_core._tasks.table import amounts, wide
from auction_core._tasks.table.baselines import with_baseline
from auction_core._tasks.table.census import with_census
from auction_core._tasks.table.config import TableConfig
from auction_core._tasks.table.confirmation import with_findings
from auction_core._tasks.table.earlier import Earlier
from auction_core._tasks.table.parts import coverage
from auction_core._tasks.table.parts.intake import read_in_parts
from auction_core._tasks.table.parts.schema import of_all_rows
from auction_core._tasks.table.room import check_room
from auction_core._tasks.table.stability import with_stability


def train(data: Any, selector: Selector[TableConfig]) -> Record:
    config = selector.plan.config
    if context := selector.context:
        coverage.check_fit(selector, context)
        sample, whole = read_in_parts(data, selector, context)
        if whole and len(whole.sample_rows) < whole.pool.rows:
            return _train(examined_sample(sample, config.data), selector, whole)
        # Parts cannot allow for dependent rows, but here the sample holds every row.
        sample = examined(sample, config.data)
        if sample.response.dependence or not whole:
            context.release()
            return _train(sample, selector)
        return _train(sample, selector, whole)
    if not isinstance(data, Training):
        check_room(data, config.data)
        columns = inputs.load(data, config.data)
        last, family = list(columns)[-1], selector.plan.family
        target = find_column(columns, config.data.target or last, source=columns.grid.problems.name)
        family = in_order_of(family, columns.grid.orders.get(target))
        data = examined(inputs.read_training(columns, last, config.data, family), config.data)
    return with_stability(_train, data, selector)


def _train(data: Training, selector: Selector[TableConfig], whole: Whole | None = None) -> Record:
    config = selector.plan.config
    options, signs = config.model, _signs(data, config.model.monotone)
    if options.sort_columns:
        data = replace(data, columns={k: data.columns[k] for k in sorted(data.columns, key=_place)})
    if options.tables and (classes := data.family.width(data.response)) > 1:
        raise ConfigError(
            f"a tariff has one score, but {quote(data.response.name)} has {classes:,} classes; "
            "if they have an order, set model.family=ordinal"
        )
    earlier = Earlier.of(options, data, selector.plan.registry)
    unpacked = data.columns if options.tables else [*config.data.force, *signs, *earlier.columns]
    training = wide.packed(data, unpacked)
    table = Table(
        training.columns,
        hidden=training.hidden,
        monotone=signs,
        locators=training.response.locators,
    )
    response = training.response
    fitted_to, loading = amounts.capped(training.family, response, options.cap)
    dataset = Dataset(
        table, training.family, earlier.offset(fitted_to, table), locked=earlier.locked
    )
    dataset = replace(dataset, whole=whole) if whole else dataset
    result = selector.select(dataset, blend=not (options.tables or options.final))
    record = selector.finish(result, _final_fit(config, training, earlier))
    record = amounts.loaded(earlier.joined(record), loading)
    evaluator = result.fit.evaluator
    record = with_family_fitted(record, response, evaluator)
    if training.packed:
        record, used = wide.unpacked(record, training)
        training = replace(training, columns=training.columns | used)
        evaluator = Evaluator(Table(training.columns))
    used_columns = sorted(columns_used(record.features))
    schema = schema_of(training, used_columns, config.data.weight)
    schema = schema.model_copy(update={"ranges": ranges_of(training, used_columns)})
    if whole and len(whole.sample_rows) < whole.pool.rows:
        schema = of_all_rows(schema, whole.pool)
    record = profiled(replace(record, schema=schema), response, evaluator)
    record = with_census(record, data, evaluator)
    record = with_baseline(record, training, evaluator)
    if not (record.clip or record.tariff):
        record = record.clipped(training.family.bounds(whole.response if whole else response))
    if selector.context:
        selector.context.release()  # The findings are the sample's, and need the workers' memory.
    return with_findings(record, training, result) if selector.confirms(record) else record


def _final_fit(config: TableConfig, training: Training, earlier: Earlier) -> FinalFit:
    options, ridge = config.model, config.auction.ridge
    if options.tables:
        return Tabulated(
            shrink=options.shrinkage,
            ridge=ridge,
            max_cells=options.max_cells,
            exposure=training.roles.get("exposure"),
            inherited=earlier.tables,
            stand_ins=earlier.locked,
        )
    if options.joint or options.monotone:
        return Joint(shrink=options.shrinkage, prune=options.prune, ridge=ridge)
    return Shrinkage(enabled=options.shrinkage)


def _signs(training: Training, directions: Mapping[str, str]) -> dict[str, int]:
    """`model.monotone`, checked against the data, with its columns named as the data names them."""
    if directions and training.family.width(training.response) > 1:
        raise ConfigError("model.monotone needs a response with an order, not several classes")
    signs = {}
    for written, direction in directions.items():
        name = find_column(training.columns, written, source="model.monotone: the data")
        if kind_of(training.columns[name]) != "number":
            raise ConfigError(f"model.monotone names {quote(name)}, which does not hold numbers")
        signs[name] = 1 if direction == "increasing" else -1
    return signs


def _place(name: str) -> tuple[list[Any], str]:
    """Digits count as numbers, so that x2 comes before x10."""
    pieces = re.split(r"([0-9]+)", name)
    return [(len(piece), piece) if at % 2 else piece for at, piece in enumerate(pieces)], name
