"""Finds where a rule matches a text: its regular expressions, phrases and token patterns."""

import json
import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from typing import Any

from pydantic import BaseModel, ConfigDict

from auction_core._api.errors import DataError
from auction_core._api.tokenizer import Span
from auction_core._lazy import LazyModule
from auction_core._recipes import token_patterns

regex: Any = LazyModule("regex")
ENTITY = "entity"
"""The group of a pattern that is marked, if it has one."""

_SECONDS, _SECONDS_A_CHARACTER = 2.0, 1e-4  # An ordinary pattern is a thousand times as fast.
_PLAIN_FORMS = str.maketrans("‘’“”\u2010\u2011", "''\"\"--")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_PIECE = rf"(?V1)[\w--[{_UNSPACED}]]+|\S"


@cache
def compiled(pattern: str, ignore_case: bool = False) -> Any:
    return regex.compile(pattern, regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0))


def check_pattern(pattern: str) -> None:
    """A ValueError says what is wrong with it."""
    try:
        compiled(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"the pattern {pattern} is not a regular expression: {error}") from None


def pieces(text: str, *, ignore_case: bool) -> list[str]:
    """Runs of letters and digits, and single signs: a phrase matches whatever spaces part them."""
    found = compiled(_PIECE).findall(text.translate(_PLAIN_FORMS))
    return list(map(str.casefold, found)) if ignore_case else found


class Matcher(BaseModel):
    """All that one rule looks for."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    name: str
    place: str
    """The file and the line, for messages."""
    patterns: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    tokens: tuple[str, ...] = ()
    """Token patterns, each as JSON."""
    patterns_ignore_case: bool = False
    phrases_ignore_case: bool = True

    def spans(self, texts: Sequence[str]) -> Iterator[list[Span]]:
        """For each text, the characters of every match. Matches may overlap."""
        left = _SECONDS
        for text in texts:
            left += _SECONDS_A_CHARACTER * len(text)
            begun = time.thread_time()
            try:
                found = [*self._of_patterns(text, left)]
                left -= time.thread_time() - begun
                if self.tokens:
                    search = partial(_search, deadline=time.thread_time() + left)
                    found += token_patterns.matches(self._token_patterns, text, search)
            except TimeoutError:
                raise DataError(
                    f"{self.place}: the rule {self.name!r} was stopped, as its pattern backtracks "
                    f"without end on the text {text[:50]!r}; rewrite any repeat within a repeat, "
                    "such as (a+)+, so that a text can match it in one way only"
                ) from None
            # Time that is saved up must not let one text run for minutes.
            left = min(left, _SECONDS)
            yield [*found, *self._of_phrases(text)] if self.phrases else found

    def _of_patterns(self, text: str, seconds: float) -> Iterator[Span]:
        for pattern in self.patterns:
            found = compiled(pattern, self.patterns_ignore_case)
            group = ENTITY if ENTITY in found.groupindex else 0
            for match in found.finditer(text, timeout=max(seconds, 1e-6)):
                if match.start(group) >= 0:
                    yield match.span(group)

    def _of_phrases(self, text: str) -> Iterator[Span]:
        words, known = pieces(text, ignore_case=self.phrases_ignore_case), self._phrases
        hits = [
            (at, at + length - 1)
            for at, word in enumerate(words)
            for length, phrases in (known[word].items() if word in known else ())
            if at + length <= len(words) and tuple(words[at : at + length]) in phrases
        ]
        spans = [match.span() for match in compiled(_PIECE).finditer(text)] if hits else []
        return ((spans[first][0], spans[last][1]) for first, last in hits)

    @cached_property
    def _phrases(self) -> dict[str, dict[int, set[tuple[str, ...]]]]:
        """By their first piece, and then by their length."""
        found: dict[str, dict[int, set[tuple[str, ...]]]] = defaultdict(lambda: defaultdict(set))
        for phrase in self.phrases:
            words = pieces(composed(phrase), ignore_case=self.phrases_ignore_case)
            found[words[0]][len(words)].add(tuple(words))
        return dict(found)

    @cached_property
    def _token_patterns(self) -> list[Any]:
        return list(map(json.loads, self.tokens))


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _search(pattern: str, word: str, *, deadline: float) -> bool:
    seconds = max(deadline - time.thread_time(), 1e-6)
    return compiled(pattern).search(word, timeout=seconds) is not None
