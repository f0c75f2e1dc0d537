"""Learns the distance at which average linkage best recovers the families of a reference."""

import math

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.arrays import BoolArray, FloatArray, IntArray, rank_within_groups
from protofam.auto.preparation import prepare_sequences
from protofam.sample_analysis.linkage import AverageLinkage, Merge
from protofam.sample_analysis.similarity_graph import SimilarityGraph, find_neighbours
from protofam.sequences.packed import PackedSequences

_SIMILARITIES = np.linspace(0.99, 0.01, 99)
# The cap keeps large families from dominating.
_MEMBERS_PER_FAMILY = 4
_SISTER_COUNT = 8
_MAX_ANCHOR_COUNT = 192
# The sample is bounded by the sum of its squared lengths, to which the alignment time is proportional.
_MAX_SAMPLE_CELLS = 2.5e8
# A cutoff's weight falls by a factor of e for each such loss of F1.
_F1_TOLERANCE = 0.01


def learn_cutoff(references: PackedSequences, labels: IntArray, aligner: Aligner) -> float | None:
    """Return the cutoff for `cluster_sequences`, or None if no sampled family has two related members.

    It is −ln of the mean of all similarity thresholds, each weighted by exp(F1 / tolerance). Where a range of
    thresholds is equally good, as for unrelated families, that is the middle of the range.

    Args:
        references: In pseudo-random order, as in a model.
        labels: The family index of each reference, or -1 to ignore it.
    """
    indices, is_anchor = sample_references(references, labels, aligner)
    if not len(indices):
        return None
    prepared = prepare_sequences(references.select(indices), aligner.table)
    graph = SimilarityGraph(prepared, aligner, requires_coverage=False)
    linkage, items = AverageLinkage(len(indices), graph.compute_similarities, math.inf), np.arange(len(indices))
    linkage.merge_along_edges(*graph.find_edges(items, items, items))
    if not any(labels[indices[merge.first]] == labels[indices[merge.second]] for merge in linkage.merges):
        return None
    f1_scores = compute_f1_scores(linkage.merges, labels[indices], is_anchor, -np.log(_SIMILARITIES))
    weights = np.exp((f1_scores - f1_scores.max()) / _F1_TOLERANCE)
    return round(-math.log(np.average(_SIMILARITIES, weights=weights)), 3)


def sample_references(references: PackedSequences, labels: IntArray, aligner: Aligner) -> tuple[IntArray, BoolArray]:
    """Return a few members of random families (anchors) and of their nearest families, and a mask of the former.

    Random families alone would seldom include two sisters, and so would favour too high a cutoff.
    """
    ranks = np.where(labels >= 0, rank_within_groups(labels), _MEMBERS_PER_FAMILY)
    members, representatives = np.flatnonzero(ranks < _MEMBERS_PER_FAMILY), np.flatnonzero(ranks == 0)
    families = labels[representatives]
    # The order of the first members would favour large families.
    anchors = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(families, labels[ranks == 1])))
    anchors = anchors[:_MAX_ANCHOR_COUNT]
    if not len(anchors):
        return members[:0], np.empty(0, bool)
    queries, sisters = find_neighbours(references.select(representatives), families, anchors, _SISTER_COUNT, aligner)
    costs = np.bincount(labels[members], references.lengths[members] ** 2)
    is_sampled, is_anchor = np.zeros((2, len(costs)), bool)
    groups = [families[[anchor, *sisters[queries == anchor]]] for anchor in anchors]
    # Families of giant proteins come last, so that one of them does not use up the sample.
    for group in sorted(groups, key=lambda group: bool(costs[group].sum() > _MAX_SAMPLE_CELLS / 4)):
        if is_anchor.any() and costs[is_sampled].sum() + costs[group[~is_sampled[group]]].sum() > _MAX_SAMPLE_CELLS:
            break
        is_sampled[group], is_anchor[group[0]] = True, True
    indices = members[is_sampled[labels[members]]]
    return indices, is_anchor[labels[indices]]


def compute_f1_scores(merges: list[Merge], labels: IntArray, is_anchor: BoolArray, cutoffs: FloatArray) -> FloatArray:
    """Return the B-cubed F1 (Bagga and Baldwin 1998) of the items `is_anchor` at each cutoff.

    An item's precision is the fraction of its cluster that has its label, and its recall is the fraction of the items
    with its label that are in its cluster. Unlike pairwise F1, their means are not dominated by the largest clusters.

    Args:
        merges: By ascending distance.
    """
    clusters, f1_scores, pending_merges = np.arange(len(labels)), [], merges[::-1]
    for cutoff in cutoffs:
        while pending_merges and pending_merges[-1].distance <= cutoff:
            merge = pending_merges.pop()
            clusters[clusters == merge.second] = merge.first
        shared_counts = _count_equal_keys(labels.astype(np.int64) * len(labels) + clusters)
        precision, recall = ((shared_counts / _count_equal_keys(keys))[is_anchor].mean() for keys in (clusters, labels))
        f1_scores.append(2 * precision * recall / (precision + recall))
    return np.array(f1_scores)


def _count_equal_keys(keys: IntArray) -> IntArray:
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[inverse]
