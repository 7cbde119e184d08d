"""The response as labelling tools export it: turned down, in a list, or several in one cell."""

import re
import warnings
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.tables import studio
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.grid import object_array
from auction_core._formats.tables.reading import Columns

_ANSWER = "answer"
_VERDICTS = {"accept", "reject", "ignore"}
_JOINT = re.compile(r"\s*[#|;,/+]\s*")
_PRINTED = re.compile(r"""\[(?:(['"])([^'"\\]+)\1)?\]""")
_SEVERAL = "for those, use the preset multilabel"


def turned_down(columns: Columns, target: str) -> np.ndarray:
    """Which rows Prodigy kept though its user rejected or skipped them, and which of Label
    Studio's nobody annotated or somebody annotated again."""
    cells = columns.grid.cells
    if studio.ANNOTATION in cells and target != studio.ANNOTATION:
        names = [name for name in studio.BOOKKEEPING if name in cells]
        rows = zip(*(map(as_text, cells[name].tolist()) for name in names), strict=True)
        return ~np.array(
            studio.counting([dict(zip(names, row, strict=True)) for row in rows]), bool
        )
    if target != _ANSWER and {_ANSWER, "text"} <= cells.keys():
        answers = list(map(as_text, cells[_ANSWER].tolist()))
        if set(answers) - {""} <= _VERDICTS:
            return np.isin(answers, ["reject", "ignore"])
    return np.zeros(len(columns[target]), bool)


def bookkeeping(names: Collection[str]) -> tuple[str, ...]:
    """The columns that tell of the labelling, which no new text will have."""
    return studio.BOOKKEEPING if studio.ANNOTATION in names else ()


def take_single_labels(columns: Columns, target: str, known: Sequence[Any] = ()) -> None:
    """Put its label in place of each list of one, even one printed in a CSV. [] is no label."""
    values = columns[target]
    if values.dtype != object:
        return
    if studio.ANNOTATION in columns.grid.cells:
        chosen = map(studio.choices_in, values.tolist())
        values = object_array([[cell] if isinstance(cell, str) else cell for cell in chosen])
    if list not in set(map(type, values)):
        printed = {value: _PRINTED.fullmatch(str(value)) for value in set(values) - {None}}
        if all(printed.values()) and printed.keys().isdisjoint(known):
            inner = {value: match[2] for value, match in printed.items() if match}
            columns[target] = object_array(list(map(inner.get, values)))
        return
    kept = ~turned_down(columns, target)
    if several := [row for row in np.flatnonzero(kept).tolist() if len(values[row] or ()) > 1]:
        grid, first = columns.grid, several[0]
        raise DataError(
            f"{grid.problems.name}, {grid.problems.unit} {grid.lines[first]}: the response "
            f"{quote(target)} holds lists, and {len(several):,} have several labels, such as "
            f"{quote(values[first])}; {_SEVERAL}"
        )
    columns[target] = object_array([(as_text(v[0]).strip() or None) if v else None for v in values])


def warn_of_joined(labels: Sequence[Any], codes: np.ndarray, source: str) -> None:
    """doccano's CSV has food#music for a text with both labels, which would pass for a class."""
    parts = {label: _JOINT.split(label) for label in labels if isinstance(label, str)}
    sets = [frozenset(split) for split in parts.values()]
    known = {split[0] for split in parts.values() if len(split) == 1}
    joined = sorted(
        label
        for label, split in parts.items()
        if len(set(split) - {""}) > 1 and (known >= set(split) or sets.count(frozenset(split)) > 1)
    )
    if joined:
        count = int(np.isin(codes, list(map(labels.index, joined))).sum())
        warnings.warn(
            f"{source}: {count:,} rows seem to have several labels, and each combination is taken "
            f"for a class of its own: {quote_all(joined, 4)}; {_SEVERAL}",
            AuctionWarning,
            stacklevel=2,
        )
