"""An auction on tokens drawn from a text that lies in stretches.

The regression and its tests see only the drawn rows, so they stay in this process. The stretches
give those rows' values and every row's loss, and keep the held-out scores of learned terms.
"""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from auction_core._api.family import Family
from auction_core._api.feature import Feature
from auction_core._api.response import Response
from auction_core._arrays import as_block, dense, take
from auction_core._config.schema import Procedure
from auction_core._distributed.partition import INDEX, UNIT
from auction_core._distributed.stretches import StretchEvaluator
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.fit import Fit
from auction_core._fitting.forward import ForwardFolds, predictions
from auction_core._fitting.units import FoldAssigner
from auction_core._recipes.evaluator import Evaluator, numeric
from auction_core._stats.regression import Regression, Sample

CLASS = "<class>"
"""The column of a stretch that holds the response."""


class DrawnFit(Fit):
    everywhere: StretchEvaluator

    def __init__(self, sample: Evaluator, data: Dataset, rules: Procedure) -> None:
        assert data.stretched
        self._response, self.sample_rows = data.response, data.stretched.sample_rows
        # Only the drawn rows are encoded, as that takes a column for each class.
        width = data.family.width(data.response)
        rows = Sample(y=data.response.values, clusters=data.clusters(), width=width)
        everywhere = StretchEvaluator(sample, data.stretched.stretches)
        super().__init__(everywhere, data.family, rows, rules, data.dtype)

    @property
    def screened(self) -> Evaluator:
        return self.everywhere

    def _finite_rows(self, feature: Feature) -> np.ndarray:
        check = partial(numeric, dtype=self.dtype)
        return dense(take(self.everywhere.values([feature], self.rows, check)[0], None))

    def _first_regression(self) -> Regression:
        """With no terms, the rows of a class all have the same loss."""
        classes, labels = self._response.values, self._response.labels
        y = self.family.encode(Response(values=np.arange(len(labels)), labels=labels), self.dtype)
        by_class = Sample(y=y, weights=np.bincount(classes), width=self._data.width)
        first = self._regression_on(by_class, None)
        losses, self._drawn_at = self.family.evaluate(first.scores, y)[0], 1
        return self._regression_on(self._draw(losses[classes]), first.coefficients)

    def _losses(self) -> np.ndarray:
        scores, labels = self.scores(), self._response.labels
        losses: np.ndarray = np.empty(len(self._data.y), self.dtype)
        for rows, own in self.everywhere.each(_losses, [scores], scores, self.family, labels):
            losses[rows] = own
        return losses

    def _draw(self, losses: np.ndarray) -> Sample:
        sample = super()._draw(losses)
        drawn = Response(values=sample.y, labels=self._response.labels)
        return replace(sample, y=self.family.encode(drawn, self.dtype))


class DrawnForwardFolds(ForwardFolds):
    """A learner that does not keep to the drawn rows is taught on the experts' sample."""

    _fit: DrawnFit

    def _all_that_may_teach(self) -> np.ndarray:
        return self._fit.sample_rows

    @property
    def _tests_what_it_teaches(self) -> bool:
        return self._taught is self._tested

    @cached_property
    def _gathered(self) -> np.ndarray:
        return np.union1d(self._tested, self._taught)

    @cached_property
    def _values(self) -> list[Any]:
        return self._fit.everywhere.values(self._candidate.inputs, self._gathered)

    def _places(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._gathered, rows)

    def _teachers(self) -> tuple[np.ndarray, Response]:
        scores = self._fit.everywhere.rows(self._fit.scores(), self._taught)
        return scores, self._response.take(self._taught)

    def _hold_out(self, feature: Feature, fits: dict[int, Feature], folds: np.ndarray) -> None:
        everywhere, candidate = self._fit.everywhere, self._candidate
        blank: np.ndarray = np.zeros(feature.width, self._fit.dtype)
        everywhere.held_out[feature] = everywhere.made(
            _held_out, candidate.inputs, candidate, fits, self._cross_dealer, blank
        )


def _losses(
    evaluator: Evaluator, scores: Feature, family: Family, labels: tuple[Any, ...]
) -> tuple[np.ndarray, np.ndarray]:
    values = np.asfortranarray(as_block(take(evaluator.fresh_value(scores), None)))
    y = family.encode(Response(values=evaluator.table[CLASS], labels=labels), values.dtype.type)
    return evaluator.table[INDEX], family.evaluate(values, y)[0]


def _held_out(
    evaluator: Evaluator,
    candidate: Feature,
    fits: dict[int, Feature],
    dealer: FoldAssigner,
    blank: np.ndarray,
) -> np.ndarray:
    values = [evaluator.value(item) for item in candidate.inputs]
    folds = dealer.folds(evaluator.table[UNIT])
    scores = np.tile(blank, (len(folds), 1))
    for fold, fitted in fits.items():
        if len(own := np.flatnonzero(folds == fold)):
            scores[own] = predictions(fitted, candidate, values, own, scores.dtype.type)
    return dense(scores)
