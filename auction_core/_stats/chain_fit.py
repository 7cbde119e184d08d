"""Fits a linear chain by stochastic gradients: Adam for dense columns, AdaGrad for sparse ones.

Each group's steps are as long as its prior lets its weights be, and they shrink to nothing, so
the fit settles on the penalised optimum whether a weight belongs at 0.01 or at 10.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from auction_core._stats.batches import Batches, add_sparse_scores, sparse_adagrad_step
from auction_core._stats.chain import loss_and_gradients
from auction_core._stats.chain_prior import Prior

_BATCH_TOKENS = 512
_LEAST_STEPS = 150  # for each epoch asked for: small data gets more epochs, not fewer steps
_LONGEST_SENTENCE = 2000
_DENSE_RATE, _SPARSE_RATE, _INTERCEPT_RATE, _STEP_RATE = 0.015, 0.3, 0.02, 0.05
_MASK_LENGTH = 1 << 16
_EARLY_SHARE = 0.6  # of the epochs
_REVISIONS = 6
_LEAST_CHANCE = 0.2
_EARLY_PACES, _LATE_PACES = (1.0, 0.3), (0.6, 0.0)


@dataclass(frozen=True, kw_only=True)
class Sentences:
    """What a chain is fitted to."""

    states: np.ndarray
    bounds: np.ndarray
    legal: np.ndarray
    """Which steps are allowed, in the shape of the transitions."""
    kinship: np.ndarray
    """(K, K): the prior correlation between the weights that one column has for two states."""
    costs: np.ndarray
    """(K, K): in training, the true state (row) must beat each other state by so much."""
    held_out: np.ndarray
    """Whether each token is kept from the first epochs. A sentence goes by its first token."""


@dataclass(frozen=True)
class Weights:
    columns: np.ndarray
    """Shape (columns, K), the dense ones first."""
    intercept: np.ndarray
    transitions: np.ndarray


@dataclass(frozen=True)
class Trial:
    """The scores of the held-out sentences, from before the fit had seen them."""

    rows: np.ndarray
    bounds: np.ndarray
    scores: np.ndarray
    transitions: np.ndarray


def fit_chain(
    batches: Batches,
    sentences: Sentences,
    prior: Prior,
    start: Weights,
    *,
    epochs: int,
    dropout: float,
    rng: np.random.Generator,
    advance: Callable[[float], None] = lambda fraction: None,
) -> tuple[Weights, Trial]:
    """Minimise the chain's loss, with inputs dropped at random, plus the prior's penalties.

    The first epochs revise the prior, and leave the held-out sentences aside. The rest fit all
    the sentences with the penalties fixed.
    """
    bounds = _with_long_ones_cut(sentences.bounds, sentences.legal[sentences.states, -1])
    descent = _Descent(batches, sentences, bounds, prior, start, dropout, rng)
    steps = math.ceil(len(sentences.states) / _BATCH_TOKENS)
    epochs = max(epochs, min(math.ceil(_LEAST_STEPS * epochs / steps), 20 * epochs))
    early, held_out = int(_EARLY_SHARE * epochs), sentences.held_out[bounds[:-1]]
    for epoch, paces in enumerate(pairwise(np.linspace(*_EARLY_PACES, early + 1)), 1):
        descent.epoch(np.flatnonzero(~held_out), paces)
        if epoch % max(early // _REVISIONS, 1) == 0:
            descent.revise_prior()
        advance(1 / epochs)
    trial = descent.trial(np.flatnonzero(held_out))
    for paces in pairwise(np.linspace(*_LATE_PACES, epochs - early + 1)):
        descent.epoch(np.arange(len(held_out)), paces)
        advance(1 / epochs)
    return descent.weights(), trial


class _Adam:
    def __init__(self, values: np.ndarray) -> None:
        self.values, self._steps = values, 0
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: np.ndarray, rate: float | np.ndarray) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (gradient * gradient - self._square)
        unbias = math.sqrt(1 - 0.99**self._steps) / (1 - 0.9**self._steps)
        warmth = min(self._steps / 30, 1)
        self.values -= rate * (unbias * warmth) * self._mean / (np.sqrt(self._square) + 1e-2)


class _Descent:
    """Works on V, where the weights are `V @ sqrt(kinship)`, so that V's penalty is a ridge."""

    def __init__(
        self,
        batches: Batches,
        sentences: Sentences,
        bounds: np.ndarray,
        prior: Prior,
        start: Weights,
        dropout: float,
        rng: np.random.Generator,
    ) -> None:
        self._batches, self._sentences, self._bounds = batches, sentences, bounds
        self._prior, self._rng = prior, rng
        sizes, axes = np.linalg.eigh(sentences.kinship)
        self._root = (axes * np.sqrt(sizes) @ axes.T).astype(np.float32)
        self._columns = prior.tamed(start.columns @ np.linalg.inv(self._root)).astype(np.float32)
        self._dense, self._thin = (
            _Adam(self._columns[: batches.width]),
            self._columns[batches.width :],
        )
        self._intercept = _Adam(start.intercept.astype(np.float32))
        self._transitions = _Adam(start.transitions.copy())
        self._squares = np.full(len(self._thin), 0.3, np.float32)
        entries = np.bincount(batches.indicators.indices, minlength=len(self._thin))
        self._entries = (np.maximum(entries, 1) * (1 - dropout)).astype(np.float32)
        kept = rng.random(2 * _MASK_LENGTH + batches.width) >= dropout
        self._masks = (kept / (1 - dropout)).astype(np.float32)
        self._marginals = np.zeros((len(sentences.states), len(self._root)), np.float32)
        self._chances = np.ones(len(bounds) - 1)

    def weights(self) -> Weights:
        return Weights(self._columns @ self._root, self._intercept.values, self._transitions.values)

    def epoch(self, among: np.ndarray, paces: tuple[float, float]) -> None:
        """One pass. Sentences that are already fitted well are sampled, and weighted to match."""
        width, rng, costs = self._batches.width, self._rng, self._sentences.costs
        penalties, spreads = self._prior.penalties, np.sqrt(self._prior.variances)
        dense_rates, dense_penalties = _DENSE_RATE * spreads[:width, None], penalties[:width, None]
        thin = self._thin, self._squares, penalties[width:] / self._entries, spreads[width:]
        drawn = rng.permutation(among[rng.random(len(among)) < self._chances[among]])
        parts = list(_in_batches(self._bounds, drawn))
        for pace, (chosen, rows, edges) in zip(
            np.linspace(*paces, len(parts)).tolist(), parts, strict=True
        ):
            inputs = self._batches.gather(rows, self._masks, rng)
            kept, states = self._masks[rng.integers(_MASK_LENGTH) :], self._sentences.states[rows]
            scores = self._scores(rows, inputs, kept) + costs[states]
            counts = 1 / self._chances[chosen]
            _, slope, by_step = loss_and_gradients(
                scores, edges, self._transitions.values, states, counts
            )
            counts = np.repeat(counts, np.diff(edges)).astype(np.float32)
            self._note(chosen, rows, edges, slope / counts[:, None])
            self._intercept.step(slope.sum(axis=0), _INTERCEPT_RATE * pace)
            self._transitions.step(by_step, _STEP_RATE * pace)
            slope = slope @ self._root
            decay = dense_penalties / len(parts) * self._dense.values
            self._dense.step((slope.T @ inputs).T + decay, dense_rates * pace)
            matrix = self._batches.matrix
            sparse_adagrad_step(slope, counts, rows, matrix, kept, *thin, _SPARSE_RATE * pace)

    def revise_prior(self) -> None:
        """The curvature in V's scores is the variance of `root[state]` under the marginals."""
        means = self._marginals @ self._root
        curvature = self._marginals @ np.square(self._root) - np.square(means)
        self._prior.revise(self._columns, np.maximum(curvature, 0))

    def trial(self, among: np.ndarray) -> Trial:
        rows, edges = _rows_of(self._bounds, among)
        ones = np.ones(self._batches.width + 1, np.float32)
        scores = self._scores(rows, self._batches.gather(rows, ones, self._rng), ones)
        return Trial(rows, edges, scores, self._transitions.values.copy())

    def _scores(self, rows: np.ndarray, inputs: np.ndarray, kept: np.ndarray) -> np.ndarray:
        scores = inputs @ self._dense.values
        add_sparse_scores(scores, rows, self._batches.matrix, kept, self._thin)
        return scores @ self._root + self._intercept.values

    def _note(
        self, chosen: np.ndarray, rows: np.ndarray, edges: np.ndarray, slope: np.ndarray
    ) -> None:
        """Keep the marginals, and draw each sentence again by its expected wrong tokens."""
        truth = np.arange(len(rows)), self._sentences.states[rows]
        wrong = np.add.reduceat(-slope[truth], edges[:-1])
        chances = np.maximum(wrong, self._chances[chosen] / 2)
        self._chances[chosen] = chances.clip(_LEAST_CHANCE, 1)
        slope[truth] += 1
        self._marginals[rows] = slope


