"""The progress and the summary of `protofam run`: fewer than 40 lines for any number of jobs and samples."""

import heapq
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from protofam.io.tsv import read_records

MAX_SAMPLE_LINES = 12
MAX_WARNING_LINES = 6
_MAX_PROGRESS_LINES = 10
_LOG_TAIL_LINES = 18
_MAX_NAME_LENGTH = 32
_MAX_WARNING_LENGTH = 300
_SIGNAL_MESSAGES = ("Terminating processes on user request", "Will exit after finishing")
_COUNT_COLUMNS = ("proteins", "assigned", "related", "ambiguous", "no_family", "invalid")


class LogMonitor:
    """Shows the progress in Snakemake's log, and collects protofam's messages from it.

    Args:
        is_verbose: Show the whole log instead of the progress.

    Attributes:
        error: The first input error of a job.
        tail: The last non-empty lines of the log, up to the first failure.
    """

    def __init__(self, stream: TextIO, is_verbose: bool) -> None:
        self.warnings: dict[str, None] = {}
        self.error: str | None = None
        self.tail: deque[str] = deque(maxlen=_LOG_TAIL_LINES)
        self.is_stopped = False
        self._stream, self._is_verbose = stream, is_verbose
        self._bar = tqdm(
            file=stream, disable=is_verbose or None, leave=False, bar_format="{l_bar}{bar}| {n}/{total} jobs"
        )
        self._progress_line_count = 0
        self._has_failed = False

    def process_line(self, line: str) -> None:
        if self._is_verbose:
            print(line, file=self._stream, flush=True)
        self._has_failed |= line.startswith("Shutting down, this might take some time")
        if line.strip() and not self._has_failed:
            self.tail.append(line)
        if match := re.match(r"protofam: warning: (.*)", line):
            self.warnings[match[1]] = None
        elif match := re.match(r"protofam: error: (.*)", line):
            self.error = self.error or match[1]
        elif match := re.fullmatch(r"(?:local)?rule (\w+):", line):
            self._bar.set_description(match[1])
        elif match := re.fullmatch(r"total +(\d+)", line):
            self._show_progress(0, int(match[1]))
        elif match := re.fullmatch(r"(\d+) of (\d+) steps \(.*\) done", line):
            self._show_progress(int(match[1]), int(match[2]))
        elif line.startswith(_SIGNAL_MESSAGES) and not self.is_stopped:
            self.is_stopped = True
            if not self._is_verbose:
                self._bar.write(line, self._stream)

    def close(self) -> None:
        self._bar.close()

    def _show_progress(self, done_count: int, job_count: int) -> None:
        if not self._bar.disable:
            self._bar.n, self._bar.total = done_count, job_count
            self._bar.refresh()
        elif not self._is_verbose and done_count * (_MAX_PROGRESS_LINES - 1) >= self._progress_line_count * job_count:
            self._progress_line_count = done_count * (_MAX_PROGRESS_LINES - 1) // job_count + 1
            print(f"{done_count:,} of {job_count:,} jobs done", file=self._stream, flush=True)


def format_sample_table(path: Path) -> Iterator[str]:
    """Yield the lines of a table of sample_summary.tsv. If it is too long, the samples with most calls are shown."""
    samples = list(read_records(path))
    shown = samples
    if len(samples) > MAX_SAMPLE_LINES:
        shown = heapq.nlargest(MAX_SAMPLE_LINES, samples, key=lambda sample: int(sample["assigned"]))
    rows = [["sample", *_COUNT_COLUMNS, "expected wrong"]]
    rows += [[_shorten(sample["sample"], _MAX_NAME_LENGTH), *_format_sums([sample])] for sample in shown]
    if len(samples) > 1:
        rows.append([f"all {len(samples):,} samples", *_format_sums(samples)])
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(name_width), *map(str.rjust, cells, widths, strict=True)])
    if len(shown) < len(samples):
        yield f"These are the {len(shown)} samples with the most calls; {path.name} has all."


def read_provenance_warnings(path: Path) -> list[str]:
    """Return the warnings about the inputs, including those of jobs that an earlier run completed."""
    return list(json.loads(path.read_bytes())["warnings"])


def format_warnings(warnings: Iterable[str], location: str) -> Iterator[str]:
    distinct = list(dict.fromkeys(_shorten(warning, _MAX_WARNING_LENGTH) for warning in warnings))
    yield from distinct[:MAX_WARNING_LINES]
    if len(distinct) > MAX_WARNING_LINES:
        yield f"{len(distinct) - MAX_WARNING_LINES:,} more warnings are in {location}"


def _format_sums(samples: list[dict[str, str]]) -> list[str]:
    counts = [f"{sum(int(sample[column]) for sample in samples):,}" for column in _COUNT_COLUMNS]
    return [*counts, f"{sum(float(sample['expected_wrong']) for sample in samples):,.2f}"]


def _shorten(text: str, max_length: int) -> str:
    """Return one line without control characters. The end is kept, since names often differ only there."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= max_length else f"{text[: max_length // 2]}…{text[1 - max_length // 2 :]}"
