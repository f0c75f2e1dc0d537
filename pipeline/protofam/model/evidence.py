"""The evidence on each sequence. It depends on the sequence and the model alone, so it can be cached and sharded."""

from functools import cache
from typing import Any

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.alignment.pairs import HIT
from protofam.arrays import RecordArray, StringArray
from protofam.auto.preparation import prepare_sequences
from protofam.calibration.family_scores import MAX_LOGIT, MAX_RANKED_FAMILIES
from protofam.methods.scorer import QueryBatch
from protofam.model.trained import TrainedModel
from protofam.sample_analysis.decision import LOGIT_FIELDS
from protofam.sequences.packed import PackedSequences

_FIELDS = (
    ("significance", np.float32),  # Of the best family's profile, against all profiles.
    ("families", np.int32, MAX_RANKED_FAMILIES),  # As in FamilyScores.
    ("logits", np.float32, MAX_RANKED_FAMILIES),
    ("hit", HIT),  # The alignment to the nearest reference.
    ("suspect", np.int32),  # The suspected mislabel that is identical to the sequence, or -1.
    ("negative", np.int32),  # The negative that is nearer than the reference, or -1.
    ("has_tag", np.bool_),
    ("is_leader", np.bool_),
)
# Families this far below the second best enter no prediction set, and omitting them lets the cache compress.
_MAX_LOGIT_RANGE = 12


def get_evidence_dtype(model: TrainedModel) -> np.dtype[np.void]:
    return _build_dtype(model.hierarchy.level_count if model.hierarchy else 0)


@cache
def _build_dtype(level_count: int) -> np.dtype[np.void]:
    fields: list[Any] = [*LOGIT_FIELDS, *_FIELDS]
    return np.dtype(fields + [("ancestor_logits", np.float32, (level_count,))] * bool(level_count))


def compute_evidence(model: TrainedModel, sequences: StringArray, aligner: Aligner) -> RecordArray:
    """Return one record per normalized, non-empty sequence. The search runs on the calling thread."""
    evidence = np.zeros(len(sequences), get_evidence_dtype(model))
    if not len(sequences):
        return evidence
    identical = np.array([model.reference_indices.get(sequence, -1) for sequence in sequences])
    is_known = (identical >= 0) & (model.corrected_labels[identical] < 0)
    prepared = prepare_sequences(PackedSequences.from_strings(sequences), aligner.table)
    known = np.where(is_known, [identical, model.references.labels[identical]], -1)
    scores, observations = model.scorer.score_queries(model.search, QueryBatch(sequences, prepared, *known), aligner)
    likelihood, best = model.likelihood, observations.best

    evidence["homology_logit"] = np.where(is_known, MAX_LOGIT, likelihood.compute_homology_logits(observations))
    evidence["membership_logit"] = np.where(is_known, MAX_LOGIT, likelihood.compute_membership_logits(observations))
    evidence["near_logit"] = likelihood.compute_near_logits(evidence["membership_logit"])
    evidence["family"] = scores.best_family
    # A call must not rest on a suspected mislabel.
    is_doubtful = model.corrected_labels[best["reference"]] >= 0
    evidence["family_logit"] = np.minimum(scores.compute_best_logits(), np.where(is_doubtful, -0.1, np.inf))
    evidence["significance"] = observations.significances
    evidence["is_significant"] = is_known | (observations.significances > likelihood.homology_threshold)
    is_ranked = scores.logits >= scores.logits[:, 1:2] - _MAX_LOGIT_RANGE
    evidence["families"], evidence["logits"] = (
        np.where(is_ranked, scores.families, -1),
        np.where(is_ranked, scores.logits, -np.inf),
    )
    evidence["reference"], evidence["hit"] = best["reference"], observations.hits
    evidence["suspect"], evidence["negative"] = np.where(is_known, -1, identical), -1
    evidence["has_tag"], evidence["is_leader"] = prepared.has_tag, best["is_leader"] & ~is_known
    if model.hierarchy:
        evidence["ancestor_logits"] = likelihood.compute_ancestor_logits(observations, model.hierarchy)
    if model.negative_index:
        # Any sample's priors leave the other rows far from a call.
        rows = np.flatnonzero((observations.significances > 0) & ~is_known)
        queries, hit_scores = prepared.packed.select(rows), observations.hits["score"][rows]
        evidence["negative"][rows] = model.negative_index.find_nearer(
            queries, best["family"][rows], hit_scores, aligner
        )
        evidence["is_excluded"] = evidence["negative"] >= 0
    return evidence
