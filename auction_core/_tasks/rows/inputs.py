"""Sorts a table's columns into the response, the weights, the clusters and the predictors."""

import os
import re
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, filterfalse
from typing import Any, NamedTuple

import numpy as np

from auction_core._api.errors import AuctionWarning, ConfigError, DataError
from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import quote
from auction_core._formats.tables.cells import as_text, is_missing, kind_of
from auction_core._formats.tables.grid import Cells, is_arrow, name_key
from auction_core._formats.tables.kinds import Converter
from auction_core._formats.tables.learnt import Reading
from auction_core._formats.tables.reading import Columns, as_columns, find_column, read_table
from auction_core._tasks.rows import labels
from auction_core._tasks.rows.config import TableData
from auction_core._tasks.rows.response import response_of, settled
from auction_core._tasks.rows.roles import EVENT, check_values, fields_of, note_rows

_PLAIN_NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)([.,](\d*[1-9]|0+))?")
_WHOLE = re.compile(r"^(\d+)\.0$")


@dataclass(frozen=True)
class Training:
    """The rows that have a response and a positive weight."""

    columns: dict[str, Any]
    """All but the response. A value may be a dense or sparse block."""
    family: Family
    response: Response
    hidden: frozenset[str] = frozenset()
    """The weight, cluster and excluded columns, which a featurizer sees only by naming them."""
    packed: Sequence[str] = ()
    """The names of the columns in the block of a wide table."""
    roles: dict[str, str] = field(default_factory=dict)
    """The columns that the family takes, which are hidden too."""
    readings: Mapping[str, Reading] = field(default_factory=dict)


def load(data: Any, options: GridOptions, kinds: Mapping[str, str] | None = None) -> Columns:
    """Columns from a path, a data frame or a mapping."""
    if isinstance(data, Columns):
        return data
    if isinstance(data, str | os.PathLike):
        return read_table(data, options, kinds=kinds)
    return as_columns(data, options, kinds=kinds)


def keep_spellings(columns: Columns, target: str, options: GridOptions) -> None:
    """Read a column of classes again as text, unless numbers say all that its cells do.

    Otherwise 1.1 and 1.10 would be one class, 5% would come back as 0.05, and "1" as 1.
    """
    grid = columns.grid
    if kind_of(columns[target]) == "text" or name_key(target) in map(name_key, options.kinds):
        return
    cells: Iterable[Any] = grid.cells[target].tolist()
    untyped = grid.format in ("csv", "tsv", "xlsx", "folder")
    cells = compress(cells, ~is_missing(columns[target])) if untyped else cells
    spellings = {cell.strip() for cell in cells if isinstance(cell, str)}
    if untyped:
        spellings = set(filterfalse(_PLAIN_NUMBER.fullmatch, spellings))
    if spellings - {""}:
        columns[target] = Converter(grid, options).convert(target, "text")


def identifiers(columns: Columns, name: str) -> np.ndarray:
    """A column that marks groups of rows, as text if numbers would join 1.1 and 1.10."""
    values, cells = columns[name], columns.grid.cells.get(name)
    if kind_of(values) != "number" or cells is None or not is_spelt(cells):
        return values
    texts, known = spelt_ids(cells), ~is_missing(values)
    same = len(set(compress(texts, known))) == len(np.unique(values[known]))
    return values if same else np.where(known, np.array(texts, object), np.array(None))


def is_spelt(cells: Cells) -> bool:
    """Whether the cells may say more than their values as floats do."""
    return is_arrow(cells) or cells.dtype.kind != "f"


def spelt_ids(cells: Cells) -> list[str]:
    return [_WHOLE.sub(r"\1", as_text(cell).strip()) for cell in cells.tolist()]


def read_training(
    columns: Columns, usual_target: str, options: TableData, family: Family | None
) -> Training:
    """`training_of` for a file or a frame, whose classes are taken as they are spelt."""
    target = options.target or usual_target
    if family and family.classes:
        name = find_column(columns, target, source=columns.grid.problems.name)
        keep_spellings(columns, name, options)
    return training_of(columns, target, options, family)


class Named(NamedTuple):
    """The columns that the config names, as the data spells them."""

    target: str
    weight: str | None
    ways: list[str]
    excluded: list[str]
    roles: dict[str, str]


