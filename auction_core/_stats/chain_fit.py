"""Fits a linear chain by stochastic gradients: Adam for dense columns, AdaGrad for sparse ones."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from auction_core._stats.batches import Batches, add_sparse_scores, sparse_adagrad_step
from auction_core._stats.chain import loss_and_gradients

_BATCH_TOKENS = 512
_LEAST_STEPS = 1500  # Small data gets more epochs, not fewer steps.
_LONGEST_SENTENCE = 2000
_DENSE_RATE = 0.002
_SPARSE_RATE = 0.3
_STEP_RATE = 0.02
_MASK_LENGTH = 1 << 16


@dataclass(frozen=True)
class Chain:
    dense: np.ndarray
    """Shape (design.width, K)."""
    sparse: np.ndarray
    intercept: np.ndarray
    transitions: np.ndarray


class _Adam:
    def __init__(self, values: np.ndarray, rate: float) -> None:
        self.values, self._rate, self._steps = values, rate, 0
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: np.ndarray, pace: float) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (gradient * gradient - self._square)
        unbias = math.sqrt(1 - 0.99**self._steps) / (1 - 0.9**self._steps)
        self.values -= self._rate * pace * unbias * self._mean / (np.sqrt(self._square) + 1e-2)


def fit_chain(
    design: Batches,
    states: np.ndarray,
    bounds: np.ndarray,
    legal: np.ndarray,
    *,
    epochs: int,
    dropout: float,
    ridge: float,
    rng: np.random.Generator,
    advance: Callable[[float], None] = lambda fraction: None,
) -> Chain:
    """Minimise the chain's loss, with inputs dropped at random, plus `ridge * |weights|^2 / 2`.

    `legal` has the shape of the transitions, and says which steps are allowed.
    """
    classes, indicators = len(legal) - 1, design.indicators
    bounds = _with_long_ones_cut(bounds, legal[states, -1])
    shares = (np.bincount(states, minlength=classes) + 1) / len(states)
    dense = _Adam(np.zeros((design.width, classes), np.float32), _DENSE_RATE)
    intercept = _Adam(np.log(shares).astype(np.float32), _STEP_RATE)
    transitions = _Adam(np.where(legal, 0.0, -np.inf), _STEP_RATE)
    weights = np.zeros((indicators.shape[1], classes), np.float32)
    squares = np.full(len(weights), 1.0, np.float32)
    entries = np.bincount(indicators.indices, minlength=len(weights)) * (1 - dropout)
    decay = (ridge / np.maximum(entries, 1)).astype(np.float32)
    matrix = indicators.data, indicators.indices, indicators.indptr
    masks = (rng.random(2 * _MASK_LENGTH + design.width) >= dropout) / np.float32(1 - dropout)
    masks = masks.astype(np.float32)

    per_epoch = math.ceil(len(states) / _BATCH_TOKENS)
    epochs = max(epochs, min(math.ceil(_LEAST_STEPS / per_epoch), 20 * epochs))
    done = 0.0
    for _ in range(epochs):
        for rows, edges in _batches(bounds, rng):
            share = len(rows) / len(states)
            pace, done = min(1 - done, 50 * (done + share / epochs)), done + share / epochs
            inputs = design.gather(rows, masks, rng)
            kept = masks[rng.integers(_MASK_LENGTH) :]
            scores = inputs @ dense.values + intercept.values
            add_sparse_scores(scores, rows, matrix, kept, weights)
            _, slope, by_step = loss_and_gradients(scores, edges, transitions.values, states[rows])
            dense.step((slope.T @ inputs).T + ridge * share * dense.values, pace)
            intercept.step(slope.sum(axis=0), pace)
            transitions.step(by_step, pace)
            rate = _SPARSE_RATE * pace
            sparse_adagrad_step(slope, rows, matrix, kept, weights, squares, decay, rate)
        advance(1 / epochs)
    return Chain(dense.values, weights, intercept.values, transitions.values)


def _with_long_ones_cut(bounds: np.ndarray, may_end: np.ndarray) -> np.ndarray:
    """Cut very long sentences between spans, or each would be one huge step of training."""
    ends, cuts = np.append(np.flatnonzero(may_end) + 1, bounds[-1]), [bounds]
    for at in np.flatnonzero(np.diff(bounds) > _LONGEST_SENTENCE):
        wanted = np.arange(bounds[at] + _BATCH_TOKENS, bounds[at + 1], _BATCH_TOKENS)
        cuts.append(ends[np.searchsorted(ends, wanted)])
    return np.unique(np.concatenate(cuts))


def _batches(
    bounds: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """One epoch of shuffled whole sentences: each batch's rows, and its sentences' edges."""
    order = rng.permutation(len(bounds) - 1)
    lengths = np.diff(bounds)[order]
    edges = np.concatenate([[0], np.cumsum(lengths)])
    rows = np.arange(edges[-1]) + np.repeat(bounds[order] - edges[:-1], lengths)
    cuts = np.unique([*np.searchsorted(edges, range(0, edges[-1], _BATCH_TOKENS)), len(order)])
    for first, last in pairwise(cuts):
        yield rows[edges[first] : edges[last]], edges[first : last + 1] - edges[first]
