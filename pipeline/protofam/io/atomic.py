"""Atomic file output, and the checks that protect inputs."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from protofam.errors import InputError
from protofam.io.streams import STANDARD_STREAM, is_stream

_DESCRIPTOR_PATH = re.compile(r"(?:/dev|/proc/self)/fd/(\d+)")


@contextmanager
def open_atomic(path: Path, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a temporary file beside `path`, and rename it to `path` after a successful write and fsync.

    A pipe, a device, "-" and /dev/stdout are written directly.

    Raises:
        InputError: If `path` is a directory.
    """
    text_options: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    _reject_directory(path)
    if is_output_stream(path):
        # Opening /dev/stdout again would truncate a file that the shell appends to.
        descriptor = _find_descriptor(path)
        descriptor = os.open(path, os.O_WRONLY) if descriptor is None else os.dup(descriptor)
        with os.fdopen(descriptor, mode, **text_options) as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.partial")
    try:
        with temporary_path.open(mode, **text_options) as handle:
            yield handle
            handle.flush()
            os.fsync(handle.fileno())
        temporary_path.replace(path)
    except OSError as error:
        if error.filename in (None, str(temporary_path)):
            error.filename = str(path)
        raise
    finally:
        temporary_path.unlink(missing_ok=True)


def is_output_stream(path: Path) -> bool:
    """Return whether `path` is "-", an open descriptor, a pipe or a device, which cannot be replaced."""
    return is_stream(path) or _find_descriptor(path) is not None


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Raise an InputError if an output is a directory, an input, another output or not writable.

    None entries are ignored.
    """
    input_paths = (Path("/dev/stdin") if path == STANDARD_STREAM else path for path in inputs if path)
    input_files = [path for path in input_paths if path.is_file()]
    targets = set()
    for output in filter(None, outputs):
        _reject_directory(output)
        # As in open_atomic, resolving removes "missing/..", which the operating system would reject.
        target = (Path("/dev/stdout") if output == STANDARD_STREAM else output).resolve()
        if target.is_file() and any(map(target.samefile, input_files)):
            raise InputError(f"{output} is an input and would be overwritten: choose another output path")
        if target in targets and target != Path(os.devnull):
            raise InputError(f"{output} is the path of two outputs: give each its own path")
        targets.add(target)
        if not is_output_stream(output):
            _check_writable(target.parent, output)


def check_output_directory(path: Path) -> None:
    """Raise an InputError if `path` cannot be a writable directory."""
    if is_output_stream(path):
        raise InputError(f"the output must be a directory; got {path}")
    _check_writable(path.resolve(), path)


def _check_writable(directory: Path, output: Path) -> None:
    """Create a file in the nearest existing ancestor: permission bits miss quotas and read-only mounts."""
    ancestor = next(path for path in (directory, *directory.parents) if path.exists())
    probe = ancestor / f".{os.urandom(4).hex()}.probe"
    try:
        probe.touch()
    except OSError as error:
        raise InputError(f"cannot write {output}: {ancestor}: {error.strerror}; choose another output path") from error
    probe.unlink()


def _find_descriptor(path: Path) -> int | None:
    """Return the open descriptor that `path` names, following symbolic links such as /dev/stdout."""
    if path == STANDARD_STREAM:
        return 1
    for _ in range(40):  # The kernel's limit on nested links.
        if match := _DESCRIPTOR_PATH.fullmatch(os.path.normpath(path.absolute())):
            return int(match[1])
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _reject_directory(path: Path) -> None:
    if path != STANDARD_STREAM and path.resolve().is_dir():
        raise InputError(f"{path} is a directory: give a file path for the output")
