"""Trains a learned candidate: forward through folds for its test, and then for the model.

Going forward, a row's prediction owes nothing to its own fold or to any later one, so the score is
close to a martingale. Cross-fitting would not do for the test, as each fold's noise would enter it
twice. It serves once the term is in the model, when each row should have a well-trained value.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from auction_core._api.errors import AuctionError, PluginError, plugin_fault
from auction_core._api.evaluator import applied, numeric
from auction_core._api.feature import Feature, Transform
from auction_core._api.learner import Lesson, Proposal
from auction_core._api.linear import Combine, HeldOut, Penalised
from auction_core._api.response import Response
from auction_core._api.term import Term
from auction_core._api.values import Coded, as_block, dense, take
from auction_core._fitting.fit import Fit

_CROSS_FOLDS = 5
_FEWEST_ROWS = 4
_LEAST_INFORMATION = 1e-6


class Course:
    """One candidate's training, against the model as it stands."""

    def __init__(self, candidate: Feature, fit: Fit, response: Response, seed: int) -> None:
        assert isinstance(candidate.transform, Proposal)
        self._candidate, self._learner = candidate, candidate.transform.learner
        self._fit, self._response, self._seed = fit, response, seed
        self._values = [fit.evaluator.value(item) for item in candidate.inputs]
        self._everything = np.arange(len(response.values))
        self._tested = self._everything if fit.rows is None else fit.rows
        self._taught = self._tested if self._learner._on_drawn_rows else self._everything

    def forward(self) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
        """After each fold: the share of the folds that is done, the predictions (n, K) on the
        fit's rows, and which of those rows have one.

        With two-way clusters a row has two folds. It is predicted in the earlier one and teaches
        after the later, so that it shares neither cluster with a row that taught for it.
        """
        ways = [self._folds(self._learner.folds, 0)]
        if (crossed := self._response.crossed) is not None:
            units = np.unique(crossed, return_inverse=True)[1]
            ways.append(self._folds(self._learner.folds, 2, units))
        folds, teaching, previous = np.min(ways, axis=0), np.max(ways, axis=0), None
        scores = np.zeros_like(self._fit.regression.scores)
        known, count = np.zeros(len(scores), bool), int(folds.max()) + 1
        folds, teaching = folds[self._tested], teaching[self._taught]
        for fold in range(1, count):
            before, own = teaching < fold, np.flatnonzero(folds == fold)
            if before.sum() >= _FEWEST_ROWS and len(own):
                fitted = self._learn(before, previous, fold)
                previous = fitted.transform
                scores[own], known[own] = self._predict(fitted, self._tested[own]), True
            yield (fold + 1) / count, scores, known

    def term(self, won: Term) -> Term:
        """`won` as a trained term, whose values on the training rows are cross-fitted."""
        folds, fits = self._folds(_CROSS_FOLDS, 1), []
        held_out: np.ndarray = np.zeros(
            (len(folds), self._fit.regression.sample.width), self._fit.dtype
        )
        for fold in range(folds.max() + 1):
            if (others := folds[self._taught] != fold).sum() >= _FEWEST_ROWS:
                fits.append(self._learn(others, None, -1 - fold))
                own = np.flatnonzero(folds == fold)
                held_out[own] = self._predict(fits[-1], own)
        if self._learner.bagged and fits:
            share = np.eye(held_out.shape[1], dtype=held_out.dtype) / len(fits)
            whole = Combine(weights=(share,) * len(fits), intercept=0 * share[0]).of(*fits)
        else:
            whole = self._learn(np.ones(len(self._taught), bool), None, 0)
        labels = tuple(map(str, self._response.labels)) if whole.width > 1 else ()
        feature = HeldOut(name=self._candidate.name, labels=labels).of(whole)
        self._fit.evaluator.table.held_out[feature] = dense(held_out)
        return replace(
            won,
            feature=feature,
            learner=self._learner.kind,
            pooled=sum(item.width for item in self._candidate.inputs),
            group=self._candidate.inputs,
            penalty=whole.transform.penalty if isinstance(whole.transform, Penalised) else None,
        )

    def _folds(self, count: int, stream: int, units: np.ndarray | None = None) -> np.ndarray:
        """Each row's fold. Clusters stay whole, and the response plays no part."""
        units = self._fit.units if units is None else units
        order = np.random.default_rng([self._seed, 3, stream]).permutation(units.max() + 1)
        return (order % count)[units]

    @cached_property
    def _standing(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The scores, working residuals and working weights of the rows that teach."""
        fit, regression = self._fit, self._fit.regression
        if len(self._taught) == len(self._tested):
            scores, y, weights = regression.scores, regression.y, regression.weights
        else:
            scores = as_block(fit.evaluator.rows(fit.scores()))
            y, weights = fit.family.encode(self._response, fit.dtype), self._response.shares
        information = np.maximum(fit.family.information(scores, y), _LEAST_INFORMATION)
        residuals = fit.family.evaluate(scores, y)[1] / information
        return scores, residuals, (information * weights[:, None]).astype(fit.dtype)

    def _learn(self, chosen: np.ndarray, previous: Transform | None, turn: int) -> Feature:
        """A fit to some of the rows that teach."""
        places = np.flatnonzero(chosen)
        rows = self._taught[places]
        scores, residuals, weights = (take(part, places) for part in self._standing)
        lesson = Lesson(
            residuals=residuals,
            weights=weights,
            scores=scores,
            response=self._response.take(rows),
            family=self._fit.family,
            rng=np.random.default_rng([self._seed, 4, _CROSS_FOLDS + turn]),
            previous=previous,
            _values=[_restricted(value, rows) for value in self._values],
        )
        try:
            feature = self._learner._recipe(lesson, self._candidate.inputs)
            if feature.width != (due := scores.shape[1]):
                raise AuctionError(f"it gives {feature.width} scores, where {due} were due")
        except MemoryError:
            raise
        except Exception as error:
            raise PluginError(f"learner {self._learner.kind!r}: {plugin_fault(error)}") from error
        return feature

    def _predict(self, fitted: Feature, rows: np.ndarray) -> np.ndarray:
        pairs = zip(self._candidate.inputs, self._values, strict=True)
        given = {item: take(value, rows) for item, value in pairs}

        def value_of(step: Feature) -> object:
            if step in given:
                return given[step]
            return applied(step, list(map(value_of, step.inputs)), len(rows))

        return numeric(as_block(dense(value_of(fitted))), self._candidate, self._fit.dtype)


def _restricted(value: object, rows: np.ndarray) -> object:
    return Coded(value.codes[rows], value.levels) if isinstance(value, Coded) else take(value, rows)
