"""Dissimilarity measures and z-scores from Smith-Waterman scores."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.alignment.scoring import Scoring
from protofam.arrays import FloatArray, IntArray, StringArray, get_lengths, iter_row_chunks

# Of a Gumbel distribution with unit scale.
GUMBEL_STANDARD_DEVIATION = np.pi / np.sqrt(6)


class SequenceSizes(NamedTuple):
    """The per-sequence terms of the measures."""

    lengths: IntArray
    self_scores: IntArray

    def select(self, index: IntArray | slice | tuple[slice, None]) -> SequenceSizes:
        return SequenceSizes(self.lengths[index], self.self_scores[index])


def compute_sizes(sequences: StringArray, aligner: Aligner) -> SequenceSizes:
    return SequenceSizes(get_lengths(sequences), aligner.compute_self_scores(sequences))


def _compute_significance(scores: IntArray, a: SequenceSizes, b: SequenceSizes, scoring: Scoring) -> FloatArray:
    """Return 1 − k(a, b) / √(k(a, a) k(b, b)), with k = g / (g + 5) and g = softplus(−ln E − 2)."""

    def compute_similarity(pair_scores: IntArray, search_space: IntArray) -> FloatArray:
        excess: FloatArray = np.logaddexp(0, -scoring.compute_log_evalue(pair_scores, search_space) - 2)
        return excess / (excess + 5)

    norms = np.sqrt(compute_similarity(a.self_scores, a.lengths**2) * compute_similarity(b.self_scores, b.lengths**2))
    dissimilarities: FloatArray = np.maximum(1 - compute_similarity(scores, a.lengths * b.lengths) / norms, 0)
    return dissimilarities


MEASURES: frozendict[str, Callable[[IntArray, SequenceSizes, SequenceSizes, Scoring], FloatArray]] = frozendict({
    "significance": _compute_significance,
    "distance": lambda scores, a, b, _: a.self_scores + b.self_scores - 2.0 * scores,
    "cosine": lambda scores, a, b, _: 1 - scores / np.sqrt(np.maximum(1.0 * a.self_scores * b.self_scores, 1)),
    "reciprocal": lambda scores, *_: 1 / (1.0 + scores),
})  # fmt: skip


def compute_dissimilarities(
    measure: str, scores: IntArray, row_sizes: SequenceSizes, column_sizes: SequenceSizes, scoring: Scoring
) -> FloatArray:
    """Convert raw `scores` (rows, columns) to float32 dissimilarities under `MEASURES[measure]`."""
    result = np.empty(scores.shape, np.float32)
    for row_slice in iter_row_chunks(*scores.shape):
        result[row_slice] = MEASURES[measure](
            scores[row_slice], row_sizes.select((row_slice, None)), column_sizes, scoring
        )
    return result


def compute_z_scores(scores: IntArray, row_lengths: IntArray, column_lengths: IntArray, scoring: Scoring) -> FloatArray:
    """Standardize raw `scores` (rows, columns) under the Gumbel null model: (−ln E − Euler's constant) / (π / √6)."""
    result = np.empty(scores.shape, np.float32)
    for row_slice in iter_row_chunks(*scores.shape):
        log_evalues = scoring.compute_log_evalue(scores[row_slice], row_lengths[row_slice, None] * column_lengths)
        result[row_slice] = (-log_evalues - np.euler_gamma) / GUMBEL_STANDARD_DEVIATION
    return result
