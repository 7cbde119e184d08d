"""The second pass: counts pairs of words by sorting, with the partial counts kept on disk.

A cell of the table is one integer: (first word * blocks + block) * words + second word. By
position, block k - 1 counts the second word k places after the first. A bag has one block, which
counts each pair once, under the commoner word.
"""

import logging
from collections.abc import Iterator
from pathlib import Path
from threading import Lock

import numpy as np
import polars as pl
from numba import njit

from auction_core import progress
from featurizers.dictionary.lexicon import BREAK
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.settings import Settings
from featurizers.dictionary.spool import Segment, append
from featurizers.dictionary.vocabulary import positions

Cells = tuple[np.ndarray, np.ndarray]
"""Distinct cells in rising order, and their counts; both int64."""

_RARE, _BREAK = -1, -2
_MOST_BANDS = 4096
_CELLS_PER_BAND = 2**21


class PairTable:
    """Sums counts in bands of rows, one file to a band. Threads may add to it at once."""

    def __init__(
        self, folder: Path, vocabulary: pl.DataFrame, settings: Settings, resources: Resources
    ) -> None:
        self.vocabulary = vocabulary.select("word", "count")
        self.words = vocabulary["word"]
        self.settings, self.resources = settings, resources
        rows = _band_starts(vocabulary["count"].to_numpy(), settings, resources)
        self._edges = rows * settings.blocks * len(self.words)
        self._bands = [folder / f"band-{index}" for index in range(len(rows))]
        self._lock = Lock()

    def add(self, cells: np.ndarray, counts: np.ndarray) -> None:
        """Add counts to cells, which are in rising order."""
        parts = np.split(np.column_stack([cells, counts]), np.searchsorted(cells, self._edges[1:]))
        with self._lock:
            for band, part in zip(self._bands, parts, strict=True):
                if len(part):
                    append(band, part)

    def add_segment(self, segment: Segment) -> None:
        settings = self.settings
        rows = positions(pl.read_parquet(segment.tally, glob=False)["word"], self.words)
        rows[BREAK] = _BREAK
        size = max(self.resources.pairs // settings.window // (1 + segment.weighted), 1)

        def count(start: int) -> None:
            numbers, weights = segment.read(start, size + settings.window)
            shape = (len(self.words), settings.window, settings.positional)
            cells, counts = _list_pairs(rows[numbers], weights, min(size, len(numbers)), *shape)
            self.add(*combine(cells, counts if segment.weighted else None))

        starts = range(0, len(segment), size)
        with progress("Counting contexts", total=len(starts)) as advance:
            for _ in self.resources.map(count, starts):
                advance()

    def totals(self) -> Iterator[Cells]:
        """The exact counts, band by band."""
        return self.resources.map(self._total, filter(Path.exists, self._bands))

    def _total(self, band: Path) -> Cells:
        total = np.empty(0, np.int64), np.empty(0, np.int64)
        with band.open("rb") as stream:
            while len(part := np.fromfile(stream, np.int64, 2 * self.resources.pairs)):
                total = combine(np.append(total[0], part[::2]), np.append(total[1], part[1::2]))
        band.unlink()
        return total

    def finish(self) -> tuple[np.ndarray, np.ndarray, int]:
        """The cells, their counts, and the floor: the least count that lets them fit the budget."""
        kept: list[Cells] = [(np.empty(0, np.int64), np.empty(0, np.int64))]
        floor, room = 1, self.resources.cells
        with progress("Merging counts", total=len(self._bands)) as advance:
            for band in self.totals():
                kept.append(_at_least(band, floor))
                if sum(len(cells) for cells, _ in kept) > room:
                    floor = _floor_for(np.concatenate([counts for _, counts in kept]), room)
                    for index in range(len(kept)):
                        kept[index] = _at_least(kept[index], floor)
                advance()
        if floor > 1:
            logging.getLogger("auction").info(
                "Dropped pairs seen fewer than %d times, to stay within --memory.", floor
            )
        cells = np.concatenate([cells for cells, _ in kept])
        counts = [counts for _, counts in kept]
        kept.clear()
        return cells, np.concatenate(counts), floor


def _band_starts(counts: np.ndarray, settings: Settings, resources: Resources) -> np.ndarray:
    """The first row of each band, such that the bands get about as many cells each."""
    load = np.cumsum(np.minimum(counts * settings.window, 8 * len(counts) * settings.blocks))
    bands = min(1 + load[-1] // min(_CELLS_PER_BAND, resources.pairs), _MOST_BANDS)
    return np.unique(np.searchsorted(load, np.arange(bands) * (load[-1] / bands)))


def _at_least(band: Cells, floor: int) -> Cells:
    keep = band[1] >= floor
    return band if keep.all() else (band[0][keep], band[1][keep])


def _floor_for(counts: np.ndarray, room: int) -> int:
    counts.partition(-room - 1)
    return int(counts[-room - 1]) + 1


def combine(cells: np.ndarray, counts: np.ndarray | None) -> Cells:
    """Sort the cells and sum the counts of equal ones. With no counts, each counts once."""
    if counts is None:
        cells.sort()
        return _sum_runs(cells, None)
    order = np.argsort(cells, kind="stable")  # Quick on runs that are already sorted.
    return _sum_runs(cells[order], counts[order])


@njit(cache=True, nogil=True)
def _sum_runs(cells: np.ndarray, counts: np.ndarray | None) -> Cells:
    """Overwrites `cells`."""
    sums, last = np.zeros(len(cells), np.int64), 0
    for index in range(len(cells)):
        last += cells[index] != cells[last]
        cells[last] = cells[index]
        sums[last] += 1 if counts is None else counts[index]
    return cells[: last + 1].copy(), sums[: last + 1].copy()


@njit(cache=True, nogil=True)
def _list_pairs(
    rows: np.ndarray,
    weights: np.ndarray | None,
    starts: int,
    words: int,
    window: int,
    positional: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The cell and weight of each pair that begins at one of the first `starts` tokens."""
    cells = np.empty(starts * window, np.int64)
    counts = np.empty(0 if weights is None else len(cells), np.int64)
    filled = 0
    for index in range(starts):
        first = np.int64(rows[index])
        if first < 0 or (weights is not None and weights[index] == 0):
            continue
        for block in range(min(window, len(rows) - index - 1)):
            second = np.int64(rows[index + block + 1])
            if second == _BREAK:
                break
            if second == _RARE:
                continue
            if positional:
                cells[filled] = (first * window + block) * words + second
            else:
                cells[filled] = min(first, second) * words + max(first, second)
            if weights is not None:
                counts[filled] = weights[index]
            filled += 1
    return cells[:filled], counts[:filled]
