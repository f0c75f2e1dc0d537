"""Fits the models of families. A family's model depends on its own members alone, so the work can be split freely."""

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.arrays import (
    FloatArray,
    IntArray,
    compute_group_maxima,
    compute_starts,
    expand_ranges,
    find_group_maxima,
    rank_within_groups,
    split_by_cost,
)
from protofam.auto.family_models import FamilyModels, merge_family_models
from protofam.auto.members import Members
from protofam.auto.parameters import SearchParameters
from protofam.auto.preparation import PreparedSequences, compute_distances
from protofam.auto.profiles import build_profiles, choose_centres, find_best_centres
from protofam.parallel import map_in_threads

# A family's breadth is measured from its first PIVOT_COUNT members to its first PARTNER_COUNT.
PIVOT_COUNT = 8
PARTNER_COUNT = 24
# The variance of a family's log length shrinks toward this value, with the weight of two members.
_PRIOR_LOG_LENGTH_VARIANCE = 0.15
_RESIDUES_PER_TASK = 60_000


def fit_families(members: Members, families: IntArray, parameters: SearchParameters, aligner: Aligner) -> FamilyModels:
    """Fit the models of the ascending `families`, each of which must have a reference."""
    indices = np.flatnonzero(np.isin(members.labels, families))
    indices = indices[np.lexsort((members.is_tentative[indices], members.labels[indices]))]
    starts = np.append(np.searchsorted(members.labels[indices], families), len(indices))
    residue_counts = np.add.reduceat(members.sequences.packed.lengths[indices], starts[:-1])
    tasks = [
        indices[starts[task.start] : starts[task.stop]] for task in split_by_cost(residue_counts, _RESIDUES_PER_TASK)
    ]
    parts = map_in_threads(lambda task: _fit_block(members, task, parameters, aligner), tasks, aligner.threads)
    return merge_family_models(list(parts))


def _fit_block(members: Members, indices: IntArray, parameters: SearchParameters, aligner: Aligner) -> FamilyModels:
    sequences, is_tentative = members.select_regions(indices), members.is_tentative[indices]
    families, labels = np.unique(members.labels[indices], return_inverse=True)
    pairs = choose_centres(sequences.packed, labels, parameters)
    # Tentative recruits enter only each other's profiles, whose hits are capped.
    profile_pairs = pairs.select(is_tentative[pairs.centres] | ~is_tentative[pairs.members])
    profile_lengths, scores, conservation = build_profiles(sequences.packed, profile_pairs, parameters)
    centres, (best_centres, significances) = np.unique(pairs.centres), find_best_centres(pairs, is_tentative)
    profile_counts = np.bincount(labels[centres])

    is_reference = indices < members.reference_count
    references = np.flatnonzero(is_reference)
    order = references[np.lexsort((-significances[references], best_centres[references]))]
    member_counts = np.bincount(labels[references])
    offsets = np.empty(len(indices), np.int64)
    offsets[order] = rank_within_groups(labels[order])
    # A centre is its own nearest reference, unless it is unlabelled.
    candidates = np.flatnonzero(is_reference[pairs.members])
    nearest = pairs.members[candidates[find_group_maxima(pairs.centres[candidates], pairs.significances[candidates])]]

    log_lengths, member_starts = np.log(sequences.packed.lengths[order]), compute_starts(member_counts)[:-1]
    means = np.add.reduceat(log_lengths, member_starts) / member_counts
    squares = np.add.reduceat((log_lengths - means[labels[order]]) ** 2, member_starts)
    nearest_distances, max_distances, identities = _measure_breadth(sequences, references, labels[references], aligner)
    return FamilyModels(
        families=families,
        member_counts=member_counts,
        profile_counts=profile_counts,
        nearest_distances=nearest_distances,
        max_distances=max_distances,
        identities=identities,
        log_length_means=means,
        log_length_variances=(squares + 2 * _PRIOR_LOG_LENGTH_VARIANCE) / (member_counts + 1),
        compositions=(np.add.reduceat(sequences.compositions[order], member_starts) / member_counts[:, None]).astype(
            np.float32
        ),
        members=indices[order],
        member_profiles=np.searchsorted(centres, best_centres[order]) - compute_starts(profile_counts)[labels[order]],
        profile_lengths=profile_lengths,
        first_members=offsets[nearest],
        is_tentative=is_tentative[centres],
        scores=scores,
        conservation=conservation,
    )


def _measure_breadth(
    sequences: PreparedSequences, references: IntArray, labels: IntArray, aligner: Aligner
) -> tuple[FloatArray, FloatArray, IntArray]:
    """Return the fields `nearest_distances`, `max_distances` and `identities` of FamilyModels."""
    sizes, ranks, packed = np.bincount(labels), rank_within_groups(labels), sequences.packed
    pivots = np.flatnonzero(ranks < PIVOT_COUNT)
    partner_counts = np.minimum(sizes[labels[pivots]], PARTNER_COUNT) - ranks[pivots] - 1
    left, right = np.repeat(pivots, partner_counts), expand_ranges(pivots + 1, partner_counts)
    scores = aligner.score_pairs(packed, packed, references[left], references[right])
    self_scores = sequences.self_scores[references]
    distances = compute_distances(scores, np.minimum(self_scores[left], self_scores[right]))
    is_mirrored = ranks[right] < PIVOT_COUNT
    left, right = np.append(left, right[is_mirrored]), np.append(right, left[is_mirrored])
    distances = np.append(distances, distances[is_mirrored])

    nearest = find_group_maxima(left, -distances)
    pivots, pivot_labels = left[nearest], labels[left[nearest]]
    log_sums = np.bincount(pivot_labels, np.log(distances[nearest]), len(sizes))
    nearest_distances = np.where(sizes > 1, np.exp(log_sums / np.minimum(sizes, PIVOT_COUNT)), np.nan)
    max_distances = np.where(sizes > 1, compute_group_maxima(labels[left], distances, len(sizes)), np.nan)
    hits = aligner.trace_pairs(packed, packed, references[pivots], references[right[nearest]])
    identities = np.full((len(sizes), PIVOT_COUNT), -1, np.int8)
    identities[pivot_labels, ranks[pivots]] = np.rint(100 * hits["identities"] / np.maximum(hits["length"], 1))
    return nearest_distances, max_distances, identities
