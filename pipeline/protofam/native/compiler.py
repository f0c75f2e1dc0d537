"""Compiles a kernel to an object file that does not depend on Numba's runtime."""

from importlib import import_module
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from protofam.native.intrinsics import KERNEL_OPTIONS, define_intrinsic
from protofam.native.target import create_target_machine

_WORD = ir.IntType(64)


def compile_kernel(name: str, signature: tuple[tuple[str, int], ...], symbol: str) -> bytes:
    """Return an object file whose function `symbol` unpacks an argument block and calls the kernel `name`."""
    module_name, function_name = name.split(".")
    kernel = getattr(import_module(f"protofam.kernels.{module_name}"), function_name)
    unpack_arguments = _define_unpacking(signature)

    def enter(block: Any) -> Any:
        return kernel(*unpack_arguments(block))

    entry: Any = numba.njit(types.int64(types.CPointer(types.int64)), **KERNEL_OPTIONS)(enter)
    (compiled,) = entry.overloads.values()
    module = binding.parse_assembly(entry.inspect_llvm(compiled.signature.args))
    module.get_function(compiled.fndesc.llvm_func_name).name = symbol
    code: bytes = create_target_machine().emit_object(module)
    return code


def _define_unpacking(signature: tuple[tuple[str, int], ...]) -> Any:
    """The block has one 64-bit word per scalar, and the address and the shape of each array."""
    element_types = [(numba.from_dtype(np.dtype(code)), ndim) for code, ndim in signature]
    tuple_type = types.Tuple([types.Array(element, ndim, "C") if ndim else element for element, ndim in element_types])

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        word_count = sum(1 + ndim for _, ndim in signature)
        words = (builder.load(cgutils.gep(builder, arguments[0], index)) for index in range(word_count))
        values = []
        for value_type in tuple_type:
            if not isinstance(value_type, types.Array):
                values.append(builder.bitcast(next(words), context.get_value_type(value_type)))
                continue
            array = context.make_array(value_type)(context, builder)
            data = builder.inttoptr(next(words), array.data.type)
            shape = [next(words) for _ in range(value_type.ndim)]
            strides = [_WORD(context.get_abi_sizeof(context.get_data_type(value_type.dtype)))]
            for extent in shape[:0:-1]:
                strides.insert(0, builder.mul(strides[0], extent))
            populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
            values.append(array._getvalue())
        return context.make_tuple(builder, tuple_type, values)

    return define_intrinsic(lambda _, block: (tuple_type(block), emit))
