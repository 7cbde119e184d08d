"""Turns text into numbered tokens, exactly as the tokeniser would split it."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from auction_core.text import Tokenizer
from featurizers.dictionary.scanner import Runs, Scanner, expand, with_room

BREAK = 0
"""The number of the empty token, which ends a line. No context reaches across it."""

# A lone surrogate is a token of its own, and cannot occur in text that came from UTF-8.
_SEPARATOR = "\ud800"


class Lexicon:
    """Numbers the tokens as written, in order of first appearance."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count(1).__next__, {"": BREAK, _SEPARATOR: -1})
        self._scanner = Scanner()
        # Run n of the scanner consists of the tokens `_parts[_starts[n]:_starts[n + 1]]`.
        self._starts = np.array([0, 1], np.int32)
        self._parts = np.array([BREAK], np.int32)

    @property
    def size(self) -> int:
        """How many strings are held."""
        return len(self._numbers) + self._scanner.size

    @property
    def tokens(self) -> list[str]:
        """The token of each number."""
        return [token for token, number in self._numbers.items() if number >= 0]

    def number_tokens(self, tokens: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self._numbers.__getitem__, tokens), np.int32, len(tokens))

    def number_text(self, runs: Runs) -> np.ndarray:
        """The tokens of raw text, with BREAK after each line."""
        known = self._scanner.size
        numbers, new = self._scanner.scan(runs)
        if new:
            self._learn(new, known)
        return expand(numbers, self._starts, self._parts)

    def _learn(self, runs: list[str], first: int) -> None:
        # One call for all the runs costs half as much as one for each.
        numbers = self.number_tokens(Tokenizer().tokens(f" {_SEPARATOR} ".join([*runs, ""])))
        ends = np.flatnonzero(numbers < 0) - np.arange(len(runs))
        used = self._starts[first]
        self._starts = with_room(self._starts, first + len(runs) + 1)
        self._starts[first + 1 : first + len(runs) + 1] = used + ends
        self._parts = with_room(self._parts, used + ends[-1])
        self._parts[used : used + ends[-1]] = numbers[numbers >= 0]
