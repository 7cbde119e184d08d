"""The forms of words: their affixes, shapes and normal forms."""

import re
import unicodedata
from collections.abc import Iterable

_DIGIT = re.compile(r"\d")
_PLAIN_FORMS = str.maketrans("‘’“”\u2010\u2011", "''\"\"--")
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


def slices(part: slice, words: list[str]) -> list[str]:
    return [word[part] for word in words]


def lowered(words: list[str]) -> list[str]:
    return [word.lower() for word in words]


def normalized(words: Iterable[str], lowercase: bool, fold_digits: bool) -> list[str]:
    """In NFC with plain quotes and, as asked, in lower case with 0 for every digit."""
    return [_normalized(word.lower() if lowercase else word, fold_digits) for word in words]


def _normalized(word: str, fold_digits: bool) -> str:
    if not word.isascii():
        word = unicodedata.normalize("NFC", word.translate(_PLAIN_FORMS))
        return _DIGIT.sub("0", word) if fold_digits else word
    return with_zeros(word) if fold_digits and not word.isalpha() else word


def with_zeros(word: str) -> str:
    """A word of ASCII characters, with 0 for every digit."""
    return word.encode().translate(_ZEROS).decode()


def shapes(words: list[str]) -> list[str]:
    return [_shape(word) for word in words]


def _shape(word: str) -> str:
    """X for a capital, x for any other letter and 0 for a digit, with runs shortened to two."""
    shape, last, repeats = "", " ", 0
    for mark in word:
        if mark.isupper():
            mark = "X"
        elif mark.isalpha():
            mark = "x"
        elif mark.isdigit():
            mark = "0"
        repeats = repeats + 1 if mark == last else 1
        last = mark
        if repeats <= 2:
            shape += mark
    return shape
