"""Compiled passes over the rows. Row i puts `shares[c, i]` on the cell `cells[i] + offsets[c]`.

The offsets are a tuple, so that the loops over them are unrolled. They and the cells are unsigned,
which spares each index a check for being negative.
"""

from typing import TypeAlias

import numpy as np

from auction_core._api.jit import jit

Offsets: TypeAlias = tuple[np.uint32, ...]

_jit = jit(fastmath=True)


@_jit
def split(
    places: np.ndarray, size: int, corners: int, cells: np.ndarray, shares: np.ndarray
) -> None:
    """Add a side to the grid. Each of the first `corners` shares is divided between the places
    below and above; for a side of levels, none is."""
    last = size - 2 if corners else size - 1
    for i in range(len(cells)):
        cells[i] = cells[i] * size + min(np.int32(places[i]), last)
    for corner in range(corners - 1, -1, -1):
        whole, below, above = shares[corner], shares[2 * corner], shares[2 * corner + 1]
        for i in range(len(cells)):
            above[i] = whole[i] * (places[i] - min(np.int32(places[i]), last))
        for i in range(len(cells)):
            below[i] = whole[i] - above[i]


@_jit
def gather(
    cells: np.ndarray, offsets: Offsets, shares: np.ndarray, values: np.ndarray, out: np.ndarray
) -> None:
    """out += B values."""
    for k in range(out.shape[1]):
        for i in range(len(cells)):
            cell, total = cells[i], 0.0
            for c in range(len(offsets)):
                total += shares[c, i] * values[cell + offsets[c], k]
            out[i, k] += total


@_jit
def scatter(
    cells: np.ndarray, offsets: Offsets, shares: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    """out += B' rows."""
    for k in range(out.shape[1]):
        for i in range(len(cells)):
            cell, value = cells[i], rows[i, k]
            for c in range(len(offsets)):
                out[cell + offsets[c], k] += shares[c, i] * value


@_jit
def gather_rows(
    cells: np.ndarray, offsets: Offsets, shares: np.ndarray, values: np.ndarray, out: np.ndarray
) -> None:
    """As `gather`, for many scores that lie row by row."""
    for i in range(len(cells)):
        for c in range(len(offsets)):
            share, cell = shares[c, i], cells[i] + offsets[c]
            for k in range(out.shape[1]):
                out[i, k] += share * values[cell, k]


@_jit
def scatter_rows(
    cells: np.ndarray, offsets: Offsets, shares: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    """As `scatter`, for many scores that lie row by row."""
    for i in range(len(cells)):
        for c in range(len(offsets)):
            share, cell = shares[c, i], cells[i] + offsets[c]
            for k in range(out.shape[1]):
                out[cell, k] += share * rows[i, k]


@_jit
def add_moments(
    cells: np.ndarray,
    offsets: Offsets,
    shares: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """Over the rows of each cell j, with s their shares: out[k, j, a, b] sums weights s[a] s[b]
    for b >= a, and out[k, j, a, -1] sums target s[a]."""
    corners = len(offsets)
    for k in range(weights.shape[1]):
        sums = out[k].reshape(-1)
        for i in range(len(cells)):
            first, value, weight = cells[i] * corners * (corners + 1), target[i, k], weights[i, k]
            for a in range(corners):
                at, share = first + a * (corners + 1), shares[a, i]
                sums[np.uint64(at + corners)] += share * value
                for b in range(a, corners):
                    sums[np.uint64(at + b)] += share * weight * shares[b, i]


@_jit
def pair_evidence(
    bins: np.ndarray,
    sizes: np.ndarray,
    pairs: np.ndarray,
    residuals: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Twice the log Bayes factor for each pair's cells having effects of their own, at the best
    of three penalties. `bins` is (columns, n), `sizes` counts each column's, and `weights` are the
    residuals' variances."""
    width, found = residuals.shape[1], np.empty(len(pairs))
    # Several scores are those of classes, whose sums single precision holds well enough to rank.
    both = np.hstack((residuals, weights)).astype(np.float32)
    for at in range(len(pairs)):
        first, second = pairs[at, 0], pairs[at, 1]
        cells, stride = sizes[first] * sizes[second], np.uint32(sizes[second])
        if width == 1:  # A loop of one turn would cost more than the sums.
            sums = _tally_one(bins[first], bins[second], stride, residuals, weights, cells)
        else:
            sums = _tally(bins[first], bins[second], stride, both, cells)
        mean = sums[:, width:].sum() / (cells * width)
        for trial in range(3):
            penalty, gain, product = mean * 0.3 * 10.0**trial, 0.0, 1.0
            for cell in range(cells):
                for k in range(width):
                    total, size = sums[cell, k], sums[cell, width + k]
                    if size > 0:
                        gain += total * total / (size + penalty)
                        product *= 1 + size / penalty
                        if product > 1e200:  # One logarithm serves many cells.
                            gain, product = gain - np.log(product), 1.0
            gain -= np.log(product)
            found[at] = max(found[at], gain) if trial else gain
    return found


@_jit
def _tally(
    high: np.ndarray, low: np.ndarray, stride: np.uint32, rows: np.ndarray, cells: int
) -> np.ndarray:
    """The sum of each cell's rows."""
    sums = np.zeros((cells, rows.shape[1]), rows.dtype)
    for i in range(len(high)):
        cell = high[i] * stride + low[i]
        for k in range(rows.shape[1]):
            sums[cell, k] += rows[i, k]
    return sums.astype(np.float64)


@_jit
def _tally_one(
    high: np.ndarray,
    low: np.ndarray,
    stride: np.uint32,
    residuals: np.ndarray,
    weights: np.ndarray,
    cells: int,
) -> np.ndarray:
    """Rows that follow each other often share a cell, so they take turns among copies of it."""
    copies = np.zeros(cells * 8)
    for i in range(len(high)):
        at = np.uint64(np.int64(high[i] * stride + low[i]) * 8 + (i & 3) * 2)
        first, second = copies[at] + residuals[i, 0], copies[at + np.uint64(1)] + weights[i, 0]
        copies[at], copies[at + np.uint64(1)] = first, second
    sums = np.zeros((cells, 2))
    for entry in range(cells * 8):
        sums[entry >> 3, entry & 1] += copies[entry]
    return sums
