"""Fits each classifier of a config alone, and then the auction, and scores them all."""

import time
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from auction_core._api.errors import ConfigError, DataError
from auction_core._config.document import Source
from auction_core._config.plan import Plan
from auction_core._fitting.units import assign_folds, ways_of
from auction_core._formats.opening import PathLike
from auction_core._formats.tables.reading import Columns, find_column
from auction_core._tasks.auction import Auction
from auction_core._tasks.documents.classifiers import classifiers_of
from auction_core._tasks.documents.config import DocumentConfig
from auction_core._tasks.rows import inputs
from auction_core._tasks.rows.examination import examine_file
from auction_core._tasks.rows.labels import take_single_labels
from auction_core._tasks.rows.texts import LABEL

_TASKS = ("documents", "ratings", "senses")
_PARTS = 5


def compare_classifiers(
    data: PathLike,
    *,
    test: PathLike | None = None,
    config: Source = "documents",
    dictionary: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, dict[str, float]]:
    """The scores and the `seconds` of each classifier of a config, and lastly of the `auction`.

    With no `test` file, a fifth of `data` is held out.
    """
    settings, results = settings or {}, {}
    plan = cast(
        Plan[DocumentConfig], Auction(config, dictionary=dictionary, settings=settings)._plan
    )
    if plan.config.task not in _TASKS:
        raise ConfigError(f"compare works for {', '.join(_TASKS)}, not for {plan.config.task}")
    columns = inputs.load(data, plan.config.data)
    training, held = (columns, test) if test else _split(columns, plan)
    for name in [*classifiers_of(plan), None]:
        chosen = {**settings, "model.classifier": name}
        started = time.perf_counter()
        model = Auction(config, dictionary=dictionary, settings=chosen).fit(training)
        seconds = time.perf_counter() - started
        if not isinstance(held, Columns):
            reading = {key: value for key, value in settings.items() if key == "data.encoding"}
            held = cast(Any, model)._load(held, model._read_options(reading))
        results[name or "auction"] = model.evaluate(held).overall | {"seconds": seconds}
    return results


def _split(columns: Columns, plan: Plan[DocumentConfig]) -> tuple[Columns, Columns]:
    source, options = columns.grid.problems.name, plan.config.data
    target = find_column(columns, options.target or LABEL, source=source)
    if plan.family and plan.family.classes:
        inputs.keep_spellings(columns, target, options)
    take_single_labels(columns, target)
    rows = inputs.labelled_rows(columns, target)
    if len(rows) < 2 * _PARTS:
        raise DataError(f"{source} has too few rows to hold some out; name a file with --test")
    classes = np.unique(columns[target][rows].astype(str), return_inverse=True)[1]
    clusters = ways_of(examine_file(columns.take(rows), plan)[1].training.response)[0]
    held = assign_folds(classes, clusters, len(rows), _PARTS) == 0
    return columns.take(rows[~held]), columns.take(rows[held])
