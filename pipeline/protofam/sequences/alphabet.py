"""The amino acid alphabet and its background frequencies."""

import numpy as np

from protofam.arrays import IntArray

# In the order of parasail's matrices.
ALPHABET = "ARNDCQEGHILKMFPSTWYVBZX"
_RESIDUE_CODES = bytes.maketrans(ALPHABET.encode(), bytes(range(len(ALPHABET))))
# Per thousand residues (Robinson and Robinson 1991), as BLAST's statistics assume.
_BACKGROUND_COUNTS = np.array([78, 51, 45, 54, 19, 43, 63, 74, 22, 51, 90, 57, 22, 39, 52, 71, 58, 13, 32, 64])
BACKGROUND_FREQUENCIES = _BACKGROUND_COUNTS / _BACKGROUND_COUNTS.sum()


def encode_residues(sequence: str) -> IntArray:
    """Return each residue's index in ALPHABET, as uint8."""
    return np.frombuffer(sequence.encode().translate(_RESIDUE_CODES), np.uint8)


def generate_random_proteins(lengths: list[int], rng: np.random.Generator) -> list[str]:
    """Draw sequences of independent residues from the background frequencies."""
    residues, frequencies = list(ALPHABET[:20]), BACKGROUND_FREQUENCIES
    return ["".join(rng.choice(residues, length, p=frequencies)) for length in lengths]
