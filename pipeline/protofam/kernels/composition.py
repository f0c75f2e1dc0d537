"""Per-sequence counts."""

import numpy as np

from protofam.arrays import AnyArray
from protofam.native.intrinsics import kernel, view_elements

# A word is this many residues of 5 bits each.
WORD_MASK = (1 << 5 * 6) - 1


@kernel
def count_residues(residues: AnyArray, starts: AnyArray, words: AnyArray, counts: AnyArray, has_word: AnyArray) -> int:
    """Add to `counts` (sequences, letters), and flag the sequences that contain a six-residue word of `words`.

    `words` is a hash table: a word w is stored at `(w ^ w >> 13) % len(words)`; its length is a power of two.
    """
    codes, table, slot_mask = view_elements(residues), view_elements(words), len(words) - 1
    for sequence in range(len(starts) - 1):
        word, is_found, row = np.int64(0), False, view_elements(counts[sequence])
        for position in range(starts[sequence], starts[sequence + 1]):
            row[codes[position]] += 1
            word = (word << 5 | np.int64(codes[position])) & WORD_MASK
            is_found |= table[(word ^ word >> 13) & slot_mask] == word
        has_word[sequence] = is_found
    return 0
