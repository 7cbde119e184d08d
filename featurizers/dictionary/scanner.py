"""Numbers the runs of text between white space, in compiled code.

A corpus repeats its runs ("the", "said,") many times over, so the tokeniser sees each only once.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numba import njit

from auction_core import jit

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SLOT = np.dtype([("key", np.uint64), ("length", np.int32), ("number", np.int32)])


class Runs(NamedTuple):
    """The runs of some text: run i is the `lengths[i]` bytes of `data` before `ends[i]`.

    A line's end is an empty run. A key is the run itself up to 8 bytes, and a hash beyond that.
    """

    data: np.ndarray
    ends: np.ndarray
    lengths: np.ndarray
    keys: np.ndarray

    @classmethod
    def of(cls, lines: Iterable[str]) -> "Runs":
        data = np.frombuffer(" \n".join([*lines, ""]).encode(), np.uint8)
        return cls(data, *_find_runs(data))


class Scanner:
    """A hash table of runs, numbered in order of first appearance. A line's end is number 0."""

    def __init__(self) -> None:
        self.size = 1
        self._slots = np.zeros(16, _SLOT)
        # Run n and then a space are `_store[_offsets[n]:_offsets[n + 1]]`.
        self._offsets = np.zeros(2, np.int64)
        self._store = np.empty(0, np.uint8)

    def scan(self, runs: Runs) -> tuple[np.ndarray, list[str]]:
        """The number of each run, and the runs that were not seen before."""
        numbers = np.zeros(len(runs.keys), np.int32)
        used = self._offsets[self.size]
        self._store = with_room(self._store, used + len(runs.data))
        done = 0
        while done < len(numbers):
            if 2 * self.size >= len(self._slots):
                self._slots = _rehash(self._slots, np.zeros(2 * len(self._slots), _SLOT))
            self._offsets = with_room(self._offsets, len(self._slots) // 2 + 1)
            table = self._slots, self._offsets, self._store
            done, self.size = _number_runs(*runs, numbers, done, *table, self.size)
        new = self._store[used : self._offsets[self.size]]
        return numbers, new.tobytes().decode().split(" ")[:-1]


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """`array`, or a longer copy if it has fewer than `size` entries."""
    if len(array) >= size:
        return array
    longer = np.empty(max(size, 2 * len(array)), array.dtype)
    longer[: len(array)] = array
    return longer


@jit()
def _find_runs(data: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The loop has no branch, since a processor cannot predict where words end."""
    room = np.sum(data <= 32) + 1
    ends, lengths = np.empty(room, np.int32), np.empty(room, np.int32)
    keys = np.empty(room, np.uint64)
    found, length, key = 0, 0, np.uint64(0)
    for position in range(len(data)):
        byte = data[position]
        ends[found], lengths[found], keys[found] = position, length, key
        inside = byte > 32
        found += (byte == 10) | (~inside & (length > 0))
        length = (length + 1) * inside
        key = (key << np.uint64(8) ^ np.uint64(byte)) ^ (key >> np.uint64(56)) * _GOLDEN
        key *= np.uint64(inside)
    return ends[:found], lengths[:found], keys[:found]


@njit(inline="always")
def _home(key: np.uint64, slots: np.ndarray) -> np.int64:
    mixed = (key ^ key >> np.uint64(29)) * _GOLDEN
    return np.int64(mixed >> np.uint64(32)) & (len(slots) - 1)


@jit()
def _number_runs(
    data: np.ndarray,
    ends: np.ndarray,
    lengths: np.ndarray,
    keys: np.ndarray,
    numbers: np.ndarray,
    done: int,
    slots: np.ndarray,
    offsets: np.ndarray,
    store: np.ndarray,
    size: int,
) -> tuple[int, int]:
    """Fill `numbers` from `done` on, until the runs end or the table is half full."""
    while done < len(keys) and 2 * size < len(slots):
        key, length = keys[done], lengths[done]
        start, at = ends[done] - length, _home(key, slots)
        while length > 0:
            slot = slots[at]
            if slot.length == 0:
                slot.key, slot.length, slot.number = key, length, size
                for index in range(length):
                    store[offsets[size] + index] = data[start + index]
                store[offsets[size] + length] = 32
                offsets[size + 1] = offsets[size] + length + 1
                size += 1
            if slot.key == key and slot.length == length:
                differences = 0
                for index in range(length if length > 8 else 0):
                    differences |= store[offsets[slot.number] + index] ^ data[start + index]
                if differences == 0:
                    numbers[done] = slot.number
                    break
            at = (at + 1) & (len(slots) - 1)
        done += 1
    return done, size


@jit()
def _rehash(slots: np.ndarray, larger: np.ndarray) -> np.ndarray:
    for slot in slots:
        if slot.length > 0:
            at = _home(slot.key, larger)
            while larger[at].length > 0:
                at = (at + 1) & (len(larger) - 1)
            larger[at] = slot
    return larger


@jit()
def expand(numbers: np.ndarray, starts: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Replace each number n with `parts[starts[n]:starts[n + 1]]`."""
    total = 0
    for number in numbers:
        total += starts[number + 1] - starts[number]
    expanded, filled = np.empty(total, np.int32), 0
    for number in numbers:
        for index in range(starts[number], starts[number + 1]):
            expanded[filled] = parts[index]
            filled += 1
    return expanded
