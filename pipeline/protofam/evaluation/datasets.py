"""The inputs of an evaluation: sequences or a dissimilarity matrix, on which any split can be fitted and tested."""

from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.alignment.cache import InMemoryAlignmentCache
from protofam.alignment.dissimilarity import compute_z_scores
from protofam.arrays import BoolArray, FloatArray, IntArray, RecordArray, StringArray, get_lengths
from protofam.auto.fit import FittedSearch
from protofam.calibration.conformal import compute_p_values
from protofam.calibration.family_scores import MAX_LOGIT, FamilyScores
from protofam.calibration.regression import fit_logistic
from protofam.evaluation.splits import Split
from protofam.methods.fit import check_matrix_memory, compute_matrix
from protofam.methods.matrix_fit import LabelledMatrix, fit_inverse_temperature, fit_matrix_method
from protofam.methods.spec import MethodSpec
from protofam.model.scoring_pass import score_queries
from protofam.model.train import TrainingSet, fit_and_calibrate, fit_search
from protofam.sample_analysis.decision import (
    ASSIGNED,
    LOGIT_FIELDS,
    combine_logits,
    compute_posterior_logits,
    decide_sample,
)
from protofam.sample_analysis.priors import REFERENCE_PRIORS
from protofam.sequences.queries import Query
from protofam.sequences.reference import Reference, SequenceSet
from protofam.settings import Config, PredictionConfig

# Each fold calibrates within its own training set, on at least this many samples.
_FOLD_HELD_OUT_COUNT = 100
# Without held-out samples, the odds of homology are even at z = 5.
_MATRIX_HOMOLOGY_PRIOR = np.array([-5.0, 1.0])


class FoldResult(NamedTuple):
    """The results for a split's test samples, which form one sample for the decision rule.

    Attributes:
        scores: Their families index into those of the data set.
        p_values: Of the ranked families; 0 for the padding.
        z_scores: Of each sample's best training pair within its true family.
    """

    scores: FamilyScores
    p_values: FloatArray
    log_odds: FloatArray
    is_assigned: BoolArray
    z_scores: FloatArray
    exemplar_count: int


class EvaluationDataset(Protocol):
    """Labelled samples; `labels` indexes into `families`."""

    families: StringArray
    labels: IntArray
    default_methods: tuple[str, ...]

    def find_close_relatives(self) -> BoolArray:
        """Return the mask (samples, samples) of the pairs that `group_relatives` keeps in one fold."""

    def run_fold(self, method: MethodSpec, split: Split, rng: np.random.Generator) -> FoldResult:
        """Fit and calibrate on the training samples, and apply the decision rule to the test samples."""

    def predict_labels(self, method: MethodSpec, split: Split, rng: np.random.Generator) -> IntArray:
        """Fit on the training samples, and return the best family of each test sample."""


def _decide_fold(
    rows: RecordArray,
    scores: FamilyScores,
    margins: FloatArray,
    z_scores: FloatArray,
    exemplar_count: int,
    family_prior_weight: float = 0,
) -> FoldResult:
    config = PredictionConfig()
    log_odds = combine_logits(compute_posterior_logits(rows, REFERENCE_PRIORS, config))
    p_values = compute_p_values(scores.logits, margins) * (scores.families >= 0)
    return FoldResult(
        scores,
        p_values,
        log_odds,
        decide_sample(rows, config, family_prior_weight).statuses == ASSIGNED,
        z_scores,
        exemplar_count,
    )


def _find_best_z_scores(z_scores: FloatArray, column_labels: IntArray, families: IntArray) -> FloatArray:
    """Return each row's highest z-score among the columns of its entry in `families`, and at least 0."""
    best: FloatArray = np.where(column_labels == families[:, None], z_scores, 0).max(axis=1, initial=0)
    return best


def _predict_from_matrix(
    method: MethodSpec, matrix: LabelledMatrix, split: Split, rng: np.random.Generator
) -> IntArray:
    fitted, _ = fit_matrix_method(method, matrix, split.train, split.unlabelled, rng, held_out_count=0)
    return np.asarray(fitted.compute_conformity(matrix, split.test).argmax(axis=1))


