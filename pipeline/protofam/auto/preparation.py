"""Prepares sequences for the search: masks purification tags, and computes per-sequence statistics."""

import re
from dataclasses import dataclass
from functools import reduce

import numpy as np

from protofam.arrays import BoolArray, FloatArray, IntArray
from protofam.native.loader import call_kernel
from protofam.sequences.alphabet import ALPHABET, BACKGROUND_FREQUENCIES, encode_residues
from protofam.sequences.packed import PackedSequences

# His, FLAG, Strep-II, HA, Myc, V5, S, T7, Xpress and Avi tags; thrombin, TEV and 3C protease sites.
_TAGS = (
    "HHHHHH", "DYKDDDDK", "DYKDHDGDYKDHDI", "WSHPQFEK", "YPYDVPDYA", "EQKLISEEDL", "GKPIPNPLLGLDST", "KETAAAKFERQHMDS",
    "MASMTGGQQMG", "DLYDDDDK", "GLNDIFEAQKIEWHE", "LVPRGS", "ENLYFQ", "LEVLFQGP",
)  # fmt: skip
# Vectors put up to 12 residues between their tags, and up to 8 between a tag and the terminus.
_TAG = "(?:" + "|".join(("H{6,}", *_TAGS[1:])) + ")"
_TAGGED_REGION = re.compile(f"(?:^.{{0,8}}?)?{_TAG}(?:.{{0,12}}?{_TAG})*(?:.{{0,8}}$)?")
_COMPOSITION_PSEUDOCOUNT = 10


def _build_word_table() -> IntArray:
    """Hash each tag's first six residues as `kernels.composition` expects."""
    table = np.full(1 << 12, -1, np.int32)
    for tag in _TAGS:
        word = reduce(lambda word, code: word << 5 | code, encode_residues(tag[:6]).tolist())
        slot = (word ^ word >> 13) % len(table)
        assert table[slot] < 0
        table[slot] = word
    return table


_TAG_WORDS = _build_word_table()


@dataclass(frozen=True)
class PreparedSequences:
    """Sequences as the search reads them.

    Attributes:
        packed: The sequences, with X in place of tags.
        self_scores: The sum of each sequence's positive scores against itself, at least 1.
        compositions: Square roots of the amino acid frequencies, shape (sequences, 20).
        has_tag: Whether a tag was masked.
    """

    packed: PackedSequences
    self_scores: IntArray
    compositions: FloatArray
    has_tag: BoolArray

    def __len__(self) -> int:
        return len(self.packed)

    def select(self, indices: IntArray) -> PreparedSequences:
        parts = (self.self_scores[indices], self.compositions[indices], self.has_tag[indices])
        return PreparedSequences(self.packed.select(indices), *parts)


def prepare_sequences(sequences: PackedSequences, table: IntArray) -> PreparedSequences:
    """Mask the tags of `sequences`, and compute their statistics under the substitution matrix `table`."""
    counts, has_tag = np.zeros((len(sequences), len(ALPHABET)), np.int32), np.empty(len(sequences), bool)
    call_kernel("composition.count_residues", sequences.residues, sequences.starts, _TAG_WORDS, counts, has_tag)
    if has_tag.any():
        sequences = PackedSequences(sequences.residues.copy(), sequences.starts)
    for index in np.flatnonzero(has_tag).tolist():
        text = sequences.get_string(index)
        masked = _TAGGED_REGION.sub(lambda region: "X" * len(region[0]), text)
        has_tag[index] = masked != text and masked.count("X") < len(text) - 4  # A peptide may be the tag itself.
        if has_tag[index]:
            residues = sequences.residues[sequences.starts[index] : sequences.starts[index + 1]]
            residues[:] = encode_residues(masked)
            counts[index] = np.bincount(residues, minlength=len(ALPHABET))
    frequencies = counts[:, :20] + (_COMPOSITION_PSEUDOCOUNT * BACKGROUND_FREQUENCIES).astype(np.float32)
    frequencies /= (sequences.lengths + _COMPOSITION_PSEUDOCOUNT)[:, None]
    self_scores = np.maximum(counts @ np.diag(table).clip(min=0).astype(np.int32), 1)
    return PreparedSequences(sequences, self_scores, np.sqrt(frequencies).astype(np.float32), has_tag)


def compute_distances(scores: IntArray | FloatArray, self_scores: IntArray) -> FloatArray:
    """Return d = 0.01 − ln(score / self-score), which estimates an evolutionary distance."""
    distances: FloatArray = 0.01 - np.log(np.clip(scores / self_scores, 1e-3, 1))
    return distances
