"""The driver's record of how every value was made, from which it writes each trip's program.

Nothing is computed until a sum is asked for. A value that the driver still has a name for is then
stored on the workers, and the steps between are not. A lost part is made again from the record.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any, Protocol
from weakref import WeakValueDictionary

import numpy as np

from auction_core._distributed.program import Instruction, Program, Ref, replaced


class Node:
    __slots__ = ("base", "computed", "parents", "step")

    def __init__(self, step: Instruction, parents: Sequence["Node"], *, cheap: bool) -> None:
        self.step, self.parents, self.computed = step, parents, False
        self.base: Node | None = None
        """For a step that costs nothing, such as a slice, what is worth storing in its place."""
        if cheap:
            self.base = (parents[0].base or parents[0]) if parents else NOTHING


NOTHING = Node(Instruction(-1, int, (), {}, ()), (), cheap=False)


class Handle(Protocol):
    node: Node


class Lineage:
    def __init__(self) -> None:
        self._numbers = count(1)
        self._handles: WeakValueDictionary[int, Handle] = WeakValueDictionary()
        self._stored: set[Node] = set()

    def node(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        options: Mapping[str, Any],
        *,
        cheap: bool = False,
    ) -> Node:
        """`args` may hold Nodes. Arrays among them are copied, as their owners may change them."""
        parents: list[Node] = []

        def frozen(item: Node | np.ndarray) -> Any:
            if isinstance(item, np.ndarray):
                return item.copy("K")
            parents.append(item)
            return Ref(item.step.number)

        args = replaced(tuple(args), Node | np.ndarray, frozen)  # type: ignore[arg-type]
        needs = tuple(parent.step.number for parent in parents)
        step = Instruction(next(self._numbers), function, tuple(args), options, needs)
        return Node(step, parents, cheap=cheap)

    def watch(self, handle: Handle) -> None:
        self._handles[id(handle)] = handle

    def plan(self, answers: Sequence[Node]) -> "TripPlan":
        named = {handle.node.base or handle.node for handle in list(self._handles.values())}
        due = _ancestry(answers, self._stored)
        # What is only being summed is most likely a temporary, until it is needed a second time.
        passing = {item.base or item for node in answers for item in node.parents}
        repeated: set[Node] = set()
        for node in due:
            if (node.computed and not node.base) or not repeated.isdisjoint(node.parents):
                repeated.add(node)
        stored = self._stored | named.intersection(due) - (passing - repeated)
        waiting = _ancestry(named - {NOTHING}, stored)
        stored &= named | {parent for node in waiting for parent in node.parents}
        return TripPlan(due, answers, stored)

    def settle(self, plan: "TripPlan") -> None:
        """Note that every part has carried out a plan."""
        self._stored = plan.stored
        for node in plan.due:
            node.computed = True

    def unsettle(self, plan: "TripPlan") -> None:
        """Note that some parts may have carried out a plan, and others not."""
        self._stored &= plan.stored


class TripPlan:
    def __init__(self, due: Sequence[Node], answers: Sequence[Node], stored: set[Node]) -> None:
        self.due, self.stored, self._answers = due, stored, answers

    def program(self, *, afresh: bool = False) -> Program:
        """With `afresh`, for a part that holds nothing."""
        nodes = _ancestry([*self._answers, *self.stored], set()) if afresh else self.due
        answers = [node.step.number for node in self._answers]
        stored = {node.step.number for node in self.stored}
        return Program([node.step for node in nodes], answers, stored)


def _ancestry(nodes: Iterable[Node], known: set[Node]) -> list[Node]:
    """The nodes and all that they need, short of the known ones, in the order of their making."""
    found: set[Node] = set()
    waiting = list(nodes)
    while waiting:
        if (node := waiting.pop()) not in found and node not in known:
            found.add(node)
            waiting += node.parents
    return sorted(found, key=lambda node: node.step.number)
