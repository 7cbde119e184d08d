"""Fits a linear chain by stochastic gradients: Adam for dense columns, AdaGrad for sparse ones.

Each group's steps are as long as its prior lets its weights be, and they shrink to nothing, so
the fit settles on the penalised optimum whether a weight belongs at 0.01 or at 10. An epoch takes
the weights to one part of the text after another, so the parts need not be in memory, or here.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from auction_core._distributed.holders import Holder
from auction_core._stats.chain.batches import BATCH_TOKENS, Batches, SentenceColumns
from auction_core._stats.chain.descent import Descent, EpochTask, descend, held_out_scores
from auction_core._stats.chain.loops import padded
from auction_core._stats.chain.prior import GroupPrior
from auction_core._stats.columns import Scaling

_LEAST_STEPS = 150  # for each epoch asked for: small data gets more epochs, not fewer steps
_EARLY_SHARE = 0.6  # of the epochs
_REVISIONS = 6
_EARLY_PACES, _LATE_PACES = (1.0, 0.3), (0.6, 0.0)


@dataclass(frozen=True, kw_only=True)
class Sentences:
    """What a chain is fitted to."""

    parts: Holder
    """Each is a Part, and a fair sample of the text."""
    scaling: Scaling
    steady: int
    """So many of the first dense blocks are never hidden."""
    kinship: np.ndarray
    """(K, K): the prior correlation between the weights that one column has for two states."""
    costs: np.ndarray
    """(K, K): in training, the true state (row) must beat each other state by so much."""


@dataclass(frozen=True)
class Weights:
    columns: np.ndarray
    """Shape (columns, K), the dense ones first."""
    intercept: np.ndarray
    transitions: np.ndarray


@dataclass(frozen=True)
class HeldOutScores:
    """The scores of the held-out sentences, from before the fit had seen them."""

    states: np.ndarray
    bounds: np.ndarray
    scores: np.ndarray
    transitions: np.ndarray
    unseen: np.ndarray
    """Whether each token is a word that the fit had not met."""


def fit_chain(
    sentences: Sentences,
    prior: GroupPrior,
    start: Weights,
    *,
    epochs: int,
    dropout: float,
    rng: np.random.Generator,
    advance: Callable[[float], None] = lambda fraction: None,
) -> tuple[Weights, HeldOutScores]:
    """Minimise the chain's loss, with inputs dropped at random, plus the prior's penalties.

    The first epochs revise the prior, and leave the held-out sentences aside. The rest fit all
    the sentences with the penalties fixed.
    """
    tour = _EpochRunner(sentences, prior, start, dropout, rng)
    steps = math.ceil(tour.sizes.sum() / BATCH_TOKENS)
    epochs = max(epochs, min(math.ceil(_LEAST_STEPS * epochs / steps), 20 * epochs))
    early = int(_EARLY_SHARE * epochs)
    for epoch, paces in enumerate(pairwise(np.linspace(*_EARLY_PACES, early + 1)), 1):
        tour.epoch(paces, everything=False, revise=epoch % max(early // _REVISIONS, 1) == 0)
        advance(1 / epochs)
    trial = tour.trial()
    for paces in pairwise(np.linspace(*_LATE_PACES, epochs - early + 1)):
        tour.epoch(paces, everything=True, revise=False)
        advance(1 / epochs)
    return tour.weights(), trial


class _EpochRunner:
    """Takes a Descent round the parts, with the weights of only those sparse columns that each has.

    It works on V, where the weights are `V @ root`, so that V's penalty is a ridge. `root` is the
    square root of the kinship, with rows of zeros that pad V to whole vectors.
    """

    def __init__(
        self,
        sentences: Sentences,
        prior: GroupPrior,
        start: Weights,
        dropout: float,
        rng: np.random.Generator,
    ) -> None:
        self._parts, self._scaling = sentences.parts, sentences.scaling
        self._prior, self._rng, width = prior, rng, sentences.scaling.width
        sizes, counts, self._tried, self._used = zip(*self._parts.each(_outline), strict=True)
        self.sizes, self._chances = np.array(sizes), list(map(np.ones, counts))
        spreads, axes = np.linalg.eigh(sentences.kinship)
        root, states = axes * np.sqrt(spreads) @ axes.T, len(spreads)
        columns = np.zeros((len(start.columns), padded(states)), np.float32)
        columns[:, :states] = prior.tamed(start.columns @ np.linalg.inv(root).astype(np.float32))
        self._thin = columns[width:]
        self._squares = np.full(len(self._thin), 0.3, np.float32)
        self._entries = np.maximum(self._scaling.entries, 1).astype(np.float32) * (1 - dropout)
        self._descent = Descent(
            Batches(self._scaling, sentences.steady, dropout, rng.spawn(1)[0]),
            np.pad(root, [(0, padded(states) - states), (0, 0)]).astype(np.float32),
            sentences.costs,
            (columns[:width], start.intercept.astype(np.float32), start.transitions.copy()),
        )

    def weights(self) -> Weights:
        descent = self._descent
        columns = np.vstack([descent.dense.values, self._thin]) @ descent.root
        return Weights(columns, descent.intercept.values, descent.transitions.values)

    def epoch(self, paces: tuple[float, float], *, everything: bool, revise: bool) -> None:
        """One pass. Sentences that are already fitted well are sampled, and weighted to match."""
        width, order = self._scaling.width, self._rng.permutation(len(self.sizes))
        penalties, spreads = self._prior.penalties, np.sqrt(self._prior.variances)
        shares = self.sizes[order] / self.sizes.sum()
        marks = np.interp(np.append(0, np.cumsum(shares)), [0, 1], paces)
        hessian = np.zeros((len(penalties) * revise, self._thin.shape[1]), np.float32)
        for at, share, own in zip(order.tolist(), shares.tolist(), pairwise(marks), strict=True):
            used, places = self._used[at], width + self._used[at]
            notes = self._squares[used], spreads[places], penalties[places] / self._entries[used]
            leg = EpochTask(
                thin=self._thin.take(used, axis=0),
                notes=np.column_stack(notes),
                scales=self._scaling.scales[places],
                chances=self._chances[at],
                spreads=spreads[:width],
                penalties=penalties[:width] * share,
                paces=own,
                everything=everything,
                curvature=revise,
            )
            self._descent, leg, curvature = self._parts.one(at, descend, self._descent, leg)
            self._thin[used], self._squares[used] = leg.thin, leg.notes[:, 0]
            self._chances[at] = leg.chances
            if curvature:
                hessian[:width] += np.outer(self._scaling.squares[:width], curvature.total)
                hessian[places] += curvature.thin
        if revise:
            self._prior.revise(np.vstack([self._descent.dense.values, self._thin]), hessian)

    def trial(self) -> HeldOutScores:
        descent, scales = self._descent, self._scaling.scales[self._scaling.width :]
        found = [(np.empty(0, np.int32), np.zeros(1, int), descent.root[:0], np.empty(0, bool))]
        for at in np.flatnonzero(self._tried).tolist():
            thin, used = self._thin[self._used[at]], self._used[at]
            found += self._parts.one(at, held_out_scores, descent, thin, scales[used])
        states, lengths, scores, unseen = map(np.concatenate, zip(*found, strict=True))
        return HeldOutScores(
            states, np.cumsum(lengths), scores, descent.transitions.values.copy(), unseen
        )


def _outline(part: SentenceColumns) -> tuple[int, int, bool, np.ndarray]:
    return len(part.states), len(part.held_out), bool(part.held_out.any()), part.used.copy()
