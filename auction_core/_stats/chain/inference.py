"""Inference in a linear chain: P(y) is proportional to exp(sum_t s[t, y_t] + A[y_{t-1}, y_t]).

Scores `s` have shape (n, K) over all sentences, and `bounds` has their n_sentences + 1 edges.
The transitions A have shape (K + 1, K + 1); the last row and column stand for the edge of the
sentence, and minus infinity forbids a step.
"""

from typing import NamedTuple

import numpy as np

from auction_core._kernels.chain import Chain


class Messages(NamedTuple):
    """What `Chain.forward_backward` fills in, and what it returns."""

    forward: np.ndarray
    backward: np.ndarray
    ahead: np.ndarray
    scales: np.ndarray
    tops: float

    @property
    def log_partition(self) -> float:
        """Summed over the sentences."""
        return np.log(self.scales).sum() + self.tops


class Lattice:
    """The steps between states. `bounds` are int64, and rise from 0 to the number of tokens."""

    def __init__(self, transitions: np.ndarray) -> None:
        self._transitions, self._allowed = transitions, transitions > -np.inf
        self._odds = Chain(np.exp(transitions), self._allowed)
        self._logs: Chain | None = None  # Training has no use for it.

    def viterbi(self, scores: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """The most probable state of each token."""
        self._check(scores)
        self._logs = self._logs or Chain(self._transitions, self._allowed)
        path, best = np.empty(len(scores), np.int64), np.empty((len(scores) + 1, scores.shape[1]))
        best[:-1] = scores
        self._logs.viterbi(path, best, bounds)
        return path

    def marginals(self, scores: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """P(y_t = k), shape (n, K)."""
        messages = self.messages(scores, bounds)
        return np.clip(messages.forward * messages.backward, 0, 1)

    def run_probabilities(
        self,
        scores: np.ndarray,
        bounds: np.ndarray,
        path: np.ndarray,
        starts: list[int],
        stops: list[int],
    ) -> list[float]:
        """For each start and stop within a sentence, P(y[start:stop] = path[start:stop])."""
        if not starts:
            return []
        path = np.ascontiguousarray(path, np.int64)
        return self._odds.follow(starts, stops, path, self._passed(scores, bounds)[0])

    def messages(self, scores: np.ndarray, bounds: np.ndarray) -> Messages:
        messages, scales, tops = self._passed(scores, bounds)
        return Messages(messages[0], messages[1], messages[2], scales, tops)

    def _passed(
        self, scores: np.ndarray, bounds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        self._check(scores)
        messages, scales = np.empty((3, *scores.shape)), np.empty(len(scores))
        messages[2] = scores
        return messages, scales, self._odds.forward_backward(messages, scales, bounds)

    def _check(self, scores: np.ndarray) -> None:
        if self._allowed.shape != (scores.shape[1] + 1,) * 2:
            raise ValueError(f"{scores.shape[1]} scores do not fit the transitions")
