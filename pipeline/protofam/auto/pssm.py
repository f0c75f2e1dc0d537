"""Position-specific scoring matrices from multiple alignments, as in PSI-BLAST (Altschul et al. 1997)."""

from functools import cache
from itertools import pairwise

import numpy as np
lazy from scipy.ndimage import uniform_filter1d
lazy from scoring_matrices.lib import ScoringMatrix

from protofam.arrays import FloatArray, IntArray, compute_reproducible_matmul, compute_starts
from protofam.native.loader import call_kernel
from protofam.sequences.alphabet import ALPHABET

PSEUDOCOUNT = 20
UNITS_PER_BIT = 4
_AMBIGUOUS_SCORE = -2
_BIAS_WINDOW = 101
_TOLERATED_BIAS = 1.1


@cache
def load_substitution_odds() -> tuple[FloatArray, FloatArray]:
    """Return the odds ratios (20, 20) of PFASUM43 (Keul et al. 2017), and the background frequencies they imply."""
    matrix = ScoringMatrix.from_name("PFASUM43")
    third_bits = np.array([[matrix[row, column] for column in ALPHABET[:20]] for row in ALPHABET[:20]])
    odds = 2 ** (third_bits / 3)
    return odds, np.linalg.solve(odds, np.ones(20))


def compute_pssm(
    rows: IntArray, lengths: IntArray, row_counts: IntArray, corrects_bias: bool = True
) -> tuple[IntArray, FloatArray]:
    """Return the int8 scores (columns, letters) and the occupancy (columns,) of consecutive multiple alignments.

    A score is log2((α f + β g) / (α + β) / p): f is the weighted frequency, g its expectation under the substitution
    matrix, p the background, β is PSEUDOCOUNT, and α + 1 the alignment's mean number of distinct residues per column.

    Args:
        rows: The residues of each alignment, row by row.
        lengths, row_counts: The shape of each alignment.
        corrects_bias: Whether to remove what a residue would score anywhere in a region of biased composition.
    """
    starts, (odds, background) = compute_starts(lengths), load_substitution_odds()
    frequencies, depths = np.zeros((starts[-1], 20)), np.zeros((starts[-1], 2))
    scratch = (np.zeros(20, np.int32), np.zeros((2, row_counts.max())))
    call_kernel("pssm.count_columns", rows, compute_starts(lengths * row_counts), starts, *scratch, frequencies, depths)
    occupancy, diversity = depths.T
    alpha = np.repeat(np.maximum(np.add.reduceat(diversity, starts[:-1]) / lengths - 1, 0), lengths)[:, None]
    mixed = alpha * frequencies / background + PSEUDOCOUNT * compute_reproducible_matmul(frequencies, odds)
    table = np.full((starts[-1], len(ALPHABET)), _AMBIGUOUS_SCORE, np.int8)
    ratios = np.maximum(mixed / (alpha + PSEUDOCOUNT), 1e-3)
    if corrects_bias:
        ratios /= _compute_local_bias(ratios, starts)
    table[:, :20] = np.rint(UNITS_PER_BIT * np.log2(ratios))
    table[diversity == 0] = _AMBIGUOUS_SCORE
    return table, occupancy


def _compute_local_bias(ratios: FloatArray, starts: IntArray) -> FloatArray:
    """Return the factor (columns, 20) by which a residue's mean odds ratio around a column exceeds _TOLERATED_BIAS.

    Where that mean is 1 for every residue, λ holds for queries of any composition.
    """
    biases = np.empty_like(ratios)
    for start, stop in pairwise(starts.tolist()):
        excess = uniform_filter1d(ratios[start:stop] - 1, _BIAS_WINDOW, axis=0, mode="constant")
        biases[start:stop] = np.maximum((1 + excess) / _TOLERATED_BIAS, 1)
    return biases


@cache
def compute_single_sequence_table() -> IntArray:
    """Return the scores (letters, letters) of a profile of one sequence."""
    return compute_pssm(
        np.arange(len(ALPHABET), dtype=np.uint8), np.array([len(ALPHABET)]), np.array([1]), corrects_bias=False
    )[0]
