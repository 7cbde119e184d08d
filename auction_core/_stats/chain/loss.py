"""The loss of a linear chain and its gradients. `chain.py` says what the arrays are."""

import numpy as np

from auction_core._api.jit import jit

_jit = jit(fastmath={"reassoc", "contract", "nsz", "arcp"})
_LOWEST = -60.0  # Emissions are floored here, so that some legal path always has weight.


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
    edge, odds, tops = scores.shape[1], np.exp(transitions), scores.max(axis=1, keepdims=True)
    ahead = np.exp(np.maximum(scores - tops, _LOWEST)).astype(float, copy=False)
    forward, backward = np.zeros(scores.shape), np.zeros(scores.shape)
    inner, by_step = np.ascontiguousarray(odds[:edge, :edge]), np.zeros(odds.shape)
    messages = forward, backward, ahead
    log_total = _sweep(bounds, odds, np.ascontiguousarray(inner.T), *messages)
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
    return log_total + tops.sum(dtype=float), marginals.astype(scores.dtype, copy=False), by_step


@_jit
def _sweep(
    bounds: np.ndarray,
    odds: np.ndarray,
    reverse: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    ahead: np.ndarray,
) -> float:
    """Fills in the messages, scaled so that `forward * backward` is the marginal.

    `ahead` comes in as the emissions, and leaves with
    P(y_{t-1} = j, y_t = k) = forward[t-1, j] odds[j, k] ahead[t, k].
    """
    edge, log_total = ahead.shape[1], 0.0
    for sentence in range(len(bounds) - 1):
        start, stop = np.uint64(bounds[sentence]), np.uint64(bounds[sentence + 1])
        one = np.uint64(1)
        for k in range(edge):
            forward[start, k] = odds[edge, k]
        for t in range(start, stop):
            total = 0.0
            for k in range(edge):
                forward[t, k] *= ahead[t, k]
                total += forward[t, k]
            for k in range(edge):
                forward[t, k] /= total
                ahead[t, k] /= total
            log_total += np.log(total)
            for k in range(edge if t + one < stop else 0):
                total = 0.0
                for j in range(edge):
                    total += forward[t, j] * reverse[k, j]
                forward[t + one, k] = total
        total = 0.0
        for k in range(edge):
            total += forward[stop - one, k] * odds[k, edge]
        log_total += np.log(total)
        for k in range(edge):
            backward[stop - one, k] = odds[k, edge] / total
        for back in range(stop - start):
            t = stop - one - back  # type: ignore[assignment]
            for k in range(edge):
                ahead[t, k] *= backward[t, k]
            for j in range(edge if t > start else 0):
                total = 0.0
                for k in range(edge):
                    total += odds[j, k] * ahead[t, k]
                backward[t - one, j] = total
    return log_total
