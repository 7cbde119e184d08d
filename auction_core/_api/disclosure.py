"""Which words of its training text a model may keep, since a model file is passed around.

A word may be kept if two documents have it, and it is no part of an address or a long number.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from auction_core._arrays import Coded, factorize

NO_SOURCE = -1
_LONG_NUMBER = 6  # digits in one token
_SPLIT_NUMBER = 7  # digits in a run of tokens, as in 555 0142
_SHORT_TEXT = 8  # tokens, which two people may well write alike
_ADDRESS = re.compile(
    r"\w\S*@\w|://|www\.|\w\.[a-z]{2,}/|\d\.\d+\.\d+\.\d|(?:[\da-f]{1,4}::?){4}", re.I
)
_MARKS = {"@": "@", "://": "@", "(": "(", ")": "("} | dict.fromkeys("-._/:+", "-")
# On one character for each token, as `_kind` gives them.
_SPLIT_NUMBERS = re.compile(r"[2-5](?:[-(]{0,2}+[2-5])+")
_SPLIT_ADDRESSES = re.compile(r"(?:[w2-5]-){0,8}[w2-5](?:@|---)[w2-5](?:-[w2-5])+")


def is_private(word: str) -> bool:
    """Whether it holds an e-mail, web or network address, or six digits that are not all 0."""
    if word.isalpha():
        return False
    digits = [digit for digit in word if digit.isdecimal()]
    return (len(digits) >= _LONG_NUMBER and any(map(int, digits))) or bool(_ADDRESS.search(word))


def originals_of(texts: Iterable[Sequence[str]]) -> np.ndarray:
    """An id for each list of tokens. Copies share one, unless they are short."""
    firsts: dict[int, int] = {}
    ids = (
        firsts.setdefault(hash(" ".join(tokens).casefold()), at)
        if len(tokens) > _SHORT_TEXT
        else at
        for at, tokens in enumerate(texts)
    )
    return np.fromiter(ids, np.int64)


def sources_of(words: Sequence[str], codes: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """The document of each token `words[codes]`, or -1 within an address or a long number."""
    kinds = np.frombuffer("".join(map(_kind, words)).encode(), np.uint8)[codes]
    starts = np.flatnonzero(np.diff(documents)) + 1
    marks = np.insert(kinds, starts, ord("\n"))
    outline, private = marks.tobytes().decode(), marks == ord("!")
    for match in _SPLIT_NUMBERS.finditer(outline):
        if sum(int(kind) for kind in match[0] if kind.isdigit()) >= _SPLIT_NUMBER:
            private[slice(*match.span())] = True
    for match in _SPLIT_ADDRESSES.finditer(outline) if "@" in outline or "---" in outline else ():
        private[slice(*match.span())] = True
    return np.where(private[marks != ord("\n")], NO_SOURCE, documents)


def _kind(word: str) -> str:
    """! for a private word, a small number's count of digits, a mark's class, or else w."""
    if is_private(word):
        return "!"
    digits = word.strip("+-()")
    if digits.isdecimal() and 2 <= len(digits) < _LONG_NUMBER:
        return str(len(digits))
    return _MARKS.get(word, "w")


def in_two_sources(keys: np.ndarray, sources: np.ndarray, count: int) -> np.ndarray:
    """For each key from 0 to `count`, whether it goes with two different sources."""
    counted = sources != NO_SOURCE
    keys, sources = keys[counted], sources[counted]
    some, found = np.empty(count, sources.dtype), np.zeros(count, bool)
    some[keys] = sources
    found[keys[sources != some[keys]]] = True
    return found


def showable(
    tokens: Iterable[str], documents: np.ndarray | None, *, forms: Iterable[str] | None = None
) -> set[str]:
    """The tokens that may be shown, or else their `forms`, such as a suffix for each token.

    `documents` has an id for each token, in the order of the text. With None all may be shown.
    """
    words = coded(tokens)
    keys = words if forms is None else coded(forms)
    if documents is None:
        return set(keys.levels)
    sources = sources_of(words.levels.tolist(), words.codes, documents)
    return set(compress(keys.levels, in_two_sources(keys.codes, sources, len(keys.levels))))


def coded(tokens: Iterable[str]) -> Coded:
    found = factorize(np.fromiter((token or "" for token in tokens), object))
    assert isinstance(found, Coded)
    return found
