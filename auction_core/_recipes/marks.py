"""Where rules match, as columns: for whole texts, and for the tokens of running text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from auction_core._api.feature import Feature, Transform
from auction_core._api.tokenizer import Span
from auction_core._recipes.matching import Matcher, composed

WRITTEN = "<written>"
"""A tagger's column of tokens in their own letter case. Where the raw text is known, each has the
white space before it and then `BREAK`."""
BREAK = "\0"
RAW = "<raw>"
"""Begins the name of the column that holds a text column before it is split into tokens."""
PARTS = ("in", "begins", "ends")

_JOINS_LEFT = re.compile(r"[.,;:!?%)\]}/@-]+|n['’]t|['’](?:s|re|ve|ll|d|m)?", re.IGNORECASE)
_JOINS_RIGHT = frozenset("([{$£€#/@-")


class Tokenized(list[str]):
    """Tokens that keep the text they came from."""

    def __init__(self, tokens: Sequence[str], text: str) -> None:
        super().__init__(tokens)
        self.text = text


class Fires(Transform):
    """For each matcher, whether it matches any of a row's texts."""

    kind = "fires.v1"
    rowwise = True
    matchers: tuple[Matcher, ...]
    exclusive: bool = False
    """Only the first matcher that fires counts."""

    def apply(self, *columns: np.ndarray) -> np.ndarray:
        fired = np.zeros((len(columns[0]), len(self.matchers)), bool)
        forms = [
            (row, text)
            for column in columns
            for row, value in enumerate(column.tolist())
            for text in _forms_of(value)
        ]
        rows, texts = np.array([row for row, _ in forms], int), [text for _, text in forms]
        for at, matcher in enumerate(self.matchers):
            fired[rows[np.fromiter(map(bool, matcher.spans(texts)), bool, len(rows))], at] = True
        return fired & (fired.cumsum(axis=1) == 1) if self.exclusive else fired

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.matchers)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return ", ".join(matcher.name for matcher in self.matchers)

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return self.matchers[index].name


def _forms_of(value: Any) -> set[str]:
    if isinstance(value, str | Tokenized):
        return {composed(value if isinstance(value, str) else value.text)}
    if not isinstance(value, list):
        return set()
    tokens = [str(token) or "___" for token in value]
    return {_Layout.of(0, tokens, spaces).text for spaces in _guessed_spaces(tokens, ())}


class _Layout(NamedTuple):
    """A document as one string, with the characters of each token. `row` is its first token's."""

    row: int
    text: str
    starts: list[int]
    ends: list[int]

    @classmethod
    def of(cls, row: int, tokens: Sequence[str], spaces: Sequence[str]) -> "_Layout":
        parts = [part for pair in zip(spaces, tokens, strict=True) for part in pair]
        edges = list(accumulate(map(len, parts)))
        return cls(row, "".join(parts), edges[::2], edges[1::2])

    def tokens_of(self, start: int, end: int) -> Span:
        """The rows of the tokens that some characters touch."""
        first, stop = bisect_right(self.ends, start), bisect_left(self.starts, end)
        return self.row + first, self.row + (stop if end > start else first)


def _guessed_spaces(tokens: Sequence[str], sentence_starts: Sequence[int]) -> list[list[str]]:
    """What stands before each token: always a space, and then only where print would put one."""
    spaced = [" " * bool(at) for at in range(len(tokens))]
    printed = [
        "" if before in _JOINS_RIGHT or _JOINS_LEFT.fullmatch(token) else space
        for space, (before, token) in zip(spaced, pairwise(["", *tokens]), strict=True)
    ]
    for at in sentence_starts:
        spaced[at] = printed[at] = "\n"
    return [spaced, printed]


class Layouts(Transform):
    """At the first token of each document, the list of the ways in which it may have been written.

    That is the raw text if it is known. Otherwise the spaces between the tokens are guessed.
    """

    kind = "layouts.v1"
    always_guess: bool
    """Training had no raw text, so what matched its guessed spaces must go on matching."""

    def apply(self, written: np.ndarray, sentences: np.ndarray, documents: np.ndarray) -> Any:
        found = np.full(len(written), None)
        for first, stop in pairwise([*_firsts(documents), len(written)]):
            parts = [token.rpartition(BREAK) for token in written[first:stop].tolist()]
            spaces, breaks, tokens = zip(*parts, strict=True)
            ways = [list(spaces)] * (raw := all(breaks))
            if self.always_guess or not raw:
                ways += _guessed_spaces(tokens, _firsts(sentences[first:stop])[1:])
            found[first] = [_Layout.of(first, tokens, way) for way in set(map(tuple, ways))]
        return found

    def describe(self, inputs: Sequence[Feature]) -> str:
        return "text"


def _firsts(ids: np.ndarray) -> list[int]:
    return np.flatnonzero(np.r_[True, ids[1:] != ids[:-1]][: len(ids)]).tolist()


class Marks(Transform):
    """For each matcher, whether a token lies in, begins or ends one of its matches.

    Of matches that overlap, the longest wins, and then that of the earliest matcher.
    """

    kind = "marks.v1"
    matchers: tuple[Matcher, ...]

    def apply(self, layouts: np.ndarray, sentences: np.ndarray) -> np.ndarray:
        ways = [way for own in layouts.tolist() if own for way in own]
        marks = np.zeros((len(layouts), len(self.matchers), len(PARTS)), np.float32)
        taken = np.zeros(len(layouts), bool)
        found = {
            (start - stop, at, start, stop)
            for at, matcher in enumerate(self.matchers)
            for start, stop in chain(_matches(matcher, ways), _whole_tokens(matcher, ways))
        }
        for _, at, start, stop in sorted(found):
            if start < stop and not taken[start:stop].any():
                taken[start:stop] = marks[start:stop, at, 0] = True
                marks[start, at, 1] = marks[stop - 1, at, 2] = 1
        # No entity runs on into the next sentence.
        firsts = np.array(_firsts(sentences), int)
        marks[firsts, :, 1], marks[firsts - 1, :, 2] = marks[firsts, :, 0], marks[firsts - 1, :, 0]
        return marks.reshape(len(layouts), len(self.matchers) * len(PARTS))

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.matchers) * len(PARTS)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return ", ".join(matcher.name for matcher in self.matchers)

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        at, part = divmod(index, len(PARTS))
        return self.matchers[at].name + f" {PARTS[part]}" * bool(part)


def _matches(matcher: Matcher, ways: Sequence[_Layout]) -> Iterator[Span]:
    for way, spans in zip(ways, matcher.spans([way.text for way in ways]), strict=True):
        yield from (way.tokens_of(*span) for span in spans)


def _whole_tokens(matcher: Matcher, ways: Sequence[_Layout]) -> Iterator[Span]:
    """A pattern that is written as ^...$ describes a token, as well as a whole line."""
    anchored = tuple(p for p in matcher.patterns if re.fullmatch(r"(\(\?\w+\))?\^.*\$", p))
    if not anchored:
        return
    tokens = {
        way.row + at: way.text[start:end]
        for way in ways
        for at, (start, end) in enumerate(zip(way.starts, way.ends, strict=True))
    }
    alone = matcher.model_copy(update={"patterns": anchored, "phrases": (), "tokens": ()})
    distinct = list(set(tokens.values()))
    fired = dict(zip(distinct, alone.spans(distinct), strict=True))
    yield from ((row, row + 1) for row, token in tokens.items() if fired[token])
