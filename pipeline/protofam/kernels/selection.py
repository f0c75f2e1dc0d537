"""Selection of the highest scores."""

import numpy as np

from protofam.arrays import AnyArray
from protofam.native.intrinsics import kernel


@kernel
def insert_ranked(items: AnyArray, keys: AnyArray, count: int, item: int, key: int) -> int:
    """Insert into lists that are sorted by descending key and bounded by their length; return the new count."""
    if count == len(items) and key <= keys[count - 1]:
        return count
    index = min(count, len(items) - 1)
    while index > 0 and keys[index - 1] < key:
        items[index], keys[index] = items[index - 1], keys[index - 1]
        index -= 1
    items[index], keys[index] = item, key
    return min(count + 1, len(items))


@kernel
def select_profiles(
    scores: AnyArray,
    offsets: AnyArray,
    groups: AnyArray,
    excluded_groups: AnyArray,
    thresholds: AnyArray,
    min_count: int,
    keys: AnyArray,
    selected: AnyArray,
) -> int:
    """Write to `selected` (queries, limit), which holds -1, each query's profiles by descending 16 x score - offset.

    Past the first `min_count`, a profile must reach the query's threshold. Profiles of its excluded group are skipped.
    """
    for query in range(len(scores)):
        count, row, lowest = 0, scores[query], np.int64(-1 << 31)
        for profile in range(len(row)):
            key = 16 * np.int64(row[profile]) - offsets[profile]
            if key > lowest and groups[profile] != excluded_groups[query]:
                count = insert_ranked(selected[query], keys, count, profile, key)
                if count >= min_count:
                    lowest = min(keys[min_count - 1], thresholds[query] - 1)
                if count == len(keys):
                    lowest = max(lowest, keys[count - 1])
        for rank in range(min_count, count):
            if keys[rank] < thresholds[query]:
                selected[query, rank] = -1
    return 0
