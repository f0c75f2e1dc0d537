"""What the search observes of each query's best family: the input of calibration and of prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.arrays import BoolArray, FloatArray, IntArray, RecordArray
from protofam.auto.features import (
    RANKING_PRIOR,
    compute_evidence_features,
    compute_ranking_features,
    compute_ranking_logits,
)
from protofam.auto.preparation import PreparedSequences, compute_distances
from protofam.auto.search import HomologySearch
from protofam.calibration.family_scores import FamilyScores
from protofam.parallel import map_in_threads

PRIOR_RANKING_WEIGHTS = np.array(list(RANKING_PRIOR.values()))


@dataclass(frozen=True)
class Observations:
    """One row per query.

    Attributes:
        candidates, ranking_features: As from `find_candidates` and `compute_ranking_features`.
        columns: The index of the best family among the candidates.
        hits, distances: The alignment to its nearest reference, and that distance.
        significances: Of the best family's profile, corrected for composition and the number of profiles.
    """

    candidates: RecordArray
    ranking_features: FloatArray
    columns: IntArray
    hits: RecordArray
    distances: FloatArray
    significances: FloatArray
    homology_features: FloatArray
    membership_features: FloatArray

    @classmethod
    def concatenate(cls, parts: Sequence[Observations]) -> Observations:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, rows: IntArray | BoolArray) -> Observations:
        return Observations(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def best(self) -> RecordArray:
        return self.candidates[np.arange(len(self)), self.columns]

    def rank_families(self, weights: FloatArray) -> FamilyScores:
        logits = compute_ranking_logits(self.ranking_features, self.candidates, weights)
        return FamilyScores.rank(logits, self.candidates["family"])


def observe_queries(
    search: HomologySearch,
    queries: PreparedSequences,
    aligner: Aligner,
    weights: FloatArray = PRIOR_RANKING_WEIGHTS,
    excluded_families: IntArray | None = None,
    best_families: IntArray | None = None,
    known_references: IntArray | None = None,
) -> Observations:
    """Search `queries` on the calling thread.

    Args:
        weights: The ranking weights that choose the best family, where `best_families` is absent or -1.
        known_references: For each query, its nearest reference in `best_families`, or -1.
        excluded_families: For each query, a family to treat as absent.
    """
    candidates, rows = (
        search.find_candidates(queries, aligner, excluded_families, best_families),
        np.arange(len(queries)),
    )
    features = compute_ranking_features(search, queries, candidates)
    columns = compute_ranking_logits(features, candidates, weights).argmax(axis=1)
    if best_families is not None:
        columns[best_families >= 0] = 0
    if known_references is not None:
        candidates["reference"][known_references >= 0, 0] = known_references[known_references >= 0]
    references = candidates["reference"][rows, columns]
    hits = aligner.trace_pairs(queries.packed, search.references.packed, rows, references)
    distances = compute_distances(
        hits["score"], np.minimum(queries.self_scores, search.references.self_scores[references])
    )
    prior_logits = compute_ranking_logits(features, candidates, PRIOR_RANKING_WEIGHTS)
    evidence = compute_evidence_features(search, queries, candidates, prior_logits, columns, hits)
    return Observations(candidates, features, columns, hits, distances, *evidence)


def observe_in_batches(
    search: HomologySearch, queries: PreparedSequences, aligner: Aligner, excluded_families: IntArray | None = None
) -> Observations:
    """Search `queries` on all threads, with the prior ranking weights."""

    def observe_batch(rows: IntArray) -> Observations:
        excluded = None if excluded_families is None else excluded_families[rows]
        return observe_queries(search, queries.select(rows), aligner, excluded_families=excluded)

    batches = search.split_batches(queries.packed) or [np.empty(0, int)]
    return Observations.concatenate(list(map_in_threads(observe_batch, batches, aligner.threads)))
