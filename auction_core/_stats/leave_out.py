"""Residuals as they would be had each row, or each cluster, been left out of the fit."""

import numpy as np

from auction_core._distributed.rowwise import per_row

# A column that lives in one row or cluster makes the step singular. Its residual there is zero,
# and this keeps it near zero.
_GUARD = 1e-4
_CHUNK_CELLS = 1 << 22


@per_row
def leave_out(
    residuals: np.ndarray, vectors: np.ndarray, weights: np.ndarray, clusters: np.ndarray | None
) -> np.ndarray:
    """`(I - W_g V_g V_g')^-1 e_g` for each cluster g, which for one row is `e / (1 - h)`.

    `residuals` has shape (n, K) and `vectors` (n, q), with V'WV = I.
    """
    if clusters is None:
        leverage = weights * np.einsum("ij,ij->i", vectors, vectors)
        return residuals / np.maximum(1 - leverage, _GUARD)[:, None]
    order = np.argsort(clusters, kind="stable")
    sizes = np.bincount(clusters)
    starts = np.cumsum(sizes) - sizes
    result = np.empty_like(residuals)
    for size in np.unique(sizes[sizes > 0]):
        members = order[starts[sizes == size][:, None] + np.arange(size)]
        step = max(1, _CHUNK_CELLS // (size * vectors.shape[1]))
        for at in range(0, len(members), step):
            rows = members[at : at + step]
            result[rows] = _solve(residuals[rows], vectors[rows], weights[rows])
    return result


def _solve(residuals: np.ndarray, vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Clusters of one size m, stacked. Solves the smaller of an m by m and a q by q system."""
    _, size, width = vectors.shape
    transposed = vectors.transpose(0, 2, 1)
    guard = _GUARD if vectors.dtype == np.float32 else _GUARD**2
    if size <= width:
        hat = weights[:, :, None] * (vectors @ transposed)
        return np.linalg.solve((1 + guard) * np.eye(size) - hat, residuals)
    weighted = weights[:, :, None] * vectors
    rest = (1 + guard) * np.eye(width) - transposed @ weighted
    return residuals + weighted @ np.linalg.solve(rest, transposed @ residuals)
