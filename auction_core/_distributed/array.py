"""An array whose rows lie in parts. NumPy code works on it unchanged, and gets sums back.

An operation is tried on one row and on two. If its result grows with the rows it is another such
array, and is only noted. If not, it is a sum over rows, and the parts' own are added in order.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial, reduce
from typing import Any, Protocol

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from auction_core._distributed.deferred import NOTHING, Deferred, Node
from auction_core._distributed.program import replaced

_ADDITIVE = {np.matmul, np.dot, np.vdot, np.einsum, np.tensordot, np.count_nonzero, np.sum}
_ROWWISE = {np.where, np.clip, np.concatenate, np.stack, np.column_stack, np.hstack}
_ROWWISE |= {np.ones_like, np.zeros_like, np.full_like}
_METHODS = {np.mean: "mean", np.max: "max", np.min: "min", np.any: "any", np.all: "all"}


class PartitionOwner(Protocol):
    deferred: Deferred
    sizes: list[int]

    def answers(self, nodes: Sequence[Node]) -> list[list[Any]]: ...

    def gather(self, values: "PartitionedArray", rows: np.ndarray) -> np.ndarray: ...


class Extent:
    """The rows that some PartitionedArrays share: all of a pool's, or those that a mask chose."""

    def __init__(self, pool: PartitionOwner, count: Callable[[], Any]) -> None:
        self.pool, self._count = pool, count

    @cached_property
    def rows(self) -> int:
        return int(self._count())


class PartitionedArray(NDArrayOperatorsMixin):
    """Writing to one gives it new values, which arrays that were sliced from it never see."""

    def __init__(
        self, extent: Extent, node: Node, shape: Sequence[int], axis: int, dtype: np.dtype
    ) -> None:
        """`axis` is that of the rows, and `shape` may say anything there."""
        self.extent, self.node, self.axis, self.dtype = extent, node, axis, dtype
        self._shape, self.ndim = tuple(shape), len(shape)
        extent.pool.deferred.watch(self)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape_with(self.extent.rows)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @property
    def T(self) -> "PartitionedArray":
        return applied(np.transpose, (self,), cheap=True)

    def __len__(self) -> int:
        return self._shape[0] if self.axis else self.extent.rows

    def __iter__(self) -> Iterator["PartitionedArray"]:
        if not self.axis:
            raise _unsupported("going through the rows one by one")
        return (self[at] for at in range(len(self)))

    def __bool__(self) -> bool:
        raise _unsupported("a truth value")

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        raise _unsupported("making one array of them")

    def __getitem__(self, key: Any) -> Any:
        if (mask := self._mask_in(key)) is not None:
            chosen = applied(operator.getitem, (self, key))
            chosen.extent = Extent(self.extent.pool, partial(np.count_nonzero, mask))
            return chosen
        if isinstance(key, np.ndarray) and not self.axis and key.dtype != bool:
            return self.extent.pool.gather(self, key)
        return applied(operator.getitem, (self, self._whole_rows(key)), cheap=True)

    def __setitem__(self, key: Any, value: Any) -> None:
        key = key if self._mask_in(key) is not None else self._whole_rows(key)
        self.become(applied(_assigned, (self, key, value)))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
        if method != "__call__":
            raise _unsupported(f"{ufunc.__name__}.{method}")
        (out,) = options.pop("out", (None,))
        result = applied(ufunc, args, options, additive=ufunc in _ADDITIVE)
        return result if out is None else out.become(result)

    def __array_function__(self, function: Any, _: Any, args: Any, options: Any) -> Any:
        if function in _METHODS:
            return getattr(args[0], _METHODS[function])(*args[1:], **options)
        if function not in _ROWWISE | _ADDITIVE:
            raise _unsupported(function.__name__)
        return applied(function, args, options, additive=function in _ADDITIVE)

    def become(self, other: "PartitionedArray") -> "PartitionedArray":
        self.node = other.astype(self.dtype, copy=False).node
        return self

    def never_store(self) -> None:
        self.node.base = NOTHING

    def astype(self, dtype: Any, *, copy: bool = True) -> "PartitionedArray":
        if np.dtype(dtype) != self.dtype:
            return applied(np.asarray, (self, dtype))
        return self.copy() if copy else self

    def copy(self) -> "PartitionedArray":
        return PartitionedArray(self.extent, self.node, self._shape, self.axis, self.dtype)

    def clip(
        self, low: Any, high: Any, out: "PartitionedArray | None" = None
    ) -> "PartitionedArray":
        result = applied(np.clip, (self, low, high))
        return result if out is None else out.become(result)

    def sum(self, axis: int | None = None, **options: Any) -> Any:
        return applied(np.sum, (self, axis), options, additive=True)

    def mean(self, axis: int | None = None, **options: Any) -> Any:
        return self.sum(axis, **options) / (self.size if axis is None else self.shape[axis])

    def var(self, axis: int | None = None) -> Any:
        return np.square(self - self.mean(axis, keepdims=axis is not None)).mean(axis)

    def max(self, axis: int | None = None, **options: Any) -> Any:
        return self._folded(np.maximum, axis, options)

    def min(self, axis: int | None = None, **options: Any) -> Any:
        return self._folded(np.minimum, axis, options)

    def any(self, axis: int | None = None) -> Any:
        return self._folded(np.logical_or, axis, {})

    def all(self, axis: int | None = None) -> Any:
        return self._folded(np.logical_and, axis, {})

    def example(self, rows: int) -> np.ndarray:
        """Zeros of its type and shape. A mask is all true, so that it keeps the rows."""
        return np.full(self._shape_with(rows), self.dtype == bool, self.dtype)

    def _shape_with(self, rows: int) -> tuple[int, ...]:
        return (*self._shape[: self.axis], rows, *self._shape[self.axis + 1 :])

    def _folded(self, ufunc: np.ufunc, axis: int | None, options: dict[str, Any]) -> Any:
        if axis is not None and axis % self.ndim != self.axis:
            return applied(_fold, (ufunc, self, axis), options)
        (pieces,) = on_each(_fold, [(ufunc, self, axis)], options)
        return reduce(ufunc, (piece for piece in pieces if piece is not None))

    def _mask_in(self, key: Any) -> "PartitionedArray | None":
        first = key[0] if isinstance(key, tuple) else key
        return first if isinstance(first, PartitionedArray) and first.dtype == bool else None

    def _whole_rows(self, key: Any) -> Any:
        items = [item for item in (key if isinstance(key, tuple) else (key,)) if item is not None]
        along = items[self.axis] if self.axis < len(items) else slice(None)
        if not isinstance(along, slice) or along != slice(None):
            raise _unsupported("picking rows by position")
        return key


