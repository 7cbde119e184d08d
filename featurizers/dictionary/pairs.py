"""The second pass: counts pairs of words by sorting, with the partial counts kept on disk.

A cell of the table is one integer: (first word * blocks + block) * words + second word. By
position, block k - 1 counts the second word k places after the first. A bag has one block, which
files a pair under its commoner word and counts it `window + 1 - k` times, to favour near words.
"""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from threading import Lock

import numpy as np

from auction_core import jit, progress
from featurizers.dictionary._polars import pl
from featurizers.dictionary.lexicon import BREAK
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.settings import Settings
from featurizers.dictionary.spool import Segment, append
from featurizers.dictionary.vocabulary import positions

Cells = tuple[np.ndarray, np.ndarray]
"""Distinct cells in rising order, and their counts; both int64."""

_RARE, _BREAK = -1, -2
_WORTH_BITS = 5  # enough for the widest window
_MOST_BANDS = 4096
_CELLS_PER_BAND = 2**19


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
            if segment.weighted:
                self.add(*combine(cells >> _WORTH_BITS, counts))
            else:
                cells.sort()
                self.add(*_sum_runs(cells, None))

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

    def finish(self, room: int) -> tuple[np.ndarray, np.ndarray, int]:
        """At most `room` cells, their counts, and the floor: the least count that lets them fit."""
        spilled = sum(band.stat().st_size for band in self._bands if band.exists()) // 16
        kept = _Commonest(min(room, spilled))
        with progress("Merging counts", total=len(self._bands)) as advance:
            for cells, counts in self.totals():
                kept.add(cells, counts)
                advance()
        if kept.floor > 1:
            logging.getLogger("auction").info(
                "Dropped pairs with a count below %d, to stay within --memory.", kept.floor
            )
        return kept.cells[: kept.size], kept.counts[: kept.size], kept.floor


class _Commonest:
    """Keeps the cells whose count reaches a floor, and raises the floor when they overflow."""

    def __init__(self, room: int) -> None:
        self.cells, self.counts = np.empty(room, np.int64), np.empty(room, np.int64)
        self.size, self.floor = 0, 1
        self._cells_with_count: Counter[int] = Counter()

    def add(self, cells: np.ndarray, counts: np.ndarray) -> None:
        values, frequencies = np.unique(counts[counts >= self.floor], return_counts=True)
        self._cells_with_count.update(dict(zip(values.tolist(), frequencies.tolist(), strict=True)))
        excess = self._cells_with_count.total() - len(self.cells)
        if excess > 0:
            for value in sorted(self._cells_with_count):
                if excess > 0:
                    excess -= self._cells_with_count.pop(value)
                    self.floor = value + 1
            old, self.size = self.size, 0
            for start in range(0, old, _CELLS_PER_BAND):
                piece = slice(start, min(start + _CELLS_PER_BAND, old))
                self._append(self.cells[piece], self.counts[piece])
        self._append(cells, counts)

    def _append(self, cells: np.ndarray, counts: np.ndarray) -> None:
        keep = counts >= self.floor
        start, self.size = self.size, self.size + int(keep.sum())
        self.cells[start : self.size], self.counts[start : self.size] = cells[keep], counts[keep]


def _band_starts(counts: np.ndarray, settings: Settings, resources: Resources) -> np.ndarray:
    """The first row of each band, such that the bands get about as many cells each."""
    load = np.cumsum(np.minimum(counts * settings.window, 8 * len(counts) * settings.blocks))
    bands = min(1 + load[-1] // min(_CELLS_PER_BAND, resources.pairs), _MOST_BANDS)
    return np.unique(np.searchsorted(load, np.arange(bands) * (load[-1] / bands)))


def combine(cells: np.ndarray, counts: np.ndarray) -> Cells:
    """Sort the cells and sum the counts of equal ones."""
    order = np.argsort(cells, kind="stable")  # Quick on runs that are already sorted.
    return _sum_runs(cells[order], counts[order])


@jit()
def _sum_runs(cells: np.ndarray, counts: np.ndarray | None) -> Cells:
    """Overwrites `cells`. With no `counts`, they are as `_list_pairs` gives them."""
    sums, last = np.zeros(len(cells), np.int64), 0
    for index in range(len(cells)):
        if counts is None:
            cell, count = cells[index] >> _WORTH_BITS, cells[index] & (1 << _WORTH_BITS) - 1
        else:
            cell, count = cells[index], counts[index]
        last += index > 0 and cell != cells[last]
        cells[last] = cell
        sums[last] += count
    return cells[: last + 1].copy(), sums[: last + 1].copy()


@jit()
def _list_pairs(
    rows: np.ndarray,
    weights: np.ndarray | None,
    starts: int,
    words: int,
    window: int,
    positional: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The cell and count of each pair that begins at one of the first `starts` tokens.

    Below each cell's bits are those of what the pair is worth, so that plain text needs no second
    array, and one quick sort in place.
    """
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
                cell, worth = (first * window + block) * words + second, 1
            else:
                cell, worth = min(first, second) * words + max(first, second), window - block
            cells[filled] = cell << _WORTH_BITS | worth
            if weights is not None:
                counts[filled] = weights[index] * worth
            filled += 1
    return cells[:filled], counts[:filled]
