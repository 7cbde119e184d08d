"""The usual scores of predicted numbers and classes."""

import numpy as np

from auction_core._api.response import Response


def number_scores(truth: Response, predicted: np.ndarray) -> dict[str, float]:
    """`r2` is left out if the truth is constant."""
    y, weights = truth.values, truth.weights
    error = _average(np.square(y - predicted), weights)
    spread = _average(np.square(y - _average(y, weights)), weights)
    r2 = {"r2": float(1 - error / spread)} if y.max() != y.min() else {}
    return {**r2, "rmse": float(np.sqrt(error))}


def _average(values: np.ndarray, weights: np.ndarray | None) -> float:
    """As `np.average`, which rows that lie in parts do not allow."""
    return values.mean() if weights is None else (values * weights).sum() / weights.sum()


def log_losses(codes: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Each row's log loss."""
    given = chances[np.arange(len(codes)), codes] * (codes >= 0)
    return -np.log(np.maximum(given, 1e-15))


def class_scores(truth: Response, chances: np.ndarray) -> dict[str, float]:
    """A code of -1 is a miss. `auc` needs both of two classes to occur."""
    from sklearn.metrics import roc_auc_score

    codes, weights = truth.values, truth.weights
    scores = {
        "accuracy": float(np.average(chances.argmax(axis=1) == codes, weights=weights)),
        "log_loss": float(np.average(log_losses(codes, chances), weights=weights)),
    }
    if len(truth.labels) == 2 and 0 < (codes == 1).sum() < len(codes):
        scores["auc"] = float(roc_auc_score(codes == 1, chances[:, 1], sample_weight=weights))
    return scores
