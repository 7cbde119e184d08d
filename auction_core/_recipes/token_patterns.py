"""The token patterns of spaCy's EntityRuler files, matched without spaCy."""

import operator
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby, islice, pairwise
from typing import Any

from auction_core._api.tokenizer import Span, WebTokenizer

TokenPattern = Sequence[Mapping[str, Any]]
Search = Callable[[str, str], bool]
"""Whether a regular expression is found in a word."""

_NUMBER_WORDS = frozenset(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "  # noqa: SIM905
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
    "hundred thousand million billion trillion first second third fourth fifth sixth seventh "
    "eighth ninth tenth".split()
)
_NUMERAL = re.compile(r"[-+±~]?[.,]?\d[\d.,]*(/\d+|st|nd|rd|th)?")
_ADDRESS = re.compile(r"([a-z]+://|www\.)\S+|[\w.-]+\.(com|org|net|edu|gov|io)(/\S*)?", re.I)
_INNER_BREAK = re.compile(r"(?<=[^\W_])[-/](?=[^\W\d_])|(?<=\d)-(?=\d)|(?<=\d)[a-z]{1,3}$")
_REPEATS = {"": (1, 1), "!": (1, 1), "?": (0, 1), "+": (1, None), "*": (0, None)}
_LONGEST_RUN = 50


def _shape(word: str) -> str:
    marks = (
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return "".join("".join(islice(run, 4)) for _, run in groupby(marks))


def _all_of(category: str) -> Callable[[str], bool]:
    return lambda word: all(unicodedata.category(c).startswith(category) for c in word)


ATTRIBUTES: dict[str, Callable[[str], Any]] = {
    "TEXT": str,
    "ORTH": str,
    "LOWER": str.lower,
    "NORM": str.lower,
    "LENGTH": len,
    "SHAPE": _shape,
    "PREFIX": lambda word: word[:1],
    "SUFFIX": lambda word: word[-3:],
    "IS_ALPHA": str.isalpha,
    "IS_ASCII": str.isascii,
    "IS_DIGIT": str.isdigit,
    "IS_LOWER": str.islower,
    "IS_UPPER": str.isupper,
    "IS_TITLE": str.istitle,
    "IS_SPACE": str.isspace,
    "IS_PUNCT": _all_of("P"),
    "IS_CURRENCY": _all_of("Sc"),
    "LIKE_NUM": lambda word: bool(_NUMERAL.fullmatch(word)) or word.lower() in _NUMBER_WORDS,
    "LIKE_URL": lambda word: bool(_ADDRESS.fullmatch(word)),
    "LIKE_EMAIL": lambda word: bool(re.fullmatch(r"[^@]+@[^@.]+\.[^@]+", word)),
}
"""Those that follow from a token's spelling alone."""

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "IN": lambda value, choices: value in choices,
    "NOT_IN": lambda value, choices: value not in choices,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@cache
def repeats(operation: str) -> tuple[int, int]:
    """The fewest and the most tokens that an `OP` allows. A ValueError if it is none."""
    if counted := re.fullmatch(r"\{(\d*)(,?)(\d*)\}", operation):
        least, comma, most = counted.groups()
        return int(least or 0), int(most or _LONGEST_RUN) if comma else int(least)
    if operation not in _REPEATS:
        raise ValueError(f"{operation!r} is no OP; the choices are !, ?, +, * and {{n,m}}")
    return _REPEATS[operation][0], _REPEATS[operation][1] or _LONGEST_RUN


def matches(patterns: Sequence[TokenPattern], text: str, search: Search) -> Iterator[Span]:
    """The longest match of each pattern from each token.

    spaCy cuts words at hyphens and before units where we do not, so both ways are tried.
    """
    whole = WebTokenizer().spans(text)
    finer = [piece for span in whole for piece in _pieces(text, *span)]
    for spans in [whole] if len(finer) == len(whole) else [whole, finer]:
        words = [text[start:end] for start, end in spans]
        for pattern in patterns:
            for first in range(len(words)):
                if (stop := _longest(pattern, words, first, search)) > first:
                    yield spans[first][0], spans[stop - 1][1]


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    cuts = {start + at for found in _INNER_BREAK.finditer(text[start:end]) for at in found.span()}
    return pairwise(sorted({start, end, *cuts}))


def _longest(pattern: TokenPattern, words: Sequence[str], first: int, search: Search) -> int:
    places = {first}
    for token in pattern:
        least, most = repeats(operation := token.get("OP", ""))
        reached = places if least == 0 else set()
        for count in range(1, most + 1):
            places = {
                at + 1
                for at in places
                if at < len(words) and _suits(token, words[at], search) != (operation == "!")
            }
            if not places:
                break
            if count >= least:
                reached = reached | places
        if not (places := reached):
            return first
    return max(places)


def _suits(token: Mapping[str, Any], word: str, search: Search) -> bool:
    for attribute, wanted in token.items():
        if attribute != "OP":
            value = ATTRIBUTES[attribute](word)
            for name, other in wanted.items() if isinstance(wanted, dict) else [("==", wanted)]:
                if not (
                    search(other, value) if name == "REGEX" else COMPARISONS[name](value, other)
                ):
                    return False
    return True
