"""Groups proteins into clusters: average linkage on their similarity graph."""

import math

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.arrays import IntArray, StringArray, hash_sequences
from protofam.auto.preparation import prepare_sequences
from protofam.sample_analysis.linkage import AverageLinkage
from protofam.sample_analysis.similarity_graph import SimilarityGraph
from protofam.sequences.packed import PackedSequences

_MAX_ROUNDS = 16


def cluster_sequences(sequences: StringArray, cutoff: float | None, aligner: Aligner) -> IntArray:
    """Return the cluster index of each sequence, by descending cluster size. Identical sequences count once.

    The result depends neither on the order of `sequences` nor on the number of threads.

    Args:
        sequences: Normalized, non-empty sequences.
        cutoff: The highest distance at which clusters merge. With None, clusters merge if most of their pairs are
            significantly similar over more than half of both lengths.
    """
    if not len(sequences):
        return np.empty(0, np.int64)
    _, first_indices, inverse = np.unique(hash_sequences(sequences), return_index=True, return_inverse=True)
    prepared = prepare_sequences(PackedSequences.from_strings(sequences[first_indices]), aligner.table)
    graph = SimilarityGraph(prepared, aligner, requires_coverage=cutoff is None)
    linkage = AverageLinkage(len(prepared), graph.compute_similarities, math.inf if cutoff is None else cutoff)
    changed_labels = linkage.get_labels()
    # Near-identical copies fill each other's neighbour lists, so each new cluster searches again, outside itself.
    for _ in range(_MAX_ROUNDS):
        items, merge_count = linkage.get_sampled_items(), len(linkage.merges)
        labels = linkage.get_labels()[items]
        linkage.merge_along_edges(*graph.find_edges(items, labels, np.flatnonzero(np.isin(labels, changed_labels))))
        if len(linkage.merges) == merge_count:
            break
        changed_labels = np.array([merge.first for merge in linkage.merges[merge_count:]])
    _, labels, sizes = np.unique(linkage.get_labels()[inverse], return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[labels]
