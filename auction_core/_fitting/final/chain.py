"""The final fit of a tagger: a linear chain over the terms."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from auction_core._api.feature import SEQUENCE, Feature, Pick, Stack
from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._api.progress import progress
from auction_core._config.rules.bidding import SINGLES
from auction_core._distributed.holders import Holder
from auction_core._distributed.stretches import StretchEvaluator
from auction_core._fitting.dataset import Stretched
from auction_core._fitting.final.layout import Layout
from auction_core._fitting.final.pooled import closed, opened
from auction_core._model.parts import Chain
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.linear import HeldOut
from auction_core._recipes.table import Table
from auction_core._stats.chain.batches import SentenceColumns
from auction_core._stats.chain.calibration import Runs, calibrated
from auction_core._stats.chain.fit import Sentences, Weights, fit_chain
from auction_core._stats.chain.prior import GroupPrior
from auction_core._stats.columns import Scaling

STATE, LATE = "<state>", "<late>"
"""Columns of a stretch: each token's state, and whether the chain meets it only late."""
_NARROW, _NARROW_RULE = 4, 100
_LEAST_GAIN = 0.5  # in log-likelihood
_TRUST_IN_THE_FIT = 0.01


class ChainFit(FinalFit):
    """Fits the states of whole sentences, where the auction fitted each token's label alone."""

    kind = "chain"
    labels: tuple[str, ...]
    spans: bool
    runs: Runs | None
    stretched: Stretched
    opening: Table
    """A few tokens, to show which form each Feature takes."""
    rows_in_memory: int
    counts: np.ndarray
    """Of the tokens in each state."""
    legal: np.ndarray
    kinship: np.ndarray
    costs: np.ndarray
    classes: np.ndarray
    """For each state, the auction's class."""
    background: tuple[str, ...]
    epochs: int
    dropout: float
    ridge: float
    seed: int

    def fit(self, selection: Selection) -> Coefficients:
        """The remainder stays if the chain does better with it on the held-out sentences."""
        fitted, loss = self._fitted(selection)
        pairs = zip(selection.terms, selection.start.weights, strict=True)
        kept = [(term, weights) for term, weights in pairs if not term.is_remainder]
        if not (loss and 0 < len(kept) < len(selection.terms)):
            return fitted
        terms, weights = zip(*kept, strict=True)
        start = replace(selection.start, weights=weights)
        tested, other = self._fitted(replace(selection, terms=terms, start=start))
        return fitted if loss < other - _LEAST_GAIN else tested

    def _fitted(self, selection: Selection) -> tuple[Coefficients, float]:
        """The fit, and its held-out loss, which is 0 if no sentence could be held out."""
        start, intercept = opened(selection)
        offered = (item for name in self.background for item in selection._groups[name])
        background = [item for item in dict.fromkeys(offered) if item not in start]
        start |= {item: np.zeros((item.width, 1)) for item in background}
        features = list(start)
        rules = {
            _block_of(x) for item in selection._groups.get(SINGLES, ()) for x in _parts_of(item)
        }
        steady = {item for item in features if _is_steady(item, rules)}
        layout = Layout(Evaluator(self.opening), features, steady)
        with progress("Chain", total=1) as advance:
            parts = self._parts(selection._evaluator, layout)
            scaling = layout.scaling(parts.each)
            fitted, trial = fit_chain(
                Sentences(
                    parts=parts,
                    scaling=scaling,
                    steady=layout.steady,
                    kinship=self.kinship,
                    costs=self.costs,
                ),
                _prior(layout, scaling, self.ridge),
                self._start(layout, scaling, list(start.values()), intercept),
                epochs=self.epochs,
                dropout=self.dropout,
                rng=np.random.default_rng([self.seed, 2]),
                advance=advance,
            )
        fitted, loss = calibrated(fitted, trial, self.runs)
        columns, intercept = scaling.unpack(fitted.columns, fitted.intercept)
        found = dict(zip(features, layout.split(columns), strict=True))
        terms, weights = closed(selection.terms, found)
        return Coefficients(
            intercept=intercept,
            weights=weights,
            terms=terms,
            background=[(item, found[item]) for item in background],
            _chain=Chain(
                labels=self.labels,
                spans=self.spans,
                transitions=fitted.transitions,
            ),
        ), loss

    def _parts(self, evaluator: Evaluator, layout: Layout) -> Holder:
        evaluator.clear()
        layout.require(self.rows_in_memory)
        if not isinstance(evaluator, StretchEvaluator):
            evaluator = StretchEvaluator(evaluator, self.stretched.stretches)
        return evaluator.made(_part, layout.features, layout, self.legal)

    def _unfitted(self, selection: Selection) -> Coefficients:
        legal = np.where(self.legal, 0, -np.inf)
        return Coefficients(
            intercept=self._by_state(selection.start.intercept[None])[0] + self._log_shares(),
            weights=list(map(self._by_state, selection.start.weights)),
            terms=selection.terms,
            _chain=Chain(labels=self.labels, spans=self.spans, transitions=legal),
        )

    def _log_shares(self) -> np.ndarray:
        counts = self.counts + 0.5
        return np.log(counts / np.bincount(self.classes, counts)[self.classes])

    def _start(
        self, layout: Layout, scaling: Scaling, weights: Sequence[np.ndarray], intercept: np.ndarray
    ) -> Weights:
        """The auction's fit, with each class shared among its states as in the training data."""
        by_state = [self._by_state(item.astype(np.float32)) for item in weights]
        stacked = layout.stacked(by_state, len(self.classes))
        columns, intercept = scaling.pack(stacked, self._by_state(intercept[None])[0])
        return Weights(columns, intercept + self._log_shares(), np.where(self.legal, 0, -np.inf))

    def _by_state(self, weights: np.ndarray) -> np.ndarray:
        """A single column is the log odds of the second class."""
        weights = (
            weights * (self.classes > 0) if weights.shape[1] == 1 else weights[:, self.classes]
        )
        return weights - weights.mean(axis=1, keepdims=True)


def _part(stretch: Evaluator, layout: Layout, legal: np.ndarray) -> SentenceColumns:
    table = stretch.table
    bounds = np.append(np.flatnonzero(np.diff(table[SEQUENCE], prepend=-1)), table.rows)
    return SentenceColumns.of(layout.columns(stretch), table[STATE], bounds, table[LATE], legal)


def _block_of(feature: Feature) -> Feature:
    return feature.inputs[0] if isinstance(feature.transform, Pick) else feature


def _prior(layout: Layout, scaling: Scaling, ridge: float) -> GroupPrior:
    """Columns that were picked from one block share a penalty.

    One built from the auction's fit gets a heavy one, or the chain would lean on that cruder fit.
    """
    numbers: dict[Feature, int] = {}
    features = layout.features
    groups = np.array([numbers.setdefault(_block_of(item), len(numbers)) for item in features], int)
    trust = np.array([_TRUST_IN_THE_FIT if _is_of_the_fit(block) else 1 for block in numbers])
    return GroupPrior(scaling, groups[layout.owners], ridge, trust)


def _is_of_the_fit(feature: Feature) -> bool:
    return feature.uses_fit and not isinstance(feature.transform, HeldOut)


def _parts_of(feature: Feature) -> tuple[Feature, ...]:
    return (feature, *feature.inputs) if isinstance(feature.transform, Stack) else (feature,)


def _is_steady(feature: Feature, rules: set[Feature]) -> bool:
    """Hiding a word list, a rule or another model's answer would only teach distrust of it."""
    block = _block_of(feature)
    return block.width <= (_NARROW_RULE if block in rules else _NARROW) and not feature.uses_fit
