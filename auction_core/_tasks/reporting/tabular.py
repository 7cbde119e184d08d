"""Profiles and assessments of the models that predict once for each row."""

from typing import TYPE_CHECKING

import numpy as np

from auction_core._api.evaluator import Evaluator
from auction_core._api.values import as_block
from auction_core._fitting.selection import Problem
from auction_core._formats.problems import counted
from auction_core._formats.tables.kinds import as_text
from auction_core._formats.tables.reading import Columns
from auction_core._model.record import Record
from auction_core._report.contents import Assessment, Calibration
from auction_core._tasks.reporting import tallies
from auction_core._tasks.reporting.profile import SAMPLE_ROWS, with_profile
from auction_core._tasks.table import inputs
from auction_core._tasks.table.response import probabilities_of

if TYPE_CHECKING:
    from auction_core._tasks.table.model import TableModel


def profiled(model: "TableModel", problem: Problem, evaluator: Evaluator) -> Record:
    """A new model's record, with its profile on a sample of the training rows."""
    count = problem.table.rows
    rows = np.sort(np.random.default_rng(0).choice(count, min(count, SAMPLE_ROWS), replace=False))
    weights = None if problem.weights is None else problem.weights[rows]

    def calibration() -> Calibration:
        scores = as_block(evaluator.rows(model._folded, rows))
        return _calibration(model._record, scores, problem.response[rows], weights)

    return with_profile(model._record, evaluator, rows, calibration)


def assess(model: "TableModel", columns: Columns, overall: dict[str, float]) -> Assessment:
    record = model._record
    target, weight = record.extras["target"], record.extras["weight"]
    rows = inputs.labelled_rows(columns, target)
    weights = inputs.weights_of(columns, weight, rows) if weight in columns else None
    truth, scores, confusions = columns[target][rows], model._scores_of(columns)[rows], None
    if labels := [as_text(label) for label in record.labels]:
        names = [as_text(value) for value in truth.tolist()]
        called = [labels[at] for at in probabilities_of(scores).argmax(axis=1)]
        confusions = tallies.confusions_of(names, called)
        index = {label: at for at, label in enumerate(labels)}
        truth = np.array([index.get(name, -1) for name in names])
    return Assessment(
        size=counted(len(rows), "row"),
        scores=overall,
        calibration=_calibration(record, scores, truth, weights),
        confusions=confusions,
    )


def _calibration(
    record: Record, scores: np.ndarray, truth: np.ndarray, weights: np.ndarray | None
) -> Calibration:
    """`truth` holds numbers, or positions among the labels."""
    if not record.labels:
        name = record.extras["target"]
        return tallies.calibration_of_numbers(scores[:, 0], truth, weights, name=name)
    chances = probabilities_of(scores)
    if len(record.labels) == 2:
        label = as_text(record.labels[1])
        axes = f"predicted probability of {label}", f"share that is {label}"
        return tallies.calibration_of_chances(chances[:, 1], truth == 1, weights, axes=axes)
    right = chances.argmax(axis=1) == truth
    axes = "probability of the predicted class", "share that is right"
    return tallies.calibration_of_chances(chances.max(axis=1), right, weights, axes=axes)
