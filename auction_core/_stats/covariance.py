"""The covariance of a fitted model's coefficients, robust to unequal and clustered noise."""

import numpy as np
from scipy import linalg

from auction_core._stats.designs import Stored
from auction_core._stats.leave_out import leave_out


def gram_root(columns: np.ndarray, weights: np.ndarray, ridge: float) -> np.ndarray:
    """The upper triangular R with R'R = X'WX + ridge I. QR keeps near-collinear columns apart."""
    stacked = np.vstack(
        [columns * np.sqrt(weights)[:, None], np.sqrt(ridge) * np.eye(columns.shape[1])]
    )
    return np.asarray(np.linalg.qr(stacked, mode="r"))


def robust_covariance(
    columns: np.ndarray,
    root: np.ndarray,
    residuals: np.ndarray,
    weights: np.ndarray,
    clusters: np.ndarray | None,
) -> np.ndarray:
    """The leave-out sandwich: HC3 for rows, and the jackknife CR3 for clusters.

        (X'WX)^-1 [sum_g X_g' eL_g eL_g' X_g] (X'WX)^-1

    `root` is `gram_root` of the `columns` (n, q) and the working `weights`, and `residuals` (n,)
    are the family's, times the case weights.
    """
    inverse = linalg.solve_triangular(root, np.eye(len(root)))
    vectors = columns @ inverse
    left_out = leave_out(residuals[:, None], vectors, weights, clusters)[:, 0]
    units = np.arange(len(left_out)) if clusters is None else clusters
    scores = Stored(vectors).cluster_sums(left_out, units)
    return inverse @ (scores.T @ scores) @ inverse.T
