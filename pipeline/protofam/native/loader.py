"""Calls kernels through a cache of object files.

Importing Numba takes longer than a small prediction, so only a cache miss imports it. The name of a cache entry
is a hash of the source, the argument types and the processor, so different machines can share an installation.
"""

import ctypes
import hashlib
import os
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numpy as np
from llvmlite import binding
from numpy.typing import NDArray
lazy from platformdirs import user_cache_path

from protofam.native import target
lazy from protofam.native.compiler import compile_kernel

type Argument = NDArray[Any] | int | float
# The dtype and the dimension count of each argument; a scalar has no dimensions.
type Signature = tuple[tuple[str, int], ...]

ENTRY_SYMBOL = "protofam_kernel"
_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# Numba's calling convention: status = function(result pointer, exception pointer, argument).
_FUNCTION_TYPE = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
_CHECKSUM_BYTES = 32
_lock = threading.Lock()
_engines: list[Any] = []


def call_kernel(name: str, *arguments: Argument) -> int:
    """Run a function of `protofam.kernels` without the GIL.

    Args:
        name: The module and the function, such as `striped.align_pairs`.
        arguments: C-contiguous arrays, integers and floats. A kernel cannot allocate, so outputs are among them.

    Returns:
        The integer that the kernel returns.
    """
    signature: list[tuple[str, int]] = []
    block = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            if not argument.flags.c_contiguous:
                raise ValueError(f"argument {len(signature)} of the kernel {name} is not C-contiguous")
            signature.append((argument.dtype.char, argument.ndim))
            block.append(struct.pack(f"Q{argument.ndim}q", argument.ctypes.data, *argument.shape))
        else:
            code = "d" if isinstance(argument, float) else "q"
            signature.append((code, 0))
            block.append(struct.pack(code, argument))
    with _lock:
        function = _load_kernel(name, tuple(signature))
    result, exception = ctypes.c_int64(), ctypes.c_void_p()
    if status := function(ctypes.byref(result), ctypes.byref(exception), b"".join(block)):
        raise RuntimeError(f"the kernel {name} failed with status {status}")
    return result.value


@cache
def _load_kernel(name: str, signature: Signature) -> Callable[..., int]:
    key = (_hash_sources(), signature, llvmlite.__version__, target.CPU_NAME, target.CPU_FEATURES, target.VECTOR_BYTES)
    path = _get_cache_directory() / f"{name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.bin"
    code = _read_cache_entry(path)
    if code is None:
        code = compile_kernel(name, signature, ENTRY_SYMBOL)
        _write_cache_entry(path, code)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), target.create_target_machine())
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)  # The engine owns the executable memory.
    return _FUNCTION_TYPE(engine.get_function_address(ENTRY_SYMBOL))


@cache
def _hash_sources() -> str:
    paths = sorted(path for name in ("kernels", "native") for path in (_PACKAGE_DIRECTORY / name).glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


@cache
def _get_cache_directory() -> Path:
    return Path(os.environ.get("PROTOFAM_CACHE_DIR") or user_cache_path("protofam"))


def _read_cache_entry(path: Path) -> bytes | None:
    """Return None for an entry that is missing, unreadable or corrupt."""
    with suppress(OSError):
        content = path.read_bytes()
        if hashlib.sha256(content[_CHECKSUM_BYTES:]).digest() == content[:_CHECKSUM_BYTES]:
            return content[_CHECKSUM_BYTES:]
    return None


def _write_cache_entry(path: Path, code: bytes) -> None:
    """Concurrent writers store the same bytes, and the checksum exposes a partial entry."""
    with suppress(OSError):  # Without a writable cache, each process compiles for itself.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(hashlib.sha256(code).digest() + code)
