"""The steps that one task carries out on one part."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Ref:
    """Stands for a step's value among the arguments of a later step."""

    number: int


PART = 0
"""The number of the value that is the Partition itself."""
Outcome = tuple[dict[int, Any], list[Any]]
"""The values that stay on the worker, by their numbers, and those that are for the driver."""


class Instruction(NamedTuple):
    number: int
    function: Callable[..., Any]
    args: tuple[Any, ...]
    options: Mapping[str, Any]
    needs: tuple[int, ...]


@dataclass(frozen=True)
class Program:
    steps: Sequence[Instruction]
    """In the order in which the driver made them."""
    answers: Sequence[int]
    """The steps whose values go back to the driver."""
    kept: Collection[int]
    """The steps whose values later programs may use."""

    def __call__(self, *earlier: Outcome) -> Outcome:
        values = {number: value for own, _ in earlier for number, value in own.items()}
        last_uses = {need: step.number for step in self.steps for need in step.needs}
        wanted, part = {*self.answers, *self.kept}, values.get(PART)
        for step in self.steps:
            args = replaced(step.args, Ref, lambda ref: values[ref.number])
            with np.errstate(all="ignore"):  # The driver's own settings do not reach here.
                values[step.number] = step.function(*args, **step.options)
            for need in step.needs:
                if last_uses[need] == step.number and need not in wanted:
                    values.pop(need, None)
        if part:
            part.notes.clear()  # They refer to the part, whose memory would outlive this call.
        kept = {number: _compact(values[number]) for number in self.kept}
        return kept, [values[number] for number in self.answers]


def replaced(value: Any, kind: type, by: Callable[[Any], Any]) -> Any:
    """`value` with each instance of `kind` replaced, within plain lists and tuples too."""
    if isinstance(value, kind):
        return by(value)
    if type(value) in (list, tuple):
        return type(value)(replaced(item, kind, by) for item in value)
    return value


def _compact(value: Any) -> Any:
    """A view would keep hold of all that it is a view of."""
    is_view = isinstance(value, np.ndarray) and not value.flags.owndata
    return value.copy("K") if is_view else value
