"""Writes LLVM code from a Python function, for `native.py` to compile.

The function is run once, on stand-ins that record what it does: `for i in code.range(0, n)` writes
a loop, and `a[i] + 1` an addition. Nothing is checked when the code runs, so callers pass
C-contiguous arrays of the annotated types, and indices that lie within them.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from llvmlite import ir

_INT, _BYTE = ir.IntType(64), ir.IntType(8)
_NARROWEST_FIRST = (_INT, ir.FloatType(), ir.DoubleType())
_LANES = 8
TILE = 3 * _LANES
_WORD = ctypes.sizeof(ctypes.c_void_p)
# Where numpy's PyArray_DATA and PyArray_DIMS look. Every compiled extension relies on these.
_DATA, _DIMENSIONS = object.__basicsize__, object.__basicsize__ + 2 * _WORD


def _operator(on_ints: str, on_floats: str = "", *leading: str) -> Callable[..., "Value"]:
    def apply(self: "Value", other: Any) -> "Value":
        left, right = self.code.alike(self, other)
        emit = getattr(self.code.builder, on_ints if left.type == _INT else on_floats)
        fused = {"flags": ["contract"]} if left.type != _INT and not leading else {}
        lanes = max(self.lanes, getattr(other, "lanes", 1))
        return Value(self.code, emit(*leading, left, right, **fused), lanes)

    return apply


class Value:
    """A number, or several side by side. An index with `lanes` stands for so many in a row."""

    def __init__(self, code: "Code", raw: Any, lanes: int = 1) -> None:
        self.code, self.raw, self.lanes = code, raw, lanes

    __add__, __sub__ = _operator("add", "fadd"), _operator("sub", "fsub")
    __mul__, __truediv__ = _operator("mul", "fmul"), _operator("sdiv", "fdiv")
    __rshift__, __and__ = _operator("lshr"), _operator("and_")
    __gt__ = _operator("icmp_signed", "fcmp_ordered", ">")
    __lt__ = _operator("icmp_signed", "fcmp_ordered", "<")
    equals = _operator("icmp_signed", "fcmp_ordered", "==")

    def choose(self, chosen: Any, otherwise: Any) -> "Value":
        """`chosen if self else otherwise`, with both computed."""
        return Value(
            self.code, self.code.builder.select(self.raw, *self.code.alike(chosen, otherwise))
        )

    def zero(self) -> "Value":
        return Value(self.code, self.raw.type(None))

    def root(self) -> "Value":
        builder = self.code.builder
        root = builder.module.declare_intrinsic("llvm.sqrt", [self.raw.type])
        return Value(self.code, builder.call(root, [self.raw]))

    def at_least(self, other: Any) -> "Value":
        return (self > other).choose(self, other)

    def at_most(self, other: Any) -> "Value":
        return (self < other).choose(self, other)


class Array:
    """A numpy array, indexed as `a[i]` or `a[i, j]`."""

    def __init__(self, code: "Code", data: Any, dimensions: Any = None) -> None:
        self._code, self._data, self._dimensions = code, data, dimensions
        self._sizes: dict[int, Value] = {}

    @classmethod
    def of(cls, code: "Code", array: Any, kind: Any) -> "Array":
        def field(offset: int, kind: Any) -> Any:
            place = code.builder.gep(array, [_INT(offset)])
            return code.builder.load(code.builder.bitcast(place, kind.as_pointer().as_pointer()))

        return cls(code, field(_DATA, kind), field(_DIMENSIONS, _INT))

    def size(self, axis: int = 0) -> Value:
        if axis not in self._sizes:
            with (builder := self._code.builder).goto_entry_block():
                size = builder.load(builder.gep(self._dimensions, [_INT(axis)]))
            self._sizes[axis] = Value(self._code, size)
        return self._sizes[axis]

    def __getitem__(self, index: Any) -> Value:
        builder = self._code.builder
        found = builder.load(self._place(index), align=1)
        return Value(self._code, builder.zext(found, _INT) if found.type == _BYTE else found)

    def __setitem__(self, index: Any, value: Any) -> None:
        place = self._place(index)
        self._code.builder.store(self._code.cast(value, place.type.pointee), place, align=1)

    def _place(self, index: Any) -> Any:
        row, column = index if isinstance(index, tuple) else (None, index)
        flat = column if row is None else self.size(1) * row + column
        place = self._code.builder.gep(self._data, [self._code.cast(flat, _INT)])
        if (lanes := getattr(column, "lanes", 1)) == 1:
            return place
        return self._code.builder.bitcast(
            place, ir.VectorType(place.type.pointee, lanes).as_pointer()
        )


Int = Annotated[Value, _INT]
Float = Annotated[Value, ir.DoubleType()]
Ints = Annotated[Array, _INT]
Bytes = Annotated[Array, _BYTE]
Singles = Annotated[Array, ir.FloatType()]
Doubles = Annotated[Array, ir.DoubleType()]


class Code:
    """The control flow of the loop that is being written."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def range(self, start: Any, stop: Any) -> Iterator[Value]:
        with self._loop(start, stop) as (index,):
            yield Value(self, index)

    def across(self, width: Value) -> Iterator[Value]:
        """The columns of a row: several at a time, and then the last few singly."""
        blocks = width / _LANES
        for block in self.range(0, blocks):
            yield Value(self, (block * _LANES).raw, _LANES)
        yield from self.range(blocks * _LANES, width)

    def tiles(self, width: Value) -> Iterator[list[Value]]:
        """The columns of a row whose width is a multiple of TILE, as the vectors of each tile."""
        for tile in self.range(0, width / TILE):
            yield [Value(self, (tile * TILE + at).raw, _LANES) for at in range(0, TILE, _LANES)]

    def along(self, width: Value) -> Iterator[Value]:
        """As `across`, but quicker, for a width that is a multiple of TILE."""
        for tile in self.tiles(width):
            yield from tile

    def singles_at(self, address: Value) -> Array:
        """The floats that lie from an address on, as a flat array with no size."""
        return Array(self, self.builder.inttoptr(address.raw, ir.FloatType().as_pointer()))

    def runs(self, edges: Array) -> Iterator[tuple[Value, Value]]:
        """`itertools.pairwise(edges)`."""
        for at in self.range(1, edges.size()):
            yield edges[at - 1], edges[at]

    def reduce(self, start: Any, stop: Any, first: Any, step: Callable[..., Any]) -> Any:
        """`for i in range(start, stop): first = step(i, first)`. `first` may be a tuple."""
        many = isinstance(first, tuple)
        with self._loop(start, stop, *(first if many else [first])) as (index, *carried):
            held = [Value(self, each) for each in carried]
            after = step(Value(self, index), *held)
            for each, value in zip(carried, after if many else [after], strict=True):
                each.add_incoming(self.cast(value, each.type), self.builder.block)
        return tuple(held) if many else held[0]

    def when(self, condition: Value) -> Any:
        return self.builder.if_then(condition.raw)

    def alike(self, *values: Any) -> list[Any]:
        """The operands in the widest of their types."""
        kinds = [self._raw(value).type for value in values]
        typed = [kind for kind, v in zip(kinds, values, strict=True) if isinstance(v, Value)]
        kind = max(map(_element, typed or kinds), key=_NARROWEST_FIRST.index)
        lanes = max(getattr(kind, "count", 1) for kind in kinds)
        return [self.cast(v, ir.VectorType(kind, lanes) if lanes > 1 else kind) for v in values]

    def cast(self, value: Any, kind: Any) -> Any:
        if not isinstance(value, Value):
            return ir.Constant(kind, [value] * kind.count if hasattr(kind, "count") else value)
        builder, raw = self.builder, value.raw
        if hasattr(kind, "count") and not hasattr(raw.type, "count"):
            one = builder.insert_element(
                kind(ir.Undefined), self.cast(value, kind.element), _INT(0)
            )
            firsts = ir.VectorType(ir.IntType(32), kind.count)(None)
            return builder.shuffle_vector(one, one, firsts)
        if raw.type == kind:
            return raw
        if raw.type == _INT:
            return builder.sitofp(raw, kind)
        return (builder.fpext if _element(kind) == ir.DoubleType() else builder.fptrunc)(raw, kind)

    def _raw(self, value: Any) -> Any:
        if isinstance(value, Value):
            return value.raw
        return _INT(value) if isinstance(value, int) else ir.DoubleType()(value)

    @contextmanager
    def _loop(self, start: Any, stop: Any, *carried: Any) -> Iterator[list[Any]]:
        builder, firsts = self.builder, [self._raw(value) for value in (start, *carried)]
        before, (head, body, end) = builder.block, (builder.append_basic_block() for _ in "hbe")
        builder.branch(head)
        builder.position_at_end(head)
        held = [builder.phi(first.type) for first in firsts]
        for each, first in zip(held, firsts, strict=True):
            each.add_incoming(first, before)
        builder.cbranch(builder.icmp_signed("<", held[0], self._raw(stop)), body, end)
        builder.position_at_end(body)
        yield held
        held[0].add_incoming(builder.add(held[0], _INT(1)), builder.block)
        builder.branch(head)
        builder.position_at_end(end)


def _element(kind: Any) -> Any:
    return getattr(kind, "element", kind)


def parameters(loop: Callable[..., None]) -> list[Any]:
    """The ctypes of the parameters after `code`."""
    plain = {Int: ctypes.c_int64, Float: ctypes.c_double}
    return [plain.get(hint, ctypes.py_object) for hint in _hints(loop)]


def traced(loop: Callable[..., None]) -> str:
    """A module with one function, which has the name of `loop`."""
    hints = [(hint.__origin__ is Array, hint.__metadata__[0]) for hint in _hints(loop)]
    kinds = [_BYTE.as_pointer() if is_array else kind for is_array, kind in hints]
    function = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), kinds), loop.__name__)
    function.attributes.add("nounwind")
    code = Code(ir.IRBuilder(function.append_basic_block()))
    pairs = zip(function.args, hints, strict=True)
    loop(
        code, *(Array.of(code, a, kind) if array else Value(code, a) for a, (array, kind) in pairs)
    )
    code.builder.ret_void()
    return str(function.module)


def _hints(loop: Callable[..., None]) -> list[Any]:
    return list(loop.__annotations__.values())[1:-1]
