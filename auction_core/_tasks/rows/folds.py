"""Folds of a table's rows."""

from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._config.plan import Plan
from auction_core._fitting.units import assign_folds, unit_name, ways_of
from auction_core._formats.problems import quote
from auction_core._formats.tables.cells import is_missing, kind_of
from auction_core._formats.tables.reading import Columns, find_column
from auction_core._tasks.folds import Cut
from auction_core._tasks.rows import inputs
from auction_core._tasks.rows.dependence.probes import codes_of
from auction_core._tasks.rows.examination import examine_file
from auction_core._tasks.rows.roles import note_rows
from auction_core._tasks.rows.texts import LABEL


def cut(data: Any, plan: Plan[Any], count: int) -> Cut:
    """Rows that depend on each other share a fold, and each response is dealt out evenly."""
    columns, target = _columns_of(data, plan)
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


def periods(data: Any, plan: Plan[Any], count: int, column: str) -> Cut:
    """Runs of time with about equal numbers of rows. Rows of one time stay together."""
    columns = _columns_of(data, plan)[0]
    name = find_column(columns, column, source=columns.grid.problems.name)
    if kind_of(times := columns[name]) == "text":
        raise DataError(f"forward folds need dates or numbers, and {quote(name)} holds text")
    note_rows(columns, np.flatnonzero(is_missing(times)), name, "is missing, and orders the folds")
    columns.grid.problems.raise_any()
    _, codes, rows = np.unique(times, return_inverse=True, return_counts=True)
    if len(rows) < count:
        cause = f"need {count} different times, and {quote(name)} has {len(rows)}"
        raise DataError(f"{count - 1} forward folds {cause}")
    # Each period starts at its share of the rows, but leaves a time for every other period.
    later = np.arange(1, count)
    starts = np.searchsorted(np.cumsum(rows) - rows / 2, later * len(times) / count)
    starts = np.maximum.accumulate(np.clip(starts - later, 0, len(rows) - count)) + later
    return np.searchsorted(starts, codes, "right"), columns.take, "times"


def _columns_of(data: Any, plan: Plan[Any]) -> tuple[Columns, str]:
    """The table, with its classes as they are spelt, and the name of its response."""
    config = plan.config
    columns, options = inputs.load(data, config.data), config.data
    usual = list(columns)[-1] if config.task == "table" else LABEL
    target = find_column(columns, options.target or usual, source=columns.grid.problems.name)
    if plan.family and plan.family.classes:
        inputs.keep_spellings(columns, target, options)
    return columns, target
