"""Parts that are Python objects, held in memory or by a pool. The same calls serve for both."""

import pickle
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np

from auction_core._distributed.lineage import Node
from auction_core._distributed.pool import Pool
from auction_core._distributed.program import PART, replaced
from auction_core._distributed.spool import Partition
from auction_core._runtime.threads import each

T = TypeVar("T")
_ALIGNMENT = 64


@runtime_checkable
class Holder(Protocol):
    """A Holder among the arguments, within plain lists and tuples too, stands for its own part."""

    def each(self, function: Callable[..., T], *args: Any) -> list[T]:
        """`function(part, *args)` for each part in order."""

    def one(self, number: int, function: Callable[..., T], *args: Any) -> T:
        """The same for one part. `function` may be given `args` themselves, or copies."""

    def made(self, function: Callable[..., Any], *args: Any) -> "Holder":
        """The results of `each`, left where they were made."""


class InMemory:
    def __init__(self, parts: Iterable[Any], rows: int = 0) -> None:
        """With many `rows` in all, the parts are shared among the fit's threads."""
        self._parts, self._rows = list(parts), rows

    def each(self, function: Callable[..., T], *args: Any) -> list[T]:
        numbers = range(len(self._parts))
        return list(each(lambda at: self.one(at, function, *args), numbers, rows=self._rows))

    def one(self, number: int, function: Callable[..., T], *args: Any) -> T:
        return function(*replaced((self, *args), InMemory, lambda held: held._parts[number]))

    def made(self, function: Callable[..., Any], *args: Any) -> "InMemory":
        return InMemory(self.each(function, *args), self._rows)


@dataclass(frozen=True, eq=False)
class RemoteHolder:
    """What is made is stored as one array of bytes, which a shelf can spill and a pool remake."""

    pool: Pool
    node: Node
    opening: Callable[[Any], Any]
    """From the node's value to the part."""

    @classmethod
    def of(cls, pool: Pool, opening: Callable[[Partition], Any]) -> "RemoteHolder":
        return cls(pool, pool.lineage.node(_itself, (PART,), {}, cheap=True), opening)

    def each(self, function: Callable[..., T], *args: Any) -> list[T]:
        return self.pool.answers([self._node(function, args)])[0]

    def one(self, number: int, function: Callable[..., T], *args: Any) -> T:
        return self.pool.answer(self._node(function, args), number)

    def made(self, function: Callable[..., Any], *args: Any) -> "RemoteHolder":
        lineage = self.pool.lineage
        found = RemoteHolder(
            self.pool, lineage.node(_packed, [self._node(function, args)], {}), _unpacked
        )
        lineage.watch(found)  # type: ignore[arg-type]
        found.each(_nothing)
        return found

    def _node(self, function: Callable[..., Any], args: Sequence[Any]) -> Node:
        node = self.pool.lineage.node
        opened = replaced(
            (self, *args), RemoteHolder, lambda held: node(held.opening, [held.node], {})
        )
        return node(function, opened, {})


def _itself(part: Partition) -> Partition:
    return part


def _nothing(part: Any) -> None:
    return None


def _packed(value: Any) -> np.ndarray:
    """A count of pieces, their sizes, and the pieces: a pickle, and then its arrays as they lie."""
    buffers: list[pickle.PickleBuffer] = []
    head = pickle.dumps(value, 5, buffer_callback=buffers.append)
    views = [memoryview(head), *(buffer.raw() for buffer in buffers)]
    pieces = [np.frombuffer(view, np.uint8) for view in views]
    sizes = np.array([len(pieces), *map(len, pieces)], np.int64)
    starts = _starts(sizes[1:])
    packed = np.zeros(starts[-1], np.uint8)
    packed[: sizes.nbytes] = sizes.view(np.uint8)
    for start, piece in zip(starts[:-1], pieces, strict=True):
        packed[start : start + len(piece)] = piece
    return packed


def _unpacked(packed: np.ndarray) -> Any:
    """Its arrays are views of `packed`."""
    count = int(packed[:8].view(np.int64)[0])
    sizes = packed[8 : 8 + 8 * count].view(np.int64)
    head, *rest = (packed[at : at + n] for at, n in zip(_starts(sizes)[:-1], sizes, strict=True))
    return pickle.loads(head.data, buffers=rest)


def _starts(sizes: np.ndarray) -> np.ndarray:
    """Of each piece, and then of the end."""
    return np.cumsum(-(-np.append(8 + 8 * len(sizes), sizes) // _ALIGNMENT) * _ALIGNMENT)
