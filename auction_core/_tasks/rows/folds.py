"""Folds of a table's rows."""

from typing import Any

import numpy as np
import pandas as pd

from auction_core._config.plan import Plan
from auction_core._fitting.units import assign_folds
from auction_core._formats.tables.reading import find_column
from auction_core._tasks.folds import Cut
from auction_core._tasks.rows import inputs
from auction_core._tasks.rows.texts import LABEL


def cut(data: Any, plan: Plan[Any], count: int) -> Cut:
    """Clusters stay whole. Without them, each of the response's values is dealt out evenly."""
    config = plan.config
    columns, options = inputs.load(data, config.data), config.data
    usual = list(columns)[-1] if config.task == "table" else LABEL
    source = columns.grid.problems.name
    target = find_column(columns, options.target or usual, source=source)
    if plan.family and plan.family.classes:
        inputs.keep_spellings(columns, target, options)
    rows, clusters = len(columns[target]), None
    if names := options.clusters():
        first = find_column(columns, names[0], source=source)
        clusters = pd.factorize(inputs.identifiers(columns, first))[0]
    values, distinct = pd.factorize(np.array(list(map(str, columns[target].tolist())), object))
    folds = assign_folds(values if 2 * len(distinct) <= rows else None, clusters, rows, count)
    return folds, columns.take, "rows" if clusters is None else "clusters"