def spreads_in(args: Sequence[Any]) -> list[PartitionedArray]:
    found: list[PartitionedArray] = []
    for item in args:
        if isinstance(item, PartitionedArray):
            found.append(item)
        elif type(item) in (list, tuple):
            found += spreads_in(item)
    return found


def unwrapped(args: Sequence[Any]) -> tuple[Any, ...]:
    return replaced(tuple(args), PartitionedArray, operator.attrgetter("node"))


def applied(
    function: Callable[..., Any],
    args: Sequence[Any],
    options: dict[str, Any] | None = None,
    *,
    cheap: bool = False,
    additive: bool = False,
) -> Any:
    """`function(*args, **options)` on all the rows. It may give an array or a tuple of them."""
    options, extent = options or {}, spreads_in(args)[0].extent
    with np.errstate(all="ignore"):
        one, two = (
            function(
                *replaced(tuple(args), PartitionedArray, partial(PartitionedArray.example, rows=n)),
                **options,
            )
            for n in (1, 2)
        )
    if additive and np.shape(one) == np.shape(two):
        return added(on_each(function, [args], options)[0])
    deferred = extent.pool.deferred
    node = deferred.node(function, unwrapped(args), options, cheap=cheap)
    if not isinstance(one, tuple):
        return _spread(extent, node, one, two)
    items = (deferred.node(operator.getitem, (node, at), {}) for at in range(len(one)))
    return tuple(_spread(extent, *each) for each in zip(items, one, two, strict=True))


def on_each(
    function: Callable[..., Any], calls: Sequence[Sequence[Any]], options: dict[str, Any]
) -> list[list[Any]]:
    """For each call's arguments, the function's result on each part. It is one round trip."""
    pool = spreads_in(calls[0])[0].extent.pool
    return pool.answers([pool.deferred.node(function, unwrapped(args), options) for args in calls])


def added(pieces: Sequence[Any]) -> Any:
    """The order is that of the parts, so that the total does not depend on who holds them."""
    if isinstance(pieces[0], tuple):
        return tuple(map(added, zip(*pieces, strict=True)))
    return reduce(operator.add, pieces)


def _spread(extent: Extent, node: Node, one: np.ndarray, two: np.ndarray) -> PartitionedArray:
    sizes = list(zip(np.shape(one), np.shape(two), strict=True))
    grown = [axis for axis, (first, second) in enumerate(sizes) if first != second]
    if len(grown) != 1 or sizes[grown[0]] != (1, 2):
        raise _unsupported(getattr(node.step.function, "__name__", "this"))
    return PartitionedArray(extent, node, one.shape, grown[0], one.dtype)


def _assigned(values: np.ndarray, key: Any, value: Any) -> np.ndarray:
    values = values.copy("K")
    values[key] = value
    return values


def _fold(ufunc: np.ufunc, values: np.ndarray, axis: int | None, **options: Any) -> Any:
    """None where a mask has left a part no rows to fold."""
    empty = not (values.size if axis is None else values.shape[axis])
    return None if empty and ufunc.identity is None else ufunc.reduce(values, axis, **options)


def _unsupported(what: str) -> TypeError:
    return TypeError(f"rows that lie in parts do not allow {what}")
