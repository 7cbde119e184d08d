"""Steps that are noted and not yet done, and the choice of those that a round trip keeps.

Nothing is computed until a sum is asked for. A value that the driver still has a name for then
becomes a Future for each part, and the steps between are forgotten.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple, Protocol
from weakref import WeakValueDictionary

import numpy as np

from auction_core._distributed.program import PART, Instruction, Program, Ref, replaced


class Held:
    """For each part, the Future of an Outcome. Dask frees them when no Node refers to this."""

    def __init__(self, futures: list[Any]) -> None:
        self.futures = futures


class Node:
    __slots__ = ("base", "computed", "held", "parents", "step")

    def __init__(self, step: Instruction, parents: Sequence["Node"], *, cheap: bool) -> None:
        self.step, self.parents, self.computed = step, parents, False
        self.held: Held | None = None
        self.base: Node | None = None
        """For a step that costs nothing, such as a slice, what is worth keeping in its place."""
        if cheap:
            self.base = parents[0].base or parents[0]

    @classmethod
    def of_parts(cls, held: Held | None) -> "Node":
        node = cls(Instruction(PART, int, (), {}, ()), (), cheap=False)
        node.held = held
        return node

    def hold(self, held: Held) -> None:
        self.held, self.parents, self.step = held, (), self.step._replace(args=())


NOTHING = Node.of_parts(None)
"""The base of a step that is never worth keeping."""


class Handle(Protocol):
    node: Node


class Trip(NamedTuple):
    program: Program
    given: list[Held]
    """The program's arguments."""
    due: list[Node]
    kept: set[Node]


class Deferred:
    def __init__(self) -> None:
        self._numbers = count(PART + 1)
        self._handles: WeakValueDictionary[int, Handle] = WeakValueDictionary()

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

    def trip(self, answers: Sequence[Node], *, kept: set[Node] | None = None) -> Trip:
        needed = _ancestry([*answers, *(kept or ())])
        due = [node for node in needed if not node.held]
        kept = self._worth_keeping(due, answers) if kept is None else kept
        numbers = [[node.step.number for node in own] for own in (answers, kept)]
        given = list(dict.fromkeys(node.held for node in needed if node.held))
        return Trip(Program([node.step for node in due], *numbers), given, due, kept)

    def _worth_keeping(self, due: Sequence[Node], answers: Sequence[Node]) -> set[Node]:
        named = {handle.node.base or handle.node for handle in list(self._handles.values())}
        # What is only being summed is most likely a temporary, until it is needed a second time.
        passing = {item.base or item for node in answers for item in node.parents}
        repeated: set[Node] = set()
        for node in due:
            if (node.computed and not node.base) or not repeated.isdisjoint(node.parents):
                repeated.add(node)
        return named.intersection(due) - (passing - repeated)


def _ancestry(nodes: Iterable[Node]) -> list[Node]:
    """The nodes and all that they need, in the order of their making."""
    found: set[Node] = set()
    waiting = list(nodes)
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting += node.parents
    return sorted(found, key=lambda node: node.step.number)
