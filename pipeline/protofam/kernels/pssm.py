"""Position-specific scores from multiple alignments, as in PSI-BLAST (Altschul et al. 1997)."""

from protofam.arrays import AnyArray
from protofam.native.intrinsics import kernel

AMINO_ACIDS = 20


@kernel
def compute_henikoff_weights(rows: AnyArray, length: int, counts: AnyArray, weights: AnyArray) -> float:
    """Write position-based sequence weights (Henikoff and Henikoff 1994), per aligned residue of each row."""
    row_count = len(rows) // length
    for row in range(row_count):
        weights[0, row] = weights[1, row] = 0
    for column in range(length):
        for letter in range(AMINO_ACIDS):
            counts[letter] = 0
        distinct = 0
        for row in range(row_count):
            letter = rows[row * length + column]
            if letter < AMINO_ACIDS:
                distinct += counts[letter] == 0
                counts[letter] += 1
        for row in range(row_count):
            letter = rows[row * length + column]
            if letter < AMINO_ACIDS:
                weights[0, row] += 1 / (distinct * counts[letter])
                weights[1, row] += 1
    total = 0.0
    for row in range(row_count):
        weights[0, row] /= weights[1, row] + 20
        total += weights[0, row]
    return total


@kernel
def count_columns(
    rows: AnyArray,
    row_starts: AnyArray,
    starts: AnyArray,
    counts: AnyArray,
    weights: AnyArray,
    frequencies: AnyArray,
    depths: AnyArray,
) -> int:
    """Write weighted residue `frequencies` (columns, 20), and `depths` (columns, 2): occupancy and diversity.

    Alignment p has the columns `starts[p]:starts[p + 1]` and the residues `rows[row_starts[p]:row_starts[p + 1]]`.
    Occupancy is the fraction of the rows that have a residue, by count or by weight, whichever is lower. Diversity is
    the number of distinct residues.
    """
    for profile in range(len(starts) - 1):
        start, length = starts[profile], starts[profile + 1] - starts[profile]
        alignment = rows[row_starts[profile] : row_starts[profile + 1]]
        total = compute_henikoff_weights(alignment, length, counts, weights)
        for column in range(length):
            observed, present, distinct, present_count = frequencies[start + column], 0.0, 0, 0
            for row in range(len(alignment) // length):
                letter = alignment[row * length + column]
                if letter < AMINO_ACIDS:
                    distinct += observed[letter] == 0
                    observed[letter] += weights[0, row]
                    present += weights[0, row]
                    present_count += 1
            if present > 0:
                for letter in range(AMINO_ACIDS):
                    observed[letter] /= present
                # The rows that alone fill some columns have inflated weights.
                occupancy = min(present / total, present_count * length / len(alignment))
                depths[start + column, 0], depths[start + column, 1] = occupancy, distinct
    return 0
