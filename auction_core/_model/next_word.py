"""The next word, from counts of the two words before it and from their latent states."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from auction_core._api.tokenizer import Tokenizer
from auction_core._lazy import special
from auction_core._model.parts import Part

NORMAL = Tokenizer(fold_digits=False)
_DISCOUNT = 0.8


class NextWord(Part):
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

    def triples(self, lines: Sequence[list[str]]) -> np.ndarray:
        """Shape (tokens, 3): the numbers of each token and of the two before it, in order."""
        return triples_of(lines, self.numbers)

    def probabilities(self, pairs: np.ndarray) -> np.ndarray:
        """Shape (n, V), after each of the pairs (n, 2) of word numbers."""
        states, base = self.vectors, len(self.states)
        before = np.hstack([states[pairs[:, 0]], states[pairs[:, 1]]])
        chances = special.softmax(before @ self.transition @ states[:-2].T + self.bias, axis=1)
        for row, (first, second) in zip(chances, pairs.tolist(), strict=True):
            _interpolate(row, *self.bigrams, second * base)
            _interpolate(row, self.trigrams, self.counts, (first * base + second) * base)
        return chances

    @cached_property
    def vectors(self) -> np.ndarray:
        return self.states.astype(np.float32)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {word: at for at, word in enumerate(self.words)}

    @cached_property
    def bigrams(self) -> tuple[np.ndarray, np.ndarray]:
        """Each bigram with the number of different words that come before it."""
        base = len(self.states)
        bigrams, counts = np.unique(self.trigrams % base**2, return_counts=True)
        # Only the start of a line comes before the start of a line, so these keep their counts.
        opening = self.trigrams // base == base**2 - 1
        counts[np.searchsorted(bigrams, self.trigrams[opening] % base**2)] = self.counts[opening]
        return bigrams, counts


def triples_of(lines: Sequence[list[str]], numbers: dict[str, int]) -> np.ndarray:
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
