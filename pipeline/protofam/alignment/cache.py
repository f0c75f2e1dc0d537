"""The interface of alignment caches, and an in-memory implementation."""

from typing import Protocol

import numpy as np

from protofam.arrays import IntArray, StringArray

NOT_ALIGNED = -1
_GROWTH_ROWS = 1500


class AlignmentCache(Protocol):
    """Stores score matrices (rows, columns). A cache miss is NOT_ALIGNED."""

    def get_scores(self, rows: StringArray, columns: StringArray) -> IntArray: ...
    def put_scores(self, rows: StringArray, columns: StringArray, scores: IntArray) -> None: ...


class InMemoryAlignmentCache:
    """An AlignmentCache backed by one dense square matrix, which grows with the distinct sequences."""

    def __init__(self) -> None:
        self._indices: dict[str, int] = {}
        self._scores = np.empty((0, 0), np.int32)

    def _allocate_block(self, *axes: StringArray) -> tuple[IntArray, ...]:
        indices = [[self._indices.setdefault(sequence, len(self._indices)) for sequence in axis] for axis in axes]
        if (missing_count := len(self._indices) - len(self._scores)) > 0:
            self._scores = np.pad(self._scores, (0, missing_count + _GROWTH_ROWS), constant_values=NOT_ALIGNED)
        return np.ix_(*indices)

    def get_scores(self, rows: StringArray, columns: StringArray) -> IntArray:
        block = self._allocate_block(rows, columns)
        return self._scores[block]

    def put_scores(self, rows: StringArray, columns: StringArray, scores: IntArray) -> None:
        block = self._allocate_block(rows, columns)
        self._scores[block] = np.maximum(self._scores[block], scores)
