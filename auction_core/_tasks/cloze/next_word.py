"""The next word, from counts of the two words before it and from their latent states."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import special

from auction_core._tasks.cloze.config import NORMAL

_DISCOUNT = 0.8
_CHUNK = 50_000


@dataclass(frozen=True, eq=False)
class NextWord:
    """Kneser-Ney trigrams that back off to the dictionary, where the usual model has unigrams.

    The next word's state is regressed on those of the two before it. With mean m and residual
    covariance S, word w with state v then has odds `prior(w) N(v; m, S) / N(v; over all contexts)`.
    With V words, the number V stands for any other word, and V + 1 for the start of a line.
    """

    words: tuple[str, ...]
    trigrams: np.ndarray
    """Sorted, each as a number in base V + 2."""
    counts: np.ndarray
    states: np.ndarray
    """Shape (V + 2, d)."""
    transition: np.ndarray
    """Shape (2 d, d): from the two states to S^-1 m."""
    bias: np.ndarray

    @classmethod
    def fit(
        cls, lines: Sequence[list[str]], size: int, states_of: Callable[[Sequence[str]], np.ndarray]
    ) -> "NextWord":
        seen = Counter[str]()
        spellings = Counter(chain.from_iterable(lines))
        for word, count in zip(NORMAL.normalize(spellings), spellings.values(), strict=True):
            seen[word] += count
        words = tuple(word for word, _ in seen.most_common(size))
        shape = (len(words) + 2,) * 3
        triples = _triples(lines, {word: at for at, word in enumerate(words)})
        triples = triples[triples[:, 2] < len(words)]
        trigrams, counts = np.unique(np.ravel_multi_index(triples.T, shape), return_counts=True)
        states = np.pad(states_of(words), [(0, 2), (0, 0)]).astype(np.float16)
        distinct = np.column_stack(np.unravel_index(trigrams, shape))
        # As in Kneser-Ney, a model that is backed off to learns from distinct contexts alone.
        novel = distinct[np.unique(trigrams % shape[0] ** 2, return_index=True)[1]]
        transition, bias = _latent_model(states.astype(np.float32), novel)
        return cls(words, trigrams, counts.astype(np.int32), states, transition, bias)

    def triples(self, lines: Sequence[list[str]]) -> np.ndarray:
        """Shape (tokens, 3): the numbers of each token and of the two before it, in order."""
        return _triples(lines, self._numbers)

    def probabilities(self, pairs: np.ndarray) -> np.ndarray:
        """Shape (n, V), after each of the pairs (n, 2) of word numbers."""
        states, base = self._states, len(self.states)
        before = np.hstack([states[pairs[:, 0]], states[pairs[:, 1]]])
        chances = special.softmax(before @ self.transition @ states[:-2].T + self.bias, axis=1)
        for row, (first, second) in zip(chances, pairs.tolist(), strict=True):
            _interpolate(row, *self._bigrams, second * base)
            _interpolate(row, self.trigrams, self.counts, (first * base + second) * base)
        return chances

    @cached_property
    def _states(self) -> np.ndarray:
        return self.states.astype(np.float32)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: at for at, word in enumerate(self.words)}

    @cached_property
    def _bigrams(self) -> tuple[np.ndarray, np.ndarray]:
        """Each bigram with the number of different words that come before it."""
        base = len(self.states)
        bigrams, counts = np.unique(self.trigrams % base**2, return_counts=True)
        # Only the start of a line comes before the start of a line, so these keep their counts.
        opening = self.trigrams // base == base**2 - 1
        counts[np.searchsorted(bigrams, self.trigrams[opening] % base**2)] = self.counts[opening]
        return bigrams, counts


def _triples(lines: Sequence[list[str]], numbers: dict[str, int]) -> np.ndarray:
    other, start = len(numbers), len(numbers) + 1
    spellings = list(set(chain.from_iterable(lines)))
    normal = NORMAL.normalize(spellings)
    number = dict(zip(spellings, (numbers.get(word, other) for word in normal), strict=True))
    padded = (chain((start, start), map(number.__getitem__, line)) for line in lines)
    codes = np.fromiter(chain.from_iterable(padded), np.int64)
    windows = np.lib.stride_tricks.sliding_window_view(codes, 3)
    return windows[windows[:, 2] != start]


def _interpolate(chances: np.ndarray, grams: np.ndarray, counts: np.ndarray, first: int) -> None:
    """Mix in the discounted counts of the n-grams numbered from `first`, which share a context."""
    found = slice(*np.searchsorted(grams, [first, first + len(chances)]))
    if total := counts[found].sum():
        chances *= _DISCOUNT * len(counts[found]) / total
        chances[grams[found] - first] += (counts[found] - _DISCOUNT) / total


def _latent_model(states: np.ndarray, triples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rank = states.shape[1]
    moments, mean = np.zeros((3 * rank, 3 * rank)), np.zeros(3 * rank)
    for start in range(0, len(triples), _CHUNK):
        rows = states[triples[start : start + _CHUNK]].reshape(-1, 3 * rank)
        moments += rows.T @ rows / len(triples)
        mean += rows.sum(axis=0) / len(triples)
    # The ridge keeps a short text's covariance away from singular.
    covariance = moments - np.outer(mean, mean) + np.eye(3 * rank) * (1e-5 + 1 / len(triples))
    past, next_ = slice(2 * rank), slice(2 * rank, None)
    slopes = np.linalg.solve(covariance[past, past], covariance[past, next_])
    precision = np.linalg.inv(covariance[next_, next_] - covariance[next_, past] @ slopes)
    spread = np.linalg.inv(covariance[next_, next_])
    centred = states[:-2] - mean[next_]
    bias = np.log(np.bincount(triples[:, 2], minlength=len(centred)))
    bias -= centred @ precision @ (mean[past] @ slopes)
    bias -= np.einsum("wi,wi->w", centred @ (precision - spread), centred) / 2
    return (slopes @ precision).astype(np.float32), bias.astype(np.float32)
