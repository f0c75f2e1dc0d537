"""Finds the references that share spaced seeds with a query, in time independent of the number of families."""

from dataclasses import dataclass, replace

import numpy as np

from protofam.arrays import BoolArray, IntArray, rank_within_groups
from protofam.native.loader import call_kernel
from protofam.sequences.alphabet import ALPHABET
from protofam.sequences.packed import PackedSequences

_UNKNOWN = 15
_MAX_BUCKET_BITS = 26


@dataclass(frozen=True)
class SeedParameters:
    """The seeds and the limits of a search.

    Attributes:
        pattern: 1 where the reduced letters must match; at most 16 positions.
        letter_groups: The reduced alphabet, as space-separated groups of amino acids.
        max_bucket_size: Entries read per seed, which bounds the time on redundant references.
        shortlist_size: References per query, by seed matches, whose best diagonal may be scored.
        max_per_family, max_hits: Limits on the references returned per query.
    """

    pattern: str = "11101100111"
    letter_groups: str = "A ST C DN EQ KR G H ILVM FYW P"
    max_bucket_size: int = 512
    shortlist_size: int = 96
    max_per_family: int = 3
    max_hits: int = 10

    def encode(self) -> tuple[IntArray, int, int]:
        """Return the reduced code of each letter, the bit mask of the pattern, and its span."""
        codes = {letter: code for code, group in enumerate(self.letter_groups.split()) for letter in group}
        reduction = np.array([codes.get(letter, _UNKNOWN) for letter in ALPHABET], np.uint8)
        return reduction, int(self.pattern.replace("1", "f"), 16), len(self.pattern)


@dataclass(frozen=True)
class SeedIndex:
    """A hash table of seeds; bucket b holds `entries[bucket_starts[b]:bucket_starts[b + 1]]`."""

    parameters: SeedParameters
    references: PackedSequences
    labels: IntArray
    bucket_bits: int
    bucket_starts: IntArray
    entries: IntArray

    @classmethod
    def build(cls, references: PackedSequences, labels: IntArray, parameters: SeedParameters) -> SeedIndex:
        """Index the references. A bucket lists the families in turns, so an overflow hides no small family."""
        seed_count, order = len(references.residues), np.argsort(rank_within_groups(labels), kind="stable")
        bits = min(max(seed_count.bit_length(), 16), _MAX_BUCKET_BITS)
        bucket_starts, entries = np.zeros((1 << bits) + 2, np.uint32), np.empty(seed_count, np.int64)
        hashes = np.empty(references.lengths.max() + 1, np.uint64)
        sequences = (references.residues, references.starts, order.astype(np.int64))
        call_kernel("seeds.build_index", *sequences, *parameters.encode(), bits, hashes, bucket_starts, entries)
        return cls(parameters, references, labels.astype(np.int64), bits, bucket_starts, entries)

    def exclude(self, is_excluded: BoolArray) -> SeedIndex:
        """Return a view of the index that does not find the references of the mask."""
        return replace(self, labels=np.where(is_excluded, -1, self.labels))

    def search(
        self, queries: PackedSequences, excluded_families: IntArray, table: IntArray
    ) -> tuple[IntArray, IntArray, IntArray]:
        """Return the query, the reference and the ungapped diagonal score of each hit, best first per query.

        Args:
            excluded_families: For each query, a family whose references are skipped, or -1.
            table: The substitution matrix, as int8.
        """
        parameters = self.parameters
        results = np.full((len(queries), 2, parameters.max_hits), -1, np.int64)
        call_kernel(
            "seeds.search_index",
            *(queries.residues, queries.starts, excluded_families.astype(np.int64)),
            *(self.references.residues, self.references.starts, self.labels, *parameters.encode()),
            *(self.bucket_bits, self.bucket_starts, self.entries, parameters.max_bucket_size, table),
            np.empty(queries.lengths.max(initial=0) + 1, np.uint64),
            *(np.zeros((len(self.labels), 3), np.int32), np.empty(len(self.labels), np.int64)),
            *(np.zeros(self.labels.max(initial=0) + 1, np.int32), parameters.max_per_family),
            *(np.empty((2, parameters.shortlist_size), np.int64), results),
        )
        rows, ranks = np.nonzero(results[:, 0] >= 0)
        return rows, results[rows, 0, ranks], results[rows, 1, ranks]
