"""Texts that share most of their words, found by MinHash without comparing every pair."""

import string
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from auction_core._tasks.rows.dependence.copies import NO_PAIRS, pairs_of, unchained
from auction_core._tasks.rows.dependence.probes import Pairs, codes_of

_HASHES, _AGREEING, _LEAST_COSINE = 16, 4, 0.6
_FEWEST_WORDS, _MOST_CHARACTERS, _FEWEST_TEXTS = 5, 800, 10
_BY_CHANCE = 0.01  # links for each text
_LONGEST_WORD, _GRAM = 12, 3
_BREAKS = str.maketrans(string.punctuation, " " * len(string.punctuation))


def near_texts(columns: Sequence[np.ndarray]) -> list[Pairs]:
    """Links between rows with equal texts, and between those whose words have a cosine of 0.6 and
    more than chance gives, with each word weighted by its rarity. Texts of a few words are equal
    by chance."""
    texts = np.array([" ".join(map(_spelt, row)) for row in zip(*columns, strict=True)], object)
    codes = codes_of(texts)
    firsts = np.unique(codes, return_index=True)[1]
    words = _word_sets(texts[firsts])
    long = np.diff(words.indptr) >= _FEWEST_WORDS
    if long.sum() < _FEWEST_TEXTS:
        return [NO_PAIRS]
    first, second = pairs_of(codes)
    equal = first[long[codes[first]]], second[long[codes[first]]]
    first, second = _similar(words[long])
    return [equal, (firsts[long][first], firsts[long][second])]


def _spelt(cell: Any) -> str:
    """The two ends of a long text stand for it."""
    text = " ".join(map(str, cell)) if isinstance(cell, list) else str(cell or "")
    half = _MOST_CHARACTERS // 2
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:half]} {text[-half:]}"


def _word_sets(texts: np.ndarray) -> sparse.csr_array:
    lists = [_words(text) for text in texts]
    edges = np.cumsum([0, *map(len, lists)])
    codes = codes_of(np.fromiter(chain.from_iterable(lists), object, edges[-1]))
    shape = len(texts), codes.max(initial=0) + 1
    words = sparse.csr_array((np.ones(len(codes), np.float32), codes, edges), shape=shape)
    words.sum_duplicates()
    return words


def _words(text: str) -> list[str]:
    """A script without spaces is cut into runs of characters."""
    words = text.lower().translate(_BREAKS).split()
    if text.isascii() or len(text) <= _LONGEST_WORD * len(words):
        return words
    return [text[at : at + _GRAM] for at in range(len(text) - _GRAM + 1)]


def _similar(words: sparse.csr_array) -> Pairs:
    count, uses = words.shape[0], np.bincount(words.indices, minlength=words.shape[1])
    rarity = np.log((count + 1) / np.maximum(uses, 1)).astype(np.float32)
    (first, second), cosines = _cosines(words, rarity)
    close, allowed = cosines >= _LEAST_COSINE, int(_BY_CHANCE * count)
    if close.sum() > allowed:  # With a small vocabulary, unrelated texts come this close.
        by_chance = np.sort(_cosines(_dealt(words), rarity)[1])[::-1]
        close &= cosines > by_chance[allowed:].max(initial=0)
    return unchained(count, (first[close], second[close]), cosines[close])


def _dealt(words: sparse.csr_array) -> sparse.csr_array:
    """Texts as long as these, among which the same words are dealt at random."""
    codes = np.random.default_rng(0).permutation(words.indices)
    dealt = sparse.csr_array((words.data, codes, words.indptr), shape=words.shape, copy=True)
    dealt.sum_duplicates()
    return dealt


def _cosines(words: sparse.csr_array, rarity: np.ndarray) -> tuple[Pairs, np.ndarray]:
    """The pairs of texts that may be alike, and the cosine of each."""
    first, second = _candidates(words, rarity)
    words.data = np.sqrt(rarity)[words.indices]
    sizes = words.power(2).sum(axis=1)
    products = words[first].multiply(words[second]).sum(axis=1)
    return (first, second), products / np.sqrt(sizes[first] * sizes[second])


def _candidates(words: sparse.csr_array, rarity: np.ndarray) -> Pairs:
    """Each hash picks one word of a text, by rarity. Sorting brings like texts together."""
    draws = np.random.default_rng(0).standard_exponential((_HASHES, len(rarity)), np.float32)
    picks = np.array(
        [np.minimum.reduceat(own[words.indices], words.indptr[:-1]) for own in draws / rarity]
    )
    found = []
    for at in range(_HASHES):
        order = np.lexsort(picks[[at - 2, at - 1, at]])
        agreeing = (picks[:, order[:-1]] == picks[:, order[1:]]).sum(axis=0) >= _AGREEING
        first, second = np.sort([order[:-1][agreeing], order[1:][agreeing]], axis=0)
        found.append(first * len(order) + second)
    return np.divmod(np.unique(np.concatenate(found)), words.shape[0])
