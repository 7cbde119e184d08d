"""Marks functions so that they take PartitionedArrays too. On plain arrays nothing changes."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from auction_core._distributed.array import PartitionedArray, added, applied, on_each, spreads_in

P = ParamSpec("P")
R = TypeVar("R")


def per_row(function: Callable[P, R]) -> Callable[P, R]:
    """Each row of the result depends on that row, or its cluster, alone. It changes no argument."""

    @wraps(function)
    def anywhere(*args: Any, **options: Any) -> Any:
        return applied(anywhere, args, options) if spreads_in(args) else function(*args, **options)

    return anywhere


def in_place(function: Callable[P, None]) -> Callable[P, None]:
    """As `per_row`, for a function that writes into its first argument."""

    @wraps(function)
    def anywhere(*args: Any, **options: Any) -> None:
        if isinstance(args[0], PartitionedArray):
            args[0].become(applied(_on_a_copy, (anywhere, *args), options))
        else:
            function(*args, **options)

    return anywhere


def summed(function: Callable[P, R]) -> Callable[P, R]:
    """The result, or each in a tuple of them, is a sum over rows or over clusters."""

    @wraps(function)
    def anywhere(*args: Any, **options: Any) -> Any:
        if spreads_in(args):
            return added(on_each(anywhere, [args], options)[0])
        return function(*args, **options)

    return anywhere


def summed_together(function: Callable[..., R], calls: Iterable[Sequence[Any]]) -> Iterable[R]:
    """Several calls of a `summed` function, of which those on parts share one round trip."""
    waiting: list[Sequence[Any]] = []
    for args in calls:
        if waiting or spreads_in(args):
            waiting.append(args)
        else:
            yield function(*args)
    if waiting:
        yield from map(added, on_each(function, waiting, {}))


def by_part(function: Callable[..., R], *args: Any) -> list[R]:
    """The function's result on each part. Plain arrays are a single part."""
    return on_each(function, [args], {})[0] if spreads_in(args) else [function(*args)]


def rows_at_once(values: Any) -> int:
    """The most rows of an array that a process has in memory at one time."""
    return max(values.extent.pool.sizes) if isinstance(values, PartitionedArray) else len(values)


def column_major(values: Any, dtype: Any = None) -> np.ndarray:
    if isinstance(values, PartitionedArray):
        values = values.astype(dtype or values.dtype, copy=False)
        return applied(np.asfortranarray, (values,), cheap=True)
    return np.asfortranarray(values, dtype)


@per_row
def filled(like: Any, value: float, dtype: Any = float, width: int | None = None) -> np.ndarray:
    """One value, for as many rows as `like` has. A block is column-major."""
    return np.full((len(like),) if width is None else (len(like), width), value, dtype, "F")


@per_row
def numbered(ids: np.ndarray) -> np.ndarray:
    """Numbers from 0 for the clusters. No cluster lies in two parts, so each has its own series."""
    return np.unique(ids, return_inverse=True)[1]


def _on_a_copy(function: Callable[..., None], first: np.ndarray, *args: Any, **options: Any) -> Any:
    function(first := first.copy("K"), *args, **options)
    return first
