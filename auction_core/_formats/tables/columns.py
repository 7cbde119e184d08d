"""A table's converted columns."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._formats.tables.grid import CellGrid
from auction_core._formats.tables.learnt import Reading


class Columns(dict[str, np.ndarray]):
    """A table by column name. `grid` has the source's own cells and the line of each row.

    A column is float64 with NaN, datetime64 with NaT, or objects with None: strings, or lists
    where the source has lists. One that is `unread` is converted when it is first asked for by
    name, so a column that nothing uses can hold anything.
    """

    grid: CellGrid

    def __init__(self, columns: Mapping[str, Any] | Iterable[tuple[str, Any]] = ()) -> None:
        super().__init__(columns)
        self.readings: dict[str, Reading] = {}
        """How each column was read, for a model to keep."""
        self.unread: dict[str, Callable[[], np.ndarray]] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        if name in self.unread:
            self[name] = self.unread[name]()
        return super().__getitem__(name)

    def __setitem__(self, name: str, values: np.ndarray) -> None:
        self.unread.pop(name, None)
        super().__setitem__(name, values)

    def without(self, names: Iterable[str | None]) -> "Columns":
        gone = set(names)
        rest = Columns((name, values) for name, values in self.items() if name not in gone)
        rest.grid, rest.readings, rest.unread = self.grid, self.readings, dict(self.unread)
        return rest

    def take(self, rows: np.ndarray) -> "Columns":
        """The table of these rows."""
        part, grid = Columns((name, self[name][rows]) for name in list(self)), self.grid
        cells = {name: values.take(rows) for name, values in grid.cells.items()}
        lines = [grid.lines[row] for row in rows.tolist()]
        part.grid = replace(grid, cells=cells, lines=lines, own=None, origin=None)
        part.readings = self.readings
        return part
