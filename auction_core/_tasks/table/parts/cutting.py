"""Cuts a stream of rows into parts, in a way that depends on neither its pieces nor the workers."""

import pickle
from collections.abc import Iterable, Iterator
from math import ceil
from pathlib import Path

import numpy as np

from auction_core._distributed.spool import INDEX, UNIT

Rows = dict[str, np.ndarray]
PART_ROWS, PART_CELLS = 200_000, 10_000_000


def parts(
    fragments: Iterable[Rows], rows: int, width: int, sizes: np.ndarray | None, folder: Path
) -> Iterator[Rows]:
    """An even number of about equal parts. `sizes` has the rows of each UNIT, if there are such."""
    count = 2 * ceil(rows / min(PART_ROWS, PART_CELLS // width) / 2)
    if sizes is None:
        return _in_order(fragments, rows, count)
    return _by_unit(fragments, (np.cumsum(sizes) - sizes) * count // rows, folder)


def _in_order(fragments: Iterable[Rows], rows: int, count: int) -> Iterator[Rows]:
    held, size = list[Rows](), ceil(rows / count)
    for fragment in fragments:
        while len(fragment[INDEX]):
            room = size - fragment[INDEX][0] % size
            held.append(_taken(fragment, slice(room)))
            fragment = _taken(fragment, slice(room, None))
            if (end := held[-1][INDEX][-1] + 1) % size == 0 or end == rows:
                yield _joined(held)
                held = []


def _by_unit(fragments: Iterable[Rows], homes: np.ndarray, folder: Path) -> Iterator[Rows]:
    """A cluster's rows may be anywhere, so each part is collected in a file."""
    counts = dict.fromkeys(np.unique(homes).tolist(), 0)
    for fragment in fragments:
        own = homes[fragment[UNIT]]
        order = np.argsort(own, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(own[order])) + 1):
            counts[home := int(own[rows[0]])] += 1
            with (folder / str(home)).open("ab") as out:
                pickle.dump(_taken(fragment, rows), out, pickle.HIGHEST_PROTOCOL)
    for home, count in counts.items():
        with (folder / str(home)).open("rb") as stream:
            part = _joined([pickle.load(stream) for _ in range(count)])
        (folder / str(home)).unlink()
        yield part


def _taken(fragment: Rows, rows: slice | np.ndarray) -> Rows:
    return {name: values[rows] for name, values in fragment.items()}


def _joined(fragments: list[Rows]) -> Rows:
    return {name: np.concatenate([each[name] for each in fragments]) for name in fragments[0]}
