"""What the search knows of each family: its profiles, its members and its breadth."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from protofam.arrays import BoolArray, FloatArray, IntArray, compute_starts, expand_ranges

_MEMBER_FIELDS = ("members", "member_profiles")
_PROFILE_FIELDS = ("profile_lengths", "first_members", "is_tentative")
_COLUMN_FIELDS = ("scores", "conservation")


@dataclass(frozen=True)
class FamilyModels:
    """The models of some families. Members, profiles and columns are stored family by family.

    Attributes:
        families: The family indices, ascending. The next eight arrays have one row per family.
        member_counts, profile_counts: The sizes of each family's blocks.
        nearest_distances: The geometric mean distance of a member to its nearest other member; NaN for a singleton.
        max_distances: The distance of the widest pair; NaN for a singleton.
        identities: Percent identities of some members to their nearest other member, padded with -1.
        log_length_means, log_length_variances: Of the members.
        compositions: The mean of the members' `PreparedSequences.compositions`.
        members: Reference indices, grouped by their best profile.
        member_profiles: That profile, as an offset within the family.
        profile_lengths: Columns per profile.
        first_members: For each profile, the offset within the family at which its nearest members start.
        is_tentative: Whether a profile is centred on a tentative recruit among the unlabelled sequences.
        scores: The position-specific scores (columns, letters).
        conservation: The weight of each column in a hit's coverage, from 1 to 255.
    """

    families: IntArray
    member_counts: IntArray
    profile_counts: IntArray
    nearest_distances: FloatArray
    max_distances: FloatArray
    identities: IntArray
    log_length_means: FloatArray
    log_length_variances: FloatArray
    compositions: FloatArray
    members: IntArray
    member_profiles: IntArray
    profile_lengths: IntArray
    first_members: IntArray
    is_tentative: BoolArray
    scores: IntArray
    conservation: IntArray

    @cached_property
    def member_starts(self) -> IntArray:
        return compute_starts(self.member_counts)

    @cached_property
    def profile_starts(self) -> IntArray:
        return compute_starts(self.profile_counts)

    @cached_property
    def column_starts(self) -> IntArray:
        """The first column of each profile."""
        return compute_starts(self.profile_lengths)

    @cached_property
    def profile_families(self) -> IntArray:
        return np.repeat(self.families, self.profile_counts).astype(np.int64)

    @cached_property
    def mean_composition(self) -> FloatArray:
        mean: FloatArray = np.average(self.compositions, axis=0, weights=self.member_counts).astype(np.float32)
        return mean

    def _get_block_starts(self, name: str) -> IntArray:
        if name in _MEMBER_FIELDS:
            return self.member_starts
        if name in _PROFILE_FIELDS:
            return self.profile_starts
        return self.column_starts[self.profile_starts] if name in _COLUMN_FIELDS else np.arange(len(self.families) + 1)


def merge_family_models(parts: Sequence[FamilyModels]) -> FamilyModels:
    """Combine the models of `parts`. Where several have a family, the last one replaces the others."""
    families = np.concatenate([part.families for part in parts])
    sources = np.repeat(np.arange(len(parts)), [len(part.families) for part in parts])
    offsets = expand_ranges(np.zeros(len(parts), int), np.bincount(sources, minlength=len(parts)))
    chosen = len(families) - 1 - np.unique(families[::-1], return_index=True)[1]
    # Runs of consecutive families are copied whole.
    runs = np.split(chosen, np.flatnonzero((np.diff(chosen) != 1) | (np.diff(sources[chosen]) != 0)) + 1)
    arrays = {}
    for field in fields(FamilyModels):
        starts = [part._get_block_starts(field.name) for part in parts]
        blocks = []
        for run in runs:
            source, first, last = sources[run[0]], offsets[run[0]], offsets[run[-1]]
            blocks.append(getattr(parts[source], field.name)[starts[source][first] : starts[source][last + 1]])
        arrays[field.name] = np.concatenate(blocks)
    return FamilyModels(**arrays)
