# cython: boundscheck=True, wraparound=True
"""Finds where words stand in a dictionary. Cython compiles this, with the types in the `.pxd`."""

import re
from array import array
from collections.abc import Mapping
from itertools import chain, pairwise
from typing import Any
from zlib import crc32

import numpy as np

CLUES = 7
PARTS = 2
END = b"\xff"
"""What ends each packed word. UTF-8 never has this byte, so a word may hold any character."""
_END_BYTE = END[0]
_AT_ONCE = 4096
_JOINER = re.compile(r"[-/_ ]")


class PackedIndex:
    """The number of each packed word. A dict of strings would take five times the memory."""

    def __init__(self, packed: np.ndarray) -> None:
        self._text = text = packed.tobytes()
        edges = np.append(0, np.flatnonzero(packed == _END_BYTE) + 1).astype(np.uintc)
        firsts = [*edges[:-1:_AT_ONCE].tolist(), int(edges[-1])]
        words = chain.from_iterable(text[a:b].split(END)[:-1] for a, b in pairwise(firsts))
        self.size = len(edges) - 1
        self._mask = (1 << self.size.bit_length()) - 1
        hashes = np.fromiter(map(crc32, words), np.uintc, self.size) & self._mask
        sizes = np.bincount(hashes, minlength=self._mask + 1)
        # The words of a bucket are listed last first, so a repeated word has its last number.
        keys = hashes.astype(np.uint64) << 32
        keys |= ~np.arange(self.size, dtype=np.uintc)
        keys.sort()
        numbers = ~keys.astype(np.uintc)
        self._starts = _quick(np.append(0, np.cumsum(sizes)))
        self._entries = _quick(np.column_stack([numbers, edges[numbers]]))

    def __reduce__(self) -> tuple[Any, ...]:
        return PackedIndex, (np.frombuffer(self._text, np.uint8),)

    def get(self, word: str, default: int) -> int:
        encoded = word.encode("utf-8", "surrogatepass")
        bucket = crc32(encoded) & self._mask
        for at in range(self._starts[bucket], self._starts[bucket + 1]):
            start = self._entries[2 * at + 1]
            if (
                self._text.startswith(encoded, start)
                and self._text[start + len(encoded)] == _END_BYTE
            ):
                return self._entries[2 * at]
        return default


def _quick(numbers: np.ndarray) -> "array[int]":
    """Plain Python indexes this faster than an array of NumPy's."""
    return array("I", numbers.astype(np.uintc).tobytes())


def clues_of(word: str) -> tuple[str, ...]:
    """CLUES strings, whose first characters tell them apart."""
    endings = "2" + word[-2:], "3" + word[-3:], "4" + word[-4:], "5" + word[-5:]
    return "=" + _shape(word), *endings, "<" + word[:3], "[" + word[:5]


def _shape(word: str) -> str:
    """A word's length, or else its first marks, with "a" for a run of letters and 0 for digits."""
    if word.isalpha():
        return ("a" if word.isascii() else "é") + str(min(len(word), 8))
    shape, last = "", " "
    for mark in word:
        if mark.isalnum():
            mark = "0" if mark.isdecimal() else "a"
            if mark == last:
                continue
        shape += mark
        last = mark
    return shape[:8]


def locate(
    words: list[str], rows: Mapping[str, int] | PackedIndex, clues: dict[str, int]
) -> np.ndarray:
    """int32 (words, 1 + PARTS + CLUES): a word's row and, if unknown, its parts' rows and clues.

    Rows count from 0, with -1 for none.
    """
    result = np.zeros((len(words), 1 + PARTS + CLUES), np.intc)
    places, find = result, rows.get
    for t, word in enumerate(words):
        places[t, 0] = row = find(word, -1)
        places[t, 1] = places[t, 2] = -1
        if row >= 0:
            continue
        if not word.isalnum():
            parts = _JOINER.split(word.strip("#@.'"))
            places[t, 1], places[t, 2] = find(parts[0], -1), find(parts[-1], -1)
        for at, clue in enumerate(clues_of(word), 1 + PARTS):
            places[t, at] = clues.get(clue, 0)
    return result
