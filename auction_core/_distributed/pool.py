"""A fit's parts, wherever they are held. It is all that the driver talks to."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from auction_core._api.errors import AuctionError
from auction_core._arrays import take
from auction_core._distributed.array import Extent, PartitionedArray, unwrapped
from auction_core._distributed.executors import Executor, Threads, Traffic, Workers
from auction_core._distributed.lineage import Lineage, Node, TripPlan
from auction_core._distributed.program import PART
from auction_core._distributed.spool import INDEX, Partition, Spool
from auction_core._runtime.cores import usable_cores
from auction_core._runtime.memory import free_bytes

# What a process needs apart from stored values: libraries, the sample, and one part's temporaries.
_DRIVER_BYTES, _WORKER_BYTES = 1.9e9, 0.55e9
_MOST_LOSSES = 4
"""In one trip. Work that kills every worker that it is given would otherwise go on for ever."""


class Pool:
    """Holds the parts on the workers of a Dask `client`, or else works on them in threads.

    `memory` is the bytes that the driver and the workers may use together.
    """

    def __init__(self, spool: Spool, client: Any = None, memory: float | None = None) -> None:
        self.spool, self.lineage, self.traffic = spool, Lineage(), Traffic()
        self.extent = Extent(self, lambda: spool.rows)
        self._memory, self._local = memory, client is None
        self._executor: Executor = (
            Threads(spool, workers_within(memory))
            if client is None
            else Workers(spool, client, self.traffic)
        )
        self._owners: dict[int, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of every stored value. It may be called again."""
        self._executor.close()

    @property
    def rows(self) -> int:
        return self.spool.rows

    def column(self, name: str) -> PartitionedArray:
        example = self.spool.examples[name]
        node = self.lineage.node(_column, (PART, name), {}, cheap=True)
        return PartitionedArray(self.extent, node, example.shape, 0, example.dtype)

    def made(
        self, function: Callable[..., Any], *args: Any, width: int | None = None, dtype: Any = float
    ) -> PartitionedArray:
        """The array of which `function(part, *args)` gives each part's rows: (n,) or (n, width)."""
        node = self.lineage.node(function, (PART, *unwrapped(args)), {})
        return PartitionedArray(
            self.extent, node, (0,) if width is None else (0, width), 0, np.dtype(dtype)
        )

    def each(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        """`function(part, *args)` for each part in order, with the part's rows of each array."""
        return self.answers([self.lineage.node(function, (PART, *unwrapped(args)), {})])[0]

    def gather(self, values: PartitionedArray, rows: np.ndarray) -> np.ndarray:
        """Some rows by their INDEX, in the order given."""
        wanted, places = np.unique(rows, return_inverse=True)
        found, pieces = zip(*self.each(_rows_among, values, wanted), strict=True)
        return np.concatenate(pieces)[np.argsort(np.concatenate(found))[places]]

    def answers(self, nodes: Sequence[Node]) -> list[list[Any]]:
        """One round trip: for each node, its value on each part in order."""
        plan = self.lineage.plan(nodes)
        self.traffic.trips += 1
        try:
            found = self._carry_out(plan, range(len(self.spool.sizes)))
        except BaseException:
            self.lineage.unsettle(plan)
            raise
        self.lineage.settle(plan)
        return [[found[number][at] for number in sorted(found)] for at in range(len(nodes))]

    def answer(self, node: Node, number: int) -> Any:
        """A node's value on one part, while the others rest."""
        plan = self.lineage.plan([node])
        self.traffic.trips += 1
        try:
            return self._carry_out(plan, [number])[number][0]
        finally:
            self.lineage.unsettle(plan)

    def _carry_out(self, plan: TripPlan, numbers: Sequence[int]) -> dict[int, list[Any]]:
        found = self._ask(plan, [at for at in self._owners if at in numbers], afresh=False)
        for _ in range(_MOST_LOSSES + 1):
            if not (left := [at for at in numbers if at not in found]):
                return found
            found |= self._ask(plan, self._deal(left), afresh=True)
        raise AuctionError("workers keep being lost, perhaps for want of memory; see their logs")

    def _ask(self, plan: TripPlan, numbers: Sequence[int], *, afresh: bool) -> dict[int, list[Any]]:
        work: dict[str, list[int]] = {}
        for number in numbers:
            work.setdefault(self._owners[number], []).append(number)
        answers = self._executor.run(plan.program(afresh=afresh), work) if work else {}
        self._owners = {
            number: owner
            for number, owner in self._owners.items()
            if owner in answers or owner not in work
        }
        return {
            n: own for name in answers for n, own in zip(work[name], answers[name], strict=True)
        }

    def _deal(self, numbers: Sequence[int]) -> list[int]:
        """Give each part to the member with the fewest rows. Returns those that arrived."""
        members, sizes = self._executor.members(), self.spool.sizes
        loads = dict.fromkeys(members, 0)
        for number, owner in self._owners.items():
            loads[owner] = loads.get(owner, 0) + sizes[number]
        hands: dict[str, list[int]] = {}
        for number in numbers:
            member = min(members, key=loads.__getitem__)
            hands.setdefault(member, []).append(number)
            loads[member] += sizes[number]
        for member, own in hands.items():
            if self._executor.hand(member, own, self._budget(len(members))):
                self._owners |= dict.fromkeys(own, member)
        return [number for number in numbers if number in self._owners]

    def _budget(self, members: int) -> float:
        """The bytes of stored values that each member may hold in memory."""
        if self._memory is None:
            return free_bytes() / 3 if self._local else float("inf")
        busy = workers_within(self._memory) if self._local else members
        return max(self._memory - _DRIVER_BYTES - busy * _WORKER_BYTES, 0) / members


def workers_within(memory: float | None) -> int:
    """How many threads or local workers the cores and the memory allow."""
    room = float("inf") if memory is None else (memory - _DRIVER_BYTES) / _WORKER_BYTES
    return int(max(min(usable_cores(), room), 1))


def _column(part: Partition, name: str) -> np.ndarray:
    return take(part[name], None)


def _rows_among(part: Partition, values: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, Any]:
    index = part[INDEX]
    near = wanted[np.searchsorted(wanted, index[0]) : np.searchsorted(wanted, index[-1], "right")]
    places = np.searchsorted(index, near)
    places = places[index[places] == near]
    return index[places], values[places]
