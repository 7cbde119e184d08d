"""Numbers the runs of text between white space, in compiled code.

A corpus repeats its runs ("the", "said,") many times over, so the tokeniser sees each only once.
"""

import numpy as np
from numba import njit

LINE_END = 0
"""The number of a line's end. Runs are numbered from 1."""


class Scanner:
    """A hash table of byte strings that grows as needed."""

    def __init__(self) -> None:
        self.size = 1
        self._slots = np.zeros(16, np.uint64)
        self._offsets = np.zeros(2, np.int64)
        self._store = np.empty(0, np.uint8)

    def scan(self, text: bytes) -> tuple[np.ndarray, list[str]]:
        """The number of each run and line end in `text`, and the runs not seen before, in order.

        `text` is UTF-8 and ends with a line feed.
        """
        data = np.frombuffer(text, np.uint8)
        numbers = np.empty(len(data), np.int32)
        used = self._offsets[self.size]
        self._store = with_room(self._store, used + len(data))
        position = found = 0
        while position < len(data):
            if 2 * self.size >= len(self._slots):
                self._slots = _rehash(self._slots, 2 * len(self._slots))
            self._offsets = with_room(self._offsets, len(self._slots) // 2 + 1)
            position, found, self.size = _scan(
                data, position, numbers, found, self._slots, self._offsets, self._store, self.size
            )
        new = self._store[used : self._offsets[self.size]]
        return numbers[:found], new.tobytes().decode().split(" ")[:-1]


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """`array`, or a longer copy if it has fewer than `size` entries."""
    if len(array) >= size:
        return array
    longer = np.empty(max(size, 2 * len(array)), array.dtype)
    longer[: len(array)] = array
    return longer


@njit(cache=True, nogil=True)
def _scan(
    data: np.ndarray,
    position: int,
    numbers: np.ndarray,
    found: int,
    slots: np.ndarray,
    offsets: np.ndarray,
    store: np.ndarray,
    size: int,
) -> tuple[int, int, int]:
    """Scan until the text ends or the table is half full.

    A slot holds a run's 32-bit hash above its number. `store` holds each run and then a space.
    """
    mask = len(slots) - 1
    while position < len(data) and 2 * size < len(slots):
        start, state = position, np.uint64(0)
        while position < len(data) - 1 and data[position] > 32:
            state = (state ^ np.uint64(data[position])) * np.uint64(0x9E3779B97F4A7C15)
            position += 1
        length = position - start
        if length > 0:
            digest = state >> np.uint64(32)
            slot = np.int64(digest) & mask
            while slots[slot]:
                if slots[slot] >> np.uint64(32) == digest:
                    at, same = offsets[np.int32(slots[slot])], 0
                    while same < length and store[at + same] == data[start + same]:
                        same += 1
                    if same == length and store[at + length] == 32:
                        break
                slot = (slot + 1) & mask
            if not slots[slot]:
                slots[slot] = digest << np.uint64(32) | np.uint64(size)
                at = offsets[size]
                for index in range(length):
                    store[at + index] = data[start + index]
                store[at + length] = 32
                size += 1
                offsets[size] = at + length + 1
            numbers[found] = np.int32(slots[slot])
            found += 1
        if data[position] == 10:
            numbers[found] = LINE_END
            found += 1
        position += 1
    return position, found, size


@njit(cache=True, nogil=True)
def _rehash(slots: np.ndarray, size: int) -> np.ndarray:
    larger = np.zeros(size, np.uint64)
    for entry in slots:
        if entry:
            slot = np.int64(entry >> np.uint64(32)) & (size - 1)
            while larger[slot]:
                slot = (slot + 1) & (size - 1)
            larger[slot] = entry
    return larger


@njit(cache=True, nogil=True)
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
