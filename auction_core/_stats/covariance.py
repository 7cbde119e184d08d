"""The covariance of a fitted model's coefficients, robust to unequal and clustered noise."""

import numpy as np
from scipy import linalg

from auction_core._api.family import Family
from auction_core._distributed.rowwise import by_part, numbered, summed
from auction_core._stats.clustering import cells_of
from auction_core._stats.designs import Stored
from auction_core._stats.leave_out import leave_out

LEAST_RIDGE = 1e-12
"""Only so that R can be inverted when the rows that carry weight are too few to fix every term."""


def gram_root(columns: np.ndarray, weights: np.ndarray, ridge: float) -> np.ndarray:
    """The upper triangular R with R'R = X'WX + ridge I. QR keeps near-collinear columns apart."""
    roots = by_part(_root, columns, weights)
    return _triangle(np.vstack([*roots, np.sqrt(ridge) * np.eye(columns.shape[1])]))


def _root(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _triangle(columns * np.sqrt(weights)[:, None])


def _triangle(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def covariance_of(
    family: Family,
    columns: np.ndarray,
    scores: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    clusters: np.ndarray | None,
    crossed: np.ndarray | None = None,
) -> np.ndarray:
    """The robust covariance of the coefficients of standardised `columns`, when K is 1.

    A family with derivatives of its own gets the plain sandwich, as its field's packages give it.
    `weights` are the case weights, and `clusters` and `crossed` any ids.
    """
    clusters = None if clusters is None else numbered(clusters)
    if clusters is not None and crossed is not None:
        cells = cells_of(clusters, numbered(crossed))
        first, second, both = (
            covariance_of(family, columns, scores, y, weights, ids)
            for ids in (clusters, crossed, cells)
        )
        # The first way, and whatever the second adds to their common cells.
        values, axes = np.linalg.eigh(second - both)
        return first + axes * np.maximum(values, 0) @ axes.T
    if (own := family._derivatives(columns, scores, y, weights)) is None:
        information = family.information(scores, y)[:, 0] * weights
        residuals = family.evaluate(scores, y)[1][:, 0] * weights
        root = gram_root(columns, information, LEAST_RIDGE)
        return robust_covariance(columns, root, residuals, information, clusters)
    hessian, slopes = own
    filling, count = _gram_of_sums(slopes, clusters)
    if clusters is not None:
        filling *= count / max(count - 1, 1)
    # A joint family's loss is flat in the intercept.
    inverse = linalg.pinvh(hessian, atol=1e-12 * len(y) * family.joint)
    return inverse @ filling @ inverse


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
    left_out = leave_out(residuals[:, None], vectors, weights, clusters)
    return inverse @ _gram_of_sums(vectors * left_out, clusters)[0] @ inverse.T


@summed
def _gram_of_sums(slopes: np.ndarray, clusters: np.ndarray | None) -> tuple[np.ndarray, int]:
    """S'S, where S sums the rows of each cluster, and the number of clusters."""
    if clusters is not None:
        slopes = Stored(slopes).cluster_sums(np.ones(len(slopes)), clusters)
    return slopes.T @ slopes, len(slopes)
