"""The columns that a family takes besides the response: exposure, offset, event and strata."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._formats.problems import quote
from auction_core._formats.tables.cells import as_text, is_missing, kind_of
from auction_core._formats.tables.reading import Columns, find_column

EVENT = "event"
"""It is part of the response, so a prediction neither needs it nor may use it."""
_EVENTS = {"0": 0.0, "1": 1.0, "false": 0.0, "true": 1.0}


def fields_of(columns: Columns, roles: Mapping[str, str], rows: np.ndarray) -> dict[str, Any]:
    """What a Response holds of the given rows. `roles` has the name of each role's column."""
    fields: dict[str, Any] = {}
    for role, name in roles.items():
        values = columns[find_column(columns, name, source=columns.grid.problems.name)][rows]
        missing = is_missing(values)
        note_rows(columns, rows[missing], name, f"is missing, and data.{role} needs a value")
        if role == "strata":
            fields["strata"] = np.array(list(map(as_text, values.tolist())), object)
        elif role == EVENT:
            events = np.array([_EVENTS.get(as_text(v).lower(), np.nan) for v in values.tolist()])
            cause = "must be 1 for an event or 0 for a censored time"
            note_rows(columns, rows[np.isnan(events) & ~missing], name, cause, shown=True)
            fields["events"] = events
        else:
            logs = _logs(columns, name, rows[~missing], taken=role == "offset")
            fields["offset"] = None if logs is None or missing.any() else logs + _so_far(fields)
    columns.grid.problems.raise_any()
    return fields


def _so_far(fields: Mapping[str, Any]) -> Any:
    return 0.0 if fields.get("offset") is None else fields["offset"]


def _logs(columns: Columns, name: str, rows: np.ndarray, *, taken: bool) -> np.ndarray | None:
    """An offset as it is, or the log of an exposure. None if a problem has been noted."""
    values = columns[name][rows]
    if kind_of(values) != "number":
        import pandas as pd

        unread = np.isnan(pd.to_numeric(values.astype(str), errors="coerce"))
        if not unread.any():
            raise DataError(f"{quote(name)} is read as text, and must hold numbers")
        note_rows(columns, rows[unread], name, "must be a number", shown=True)
        return None
    if taken:
        return values
    note_rows(columns, rows[values <= 0], name, "is an exposure, so it must be above 0", shown=True)
    return np.log(values) if (values > 0).all() else None


def check_values(columns: Columns, rows: np.ndarray, family: Family, response: Response) -> None:
    """Refuse the rows whose response the family cannot take."""
    for faulty, cause in family.faults(response):
        note_rows(columns, rows[faulty], response.name, cause)
    columns.grid.problems.raise_any()


def note_rows(
    columns: Columns, rows: np.ndarray, name: str, cause: str, *, shown: bool = False
) -> None:
    """Add a problem for each row, with its value if it is to be `shown`."""
    grid = columns.grid
    for row in rows.tolist():
        value = f", not {quote(as_text(columns[name][row]))}" if shown else ""
        grid.problems.add(grid.lines[row], f"{quote(name)} {cause}{value}")
