"""File locks that keep two runs out of one output directory."""

import fcntl
import os
from functools import cache
from pathlib import Path

from protofam.errors import InputError


@cache
def acquire_lock(output_directory: Path, name: str) -> None:
    """Lock `work/<name>` until this process ends. The kernel releases it after a crash.

    Raises:
        InputError: If another process holds the lock.
    """
    path = output_directory / "work" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise InputError(f"another run is using {output_directory}: wait for it, or choose another directory") from None


@cache
def lock_output_directory(output_directory: Path) -> None:
    """Lock the directory, and delete the temporary files of killed runs.

    Snakemake's own lock only excludes runs that share its working directory.
    """
    acquire_lock(output_directory, "workflow.lock")
    for prefix in ("", "work/**/", "scores/**/", "evaluation/**/"):
        for temporary_path in output_directory.glob(f"{prefix}.*.partial"):
            temporary_path.unlink(missing_ok=True)