def named_in(columns: Collection[str], target: str, options: TableData, source: str) -> Named:
    target = find_column(columns, target, source=source)
    weight = options.weight and find_column(columns, options.weight, source=source)
    ways = [find_column(columns, name, source=source) for name in options.clusters()]
    excluded = [find_column(columns, name, source=source) for name in options.exclude]
    forced = [find_column(columns, name, source=source) for name in options.force]
    roles = {key: find_column(columns, n, source=source) for key, n in options.roles().items()}
    if roles.get(EVENT) in forced:
        raise ConfigError(f"{quote(roles[EVENT])} is in both data.event and data.force")
    named = [("weight", weight), *(("cluster", name) for name in ways), *roles.items()]
    for role, name in [*named, *(("force", n) for n in forced)]:
        if name == target:
            raise ConfigError(
                f"{quote(target)} is both the response and data.{role}; name the response "
                "with --target"
            )
    if both := set(forced) & set(excluded):
        raise ConfigError(f"{quote(min(both))} is in both data.force and data.exclude")
    return Named(target, weight, ways, excluded, roles)


def training_of(
    columns: Columns, target: str, options: TableData, family: Family | None
) -> Training:
    source = columns.grid.problems.name
    target, weight, ways, excluded, roles = named_in(columns, target, options, source)
    if strata := roles.get("strata"):
        columns[strata] = identifiers(columns, strata)
    labels.take_single_labels(columns, target)
    rows = labelled_rows(columns, target)
    if weight:
        rows = rows[weights_of(columns, weight, rows) > 0]
    for cluster in ways:
        _refuse_rows(columns, rows[is_missing(columns[cluster][rows])], cluster, "is missing")
    every = len(rows) == len(columns[target])
    kept = {name: values if every else values[rows] for name, values in columns.items()}
    family, response = response_of(kept.pop(target), target, family)
    labels.warn_of_joined(response.labels, response.values, source)
    unused = {weight, *ways, *excluded, *roles.values(), *labels.bookkeeping(kept)}
    hidden = frozenset(name for name in kept if name in unused)
    if len(hidden) == len(kept):
        raise DataError(f"{source} has no columns to predict {quote(target)} from")
    weights = kept[weight] if weight else None
    clusters, crossed, *_ = *(identifiers(columns, name)[rows] for name in ways), None, None
    check_values(columns, rows, family, response)
    fields = fields_of(columns, roles, rows)
    response = replace(response, weights=weights, clusters=clusters, crossed=crossed, **fields)
    return Training(
        kept, settled(family, response), response, hidden, roles=roles, readings=columns.readings
    )


def labelled_rows(columns: Columns, target: str) -> np.ndarray:
    """The rows that have a response. The others are counted in a warning."""
    refused = labels.turned_down(columns, target)
    missing = is_missing(columns[target]) & ~refused
    counts = len(missing), int(refused.sum()), int(missing.sum())
    report_unlabelled(columns.grid.problems.name, target, *counts)
    return np.flatnonzero(~missing & ~refused)


def report_unlabelled(source: str, target: str, rows: int, refused: int, missing: int) -> None:
    if refused:
        message = f"{source}: left out {refused:,} of {rows:,} rows"
        cause = "whose answer is reject or ignore, or that have no annotation or a better one"
        warnings.warn(f"{message} {cause}", AuctionWarning, stacklevel=3)
    if missing + refused == rows:
        raise DataError(f"{source} has no rows with a value of {quote(target)}")
    if missing:
        message = f"{source}: dropped {missing:,} of {rows:,} rows with no {quote(target)}"
        warnings.warn(message, AuctionWarning, stacklevel=3)


def weights_of(columns: Columns, name: str, rows: np.ndarray) -> np.ndarray:
    if not (weights := checked_weights(columns, name, rows)).any():
        raise no_weight(name)
    return weights


def checked_weights(columns: Columns, name: str, rows: np.ndarray) -> np.ndarray:
    weights = columns[name][rows]
    if kind_of(weights) != "number":
        raise DataError(f"the weights in {quote(name)} are not numbers")
    _refuse_rows(columns, rows[~(weights >= 0)], name, "is missing or negative")
    return weights


def no_weight(name: str) -> DataError:
    return DataError(f"the weights in {quote(name)} are all zero")


def _refuse_rows(columns: Columns, rows: np.ndarray, name: str, cause: str) -> None:
    note_rows(columns, rows, name, cause)
    columns.grid.problems.raise_any()
