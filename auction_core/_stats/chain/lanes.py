"""Vector instructions for the short rows of a chain's weights, for use inside compiled loops.

A loop over 17 states is too short for the compiler to vectorise, so rows are padded to whole
lanes. Every array is contiguous float32, and is addressed by its flat offset with no check.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 4
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)


def padded(count: int) -> int:
    return -(-count // LANES) * LANES


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, to: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), to.as_pointer())


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))


@intrinsic
def mix(_: Any, a: Any, y: Any, i: Any, b: Any, x: Any, j: Any) -> Any:
    """y[i : i + LANES] = a * y[i : i + LANES] + b * x[j : j + LANES]"""
    if not all(array.dtype == types.float32 and array.layout == "C" for array in (x, y)):
        return None

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        target = _address(context, builder, y, values[1], values[2], _VECTOR)
        source = _address(context, builder, x, values[4], values[5], _VECTOR)
        kept = builder.fmul(_repeated(builder, values[0]), builder.load(target, align=4))
        added = builder.fmul(_repeated(builder, values[3]), builder.load(source, align=4))
        builder.store(builder.fadd(kept, added), target, align=4)

    return types.void(types.float32, y, types.intp, types.float32, x, types.intp), generate


@intrinsic
def prefetch(_: Any, x: Any, i: Any) -> Any:
    """Start to bring x[i] into the cache."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _address(context, builder, x, values[0], values[1], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(x, types.intp), generate
