"""Selects a bounded number of rows, spread over the samples and the families."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter
from typing import NamedTuple

from protofam.report.inputs import Row


class RankedRow(NamedTuple):
    """A row of predictions.tsv. `sort_key` ascends from the most probable row."""

    sort_key: tuple[float, float, int]
    row_index: int
    cells: Row


@dataclass
class RowSelector:
    """Keeps at most `max_count` rows of a stream, in memory proportional to that count.

    Samples and families take turns: the best row of each precedes the second row of any. Within a sample, the best
    row of each family precedes the second row of any family, and likewise within a family. So one abundant family
    or one large sample cannot displace the others.
    """

    max_count: int
    _buffer: list[RankedRow] = field(default_factory=list)

    def add_row(self, row_index: int, row: Row) -> None:
        sort_key = (-float(row["probability"] or 0), -float(row["score"] or 0), row_index)
        self._buffer.append(RankedRow(sort_key, row_index, row))
        if len(self._buffer) >= 3 * self.max_count:
            self._buffer = self.select_rows()

    def select_rows(self) -> list[RankedRow]:
        """Return the selected rows by priority: every prefix is spread in the same way."""
        rows = sorted(self._buffer, key=attrgetter("sort_key"))
        rows = _sort_by_keys(rows, _count_predecessors((row.cells["sample"], row.cells["best_family"]) for row in rows))
        sample_ranks = _count_predecessors(row.cells["sample"] for row in rows)
        family_ranks = _count_predecessors(row.cells["best_family"] for row in rows)
        priorities = zip(map(min, sample_ranks, family_ranks, strict=True), sample_ranks, strict=True)
        return _sort_by_keys(rows, priorities)[: self.max_count]


def _sort_by_keys(rows: list[RankedRow], keys: Iterable[object]) -> list[RankedRow]:
    return [row for _, row in sorted(zip(keys, rows, strict=True), key=itemgetter(0))]


def _count_predecessors(keys: Iterable[Hashable]) -> list[int]:
    """Return, for each key, the number of equal keys before it."""
    counts: Counter[Hashable] = Counter()
    ranks = []
    for key in keys:
        ranks.append(counts[key])
        counts[key] += 1
    return ranks
