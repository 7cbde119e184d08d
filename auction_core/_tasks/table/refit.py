"""Gives a table's model new coefficients on new data. Its terms, cells and edits stay."""

from dataclasses import replace

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.feature import columns_used
from auction_core._fitting.final.nuisance import with_family_fitted
from auction_core._fitting.final.refit import refitted_tariff, refitted_terms
from auction_core._fitting.final.tariff.estimation import Experience
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.grid import name_key
from auction_core._formats.tables.reading import Columns
from auction_core._model.history import Event
from auction_core._model.profile import Profile
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.table import Table
from auction_core._tasks.rows import inputs
from auction_core._tasks.rows.assessment import profiled
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.rows.readers import ROW
from auction_core._tasks.rows.schema import ranges_of
from auction_core._tasks.table import amounts
from auction_core._tasks.table.baselines import with_baseline
from auction_core._tasks.table.census import with_census
from auction_core._tasks.table.config import FamilyData
from auction_core._tasks.table.moves import moves


def refit(old: Record, columns: Columns, source: str | None) -> Record:
    """The findings and the stability were of other rows, so the new model has none."""
    assert old.schema
    training, options = _training(old, columns), old.config["model"]
    response, names = training.response, {name_key(name): name for name in training.columns}
    directions = (options.get("monotone") or {}).items()
    signs = {names.get(name_key(k), k): 1 if way == "increasing" else -1 for k, way in directions}
    evaluator = Evaluator(Table(training.columns, monotone=signs))
    fitted_to, loading = amounts.capped(training.family, response, options.get("cap"))
    ridge = old.config["auction"]["ridge"]
    data = Experience(evaluator, training.family, fitted_to, training.roles.get("exposure"), ridge)
    new = replace(old, family=training.family, findings=None, stability=None, estimates=None)
    if old.tariff:
        new = new.with_tariff(refitted_tariff(old.tariff, data))
    else:
        new = refitted_terms(new, data, shrink=options.get("shrinkage", True))
        new = replace(new, clip=None).clipped(
            old.profile.bounds or training.family.bounds(response)
        )
    new = with_family_fitted(amounts.loaded(new, loading), response, evaluator)
    ranges = ranges_of(training, columns_used(new.features))
    schema = old.schema.model_copy(update={"ranges": ranges})
    new = replace(new, schema=schema, profile=Profile(bounds=old.profile.bounds), rules=None)
    new = with_baseline(profiled(new, response, evaluator), training, evaluator)
    census = with_census(new, training, evaluator).census
    changes = tuple(moves(old, new, evaluator, response))
    event = Event(action="refitted", data=source, rows=len(response.values), changes=changes)
    return replace(new, census=census, history=old.history.then(event))


def _training(record: Record, columns: Columns) -> Training:
    """The columns that the model knows of, in the roles that they had."""
    schema, saved = record.schema, record.config["data"]
    assert schema
    keys = ("cluster", "weight", "exposure", "offset", "event", "strata")
    options = FamilyData.model_validate({key: saved.get(key) for key in keys})
    named = [schema.target, options.weight or "", *options.clusters(), *options.roles().values()]
    known = {
        *map(
            name_key, [*named, *schema.kinds, *(record.baseline.columns if record.baseline else ())]
        )
    }
    others = [name for name in columns if name_key(name) not in known]
    columns = columns.without(others)
    for name in list(columns):
        columns[name] = columns[name]  # Reads what was left unread.
    columns[ROW] = np.arange(len(columns.grid.lines), dtype=float)
    training = inputs.training_of(columns, schema.target, options, record.family)
    if (labels := [*map(as_text, training.response.labels)]) != [*map(as_text, record.labels)]:
        raise DataError(
            f"the model has the classes {quote_all(map(as_text, record.labels))}, and a refit "
            f"needs the same, but {quote(schema.target)} has {quote_all(labels)}"
        )
    response = replace(training.response, labels=record.labels)
    return replace(training, response=response, hidden=training.hidden | {ROW})
