"""Counts the word n-grams and the character n-grams of texts, and picks a vocabulary of them."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np

from auction_core import AuctionWarning, Feature, Transform
from auction_core.text import in_two_sources, sources_of
from featurizers.documents._texts import Stream, count_matrix

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_NO_WORD = "<none>"  # Its empty column lets the classifiers go on with their other inputs.
_NOTHING_SHARED = (
    "no word is in two different texts, and a model keeps no word of only one; "
    "if the texts are not confidential, --set private=false"
)


class WordCounts(Transform):
    """How often each n-gram occurs. A row of `grams` numbers its `words`, padded with -1."""

    kind = "word_counts.v1"
    rowwise = True
    lowercase: bool
    words: tuple[str, ...]
    grams: np.ndarray

    @classmethod
    def learn(
        cls,
        texts: np.ndarray,
        originals: np.ndarray | None,
        *,
        lengths: Sequence[int],
        lowercase: bool,
        fewest: int,
        most: int,
    ) -> "WordCounts":
        """The `most` n-grams that are in the most texts, if they are in at least `fewest`.

        With `originals`, as a View gives them, only those are taken that a model may show.
        """
        import pandas as pd

        stream = Stream.of(texts).normalized(lowercase=lowercase)
        numbers = np.where([bool(word) for word in stream.words], range(len(stream.words)), -1)
        codes, grams, spreads = numbers[stream.codes], [], []
        sources = None if originals is None else _sources(stream, originals)
        for length in lengths:
            starts, keys = _windows(codes, stream.rows, length)
            found, distinct = pd.factorize(keys)
            counts = count_matrix(stream.rows[starts], found, (stream.texts, len(distinct)))
            spreads.append(texts_with(counts))
            if sources is not None:
                own = np.minimum.reduce([sources[starts + offset] for offset in range(length)])
                spreads[-1] *= in_two_sources(found, own, len(distinct))
            example = np.empty(len(distinct), np.intp)
            example[found] = starts
            grams.append(np.full((len(distinct), max(lengths)), -1, np.int32))
            grams[-1][:, :length] = codes[example[:, None] + np.arange(length)]
        kept = np.concatenate(grams)[_commonest(np.concatenate(spreads), fewest, most)]
        if sources is not None and not len(kept) and fewest == 1:
            warnings.warn(_NOTHING_SHARED, AuctionWarning, stacklevel=2)
            return cls(lowercase=lowercase, words=(_NO_WORD,), grams=np.zeros((1, 1), np.int32))
        used, kept[kept >= 0] = np.unique(kept[kept >= 0], return_inverse=True)
        return cls(lowercase=lowercase, words=tuple(stream.words[at] for at in used), grams=kept)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def _indexes(self) -> dict[int, tuple[Any, np.ndarray]]:
        """For each length, the keys of its n-grams and their columns, then -1 for any other."""
        import pandas as pd

        lengths, indexes = (self.grams >= 0).sum(axis=1), {}
        for length in np.unique(lengths).tolist():
            columns = np.flatnonzero(lengths == length)
            keys = _keys(list(self.grams[columns, :length].T))
            index = pd.Index(keys)
            index.get_indexer(keys[[0, 0]])  # It builds its table at first use, with no lock.
            indexes[length] = index, np.append(columns, -1)
        return indexes

    def apply(self, texts: np.ndarray) -> Any:
        stream = Stream.of(texts).normalized(lowercase=self.lowercase)
        numbers = np.fromiter(map(self._numbers.get, stream.words, repeat(-1)), np.int32)
        rows, columns = [], []
        for length, (index, places) in self._indexes.items():
            starts, keys = _windows(numbers[stream.codes], stream.rows, length)
            rows.append(stream.rows[starts])
            columns.append(places[index.get_indexer(keys)])
        shape = stream.texts, len(self.grams)
        return count_matrix(np.concatenate(rows), np.concatenate(columns), shape)

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.grams)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return (
            f"words({inputs[0].name})" if len(self.grams) > 1 else self.describe_column(inputs, 0)
        )

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        gram = " ".join(self.words[number] for number in self.grams[index] if number >= 0)
        return f'{inputs[0].name}:"{gram}"'

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        grams, is_whole = self.grams, self.grams.ndim == 2 and self.grams.dtype.kind == "i"
        return is_whole and bool(-1 <= grams.min() <= grams.max() < len(self.words))


class CharacterCounts(Transform):
    """How often each run of characters occurs within a token that has a space at either end."""

    kind = "character_counts.v1"
    rowwise = True
    lowercase: bool
    grams: tuple[str, ...]

    @classmethod
    def learn(
        cls,
        texts: np.ndarray,
        originals: np.ndarray | None,
        *,
        lengths: Sequence[int],
        lowercase: bool,
        fewest: int,
        most: int,
    ) -> "CharacterCounts":
        """As `WordCounts.learn`."""
        stream = Stream.of(texts).normalized(lowercase=lowercase)
        runs = Stream.of(np.fromiter((_runs(word, lengths) for word in stream.words), object))
        spread = texts_with(stream.counts() @ runs.counts())
        if originals is not None:
            sources = _sources(stream, originals)
            counted = stream._replace(codes=stream.codes[sources >= 0], rows=sources[sources >= 0])
            by_source = counted._replace(texts=originals.max() + 1).counts()
            spread *= texts_with(by_source @ runs.counts()) > 1
        kept = _commonest(spread, fewest, most)
        return cls(lowercase=lowercase, grams=tuple(runs.words[at] for at in kept))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {gram: column for column, gram in enumerate(self.grams)}

    @cached_property
    def _lengths(self) -> set[int]:
        return set(map(len, self.grams))

    def apply(self, texts: np.ndarray) -> Any:
        stream = Stream.of(texts).normalized(lowercase=self.lowercase)
        runs = [_runs(word, sorted(self._lengths)) for word in stream.words]
        found = map(self._columns.get, chain.from_iterable(runs), repeat(-1))
        owners = np.repeat(np.arange(len(runs)), np.fromiter(map(len, runs), np.intp))
        spelling = count_matrix(owners, np.fromiter(found, np.int32), (len(runs), len(self.grams)))
        # Sorted columns make each later sum over a row the same alone as in a batch.
        return (stream.counts() @ spelling).sorted_indices()

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.grams)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"characters({inputs[0].name})"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return f"{inputs[0].name}:/{self.grams[index]}/"


def texts_with(counts: Any) -> np.ndarray:
    """For each column of a CSR array, the number of rows that have it."""
    return np.bincount(counts.indices, minlength=counts.shape[1])


def _sources(stream: Stream, originals: np.ndarray) -> np.ndarray:
    return sources_of(stream.words, stream.codes, originals[stream.rows])


def _commonest(spread: np.ndarray, fewest: int, most: int) -> np.ndarray:
    return np.argsort(-spread, kind="stable")[: min(most, np.count_nonzero(spread >= fewest))]


def _runs(word: str, lengths: Sequence[int]) -> list[str]:
    padded = f" {word} " if word else ""
    return [padded[at : at + n] for n in lengths for at in range(len(padded) - n + 1)]


def _windows(codes: np.ndarray, rows: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each n-gram starts, and its key. None crosses two texts or holds a code of -1."""
    count = max(len(codes) - length + 1, 0)
    whole = rows[:count] == rows[length - 1 :]
    for offset in range(length):
        whole &= codes[offset : offset + count] >= 0
    starts = np.flatnonzero(whole)
    return starts, _keys([codes[starts + offset] for offset in range(length)])


def _keys(positions: Sequence[np.ndarray]) -> np.ndarray:
    """A 64-bit hash of each n-gram, from the codes at each of its positions."""
    keys = np.zeros(len(positions[0]), np.uint64)
    for codes in positions:
        keys = (keys ^ (keys >> np.uint64(32))) * _MIXER + codes.astype(np.uint64) + np.uint64(1)
    return keys
