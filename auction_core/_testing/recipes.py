"""The checks on what a featurizer or an expert gives. Each yields the faults that it finds."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from auction_core._api.errors import ConfigError, PluginError
from auction_core._api.feature import DOCUMENT, in_order
from auction_core._api.final import Coefficients
from auction_core._api.plugin import Expert
from auction_core._fitting.finish import record_of
from auction_core._model.parts import Schema
from auction_core._model.storage import load_record, save_record
from auction_core._plugins.registry import Registry
from auction_core._recipes.table import Table
from auction_core._testing.samples import part_of, unfamiliar
from auction_core._testing.trial import Trial
from auction_core._testing.values import is_numeric, same, values_of

_ALONE_DOCUMENTS = 4


def deterministic(trial: Trial, fresh: Table) -> Iterator[str]:
    again = Trial.of(trial.component, fresh, trial.plan)
    if again.features != trial.features:
        yield (
            "a second run with the same seed gave other Features; draw only from view.rng, and "
            "keep notes only in view.state; a learner draws from lesson.rng"
        )
        return
    first, second = (values_of(trial.features, trial.table) for _ in range(2))
    for feature, a, b in zip(trial.features, first, second, strict=True):
        if not same(a, b):
            yield f"{feature.name} gave other values when it was computed again"


def responses(trial: Trial) -> Iterator[str]:
    """A learner serves every sort of response, or says with a ConfigError that it does not."""
    for classes, name in ((0, "a number"), (3, "three classes")):
        try:
            other = Trial.of(trial.component, trial.table, trial.plan, classes)
        except PluginError as error:
            if not isinstance(error.__cause__, ConfigError):
                yield f"for {name}, {error}"
        else:
            yield from finite(other)


def finite(trial: Trial) -> Iterator[str]:
    """A featurizer may give text for another to build on, but a candidate must be numbers."""
    for feature, values in zip(trial.features, values_of(trial.features, trial.table), strict=True):
        if is_numeric(values) and not np.isfinite(values).all():
            yield f"{feature.name} has values that are NaN or infinite"
        elif not is_numeric(values) and isinstance(trial.component, Expert):
            yield f"{feature.name} holds text or dates, not numbers"


def read_only(trial: Trial, fresh: Table) -> Iterator[str]:
    """A plain write raises. This finds the rest, such as a change to a list of tokens."""
    values_of(trial.features, trial.table)
    for name in fresh.all_names:
        if not same(fresh[name], trial.table[name]):
            yield f"the column {name!r} was changed; copy it first"


def saving(trial: Trial) -> Iterator[str]:
    registry = trial.plan.registry
    transforms = {type(item.transform): item.transform for item in in_order(trial.features)}
    unregistered = [kind for kind in transforms if _missing(kind, registry)]
    for item in transforms.values():
        if not re.search(r"\.v\d+$", item.kind):
            yield f"the kind {item.kind!r} must end in a version, such as .v1"
    if not _missing(type(trial.component), registry):
        for kind in unregistered:
            yield f"auction_components() must also return {kind.__name__}, or models cannot load"
    background = [(feature, np.zeros((feature.width, 1))) for feature in trial.features]
    held = trial.result
    fitted = Coefficients(intercept=np.zeros(1), weights=(), terms=(), background=background)
    record = record_of(trial.plan, held.data, fitted, held.ledger, held.stopped)
    record = replace(record, schema=Schema(target="y", kinds={}, levels={}))
    with tempfile.TemporaryDirectory() as folder:
        save_record(record, path := Path(folder, "saved.model"))
        loaded = [feature for feature, _ in load_record(path, Registry(transforms)).background]
    before, after = (values_of(features, trial.table) for features in (trial.features, loaded))
    for feature, a, b in zip(trial.features, before, after, strict=True):
        if not same(a, b):
            yield f"{feature.name} has other values once loaded; keep all that was learnt in fields"


def unseen(trial: Trial) -> Iterator[str]:
    later = values_of(trial.features, unfamiliar(trial.table))
    for feature, values in zip(trial.features, later, strict=True):
        if is_numeric(values) and not np.isfinite(values).all():
            yield (
                f"{feature.name} is not finite on data with new levels, gaps, zeros or values "
                "out of the training range"
            )


def alone(trial: Trial) -> Iterator[str]:
    batch, ids = values_of(trial.features, trial.table), trial.table[DOCUMENT]
    documents = np.unique(ids)
    for document in documents[:: -(-len(documents) // _ALONE_DOCUMENTS)]:
        rows = np.flatnonzero(ids == document)
        own = values_of(trial.features, part_of(trial.table, rows))
        for feature, together, apart in zip(trial.features, batch, own, strict=True):
            if not same(together, apart, rows=rows):
                yield (
                    f"{feature.name} has other values for a document alone than in a batch; "
                    "learn from view.values, never in apply"
                )


def _missing(component: type, registry: Registry) -> bool:
    """Whether no plugin registers the class."""
    return all(entry.component is not component for entry in registry.entries())
