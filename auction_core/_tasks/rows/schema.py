"""What a fitted model needs of later data, and how that data differs from training's."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from auction_core._formats.problems import quote, quote_all
from auction_core._formats.tables.cells import is_missing, kind_of
from auction_core._formats.tables.learnt import Reading
from auction_core._formats.tables.reading import find_column
from auction_core._model.parts import Schema
from auction_core._runtime.notices import Notice, warn
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.rows.roles import EVENT

_OUTSIDE = (
    "{count} of {rows} rows lie outside the training range of {names}, where the model has no "
    "data to go on"
)
_BLANK = (
    "{count} of {rows} rows are blank in {names}, where training had no blanks, so they take a "
    "typical value or the baseline"
)
_UNSEEN = (
    "{count} of {rows} rows have a level of {subject} unseen in training, and take the baseline: "
    "{names}"
)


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
        complete=tuple(n for n, x in columns.items() if x.ndim == 1 and not is_missing(x).any()),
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
    if ranges:
        values, (lows, highs) = (
            np.array([columns[k] for k in ranges]),
            np.array([*ranges.values()]).T,
        )
        _warn_of_cells(_OUTSIDE, ranges, (values < lows[:, None]) | (values > highs[:, None]))


def warn_of_blanks(columns: Mapping[str, Any], complete: Collection[str]) -> None:
    if complete:
        _warn_of_cells(_BLANK, complete, np.array([is_missing(columns[k]) for k in complete]))


def _warn_of_cells(wording: str, names: Collection[str], marked: np.ndarray) -> None:
    """`marked` has the shape (names, rows)."""
    if count := np.count_nonzero(marked.any(axis=0)):
        counts = Counter(dict(zip(map(quote, names), marked.sum(axis=1).tolist(), strict=True)))
        warn(Notice(wording, "", int(count), marked.shape[1], +counts))


def warn_of_unseen(columns: Mapping[str, Any], levels: Mapping[str, Sequence[str]]) -> None:
    for name, known in levels.items():
        values = columns[name].tolist()
        if unseen := set(values).difference(known, [None]):
            counts = Counter(map(quote, filter(unseen.__contains__, values)))
            warn(Notice(_UNSEEN, quote(name), counts.total(), len(values), counts))
