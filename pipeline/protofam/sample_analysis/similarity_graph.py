"""The similarity of two proteins, and the search for each protein's nearest neighbours."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.alignment.pairs import MAX_TRACEBACK_CELLS
from protofam.alignment.seed_index import SeedIndex, SeedParameters
from protofam.arrays import BoolArray, FloatArray, IntArray, split_by_cost
from protofam.auto.preparation import PreparedSequences
from protofam.parallel import map_in_threads
from protofam.sequences.packed import PackedSequences

# Of a related pair, against all proteins of the set.
MAX_EVALUE = 1e-3
# In nats. Biased composition and short repeats score about as high when one sequence is reversed.
_MIN_REVERSE_MARGIN = 7.0
# A high score from composition alone also varies more.
_MIN_REVERSE_RATIO = 1.5
# A pair above this similarity aligns over most of both lengths, and skips the reverse and coverage tests.
_CLOSE_SIMILARITY = 0.6
_NEIGHBOUR_COUNT = 8
# −ln E of a seed hit's diagonal, for the pair to be aligned.
_MIN_DIAGONAL_SIGNIFICANCE = 2.0
# By the highest number of indexed residues. A small set can afford the random matches of a more sensitive pattern.
_SEED_PATTERNS = ((4_000_000, "110100111"), (math.inf, SeedParameters.pattern))
_BATCH_RESIDUES = 20_000


def find_neighbours(
    sequences: PackedSequences, groups: IntArray, query_indices: IntArray, neighbour_count: int, aligner: Aligner
) -> tuple[IntArray, IntArray]:
    """Return the query and the target of each query's best seed hits, at most one in each group but its own."""
    pattern = next(pattern for limit, pattern in _SEED_PATTERNS if len(sequences.residues) <= limit)
    index = SeedIndex.build(sequences, groups, SeedParameters(pattern, max_per_family=1, max_hits=neighbour_count))

    def search_batch(batch: slice) -> tuple[IntArray, IntArray]:
        indices = query_indices[batch]
        rows, targets, scores = index.search(sequences.select(indices), groups[indices], aligner.table)
        search_spaces = sequences.lengths[indices[rows]] * sequences.lengths[targets]
        is_kept = -aligner.scoring.compute_log_evalue(scores, search_spaces) >= _MIN_DIAGONAL_SIGNIFICANCE
        return indices[rows[is_kept]], targets[is_kept]

    batches = split_by_cost(sequences.lengths[query_indices], _BATCH_RESIDUES)
    queries, targets = zip(*map_in_threads(search_batch, batches, aligner.threads), strict=True)
    return np.concatenate(queries), np.concatenate(targets)


@dataclass(frozen=True)
class SimilarityGraph:
    """The similarities within a set of sequences, computed on demand.

    Attributes:
        requires_coverage: Whether a related pair must align over more than half of both lengths. Two proteins
            that match different domains of a third then cannot both be related to it.
    """

    sequences: PreparedSequences
    aligner: Aligner
    requires_coverage: bool

    def find_edges(
        self, indices: IntArray, labels: IntArray, query_indices: IntArray
    ) -> tuple[IntArray, IntArray, FloatArray]:
        """Connect the sequences `indices[query_indices]` to their neighbours in `indices` that have other `labels`.

        Returns:
            The lower index, the higher index and the similarity of each distinct pair.
        """
        packed, size = self.sequences.packed.select(indices), len(self.sequences)
        pairs = indices[np.array(find_neighbours(packed, labels, query_indices, _NEIGHBOUR_COUNT, self.aligner))]
        first, second = np.divmod(np.unique(pairs.min(axis=0) * size + pairs.max(axis=0)), size)
        batches = split_by_cost(self.sequences.packed.lengths[first], _BATCH_RESIDUES * _NEIGHBOUR_COUNT)
        parts = map_in_threads(
            lambda batch: self.compute_similarities(first[batch], second[batch]), batches, self.aligner.threads
        )
        return first, second, np.concatenate([np.empty(0), *parts])

    def compute_similarities(self, first: IntArray, second: IntArray) -> FloatArray:
        """Return S(a, b) / sqrt(S(a, a) S(b, b)) for each related pair, and 0 for the others.

        The self-scores are those of the whole sequences, so an unaligned part lowers the similarity.
        """
        packed, self_scores, scoring = self.sequences.packed, self.sequences.self_scores, self.aligner.scoring
        scores = self.aligner.score_pairs(packed, packed, first, second)
        similarities = np.minimum(scores / np.sqrt(self_scores[first].astype(float) * self_scores[second]), 1)
        log_evalues = scoring.compute_log_evalue(scores, packed.lengths[first] * packed.lengths[second])
        is_related = log_evalues <= math.log(MAX_EVALUE / len(packed))
        is_distant = scores < _CLOSE_SIMILARITY * np.maximum(self_scores[first], self_scores[second])
        if len(pairs := np.flatnonzero(is_related & is_distant)):
            reverse_scores = self.aligner.score_pairs(packed, self._reversed, first[pairs], second[pairs])
            margin = _MIN_REVERSE_MARGIN / scoring.karlin_altschul[0]
            is_related[pairs] = scores[pairs] >= np.maximum(
                reverse_scores + margin, _MIN_REVERSE_RATIO * reverse_scores
            )
        if self.requires_coverage and len(pairs := np.flatnonzero(is_related & is_distant)):
            is_related[pairs] = self._is_covered(first[pairs], second[pairs])
        return np.where(is_related, similarities, 0)

    @cached_property
    def _reversed(self) -> PackedSequences:
        return self.sequences.packed.reverse()

    def _is_covered(self, first: IntArray, second: IntArray) -> BoolArray:
        """A pair that is too large to trace is judged by its lengths alone."""
        packed = self.sequences.packed
        lengths = packed.lengths[np.array([first, second])]
        is_covered: BoolArray = 2 * lengths.min(axis=0) > lengths.max(axis=0)
        pairs = np.flatnonzero(is_covered & (lengths.prod(axis=0) <= MAX_TRACEBACK_CELLS))
        hits = self.aligner.trace_pairs(packed, packed, first[pairs], second[pairs])
        spans = np.array([hits["query_end"] - hits["query_start"], hits["target_end"] - hits["target_start"]])
        is_covered[pairs] = (2 * spans > lengths[:, pairs]).all(axis=0)
        return is_covered
