"""Profiles and assessments of the models that predict once for each row."""

from dataclasses import replace

import numpy as np

from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._arrays import as_block
from auction_core._formats.problems import counted
from auction_core._formats.tables.cells import as_text
from auction_core._model.predictor import Predictor
from auction_core._model.profile import CalibrationCurve
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator
from auction_core._report.contents import Assessment
from auction_core._tasks.reporting import tallies
from auction_core._tasks.reporting.profile import SAMPLE_ROWS, with_profile
from auction_core._tasks.reporting.ratios import ratios_of

_CHART_ROWS = 50_000  # Claims and deaths are rare, so these need more than the other plots.


def predicted(family: Family, scores: np.ndarray, rows: Response) -> np.ndarray:
    """The family's prediction, for each row's own offset."""
    return family.predict(scores if rows.offset is None else scores + rows.offset[:, None])


def profiled(record: Record, response: Response, evaluator: Evaluator) -> Record:
    """A new model's record, with its profile on a sample of the training rows."""
    rows = _sample(response, SAMPLE_ROWS)

    def calibration() -> CalibrationCurve:
        scores = as_block(evaluator.rows(Predictor(record).recipe, rows))
        truth = response.take(rows)
        return _calibration(predicted(record.family, scores, truth), truth)

    record = with_profile(record, evaluator, rows, calibration)
    if not (record.family._ratio and record.profile.calibration):
        return record
    many = _sample(response, _CHART_ROWS)
    scores = as_block(evaluator.rows(Predictor(record).recipe, many))
    found = {
        "ratios": ratios_of(record, evaluator.table, response, many),
        "charts": record.family._charts(scores, response.take(many)),
    }
    return replace(record, profile=record.profile.model_copy(update=found))


def _sample(response: Response, most: int) -> np.ndarray:
    count = len(response.values)
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))


def assess(family: Family, scores: np.ndarray, truth: Response, written: np.ndarray) -> Assessment:
    """`written` is the response as the data has it, with any label that training never saw."""
    made, confusions = predicted(family, scores, truth), None
    if labels := [as_text(label) for label in truth.labels]:
        called = [labels[at] for at in made.argmax(axis=1)]
        confusions = tallies.confusions_of(list(map(as_text, written.tolist())), called)
    return Assessment(
        size=counted(len(scores), "row"),
        scores=family.metrics(scores, truth),
        calibration=_calibration(made, truth),
        confusions=confusions,
        charts=family._charts(scores, truth),
    )


def _calibration(predicted: np.ndarray, truth: Response) -> CalibrationCurve:
    values, weights = truth.values, truth.weights
    if not truth.labels:
        return tallies.calibration_of_numbers(predicted, values, weights, name=truth.name)
    if len(truth.labels) == 2:
        label = as_text(truth.labels[1])
        axes = f"predicted probability of {label}", f"share that is {label}"
        return tallies.calibration_of_chances(predicted[:, 1], values == 1, weights, axes=axes)
    right = predicted.argmax(axis=1) == values
    axes = "probability of the predicted class", "share that is right"
    return tallies.calibration_of_chances(predicted.max(axis=1), right, weights, axes=axes)
