"""Pieces that the files of dictionaries, counts and models share."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import Any
from zlib import crc32

import numpy as np

from auction_core import DataError
from auction_core.text import Tokenizer

# UTF-8 never has this byte, so a word may hold any character.
_END = b"\xff"
_AT_ONCE = 4096


def pack_words(words: Sequence[str]) -> np.ndarray:
    return np.frombuffer(b"".join(word.encode() + _END for word in words), np.uint8)


def unpack_words(packed: np.ndarray) -> list[str]:
    return packed.tobytes().decode(errors="surrogateescape").split("\udcff")[:-1]


class PackedIndex:
    """The number of each packed word. A dict of strings would take five times the memory."""

    def __init__(self, packed: np.ndarray) -> None:
        self._text = text = packed.tobytes()
        edges = np.append(0, np.flatnonzero(packed == _END[0]) + 1).astype(np.uintc)
        firsts = [*edges[:-1:_AT_ONCE].tolist(), int(edges[-1])]
        words = chain.from_iterable(text[a:b].split(_END)[:-1] for a, b in pairwise(firsts))
        self.size = len(edges) - 1
        self._mask = (1 << self.size.bit_length()) - 1
        hashes = np.fromiter(map(crc32, words), np.uintc, self.size) & self._mask
        self._starts, starts = _zeros(self._mask + 2)
        np.cumsum(np.bincount(hashes, minlength=self._mask + 1), out=starts[1:])
        # The words of a bucket are listed last first, so a repeated word has its last number.
        keys = hashes.astype(np.uint64) << 32
        keys |= ~np.arange(self.size, dtype=np.uintc)
        keys.sort()
        self._entries, entries = _zeros(2 * self.size)
        entries[::2] = ~keys.astype(np.uintc)
        entries[1::2] = edges[entries[::2]]

    def get(self, word: str, default: int) -> int:
        encoded = word.encode(errors="surrogatepass")
        bucket, entries = crc32(encoded) & self._mask, self._entries
        for at in range(2 * self._starts[bucket], 2 * self._starts[bucket + 1], 2):
            if self._text.startswith(encoded + _END, entries[at + 1]):
                return entries[at]
        return default


def _zeros(size: int) -> tuple["array[int]", np.ndarray]:
    """An array that is quick to index, and a view through which to fill it."""
    numbers = array("I", [0]) * size
    return numbers, np.frombuffer(numbers, np.uintc)


def describe_tokenizer(tokenizer: Tokenizer) -> dict[str, Any]:
    return {
        "version": tokenizer.version,
        **tokenizer.model_dump(include={"lowercase", "fold_digits"}),
    }


def restore_tokenizer(description: dict[str, Any]) -> Tokenizer:
    if description["version"] != Tokenizer.version:
        raise ValueError(f"it needs version {description['version']} of the tokeniser")
    return Tokenizer(lowercase=description["lowercase"], fold_digits=description["fold_digits"])


def require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"its {what} do not fit together")


@contextmanager
def checked_contents(path: object) -> Iterator[None]:
    """Report an archive whose contents are not what its kind should hold."""
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise DataError(f"{path} cannot be used: {cause}.") from error
