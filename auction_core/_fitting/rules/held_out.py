"""What each rule does for the loss on rows that its weights were not fitted to."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from auction_core._api.family import Family
from auction_core._api.feature import Feature, in_order
from auction_core._api.term import Term
from auction_core._arrays import as_block, dense
from auction_core._config.rules.bidding import EXPERTS
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.fit import Fit
from auction_core._fitting.rules.features import RuleFeature
from auction_core._fitting.units import assign_folds
from auction_core._model.tariff import multiplies
from auction_core._stats.regression import Regression, Sample

_FOLDS = 5
_RIDGE = 1.0
_MOST_ROWS = 20_000
_LEAST_LOG_LOSS = 1.0  # of a fold. Classes are then all but separated, and the rest is rounding.


class HeldOutLoss:
    """Refits the auction's model on folds, with and without each rule.

    Each other term keeps its own form and gets a new weight. Learned terms have held-out values.
    """

    def __init__(self, fit: Fit, data: Dataset, rules: Sequence[RuleFeature]) -> None:
        self._family, sample = fit.family, fit.regression.sample
        evaluator, rows = fit.everywhere, fit.rows
        if data.whole:  # The rows lie in parts, and a sample of them is at hand.
            evaluator, sample = fit.evaluator, replace(data, whole=None).sample()
        step = -(-len(sample.y) // _MOST_ROWS) if rows is None else 1
        self._sample = _some(sample, slice(None, None, step))

        def values(feature: Feature) -> np.ndarray:
            return as_block(dense(evaluator.rows(feature, rows)))[::step].astype(fit.dtype)

        self._rules = {}
        for own in rules:
            x = values(own.tamed if own.tamed in fit.accepted and own.tamed else own.feature)
            x = x - x.mean(axis=0)
            # As in the auction, this scale lets the ridge hold a rare indicator back.
            spread, squares = np.abs(x).sum(axis=0), np.square(x).sum(axis=0)
            self._rules[own.rule.name] = x * (spread / np.where(squares > 0, squares, 1))
        self._terms = [
            (values(term.feature) @ weights.astype(fit.dtype), _rules_in(term, rules))
            for term, weights in zip(fit.terms, fit.coefficients()[1], strict=True)
            # A term that is built from the fit would hold every rule within it.
            if term.expert not in EXPERTS and (term.learner or not term.feature.uses_fit)
        ]
        self._folds = assign_folds(None, self._sample.clusters, len(self._sample.y), _FOLDS)
        # An intercept this large all but escapes the ridge.
        self._ones: np.ndarray = np.full((len(self._folds), 1), 100, fit.dtype)
        self._best = _saturated_loss(self._family, self._sample)
        self._starts: dict[int, dict[str, np.ndarray]] = {}

    def losses(self, inside: Collection[str]) -> dict[str, tuple[float, float]]:
        """For each rule the loss with it and without it, beside the rules `inside` the model."""
        held = [name for name in self._rules if name in inside]
        whole, found = self._loss(held), {}
        for name in self._rules:
            if name in held:
                found[name] = whole, self._loss([other for other in held if other != name], name)
            else:
                found[name] = self._loss([*held, name]), whole
        return found

    def _loss(self, names: Sequence[str], without: str | None = None) -> float:
        scores = [own - own.mean(axis=0) for own, read in self._terms if without not in read]
        blocks = {"": self._ones} | {name: self._rules[name] for name in names}
        opinions = []
        if self._sample.width == 1:
            blocks |= {f"<term {at}>": own for at, own in enumerate(scores)}
        elif scores:
            opinions = [np.sum(scores, axis=0)]
        loss = sum(self._of_fold(fold, blocks, opinions) for fold in np.unique(self._folds))
        return max(loss, _FOLDS * _LEAST_LOG_LOSS) if self._family.classes else loss - self._best

    def _of_fold(
        self, fold: int, blocks: dict[str, np.ndarray], opinions: list[np.ndarray]
    ) -> float:
        held, family = self._folds == fold, self._family
        if held.all():
            return 0.0
        x, rest, own = (
            np.hstack([*blocks.values()]),
            _some(self._sample, ~held),
            _some(self._sample, held),
        )
        known = self._starts.setdefault(fold, {})  # The first fit gives the others a warm start.
        start = [known.get(k, np.zeros((b.shape[1], rest.width))) for k, b in blocks.items()]
        if not known:
            start[0] += family.start(rest.y, _weights(rest)) / blocks[""][0]
        given = [(scores[~held], 1.0) for scores in opinions]
        fitted = Regression(
            family, rest, x[~held], ridge=_RIDGE, start=np.vstack(start), opinions=given
        )
        if not known:
            edges = np.cumsum([block.shape[1] for block in blocks.values()])[:-1]
            known.update(zip(blocks, np.split(fitted.coefficients, edges), strict=True))
        scores = x[held] @ fitted.coefficients
        for share, opinion in zip(fitted.shares, opinions, strict=True):
            scores += share * opinion[held]
        losses = family.evaluate(np.asfortranarray(scores, x.dtype), np.asfortranarray(own.y))[0]
        return float(losses @ _weights(own))


def _saturated_loss(family: Family, sample: Sample) -> float:
    """That of exact predictions. Under a log link it is not 0, and depends on the currency."""
    if family.joint or not multiplies(family):
        return 0.0
    y = sample.y.astype(float)
    exact = np.log(y[:, :1].clip(1e-300)) - y[:, 1:]
    return float(family.evaluate(exact, y)[0] @ _weights(sample))


def _rules_in(term: Term, rules: Sequence[RuleFeature]) -> set[str]:
    steps = set(in_order([term.feature]))
    return {own.rule.name for own in rules if not steps.isdisjoint(own.forms)}


def _some(sample: Sample, rows: np.ndarray | slice) -> Sample:
    parts = {name: x[rows] for name, x in vars(sample).items() if isinstance(x, np.ndarray)}
    return replace(sample, **parts)  # type: ignore[arg-type]


def _weights(sample: Sample) -> np.ndarray:
    factors = [own for own in (sample.weights, sample.inflation) if own is not None]
    return np.prod([np.ones(len(sample.y)), *factors], axis=0)
