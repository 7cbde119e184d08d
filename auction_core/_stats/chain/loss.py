"""The loss of a linear chain and its gradients. `inference.py` says what the arrays are."""

import numpy as np

from auction_core._stats.chain.inference import Lattice


def loss_and_gradients(
    scores: np.ndarray, bounds: np.ndarray, transitions: np.ndarray, states: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """-log P(states), and its gradients in the scores and in the transitions."""
    counts, rows = np.ones(len(bounds) - 1), np.arange(len(states))
    log_total, slope, by_step = expectations(scores, bounds, transitions, states, counts)
    slope[rows, states] -= 1
    before = np.roll(states, 1)
    before[bounds[:-1]] = -1
    steps = transitions[before, states].sum() + transitions[states[bounds[1:] - 1], -1].sum()
    return float(log_total - scores[rows, states].sum(dtype=float) - steps), slope, by_step


def expectations(
    scores: np.ndarray,
    bounds: np.ndarray,
    transitions: np.ndarray,
    states: np.ndarray,
    counts: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray]:
    """The sum of the log partition functions, the marginals, and the gradient in the transitions,
    in which each sentence weighs as much as its entry in `counts`."""
    messages = Lattice(transitions).messages(scores, np.ascontiguousarray(bounds, np.int64))
    (forward, backward, ahead), edge = messages[:3], scores.shape[1]
    inner, by_step = np.exp(transitions[:edge, :edge]), np.zeros(transitions.shape)
    marginals = forward * backward
    marginals[marginals < 1e-12] = 0  # No denormals.
    firsts, lasts, weights = bounds[:-1], bounds[1:] - 1, np.repeat(counts, np.diff(bounds))
    by_step[edge, :edge], by_step[:edge, edge] = (
        counts @ marginals[firsts],
        counts @ marginals[lasts],
    )
    before = np.empty(len(states), np.intp)
    before[1:], before[firsts] = states[:-1], edge
    np.subtract.at(by_step, (before, states), weights)
    np.subtract.at(by_step, (states[lasts], edge), counts)
    weights[firsts] = 0
    by_step[:edge, :edge] += inner * (forward[:-1].T @ (ahead * weights[:, None])[1:])
    return messages.log_partition, marginals.astype(scores.dtype, copy=False), by_step
