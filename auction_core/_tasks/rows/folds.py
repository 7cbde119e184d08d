"""Folds of a table's rows."""

from typing import Any

import numpy as np

from auction_core._config.plan import Plan
from auction_core._fitting.units import assign_folds, unit_name, ways_of
from auction_core._formats.tables.reading import find_column
from auction_core._tasks.folds import Cut
from auction_core._tasks.rows import inputs
from auction_core._tasks.rows.dependence.probes import codes_of
from auction_core._tasks.rows.examination import examine_file
from auction_core._tasks.rows.texts import LABEL


def cut(data: Any, plan: Plan[Any], count: int) -> Cut:
    """Rows that depend on each other share a fold, and each response is dealt out evenly."""
    config = plan.config
    columns, options = inputs.load(data, config.data), config.data
    usual = list(columns)[-1] if config.task == "table" else LABEL
    target = find_column(columns, options.target or usual, source=columns.grid.problems.name)
    if plan.family and plan.family.classes:
        inputs.keep_spellings(columns, target, options)
    rows, found = examine_file(columns, plan)
    response = found.training.response
    values, units = codes_of(response.values), ways_of(response)[0]
    if response.places is not None and units.max() + 1 < count:
        units = np.unique(response.places[:, 0], return_inverse=True)[1]
        units = units * count // (units.max() + 1)
    folds = np.arange(len(columns[target])) % count
    classes = values if 2 * (values.max(initial=0) + 1) <= len(rows) else None
    folds[rows] = assign_folds(classes, units, len(rows), count)
    return folds, columns.take, unit_name(response)
