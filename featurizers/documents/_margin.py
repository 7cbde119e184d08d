"""Dual coordinate descent for the squared hinge loss, for all classes in one pass over the rows.

liblinear makes a pass for each class, and cannot give each class its own scale for a column.
"""

from typing import Any

import numpy as np

from auction_core import jit

_EPOCHS = 200


def fit_margins(
    x: Any, signs: np.ndarray, costs: np.ndarray, variances: np.ndarray | None, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each column k of `signs` (n, K), the w and b that minimise

        (b^2 + sum_j w_j^2 / variances[j, k]) / 2 + sum_i costs[i] max(0, 1 - signs[i, k] f_i)^2

    with f = x w + b. It stops when a pass moves the duals by under `tolerance` of their sum.
    """
    signs = np.ascontiguousarray(signs, np.float32)
    squares = x.power(2)
    curvatures = 1 + (squares.sum(axis=1)[:, None] if variances is None else squares @ variances)
    curvatures = np.array(np.broadcast_to(curvatures, signs.shape), np.float32, order="C")
    weights = np.zeros((x.shape[1], signs.shape[1]), np.float32)
    intercept, duals = np.zeros(signs.shape[1], np.float32), np.zeros_like(signs)
    variances = weights[:0] if variances is None else np.ascontiguousarray(variances, np.float32)
    matrix = np.array(x.data, np.float32), x.indices.astype(np.uint32), x.indptr.astype(np.uint64)
    slack, rng = (0.5 / costs).astype(np.float32), np.random.default_rng(0)
    for _ in range(_EPOCHS):
        order = rng.permutation(len(signs))
        state = weights, intercept, duals
        moved = _epoch(order, *matrix, signs, slack, curvatures, variances, *state)
        if moved <= tolerance * duals.sum():
            break
    return weights, intercept


@jit(fastmath=True)
def _epoch(
    order: np.ndarray,
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    signs: np.ndarray,
    slack: np.ndarray,
    curvatures: np.ndarray,
    variances: np.ndarray,
    weights: np.ndarray,
    intercept: np.ndarray,
    duals: np.ndarray,
) -> float:
    """Move each row's dual variables to their best, and return how far they moved in all."""
    classes, moved = len(intercept), 0.0
    scores = np.empty(classes, np.float32)
    for row in order:
        values, columns = (
            data[indptr[row] : indptr[row + 1]],
            indices[indptr[row] : indptr[row + 1]],
        )
        for k in range(classes):
            scores[k] = intercept[k]
        for at in range(len(values)):
            value, source = values[at], weights[columns[at]]
            for k in range(classes):
                scores[k] += value * source[k]
        for k in range(classes):
            gradient = signs[row, k] * scores[k] - 1 + slack[row] * duals[row, k]
            change = max(-duals[row, k], -gradient / (curvatures[row, k] + slack[row]))
            if change == 0:
                continue
            moved += abs(change)
            duals[row, k] += change
            step = np.float32(change * signs[row, k])
            intercept[k] += step
            if len(variances):
                for at in range(len(values)):
                    weights[columns[at], k] += step * values[at] * variances[columns[at], k]
            else:
                for at in range(len(values)):
                    weights[columns[at], k] += step * values[at]
    return moved
