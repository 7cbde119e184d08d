"""A table's cells as the source holds them."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from auction_core._formats.problems import Problems, quote
from auction_core._lazy import pa
from auction_core._runtime.notices import warn

BATCH_CELLS = 1_000_000
"""About how many cells make a batch. A smaller table is one batch."""

Cells: TypeAlias = Any
"""An Arrow array of strings, or a NumPy array of what came with types. Both have `take`, `tolist`
and slices."""


@dataclass
class CellGrid:
    """A table or a batch of it: named columns of uninterpreted cells, and each row's line."""

    format: str
    cells: dict[str, Cells]
    lines: Sequence[int]
    problems: Problems
    delimiter: str | None = None
    detected: dict[str, str] = field(default_factory=dict)
    titles: dict[str, Any] = field(default_factory=dict)
    """Each column's name as the source spells it."""
    positions: dict[str, int] = field(default_factory=dict)
    """Each column's place in its sheet, from 0."""
    factors: set[str] = field(default_factory=set)
    """The columns that the source declares to be categories, whatever their levels look like."""
    orders: dict[str, Iterable[Any]] = field(default_factory=dict)
    """The levels of each factor whose order the source declares."""
    strings: set[str] = field(default_factory=set)
    """The columns that the source declares to be text, where it has a type for numbers too."""
    zones: dict[str, str] = field(default_factory=dict)
    """The time zone of each column whose cells are times in UTC."""
    flaws: dict[str, str] = field(default_factory=dict)
    """What is wrong with a column, which matters only if it is read or written back."""
    own: Callable[[], dict[str, np.ndarray]] | None = None
    """Gives the columns to write back, where `cells` has lost something of them."""
    origin: Any = None
    """What the writer of the source's own format extends."""

    def rows(self, span: slice) -> "CellGrid":
        cells = {name: values[span] for name, values in self.cells.items()}
        return replace(self, cells=cells, lines=self.lines[span])

    def detached(self, span: slice = slice(None)) -> "CellGrid":
        """Some rows, without what only writing them back would need. They can be pickled."""
        rows = np.arange(len(self.lines))[span]
        cells = {name: values.take(rows) for name, values in self.cells.items()}
        orders: dict[str, Any] = {name: list(levels) for name, levels in self.orders.items()}
        lines = self.lines[span]
        return replace(self, cells=cells, lines=lines, orders=orders, own=None, origin=None)


def is_arrow(cells: Cells) -> bool:
    return not isinstance(cells, np.ndarray)


def as_objects(cells: Cells) -> np.ndarray:
    if not is_arrow(cells) and cells.dtype.kind in "mM":  # The finest would become whole numbers.
        cells = cells.astype(f"{cells.dtype.kind}8[us]")
    return object_array(cells.tolist())


def concatenated(parts: Sequence[Cells]) -> Cells:
    if all(map(is_arrow, parts)):
        return pa.concat_arrays(parts)
    alike = not any(map(is_arrow, parts)) and len({part.dtype for part in parts}) == 1
    return np.concatenate(parts if alike else list(map(as_objects, parts)))


def joined(batches: Sequence[CellGrid]) -> CellGrid:
    """The batches of one delimited file as a whole table."""
    first, *rest = batches
    if not rest:
        return first
    cells = {name: concatenated([own.cells[name] for own in batches]) for name in first.cells}
    return replace(first, cells=cells, lines=list(chain(*(own.lines for own in batches))))


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Column names match whatever their letter case, accents and spacing."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def object_array(values: Sequence[Any]) -> np.ndarray:
    """A one-dimensional array, even of lists that have the same length."""
    return np.fromiter(values, object, len(values))


@lru_cache(maxsize=4096)
def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def unique_names(names: Iterable[object], source: str) -> list[str]:
    """Tidy the names, call a column with none `column_N`, and number the repeats."""
    result: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = _tidy(str(given)) or f"column_{position}"
        if name in result:
            repeated = name
            while name in result:
                name = f"{name}_{position}"
            message = f"{source} repeats the column {quote(repeated)}; it is read as {quote(name)}"
            warn(message)
        result[name] = None
    return list(result)
