"""The processor that kernels are compiled for."""

import os
from functools import cache
from typing import Any

import numpy as np
from llvmlite import binding
from numpy.typing import DTypeLike, NDArray

CPU_NAME: str = binding.get_host_cpu_name()
CPU_FEATURES: str = binding.get_host_cpu_features().flatten()
# LLVM splits or joins vectors of any width, so the environment variable lets one machine test them all.
VECTOR_BYTES = int(
    os.environ.get("PROTOFAM_VECTOR_BYTES")
    or (64 if "+avx512bw" in CPU_FEATURES else 32 if "+avx2" in CPU_FEATURES else 16)
)
# Columns per pass of the gapped lane kernel. Each holds two registers; AVX-512 has 32 and AVX2 has 16.
GAPPED_COLUMNS = 12 if VECTOR_BYTES == 64 else 4
# Columns per pass of the ungapped scan. Each holds one register.
UNGAPPED_COLUMNS = 12


@cache
def initialize_llvm() -> None:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()


def create_target_machine() -> Any:
    initialize_llvm()
    target = binding.Target.from_default_triple()
    return target.create_target_machine(CPU_NAME, CPU_FEATURES, opt=3, jit=True)


def count_lanes(dtype: DTypeLike) -> int:
    return VECTOR_BYTES // np.dtype(dtype).itemsize


def allocate_vectors(vector_count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Return an uninitialized array of shape (vector_count, lanes) that is aligned for vector access."""
    memory = np.empty((vector_count + 1) * VECTOR_BYTES, np.uint8)
    offset = -memory.ctypes.data % VECTOR_BYTES
    return memory[offset : offset + vector_count * VECTOR_BYTES].view(dtype).reshape(vector_count, count_lanes(dtype))
