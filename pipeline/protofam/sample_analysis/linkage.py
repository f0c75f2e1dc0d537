"""Average linkage (UPGMA) without a distance matrix: similarities are computed on demand, for sampled members."""

import heapq
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np

from protofam.arrays import FloatArray, IntArray

# Maps the pairs (first[i], second[i]), with first[i] < second[i], to similarities from 0 (unrelated) to 1.
type SimilarityFunction = Callable[[IntArray, IntArray], FloatArray]

# A cluster is represented by at most this many members: those with the lowest indices.
SAMPLE_SIZE = 8
# Bounds the memory of each cache.
_MAX_CACHE_SIZE = 1 << 21


class Merge(NamedTuple):
    """The cluster whose lowest index is `second` joined the one whose lowest index is `first`."""

    first: int
    second: int
    distance: float


@dataclass
class AverageLinkage:
    """Clusters the items 0 to `item_count` - 1, which must be in pseudo-random order for the samples to be uniform.

    The distance of two clusters is −ln of the mean similarity of their samples. It is infinite unless more than half
    of those pairs are related, so that an item that resembles two unrelated clusters does not join them.
    """

    item_count: int
    compute_similarities: SimilarityFunction
    max_distance: float
    merges: list[Merge] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self._parents = list(range(self.item_count))
        self._samples: dict[int, tuple[int, ...]] = {item: (item,) for item in range(self.item_count)}
        self._similarities: dict[int, float] = {}

    def get_labels(self) -> IntArray:
        """Return the lowest index in each item's cluster."""
        return np.fromiter(map(self._find_root, range(self.item_count)), np.int64, self.item_count)

    def get_sampled_items(self) -> IntArray:
        return np.sort(np.fromiter((item for sample in self._samples.values() for item in sample), np.int64))

    def merge_along_edges(self, first: IntArray, second: IntArray, similarities: FloatArray) -> None:
        """Merge clusters that an edge connects, nearest first, up to `max_distance`. first[i] < second[i].

        The shortest edge between two clusters is a lower bound on their distance. So an edge is queued under its
        own length, and queued again under the distance of its clusters if that is higher.
        """
        self._cache_similarities((first * self.item_count + second).tolist(), similarities)
        is_short = (similarities > 0) & (similarities >= math.exp(-self.max_distance))
        lengths = [-math.log(similarity) for similarity in similarities[is_short].tolist()]
        queue = list(zip(lengths, first[is_short].tolist(), second[is_short].tolist(), strict=True))
        heapq.heapify(queue)
        distances: dict[tuple[tuple[int, ...], tuple[int, ...]], float] = {}
        while queue:
            bound, *items = heapq.heappop(queue)
            left, right = sorted(map(self._find_root, items))
            if left == right:
                continue
            samples = self._samples[left], self._samples[right]
            if (distance := distances.get(samples)) is None:
                if len(distances) >= _MAX_CACHE_SIZE:
                    distances.clear()
                distance = distances[samples] = self._compute_distance(*samples)
            if distance <= bound:
                self._parents[right] = left
                self._samples[left] = tuple(sorted(self._samples[left] + self._samples.pop(right))[:SAMPLE_SIZE])
                self.merges.append(Merge(left, right, bound))
            elif distance <= self.max_distance and distance < math.inf:
                heapq.heappush(queue, (distance, left, right))

    def _find_root(self, item: int) -> int:
        parents = self._parents
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    def _compute_distance(self, left: tuple[int, ...], right: tuple[int, ...]) -> float:
        keys = [min(pair) * self.item_count + max(pair) for pair in product(left, right)]
        values = [self._similarities[key] for key in keys if key in self._similarities]
        if missing_keys := [key for key in keys if key not in self._similarities]:
            similarities = self.compute_similarities(*np.divmod(np.array(missing_keys), self.item_count))
            self._cache_similarities(missing_keys, similarities)
            values += similarities.tolist()
        return -math.log(math.fsum(values) / len(values)) if 2 * values.count(0) < len(values) else math.inf

    def _cache_similarities(self, keys: Iterable[int], similarities: FloatArray) -> None:
        if len(self._similarities) >= _MAX_CACHE_SIZE:
            self._similarities.clear()
        self._similarities.update(zip(keys, similarities.tolist(), strict=True))
