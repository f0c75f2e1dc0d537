"""SIMD vectors for Numba, as portable LLVM operations."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from protofam.native.target import VECTOR_BYTES

# Without the runtime and the wrappers, compiled code refers to nothing outside the C library.
KERNEL_OPTIONS: frozendict[str, Any] = frozendict(
    _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy"
)
_MAX_REGISTERS = 16
_INDEX = ir.IntType(32)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function for compilation. It can neither allocate nor be called from Python directly."""
    compiled: Function = numba.njit(**KERNEL_OPTIONS)(function)
    return compiled


def define_intrinsic(typer: Callable[..., Any]) -> Any:
    return intrinsic(typer)


class Vector(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.llvm = ir.VectorType(ir.IntType(bits), 8 * VECTOR_BYTES // bits)
        super().__init__(f"Vector{bits}")


register_model(Vector)(lambda manager, vector: models.PrimitiveModel(manager, vector, vector.llvm))


def _call_llvm(builder: Any, name: str, result_type: Any, arguments: Any) -> Any:
    vector = arguments[0].type
    function_type = ir.FunctionType(result_type, [argument.type for argument in arguments])
    symbol = f"llvm.{name}.v{vector.count}i{vector.element.width}"
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, symbol), arguments)


def _define_lanewise(name: str) -> Any:
    def typer(_: Any, left: Any, right: Any) -> Any:
        return left(left, right), lambda _, builder, __, arguments: _call_llvm(builder, name, left.llvm, arguments)

    return define_intrinsic(typer)


# Addition and subtraction saturate.
vector_add, vector_subtract, vector_max, vector_min = map(_define_lanewise, ["sadd.sat", "ssub.sat", "smax", "smin"])


@define_intrinsic
def reduce_max(_: Any, vector: Any) -> Any:
    """The maximum over the lanes."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.sext(_call_llvm(builder, "vector.reduce.smax", vector.llvm.element, arguments), ir.IntType(64))

    return types.int64(vector), emit


@define_intrinsic
def broadcast(_: Any, array: Any, value: Any) -> Any:
    """A vector with the lane type of `array` and `value` in every lane."""
    vector = Vector(array.dtype.bitwidth)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        lane = context.cast(builder, arguments[1], value, array.dtype)
        first = builder.insert_element(vector.llvm(None), lane, _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, vector.llvm.count)(None))

    return vector(array, value), emit


def define_lane_shift(distance: int) -> Any:
    """Return shift(vector, fill), which moves lane i to lane i + distance and takes the lower lanes from `fill`."""

    def typer(_: Any, vector: Any, fill: Any) -> Any:
        count = vector.llvm.count
        sources = [max(count + lane - distance, 0) for lane in range(count)]
        mask = ir.VectorType(_INDEX, count)(sources)
        return vector(vector, fill), lambda _, builder, __, values: builder.shuffle_vector(values[1], values[0], mask)

    return define_intrinsic(typer)


@define_intrinsic
def view_vectors(_: Any, array: Any) -> Any:
    """A pointer that accesses an aligned integer array as whole vectors."""
    vector = Vector(array.dtype.bitwidth)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.bitcast(data, vector.llvm.as_pointer())

    return types.CPointer(vector)(array), emit


@define_intrinsic
def view_elements(_: Any, array: Any) -> Any:
    """A pointer to the elements of an array; indexing it needs no test for negative indices."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), emit


@define_intrinsic
def allocate_registers(_: Any, vector: Any) -> Any:
    """Up to 16 vectors of the type of `vector` on the stack, from where LLVM promotes them to registers."""

    def emit(_: Any, builder: Any, __: Any, ___: Any) -> Any:
        return cgutils.alloca_once(builder, vector.llvm, size=_MAX_REGISTERS)

    return types.CPointer(vector)(vector), emit
