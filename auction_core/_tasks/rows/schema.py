"""What a fitted model needs of later data, and how that data differs from training's."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from auction_core._formats.problems import quote, quote_all
from auction_core._formats.tables.kinds import kind_of
from auction_core._formats.tables.learnt import Reading
from auction_core._formats.tables.reading import find_column
from auction_core._model.parts import Schema
from auction_core._runtime.notices import warn
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.rows.roles import EVENT


def schema_of(
    training: Training, needed: Collection[str], weight: str | None, texts: Collection[str] = ()
) -> Schema:
    """`texts` may repeat and are still no factor, so a new one deserves no warning."""
    roles = {name for role, name in training.roles.items() if role != EVENT}
    needed = {*needed, *roles}
    columns = {name: values for name, values in training.columns.items() if name in needed}
    wanted = {*columns, training.response.name, weight and find_column(training.columns, weight)}
    shown = {name: reading for name, reading in training.readings.items() if name in wanted}
    return Schema(
        target=training.response.name,
        weight=weight and find_column(training.columns, weight),
        kinds={name: kind_of(values) for name, values in columns.items()},
        readings={name: r for name, r in shown.items() if r != Reading(kind=r.kind)},
        levels=_factor_levels({name: columns[name] for name in columns if name not in texts}),
        roles=training.roles,
    )


def _factor_levels(columns: Mapping[str, Any]) -> dict[str, list[str]]:
    """The levels of each text column whose values repeat, as free text and ids do not."""
    levels = {}
    for name, values in columns.items():
        if values.dtype == object and list not in set(map(type, values)):
            distinct = set(values.tolist()) - {None}
            if len(distinct) <= len(values) / 2:
                levels[name] = sorted(distinct)
    return levels


def warn_of_empty(names: Collection[str], source: str) -> None:
    if names:
        cause = "so every prediction rests on what training did with a missing one"
        message = f"{source} has no value of {quote_all(sorted(names))}, {cause}"
        warn(message)


def ranges_of(training: Training, names: Collection[str]) -> dict[str, tuple[float, float]]:
    numbers = {name: x for name in names if kind_of(x := training.columns[name]) == "number"}
    known = {name: x[~np.isnan(x)] for name, x in numbers.items()}
    return {name: (float(x.min()), float(x.max())) for name, x in known.items() if len(x)}


def warn_of_outliers(columns: Mapping[str, Any], ranges: Mapping[str, tuple[float, float]]) -> None:
    beyond = {k: (columns[k] < low) | (columns[k] > high) for k, (low, high) in ranges.items()}
    if beyond := {name: rows for name, rows in beyond.items() if rows.any()}:
        rows = np.logical_or.reduce(list(beyond.values()))
        names = sorted(beyond, key=lambda name: -beyond[name].sum())
        warn(
            f"{rows.sum():,} of {len(rows):,} rows lie outside the training range of "
            f"{quote_all(names)}, where the model has no data to go on"
        )


def warn_of_unseen(columns: Mapping[str, Any], levels: Mapping[str, Sequence[str]]) -> None:
    for name, known in levels.items():
        values = columns[name].tolist()
        if unseen := set(values) - {None, *known}:
            count = sum(value in unseen for value in values)
            warn(
                f"{count:,} of {len(values):,} rows have a level of {quote(name)} unseen in "
                f"training, and take the baseline: {quote_all(sorted(unseen))}"
            )
