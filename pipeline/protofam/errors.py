"""The exception for invalid input, the logger, and message formatting."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

log = logging.getLogger("protofam")


class InputError(ValueError):
    """An invalid file or setting. The message names the location, the cause and a remedy."""


def format_truncated_list(items: Iterable[object], max_count: int = 5) -> str:
    """Join the first `max_count` items, and count the rest: "a, b and 3 more"."""
    texts = [str(item) for item in items]
    suffix = f" and {len(texts) - max_count:,} more" if len(texts) > max_count else ""
    return ", ".join(texts[:max_count]) + suffix


def warn_about(problem: str, names: Iterable[object]) -> None:
    """Log one warning with the count and the first 100 of `names`, unless `names` is empty."""
    if listed := list(names):
        log.warning(f"{problem} ({len(listed):,}): {format_truncated_list(listed, 100)}")


@contextmanager
def collect_warnings(*, suppress: bool = False) -> Iterator[list[str]]:
    """Yield a list that receives the logger's warnings. With `suppress`, no message reaches a handler."""
    messages: list[str] = []

    def filter_record(record: logging.LogRecord) -> bool:
        if record.levelno == logging.WARNING:
            messages.append(record.getMessage())
        return not suppress

    log.filters.insert(0, filter_record)
    try:
        yield messages
    finally:
        log.removeFilter(filter_record)
