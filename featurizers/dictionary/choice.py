"""Which dictionary a fit uses, and which of its words the model may hold."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from auction_core.text import Tokenizer, is_private, showable
from featurizers.dictionary.dictionary import AttributeDictionary
from featurizers.dictionary.sources import PathLike

_ENOUGH_COVERAGE = 0.85
_COMMON_WORDS = 1000
_ENOUGH_COMMON = 0.25
_FEWEST_WORDS = 1000
_NO_WORD = "<none>"


def choose_dictionary(
    path: PathLike | None, sentences: Iterable[Sequence[str]], originals: np.ndarray | None = None
) -> AttributeDictionary:
    """The file if given, else the English dictionary if it covers the text, else a new one.

    `originals` has the document of each sentence, and is as for `for_a_model`.
    """
    note = logging.getLogger("auction").info
    sentences = list(sentences)
    seen = Counter(token for sentence in sentences for token in sentence)
    dictionary = AttributeDictionary.english() if path is None else AttributeDictionary.load(path)
    known, common = _coverage(dictionary, seen)
    if path is not None or _is_enough(known, common):
        name = "the built-in English dictionary" if path is None else f"the dictionary {path}"
        note("Using %s, which knows %.1f%% of the words of the text.", name, 100 * known)
        return dictionary if path is None else for_a_model(dictionary, sentences, originals)
    note(
        "Building a dictionary from the training text, since the built-in English one does not "
        "cover it. One built from more text would do better: see `auction dictionary build`."
    )
    # Words seen once are left unknown, so that a model learns what to do with unknown words.
    repeated = Counter(Tokenizer().normalize(seen.elements()))
    size = max(sum(count > 1 for count in repeated.values()), _FEWEST_WORDS)
    return for_a_model(AttributeDictionary.build(sentences, vocabulary=size), sentences, originals)


def for_a_model(
    dictionary: AttributeDictionary,
    sentences: Sequence[Sequence[str]],
    originals: np.ndarray | None,
) -> AttributeDictionary:
    """Without its addresses and long numbers, or any word that one document may account for.

    Its corpus may have held the training text, so a word that the text may not show is kept only
    if the corpus had it more often than the text does. With no `originals` every word is kept.
    """
    if originals is None:
        return dictionary
    contents, tokens = dictionary._contents, list(chain.from_iterable(sentences))
    distinct = list(set(tokens))
    normal = dict(zip(distinct, dictionary.tokenizer.normalize(distinct), strict=True))
    forms = list(map(normal.__getitem__, tokens))
    documents = np.repeat(originals, list(map(len, sentences)))
    shown, seen = showable(tokens, documents, forms=forms), Counter(forms)
    kept = [
        row
        for row, (word, count) in enumerate(zip(contents.words, contents.counts, strict=True))
        if word in shown or (count > max(seen[word], 1) and not is_private(word))
    ]
    if len(kept) == len(contents.words):
        return dictionary
    words, rows = tuple(contents.words[row] for row in kept) or (_NO_WORD,), kept or [0]
    aspects = {name: own._replace(codes=own.codes[rows]) for name, own in contents.aspects.items()}
    counts, case = contents.counts[rows], contents.case[rows]
    return AttributeDictionary(
        replace(contents, words=words, aspects=aspects, counts=counts, case=case)
    )


def english_covers(sentences: Iterable[Sequence[str]]) -> bool:
    seen = Counter(token for sentence in sentences for token in sentence)
    return _is_enough(*_coverage(AttributeDictionary.english(), seen))


def _is_enough(known: float, common: float) -> bool:
    """Wikipedia quotes enough Spanish to know most of a Spanish text, but only as rare words."""
    return known >= _ENOUGH_COVERAGE and common >= _ENOUGH_COMMON


def _coverage(dictionary: AttributeDictionary, seen: Counter[str]) -> tuple[float, float]:
    """Of the tokens that have a letter, the shares that are known and that are common words."""
    lettered = [token for token in seen if any(map(str.isalpha, token))]
    rows = dictionary._contents.rows
    found = np.array([rows.get(word, -1) for word in dictionary.tokenizer.normalize(lettered)])
    shares = np.array([seen[token] for token in lettered], float)
    shares /= max(shares.sum(), 1)
    return shares[found >= 0].sum(), shares[(found >= 0) & (found < _COMMON_WORDS)].sum()
