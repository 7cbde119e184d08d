"""Summarises the training data at the end of a fit, for `drift`."""

from dataclasses import replace

import numpy as np

from auction_core._api.family import Family
from auction_core._api.feature import columns_used
from auction_core._arrays import as_block, holds_lists
from auction_core._formats.tables.cells import kind_of
from auction_core._formats.tables.learnt import Reading
from auction_core._model.baseline import Baseline, Histogram
from auction_core._model.predictor import Predictor
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator
from auction_core._tasks.rows.inputs import Training

_MOST_COLUMNS = 200  # Of a wider table, only the columns with terms of their own are kept.


def with_baseline(record: Record, training: Training, evaluator: Evaluator) -> Record:
    """A model that fails on its own training data has no profile, and gets no baseline."""
    if record.schema is None or record.profile.calibration is None:
        return record
    offered = [name for name in training.columns if name not in training.hidden]
    names = [*offered, *record.schema.kinds]
    if len({*names}) > _MOST_COLUMNS:
        names = sorted(columns_used(term.feature for term in record.terms if not term.is_dense))
    columns = {}
    for name in dict.fromkeys(names):
        values = training.columns[name]
        if values.ndim == 1 and not holds_lists(values):
            reading = training.readings.get(name) or Reading(kind=kind_of(values))
            columns[name] = Histogram.of(
                values, reading.model_copy(update={"kind": kind_of(values)})
            )
    scores = as_block(evaluator.rows(Predictor(record).recipe))
    score = Histogram.of(one_score(record.family, scores), Reading(kind="number"))
    return replace(record, baseline=Baseline(columns=columns, score=score))


def one_score(family: Family, scores: np.ndarray) -> np.ndarray:
    """The score, or among many classes the probability of the likeliest. It is rounded, so that
    the order in which a sum was made cannot move a row across an edge."""
    score = scores[:, 0] if scores.shape[1] == 1 else family.predict(scores).max(axis=1)
    return score.astype(np.float32).astype(float)
