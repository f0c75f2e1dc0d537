"""Thread parallelism for work that releases the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor


def count_threads(threads: int | None) -> int:
    return threads or os.process_cpu_count() or 1


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None
) -> Iterator[Result]:
    """Yield the results in order, with a bounded number of items in progress."""
    if (thread_count := count_threads(threads)) == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(thread_count) as executor:
        yield from executor.map(function, items, buffersize=2 * thread_count)
