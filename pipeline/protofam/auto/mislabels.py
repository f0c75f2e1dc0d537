"""Finds references whose label is probably wrong."""

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.alignment.seed_index import SeedIndex
from protofam.arrays import IntArray, find_group_maxima, split_by_cost
from protofam.auto.held_out import HeldOutSet
from protofam.auto.observations import PRIOR_RANKING_WEIGHTS
from protofam.auto.preparation import compute_distances
from protofam.auto.search import HomologySearch
from protofam.parallel import map_in_threads

# With fewer members, a family cannot outvote one of them.
MIN_FAMILY_SIZE = 3
MIN_OTHER_FAMILY_LOGIT = 3
# If another family is this many times as significant as the label, it need not stand out from its own sisters.
_MIN_SIGNIFICANCE_RATIO = 5
# The nearest reference of the label must be this much farther than that of the other family.
MIN_DISTANCE_RATIO = 2.5
_MIN_DISTANCE_DIFFERENCE = 0.1
_MIN_DIAGONAL_SCORE = 80
_RESIDUES_PER_TASK = 200_000


def screen_references(seed_index: SeedIndex, indices: IntArray, aligner: Aligner) -> IntArray:
    """Return those of the references `indices` whose best seed hit is in another family, to be held out and checked."""
    labels, sizes = seed_index.labels, np.bincount(seed_index.labels)
    indices = indices[sizes[labels[indices]] >= MIN_FAMILY_SIZE]

    def screen_batch(batch: slice) -> IntArray:
        queries = indices[batch]
        rows, targets, scores = seed_index.search(
            seed_index.references.select(queries), np.full(len(queries), -1), aligner.table
        )
        best = find_group_maxima(rows, np.where(queries[rows] == targets, 0, scores))
        queries = queries[rows[best]]
        return queries.compress((labels[targets[best]] != labels[queries]) & (scores[best] >= _MIN_DIAGONAL_SCORE))

    batches = split_by_cost(seed_index.references.lengths[indices], _RESIDUES_PER_TASK)
    return np.concatenate([indices[:0], *map_in_threads(screen_batch, batches, aligner.threads)])


def find_mislabels(search: HomologySearch, labels: IntArray, held_out: HeldOutSet) -> tuple[IntArray, IntArray]:
    """Return the held-out references that fit another family and not their own, and that other family."""
    observations, indices, sizes = held_out.observations, held_out.indices, search.models.member_counts
    best, own_labels = observations.best, labels[indices]
    is_own = observations.candidates["family"] == own_labels[:, None]
    own_significances = (observations.candidates["significance"] * is_own).max(axis=1) - search.log_profile_count
    own_scores = (observations.candidates["score"] * is_own).max(axis=1)
    self_scores = search.references.self_scores[indices]
    own_distances, other_distances = (compute_distances(scores, self_scores) for scores in (own_scores, best["score"]))
    threshold = search.parameters.homology_threshold
    is_unambiguous = observations.rank_families(PRIOR_RANKING_WEIGHTS).compute_best_logits() >= MIN_OTHER_FAMILY_LOGIT
    is_suspect = (
        (best["family"] != own_labels)
        & (sizes[own_labels] >= MIN_FAMILY_SIZE)
        & (sizes[best["family"]] >= MIN_FAMILY_SIZE)
        & (observations.significances > threshold)
        & (
            is_unambiguous
            | (observations.significances > _MIN_SIGNIFICANCE_RATIO * np.maximum(own_significances, threshold))
        )
        & (
            (own_significances < threshold / 2)
            | (own_distances > MIN_DISTANCE_RATIO * other_distances + _MIN_DISTANCE_DIFFERENCE)
        )
    )
    # A mislabel attracts its true relatives. Of two that accuse each other, the one that fits its label better stays.
    own_fits = np.full(len(labels), np.inf)
    own_fits[indices[is_suspect]] = own_significances[is_suspect]
    is_suspect &= own_significances <= own_fits[best["reference"]]
    # A family in which most members are suspect is itself in doubt, and keeps them.
    is_suspect &= 2 * np.bincount(own_labels[is_suspect], minlength=len(sizes))[own_labels] < sizes[own_labels]
    return indices[is_suspect], best["family"][is_suspect]
