"""Forward-backward and Viterbi in a linear chain of K states, for training and for prediction."""

import numpy as np

from auction_core._kernels import rows

_LOWEST = -60.0  # Emissions are floored here, so that some legal path always has weight.


class Chain:
    """`weights[j, k]` is that of a step from state j to k, and state K is the sentence's edge.

    They are odds for `forward_backward` and `follow`, and log odds for `viterbi`. Half the states
    of spans lead to only two others, so the loops pass over steps that are not `allowed`.
    `bounds` rise from 0 to the number of tokens, and cut them into sentences.
    """

    def __init__(self, weights: np.ndarray, allowed: np.ndarray) -> None:
        self.steps = np.ascontiguousarray(weights[:-1, :-1], float)
        self.reverse = np.ascontiguousarray(weights[:-1, :-1].T, float)
        self.ends = np.array(
            [weights[len(weights) - 1, :-1], weights[:-1, len(weights) - 1]], float
        )
        self.reach, self.reverse_reach = _reach(allowed[:-1, :-1]), _reach(allowed[:-1, :-1].T)

    def forward_backward(
        self, messages: np.ndarray, scales: np.ndarray, bounds: np.ndarray
    ) -> float:
        """Fills in `forward`, `backward` and `ahead`, which are the three `messages`.

        They are scaled so that `forward * backward` is the marginal. `ahead` comes in as the
        scores, and leaves with P(y[t-1] = j, y[t] = k) = forward[t-1, j] steps[j, k] ahead[t, k].
        The log partition functions add up to the result plus the logs of the `scales`.
        """
        tops = rows.to_odds(messages[2], _LOWEST)
        self._pass(messages[0], messages[1], messages[2], scales, bounds)
        return tops

    def _pass(
        self,
        forward: np.ndarray,
        backward: np.ndarray,
        ahead: np.ndarray,
        scales: np.ndarray,
        bounds: np.ndarray,
    ) -> None:
        for sentence in range(len(bounds) - 1):
            first, last = bounds[sentence], bounds[sentence + 1] - 1
            rows.clear(forward, first)
            rows.add(forward, first, 1, self.ends, 0, 0)
            for t in range(first, last + 1):
                if t > first:
                    rows.product(forward, t, forward, t - 1, self.steps, self.reach)
                scales[t] = rows.dot(forward, t, ahead, t)
                rows.scale(ahead, t, 1 / scales[t])
                rows.multiply(forward, t, ahead, t)
            closing = rows.dot(forward, last, self.ends, 1)
            scales[last] *= closing
            rows.clear(backward, last)
            rows.add(backward, last, 1 / closing, self.ends, 1, 0)
            for t in range(last, first - 1, -1):
                rows.multiply(ahead, t, backward, t)
                if t > first:
                    rows.product(backward, t - 1, ahead, t, self.reverse, self.reverse_reach)

    def follow(
        self, starts: list[int], stops: list[int], path: np.ndarray, messages: np.ndarray
    ) -> list[float]:
        """For each start and stop, the probability of the path's states between them."""
        forward, backward, ahead = messages[0], messages[1], messages[2]
        chances = []
        for run in range(len(starts)):
            start, stop = starts[run], stops[run]
            chance = forward[start, path[start]] * backward[start, path[start]]
            for t in range(start + 1, stop):
                if chance > 0:  # Then the divisor is not 0. The factor is P(y[t] | y[t-1]).
                    before, state = path[t - 1], path[t]
                    chance *= self.steps[before, state] * ahead[t, state] / backward[t - 1, before]
            chances.append(min(float(chance), 1.0))
        return chances

    def viterbi(self, path: np.ndarray, best: np.ndarray, bounds: np.ndarray) -> None:
        """Fills in the best path. `best` comes in as the scores, with a spare row after them."""
        spare = len(best) - 1
        for sentence in range(len(bounds) - 1):
            first, last = bounds[sentence], bounds[sentence + 1] - 1
            rows.add(best, first, 1, self.ends, 0, 0)
            for t in range(first + 1, last + 1):
                rows.max_sum(best, spare, best, t - 1, self.steps, self.reach)
                rows.add(best, t, 1, best, spare, 0)
            path[last] = rows.argmax_sum(best, last, self.ends, 1)
            for t in range(last, first, -1):
                path[t - 1] = rows.argmax_sum(best, t - 1, self.reverse, path[t])


def _reach(allowed: np.ndarray) -> np.ndarray:
    """For each row, its first allowed column and the one after its last."""
    stops = len(allowed) - allowed[:, ::-1].argmax(axis=1)
    return np.column_stack([allowed.argmax(axis=1), stops]).astype(np.int64)


def spans_of(
    path: list[int], opens: list[bool], closes: list[bool], labels: list[str]
) -> tuple[list[int], list[int], list[str]]:
    """The starts, stops and labels of a legal path's spans. The other lists describe each state."""
    starts, stops, found = [], [], []
    for t in range(len(path)):
        state = path[t]
        if opens[state]:
            starts.append(t)
            found.append(labels[state])
        if closes[state]:
            stops.append(t + 1)
    return starts, stops, found
