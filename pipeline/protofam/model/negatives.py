"""Tests whether a query resembles a known non-member more than its best family."""

from dataclasses import dataclass

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.alignment.seed_index import SeedIndex
from protofam.arrays import IntArray, expand_ranges, find_group_maxima
from protofam.auto.parameters import SearchParameters
from protofam.model.stored_sequences import StoredSequences
from protofam.sequences.packed import PackedSequences

# A query is aligned to every negative if there are at most this many. Otherwise it is aligned to its seed hits, and to
# this many negatives of its best family.
MAX_ALIGNED_NEGATIVES = 128


@dataclass(frozen=True)
class NegativeIndex:
    """The negatives must be sorted by their best family, and within it by descending significance."""

    negatives: StoredSequences
    seed_index: SeedIndex

    @classmethod
    def build(cls, negatives: StoredSequences, parameters: SearchParameters) -> NegativeIndex:
        return cls(negatives, SeedIndex.build(negatives.packed, np.arange(len(negatives)), parameters.seeds))

    def find_nearer(self, queries: PackedSequences, families: IntArray, scores: IntArray, aligner: Aligner) -> IntArray:
        """Return each query's best negative if that reaches its score against its family, and otherwise -1."""
        starts, ends = (np.searchsorted(self.negatives.labels, families + offset) for offset in (0, 1))
        if len(self.negatives) <= MAX_ALIGNED_NEGATIVES:
            starts[:], ends[:] = 0, len(self.negatives)
        counts = (ends - starts).clip(max=MAX_ALIGNED_NEGATIVES)
        seed_rows, seed_targets, _ = self.seed_index.search(queries, np.full(len(queries), -1), aligner.table)
        rows = np.append(np.repeat(np.arange(len(queries)), counts), seed_rows)
        targets = np.append(expand_ranges(starts, counts), seed_targets)
        negative_scores = aligner.score_pairs(queries, self.negatives.packed, rows, targets)
        best = find_group_maxima(rows, negative_scores)
        best, nearest = best[negative_scores[best] >= scores[rows[best]]], np.full(len(queries), -1)
        nearest[rows[best]] = targets[best]
        return nearest
