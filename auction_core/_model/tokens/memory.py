"""The rows of the words that a tagger has met, so that each is worked out once."""

import mmap
from collections.abc import Hashable, Sequence
from itertools import count, islice
from typing import Any

import numpy as np

from auction_core._kernels import tokens as kernels
from auction_core._model.tokens.words import WordProgram

_BYTES = 13 << 20
_MOST_WORDS = 50_000
_AT_ONCE = 192  # Their intermediate values stay in the processor's cache.


class WordCache:
    """Rows are only added, and one is listed in `index` only once it is complete. So threads share
    them with no lock, which a fork could have copied while it was held."""

    def __init__(self, size: int, width: int, numbers: int) -> None:
        self.index: dict[Hashable, int] = {}
        # malloc would keep the pages of forgotten rows. A fork gets its own copy of these.
        pages = mmap.mmap(-1, 4 * size * width or 1, access=mmap.ACCESS_COPY)
        self.scores: np.ndarray = np.ndarray((size, width), np.float32, pages)
        self.numbers = np.empty((size, numbers), np.int64)
        self.firsts: list[dict[Any, int]] = [{} for _ in range(numbers)]
        self._free = count()

    def claim(self, size: int) -> int | None:
        """The first of `size` rows that no other thread will get, or None if there are too few."""
        first, *_ = islice(self._free, size)  # One call into C, which no thread interrupts.
        return first if first + size <= len(self.scores) else None


class Memory:
    """When it is full it starts afresh. A word's row is the same whenever it is worked out.

    A column of `numbers` holds a Feature's values, or if `named`, a row that has the same value.
    """

    def __init__(self, program: WordProgram, named: Sequence[bool]) -> None:
        self._program, self._numbers = program, len(named)
        self._named = [column for column, is_named in enumerate(named) if is_named]
        self._size = min(_BYTES // (4 * program.width or 1), _MOST_WORDS)
        self._rows = WordCache(0, program.width, len(named))

    def find(self, tokens: list[str], bounds: np.ndarray) -> tuple[WordCache, np.ndarray]:
        """Rows that cover the tokens, and the row of each."""
        keys = kernels.keys_of(tokens, bounds) if self._program.flagged else tokens
        rows, found = self._rows, np.empty(len(keys), np.int64)
        found.fill(-1)
        if new := kernels.look_up(rows.index, keys, found):
            if (first := rows.claim(len(new))) is None:
                found.fill(-1)
                new = list(dict.fromkeys(keys))
                rows = WordCache(max(self._size, len(new)), self._program.width, self._numbers)
                first = rows.claim(len(new)) or 0
            for at in range(0, len(new), _AT_ONCE):
                self._learn(rows, new[at : at + _AT_ONCE], first + at)
            if len(rows.scores) <= self._size:
                self._rows = rows
            kernels.look_up(rows.index, keys, found)
        return rows, found

    def _learn(self, rows: WordCache, keys: list[Any], first: int) -> None:
        own, places = slice(first, first + len(keys)), range(first, first + len(keys))
        flags = [type(key) is tuple for key in keys]
        words = [key[0] if type(key) is tuple else key for key in keys] if any(flags) else keys
        numbered = self._program.run(words, flags, rows.scores[own])
        for column in self._named:
            numbered[column] = list(map(rows.firsts[column].setdefault, numbered[column], places))
        if numbered:
            rows.numbers.T[:, own] = numbered
        rows.index.update(zip(keys, places, strict=True))
