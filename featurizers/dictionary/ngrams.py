"""Files of n-gram counts, one n-gram to a line.

Web 1T               words TAB count
Google Books 2012    words TAB year TAB count TAB volumes       (2009 also has pages)
Google Books 2020    words TAB year,count,volumes TAB year,count,volumes ...
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from auction_core import DataError

_LINE = re.compile(
    r"(?P<words>[^\t]+)\t(?:(?P<total>\d{1,15})|\d{4}\t(?P<year>\d{1,15})(?:\t\d+){1,2}"
    r"|(?P<years>\d{4},\d{1,15},\d+(?:\t\d{4},\d{1,15},\d+)*))\s*"
)
_RESAVED = re.compile(r"[^\t ]+(?: [^\t ]+){0,4}[,;]\d+")
# Google Books repeats each n-gram with parts of speech, which would count it several times.
_TAGGED = re.compile(r"_(?:NOUN|VERB|ADJ|ADV|PRON|DET|ADP|NUM|CONJ|PRT|ROOT|X|\.)_?(?: |$)")
_SENTENCE_ENDS = ("</S>", "_END_")
_MARKS = frozenset(["<S>", "_START_", "<UNK>", *_SENTENCE_ENDS])


class Ngram(list[str]):
    """The words of an n-gram, and how often it occurs."""

    occurrences: int


def looks_like(lines: list[str]) -> bool:
    """Whether most lines are n-gram counts. The rest are then errors, not text."""
    return 2 * sum(_LINE.fullmatch(line) is not None for line in lines) > len(lines)


def looks_resaved(lines: list[str]) -> bool:
    """Whether a spreadsheet has turned the tabs of such a file into commas or semicolons."""
    return len(lines) > 1 and all(map(_RESAVED.fullmatch, lines[1:]))


def read(lines: Iterable[str], name: str) -> Iterator[Ngram]:
    """The n-grams, each with its counts summed over the years."""
    for words, entries in groupby(_entries(lines, name), itemgetter(0)):
        if "_" not in words or not _TAGGED.search(words):
            ngram = Ngram(word for word in words.split(" ") if word)
            ngram.occurrences = sum(count for _, count in entries)
            if ngram:
                yield ngram


def _entries(lines: Iterable[str], name: str) -> Iterator[tuple[str, int]]:
    for number, line in enumerate(lines, 1):
        if match := _LINE.fullmatch(line):
            if years := match["years"]:
                yield match["words"], sum(int(year.split(",")[1]) for year in years.split("\t"))
            else:
                yield match["words"], int(match["total"] or match["year"])
        elif line.strip():
            raise DataError(
                f"{name}, line {number}: expected words, a tab and counts as in Web 1T or Google "
                "Books; if this is not a file of n-grams, give --format text"
            )


def flatten(ngrams: list[Ngram]) -> tuple[list[str], list[int]]:
    """Tokens with "" after each n-gram, and the weight of the pairs that start at each token.

    The n-grams of a text overlap, so each stands only for its first word. The last of a sentence
    also stands for the others, which start no n-gram of their own.
    """
    tokens: list[str] = []
    weights: list[int] = []
    for ngram in ngrams:
        counted = len(ngram) if ngram[-1] in _SENTENCE_ENDS else 1
        tokens += ["" if word in _MARKS else word for word in ngram]
        tokens.append("")
        weights += [ngram.occurrences] * counted + [0] * (len(ngram) + 1 - counted)
    return tokens, weights
