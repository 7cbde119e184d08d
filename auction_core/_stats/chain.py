"""Inference in a linear chain: P(y) is proportional to exp(sum_t s[t, y_t] + A[y_{t-1}, y_t]).

Scores `s` have shape (n, K) over all sentences, and `bounds` has their n_sentences + 1 edges.
The transitions A have shape (K + 1, K + 1); the last row and column stand for the edge of the
sentence, and minus infinity forbids a step.
"""

import numpy as np

from auction_core._api.jit import jit

_jit = jit(fastmath={"reassoc", "contract", "nsz", "arcp"})
_LOWEST = -60.0  # Emissions are floored here, so that some legal path always has weight.


@_jit
def viterbi(scores: np.ndarray, bounds: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """The most probable state of each token."""
    edge = scores.shape[1]
    if not len(scores):
        return np.empty(0, np.int32)
    # Most steps between spans are forbidden, so each state lists those that may precede it.
    targets, origins = np.nonzero(np.isfinite(transitions[:edge].T))
    firsts, gains = np.searchsorted(targets, np.arange(edge + 2)), np.empty(len(origins))
    for at in range(len(origins)):
        gains[at] = transitions[origins[at], targets[at]]
    path, best = np.empty(len(scores), np.int32), np.empty((np.diff(bounds).max(), edge))
    for start, stop in zip(bounds[:-1], bounds[1:]):  # noqa: B905, RUF007 (numba)
        for k in range(edge):
            best[0, k] = transitions[edge, k] + scores[start, k]
        for t in range(1, stop - start):
            before = best[t - 1]
            for k in range(edge):
                top = -np.inf
                for at in range(np.uint64(firsts[k]), np.uint64(firsts[k + 1])):
                    value = before[np.uint64(origins[at])] + gains[at]
                    top = value if value > top else top
                best[t, k] = top + scores[start + t, k]
        after = edge
        for t in range(stop - start - 1, -1, -1):
            top, choice = -np.inf, 0
            for at in range(firsts[after], firsts[after + 1]):
                if best[t, origins[at]] + gains[at] > top:
                    top, choice = best[t, origins[at]] + gains[at], origins[at]
            path[start + t] = after = choice
    return path


@_jit
def _sweep(
    scores: np.ndarray, bounds: np.ndarray, odds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Forward and backward messages, scaled so that `forward * backward` is the marginal.

    Also returns `ahead`, with P(y_{t-1} = j, y_t = k) = forward[t-1, j] odds[j, k] ahead[t, k],
    and the sum of the log partition functions.
    """
    edge = scores.shape[1]
    forward, backward = np.zeros(scores.shape), np.zeros(scores.shape)
    ahead, reverse, log_total = np.empty(scores.shape), odds.T.copy(), 0.0
    for start, stop in zip(bounds[:-1], bounds[1:]):  # noqa: B905, RUF007 (numba)
        for t in range(start, stop):
            top, total = scores[t].max(), 0.0
            if t == start:
                forward[t] = odds[edge, :edge]
            else:
                for j in range(edge):
                    for k in range(edge):
                        forward[t, k] += forward[t - 1, j] * odds[j, k]
            for k in range(edge):
                ahead[t, k] = np.exp(max(scores[t, k] - top, _LOWEST))
                forward[t, k] *= ahead[t, k]
                total += forward[t, k]
            for k in range(edge):
                forward[t, k] /= total
                ahead[t, k] /= total
            log_total += top + np.log(total)
        total = (forward[stop - 1] * odds[:edge, edge]).sum()
        log_total += np.log(total)
        backward[stop - 1] = odds[:edge, edge] / total
        for t in range(stop - 1, start - 1, -1):
            for k in range(edge):
                ahead[t, k] *= backward[t, k]
            if t > start:
                for k in range(edge):
                    for j in range(edge):
                        backward[t - 1, j] += ahead[t, k] * reverse[k, j]
    return forward, backward, ahead, log_total


def marginals(scores: np.ndarray, bounds: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """P(y_t = k), shape (n, K)."""
    forward, backward, _, _ = _sweep(scores, bounds, np.exp(transitions))
    return np.clip(forward * backward, 0, 1)


def run_probabilities(
    scores: np.ndarray,
    bounds: np.ndarray,
    transitions: np.ndarray,
    path: np.ndarray,
    runs: np.ndarray,
) -> np.ndarray:
    """For each run (start, stop) within a sentence, P(y[start:stop] = path[start:stop])."""
    odds = np.exp(transitions)
    forward, backward, ahead, _ = _sweep(scores, bounds, odds)
    tokens = np.arange(len(path))
    forward, backward, ahead = (part[tokens, path] for part in (forward, backward, ahead))
    # log P(y_t | y_{t-1}) along the path; it is never used at the start of a sentence.
    steps = np.log(np.maximum(odds[path[:-1], path[1:]] * ahead[1:] / backward[:-1], 1e-300))
    steps[bounds[1:-1] - 1] = 0
    totals = np.concatenate([[0], np.cumsum(steps)])
    starts, stops = runs.T
    first = forward[starts] * backward[starts]
    return np.clip(first * np.exp(totals[stops - 1] - totals[starts]), 0, 1)
