"""A fit's parts, as Dask futures. A round trip is one task for each of them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self
from weakref import WeakSet

import numpy as np

from auction_core._arrays import take
from auction_core._distributed.array import Extent, PartitionedArray, unwrapped
from auction_core._distributed.deferred import Deferred, Held, Node, Trip
from auction_core._distributed.partition import INDEX, Partition
from auction_core._distributed.program import PART, Outcome
from auction_core._distributed.tasks import Call, Future, Tasks


class Pool:
    def __init__(self, tasks: Tasks, parts: list[Call]) -> None:
        """Each call gives the columns of one part, with INDEX among them.

        The list is emptied, so that Dask can free each call's arguments once it has run.
        """
        self.tasks, self.deferred, self.trips = tasks, Deferred(), 0
        self._held: WeakSet[Held] = WeakSet()
        parts[:] = [(partial(_part, job), *given) for job, *given in parts]
        futures = tasks.submit("part", parts)
        parts.clear()
        self.part = Node.of_parts(self._holding(futures))
        sizes, self.checksums, examples = zip(*tasks.reports(futures), strict=True)
        self.sizes: list[int] = list(sizes)
        self.rows, self._examples = sum(sizes), examples[0]
        self.extent = Extent(self, partial(sum, self.sizes))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of every value. It may be called again."""
        for held in list(self._held):
            held.futures.clear()

    def column(self, name: str) -> PartitionedArray:
        example = self._examples[name]
        node = self._on_parts(_column, (name,))
        return PartitionedArray(self.extent, node, example.shape, 0, example.dtype)

    def made(
        self, function: Callable[..., Any], *args: Any, width: int | None = None, dtype: Any = float
    ) -> PartitionedArray:
        """The array of which `function(part, *args)` gives each part's rows: (n,) or (n, width)."""
        shape = (0,) if width is None else (0, width)
        node = self._on_parts(function, args)
        return PartitionedArray(self.extent, node, shape, 0, np.dtype(dtype))

    def each(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        """`function(part, *args)` for each part in order, with the part's rows of each array."""
        return self.answers([self._on_parts(function, args)])[0]

    def gather(self, values: PartitionedArray, rows: np.ndarray) -> np.ndarray:
        """Some rows by their INDEX, in the order given."""
        wanted, places = np.unique(rows, return_inverse=True)
        found, pieces = zip(*self.each(_rows_among, values, wanted), strict=True)
        return np.concatenate(pieces)[np.argsort(np.concatenate(found))[places]]

    def answers(self, nodes: Sequence[Node]) -> list[list[Any]]:
        """One round trip: for each node, its value on each part in order."""
        trip = self.deferred.trip(nodes)
        futures, found = self._make(trip, range(len(self.sizes)))
        held = self._holding(futures)
        for node in trip.due:
            node.computed = True
        for node in trip.kept:
            node.hold(held)
        return [list(own) for own in zip(*found, strict=True)]

    def keep(self, node: Node) -> None:
        """Work out a node's values now, and leave them on the workers."""
        trip = self.deferred.trip([], kept={node})
        node.hold(self._holding(self._make(trip, range(len(self.sizes)))[0]))

    def answer(self, node: Node, number: int) -> Any:
        """A node's value on one part, while the others rest."""
        return self._make(self.deferred.trip([node], kept=set()), [number])[1][0][0]

    def _make(self, trip: Trip, numbers: Sequence[int]) -> tuple[list[Future], list[list[Any]]]:
        self.trips += 1
        name = getattr(trip.due[-1].step.function, "__name__", "step").strip("_<>")
        calls = [(trip.program, *(held.futures[at] for held in trip.given)) for at in numbers]
        futures = self.tasks.submit(name, calls)
        if trip.kept:
            return futures, self.tasks.reports(futures)
        return futures, [answers for _, answers in self.tasks.results(futures)]

    def _on_parts(self, function: Callable[..., Any], args: Sequence[Any]) -> Node:
        return self.deferred.node(function, (self.part, *unwrapped(args)), {})

    def _holding(self, futures: list[Future]) -> Held:
        self._held.add(held := Held(futures))
        return held


def _part(job: Callable[..., Any], *given: Any) -> Outcome:
    part = Partition(job(*given))
    outline = [part.rows, part.checksum(), part.examples()]
    part.notes.clear()
    return {PART: part}, outline


def _column(part: Partition, name: str) -> np.ndarray:
    return take(part[name], None)


def _rows_among(part: Partition, values: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, Any]:
    index = part[INDEX]
    near = wanted[np.searchsorted(wanted, index[0]) : np.searchsorted(wanted, index[-1], "right")]
    places = np.searchsorted(index, near)
    places = places[index[places] == near]
    return index[places], values[places]
