"""The set of labels in each cell of the response."""

import ast
import logging
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from auction_core._formats.problems import quote
from auction_core._formats.tables import studio
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.reading import Columns

_PRINTED_LIST = re.compile(r"""\[\s*(['"\d].*)?\]""", re.DOTALL)
_PRINTED_MARKS = re.compile(r"\[?[01](\.0*)?(\s+[01](\.0*)?)+\]?")  # as numpy prints them
_MARKS = {"0": 0, "0.": 0, "0.0": 0, "false": 0, "1": 1, "1.": 1, "1.0": 1, "true": 1}
_JOINTS = "#|;"


def sets_of(
    columns: Columns, target: str, separator: str, known: Sequence[Any] = ()
) -> list[tuple[Any, ...]]:
    """Each row's labels, in order. An empty cell has none. `known` are training's labels."""
    problems, sets = columns.grid.problems, []
    cells = columns[target].tolist()
    lists = _positions([_items(studio.choices_in(cell), separator) for cell in cells])
    for line, cell, items in zip(columns.grid.lines, cells, lists, strict=True):
        if items is None or not all(isinstance(item, str | int | float) for item in items):
            problems.add(line, f"{quote(cell)} in {quote(target)} is not a list of labels")
            continue
        labels = (item if type(item) is int else as_text(item).strip() for item in items)
        sets.append(in_order(label for label in labels if label != ""))
    problems.raise_any()
    is_usual = separator == "," and not any(isinstance(cell, list) for cell in cells)
    return _parted(sets, known) if is_usual else sets


def _positions(lists: list[Any]) -> list[Any]:
    """Lists of 0 and 1, all of one length, mark labels by position. As sets they would not be so
    long, or in any order but 0, 1."""
    marks = [[_MARKS.get(as_text(item).strip().lower()) for item in own or ()] for own in lists]
    given = {tuple(own) for own, items in zip(marks, lists, strict=True) if items != [""] and own}
    widths = set(map(len, given))
    if len(widths) != 1 or widths == {1} or given == {(0, 1)} or any(None in own for own in given):
        return lists
    return [
        items and [at for at, mark in enumerate(own) if mark]
        for own, items in zip(marks, lists, strict=True)
    ]


def in_order(labels: Iterable[Any]) -> tuple[Any, ...]:
    """Each label once, where 1 and "1" are the same, with any numbers first."""
    distinct = {str(label): label for label in labels}.values()
    return tuple(sorted(distinct, key=lambda label: (isinstance(label, str), label)))


def membership(sets: Sequence[tuple[Any, ...]], labels: Sequence[Any]) -> np.ndarray:
    """Whether each row has each of the labels, shape (n, K)."""
    columns = {str(label): at for at, label in enumerate(labels)}
    given = np.zeros((len(sets), len(labels)), bool)
    for row, own in enumerate(sets):
        given[row, [columns[str(label)] for label in own]] = True
    return given


def _parted(sets: list[tuple[Any, ...]], known: Sequence[Any]) -> list[tuple[Any, ...]]:
    """doccano's CSV has food#music. A mark parts labels if it joins some that also stand alone."""
    labels = {label for own in sets for label in own if isinstance(label, str)} - set(known)
    alone = labels.union(map(str, known))
    for joint in _JOINTS:
        parts = {label: [part.strip() for part in label.split(joint)] for label in labels}
        parts = {label: own for label, own in parts.items() if len(own) > 1 and all(own)}
        if any(map(alone.issuperset, parts.values())):
            logging.getLogger("auction").info("labels are also parted at %s", quote(joint))
            return [in_order(p for label in own for p in parts.get(label, [label])) for own in sets]
    return sets


def _items(cell: Any, separator: str) -> list[Any] | None:
    """pandas and JSON write a list into a flat file as they print it."""
    if isinstance(cell, list):
        return [item.item() if isinstance(item, np.generic) else item for item in cell]
    if _PRINTED_MARKS.fullmatch(as_text(cell)):
        return re.findall(r"[01](?:\.0*)?", as_text(cell))
    if not _PRINTED_LIST.fullmatch(text := as_text(cell)):
        return text.split(separator)
    if re.search(r"""['"]\s+['"]""", text):  # numpy prints no commas, and Python would join these.
        return None
    try:
        return list(ast.literal_eval(text))
    except (ValueError, SyntaxError, MemoryError, RecursionError):
        return None
