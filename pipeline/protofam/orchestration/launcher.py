"""Runs Snakemake in this process, with its log in a file.

Without a child process, signals reach Snakemake directly, and the locks end when it does.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

lazy from snakemake.cli import main as snakemake_main

_POLL_SECONDS = 0.1


def run_snakemake(arguments: Sequence[str], log_path: Path, on_line: Callable[[str], object]) -> int:
    """Return Snakemake's exit status.

    Standard error, also that of the jobs, is appended to `log_path`. `on_line` receives each new line on another
    thread, and must not write to file descriptor 2. Standard output is untouched.
    """
    log_path.parent.mkdir(parents=True, exist_ok=True)
    log_path.touch()
    with _follow_file(log_path, on_line), _redirect_standard_error(log_path):
        try:
            snakemake_main(list(arguments))
        except SystemExit as exit_request:
            if not isinstance(exit_request.code, str):
                return exit_request.code or 0
            print(exit_request.code, file=sys.stderr)
    return 1


@contextmanager
def _redirect_standard_error(path: Path) -> Iterator[None]:
    original_descriptor = os.dup(2)
    with path.open("ab") as handle:
        os.dup2(handle.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(original_descriptor, 2)
        os.close(original_descriptor)


@contextmanager
def _follow_file(path: Path, on_line: Callable[[str], object]) -> Iterator[None]:
    """Report the lines that are appended to `path`. Unlike a pipe, a file cannot block or break a job."""
    stop_event = Event()

    def read_lines() -> None:
        partial_line, is_stopped = b"", False
        while not is_stopped:
            is_stopped = stop_event.wait(_POLL_SECONDS)
            *lines, partial_line = (partial_line + handle.read()).split(b"\n")
            for line in lines:
                on_line(line.decode(errors="replace"))

    with path.open("rb") as handle:
        handle.seek(0, os.SEEK_END)
        thread = Thread(target=read_lines)
        thread.start()
        try:
            yield
        finally:
            stop_event.set()
            thread.join()
