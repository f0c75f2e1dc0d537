"""The Scorer of the papers' methods."""

from dataclasses import dataclass

import numpy as np

from protofam.alignment.aligner import MAX_BATCH_PAIRS, Aligner
from protofam.alignment.dissimilarity import SequenceSizes, compute_dissimilarities, compute_sizes
from protofam.arrays import FloatArray, IntArray, StringArray, get_lengths, iter_row_chunks
from protofam.auto.observations import Observations, observe_queries
from protofam.auto.search import HomologySearch
from protofam.calibration.family_scores import FamilyScores, promote_columns
from protofam.classifiers.predictors import MatrixClassifier
from protofam.methods.scorer import QueryBatch


@dataclass(frozen=True)
class MatrixScorer:
    """Applies a matrix classifier to sequences. Its conformities times `inverse_temperature` are logits."""

    classifier: MatrixClassifier
    measure: str
    exemplars: StringArray
    self_scores: IntArray
    inverse_temperature: float

    def score_queries(
        self, search: HomologySearch, queries: QueryBatch, aligner: Aligner
    ) -> tuple[FamilyScores, Observations]:
        parts = []
        for rows in iter_row_chunks(len(queries.sequences), len(self.exemplars), MAX_BATCH_PAIRS // 4):
            logits = self.inverse_temperature * self._compute_conformity(queries.sequences[rows], aligner)
            promote_columns(logits, queries.known_families[rows])
            parts.append(FamilyScores.rank(logits))
        scores = FamilyScores.concatenate(parts)
        return scores, observe_queries(
            search,
            queries.prepared,
            aligner,
            best_families=scores.best_family,
            known_references=queries.known_references,
        )

    def count_prototypes(self, search: HomologySearch) -> int:
        return len(self.exemplars)

    def _compute_conformity(self, sequences: StringArray, aligner: Aligner) -> FloatArray:
        scores = aligner.compute_scores(sequences, self.exemplars)
        rows, columns = compute_sizes(sequences, aligner), SequenceSizes(get_lengths(self.exemplars), self.self_scores)
        dissimilarities = compute_dissimilarities(self.measure, scores, rows, columns, aligner.scoring)
        return self.classifier.compute_conformity(dissimilarities).astype(np.float64)
