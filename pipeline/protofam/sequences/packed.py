"""Sequences as one array of residue codes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from protofam.arrays import IntArray, compute_starts
from protofam.sequences.alphabet import ALPHABET, encode_residues

_LETTERS = bytes.maketrans(bytes(range(len(ALPHABET))), ALPHABET.encode())


@dataclass(frozen=True)
class PackedSequences:
    """Sequence i is `residues[starts[i]:starts[i + 1]]`, as indices into ALPHABET."""

    residues: IntArray
    starts: IntArray

    @classmethod
    def from_strings(cls, sequences: Iterable[str]) -> PackedSequences:
        strings = list(sequences)
        return cls(
            encode_residues("".join(strings)), compute_starts(np.fromiter(map(len, strings), np.int64, len(strings)))
        )

    @classmethod
    def concatenate(cls, parts: Iterable[PackedSequences]) -> PackedSequences:
        residues, lengths = zip(*((part.residues, part.lengths) for part in parts), strict=True)
        return cls(np.concatenate(residues), compute_starts(np.concatenate(lengths)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def lengths(self) -> IntArray:
        return np.diff(self.starts)

    def get_string(self, index: int) -> str:
        return self.residues[self.starts[index] : self.starts[index + 1]].tobytes().translate(_LETTERS).decode()

    def to_strings(self) -> list[str]:
        text = self.residues.tobytes().translate(_LETTERS).decode()
        return [text[start:end] for start, end in pairwise(self.starts.tolist())]

    def select(self, indices: IntArray) -> PackedSequences:
        return self.extract(self.starts[indices], self.lengths[indices])

    def extract(self, offsets: IntArray, lengths: IntArray) -> PackedSequences:
        """Return the ranges of `residues` that start at `offsets`."""
        data = self.residues.data
        joined = b"".join(
            [data[start:end] for start, end in zip(offsets.tolist(), (offsets + lengths).tolist(), strict=True)]
        )
        return PackedSequences(np.frombuffer(joined, np.uint8), compute_starts(lengths))

    def reverse(self) -> PackedSequences:
        """Return each sequence read backwards."""
        backwards = PackedSequences(np.ascontiguousarray(self.residues[::-1]), self.starts[-1] - self.starts[::-1])
        return backwards.select(np.arange(len(self))[::-1])
