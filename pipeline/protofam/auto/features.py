"""The features of the three regressions, and the weights toward which each shrinks. docs/method.md defines them.

The prior weights were fitted to the pooled held-out references of six reference sets.
"""

import numpy as np

from protofam.arrays import BoolArray, FloatArray, IntArray, RecordArray
from protofam.auto.preparation import PreparedSequences, compute_distances
from protofam.auto.profiles import MAX_PROFILE_COLUMNS
from protofam.auto.search import HomologySearch, correct_significance
from protofam.calibration.regression import compute_softplus

RANKING_PRIOR = frozendict(
    significance=2.3, reverse=0.2, closeness=2.5, reference=1.5, strong_reference=1.7, profile_coverage=1.9,
    support=1.2, length=0.65, composition=1.3, query_coverage=0.5,
)  # fmt: skip
HOMOLOGY_PRIOR = frozendict(intercept=-3.3, significance=3.2, profile_coverage=0.4, lead=3.0)
MEMBERSHIP_PRIOR = frozendict(
    intercept=-1.9, size=0.0, closeness=0.4, within_nearest=1.0, within_width=0.4, profile_coverage=0.6, lead=1.4,
    identity=0.0,
)  # fmt: skip
# The ranking logit of a chance hit, which bounds a family's lead.
_CHANCE_LOGIT = 9
# Stands in for the breadth of the families if all are singletons.
_DEFAULT_DISTANCE = 1.0


def compute_ranking_features(search: HomologySearch, queries: PreparedSequences, candidates: RecordArray) -> FloatArray:
    """Return the features (queries, candidates, len(RANKING_PRIOR)); those of padding are 0."""
    models, (rows, columns) = search.models, np.nonzero(candidates["family"] >= 0)
    present = candidates[rows, columns]
    families, reference_significances = present["family"], present["reference_significance"]
    variances = models.log_length_variances[families]
    deviations = np.log(queries.packed.lengths[rows]) - models.log_length_means[families]
    directions = _normalize_rows(queries.compositions - models.mean_composition)
    values = {
        "significance": np.log(np.maximum(correct_significance(present), 0) + 3),
        "reverse": -compute_softplus(present["reverse_significance"] - 2.0),
        "closeness": -np.log(1.01 - np.minimum(present["score"] / queries.self_scores[rows], 1)),
        "reference": np.log(np.maximum(reference_significances, 0) + 3),
        "strong_reference": np.log(np.maximum(reference_significances / 10, 1)),
        "profile_coverage": present["profile_coverage"],
        "support": np.log(present["support"] + 0.1),
        "length": np.maximum(-2 * np.log1p(deviations**2 / variances / 3) - np.log(variances) / 2, -1),
        "composition": (
            directions[rows] * _normalize_rows(models.compositions - models.mean_composition)[families]
        ).sum(axis=1),
        "query_coverage": (present["query_end"] - present["query_start"]) / queries.packed.lengths[rows],
    }
    features = np.zeros((*candidates.shape, len(RANKING_PRIOR)), np.float32)
    features[rows, columns] = np.column_stack([values[name] for name in RANKING_PRIOR])
    return features


def compute_ranking_logits(features: FloatArray, candidates: RecordArray, weights: FloatArray) -> FloatArray:
    """Return the logits (queries, candidates), with −inf for padding."""
    return np.where(candidates["family"] >= 0, (features * weights).sum(axis=2, dtype=float), -np.inf)


def compute_evidence_features(
    search: HomologySearch,
    queries: PreparedSequences,
    candidates: RecordArray,
    prior_logits: FloatArray,
    columns: IntArray,
    hits: RecordArray,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the significance against all profiles, and the features of homology and of membership, for each query.

    Args:
        prior_logits: The ranking logits under the prior weights, whose scale is the same for every model.
        columns: The index of each query's best family among its candidates.
        hits: The alignment to that family's nearest reference.
    """
    models, rows = search.models, np.arange(len(queries))
    best = candidates[rows, columns]
    families, references = best["family"], best["reference"]
    significances = correct_significance(best)
    # A profile holds only the start of a giant reference.
    is_truncated = search.references.packed.lengths[references] > MAX_PROFILE_COLUMNS
    significances = np.maximum(significances, is_truncated * best["reference_significance"])
    significances = np.where(best["is_leader"], np.minimum(significances, search.log_profile_count), significances)
    is_rival = (np.arange(candidates.shape[1]) != columns[:, None]) & ~_is_disjoint(candidates, best[:, None])
    rivals = np.log((np.exp(prior_logits) * is_rival).sum(axis=1) + np.exp(_CHANCE_LOGIT))
    self_scores = (queries.self_scores, search.references.self_scores[references])
    distances = compute_distances(hits["score"], np.minimum(*self_scores))
    sizes = models.member_counts[families]
    excess = np.log(distances / _shrink_distances(models.max_distances, families, sizes))
    values = {
        "intercept": np.ones(len(rows)),
        "significance": np.log((np.maximum(significances, 0) + 3) / (search.log_profile_count + 6)),
        "profile_coverage": best["profile_coverage"],
        "lead": np.arcsinh((prior_logits[rows, columns] - rivals) / 3),
        "size": np.log(sizes),
        "closeness": -np.log(compute_distances(hits["score"], np.maximum(*self_scores))),
        "within_nearest": _shrink_distances(models.nearest_distances, families, sizes) - distances,
        "within_width": -compute_softplus(3 * excess) / 3 * np.log(sizes + 1),
        "identity": -np.log(1.01 - hits["identities"] / np.maximum(hits["length"], 1)),
    }
    homology, membership = (
        np.column_stack([values[name] for name in prior]) for prior in (HOMOLOGY_PRIOR, MEMBERSHIP_PRIOR)
    )
    return significances - search.log_profile_count, homology, membership


def _is_disjoint(left: RecordArray, right: RecordArray) -> BoolArray:
    """Whether two traced hits overlap by less than a quarter of the shorter one, as two domains do."""
    overlaps = np.minimum(left["query_end"], right["query_end"]) - np.maximum(left["query_start"], right["query_start"])
    shorter = np.minimum(left["query_end"] - left["query_start"], right["query_end"] - right["query_start"])
    is_disjoint: BoolArray = (shorter > 0) & (4 * overlaps < shorter)
    return is_disjoint


def _shrink_distances(distances: FloatArray, families: IntArray, sizes: IntArray) -> FloatArray:
    """Shrink each family's distance toward the median of all families, which has the weight of one member."""
    known = distances[~np.isnan(distances)]
    median = float(np.median(known)) if len(known) else _DEFAULT_DISTANCE
    shrunk: FloatArray = median * (np.nan_to_num(distances[families], nan=median) / median) ** (1 - 1 / sizes)
    return shrunk


def _normalize_rows(vectors: FloatArray) -> FloatArray:
    normalized: FloatArray = vectors / (np.sqrt((vectors**2).sum(axis=1, keepdims=True)) + 1e-6)
    return normalized
