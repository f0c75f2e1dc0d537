"""The Scorer of the default method."""

from dataclasses import dataclass

from protofam.alignment.aligner import Aligner
from protofam.arrays import FloatArray
from protofam.auto.features import compute_ranking_logits
from protofam.auto.observations import Observations, observe_queries
from protofam.auto.search import HomologySearch
from protofam.calibration.family_scores import FamilyScores, promote_columns
from protofam.methods.scorer import QueryBatch


@dataclass(frozen=True)
class AutoScorer:
    """A softmax over the candidates of the search, with one weight per feature of `auto.features.RANKING_PRIOR`."""

    weights: FloatArray

    def score_queries(
        self, search: HomologySearch, queries: QueryBatch, aligner: Aligner
    ) -> tuple[FamilyScores, Observations]:
        observations = observe_queries(
            search, queries.prepared, aligner, self.weights, None, queries.known_families, queries.known_references
        )
        logits = compute_ranking_logits(observations.ranking_features, observations.candidates, self.weights)
        promote_columns(logits, queries.known_families.clip(max=0))
        return FamilyScores.rank(logits, observations.candidates["family"]), observations

    def count_prototypes(self, search: HomologySearch) -> int:
        return len(search.models.profile_lengths)
