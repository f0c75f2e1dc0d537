"""Plain implementations that the kernels are tested against, and inputs for them."""

import numpy as np
from Bio.Align import PairwiseAligner, substitution_matrices
from synthetic_data import mutate_sequence

from protofam.arrays import make_string_array
from protofam.sequences.alphabet import ALPHABET, encode_residues, generate_random_proteins


def create_reference_aligner(scoring):
    return PairwiseAligner(
        mode="local",
        substitution_matrix=substitution_matrices.load(scoring.matrix.upper()),
        open_gap_score=-scoring.gap_open - scoring.gap_extend,
        extend_gap_score=-scoring.gap_extend,
    )


def generate_mixed_proteins(rng, count=90):
    """Return `count` / 2 random proteins, followed by a relative of each."""
    proteins = generate_random_proteins(rng.integers(1, 200, count // 2).tolist(), rng)
    return make_string_array(proteins + [mutate_sequence(protein, 0.15, rng) or "A" for protein in proteins])


def generate_profile(consensus, rng):
    """Return random int8 scores (columns, letters) that favour `consensus`."""
    profile = rng.integers(-12, 3, (len(consensus), len(ALPHABET)), np.int8)
    profile[np.arange(len(consensus)), encode_residues(consensus)] = rng.integers(1, 12, len(consensus))
    return profile


def compute_gapped_score(profile, sequence, gap_open, gap_extend):
    """Return the local score by Gotoh's recurrences."""
    best, cells, vertical_gaps = 0, [0] * (len(sequence) + 1), [-np.inf] * len(sequence)
    for scores in profile[:, encode_residues(sequence)].tolist():
        row, horizontal_gap = [0], -np.inf
        for index, score in enumerate(scores):
            vertical_gaps[index] = max(vertical_gaps[index], cells[index + 1] - gap_open) - gap_extend
            horizontal_gap = max(horizontal_gap, row[-1] - gap_open) - gap_extend
            row.append(max(0, cells[index] + score, vertical_gaps[index], horizontal_gap))
        best, cells = max(best, *row), row
    return best


def compute_ungapped_score(profile, sequence, stride=1):
    """Return the best ungapped score that ends in every `stride`-th column, with cells that saturate at 255."""
    best, cells = 0, np.zeros(len(sequence) + 1, int)
    for column, scores in enumerate(profile[:, encode_residues(sequence)], 1):
        cells[1:] = (cells[:-1] + scores).clip(0, 255)
        if column % stride == 0:
            best = max(best, cells.max())
    return best
