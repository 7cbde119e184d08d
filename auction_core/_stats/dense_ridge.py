"""Ridge regression on a dense block of any shape, tuned by exact leave-one-out error."""

import numpy as np

from auction_core._api.jit import jit

_PENALTIES = 10.0 ** np.arange(-6, 2.1, 0.5)  # over the trace of X'WX


def ridge_slopes(x: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The slopes (p, K) of a target (n, K) on columns (n, p), in the columns' own units.

    The columns are standardised for the penalty. One of two values is scaled by half its range
    instead, so that a rare indicator is held back.
    """
    shares, roots = weights / weights.sum(), np.sqrt(weights, dtype=float)
    x, scale = _standardised(np.ascontiguousarray(x, float), shares.astype(float), roots)
    target = (target - shares @ target) * roots[:, None]
    # The eigenvectors of the smaller of XX' and X'X give the left singular vectors.
    wide = x.shape[1] > len(x)
    values, vectors = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    kept = values > 1e-12 * values.max()
    values, vectors = values[kept], vectors[:, kept]
    if wide:
        left, along = vectors, vectors.T @ target
    else:
        vectors /= np.sqrt(values)
        # With rows to spare they serve only to rank the penalties, which single precision can.
        dtype = np.float32 if len(x) > 2 * x.shape[1] else np.float64
        left = x.astype(dtype, copy=False) @ vectors.astype(dtype, copy=False)
        along = vectors.T @ (x.T @ target)
    penalties = _PENALTIES * values.sum()
    errors = _errors_left_out(left, along, values / (values + penalties[:, None]), target, shares)
    along /= (values + penalties[errors.argmin()])[:, None]
    return (x.T @ (left @ along) if wide else vectors @ (values[:, None] * along)) / scale[:, None]


def _errors_left_out(
    left: np.ndarray, along: np.ndarray, shrunk: np.ndarray, target: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """For each row of `shrunk`, which scales the target's coordinates `along` the vectors."""
    unit, shrunk = np.abs(target).max() or 1.0, shrunk.astype(left.dtype)
    squares = np.zeros((len(shrunk), len(left)))
    for own, coordinates in zip(target.T / unit, (along.T / unit).astype(left.dtype), strict=True):
        squares += np.square(own - (shrunk * coordinates) @ left.T)
    return (squares / np.square(1 + 1e-12 - shares - shrunk @ np.square(left).T)).sum(axis=1)


@jit()
def _standardised(
    x: np.ndarray, shares: np.ndarray, roots: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The centred columns over their scales, with each row times its root; and the scales."""
    rows, width = x.shape
    low, high, mean = x[0].copy(), x[0].copy(), np.zeros(width)
    for i in range(rows):
        row, share = x[i], shares[i]
        for j in range(width):
            low[j], high[j] = min(low[j], row[j]), max(high[j], row[j])
            mean[j] += share * row[j]
    squares, between = np.zeros(width), np.zeros(width)
    for i in range(rows):
        row, share = x[i], shares[i]
        for j in range(width):
            squares[j] += share * (row[j] - mean[j]) ** 2
            between[j] += (row[j] != low[j]) & (row[j] != high[j])
    scale = np.where(between > 0, np.sqrt(squares), (high - low) / 2)
    scale[scale == 0] = np.inf
    out, inverse = np.empty((rows, width)), 1 / scale
    for i in range(rows):
        row, own, root = x[i], out[i], roots[i]
        for j in range(width):
            own[j] = (row[j] - mean[j]) * root * inverse[j]
    return out, scale