class MatrixDataset:
    """An EvaluationDataset of a symmetric dissimilarity matrix and the family name of each row.

    A matrix has no alignments, so z stands in for their significance: 10 at dissimilarity 0, and 0 at the median.
    """

    default_methods: tuple[str, ...] = ("space-svm", "best-hit")

    def __init__(self, dissimilarities: FloatArray, family_names: StringArray) -> None:
        self.families: StringArray
        self.labels: IntArray
        self.families, self.labels = np.unique(family_names, return_inverse=True)
        self._matrix = LabelledMatrix(dissimilarities, self.labels)
        self._z_scores = 10 - 10 * dissimilarities / (np.median(np.abs(dissimilarities)) or 1)

    def find_close_relatives(self) -> BoolArray:
        """Return the pairs within a quarter of the median dissimilarity."""
        return self._matrix.dissimilarities <= np.median(self._matrix.dissimilarities) / 4

    def run_fold(self, method: MethodSpec, split: Split, rng: np.random.Generator) -> FoldResult:
        fitted, held_out = fit_matrix_method(
            method, self._matrix, split.train, split.unlabelled, rng, _FOLD_HELD_OUT_COUNT
        )
        held_out_labels, train_labels = self.labels[held_out.indices], self.labels[split.train]
        inverse_temperature = fit_inverse_temperature(held_out.conformity, held_out_labels)
        margins = np.sort(
            FamilyScores.rank(inverse_temperature * held_out.conformity).compute_label_margins(held_out_labels)
        )
        scores = FamilyScores.rank(inverse_temperature * fitted.compute_conformity(self._matrix, split.test))
        z_scores, (intercept, slope) = (
            self._z_scores[np.ix_(split.test, split.train)],
            self._fit_homology(held_out.indices, split.train),
        )
        rows = np.zeros(len(split.test), list(LOGIT_FIELDS))
        rows["homology_logit"] = intercept + slope * _find_best_z_scores(z_scores, train_labels, scores.best_family)
        rows["membership_logit"], rows["family_logit"] = MAX_LOGIT, scores.compute_best_logits()
        true_z_scores = _find_best_z_scores(z_scores, train_labels, self.labels[split.test])
        return _decide_fold(rows, scores, margins, true_z_scores, len(fitted.exemplar_indices))

    def predict_labels(self, method: MethodSpec, split: Split, rng: np.random.Generator) -> IntArray:
        return _predict_from_matrix(method, self._matrix, split, rng)

    def _fit_homology(self, rows: IntArray, columns: IntArray) -> FloatArray:
        """Separate each row's best z-score in its own family from that in the other families."""
        z_scores = np.where(rows[:, None] == columns, 0, self._z_scores[np.ix_(rows, columns)])
        is_own = self.labels[rows, None] == self.labels[columns]
        best = np.concatenate([(z_scores * mask).max(axis=1, initial=0) for mask in (is_own, ~is_own)])
        features, is_member = np.column_stack([np.ones(len(best)), best]), np.arange(len(best)) < len(rows)
        return fit_logistic(features, is_member, np.ones(len(best)), _MATRIX_HOMOLOGY_PRIOR, 1, 0.01)


class SequenceDataset:
    """An EvaluationDataset of a reference, aligned once. Each fold runs the code of `train` and `predict`.

    Raises:
        InputError: If the reference's score matrix exceeds the physical memory.
    """

    default_methods: tuple[str, ...] = ("auto", "best-hit")

    def __init__(self, reference: Reference, config: Config, aligner: Aligner) -> None:
        sequences = reference.sequences
        check_matrix_memory(len(sequences), len(sequences), "evaluate", "evaluate a subsample of the reference")
        self.families, self.labels = reference.families, reference.labels
        self._reference, self._config = reference, config
        cache = InMemoryAlignmentCache()
        cache.put_scores(sequences, sequences, aligner.compute_symmetric_scores(sequences))
        self.aligner = replace(aligner, cache=cache)
        self._matrices: dict[str, LabelledMatrix] = {}
        # All methods of a split share its search.
        self._searches: dict[tuple[bytes, bytes], FittedSearch] = {}

    def find_close_relatives(self) -> BoolArray:
        """Return the pairs that score at least half the geometric mean of their self-scores."""
        return compute_matrix(self._reference.sequences, self._reference.sequences[:0], "cosine", self.aligner) <= 0.5

    def run_fold(self, method: MethodSpec, split: Split, rng: np.random.Generator) -> FoldResult:
        ids, sequences = self._reference.ids, self._reference.sequences
        subset, families = self._reference.select(np.sort(split.train))
        profile_unlabelled = split.unlabelled[:0] if method.is_matrix_method else split.unlabelled
        if (key := (split.train.tobytes(), profile_unlabelled.tobytes())) not in self._searches:
            self._searches = {
                key: fit_search(subset, sequences[profile_unlabelled], self._config.training.seed, self.aligner)
            }
        training_set = TrainingSet(subset, SequenceSet(ids[split.unlabelled], sequences[split.unlabelled]))
        model = fit_and_calibrate(
            method, training_set, self._searches[key], self._config, self.aligner, rng, _FOLD_HELD_OUT_COUNT
        )
        queries = (Query("test", "", sequence) for sequence in sequences[split.test])
        evidence = np.concatenate([batch.evidence for batch in score_queries(model, queries, self.aligner)])
        scores = FamilyScores(np.append(families, -1)[evidence["families"]], evidence["logits"])
        rows, columns = sequences[split.test], sequences[split.train]
        z_scores = compute_z_scores(
            self.aligner.compute_scores(rows, columns), get_lengths(rows), get_lengths(columns), self.aligner.scoring
        )
        true_z_scores = _find_best_z_scores(z_scores, self.labels[split.train], self.labels[split.test])
        return _decide_fold(
            evidence,
            scores,
            model.margins,
            true_z_scores,
            model.scorer.count_prototypes(model.search),
            model.likelihood.family_prior_weight,
        )

    def predict_labels(self, method: MethodSpec, split: Split, rng: np.random.Generator) -> IntArray:
        if not method.is_matrix_method:
            return self.run_fold(method, split, rng).scores.best_family
        measure, sequences = method.fixed_measure or self._config.training.measure, self._reference.sequences
        if measure not in self._matrices:
            self._matrices[measure] = LabelledMatrix(
                compute_matrix(sequences, sequences[:0], measure, self.aligner), self.labels
            )
        return _predict_from_matrix(method, self._matrices[measure], split, rng)
