"""The columns of a final fit, on all of its rows or on a part of them, and what scales them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

Each = Callable[..., Iterable[Any]]
"""`each(function, *args)` gives `function(columns, *args)` for the Columns of each part in turn."""
_CHUNK_CELLS = 1 << 16


@dataclass(frozen=True)
class BlockColumns:
    """Dense blocks `table[codes]` side by side, and one sparse block, all in float32."""

    blocks: list[tuple[np.ndarray, np.ndarray]]
    """(table, codes). A block that depends on one word has a row for each distinct word."""
    indicators: sparse.csr_array
    used: np.ndarray
    """Which of the sparse columns `indicators` holds."""

    def each(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        """The `Each` of data that is all in this one part."""
        return [function(self, *args)]

    def narrowed(self) -> "BlockColumns":
        """Without the sparse columns that are empty on these rows."""
        thin, filled = self.indicators, np.zeros(len(self.used), bool)
        filled[thin.indices] = True
        places = np.cumsum(filled, dtype=np.int32) - 1
        parts = thin.data, places[thin.indices], thin.indptr.astype(np.int32)
        narrow = sparse.csr_array(parts, shape=(thin.shape[0], filled.sum()))
        return BlockColumns(self.blocks, narrow, self.used[filled])

    def chunks(self) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Pieces of the tables that stay in the cache, with their columns and each row's count."""
        edge = 0
        for table, codes in self.blocks:
            counts = np.bincount(codes, minlength=len(table)).astype(np.float32)
            columns = slice(edge, edge := edge + table.shape[1])
            step = _CHUNK_CELLS // table.shape[1] + 1
            for at in range(0, len(table), step):
                yield columns, table[at : at + step], counts[at : at + step]


@dataclass(frozen=True)
class Scaling:
    """The fit sees `(column - centre) / scale`. Arrays have the dense columns first.

    Dense columns are centred, and each group of them is scaled as a whole so that they keep their
    ratios. A sparse column is scaled to a peak of 1, so a ridge treats it as it does an indicator.
    """

    centres: np.ndarray
    """Of the dense columns alone."""
    scales: np.ndarray
    squares: np.ndarray
    """The mean square of each scaled column."""
    entries: np.ndarray
    """How many rows have an entry in each sparse column."""

    @property
    def width(self) -> int:
        """The number of dense columns."""
        return len(self.centres)

    @classmethod
    def of(cls, each: Each, widths: Sequence[int], thin: int) -> "Scaling":
        """`widths` are those of the groups of dense columns, and `thin` counts the sparse ones."""
        rows, sums = 0, np.zeros(sum(widths))
        peaks, entries, powers = np.zeros(thin, np.float32), np.zeros(thin, int), np.zeros(thin)
        for count, own, used, (peak, filled, power) in each(_tally, len(sums)):
            rows, sums = rows + count, sums + own
            peaks[used] = np.maximum(peaks[used], peak)
            entries[used] += filled
            powers[used] += power
        centres = (sums / max(rows, 1)).astype(np.float32)
        sizes, squares = np.sum(list(each(_deviations, centres)), axis=0)
        # Twice mean(z^2) / mean |z| is about 1 for any indicator, common or rare.
        groups = np.repeat(np.arange(len(widths)), widths)
        above, below = (np.bincount(groups, each, len(widths)) for each in (squares, sizes))
        thick = np.divide(2 * above, below, out=np.ones(len(widths)), where=above > 0)
        scales = np.append(thick[groups], np.where(peaks > 0, peaks, 1))
        squares = np.append(squares, powers) / max(rows, 1) / np.square(scales)
        return cls(centres, scales.astype(np.float32), squares.astype(np.float32), entries)

    def applied(self, columns: BlockColumns) -> tuple[np.ndarray, sparse.csr_array]:
        """The scaled dense columns, and the sparse ones."""
        thin = columns.indicators.copy()
        thin.data /= self.scales[self.width + columns.used][thin.indices]
        tables = [table[codes] for table, codes in columns.blocks]
        thick = np.hstack([np.empty((thin.shape[0], 0), np.float32), *tables])
        thick -= self.centres
        thick /= self.scales[: self.width]
        return thick, thin

    def pack(self, weights: np.ndarray, intercept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From weights in the columns' own units to those on the scaled columns."""
        return weights * self.scales[:, None], intercept + self.centres @ weights[: self.width]

    def unpack(self, weights: np.ndarray, intercept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = weights / self.scales[:, None]
        return weights, intercept - self.centres @ weights[: self.width]


def _tally(part: BlockColumns, width: int) -> tuple[int, np.ndarray, np.ndarray, list[np.ndarray]]:
    """The rows and the dense sums; and each sparse column's peak, entries and sum of squares."""
    sums, peaks = np.zeros(width), np.zeros(len(part.used), np.float32)
    for columns, table, counts in part.chunks():
        sums[columns] += counts @ table
    at, values = part.indicators.indices.astype(np.intp), np.abs(part.indicators.data)
    np.maximum.at(peaks, at, values)
    entries = np.bincount(at, minlength=len(peaks)).astype(np.int32)
    powers = np.bincount(at, np.square(values, dtype=float), len(peaks))
    # A view would keep all of the part in memory, if that is mapped from a file.
    return part.indicators.shape[0], sums, part.used.copy(), [peaks, entries, powers]


def _deviations(part: BlockColumns, centres: np.ndarray) -> np.ndarray:
    """For each dense column, the sum of the distances from its centre, and of their squares."""
    totals = np.zeros((2, len(centres)))
    for columns, table, counts in part.chunks():
        apart = table - centres[columns]
        totals[0, columns] += counts @ np.abs(apart, out=apart)
        totals[1, columns] += counts @ np.square(apart, out=apart)
    return totals