def _with_long_ones_cut(bounds: np.ndarray, may_end: np.ndarray) -> np.ndarray:
    """Cut very long sentences between spans, or each would be one huge step of training."""
    ends, cuts = np.append(np.flatnonzero(may_end) + 1, bounds[-1]), [bounds]
    for at in np.flatnonzero(np.diff(bounds) > _LONGEST_SENTENCE):
        wanted = np.arange(bounds[at] + _BATCH_TOKENS, bounds[at + 1], _BATCH_TOKENS)
        cuts.append(ends[np.searchsorted(ends, wanted)])
    return np.unique(np.concatenate(cuts))


def _rows_of(bounds: np.ndarray, sentences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of some sentences, one after another, and their edges among those rows."""
    lengths = np.diff(bounds)[sentences]
    edges = np.concatenate([[0], np.cumsum(lengths)])
    return np.arange(edges[-1]) + np.repeat(bounds[sentences] - edges[:-1], lengths), edges


def _in_batches(
    bounds: np.ndarray, order: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Whole sentences in the given order: each batch's sentences, rows and edges."""
    rows, edges = _rows_of(bounds, order)
    cuts = np.unique([*np.searchsorted(edges, range(0, edges[-1], _BATCH_TOKENS)), len(order)])
    for first, last in pairwise(cuts):
        inside = edges[first : last + 1]
        yield order[first:last], rows[inside[0] : inside[-1]], inside - inside[0]
