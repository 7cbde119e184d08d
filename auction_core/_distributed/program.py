"""What the driver asks of each part in one round trip."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Ref:
    """Stands for a step's value among the arguments of a later step."""

    number: int


PART = Ref(0)
"""Stands for the Part itself."""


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
    stored: Collection[int]
    """All that a part is to hold afterwards, from this trip or from earlier ones."""

    @cached_property
    def last_uses(self) -> dict[int, int]:
        return {need: step.number for step in self.steps for need in step.needs}


def replaced(value: Any, kind: type, by: Callable[[Any], Any]) -> Any:
    """`value` with each instance of `kind` replaced, within plain lists and tuples too."""
    if isinstance(value, kind):
        return by(value)
    if type(value) in (list, tuple):
        return type(value)(replaced(item, kind, by) for item in value)
    return value


def beside(block: np.ndarray, more: np.ndarray) -> np.ndarray:
    """Two blocks side by side, column-major. A shelf does this by adding to the first's file."""
    return np.concatenate([block.T, more.T], out=_wider(block, more).T).T


def _wider(block: np.ndarray, more: np.ndarray) -> np.ndarray:
    return np.empty((len(block), block.shape[1] + more.shape[1]), block.dtype, "F")
