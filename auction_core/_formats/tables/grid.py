"""A table's cells as the source holds them."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from auction_core._formats.problems import Problems, quote
from auction_core._runtime.notices import warn


@dataclass
class CellGrid:
    """Named columns of uninterpreted cells, with the line of each row."""

    format: str
    cells: dict[str, np.ndarray]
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
    flaws: dict[str, str] = field(default_factory=dict)
    """What is wrong with a column, which matters only if it is read or written back."""
    own: Callable[[], dict[str, np.ndarray]] | None = None
    """Gives the columns to write back, where `cells` has lost something of them."""
    origin: Any = None
    """What the writer of the source's own format extends."""


def name_key(name: str) -> str:
    """Column names match whatever their letter case, accents and spacing."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def object_array(values: Sequence[Any]) -> np.ndarray:
    """A one-dimensional array, even of lists that have the same length."""
    return np.fromiter(values, object, len(values))


def unique_names(names: Iterable[object], source: str) -> list[str]:
    """Tidy the names, call a column with none `column_N`, and number the repeats."""
    result: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = " ".join(unicodedata.normalize("NFC", str(given)).split()) or f"column_{position}"
        if name in result:
            repeated = name
            while name in result:
                name = f"{name}_{position}"
            message = f"{source} repeats the column {quote(repeated)}; it is read as {quote(name)}"
            warn(message)
        result[name] = None
    return list(result)
