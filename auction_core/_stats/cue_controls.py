"""Quick held-out predictions of a text's labels, for cues to be tested against."""

from typing import Any

import numpy as np
from scipy import special

from auction_core._stats.ridge import conjugate_gradients

_RIDGE, _LEAST_RIDGE, _STRONG = 100.0, 0.5, 1.2
_STEPS, _REFITS = 10, 2
_NEWTON_STEPS = 10
_SMOOTHING = 1.0


def sparse_ridge(x: Any, y: np.ndarray, weights: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """Coefficients (p, K) of a least-squares ridge on the centred columns of a CSR `x`.

    Each refit shrinks a coefficient less if the last fit found it strong. Otherwise a strong word
    would leave part of its effect to the words that go with it.
    """
    w = (weights / weights.mean()).astype(x.dtype)[:, None]
    means, turned = (x.T @ w) / len(w), x.T.tocsr()
    centred = y - np.average(y, axis=0, weights=weights)
    centred = (centred / (unit := np.abs(centred).max() or 1.0)).astype(x.dtype)
    target, squares = turned @ (centred * w), turned.power(2) @ w - len(w) * np.square(means)

    squares = np.maximum(squares, 1e-3)

    def solved(ridge: np.ndarray) -> np.ndarray:
        def times(b: np.ndarray) -> np.ndarray:
            return turned @ ((x @ b - means.T @ b) * w) + ridge * b

        return conjugate_gradients(times, lambda b: b / (squares + ridge), target, _STEPS)

    ridge, noise = (_RIDGE * precisions[:, None]).astype(x.dtype), np.square(centred).mean(axis=0)
    fitted = solved(eased := ridge)
    for _ in range(_REFITS):
        evidence = np.square(fitted * (squares + eased)) / (squares * (noise + 1e-12))
        fitted = solved(eased := _LEAST_RIDGE + ridge / (1 + np.square(evidence / _STRONG)))
    return fitted * unit


def held_out_log_odds(codes: np.ndarray, y: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """For each row, the smoothed log odds of y = 1 among the other folds' rows with its code."""
    places = folds * (levels := int(codes.max()) + 1) + codes
    size, usual = (int(folds.max()) + 1) * levels, (y.sum() + 0.5) / (len(y) + 1)

    def in_other_folds(values: np.ndarray | None) -> np.ndarray:
        own = np.bincount(places, values, size).reshape(-1, levels)
        return (own.sum(axis=0) - own).ravel()[places]

    hits, rows = in_other_folds(y), in_other_folds(None)
    odds = (hits + _SMOOTHING * usual) / (rows - hits + _SMOOTHING * (1 - usual))
    return np.log(odds, dtype=np.float32)


def calibration(
    columns: np.ndarray, y: np.ndarray, weights: np.ndarray, *, logistic: bool
) -> np.ndarray:
    """The intercept and then the slopes of a lightly penalised regression on a few columns."""
    centre, scale = columns.mean(axis=0, dtype=float), columns.std(axis=0, dtype=float)
    scale = np.where(scale > 1e-6 * np.abs(centre), scale, np.inf)
    x = np.column_stack([np.ones(len(y)), (columns - centre) / scale])
    ridge, mean = np.append(1e-3, np.ones(len(scale))), np.average(y, weights=weights)
    b = np.zeros(x.shape[1])
    b[0] = special.logit(np.clip(mean, 1e-6, 1 - 1e-6)) if logistic else mean
    y = y if logistic else y - mean
    start, b = (0.0, b) if logistic else (mean, 0 * b)

    def loss(b: np.ndarray) -> float:
        scores = x @ b
        each = np.logaddexp(0, scores) - y * scores if logistic else np.square(y - scores) / 2
        return float(weights @ each + ridge @ np.square(b) / 2)

    least = loss(b)
    for _ in range(_NEWTON_STEPS if logistic else 1):
        fitted = special.expit(x @ b) if logistic else x @ b
        curvature = weights * fitted * (1 - fitted) if logistic else weights
        gradient = x.T @ (weights * (y - fitted)) - ridge * b
        step = np.linalg.solve(x.T @ (x * curvature[:, None]) + np.diag(ridge), gradient)
        gain = gradient @ step
        while (found := loss(b + step)) > least and np.abs(step).max() > 1e-6:
            step /= 2
        b, least = b + step, found
        if gain < 0.1:
            break
    return np.append(start + b[0] - (b[1:] / scale) @ centre, b[1:] / scale)
