"""The steps of a chain's fit on one part of its text. They run wherever that part is held."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from auction_core._stats.chain.batches import Batch, Batches, SentenceColumns
from auction_core._stats.chain.loops import (
    add_sparse_scores,
    add_sparse_squares,
    sparse_adagrad_step,
)
from auction_core._stats.chain.loss import expectations

_DENSE_RATE, _SPARSE_RATE, _INTERCEPT_RATE, _STEP_RATE = 0.015, 0.3, 0.02, 0.05
_LEAST_CHANCE = 0.2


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


class Descent:
    """What goes to every part: the weights that they all share, and how to score a batch."""

    def __init__(
        self, batches: Batches, root: np.ndarray, costs: np.ndarray, start: tuple[np.ndarray, ...]
    ) -> None:
        """`start` has the dense columns' weights, the intercept and the transitions."""
        self.batches, self.root, self.costs = batches, root, costs
        self.dense, self.intercept, self.transitions = map(_Adam, start)

    def scores(self, batch: Batch, thin: np.ndarray) -> np.ndarray:
        scores = batch.thick @ self.dense.values
        add_sparse_scores(scores, batch.thin, thin)
        return scores @ self.root + self.intercept.values


@dataclass(frozen=True, kw_only=True)
class EpochTask:
    """What goes to one part for one epoch. `thin`, `notes` and `chances` come back changed."""

    thin: np.ndarray
    """The weights of the part's sparse columns."""
    notes: np.ndarray
    """On those columns, as `sparse_adagrad_step` takes them."""
    scales: np.ndarray
    chances: np.ndarray
    """That each sentence is drawn."""
    spreads: np.ndarray
    """The prior's standard deviation for each dense column."""
    penalties: np.ndarray
    """This part's share of the ridge on each dense column."""
    paces: tuple[float, float]
    """At the first step and at the last."""
    everything: bool
    """Whether the held-out sentences take part."""
    curvature: bool
    """Whether to measure it."""


class Curvature(NamedTuple):
    """The loss's second derivatives: in each score, summed over rows, and in each sparse weight."""

    total: np.ndarray
    thin: np.ndarray


def descend(
    part: SentenceColumns, descent: Descent, leg: EpochTask
) -> tuple[Descent, EpochTask, Curvature | None]:
    """One pass over the sentences that are drawn."""
    rng, wide = descent.batches.rng, np.ones(len(descent.root), np.float32)
    drawn = (rng.random(len(leg.chances)) < leg.chances) & (leg.everything | ~part.held_out)
    count, batches = descent.batches.of(part, rng.permutation(np.flatnonzero(drawn)), leg.scales)
    rates = np.outer(_DENSE_RATE * leg.spreads, wide)
    decay = np.outer(leg.penalties / max(count, 1), wide)
    curvature = Curvature(np.zeros(len(wide)), np.zeros_like(leg.thin)) if leg.curvature else None
    for pace, batch in zip(np.linspace(*leg.paces, count).tolist(), batches, strict=True):
        slope, counts = _slope(part, descent, leg, batch, pace, curvature)
        descent.dense.step((slope.T @ batch.thick).T + decay * descent.dense.values, rates * pace)
        rate = np.float32(_SPARSE_RATE * pace)
        sparse_adagrad_step(slope, counts, batch.thin, leg.thin, leg.notes, rate)
    return descent, leg, curvature


def held_out_scores(
    part: SentenceColumns, descent: Descent, thin: np.ndarray, scales: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """The states, lengths, scores and unseen words of the held-out sentences, batch by batch."""
    _, batches = descent.batches.of(part, np.flatnonzero(part.held_out), scales, hide=False)
    return [
        (part.states[b.rows], np.diff(b.edges), descent.scores(b, thin), part.unseen[b.rows])
        for b in batches
    ]


def _slope(
    part: SentenceColumns,
    descent: Descent,
    leg: EpochTask,
    batch: Batch,
    pace: float,
    curvature: Curvature | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Step the intercept and the transitions, and give the gradient in V's scores with how many
    rows each row stands for. A sentence is drawn again by its expected wrong tokens."""
    states, chances = part.states[batch.rows], leg.chances[batch.sentences]
    scores = descent.scores(batch, leg.thin) + descent.costs[states]
    _, slope, by_step = expectations(
        scores, batch.edges, descent.transitions.values, states, 1 / chances
    )
    counts = np.repeat(1 / chances, np.diff(batch.edges)).astype(np.float32)
    if curvature:
        _add_curvature(curvature, descent, batch, slope, counts)
    truth = np.arange(len(states)), states
    slope[truth] -= 1
    wrong = np.add.reduceat(-slope[truth], batch.edges[:-1])
    leg.chances[batch.sentences] = np.maximum(wrong, chances / 2).clip(_LEAST_CHANCE, 1)
    descent.intercept.step(counts @ slope, _INTERCEPT_RATE * pace)
    descent.transitions.step(by_step, _STEP_RATE * pace)
    return (slope * counts[:, None]) @ descent.root.T, counts


def _add_curvature(
    curvature: Curvature, descent: Descent, batch: Batch, marginals: np.ndarray, counts: np.ndarray
) -> None:
    """In V's scores it is the variance of `root[state]` under the marginals."""
    root = descent.root.T
    by_row = np.maximum(marginals @ np.square(root) - np.square(marginals @ root), 0)
    curvature.total[:] += counts @ by_row
    # Dropout raises the mean of a square, by as much as it is undone here.
    by_row *= (counts * np.float32(descent.batches.kept))[:, None]
    add_sparse_squares(curvature.thin, batch.thin, by_row)
