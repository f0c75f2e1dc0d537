"""Builds profile prototypes: a greedy cover of each family by centre sequences, and a profile around each centre."""

from typing import NamedTuple

import numpy as np
lazy from scipy.ndimage import maximum_filter1d

from protofam.alignment.pairs import MAX_TRACEBACK_CELLS, StripedModels
from protofam.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    compute_starts,
    expand_ranges,
    find_group_maxima,
    rank_within_groups,
)
from protofam.auto.parameters import SearchParameters
from protofam.auto.pssm import compute_pssm, compute_single_sequence_table
from protofam.sequences.packed import PackedSequences

# A member with this significance against a centre needs no profile of its own.
COVERED_SIGNIFICANCE = 15
MAX_PROFILES_PER_FAMILY = 256
# Past this many members of a family, a centre is aligned only to those that are still uncovered.
MAX_MEMBERS_PER_CENTRE = 512
MAX_PROFILE_COLUMNS = 4096
# The K of the K-approximation: the members that a profile averages, and the significance that they need.
MAX_DEPTH = 48
INCLUSION_SIGNIFICANCE = 4
ITERATION_COUNT = 2
# In a profile of at least MIN_MASKING_DEPTH members, a region that few of them align to is no evidence of the family.
MIN_OCCUPANCY = 0.3
MIN_MASKING_DEPTH = 5
_REGION_COLUMNS = 15


class CentrePairs(NamedTuple):
    """Each centre against members of its family. A centre against itself has infinite significance."""

    centres: IntArray
    members: IntArray
    significances: FloatArray

    def select(self, rows: IntArray | BoolArray) -> CentrePairs:
        return CentrePairs(self.centres[rows], self.members[rows], self.significances[rows])


def choose_centres(sequences: PackedSequences, labels: IntArray, parameters: SearchParameters) -> CentrePairs:
    """Make each family's first uncovered member a centre, until all are covered or the family has its limit.

    Args:
        labels: Ascending family indices from 0, without gaps.
    """
    sizes = np.bincount(labels)
    limits, starts = np.minimum(2 + 2 * sizes**0.75, MAX_PROFILES_PER_FAMILY), compute_starts(sizes)
    truncated = _truncate(sequences, np.arange(len(sequences)))
    models = _create_sequence_models(truncated, parameters)
    coverage = np.full(len(labels), -np.inf)
    rounds: list[CentrePairs] = []
    while len(uncovered := np.flatnonzero((coverage < COVERED_SIGNIFICANCE) & (limits[labels] > len(rounds)))):
        families, first = np.unique(labels[uncovered], return_index=True)
        centres, members = (
            np.repeat(uncovered[first], sizes[families]),
            expand_ranges(starts[families], sizes[families]),
        )
        is_needed = (members - starts[labels[members]] < MAX_MEMBERS_PER_CENTRE) | (
            coverage[members] < COVERED_SIGNIFICANCE
        )
        centres, members = centres[is_needed], members[is_needed]
        significances = _score_members(models, sequences, centres, members, centres != members, parameters)
        coverage[members] = np.maximum(coverage[members], significances)
        rounds.append(CentrePairs(centres, members, significances))
    pairs = CentrePairs(*map(np.concatenate, zip(*rounds, strict=True)))
    order = np.lexsort((-pairs.significances, pairs.centres))
    return pairs.select(order)


def find_best_centres(pairs: CentrePairs, is_tentative: BoolArray) -> tuple[IntArray, FloatArray]:
    """Return each member's most significant centre that is not tentative, and that significance."""
    best = find_group_maxima(pairs.members, np.where(is_tentative[pairs.centres], -np.inf, pairs.significances))
    return pairs.centres[best], pairs.significances[best]


def build_profiles(
    sequences: PackedSequences, pairs: CentrePairs, parameters: SearchParameters
) -> tuple[IntArray, IntArray, IntArray]:
    """Return the lengths, the scores and the conservation of one profile per centre, in ascending order of centre."""
    centres, members, significances = _sample_members(pairs)
    centre_indices, profiles = np.unique(centres, return_inverse=True)
    centre_sequences = _truncate(sequences, centre_indices)
    lengths, models = centre_sequences.lengths, _create_sequence_models(centre_sequences, parameters)
    # Only the start of a giant member is traced.
    targets = sequences.extract(
        sequences.starts[:-1], sequences.lengths.clip(max=MAX_TRACEBACK_CELLS // MAX_PROFILE_COLUMNS)
    )
    is_included = significances >= INCLUSION_SIGNIFICANCE
    for iteration in range(ITERATION_COUNT):
        if iteration:
            is_included |= (
                _score_members(models, sequences, profiles, members, ~is_included, parameters) >= INCLUSION_SIGNIFICANCE
            )
        depths = np.bincount(profiles[is_included])
        _, rows = models.trace_pairs(targets, profiles[is_included], members[is_included], with_rows=True)
        scores, occupancy = compute_pssm(rows, lengths, depths)
        models = StripedModels(scores, centre_sequences.starts, parameters.gap_open, parameters.gap_extend)
    for profile in np.flatnonzero(depths >= MIN_MASKING_DEPTH):
        columns = slice(*centre_sequences.starts[profile : profile + 2])
        is_rare = maximum_filter1d(occupancy[columns], _REGION_COLUMNS) < MIN_OCCUPANCY
        scores[columns][is_rare] = np.minimum(scores[columns][is_rare], -1)
    return lengths, scores, np.rint(1 + 254 * occupancy**3).astype(np.uint8)


def _sample_members(pairs: CentrePairs) -> CentrePairs:
    """Keep MAX_DEPTH members per centre: the nearest, or an even sample if more than that are significant."""
    ranks = rank_within_groups(pairs.centres)
    significant_counts = np.bincount(pairs.centres, pairs.significances >= INCLUSION_SIGNIFICANCE)[pairs.centres]
    steps = np.maximum(significant_counts / MAX_DEPTH, 1)
    is_kept = (ranks // steps > (ranks - 1) // steps) & (ranks // steps < MAX_DEPTH)
    return pairs.select(is_kept)


def _truncate(sequences: PackedSequences, indices: IntArray) -> PackedSequences:
    return sequences.extract(sequences.starts[indices], sequences.lengths[indices].clip(max=MAX_PROFILE_COLUMNS))


def _create_sequence_models(sequences: PackedSequences, parameters: SearchParameters) -> StripedModels:
    table = compute_single_sequence_table()
    return StripedModels(table, sequences.starts, parameters.gap_open, parameters.gap_extend, sequences.residues)


def _score_members(
    models: StripedModels,
    sequences: PackedSequences,
    model_indices: IntArray,
    members: IntArray,
    pair_mask: BoolArray,
    parameters: SearchParameters,
) -> FloatArray:
    """Return the significances of the pairs in `pair_mask`, and infinity for the others."""
    significances, model_indices, members = np.full(len(members), np.inf), model_indices[pair_mask], members[pair_mask]
    scores = models.score_pairs(sequences, model_indices, members)
    lengths = np.diff(models.starts)[model_indices]
    significances[pair_mask] = parameters.compute_significance(scores, lengths, sequences.lengths[members])
    return significances
