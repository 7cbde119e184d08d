"""Vectors for unknown words, from the known words that are spelt like them.

An unknown word gets the sum of an effect for each of its clues (shape, endings, beginnings) and
of the vectors of its known parts, as "based" is a part of "leeds-based". The effects are a ridge
regression fitted to the dictionary's rarer words, which unknown words resemble most.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, repeat

import numpy as np

from featurizers import _sparse as sparse
from featurizers.dictionary._places import CLUES, PARTS, clues_of
from featurizers.dictionary.quantized import Quantized, unit_rows
from featurizers.dictionary.rough import Mixed

PART_WEIGHTS = (0.15, 0.5)
_COMMON_WORDS = 20_000
_EXAMPLES = 60_000
_FEWEST_EXAMPLES = 6
_RIDGE = 8.0
_SWEEPS = 2


class Speller:
    """The clues that enough of a dictionary's words share, and their effects in each aspect."""

    def __init__(self, words: Sequence[str], aspects: Mapping[str, Quantized]) -> None:
        first = min(len(words) // 2, _COMMON_WORDS)
        self._examples = slice(first, None, 1 + (len(words) - first) // _EXAMPLES)
        kinds = list(zip(*map(clues_of, words[self._examples]), strict=True)) or [()] * CLUES
        seen = Counter(chain.from_iterable(kinds))
        self.clues = number_clues([clue for clue in seen if seen[clue] >= _FEWEST_EXAMPLES])
        self._design = _number(kinds, self.clues)
        self._aspects = aspects
        self._effects: dict[str, np.ndarray] = {}

    def effects(self, aspect: str) -> np.ndarray:
        """float32 (1 + clues, rank): the mean vector, and then the effect of each clue."""
        if aspect not in self._effects:
            vectors = self._aspects[aspect].rows(self._examples)
            fitted = _backfit(vectors, self._design, len(self.clues))
            # Rounded as in a saved model, so that the two agree.
            self._effects[aspect] = fitted.astype(np.float16).astype(np.float32)
        return self._effects[aspect]


def number_clues(clues: Sequence[str]) -> dict[str, int]:
    """Number the clues from 1, since 0 stands for none."""
    return {clue: number for number, clue in enumerate(clues, 1)}


def _number(kinds: Sequence[Sequence[str]], numbers: Mapping[str, int]) -> np.ndarray:
    found = [np.fromiter(map(numbers.get, kind, repeat(0)), np.int32, len(kind)) for kind in kinds]
    return np.column_stack(found)


def _backfit(vectors: np.ndarray, clues: np.ndarray, count: int) -> np.ndarray:
    effects = np.zeros((1 + count, vectors.shape[1]), np.float32)
    mean = vectors.mean(axis=0)
    residuals = vectors - mean
    for _ in range(_SWEEPS):
        for column in clues.T:
            having = (column > 0).astype(np.float32)
            members = sparse.csr_array(
                (having, (column, np.arange(len(column)))), shape=(len(effects), len(column))
            )
            sizes = members.sum(axis=1)[:, None]
            change = (members @ residuals - _RIDGE * effects) * ((sizes > 0) / (sizes + _RIDGE))
            effects += change
            residuals -= change[column]
    effects[0] = mean
    return effects


def assemble(places: np.ndarray, known: Quantized | Mixed, effects: np.ndarray) -> np.ndarray:
    """The unit vectors of located words. With only the mean in `effects`, spelling is ignored."""
    vectors = known.rows(places[:, 0])
    if len(unknown := (places[:, 0] < 0).nonzero()[0]):
        spelt = len(effects) > 1
        vectors[unknown] = _guess(places[unknown], known, effects) if spelt else effects[0]
    return unit_rows(vectors)


def _guess(places: np.ndarray, known: Quantized | Mixed, effects: np.ndarray) -> np.ndarray:
    guesses = np.zeros((len(places), effects.shape[1]), np.float32)
    for clues in places[:, 1 + PARTS :].T:
        np.add(guesses, effects[clues], out=guesses, where=(clues > 0)[:, None])
    guesses += effects[0]
    for parts, weight in zip(places[:, 1 : 1 + PARTS].T, PART_WEIGHTS, strict=True):
        guesses[parts >= 0] += weight * known.rows(parts[parts >= 0])
    return guesses
