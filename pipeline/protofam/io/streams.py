"""Reads files and pipes, plain or compressed."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

lazy from ftfy import guess_bytes
lazy from xopen import xopen

from protofam.errors import InputError

STANDARD_STREAM = Path("-")

_FIRST_BLOCK_SIZE = 1 << 16
_BLOCK_SIZE = 1 << 20
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def is_stream(path: Path) -> bool:
    """Return whether `path` is "-", a pipe or a device, which can be read only once."""
    return path == STANDARD_STREAM or (path.exists() and not path.is_file() and not path.is_dir())


def read_text_blocks(path: Path) -> Iterator[str]:
    """Stream a file as blocks of text with "\\n" line ends. Invalid UTF-8 is kept for `decode_text`.

    The first block is small, because format detection reads no further.

    Raises:
        InputError: The file cannot be opened, or is truncated or corrupt.
    """
    return _read_blocks(path, "rt", errors="surrogateescape")


def read_byte_blocks(path: Path) -> Iterator[bytes]:
    """Stream the decompressed contents of a file; raises like `read_text_blocks`."""
    return _read_blocks(path, "rb")


def decode_text(text: str) -> str:
    """Decode the non-UTF-8 bytes of a header or a file name, and normalise it to Unicode NFC."""
    if _UNDECODED_BYTE.search(text):
        text = guess_bytes(b" " + text.encode(errors="surrogateescape"))[0][1:]  # The space disables UTF-16.
    return unicodedata.normalize("NFC", text)


def split_entries(blocks: Iterable[str], path: Path) -> Iterator[tuple[int, str]]:
    """Split a flat file after each "//" line, and yield each entry with the number of its first line.

    Raises:
        InputError: Text follows the last "//" line.
    """
    line_number, pieces, partial_line = 1, list[str](), ""
    for block in chain(blocks, ["\n"]):
        lines, newline, partial_line = (partial_line + block).rpartition("\n")
        *endings, remainder = re.split(r"\n//[ \t]*(?=\n)", f"\n{lines}{newline}")
        for ending in endings:
            entry = "".join([*pieces, ending[1:], "\n//\n" if ending else "//\n"])
            stripped = entry.lstrip("\ufeff\n")
            yield line_number + entry.count("\n", 0, len(entry) - len(stripped)), stripped
            line_number, pieces = line_number + entry.count("\n"), []
        pieces.append(remainder[1:])
    if "".join(pieces).strip():
        raise InputError(
            f"{path}, line {line_number}: the entry is truncated (no '//' line); copy or download it again"
        )


def _read_blocks(path: Path, mode: Any, **options: Any) -> Iterator[Any]:
    with ExitStack() as stack:
        try:
            # Given a descriptor, xopen detects compression by content: browsers decompress, and keep ".gz".
            descriptor = os.dup(0) if path == STANDARD_STREAM else os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            file = stack.enter_context(open(descriptor, "rb", closefd=False))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error
        try:
            handle = stack.enter_context(xopen(file, mode, threads=0, **options))
            block = handle.read(_FIRST_BLOCK_SIZE)
            while block:
                yield block
                block = handle.read(_BLOCK_SIZE)
        except MemoryError:
            raise
        except Exception as error:  # Each decompression library has exception types of its own.
            raise InputError(f"{path} is truncated or corrupt ({error}): copy or download it again") from error
