"""Trains a learned candidate: forward through folds for its test, and then for the model.

Going forward, a row's prediction owes nothing to its own fold or to any later one, so the score is
close to a martingale. Cross-fitting would not do for the test, as each fold's noise would enter it
twice. It serves once the term is in the model, when each row should have a well-trained value.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionError, PluginError, plugin_fault
from auction_core._api.feature import Feature, Transform, columns_used
from auction_core._api.learner import Lesson, Proposal
from auction_core._api.response import Response
from auction_core._api.term import Term
from auction_core._arrays import Coded, as_block, dense, take
from auction_core._distributed.rowwise import by_part, filled
from auction_core._fitting.fit import Fit
from auction_core._fitting.ridge import Ridge
from auction_core._fitting.units import FoldAssigner, folds_of, ways_of
from auction_core._recipes.evaluator import applied, numeric
from auction_core._recipes.linear import Combine, HeldOut, Penalised
from auction_core._runtime.threads import each
from auction_core._stats.regression import Sample

_CROSS_FOLDS = 5
_FEWEST_ROWS = 4
_LEAST_INFORMATION = 1e-6


class ForwardFolds:
    """One candidate's training, against the model as it stands."""

    def __init__(self, candidate: Feature, fit: Fit, response: Response, seed: int) -> None:
        assert isinstance(candidate.transform, Proposal)
        self._candidate, self._learner = candidate, candidate.transform.learner
        self._fit, self._seed = fit, seed
        self._response = response.for_columns(columns_used([candidate]))
        self._is_relaxed = self._response is not response
        self._tested = np.arange(len(response.values)) if fit.rows is None else fit.rows
        self._taught = self._tested if self._learner._on_drawn_rows else self._all_that_may_teach()

    @property
    def sample(self) -> Sample | None:
        """The rows as its test is to take them, if that is not as the fit does."""
        sample = self._fit.regression.sample
        return replace(sample, entities=None, places=None) if self._is_relaxed else None

    def forward(self) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
        """After each fold: the share of the folds that is done, the predictions (n, K) on the
        fit's rows, and which of those rows have one."""
        (folds, teaching), previous = self._forward_folds(), None
        scores, known = np.zeros_like(self._fit.regression.scores), filled(folds, False, bool)
        present = set(np.concatenate(by_part(_distinct, folds)).tolist())
        count = max(present) + 1

        def is_due(fold: int) -> bool:
            return bool(fold in present and (teaching < fold).sum() >= _FEWEST_ROWS)

        begun = None
        if self._at_once:
            begun = self._learn_at_once({k: teaching < k for k in range(1, count) if is_due(k)})
        for fold in range(1, count):
            if is_due(fold):
                fitted = next(begun) if begun else self._learn(teaching < fold, previous, fold)
                own = folds == fold
                previous, known[own] = fitted.transform, True
                self._enter(scores, own, fitted)
            yield (fold + 1) / count, scores, known

    def term(self, won: Term) -> Term:
        """`won` as a trained term, whose values on the training rows are cross-fitted."""
        folds = self._cross_dealer.folds(self._ways[0])
        if self._learner._stratified and self._fit.everywhere is self._fit.evaluator:
            folds = folds_of(self._response, _CROSS_FOLDS, self._seed)
        lessons = {-1 - fold: folds[self._taught] != fold for fold in range(folds.max() + 1)}
        lessons = {turn: rows for turn, rows in lessons.items() if rows.sum() >= _FEWEST_ROWS}
        if not (self._learner.bagged and lessons):
            lessons[0] = np.ones(len(self._taught), bool)
        found = dict(zip(lessons, self._learn_each(lessons), strict=True))
        fits = {-1 - turn: fitted for turn, fitted in found.items() if turn}
        if self._learner.bagged and fits:
            share = np.eye(self._fit.regression.sample.width, dtype=self._fit.dtype) / len(fits)
            whole = Combine(weights=(share,) * len(fits), intercept=0 * share[0]).of(*fits.values())
        else:
            whole = found[0]
        labels = tuple(map(str, self._response.labels)) if whole.width > 1 else ()
        feature = HeldOut(name=self._candidate.name, labels=labels).of(whole)
        self._hold_out(feature, fits, folds)
        # A ridge may have left some of its inputs out.
        group = whole.inputs if isinstance(whole.transform, Penalised) else self._candidate.inputs
        return replace(
            won,
            feature=feature,
            learner=self._learner.kind,
            pooled=sum(item.width for item in group),
            group=group,
            penalty=whole.transform.penalty if isinstance(whole.transform, Penalised) else None,
        )

    def _all_that_may_teach(self) -> np.ndarray:
        return np.arange(len(self._response.values))

    @cached_property
    def _values(self) -> list[Any]:
        """Of the candidate's inputs."""
        return [self._fit.evaluator.value(item) for item in self._candidate.inputs]

    def _places(self, rows: np.ndarray) -> np.ndarray:
        """Where some rows are in `_values`."""
        return rows

    def _teachers(self) -> tuple[np.ndarray, Response]:
        """The scores and the response of the rows that teach, if they are not those tested."""
        return self._fit.evaluator.rows(self._fit.scores()), self._response

    def _forward_folds(self) -> tuple[np.ndarray, np.ndarray]:
        """The folds of the rows that are tested, and of those that teach.

        With two-way clusters a row has two folds. It is predicted in the earlier one and teaches
        after the later, so that it shares neither cluster with a row that taught for it.
        """
        ways = [self._dealer(self._learner.folds, 0).folds(self._ways[0])]
        for units in self._ways[1:]:
            ways.append(self._dealer(self._learner.folds, 2, units.max() + 1).folds(units))
        return np.min(ways, axis=0)[self._tested], np.max(ways, axis=0)[self._taught]

    def _dealer(self, count: int, stream: int, units: int | None = None) -> FoldAssigner:
        """Clusters stay whole, and the response plays no part."""
        return _dealer(int(units or self._unit_count), count, self._seed, stream)

    @cached_property
    def _cross_dealer(self) -> FoldAssigner:
        return self._dealer(_CROSS_FOLDS, 1)

    @cached_property
    def _ways(self) -> list[np.ndarray]:
        response = self._response
        if response.crossed is None and not response.dependence:
            return [self._fit.units]
        return ways_of(response)

    @cached_property
    def _unit_count(self) -> int:
        return int(self._ways[0].max()) + 1

    @property
    def _tests_what_it_teaches(self) -> bool:
        return len(self._taught) == len(self._tested)

    def _enter(self, scores: np.ndarray, own: np.ndarray, fitted: Feature) -> None:
        """Write a fit's predictions into the tested rows that the mask `own` marks."""
        places = np.flatnonzero(own)
        scores[places] = self._predict(fitted, self._tested[places])

    def _hold_out(self, feature: Feature, fits: dict[int, Feature], folds: np.ndarray) -> None:
        """Give each training row the prediction of the fit that left out its fold."""
        held_out: np.ndarray = np.zeros((len(folds), feature.width), self._fit.dtype)
        for fold, fitted in fits.items():
            own = np.flatnonzero(folds == fold)
            held_out[own] = self._predict(fitted, own)
        self._fit.evaluator.table.held_out[feature] = dense(held_out)

    @cached_property
    def _standing(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The scores, working residuals and working weights of the rows that teach."""
        fit, regression = self._fit, self._fit.regression
        if self._tests_what_it_teaches:
            scores, y, weights = regression.scores, regression.y, regression.weights
        else:
            scores, response = self._teachers()
            scores, weights = as_block(scores), response.shares
            y = fit.family.encode(response, fit.dtype)
        information = np.maximum(fit.family.information(scores, y), _LEAST_INFORMATION)
        residuals = fit.family.evaluate(scores, y)[1] / information
        return scores, residuals, (information * weights[:, None]).astype(fit.dtype)

    @property
    def _at_once(self) -> bool:
        """A ridge needs no earlier fit. It copies its rows, so they must be a few drawn ones."""
        return type(self._learner) is Ridge and self._fit.rows is not None

    def _learn_at_once(self, lessons: dict[int, np.ndarray]) -> Iterator[Feature]:
        self._standing, self._values  # noqa: B018  They are cached before the threads share them.
        turns, rows = list(lessons), len(self._taught)
        return each(lambda turn: self._learn(lessons[turn], None, turn), turns, rows=rows)

    def _learn_each(self, lessons: dict[int, np.ndarray]) -> list[Feature]:
        """A fit for each turn's rows. The first, by itself, fills the caches that all share."""

        def learn(turn: int) -> Feature:
            return self._learn(lessons[turn], None, turn)

        if self._at_once:
            return list(self._learn_at_once(lessons))
        first, *rest = lessons
        rows = len(self._taught) if self._learner._on_threads else 0
        return [learn(first), *each(learn, rest, rows=rows)]

    def _learn(self, chosen: np.ndarray, previous: Transform | None, turn: int) -> Feature:
        """A fit to some of the rows that teach."""
        places = np.flatnonzero(chosen)
        rows = self._taught[places]
        held = self._places(rows)
        scores, residuals, weights = (take(part, places) for part in self._standing)
        lesson = Lesson(
            residuals=residuals,
            weights=weights,
            scores=scores,
            response=self._response.take(rows),
            family=self._fit.family,
            rng=np.random.default_rng([self._seed, 4, _CROSS_FOLDS + turn]),
            previous=previous,
            _values=[_restricted(value, held) for value in self._values],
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
        places, dtype = self._places(rows), self._fit.dtype
        return predictions(fitted, self._candidate, self._values, places, dtype)


@lru_cache(maxsize=4)
def _dealer(units: int, count: int, seed: int, stream: int) -> FoldAssigner:
    """Every candidate of a fit is dealt the same folds."""
    return FoldAssigner(units, count, np.random.default_rng([seed, 3, stream]))


def predictions(
    fitted: Feature, candidate: Feature, values: Sequence[Any], rows: np.ndarray, dtype: type
) -> np.ndarray:
    """A fit's scores on some rows of `values`, which are those of the candidate's inputs."""
    given = {item: take(value, rows) for item, value in zip(candidate.inputs, values, strict=True)}
    return numeric(as_block(dense(_value_of(fitted, given, len(rows)))), candidate, dtype)


def _value_of(step: Feature, given: Mapping[Feature, Any], rows: int) -> Any:
    if step in given:
        return given[step]
    return applied(step, [_value_of(item, given, rows) for item in step.inputs], rows)


def _restricted(value: object, rows: np.ndarray) -> object:
    return Coded(value.codes[rows], value.levels) if isinstance(value, Coded) else take(value, rows)


def _distinct(folds: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.bincount(folds))
