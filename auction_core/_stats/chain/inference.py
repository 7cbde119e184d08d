"""Inference in a linear chain: P(y) is proportional to exp(sum_t s[t, y_t] + A[y_{t-1}, y_t]).

Scores `s` have shape (n, K) over all sentences, and `bounds` has their n_sentences + 1 edges.
The transitions A have shape (K + 1, K + 1); the last row and column stand for the edge of the
sentence, and minus infinity forbids a step.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from auction_core._runtime.native import compiled
from auction_core._runtime.tracing import Code, Doubles, Float, Int, Ints, Singles, Value

_LOWEST = -60.0  # Emissions are floored here, so that some legal path always has weight.


class Lattice:
    """The steps between states. `bounds` must rise from 0 to the number of tokens."""

    def __init__(self, transitions: np.ndarray) -> None:
        self._transitions = np.ascontiguousarray(transitions, float)
        self._odds = np.exp(self._transitions)
        self._reverse = self._odds.T.copy()

    def viterbi(self, scores: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """The most probable state of each token."""
        scores, path = self._checked(scores), np.empty(len(scores), np.int64)
        compiled(_viterbi)(path, scores, bounds, self._transitions, np.empty(scores.shape))
        return path

    def marginals(self, scores: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """P(y_t = k), shape (n, K)."""
        forward, backward, _ = self._messages(scores, bounds)
        return np.clip(forward * backward, 0, 1)

    def run_probabilities(
        self, scores: np.ndarray, bounds: np.ndarray, path: np.ndarray, runs: np.ndarray
    ) -> np.ndarray:
        """For each run (start, stop) within a sentence, P(y[start:stop] = path[start:stop])."""
        chances = np.empty(len(runs))
        if len(runs):
            path, runs = np.ascontiguousarray(path, np.int64), np.ascontiguousarray(runs, np.int64)
            compiled(_follow)(chances, runs, path, self._odds, *self._messages(scores, bounds))
        return np.minimum(chances, 1)

    def _messages(self, scores: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, ...]:
        """Forward and backward messages and emissions, scaled so that the first two's product is
        the marginal."""
        shape, scores = scores.shape, self._checked(scores)
        messages, gaps = (np.empty(shape), np.empty(shape), np.empty(shape)), np.empty_like(scores)
        compiled(below_the_best)(gaps, scores, 0, _LOWEST)
        compiled(_sweep)(*messages, np.exp(gaps, out=gaps), bounds, self._odds, self._reverse)
        return messages

    def _checked(self, scores: np.ndarray) -> np.ndarray:
        if scores.shape[1] + 1 != len(self._odds):
            raise ValueError(f"{scores.shape[1]} scores do not fit the transitions")
        return np.ascontiguousarray(scores, np.float32)


def _viterbi(
    code: Code, path: Ints, scores: Singles, bounds: Ints, steps: Doubles, best: Doubles
) -> None:
    edge = scores.size(1)

    def best_way_to(t: Value, k: Value) -> Value:
        def way(j: Value | int) -> Value:
            return steps[j, k] + best[t - 1, j]

        return code.reduce(1, edge, way(0), lambda j, top: way(j).at_least(top))

    def trace(t: Value, after: Value) -> Value:
        def better(j: Value, top: Value, choice: Value) -> tuple[Value, Value]:
            way = best[t, j] + steps[j, after]
            return way.at_least(top), (way > top).choose(j, choice)

        path[t] = choice = code.reduce(1, edge, (best[t, 0] + steps[0, after], 0), better)[1]
        return choice

    for start, stop in code.runs(bounds):
        for k in code.range(0, edge):
            best[start, k] = steps[edge, k] + scores[start, k]
        for t in code.range(start + 1, stop):
            for k in code.across(edge):
                best[t, k] = best_way_to(t, k) + scores[t, k]
        code.reduce(start, stop, edge, lambda t, after: trace(start + stop - 1 - t, after))


def below_the_best(code: Code, gaps: Singles, scores: Singles, column: Int, lowest: Float) -> None:
    """How far each score from `column` on lies below the best of them, down to `lowest`."""
    for t in code.range(0, gaps.size()):

        def higher(k: Value, top: Value) -> Value:
            return scores[t, k + column].at_least(top)

        top = code.reduce(1, gaps.size(1), scores[t, column], higher)
        for k in code.across(gaps.size(1)):
            gaps[t, k] = (scores[t, k + column] - top).at_least(lowest)


def _sweep(
    code: Code,
    forward: Doubles,
    backward: Doubles,
    emitted: Doubles,
    given: Singles,
    bounds: Ints,
    odds: Doubles,
    reverse: Doubles,
) -> None:
    edge = emitted.size(1)

    def total(term: Callable[[Any], Value]) -> Value:
        return code.reduce(1, edge, term(0), lambda j, so_far: so_far + term(j))

    for start, stop in code.runs(bounds):
        for k in code.range(0, edge):
            forward[start, k] = odds[edge, k]
        for t in code.range(start, stop):
            with code.when(t > start):
                for k in code.across(edge):
                    forward[t, k] = total(lambda j: odds[j, k] * forward[t - 1, j])
            scale = total(lambda j: forward[t, j] * given[t, j])
            for k in code.across(edge):
                emitted[t, k] = given[t, k] / scale
                forward[t, k] *= emitted[t, k]
        scale = total(lambda j: forward[stop - 1, j] * odds[j, edge])
        for k in code.range(0, edge):
            backward[stop - 1, k] = odds[k, edge] / scale
        for back in code.range(1, stop - start):
            t = stop - back
            for k in code.across(edge):
                backward[t - 1, k] = total(
                    lambda j: reverse[j, k] * (emitted[t, j] * backward[t, j])
                )


def _follow(
    code: Code,
    chances: Doubles,
    runs: Ints,
    path: Ints,
    odds: Doubles,
    forward: Doubles,
    backward: Doubles,
    emitted: Doubles,
) -> None:
    def step(t: Value, chance: Value) -> Value:
        return chance * odds[path[t - 1], path[t]] * emitted[t, path[t]]

    for run in code.range(0, runs.size()):
        start, last = runs[run, 0], runs[run, 1] - 1
        chance = code.reduce(start + 1, last + 1, forward[start, path[start]], step)
        chances[run] = chance * backward[last, path[last]]
