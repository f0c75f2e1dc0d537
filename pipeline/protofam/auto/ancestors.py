"""Whether a non-member belongs under a prefix of its best family's label."""

import numpy as np

from protofam.arrays import BoolArray, FloatArray, IntArray, RecordArray
from protofam.sequences.hierarchy import Hierarchy

# The first four weights may be negative.
ANCESTOR_PRIOR = frozendict(
    intercept=-1.0, family_count=0.0, levels_above_label=0.0, depth=0.0, closeness=1.5, lead=1.5, sibling=1.5
)
ANCESTOR_SIGNED_COUNT = 4
_CHANCE_SIGNIFICANCE = 15


def compute_ancestor_features(
    hierarchy: Hierarchy, candidates: RecordArray, columns: IntArray, distances: FloatArray
) -> tuple[BoolArray, FloatArray]:
    """Return which prefixes (queries, levels) of each best family are ancestors, and their features.

    Args:
        columns: The index of each query's best family among its candidates.
        distances: From each query to that family's nearest reference.
    """
    rows, levels = np.arange(len(candidates)), np.arange(hierarchy.level_count)
    strengths = np.maximum(candidates["significance"], candidates["reference_significance"])[:, :, None]
    paths = np.where(candidates["family"][:, :, None] >= 0, hierarchy.paths[candidates["family"]], -2)
    best_paths, best_strengths = paths[rows, columns], np.maximum(strengths[rows, columns], _CHANCE_SIGNIFICANCE)
    is_inside = (paths == best_paths[:, None]) & (paths >= 0)
    is_inside[rows, columns] = True
    outside = np.where(is_inside, 0, strengths).max(axis=1)[:, levels]
    # The best hit under the prefix that is not under its child on the best family's path.
    sibling = np.where(is_inside[:, :, :-1] & ~is_inside[:, :, 1:], strengths, 0).max(axis=1)[:, levels]
    nodes = best_paths[:, levels]
    values = {
        "intercept": 1,
        "family_count": np.log(hierarchy.family_counts[nodes]),
        "levels_above_label": np.log(np.maximum((best_paths >= 0).sum(axis=1, keepdims=True) - 1 - levels, 1)),
        "depth": np.log(levels + 1),
        "closeness": -np.log(distances[:, None] + 0.2),
        "lead": np.log(best_strengths / np.maximum(outside, _CHANCE_SIGNIFICANCE)).clip(-1, 2),
        "sibling": (sibling / best_strengths).clip(0, 1),
    }
    features = np.stack([np.broadcast_to(values[name], nodes.shape) for name in ANCESTOR_PRIOR], axis=2)
    return hierarchy.is_ancestor[nodes], features
