"""Predicted sets of labels against the true ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from auction_core._api.response import Response
from auction_core._model.profile import CalibrationCurve
from auction_core._tasks.reporting.tallies import calibration_of_chances
from auction_core._tasks.rows.mistakes import by_label, counts_of
from auction_core._tasks.scores import Scores, rates


def scores_of(
    chances: np.ndarray, called: np.ndarray, truth: Response, errors: Mapping[str, Any]
) -> Scores:
    """The first two have a column for each of the truth's labels, as its values do."""
    given, counts = truth.values, counts_of(truth)
    tallies = [counts @ part for part in (called & given, called, given)]
    losses = -np.log(np.maximum(np.where(given, chances, 1 - chances), 1e-15)).mean(axis=1)
    labels = by_label(truth.labels, *tallies, support=given.sum(axis=0))
    micro = rates(*(float(tally.sum()) for tally in tallies))
    overall = {
        "micro_f1": micro["f1"],
        "macro_f1": sum(own["f1"] for own in labels.values()) / max(len(labels), 1),
        "precision": micro["precision"],
        "recall": micro["recall"],
        "accuracy": float(np.average((called == given).all(axis=1), weights=counts)),
        "log_loss": float(np.average(losses, weights=counts)),
    }
    return Scores(overall, labels=labels, errors=errors)


def calibration_of(chances: np.ndarray, truth: Response) -> CalibrationCurve:
    weights = None if truth.weights is None else truth.weights.repeat(chances.shape[1])
    axes = "probability of a label", "share that has it"
    return calibration_of_chances(chances.ravel(), truth.values.ravel(), weights, axes=axes)
