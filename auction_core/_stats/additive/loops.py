"""Compiled passes over the rows. Row i puts `shares[i, c]` on the cell `cells[i] + offsets[c]`."""

import numpy as np

from auction_core._api.jit import jit

_jit = jit(fastmath=True)


@_jit
def gather(
    cells: np.ndarray, offsets: np.ndarray, shares: np.ndarray, values: np.ndarray, out: np.ndarray
) -> None:
    """out += B values."""
    for k in range(out.shape[1]):
        for i in range(len(cells)):
            total = 0.0
            for c in range(len(offsets)):
                total += shares[i, c] * values[cells[i] + offsets[c], k]
            out[i, k] += total


@_jit
def scatter(
    cells: np.ndarray, offsets: np.ndarray, shares: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    """out += B' rows."""
    for k in range(out.shape[1]):
        for i in range(len(cells)):
            for c in range(len(offsets)):
                out[cells[i] + offsets[c], k] += shares[i, c] * rows[i, k]


@_jit
def add_gram(
    cells: np.ndarray, offsets: np.ndarray, shares: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """out[k, j, d] += (B' diag(weights[:, k]) B)[j + d, j]."""
    for k in range(weights.shape[1]):
        for i in range(len(cells)):
            for a in range(len(offsets)):
                cell, weight = cells[i] + offsets[a], shares[i, a] * weights[i, k]
                for b in range(a, len(offsets)):
                    out[k, cell, offsets[b] - offsets[a]] += weight * shares[i, b]


@_jit
def pair_evidence(
    bins: np.ndarray, pairs: np.ndarray, residuals: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Twice the log Bayes factor for each pair's cells having effects of their own, at the best
    of three penalties. `bins` is (columns, n), and `weights` are the residuals' variances."""
    width, found = residuals.shape[1], np.empty(len(pairs))
    sizes = [bins[at].max() + 1 for at in range(len(bins))]
    for at in range(len(pairs)):
        first, second = pairs[at]
        sums = np.zeros((sizes[first] * sizes[second], 2, width))
        for i in range(bins.shape[1]):
            cell = bins[first, i] * sizes[second] + bins[second, i]
            for k in range(width):
                sums[cell, 0, k] += residuals[i, k]
                sums[cell, 1, k] += weights[i, k]
        total, size = sums[:, 0], sums[:, 1]
        found[at] = -np.inf
        for penalty in size.mean() * np.array([0.3, 3.0, 30.0]):
            gain = total * total / (size + penalty) - np.log1p(size / penalty)
            found[at] = max(found[at], gain.sum())
    return found
