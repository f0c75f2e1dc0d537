"""The sequences that a model contains."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protofam.arrays import IntArray, StringArray, compute_starts, make_string_array
from protofam.sequences.packed import PackedSequences


@dataclass(frozen=True)
class StoredSequences:
    """Sequences with their ids and family indices; -1 is no family. `residues` index into ALPHABET."""

    ids: StringArray
    lengths: IntArray
    residues: IntArray
    labels: IntArray

    @classmethod
    def pack(cls, ids: StringArray, sequences: StringArray, labels: IntArray | None = None) -> StoredSequences:
        packed = PackedSequences.from_strings(sequences)
        return cls(ids, packed.lengths, packed.residues, np.full(len(ids), -1) if labels is None else labels)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def packed(self) -> PackedSequences:
        return PackedSequences(self.residues, compute_starts(self.lengths))

    def unpack(self) -> StringArray:
        return make_string_array(self.packed.to_strings())
