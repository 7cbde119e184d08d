"""Parts that are Python objects, held in memory or by a pool. The same calls serve for both."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, runtime_checkable

from auction_core._distributed.deferred import Node
from auction_core._distributed.partition import Partition
from auction_core._distributed.pool import Pool
from auction_core._distributed.program import replaced
from auction_core._runtime.threads import each

T = TypeVar("T")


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
    pool: Pool
    node: Node
    opening: Callable[[Partition], Any] | None = None
    """From the node's value to the part, where they differ."""

    @classmethod
    def of(cls, pool: Pool, opening: Callable[[Partition], Any]) -> "RemoteHolder":
        return cls(pool, pool.part, opening)

    def each(self, function: Callable[..., T], *args: Any) -> list[T]:
        return self.pool.answers([self._node(function, args)])[0]

    def one(self, number: int, function: Callable[..., T], *args: Any) -> T:
        return self.pool.answer(self._node(function, args), number)

    def made(self, function: Callable[..., Any], *args: Any) -> "RemoteHolder":
        found = RemoteHolder(self.pool, self._node(function, args))
        self.pool.keep(found.node)
        return found

    def _node(self, function: Callable[..., Any], args: Sequence[Any]) -> Node:
        opened = replaced((self, *args), RemoteHolder, RemoteHolder._opened)
        return self.pool.deferred.node(function, opened, {})

    def _opened(self) -> Node:
        return self.pool.deferred.node(self.opening, [self.node], {}) if self.opening else self.node
