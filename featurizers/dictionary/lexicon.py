"""Turns text into numbered tokens, exactly as the tokeniser would split it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import count
from threading import Lock

import numpy as np

from auction_core.text import Tokenizer
from featurizers.dictionary.scanner import Runs, Scanner, expand, with_room

BREAK = 0
"""The number of the empty token, which ends a line. No context reaches across it."""


class Lexicon:
    """Numbers the tokens as written, in order of first appearance. Threads may share it."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count(1).__next__, {"": BREAK})
        self._scanner = Scanner()
        self._scanning, self._learning = Lock(), Lock()
        self._failed = False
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
        return list(self._numbers)

    def number_tokens(self, tokens: Sequence[str]) -> np.ndarray:
        with self._learning:
            return self._number(tokens)

    def number_text(self, runs: Runs) -> np.ndarray:
        """The tokens of raw text, with BREAK after each line."""
        # The second lock is taken before the first is let go, so that batches are learnt in the
        # order in which they were scanned, yet one can be scanned while another is learnt.
        with ExitStack() as held:
            with self._scanning:
                known = self._scanner.size
                numbers, new = self._scanner.scan(runs)
                held.enter_context(self._learning)
            if self._failed:
                return np.empty(0, np.int32)  # Another thread is raising the error.
            self._failed = True
            if new:
                self._learn(new, known)
            self._failed = False
            starts, parts = self._starts, self._parts
        return expand(numbers, starts, parts)

    def _number(self, tokens: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self._numbers.__getitem__, tokens), np.int32, len(tokens))

    def _learn(self, runs: list[str], first: int) -> None:
        # One call for all the runs is far cheaper than one for each. The lengths then tell which
        # tokens are whose, since every printable character belongs to a token.
        split = Tokenizer().tokens
        tokens = split(" ".join(runs))
        sizes = [len(run if run.isprintable() else "".join(split(run))) for run in runs]
        lengths = np.fromiter(map(len, tokens), np.int64, len(tokens))
        ends = np.searchsorted(lengths.cumsum(), np.cumsum(sizes), "right")
        used = self._starts[first]
        self._starts = with_room(self._starts, first + len(runs) + 1)
        self._starts[first + 1 : first + len(runs) + 1] = used + ends
        self._parts = with_room(self._parts, used + ends[-1])
        self._parts[used : used + ends[-1]] = self._number(tokens)
