"""Folds of a table's rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from auction_core._config.plan import Plan
from auction_core._fitting.scorer import assign_folds
from auction_core._formats.tables.reading import Columns, find_column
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
    if options.cluster:
        clusters = pd.factorize(columns[find_column(columns, options.cluster, source=source)])[0]
    values, distinct = pd.factorize(np.array(list(map(str, columns[target].tolist())), object))
    folds = assign_folds(values if 2 * len(distinct) <= rows else None, clusters, rows, count)
    return folds, lambda chosen: _rows(columns, chosen), "rows" if clusters is None else "clusters"


def _rows(columns: Columns, chosen: np.ndarray) -> Columns:
    part, grid = Columns({name: values[chosen] for name, values in columns.items()}), columns.grid
    part.grid = replace(
        grid,
        cells={name: values[chosen] for name, values in grid.cells.items()},
        lines=[grid.lines[at] for at in chosen.tolist()],
        own=None,
        origin=None,
    )
    return part
