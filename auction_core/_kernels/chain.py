"""Forward-backward and Viterbi in a linear chain of K states, for training and for prediction.

`bounds` rise from 0 to the number of tokens, and cut them into sentences. `steps[j, k]` is the
weight of going from state j to state k, and `reverse` is its transpose. `ends` has two rows: the
weights of opening a sentence with each state, and of closing it.
"""

import numpy as np

from auction_core._kernels import rows


def forward_backward(
    forward: np.ndarray,
    backward: np.ndarray,
    ahead: np.ndarray,
    scales: np.ndarray,
    bounds: np.ndarray,
    steps: np.ndarray,
    reverse: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Fills in the messages, scaled so that `forward * backward` is the marginal.

    The weights are odds. `ahead` comes in as the emissions, and leaves with
    P(y[t-1] = j, y[t] = k) = forward[t-1, j] steps[j, k] ahead[t, k].
    The product of a sentence's `scales` is its partition function.
    """
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        rows.clear(forward, first)
        rows.add(forward, first, 1, ends, 0, 0)
        for t in range(first, last + 1):
            if t > first:
                rows.product(forward, t, forward, t - 1, steps)
            scales[t] = rows.dot(forward, t, ahead, t)
            rows.scale(ahead, t, 1 / scales[t])
            rows.multiply(forward, t, ahead, t)
        closing = rows.dot(forward, last, ends, 1)
        scales[last] *= closing
        rows.clear(backward, last)
        rows.add(backward, last, 1 / closing, ends, 1, 0)
        for t in range(last, first - 1, -1):
            rows.multiply(ahead, t, backward, t)
            if t > first:
                rows.product(backward, t - 1, ahead, t, reverse)


def follow(
    chances: np.ndarray,
    runs: np.ndarray,
    path: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    ahead: np.ndarray,
    steps: np.ndarray,
) -> None:
    """For each run (start, stop), the probability of those states of the path."""
    for run in range(len(runs)):
        start, stop = runs[run, 0], runs[run, 1]
        chance = forward[start, path[start]] * backward[start, path[start]]
        for t in range(start + 1, stop):
            if chance > 0:  # Then the divisor is not 0. The factor is P(y[t] | y[t-1]).
                before, state = path[t - 1], path[t]
                chance *= steps[before, state] * ahead[t, state] / backward[t - 1, before]
        chances[run] = min(chance, 1.0)


def viterbi(
    path: np.ndarray,
    best: np.ndarray,
    scores: np.ndarray,
    bounds: np.ndarray,
    steps: np.ndarray,
    reverse: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Fills in the best path. The weights are log odds, and `best` is room for a score of each."""
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        rows.clear(best, first)
        rows.add(best, first, 1, ends, 0, 0)
        for t in range(first, last + 1):
            if t > first:
                rows.max_sum(best, t, best, t - 1, steps)
            rows.add(best, t, 1, scores, t, 0)
        path[last] = rows.argmax_sum(best, last, ends, 1)
        for t in range(last, first, -1):
            path[t - 1] = rows.argmax_sum(best, t - 1, reverse, path[t])
